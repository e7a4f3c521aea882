import pytest

from tests.browse import chromium, pages, shop


# Not for the whole run: Playwright keeps an event loop going, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    if not chromium.find():
        pytest.skip(chromium.NONE_FOUND)
    with chromium.launched() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a file. Whatever the test does there, the console must stay empty and nothing else may be asked for."""
    contexts, trouble = [], []

    def open_page(file, view="", **options):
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
