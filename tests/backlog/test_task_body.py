"""The one parser of task files, against PyYAML and a CommonMark parser."""

import random

import pytest
import yaml
from markdown_it import MarkdownIt

from backlog_memory.backlog import task_body
from backlog_memory.base import frontmatter

WORDS = ["plain", "a: b", "it's", '"quoted"', "#7", "@ann", "[P1]", "é", "src/very/long/path/" * 5 + "file.ts", "2024"]
BLOCKS = [
    "## Notes",
    "## Design",
    "Some prose.",
    "- An item\n  that goes on",
    "```\n## Not a heading\n\n- x\n```",
    "### Sub",
]


@pytest.mark.parametrize("style", [None, ">", "'", '"'])
def test_frontmatter_reads_as_yaml_does(style):
    draw = random.Random(1)
    for _ in range(100):
        title, *references = (" ".join(draw.choices(WORDS, k=draw.randint(1, 9))) for _ in range(4))
        written = yaml.safe_dump({"title": title, "references": references}, default_style=style, allow_unicode=True)
        assert frontmatter.read_flat(written) == yaml.safe_load(written), written


def test_sections_and_code_are_where_commonmark_has_them():
    draw = random.Random(2)
    for _ in range(200):
        body = "\n\n".join(draw.choices(BLOCKS, k=8)) + "\n"
        tokens, expected, section = MarkdownIt().parse(body), [], ""
        for token, following in zip(tokens, [*tokens[1:], None], strict=True):
            if token.type == "heading_open" and token.tag == "h2":
                section = following.content
            elif token.type in ("fence", "list_item_open", "heading_open") or (token.type, token.level) == (
                "paragraph_open",
                0,
            ):
                expected.append(section)
        assert [passage.section for passage in task_body.passages(body)] == expected, body


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("Before any heading.\n\n## Notes\n\nLater.", "Before any heading."),
        ("# Title\r\n\r\n## description\r\n\r\nThis.\r\n\r\n## Plan\r\n", "This."),
        (
            "## Description\n<!-- SECTION:DESCRIPTION:BEGIN -->\n## Why\nSo.\n<!-- SECTION:DESCRIPTION:END -->\nx",
            "## Why\nSo.",
        ),
    ],
)
def test_the_description(body, description):
    assert task_body.description(body) == description
