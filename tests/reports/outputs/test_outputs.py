"""Whole outputs of the commands that show notes. `REWRITE_OUTPUTS=1` stores them anew, for you to read the diff."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.reports.outputs import histories
from tests.scratch import Scratch

ON_MAIN = {
    "why": [
        "why src/orders.py",
        "why src/orders.py --limit 1",
        "why src/orders.py:2",
        "why src/orders.py:7-10",
        "why src/guard.py:1",
        "why src/guard.py:1 --format json",
        "why src/mail.py",
        "why src/mail.py --all",
        "why src/money.py",
        "why src/poll.py:2",
        "why src",
    ],
    "context": [
        "context --path src/orders.py",
        "context --path src/orders.py --budget 450",
        "context --path src/orders.py:10",
        "context --path src/guard.py --format json",
        "context --path src/poll.py --path src/money.py",
    ],
    "notes": [
        "notes",
        "notes --stale",
        "notes src/mail.py --all",
        "notes src/orders.py:10",
        "notes src/guard.py --kind constraint --format json",
        "knowledge list",
    ],
}
ON_THE_BRANCH = {
    "review": [
        "review --range main..HEAD --check",
        "review --range main..HEAD --check --limit 1",
        "review --range main..HEAD --format markdown",
        "review --range main..HEAD --format github --limit 2",
        "review --range main..HEAD --format json --limit 2",
    ],
    "handover": ["context", "context --budget 700", "context --format json"],
    "pr-section": ["pr-section", "pr-section --range main..HEAD --format json"],
}


def transcript(repo, command):
    done = repo.cli(*command.split(), status=None)
    said = (
        json.dumps(json.loads(done.stdout), indent=1, ensure_ascii=False) + "\n" if "json" in command else done.stdout
    )
    said = re.sub(r'"compiledAt": ".*"', '"compiledAt": "now"', said)
    return f"$ {command}\n{said}{done.stderr}{f'[exit {done.returncode}]' if done.returncode else ''}\n"


@pytest.mark.parametrize("name", [*ON_MAIN, *ON_THE_BRANCH])
def test_the_whole_output(tmp_path, name):
    repo = Scratch.create(tmp_path.resolve() / "shop")
    histories.shop(repo)
    if name in ON_MAIN:
        repo.git("switch", "-q", "main")
        repo.git("branch", "-qD", "task-2")
    said = "\n".join(transcript(repo, command) for command in (ON_MAIN | ON_THE_BRANCH)[name])
    expected = Path(__file__).with_name(f"{name}.txt")
    if os.environ.get("REWRITE_OUTPUTS"):
        expected.write_text(said, "utf-8")
    assert said == expected.read_text("utf-8")
