"""Writing a page, and finding things on it."""

import json
import re

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def written(repo):
    file = repo.root.parent / "notes.html"
    repo.cli("browse", "--output", str(file))
    return file


def data_of(file):
    return json.loads(re.search(r'id="data">(.*?)</script>', file.read_text("utf-8"), re.DOTALL)[1])


def section(page, title):
    return page.locator("section, .concern").filter(has=page.get_by_role("heading", name=title, exact=True)).last


def card(page, text):
    return page.locator("article").filter(has=page.locator(".text", has_text=text))


def expect_notes(where, *texts):
    """Exactly these notes, in any order."""
    expect(where.locator("article")).to_have_count(len(texts))
    for text in texts:
        expect(where.locator("article .text", has_text=text)).to_have_count(1)


def expect_title(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
