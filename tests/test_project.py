"""The docs cover the product's whole surface."""

import re

import pytest
import yaml

import backlog_memory
from backlog_memory.backlog.settings import Settings
from backlog_memory.commands.parser import MODULES, load
from tests.scratch import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").glob("*.md")]
DOCS = "".join(page.read_text("utf-8") for page in PAGES)


@pytest.mark.parametrize("name", MODULES)
def test_every_command_and_option_is_documented(name):
    command = load(name)
    (row,) = re.findall(rf"^\| `{name}[ `].*", (CHECKOUT / "docs/commands.md").read_text("utf-8"), re.MULTILINE)
    options = {names[-1] for names, _ in command.arguments if names[-1].startswith("--")} - {
        "--format",
        "--project-root",
        "--mode",
    }
    assert command.summary and [option for option in options if option not in row] == []


def test_every_hook_id_setting_and_public_name_is_documented():
    hook_ids = [hook["id"] for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())]
    assert [
        name for name in (*hook_ids, *Settings._fields[:-1], *backlog_memory.__all__) if f"`{name}" not in DOCS
    ] == []
    assert all(getattr(backlog_memory, name) for name in backlog_memory.__all__)


def test_links_between_pages_resolve():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8")) if page.suffix == ".md" else []
        return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}

    link = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")
    links = [
        (page.parent / (file or page.name), at) for page in PAGES for file, at in link.findall(page.read_text("utf-8"))
    ]
    assert links and [(file, at) for file, at in links if not (file.exists() and at in anchors(file))] == []
