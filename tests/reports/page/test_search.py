"""Searching and filtering."""

import pytest
from playwright.sync_api import expect

from backlog_memory.reports.page import render
from tests.reports.page import shop
from tests.reports.page.pages import card, data_of, expect_notes, written
from tests.scratch import Scratch
from tests.steps import code

CAFE, MENU = "The café caches one policy.", "One menu for each cafe, and no retries."
MIDDLE, END = "The middle adds up.", "The end rounds."


@pytest.fixture(scope="module")
def cafe_page(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("cafe") / "repo")
    repo.task(1, "In Progress")
    repo.write("src/bill.py", code("bill", 30))
    shop.commit_on(repo, "2020-01-01", f"Open up\n\nDecision: {MENU}")
    for text, path in ((CAFE, "src/bill.py:1"), (MIDDLE, "src/bill.py:10-20"), (END, "src/bill.py:25")):
        shop.decide(repo, 1, text, "--path", path)
    return written(repo)


def test_each_letter_narrows_the_list_and_is_marked(visit, shop_page):
    page = visit(shop_page, "notes")
    page.get_by_role("searchbox").press_sequentially("count")
    expect_notes(page, shop.PROCESS, shop.PER_KEY, shop.PER_HOST)
    page.get_by_role("searchbox").press_sequentially(" HOST")
    expect_notes(page, shop.PER_HOST)
    expect(page.locator("mark")).to_have_text(["Count", "host"])


@pytest.mark.parametrize(
    ("query", "found"), [("queue.py", [shop.BOUNDED]), ("exempt?", [shop.QUESTION]), (".*", []), ("([\\", [])]
)
def test_a_search_covers_paths_and_is_no_pattern(visit, shop_page, query, found):
    page = visit(shop_page, "notes")
    page.get_by_role("searchbox").fill(query)
    expect_notes(page, *found)


def test_a_printed_ref_finds_its_note(visit, shop_page):
    (ref,) = (note["ref"] for note in data_of(shop_page)["notes"] if shop.BUCKET in note["text"])
    page = visit(shop_page, "notes")
    page.get_by_role("searchbox").fill(f"[{ref}]")
    expect_notes(page, shop.BUCKET)


@pytest.mark.parametrize(
    ("choices", "found"),
    [
        ({"kind": "rejected"}, [shop.WINDOW]),
        ({"source": "commit"}, [shop.BOUNDED, shop.POLLING]),
        ({"source": "inferred"}, []),
        ({"state": "stale"}, [shop.POLLING]),
        ({"state": "ended"}, [shop.REDIS, shop.JUNK]),
        ({"author": "Bo"}, [shop.BOUNDED, shop.POLLING]),
        ({"author": "Bo", "kind": "constraint"}, [shop.BOUNDED]),
    ],
)
def test_filters_apply_and_outlast_a_reload(visit, shop_page, choices, found):
    page = visit(shop_page, "notes")
    for name, value in choices.items():
        page.get_by_label(name, exact=True).select_option(value)
    expect_notes(page, *found)
    page.reload()
    expect_notes(page, *found)
    assert {name: page.get_by_label(name, exact=True).input_value() for name in choices} == choices


def test_an_ended_note_comes_only_when_asked_for(visit, shop_page):
    page = visit(shop_page, "notes?q=marmalade")
    expect_notes(page)
    page.get_by_role("link", name="show 1 ended").click()
    expect_notes(page, shop.JUNK)
    expect(page.get_by_role("button", name="Retire")).to_have_count(0)


@pytest.mark.parametrize(("view", "query", "found"), [("tasks", "count", "task-2"), ("files", "QUE", "src/queue.py")])
def test_tasks_and_files_are_searched_too(visit, shop_page, view, query, found):
    page = visit(shop_page, view)
    page.get_by_role("searchbox").fill(query)
    expect(page.locator(".results a")).to_have_count(1)
    expect(page.locator(".results a")).to_contain_text(found)


def test_a_long_list_is_drawn_in_parts_and_searched_whole(visit, shop_page, tmp_path):
    data = data_of(shop_page)
    model = next(note for note in data["notes"] if not note["ended"])
    notes = [model | {"ref": f"task-1#{at}", "text": f"Reason ({at})"} for at in range(50)]
    (tmp_path / "long.html").write_text(render(data | {"notes": notes}), "utf-8")
    page = visit(tmp_path / "long.html", "notes")
    page.get_by_role("button", name="Show more (30 left)").click()
    expect(page.locator("article")).to_have_count(40)
    page.get_by_role("searchbox").fill("(49)")
    expect_notes(page, "Reason (49)")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('"one policy"', [CAFE]),
        ('"policy one"', []),
        ('"one menu" cafe', [MENU]),
        ("menus", [MENU]),
        ("policies", [CAFE]),
        ("retry", [MENU]),
        ("caching", [CAFE]),
        ("cafe", [CAFE, MENU]),
        ("CAFÉ", [CAFE, MENU]),
        ("src/bill.py:15", [MIDDLE, MENU]),
        ("bill.py:20-25", [MIDDLE, END, MENU]),
        ("ill.py:15", []),
        ("bill.py:99", []),
        ('"open up"', [MENU]),
    ],
)
def test_phrases_plurals_accents_lines_and_subjects_are_found(visit, cafe_page, query, found):
    page = visit(cafe_page, "notes")
    page.get_by_role("searchbox").fill(query)
    expect_notes(page, *found)


def test_a_word_is_marked_with_its_accent(visit, cafe_page):
    expect(card(visit(cafe_page, "notes?q=cafe"), CAFE).locator("mark")).to_have_text(["café"])


def test_the_last_month_can_be_chosen_and_outlasts_a_reload(visit, cafe_page):
    page = visit(cafe_page, "notes")
    page.get_by_label("period").select_option(label="Last month")
    expect_notes(page, CAFE, MIDDLE, END)
    page.reload()
    expect_notes(page, CAFE, MIDDLE, END)
    expect(page.get_by_label("period").locator(":checked")).to_have_text("Last month")


def test_a_click_on_an_author_keeps_the_other_filters(visit, shop_page):
    page = visit(shop_page, "notes")
    page.get_by_label("kind").select_option("decision")
    card(page, shop.POLLING).get_by_role("link", name="Bo").click()
    expect_notes(page, shop.POLLING)
