"""The form that copies a note's `retire` command."""

import pytest
from playwright.sync_api import expect

from tests.reports.page.pages import card, written


def copied(page, text, reason):
    card(page, text).get_by_role("button", name="Retire").press("Enter")
    page.keyboard.type(reason)
    page.keyboard.press("Enter")
    expect(card(page, text).get_by_role("button")).to_have_text("Copied")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    return page.get_by_role("searchbox").input_value()


@pytest.mark.parametrize(
    ("name", "reason"),
    [("plain", "It is just/kept"), ("it's $(echo) `echo` & more", 'It\'s "$HOME" \\ `echo`'), ("-dash", "--no")],
)
def test_the_copied_command_retires_the_note_for_the_typed_reason(visit, bare, name, reason):
    bare.write(f"backlog/memory/knowledge/{name}.md", "---\nkind: lesson\n---\n# Marmalade is orange\n")
    bare.run("sh", "-c", copied(visit(written(bare), "notes"), "Marmalade", reason))
    assert [(note["ref"], note["ended"]["reason"]) for note in bare.json("notes", "--all")] == [(name, reason)]


def test_nothing_can_be_copied_until_there_is_a_reason(visit, shop_page):
    page = visit(shop_page, "notes")
    card(page, "Token bucket").locator("a.own").click()
    button = page.get_by_role("button", name="Copy retire command")
    expect(button).to_be_disabled()
    page.get_by_label("Reason").fill("...")
    expect(button).to_be_disabled()
    page.get_by_label("Reason").fill("Wrong")
    expect(button).to_be_enabled()


def test_it_copies_where_there_is_no_clipboard_api(visit, shop_page):
    page = visit(shop_page, "notes")
    page.evaluate("delete Navigator.prototype.clipboard")
    assert copied(page, "Token bucket", "Wrong").startswith("backlog-memory retire 'task-1#")
