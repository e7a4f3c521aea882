"""Score the scanner on the sets of notes in `notes/`: `python -m benchmarks.unseen [SET...] [--misses]`.

A set has one note a line, under `[secret]`, `[pii]` or `[clean]`, with `⏎` for a line break. `«slot»` is a value
that must be found and `‹slot›` one that is only scenery. Both are drawn from a seed, so no file holds a secret.
"""

# ruff: noqa: RUF001, RUF002

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backlog_memory import scan_text
from benchmarks.slots import draw

SETS = Path(__file__).with_name("notes")
LABELS = ("secret", "pii", "clean")
SLOT = re.compile(r"«([^«»]+)»|‹([^‹›]+)›")


class Note(NamedTuple):
    label: str
    text: str
    planted: list[range]

    def is_flagged(self) -> bool:
        """Whether a finding touches a planted value or, where none was planted, whether there is any."""
        findings = scan_text(self.text)
        if self.label == "clean":
            return bool(findings)
        return any(
            finding.start < value.stop and value.start < finding.end for finding in findings for value in self.planted
        )


def fill(label: str, template: str, rng: random.Random) -> Note:
    text, planted, done = "", [], 0
    for slot in SLOT.finditer(template):
        text += template[done : slot.start()]
        value = draw(slot[1] or slot[2], rng)
        if slot[1]:
            planted.append(range(len(text), len(text) + len(value)))
        text += value
        done = slot.end()
    return Note(label, text + template[done:], planted)


def read(name: str, seed: int) -> Iterator[Note]:
    rng = random.Random(f"{name}/{seed}")
    label = ""
    for line in (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.strip("[]") in LABELS:
            label = line.strip("[]")
        else:
            yield fill(label, line.replace("⏎", "\n"), rng)


def names() -> list[str]:
    return sorted(path.stem for path in SETS.glob("*.txt"))


def shares(notes: list[Note]) -> list[str]:
    """For each label, the share of its notes that are flagged."""
    total = Counter(note.label for note in notes)
    flagged = Counter(note.label for note in notes if note.is_flagged())
    return [f"{flagged[label] / total[label]:.3f} ({flagged[label]}/{total[label]})" for label in LABELS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=names())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each note that was judged wrongly")
    args = parser.parse_args()
    for name in args.sets:
        notes = list(read(name, args.seed))
        print(f"set {name}, flagged:", ", ".join(map(" ".join, zip(LABELS, shares(notes), strict=True))))
        for note in notes if args.misses else ():
            if note.is_flagged() == (note.label == "clean"):
                print(f"  {note.label}: {note.text!r}")


if __name__ == "__main__":
    main()
