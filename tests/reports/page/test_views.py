"""What each view shows."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from backlog_memory.backlog.project import Project
from backlog_memory.history import index
from backlog_memory.reports.page import collect, render
from tests.reports.page import shop
from tests.reports.page.pages import PHONE, card, data_of, expect_notes, expect_title, is_too_wide, section, written
from tests.scratch import memory_text
from tests.steps import change, code, rewrite

GUESS = "We retry the {} once, because the first call fails while the cache is cold."
VIEWS = ["overview", "notes", "tasks", "files", "task?id=task-1", "file?path=src/limit.py"]


def test_the_overview_has_the_decisions_and_what_needs_attention(visit, shop_page):
    page = visit(shop_page)
    expect_notes(section(page, "Decided lately"), shop.BUCKET, shop.PROCESS, shop.PER_KEY, shop.PER_HOST, shop.POLLING)
    expect(section(page, "Decided lately").locator(".tag")).to_have_text("stale")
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
    expect(section(page, "Busy, with no reasons").get_by_role("link")).to_have_text(["src/busy.py", "src/mail.py"])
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


@pytest.mark.parametrize(("count", "said"), [(0, []), (2, ["delivered 2 times", "never delivered"])])
def test_no_note_is_called_unused_where_none_was_ever_delivered(visit, shop_page, tmp_path, count, said):
    data = data_of(shop_page)
    first, second, *_ = (note for note in data["notes"] if not note["ended"])
    (tmp_path / "used.html").write_text(render(data | {"notes": [first | {"delivered": count}, second]}), "utf-8")
    page = visit(tmp_path / "used.html", "notes")
    expect(page.locator("article")).to_have_count(2)
    expect(page.get_by_text("delivered")).to_have_text(said)


def test_past_its_size_it_keeps_every_written_note_and_says_what_it_left_out(visit, bare, monkeypatch, tmp_path):
    assert visit(written(bare)).locator(".notice").count() == 0
    bodies = [f"Decision: {shop.BOUNDED}", *map(GUESS.format, ("login", "upload", "search"))]
    for day, body in enumerate(bodies, 1):
        bare.write(f"part{day}.py", "pass\n")
        shop.commit_on(bare, f"2025-01-0{day}", f"Step\n\n{body}")
    monkeypatch.setattr("backlog_memory.reports.page.MAX_INFERRED", 2)
    monkeypatch.setattr("backlog_memory.reports.page.MAX_PLACED", 1)
    (file := tmp_path / "cut.html").write_text(render(index.query(Project(bare.backlog), collect)), "utf-8")
    page = visit(file, "notes")
    expect(page.locator("article .text")).to_contain_text([shop.BOUNDED, "search", "upload"])
    expect(page.locator("article .files")).to_have_text(["part1.py", "part4.py"])
    expect(page.locator(".notice")).to_contain_text(
        "the newest 2 (from 2025-01-03 on) are listed, and the newest 1 (from 2025-01-04 on) are tied to their code"
    )
    card(page, "upload").locator("a.own").click()
    assert "part3.py" in bare.run("sh", "-c", section(page, "Its code").locator(".command").inner_text()).stdout
    command = visit(file, "file?path=part2.py").locator(".command").inner_text()
    assert "login" in bare.run("sh", "-c", command).stdout


def test_a_stale_question_needs_attention_once(visit, bare):
    bare.task(1, "In Progress")
    change(bare, "Start", {"a.py": code("old", 4)})
    bare.cli("append", "1", shop.QUESTION, "--section", "Open Questions", "--path", "a.py:1-4")
    bare.commit()
    rewrite(bare, "Rewrite", {"a.py": "listen(socket)\n"})
    attention = section(visit(written(bare)), "Needs attention")
    expect_notes(attention, shop.QUESTION)
    expect(attention.locator(".tag")).to_have_text("stale")


def test_within_a_day_the_newest_note_comes_first(visit, bare):
    entries = {1: {"09:00": "Dawn", "18:00": "Dusk"}, 2: {"10:00": "Morning"}}
    for number, own in entries.items():
        bare.task(number, "In Progress")
        body = "".join(f"- 2025-05-05 {time} - {text}\n" for time, text in own.items())
        bare.write(f"backlog/memory/task-{number}.md", memory_text(number, f"## Key Decisions\n\n{body}"))
    shop.commit_on(bare, "2025-05-05", "Step\n\nDecision: Noon")
    lately = section(visit(written(bare)), "Decided lately")
    expect(lately.locator(".text")).to_have_text(["Dusk", "Noon", "Morning", "Dawn"])


def test_a_guess_comes_after_written_notes_and_is_called_no_decision(visit, bare):
    bare.task(1, "In Progress")
    bare.write("a.py", code("first", 3))
    shop.commit_on(bare, "2025-01-02", "Start", author="Bo")
    bare.add("a.py", code("second", 3))
    shop.commit_on(bare, "2025-01-03", f"task-1: Bound it\n\nDecision: {shop.BOUNDED}")
    change(bare, f"task-1: Retry\n\n{GUESS.format('login')}", {"a.py": code("third", 3)})
    file = written(bare)
    for view in ("overview", "notes", "task?id=task-1", "file?path=a.py"):
        page = visit(file, view)
        expect(page.locator("article .text")).to_contain_text([shop.BOUNDED, "login"])
        expect(page.locator("article", has=page.locator(".tag", has_text="inferred"))).to_contain_text(["login"])
        expect(card(page, "login")).not_to_contain_text("decision")
    expect_notes(section(visit(file), "Decided lately"), shop.BOUNDED)


def test_notes_of_commits_and_of_tasks_link_their_pull_requests(visit, bare):
    bare.git("remote", "add", "origin", "git@github.com:shop/till.git")
    bare.task(1, "In Progress")
    shop.decide(bare, 1, shop.BUCKET)
    change(bare, "task-1: Limit rates (#7)", {"a.py": code("limit", 2)})
    change(bare, f"Bound the queue (#8)\n\nDecision: {shop.BOUNDED}", {"a.py": code("queue", 2)})
    file = written(bare)
    for page in (visit(file, view) for view in ("overview", "notes", "file?path=a.py")):
        for text, number in ((shop.BUCKET, 7), (shop.BOUNDED, 8)):
            link = card(page, text).get_by_role("link", name=f"pull request {number}")
            expect(link).to_have_attribute("href", f"https://github.com/shop/till/pull/{number}")


@pytest.mark.parametrize("view", ["overview", "notes"])
def test_a_long_note_opens_in_place(visit, bare, view):
    bare.commit(message=f"Step\n\nDecision: {'Some words. ' * 60}Never run it twice.\nDecision: Short.")
    page = visit(written(bare), view, **PHONE)
    text, is_cut = card(page, "Never").locator(".text"), "text => text.scrollHeight > text.clientHeight + 1"
    assert text.evaluate(is_cut)
    expect(page.get_by_role("button", name="Show all")).to_have_count(1)
    page.get_by_role("button", name="Show all").click()
    assert not text.evaluate(is_cut)
    page.get_by_role("button", name="Show less").click()
    assert text.evaluate(is_cut)


def test_a_phone_shows_each_tasks_status(visit, shop_page):
    expect(visit(shop_page, "tasks", **PHONE).get_by_text("In Progress").first).to_be_visible()


def test_a_trailer_has_its_commits_subject_and_its_tab_has_its_text(visit, shop_page):
    page = visit(shop_page, "notes")
    expect(card(page, shop.BOUNDED)).to_contain_text("Bound the queue")
    card(page, shop.BOUNDED).locator("a.own").click()
    expect(page.locator("dl")).to_contain_text("Bound the queue")
    expect(page).to_have_title(f"{shop.BOUNDED} · demo")


def test_bold_type_is_set_and_other_stars_stay(visit, bare):
    stars = "f(**args, **options), src/**/a/**/b, 2**8 + 2**9 and "
    bare.commit(message=f"Step\n\nDecision: **Never** twice, **in `a*b`**: {stars}`**x**`")
    text = visit(written(bare), "notes").locator(".text")
    expect(text).to_have_text(f"Never twice, in a*b: {stars}**x**")
    expect(text.locator("b")).to_have_text(["Never", "in a*b"])


@pytest.mark.parametrize(
    ("has_backlog", "view", "title"),
    [
        (True, "tasks", "No task has a note yet"),
        (False, "tasks", "This project has no backlog"),
        (False, "files", "No file has a live note"),
    ],
)
def test_an_empty_list_says_what_is_missing_and_what_to_do(visit, bare, has_backlog, view, title):
    if not has_backlog:
        shutil.rmtree(bare.backlog)
    change(bare, "Start", {"a.py": "pass\n"})
    page = visit(written(bare), view)
    expect(section(page, title)).to_be_visible()
    expect(page.locator(".command").first).to_contain_text("git commit --trailer")
    expect(page.locator(".row, input")).to_have_count(0)


def test_outside_git_it_shows_the_memories(visit, bare):
    bare.task(1, "In Progress")
    bare.write("a.py", code("a", 2))
    bare.write("backlog/memory/task-1.md", memory_text(1, "## Key Decisions\n\n- Add up once in `a.py`\n"))
    shutil.rmtree(bare.root / ".git")
    expect_notes(visit(written(bare), "file?path=a.py"), "Add up once")
