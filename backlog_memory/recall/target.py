"""Turning the path that someone typed into the file or folder that they mean."""

import os
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import readable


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
    return readable("/".join(likeliest.relative_to(project.top).parts))


def split_line(project: Project, typed: str) -> tuple[str, int | None]:
    """Split `PATH:LINE`, also with the column or the final colon that compilers and grep add."""
    path, numbers = typed.removesuffix(":"), list[str]()
    while len(numbers) < 2 and ":" in path and path.rpartition(":")[2].isdecimal():
        path, _, number = path.rpartition(":")
        numbers.append(number)
    if not numbers or os.path.lexists(project.top / repo_path(project, typed)):
        return repo_path(project, typed), None
    return repo_path(project, path), int(numbers[-1][:18])


def _real(path: Path) -> Path:
    """Follow the links among a path's folders, but not one that is itself the file."""
    path = Path(os.path.normpath(path))
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)
