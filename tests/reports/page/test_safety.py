"""People's text stays text, and secrets stay off the page."""

import pytest
from playwright.sync_api import expect

from tests import fakes
from tests.reports.page.pages import PHONE, data_of, is_too_wide, written
from tests.scratch import Scratch, memory_text
from tests.steps import change

MARKUP = "</script><!--<script><img src=x onerror=alert(1)> &amp; {{ 7*7 }} [x](javascript:alert(1))"
PATH = "src/<img src=x onerror=alert(1)> #1 100% & more?.py"
AUTHOR = 'Bo "&amp;" onclick=alert(1)'


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("hostile") / "repo")
    repo.write("backlog/config.yml", f"project_name: '</title>{MARKUP}'\n")
    repo.task(1, "In Progress", f"Title {MARKUP}")
    notes = f"## Key Decisions\n\n- Plain {MARKUP}\n- Span `{MARKUP}`\n- Long {'w' * 400} \u202e \u2028\n"
    repo.write("backlog/memory/task-1.md", memory_text(1, notes, title=f"Title {MARKUP}"))
    repo.write(PATH, f"# {MARKUP}\n")
    repo.commit(message=f"Start\n\nConstraint: Trailer {MARKUP}", GIT_AUTHOR_NAME=AUTHOR)
    return written(repo)


@pytest.mark.parametrize("view", ["overview", "notes", "notes?q=<img", "tasks", "task?id=task-1"])
def test_markup_is_shown_as_it_was_written(visit, hostile_page, view):
    page = visit(hostile_page, view, **PHONE)
    expect(page.locator("main")).to_contain_text(MARKUP)
    expect(page.locator("img, main script, [onerror], [onclick], a:not([href^='#/'])")).to_have_count(0)
    assert page.title().endswith(f"</title>{MARKUP}") and not is_too_wide(page)


def test_so_are_paths_code_and_names(visit, hostile_page):
    page = visit(hostile_page, "notes")
    page.get_by_label("author").select_option(AUTHOR)
    page.get_by_role("link", name=PATH).first.click()
    expect(page.locator("h1")).to_have_text(PATH)
    expect(page.locator("pre")).to_have_text(f"# {MARKUP}")
    expect(page.locator("img")).to_have_count(0)


def test_so_is_the_address(visit, shop_page):
    page = visit(shop_page, "notes?q=<img src=x>&author=<img src=x>&from=<img src=x>&__proto__=1&kind=%")
    expect(page.get_by_role("status")).to_contain_text("<img src=x>")
    expect(page.locator("img")).to_have_count(0)


def test_the_policy_refuses_markup_and_styles_that_are_not_ours(browser, shop_page):
    with browser.new_page(offline=True) as page:
        page.goto(shop_page.as_uri())
        refusal = page.evaluate("try { document.body.innerHTML = '<b>'; } catch (error) { error.name }")
        assert refusal == "TypeError" or not page.evaluate("'trustedTypes' in window")
        page.evaluate("document.body.append(Object.assign(document.createElement('style'), {textContent: 'b {}'}))")
        assert page.evaluate("document.styleSheets.length") == 1


def test_secrets_and_addresses_are_masked_in_notes_and_in_code(bare):
    secrets = in_memory, in_message, in_code, address = *map(fakes.token, (1, 2, 3)), fakes.address()
    bare.task(1, "In Progress")
    bare.write("backlog/memory/task-1.md", memory_text(1, f"## Notes\n\n- The load test ran with {in_memory}\n"))
    bare.write("client.py", f"TOKEN = '{in_code}'\n")
    bare.commit(message=f"Call the API\n\nDecision: Sign in with {in_message}", GIT_AUTHOR_NAME=address)
    text = written(bare).read_text("utf-8")
    assert all(words in text for words in ("The load test ran with", "Sign in with", "TOKEN = "))
    assert [secret for secret in secrets if secret in text] == []


def test_bytes_that_are_not_utf_8_leave_the_page_readable(bare):
    bare.write("menu.py", b"# caf\xe9\n")
    bare.commit(message="Add the menu\n\nDecision: Keep the old encoding")
    assert [file["code"] for file in data_of(written(bare))["files"]] == [{"1": "# caf\ufffd"}]


def test_a_secret_in_a_subject_is_masked_beside_its_trailer_and_in_an_ending(bare):
    first = change(bare, f"Call with {fakes.token(1)}\n\nDecision: Sign in first", {"client.py": "call()\n"})
    bare.commit(message=f"Drop {fakes.token(2)}\n\nSupersedes: {first}")
    text = written(bare).read_text("utf-8")
    assert "Call with" in text and "Drop " in text
    assert fakes.token(1) not in text and fakes.token(2) not in text


@pytest.mark.parametrize("content", ["total = 1\n", "", "<!doctype html>\n<?php echo 1 ?>\n"])
def test_the_page_replaces_no_other_kind_of_file(bare, content):
    bare.write("a.py", content)
    assert "not an HTML file" in bare.cli("browse", "--output", "a.py", status=1).stderr
    assert bare.read("a.py") == content


def test_nor_through_a_link(bare):
    bare.write("a.py", "total = 1\n")
    (bare.root / "notes.html").symlink_to("a.py")
    bare.cli("browse", "--output", "notes.html", status=1)
    assert bare.read("a.py") == "total = 1\n"


def test_it_replaces_an_html_file_and_an_earlier_page_of_any_name(bare):
    bare.write("index.HTM", "<p>Soon</p>")
    bare.cli("browse", "--output", "page")
    bare.commit(message="Start\n\nDecision: Marmalade is orange")
    for name in ("index.HTM", "page"):
        bare.cli("browse", "--output", name)
        assert "Marmalade" in bare.read(name)
