from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.reports.page import chromium, pages, shop


@cache
def _has_firefox():
    """Playwright drives only its own build, which `playwright install firefox` brings."""
    with sync_playwright() as playwright:
        return Path(playwright.firefox.executable_path).exists()


def pytest_generate_tests(metafunc):
    if "browser" in metafunc.fixturenames:
        metafunc.parametrize("browser", ["chromium", *["firefox"] * _has_firefox()], indirect=True, scope="module")


# Not for the whole run: Playwright keeps an event loop going, and other tests start their own.
@pytest.fixture(scope="module")
def browser(request):
    if request.param == "firefox":
        with sync_playwright() as playwright, playwright.firefox.launch() as launched:
            yield launched
    elif chromium.find():
        with chromium.launched() as launched:
            yield launched
    else:
        pytest.skip(chromium.NONE_FOUND)


@pytest.fixture
def visit(browser):
    """Opens a file. Whatever the test does there, the console must stay empty and nothing else may be asked for."""
    contexts, trouble = [], []

    def open_page(file, view="", **options):
        if browser.browser_type.name == "firefox":
            options.pop("is_mobile", None)  # which it cannot imitate
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))
        page.goto(f"{file.as_uri()}#/{view}" if view else file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def shop_page(tmp_path_factory):
    return pages.written(shop.build(tmp_path_factory.mktemp("shop") / "repo"))
