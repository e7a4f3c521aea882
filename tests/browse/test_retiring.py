"""The button that copies a note's `retire` command."""

import pytest
from playwright.sync_api import expect

from tests.browse.pages import card, written


def copied(page, text):
    button = card(page, text).get_by_role("button")
    button.press("Enter")
    expect(button).to_have_text("Copied")
    expect(button).to_be_focused()
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    return page.get_by_role("searchbox").input_value()


@pytest.mark.parametrize("name", ["plain", "it's $(echo) `echo` & more", "-dash"])
def test_the_command_retires_the_note_once_it_has_a_reason(visit, bare, name):
    bare.write(f"backlog/memory/knowledge/{name}.md", "---\nkind: lesson\n---\n# Marmalade is orange\n")
    command = copied(visit(written(bare), "notes"), "Marmalade")
    assert "reason is empty" in bare.run("sh", "-c", command, status=2).stderr
    bare.run("sh", "-c", command.replace("...", "It is beside the point"))
    assert [(note["ref"], note["state"]) for note in bare.json("notes", "--all")] == [(name, "ended")]


def test_it_copies_where_there_is_no_clipboard_api(visit, shop_page):
    page = visit(shop_page, "notes")
    page.evaluate("delete Navigator.prototype.clipboard")
    assert copied(page, "Token bucket").startswith("backlog-memory retire 'task-1#")
