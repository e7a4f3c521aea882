"""A file's page has the notes that the commands give, each beside its own lines."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.reports.page import shop
from tests.reports.page.pages import card, data_of, expect_notes, section, written
from tests.scratch import Scratch
from tests.steps import change, code, rewrite

RECORD = "# 1. Keep money in cents\n\n## Status\n\nAccepted\n\n## Decision\n\nAmounts are whole cents.\n"
RULE = '---\nkind: rule\npaths: ["*.sql"]\n---\n# No stored procedures\n'
RETRY = "We retry the call once, because the first one fails while the cache is cold."
WIDE = [f"parts/part{number:02}.py" for number in range(15)]
EXPECTED = {
    **{path: ["Each part stands alone", RETRY] for path in (WIDE[0], WIDE[-1])},
    "src/orders.py": ["Totals are summed once"],
    "src/tax.py": ["Totals are summed once"],
    "src/renamed.py": ["Mail goes by one relay"],
    "web/quiet.js": ["The web folder has no build step"],
    "db/schema.sql": ["No stored procedures"],
    "src/money.py": ["Amounts are whole cents"],
    "src/plain.py": [],
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("history") / "repo")
    quiet = {"web/quiet.js": code("web", 2), "db/schema.sql": code("table", 2), "src/money.py": "# See ADR-0001\n"}
    # A bulk commit, so that none of these files is busy.
    change(repo, "Start", quiet | {f"data/{number}.txt": f"{number}\n" for number in range(60)})
    change(repo, "Add a plain file", {"src/plain.py": code("plain", 2)})
    for name, message in (("part", f"Split it up\n\n{RETRY}"), ("alone", "Part\n\nDecision: Each part stands alone")):
        change(repo, message, {path: code(f"{name}{number}", 3) for number, path in enumerate(WIDE)})
    change(repo, "Sum\n\nConstraint: Totals are summed once", {"src/orders.py": code("order", 9) + code("tax", 6)})
    rewrite(repo, "Move the tax", {"src/orders.py": code("order", 9), "src/tax.py": code("tax", 6)})
    change(repo, "Mail\n\nDecision: Mail goes by one relay", {"src/mail.py": code("mail", 5)})
    repo.git("mv", "src/mail.py", "src/renamed.py")
    change(repo, "Keep the books", {"docs/adr/0001-cents.md": RECORD, "backlog/memory/knowledge/sql.md": RULE})
    repo.task(1, "In Progress")
    shop.decide(repo, 1, "The web folder has no build step", "--path", "web/")
    repo.commit()
    return repo, written(repo)


@pytest.mark.parametrize("path", EXPECTED)
def test_a_files_page_has_what_why_and_notes_give(visit, history, path):
    repo, file = history
    page = visit(file, f"file?path={quote(path)}")
    expect_notes(page, *EXPECTED[path])
    shown = set(page.locator("a.own").all_inner_texts())
    assert shown == {note["ref"] for note in repo.json("notes", path)}
    assert shown == {note["ref"] for entry in repo.json("why", path) for note in entry["notes"]}


@pytest.fixture(scope="module")
def ranges_page(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("ranges") / "repo")
    repo.task(1, "In Progress")
    change(repo, "Start", {"a.py": code("a", 59) + f"wide = [{'1, ' * 80}]\n"})
    for text, ranges in (("Long", ["10-40"]), ("Short", ["10"]), ("Split", ["2", "50-52"]), ("Wide", ["60"])):
        shop.decide(repo, 1, text, *(f"--path=a.py:{one}" for one in ranges))
    return written(repo)


@pytest.mark.parametrize(
    ("text", "said", "numbers"),
    [
        ("Long", ["lines 10\u201340", "… 25 more lines"], range(10, 16)),
        ("Short", ["line 10"], [10]),
        ("Split", ["lines 50\u201352", "also line 2"], [50, 51, 52]),
    ],
)
def test_a_caption_names_the_lines_below_it_and_a_cut_is_marked(visit, ranges_page, text, said, numbers):
    row = visit(ranges_page, "file?path=a.py").locator(".beside", has_text=text)
    expect_notes(row, text)
    expect(row.locator("figure .facts")).to_have_text(said)
    expect(row.locator("pre span")).to_contain_text([f"a_total_{number} =" for number in numbers])
    assert [int(one.get_attribute("data-line")) for one in row.locator("pre span").all()] == list(numbers)


def test_a_line_that_is_cut_is_marked(visit, ranges_page):
    assert visit(ranges_page, "file?path=a.py").locator("pre", has_text="wide").inner_text().endswith("…")


def test_a_written_note_is_quoted_in_every_file_and_no_caption_stands_over_nothing(visit, history):
    page = visit(history[1], f"file?path={WIDE[-1]}")
    expect_notes(page.locator(".beside", has_text="alone14_total_1"), "Each part stands alone")
    expect(card(page, RETRY)).to_contain_text("lines 1\u20133")
    expect(page.locator("figure")).to_have_count(1)
    card(page, RETRY).locator("a.own").click()
    expect(section(page, "Its code").locator("a.path")).to_have_count(len(WIDE))
    expect(page.locator("figure:not(:has(pre span))")).to_have_count(0)


def test_commits_are_counted_as_git_does_and_changes_through_a_rename(visit, bare):
    for count in (4, 5, 6):
        rewrite(bare, "Grow", {"old.py": code("a", count)})
    bare.git("mv", "old.py", "new.py")
    bare.commit()
    change(bare, "Sweep", dict.fromkeys(("new.py", *(f"data/{at}.txt" for at in range(60))), "pass\n"))
    assert len(bare.git("log", "--follow", "--oneline", "new.py").stdout.splitlines()) == 5
    file = written(bare)
    heading = visit(file, "file?path=new.py").locator(".heading")
    expect(heading).to_contain_text("5 commits")
    expect(heading).to_contain_text("3 recent changes")
    page = visit(file, "files")
    expect(section(page, "Busy, with no reasons").locator(".row")).to_have_text(["new.py3 changes"])
    expect(page.locator(".heading")).to_contain_text("commits of more than 50 files are left out")


def test_a_stale_note_is_no_reason(visit, shop_page):
    page = visit(shop_page, "file?path=src/mail.py")
    expect(page.locator("main")).to_contain_text("No live note says why")
    expect_notes(section(page, "About code that has since changed"), shop.POLLING)
    expect(visit(shop_page).locator(".totals")).to_contain_text("2 files with reasons")


def test_a_file_with_no_note_and_no_recent_change_takes_no_room(history):
    assert [file["path"] for file in data_of(history[1])["files"] if file["path"].startswith("data/")] == []
