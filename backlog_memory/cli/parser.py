"""The table of commands. Only the chosen command's module is imported."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from backlog_memory.agents.context_file import keep_current
from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.backlog.trees import MAX_FILE_BYTES, check_size
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.text import decode

Args = SimpleNamespace
Handler = Callable[[Args], "int | None"]

# Under each heading: the module, and its commands.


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


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise UsageError("A limit or a budget is a whole number above zero.")
    return int(text)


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
    if args.project_root and not args.project_root.is_dir():
        raise NotFoundError(f"There is no folder {args.project_root}. Check the path.")
    return find_project(args.project_root, needs_backlog=needs_backlog)


def task_of(args: Args, project: Project) -> str:
    if args.id:
        return str(args.id)
    from backlog_memory.backlog.current import current_id

    return current_id(project)


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    check_size("The input", len(data))
    return decode(data)


def start_of(args: Args) -> Path:
    if args.project_root and not args.project_root.is_dir():
        raise NotFoundError(f"There is no folder {args.project_root}. Check the path.")
    return Path(args.project_root or os.environ.get("BACKLOG_CWD") or ".").resolve()


@contextmanager
def changing(project: Project, operation: str) -> Iterator[None]:
    _ = project.settings  # a broken file is refused before anything changes
    with project.lock():
        yield
    keep_current(project)
    usage.record(project, operation)


def key_for(project: Project, typed: str) -> str:
    return ids.key_of(ids.qualify(typed, project.prefix))
