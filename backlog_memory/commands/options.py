"""What commands are made of: their options, reading what was typed, and the ways to print their data."""

import json
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog, current_id
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import MAX_FILE_BYTES, check_size
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.frontmatter import dump_yaml
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import Span, counted, decode, one_line, printable, readable
from backlog_memory.lifecycle.memories import Memories, Memory

Args = SimpleNamespace
Handler = Callable[[Args], "int | None"]
_NUMBERED = regex(r"(.+?):(\d{1,18})(?:[-\u2013](\d{1,18})|:\d+)?:?")
_AS_GOOD_AS_ALL = 10**9  # and small enough for SQLite


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


class Command(NamedTuple):
    handler: Handler
    arguments: tuple[Argument, ...]

    @property
    def summary(self) -> str:
        return (self.handler.__doc__ or "").partition("\n")[0]


COMMANDS: dict[str, Command] = {}


def arg(name: str, help: str, **options: Any) -> Argument:
    return Argument(tuple(name.split()), {"help": help, **options})


def flag(name: str, help: str) -> Argument:
    return arg(name, help, action="store_true")


def formats(*choices: str) -> Argument:
    return arg("--format", f"{choices[0]} by default", choices=choices, default=choices[0])


def positive(typed: str | int) -> int:
    if not str(typed).isdecimal() or not int(typed):
        raise UsageError("A limit or a budget is a whole number above zero.")
    return min(int(typed), _AS_GOOD_AS_ALL)


ID = arg("id", "such as task-7, TASK-007 or 7", metavar="ID")
CURRENT_ID = arg("id", "by default the branch's task, or else the only started one", metavar="ID", nargs="?")
FORMAT = formats("text", "json")
LIMIT = arg("--limit", "at most this many; 10 by default", metavar="N", type=positive, default=10)
DRY_RUN = flag("--dry-run", "only say what would change")
FOLDER = arg("-C --project-root", "start from this folder", metavar="DIR", type=Path)


def command(name: str, *arguments: Argument) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[name] = Command(handler, (*arguments, FOLDER))
        return handler

    return register


def project_of(args: Args, *, needs_backlog: bool = True) -> Project:
    return find_project(_folder_of(args), needs_backlog=needs_backlog)


def start_of(args: Args) -> Path:
    return Path(_folder_of(args) or os.environ.get("BACKLOG_CWD") or ".").resolve()


def _folder_of(args: Args) -> Path | None:
    folder: Path | None = args.project_root
    if folder and not folder.is_dir():
        raise NotFoundError(f"There is no folder {folder}. Check the path.")
    return folder


def task_of(args: Args, project: Project) -> str:
    return str(args.id or current_id(project))


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    check_size("The input", len(data))
    return decode(data)


def key_for(project: Project, typed: str) -> str:
    return ids.key_of(ids.qualify(typed, project.prefix))


def bare_ref(typed: str) -> str:
    """Return a ref without the brackets or backticks in which it was printed."""
    return typed.strip().strip("[]`")


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, ensure_ascii=False))


def emit(args: Args, data: object, lines: Iterable[str]) -> None:
    """Print the data as JSON if that was asked for, and otherwise the lines."""
    if args.format == "json":
        print_json(data)
    else:
        sys.stdout.writelines(printable(line) + "\n" for line in lines)


def emit_table(args: Args, rows: Sequence[Mapping[str, object]], *columns: str) -> None:
    """Print a drawn table on a terminal, and tab-separated lines for a pipe."""
    cells = ([_cell(row[column]) for column in columns] for row in rows)
    if args.format == "json" or not sys.stdout.isatty() or not rows:
        emit(args, rows, map("\t".join, cells))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*(column.replace("_", " ") for column in columns), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))  # as Text, so that [brackets] in a note are not markup
    Console().print(table)


def _cell(value: object) -> str:
    return "" if value is None else printable(one_line(str(value)))


def separated(texts: Iterable[str], separator: str) -> Iterator[str]:
    """Yield `separator.join`, a piece at a time."""
    for at, text in enumerate(texts):
        yield separator + text if at else text


def serialise(rows: Iterable[object], form: str, *, single: bool) -> Iterator[str]:
    """Yield JSON or YAML a row at a time, so that 10,000 memories are never all held at once."""
    if form == "yaml":
        yield from (dump_yaml(row if single else [row]) for row in rows)
    elif single:
        yield from (json.dumps(row, indent=2, ensure_ascii=False) + "\n" for row in rows)
    else:
        yield "["
        yield from separated((f"\n{json.dumps(row, ensure_ascii=False)}" for row in rows), ",")
        yield "\n]\n"


def require_task(project: Project, catalog: Catalog, key: str) -> Task | None:
    """Find a task, or raise. Returns None only in a bare folder, which has no tasks to check an id against."""
    return catalog.find(key) or (catalog.require(key) if project.config_path or catalog.all() else None)


def require_memory(memories: Memories, key: str, found: Memory | None) -> Memory:
    if found is None:
        require_task(memories.project, memories.catalog, key)
        raise NotFoundError(
            f"{key} has no memory. `backlog-memory create {key}` starts one, and `restore` brings one back."
        )
    return found


def repo_path(project: Project, typed: str) -> str:
    """Return a typed path from the top of the repository, which is itself "".

    It may be from here, or as notes write it.
    """
    return readable(_as_git_spells(project, _from_top(project, typed)))


def _from_top(project: Project, typed: str) -> str:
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
    return "/".join(likeliest.relative_to(project.top).parts)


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


def split_place(project: Project, typed: str) -> tuple[str, tuple[Span, ...]]:
    """Split `PATH:LINE` or `PATH:FIRST-LAST`, also with the column or the final colon that compilers and grep add."""
    numbered = _NUMBERED.fullmatch(typed) if ":" in typed else None
    if not numbered or os.path.lexists(project.top / _from_top(project, typed)):
        return repo_path(project, typed), ()
    path, first, last = repo_path(project, numbered[1]), int(numbered[2]), int(numbered[3] or numbered[2])
    on_disk = project.top / path
    if on_disk.is_dir():
        raise UsageError(f"{path or '.'} is a folder, which has no lines. Leave out the number.")
    if last < first:
        raise UsageError("That range ends before it begins. Give it as PATH:FIRST-LAST.")
    if not on_disk.is_file():
        return path, ((max(first, 1), max(last, 1)),)
    with on_disk.open("rb") as opened:
        length = sum(1 for _ in opened)
    if not 1 <= first <= length:
        raise UsageError(f"{path} has {counted(length, 'line')}. Give the number of one of them.")
    return path, ((first, min(last, length)),)


def _real(path: Path) -> Path:
    """Follow the links among a path's folders, but not one that is itself the file."""
    path = Path(os.path.normpath(path))
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)
