"""What each view shows."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.browse import data as page_data
from backlog_memory.browse.page import render
from tests.browse import shop
from tests.browse.pages import PHONE, card, data_of, expect_notes, expect_title, is_too_wide, section, written

VIEWS = ["overview", "notes", "tasks", "files", "task?id=task-1", "file?path=src/limit.py"]


def test_the_overview_has_live_decisions_and_what_needs_attention(visit, shop_page):
    page = visit(shop_page)
    expect_notes(section(page, "Decided lately"), shop.BUCKET, shop.PROCESS, shop.PER_KEY, shop.PER_HOST)
    expect_notes(section(page, "Stale notes"), shop.POLLING)
    expect_notes(section(page, "Open questions"), shop.QUESTION)
    expect_notes(section(page, "Decided on two branches"), shop.PER_KEY, shop.PER_HOST)


def test_the_bars_count_every_note_and_each_leads_to_its_own(visit, shop_page):
    page = visit(shop_page)
    bars = page.locator(".plot a")
    counts = [int(re.search(r": (\d+) note", bar.get_attribute("aria-label"))[1]) for bar in bars.all()]
    assert sum(counts) == len(data_of(shop_page)["notes"])
    bars.first.click()
    expect(card(page, shop.BOUNDED)).to_be_visible()
    expect(page.locator("article")).to_have_count(counts[0])


def test_a_task_has_its_decisions_what_was_tried_and_what_superseded_what(visit, shop_page):
    page = visit(shop_page, "tasks")
    page.get_by_role("link", name="Add rate limiting").click()
    expect_notes(section(page, "Decisions"), shop.BUCKET, shop.PROCESS)
    expect_notes(section(page, "What was tried"), shop.WINDOW)
    expect(section(page, "What superseded what").locator(".text")).to_contain_text([shop.REDIS, shop.PROCESS])
    expect(card(page, shop.JUNK)).to_contain_text("It is beside the point.")


def test_the_tree_leads_to_a_note_beside_its_code(visit, shop_page):
    page = visit(shop_page, "files")
    expect(section(page, "Busy, with no reasons").get_by_role("link")).to_have_text(["src/busy.py"])
    page.locator("summary", has_text="src/").click()
    page.get_by_role("link", name="limit.py").click()
    row = page.locator(".beside", has_text=shop.BUCKET)
    expect(row.locator("pre span")).to_have_text(["limit number 2", "limit number 3"])
    note, code = row.locator("article").bounding_box(), row.locator("pre").bounding_box()
    assert note["x"] + note["width"] <= code["x"]


def test_a_note_links_to_what_it_replaced_and_back(visit, shop_page):
    page = visit(shop_page)
    page.get_by_role("link", name=shop.PROCESS).click()
    section(page, "What it replaced").locator("a.own").click()
    expect(page.locator(".whole .text")).to_contain_text(shop.REDIS)
    page.locator(".ending").get_by_role("link").click()
    expect(page.locator(".whole .text")).to_contain_text(shop.PROCESS)


@pytest.mark.parametrize(
    ("view", "what"), [("note?ref=x", "note"), ("task?id=__proto__", "task"), ("file", "file"), ("constructor", "page")]
)
def test_a_link_to_nothing_says_so(visit, shop_page, view, what):
    expect_title(visit(shop_page, view), f"No such {what}")


def test_every_view_fits_a_phone(visit, shop_page):
    assert [view for view in VIEWS if is_too_wide(visit(shop_page, view, **PHONE))] == []


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_colours_follow_the_system(visit, shop_page, scheme, is_dark):
    page = visit(shop_page, color_scheme=scheme)
    colours = page.evaluate(
        "[getComputedStyle(document.documentElement).backgroundColor, getComputedStyle(document.body).color]"
    )
    paper, ink = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
    assert (ink - paper if is_dark else paper - ink) > 500


@pytest.mark.parametrize("has_backlog", [True, False])
def test_with_no_notes_it_says_how_to_write_one(visit, bare, has_backlog):
    if not has_backlog:
        shutil.rmtree(bare.backlog)
    page = visit(written(bare))
    expect(section(page, "No notes yet").locator(".command")).to_have_count(1 + has_backlog)
    expect(page.locator("nav a")).to_have_text(["Overview", "Notes", *["Tasks"] * has_backlog, "Files"])
    for tab in page.locator("nav a").all():
        tab.click()
        expect_title(page, tab.inner_text())


def test_with_no_backlog_it_shows_the_reasons_of_commits(visit, bare):
    shutil.rmtree(bare.backlog)
    bare.write("queue.py", "SIZE = 64\n")
    bare.commit(message=f"Bound the queue\n\nDecision: {shop.BOUNDED}")
    expect_notes(section(visit(written(bare)), "Decided lately"), shop.BOUNDED)


def test_it_says_when_notes_were_left_out(visit, shop_page, tmp_path):
    expect(visit(shop_page).locator(".notice")).to_have_count(0)
    (tmp_path / "cut.html").write_text(render(data_of(shop_page) | {"inferred_since": "2025-02-01"}), "utf-8")
    expect(visit(tmp_path / "cut.html").locator(".notice")).to_contain_text(re.compile("2,000 .*2025-02-01", re.S))


@pytest.mark.parametrize(("count", "said"), [(0, []), (2, ["delivered 2 times", "never delivered"])])
def test_no_note_is_called_unused_where_none_was_ever_delivered(visit, shop_page, tmp_path, count, said):
    data = data_of(shop_page)
    first, second, *_ = (note for note in data["notes"] if not note["ended"])
    (tmp_path / "used.html").write_text(render(data | {"notes": [first | {"delivered": count}, second]}), "utf-8")
    page = visit(tmp_path / "used.html", "notes")
    expect(page.locator("article")).to_have_count(2)
    expect(page.get_by_text("delivered")).to_have_text(said)


def test_past_its_size_it_keeps_every_written_note_and_the_newest_inferred(bare, monkeypatch):
    reason = "We retry the {} once, because the first call fails while the cache is cold."
    for day, body in enumerate([f"Decision: {shop.BOUNDED}", reason.format("login"), reason.format("upload")], 1):
        bare.write(f"part{day}.py", "pass\n")
        shop.commit_on(bare, f"2025-01-0{day}", f"Step\n\n{body}")
    monkeypatch.setattr(page_data, "MAX_INFERRED", 1)
    kept = index.query(Project(bare.backlog), page_data.collect)
    assert ([note["date"] for note in kept["notes"]], kept["inferred_since"]) == (
        ["2025-01-03", "2025-01-01"],
        "2025-01-03",
    )
