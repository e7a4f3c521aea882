"""The console examples of the README and the guide, run in order in the small project that they speak of.

A comment `<!-- run: COMMAND -->` does what the text only describes. In the output, `…` stands for some lines.
Dates may differ, and so may the ids of commits and the refs of notes, which depend on them.
"""

import re

import pytest

from tests import fakes
from tests.install.tools import needs
from tests.scratch import CHECKOUT
from tests.steps import revert

STEP = re.compile(r"(?ms)^<!-- run: ([^\n]*) -->$|^```console\n(.*?)^```")
REF = re.compile(r"task-7#[0-9a-f]{8}")
CLOCK = "import time\n\n\ndef now():\n    return time.monotonic()\n"
BUCKET = "\n\ndef allow(bucket):\n    bucket.refill(now())\n    return bucket.take()\n"
REDIS = "import redis\n\ncounters = redis.Redis(host=settings.COUNTER_HOST)\ncounters.expire(window_key, 60)\n"
TASK = "Limit each API key to 100 requests a minute.\n\n## Acceptance Criteria\n\n- [ ] #1 The 101st gets status 429"


@pytest.fixture
def project(bare):
    def commit(day, message):
        date = f"2025-03-0{day}T12:00:00Z"
        bare.commit(message=message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    bare.env |= {"GIT_AUTHOR_NAME": "Demo", "BUCKET": BUCKET, "REDIS": REDIS, "TOKEN": fakes.token()}
    bare.task(7, "To Do", "Add rate limiting", body=TASK)
    commit(1, "Plan the work")
    bare.write("src/limit.py", CLOCK)
    commit(2, "Time requests\n\nWe read the monotonic clock, because wall time jumps when NTP corrects it.")
    bare.write("src/counters.py", REDIS)
    commit(3, "Count in Redis")
    revert(bare, why="The round trip doubled the time of each request.")
    return bare


def steps(page):
    """Yield each command, with its output or with None if that is not shown."""
    for hidden, block in STEP.findall((CHECKOUT / page).read_text("utf-8")):
        shown = (example.partition("\n") for example in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:])
        yield from [(hidden, None)] if hidden else ((command, output) for command, _, output in shown)


def comparable(text):
    text = re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)
    text = re.sub(r"task-7(?:[#-][0-9a-f]{8})+", "REF", text)
    return re.sub(r"(?<![#\w])[0-9a-f]{7}\b", "COMMIT", text).strip()


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_examples_print_what_the_page_shows(project, page):
    needs("backlog")
    examples, wrong, refs = list(steps(page)), [], {}
    for command, shown in examples:
        typed = REF.sub(lambda ref: refs[ref[0]], command)
        said = project.run("sh", "-c", f"exec 2>&1; {typed}", status=0 if shown is None else None).stdout
        refs.update(zip(REF.findall(shown or ""), REF.findall(said), strict=False))
        if shown is not None and not re.fullmatch(
            re.escape(comparable(shown)).replace("…", "(?s:.*)"), comparable(said)
        ):
            wrong.append(f"$ {command}\n{said}")
    assert len(examples) > 3 and not wrong, "".join(wrong)
