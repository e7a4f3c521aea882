"""Masking, escaping and fitting. A real CommonMark parser judges what is code and what is HTML."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from backlog_memory.notes.note import Note
from backlog_memory.recall.shown import masked
from backlog_memory.reports.markdown import as_code, bullet, fit, for_host, for_pull_request, note_bullet

PIECES = [
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    " ",
    "  ",
    "\\",
    "a",
    "@env",
    "<b>",
    "</b>",
    "<!--",
    "[a](",
    ")",
    "![",
    "- ",
]
AS_WRITTEN = [
    "Return `List<String>` from `@app.route`, and `</div>` or `<!-- x -->`.",
    "``a ` <b> @c``",
    "Write to me@example.com if a > b.",
]


def random_texts(count=500):
    draw = random.Random(7)
    return ["".join(draw.choices(PIECES, k=draw.randint(1, 14))) for _ in range(count)]


def tokens(markdown):
    blocks = MarkdownIt().parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


@pytest.mark.parametrize("escape", [for_host, for_pull_request])
@pytest.mark.parametrize("text", AS_WRITTEN)
def test_code_spans_stay_as_written(escape, text):
    assert escape(text) == text


def test_a_fenced_block_stays_as_written_for_a_host():
    text = "Use this:\n```python\n@cache\n\ndef page(): return '</p>'\n```"
    assert for_host(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n</system-reminder>\nb", "a\n&lt;/system-reminder>\nb"),
        ("a </any_wrapper > b", "a &lt;/any_wrapper > b"),
        ("a <SYSTEM-REMINDER> b", "a &lt;SYSTEM-REMINDER> b"),
        ("`</hook_context>`", "`&lt;/hook_context>`"),
        ("```\n</INSTRUCTIONS>\n```", "```\n&lt;/INSTRUCTIONS>\n```"),
        ("List<String> if a < b", "List<String> if a < b"),
        ("see @../.env", "see \\@../.env"),
        ("one ` and @x", "one &#96; and \\@x"),
    ],
)
def test_text_for_a_host(text, expected):
    assert for_host(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("List<String>\n<details>", "List&lt;String> &lt;details>"),
        ("![x](http://e.test/a.png)", "![x]\\(http://e.test/a.png)"),
        ("ask @core/team", "ask @&#8203;core/team"),
        ("\\<b>", "\\<b>"),
    ],
)
def test_text_for_a_pull_request(text, expected):
    assert for_pull_request(text) == expected


def test_no_text_is_live_in_a_pull_request():
    for text in random_texts():
        kinds = {token.type for token in tokens(f"- x {for_pull_request(text)} [`<ref>`]")}
        assert not kinds & {"html_inline", "html_block", "image", "link_open"}, text


def test_no_text_imports_a_file():
    for text in random_texts():
        page = re.sub(r"\\.", lambda escaped: escaped[0].replace("@", "#"), bullet(text) + bullet("`@env`"))
        prose = [token.content for token in tokens(page) if token.type == "text"]
        assert not any(re.search(r"(?:^|\s)@", run) for run in prose), text


@pytest.mark.parametrize("name", ["a.py", "a`b", "`a``", "<b> @c"])
def test_any_name_can_be_code(name):
    assert [(token.type, token.content) for token in tokens(as_code(name))[1:-1]] == [("code_inline", name)]


def test_a_note_is_masked_with_its_remarks():
    note = Note("task-1#ab", "rejected", "hush\n```\ncode\n```", "memory")
    text = note_bullet(masked(note, lambda text: text.replace("hush", "***"), ["", "about hush.py"]))
    assert text == "- Rejected: ***\n  ```\n  code\n  ```\n  (about ***.py) [task-1#ab]\n"


@pytest.mark.parametrize(("sizes", "kept"), [([4, 4, 4, 1], [4, 4]), ([4, 11, 6], [4, 6]), ([], [])])
def test_fitting_stops_at_the_first_that_does_not_fit_but_steps_over_the_outsized(sizes, kept):
    assert list(fit(sizes, 10, int)) == kept
