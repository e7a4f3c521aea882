"""Whoever asks for notes is told what could not be read."""

import pytest

from tests import fakes
from tests.samples import know
from tests.scratch import Scratch
from tests.steps import change, code

ASKED = ["why app.py", "context", "context --path app.py", "notes", "search cents", "related 1", "review"]


@pytest.fixture(scope="module")
def shallow(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("unread") / "repo")
    repo.task(1, "In Progress")
    know(repo, "broken", "rule", "paths: [app.py")
    change(repo, "Begin\n\nLimit: whole cents", {"app.py": code("parse", 4)})
    change(repo, "Go on", {"other.py": "1\n"})
    clone = repo.clone("clone", "--depth=1")
    clone.remove("app.py")
    return clone


@pytest.mark.parametrize("words", [*ASKED, "browse --output ../notes.html"])
def test_a_shallow_clone_and_a_broken_file_are_each_named_once(shallow, words):
    said = shallow.cli(*words.split()).stderr
    assert (said.count("git fetch --unshallow"), said.count("knowledge/broken.md is skipped")) == (1, 1)


def test_a_sections_json_names_them_too(shallow):
    history, file = shallow.json("pr-section")["unread"]
    assert "shallow clone" in history and "broken.md is skipped" in file


def test_the_name_of_a_broken_file_is_masked(bare):
    know(bare, token := fakes.token(), "rule", "paths: [")
    said = bare.cli("notes").stderr
    assert "is skipped" in said and token not in said
