"""Links, the back button and the keyboard."""

import re

import pytest
from playwright.sync_api import expect

from tests.reports.page import shop
from tests.reports.page.pages import card, expect_notes, expect_title


def test_a_notes_link_opens_it_in_another_window(visit, shop_page):
    own = card(visit(shop_page, "notes"), shop.BUCKET).locator("a.own")
    page = visit(shop_page, own.get_attribute("href").removeprefix("#/"))
    expect_title(page, own.inner_text())
    expect_notes(page, shop.BUCKET)
    expect(page.locator("pre")).to_contain_text("limit number 2")


def test_every_link_leads_somewhere(visit, shop_page):
    page, seen, waiting = visit(shop_page), set(), {"#/overview"}
    while waiting:
        seen.add(address := waiting.pop())
        assert address.startswith("#/")
        page.goto(shop_page.as_uri() + address)
        assert not page.locator("h1").inner_text().startswith("No such"), address
        waiting |= set(page.locator("a").evaluate_all("links => links.map(one => one.getAttribute('href'))")) - seen
    assert {re.match(r"#/(\w+)", address)[1] for address in seen} >= {"note", "task", "file"}


def test_going_back_finds_a_search_as_it_was_left(visit, shop_page):
    page = visit(shop_page, viewport={"width": 900, "height": 300})
    page.get_by_role("link", name="Notes", exact=True).click()
    page.get_by_role("searchbox").press_sequentially("count")
    own = page.locator("a.own").last
    own.scroll_into_view_if_needed()
    scrolled, ref = page.evaluate("scrollY"), own.inner_text()
    own.click()
    expect_title(page, ref)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("count")
    expect(own).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    page.go_back()  # one step, however many letters were typed
    expect_title(page, "Overview")
    page.go_forward()
    expect_notes(page, shop.PROCESS, shop.PER_KEY, shop.PER_HOST)


def test_going_back_finds_a_folder_still_open(visit, shop_page):
    page = visit(shop_page, "files")
    page.locator("summary").press("Enter")
    page.get_by_role("link", name="queue.py").click()
    expect_title(page, "src/queue.py")
    page.go_back()
    expect(page.get_by_role("link", name="queue.py")).to_be_visible()


def test_a_note_is_found_and_opened_by_keyboard_alone(visit, shop_page):
    page = visit(shop_page)
    page.keyboard.type("/job")  # in the field, "j" is a letter
    expect(page.get_by_role("searchbox")).to_have_value("job")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".whole .text")).to_contain_text(shop.BOUNDED)


def test_j_and_k_go_from_note_to_note(visit, shop_page):
    page = visit(shop_page, "notes")
    for key, at in (("j", 0), ("j", 1), ("j", 2), ("k", 1), ("k", 0), ("k", 0)):
        page.keyboard.press(key)
        expect(page.locator("a.own").nth(at)).to_be_focused()


def test_the_chart_is_one_stop_for_tab_and_arrows_move_in_it(visit, shop_page):
    page = visit(shop_page)
    page.locator(".legend a").last.press("Tab")
    expect(page.locator(".plot a").last).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".plot a").nth(-2)).to_be_focused()


@pytest.mark.parametrize(("view", "names"), [("tasks", ["task-2", "task-1"]), ("files", ["src/", "src/busy.py"])])
def test_j_and_k_go_along_tasks_and_files(visit, shop_page, view, names):
    page = visit(shop_page, view)
    for key, at in (("j", 0), ("j", 1), ("k", 0)):
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_contain_text(names[at])


def test_j_passes_over_the_files_of_a_folder_that_was_closed(visit, shop_page):
    page = visit(shop_page, "files")
    for key, name in (("j", "src/"), ("Enter", "src/"), ("j", "busy.py"), ("k", "src/"), ("Enter", "src/")):
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_contain_text(name)
    page.keyboard.press("j")
    expect(page.locator(":focus")).to_have_text("src/busy.py")
