"""Take the README's picture, of the page that the demo writes. `make picture` runs this."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.reports.page import chromium

HERE = Path(__file__).parent

with tempfile.TemporaryDirectory() as folder, chromium.launched() as browser:
    file = Path(folder, "notes.html")
    subprocess.run([sys.executable, HERE / "demo.py", "--installed", "--page", file], check=True, capture_output=True)
    page = browser.new_page(viewport={"width": 1100, "height": 830}, offline=True)
    page.goto(f"{file.as_uri()}#/file?path=src/limit.py")
    page.screenshot(path=HERE / "browse.png")
