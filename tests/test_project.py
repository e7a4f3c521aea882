"""The project's own shape: its docs cover its surface, and its imports point down."""

import ast
import re

import pytest
import yaml

import backlog_memory
from backlog_memory.backlog.settings import Settings
from backlog_memory.cli import parser
from tests.scratch import CHECKOUT

PAGES = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]
DOCS = "".join(page.read_text("utf-8") for page in PAGES)
FLOORS = {"gate": 1, "memory": 2, "lifecycle": 3, "recall": 3, "knowledge": 3} | dict.fromkeys(
    ["cli", "hooks", "agents", "api", "health"], 4
)


@pytest.mark.parametrize("name", parser.MODULES)
def test_every_command_and_option_is_documented(name):
    command = parser.load(name)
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
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_imports_point_down_the_floors():
    package = CHECKOUT / "backlog_memory"
    for file in set(package.rglob("*.py")) - {package / "__init__.py", package / "__main__.py"}:
        floor = FLOORS.get(file.relative_to(package).parts[0], 0)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("backlog_memory."):
                assert FLOORS.get(node.module.split(".")[1], 0) <= floor, f"{file} imports {node.module}"
