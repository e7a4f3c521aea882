"""Turning the path that someone typed into the file, lines or folder that they mean."""

import os
import unicodedata
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UsageError
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import Span, counted, readable

_NUMBERED = regex(r"(.+?):(\d{1,18})(?:[-\u2013](\d{1,18})|:\d+)?:?")


def repo_path(project: Project, typed: str) -> str:
    """Return a typed path from the top of the repository, which is itself "".

    It may be from here, or as notes write it.
    """
    if not typed.strip() or "\0" in typed:
        raise UsageError("That is not a path. Give the path of a file or a folder.")
    spellings = dict.fromkeys([typed, typed.replace("\\", "/")])
    bases = dict.fromkeys([Path.cwd(), project.root, project.top])
    places = [_real(base / spelling) for spelling in spellings for base in bases]
    inside = [place for place in places if place.is_relative_to(project.top)]
    if not inside:
        raise UsageError(f"{typed} is not inside the repository. Give the path of one of its files or folders.")
    # A file that has gone may still have its folder.
    likeliest = max(inside, key=lambda place: (os.path.lexists(place), os.path.isdir(place.parent)))
    return readable(_as_git_spells(project, "/".join(likeliest.relative_to(project.top).parts)))


def _as_git_spells(project: Project, path: str) -> str:
    """Return the tracked path that differs from this one only in letter case or Unicode form, if there is just one."""
    minds_case = not os.path.lexists(project.top / ".GIT")
    if not (path and project.repo) or (minds_case and os.path.lexists(project.top / path)):
        return path
    depth, folded = path.count("/") + 1, _folded(path)
    tracked = {"/".join(one.split("/")[:depth]) for one in project.repo.fields("ls-files", "-z")}
    alike = [one for one in tracked if _folded(one) == folded]
    return alike[0] if len(alike) == 1 else path


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def split_place(project: Project, typed: str) -> tuple[str, Span | None]:
    """Split `PATH:LINE` or `PATH:FIRST-LAST`, also with the column or the final colon that compilers and grep add."""
    numbered = _NUMBERED.fullmatch(typed) if ":" in typed else None
    if not numbered or os.path.lexists(project.top / repo_path(project, typed)):
        return repo_path(project, typed), None
    path, first, last = repo_path(project, numbered[1]), int(numbered[2]), int(numbered[3] or numbered[2])
    on_disk = project.top / path
    if on_disk.is_dir():
        raise UsageError(f"{path or '.'} is a folder, which has no lines. Leave out the number.")
    if last < first:
        raise UsageError("That range ends before it begins. Give it as PATH:FIRST-LAST.")
    if not on_disk.is_file():
        return path, (max(first, 1), max(last, 1))
    with on_disk.open("rb") as opened:
        length = sum(1 for _ in opened)
    if not 1 <= first <= length:
        raise UsageError(f"{path} has {counted(length, 'line')}. Give the number of one of them.")
    return path, (first, min(last, length))


def _real(path: Path) -> Path:
    """Follow the links among a path's folders, but not one that is itself the file."""
    path = Path(os.path.normpath(path))
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)
