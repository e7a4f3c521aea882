"""What code a note is about: the `Anchor` type, and the paths that a text cites."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from backlog_memory.base.patterns import path_matcher, regex
from backlog_memory.base.text import Span

Reach = Literal["file", "many"]  # an anchor names one file, or a folder or a pattern that holds it

_LINES = r"(?::|#L)(\d{1,7})(?:[-\u2013]L?(\d{1,7}))?"
_QUOTED = regex(r"`(?:\./)?([^`\n]{1,300})`")
_PLACE = regex(rf"([^:#]+?)(?:{_LINES}(?::\d+)?|::?[\w.:-]+(?:\(\))?|#[\w-]+)?")
_ADDRESS = regex(r"\b[a-z]{2,12}://\S+")
# Brackets within a path are some frameworks' routes, as in app/(shop)/[id]/page.tsx.
_ROUTE = r"(?<=/)(?:\[{1,2}[\w.-]{1,40}\]{1,2}|\([\w.-]{1,40}\)(?=/))"
_BARE = regex(rf"(?<![\w./\\@~$*:-])(?:\./)?([\w.@](?:[\w.@+/\\-]|{_ROUTE}){{2,240}})(?:{_LINES}|([(\[{{<*$]))?")
_FILE_NAME = regex(r"(?:[\w@+\[\].-]{2,}|[^\W\d])?\.[A-Za-z][\w-]{0,15}|[A-Z][a-z]+file")
_EXTENSION = regex(r"\.[A-Za-z]\w{0,15}$")
_WILDCARDS = regex(r"\[.*\]|\\.|[*?/!]")
_SPANS_SHOWN = 3
_ABBREVIATIONS = ("e.g", "i.e", "a.k.a")


class FileNames(NamedTuple):
    """One file, with each way in which a note may cite it."""

    path: str  # from the top of the repository
    spellings: Collection[str]
    root: str = ""  # the project's folder, from which patterns are written, with a final slash
    former: Collection[str] = ()  # the paths that it had, and the folders that it was in, where nothing is now

    @property
    def folders(self) -> set[str]:
        """Each folder that holds it, from the top of the repository and from the project's."""
        folders = {*folders_of(self.path), *self.former}
        return {*folders, *(folder.removeprefix(self.root) for folder in folders)}


def folders_of(path: str) -> list[str]:
    return [path[:at] for at, char in enumerate(path) if char == "/"]


class Anchor(NamedTuple):
    """Some lines, a file, a folder or a pattern, as a note cites it. It may turn out to be no path at all."""

    path: str  # whole or by an ending; or gitignore patterns, one to a line
    lines: Span | None = None
    is_pattern: bool = False
    marks: tuple[str, ...] = ()  # of the code that was on those lines, by which they are found again

    def reach(self, file: FileNames) -> Reach | None:
        """Tell whether, and how, this is about a file."""
        if self.is_pattern:
            return "many" if self._matches(file) else None
        if self.path in file.spellings:
            return "file"
        return "many" if self.path in file.folders else None

    def _matches(self, file: FileNames) -> bool:
        """Tell whether the patterns cover a file.

        The library that matches patterns is slow to import, and their plain parts rule out most files.
        """
        patterns, path = self.path.split("\n"), file.path.removeprefix(file.root)
        if any(file.root + pattern.strip("/") in file.former for pattern in patterns):
            return True
        may_match = any(all(part in path for part in _WILDCARDS.split(pattern)) for pattern in patterns)
        return may_match and file.path.startswith(file.root) and path_matcher(patterns)(path)


def citations(text: str) -> list[Anchor]:
    """Find the paths that a text names, with or without backticks and line numbers."""
    if "." not in text and "/" not in text and "\\" not in text and "file" not in text:
        return []
    quoted = {match[0]: anchor for match in _QUOTED.finditer(text) if (anchor := _quoted(match[1]))}
    for written, anchor in quoted.items():
        if not _may_be_command(anchor.path):
            text = text.replace(written, " ")
    return list(dict.fromkeys([*quoted.values(), *_bare(text)]))


def place(written: str) -> Anchor:
    """Read `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`, where the path is known to be one."""
    numbered = re.fullmatch(rf"(.+?){_LINES}", written)
    return Anchor(numbered[1], _span(numbered[2], numbered[3])) if numbered else Anchor(written.rstrip("/"))


def format_ranges(*spans: Span) -> str:
    """Write ranges of lines as in `3, 10-14`."""
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def in_words(spans: Sequence[Span]) -> str:
    """Write the first few ranges as in "lines 3, 10-14". No range gives no words."""
    is_one = len(spans) == 1 and spans[0][0] == spans[0][1]
    more = ", …" if spans[_SPANS_SHOWN:] else ""
    return f"line{'' if is_one else 's'} {format_ranges(*spans[:_SPANS_SHOWN])}{more}" if spans else ""


def endings(path: str) -> list[str]:
    """List the ways to cite a path, from the whole of it to its last name."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _quoted(written: str) -> Anchor | None:
    match = _PLACE.fullmatch(written.strip())
    path = _tidy(match[1]) if match else ""
    if not match or not _is_inside(path):
        return None
    if _EXTENSION.search(path) or "/" in path.partition(" ")[0]:
        is_path = path.count("(") == path.count(")")
    else:
        is_path = not {" ", "("} & set(path) and ("." in path or path.endswith("file"))
    return Anchor(path, _span(match[2], match[3])) if is_path else None


def _may_be_command(path: str) -> bool:
    """Tell whether the words of a quotation may be paths of their own, as in `python scripts/build.py`."""
    first, _, rest = path.partition(" ")
    return bool(rest) and first.islower() and "/" not in first


def _bare(text: str) -> Iterator[Anchor]:
    likely = " ".join(word for word in text.split() if "." in word or "/" in word or "\\" in word or "file" in word)
    for word, first, last, opening in _BARE.findall(_ADDRESS.sub(" ", likely)):
        is_cut_short = opening and word.endswith("/")  # as in src/*.py
        if not is_cut_short and _has_shape_of_path(word) and _is_inside(path := _tidy(word.rstrip(".-"))):
            yield Anchor(path, _span(first, last))


def _span(first: str | None, last: str | None) -> Span | None:
    return (int(first), max(int(first), int(last or first))) if first and int(first) else None


def _tidy(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")


def _is_inside(path: str) -> bool:
    return not path.startswith(("/", "-", "~")) and not {"..", ".", ""} & set(path.split("/"))


def _has_shape_of_path(word: str) -> bool:
    """Tell whether a bare word looks like a path.

    Prose is full of "read/write", so without backticks a path ends in a file's name or in a slash.
    """
    folder, _, name = word.rstrip(".-").replace("\\", "/").rpartition("/")
    return bool(_FILE_NAME.fullmatch(name)) and name not in _ABBREVIATIONS if name else bool(folder)


def marked(cited: Iterable[tuple[str, str]]) -> list[Anchor]:
    """Read the paths of an `About:` line, each with the marks of its lines."""
    return [place(path)._replace(marks=tuple(marks.split())) for path, marks in cited]
