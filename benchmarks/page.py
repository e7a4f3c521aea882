"""Writing the page of notes, opening it in Chromium, and typing in its search field."""

import statistics
from pathlib import Path

from benchmarks.harness import Timer, print_table
from benchmarks.long_history import with_history
from tests.reports.page import chromium, pages

COMMITS = (20_000, 40_000, 84_000)  # one in ten has a trailer, and each task of fifty commits a reason
TYPING = """async (query) => {
  const [field, times] = [document.querySelector("input"), []];
  for (let length = 1; length <= query.length; length++) {
    const began = performance.now();
    field.value = query.slice(0, length);
    field.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    times.push(performance.now() - began);
  }
  return times;
}"""


def _measure(folder: Path, commits: int) -> list[object]:
    repo, timer = with_history(folder / str(commits), commits), Timer()
    timer.time("log", repo.git, "log", "--name-status")
    file = timer.time("write", pages.written, repo)
    with chromium.launched() as browser:
        for _ in range(5):
            page = browser.new_page(offline=True)
            timer.time("open", page.goto, f"{file.as_uri()}#/notes")
        keys = page.evaluate(TYPING, "lo mika file1")
    written = timer.median("write")
    return [
        len(pages.data_of(file)["notes"]),
        f"{written:.0f} s ({written / timer.median('log'):.0f} runs of `git log`)",
        f"{timer.median('open') * 1000:.0f} ms",
        f"{statistics.median(keys):.0f} ms, at worst {max(keys):.0f}",
    ]


def run(folder: Path) -> None:
    print_table(["Notes", "Writing, with no index", "Opening", "Each key"], (_measure(folder, one) for one in COMMITS))
