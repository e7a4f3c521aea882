"""Writing the page of all notes, and opening it."""

from pathlib import Path

from backlog_memory import index
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.files import write_atomic
from backlog_memory.base.text import readable
from backlog_memory.browse import data, page
from backlog_memory.history.source import read_file


def write(project: Project, output: Path | None = None) -> Path:
    """Write the page, by default where git does not see it, and return its path."""
    file = (output or project.worktree_state / "notes.html").resolve()
    if file.is_dir():
        raise UsageError(f"{output} is a folder. Give the name of a file, such as notes.html.")
    if file.exists() and not _is_html(file):
        raise RefusedError(f"{output} exists and is not an HTML file. Give another name, such as notes.html.")
    write_atomic(file, readable(page.render(index.query(project, data.collect))).encode(), durable=False)
    usage.record(project, "browse")
    return file


def _is_html(file: Path) -> bool:
    """Tell whether a file is named as HTML, or is an earlier page under any name."""
    opening = read_file(file, 1000) or b""
    return file.suffix.lower() in (".html", ".htm") or opening.startswith(page.OPENING.encode())


def open_in_browser(file: Path) -> bool:
    import webbrowser

    return webbrowser.open(file.as_uri())
