"""Starting a headless Chromium, for the tests, the benchmark and the picture in the docs."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.scratch import BIN

NONE_FOUND = "There is no Chromium. `make test` tries to provide one, or put `chromium` on PATH."
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find():
    return shutil.which("chromium", path=os.pathsep.join([str(BIN), os.environ["PATH"]]))


@contextmanager
def launched():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find(), args=_QUIET) as browser:
        yield browser
