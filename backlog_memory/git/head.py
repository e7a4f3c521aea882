"""What is checked out, and how much of its history the clone has. An agent's every tool call asks, so files answer."""

from backlog_memory.base.files import list_folder, read_text
from backlog_memory.git.repo import Repo


def head_id(repo: Repo) -> str | None:
    """None before the first commit."""
    head = read_text(repo.git_dir / "HEAD").strip()
    if head.startswith("ref: "):
        name = head.removeprefix("ref: ")
        head = read_text(repo.common_dir / name).strip() or _packed(repo, name)
    return head if head.isalnum() else repo.commit_id("HEAD")


def _packed(repo: Repo, name: str) -> str:
    before, found, _ = read_text(repo.common_dir / "packed-refs").partition(f" {name}\n")
    return before.rpartition("\n")[2] if found else ""


def shallow_ends(repo: Repo) -> list[str]:
    """The commits whose parents a shallow clone lacks."""
    return read_text(repo.common_dir / "shallow").split()


def is_partial(repo: Repo) -> bool:
    """Whether the clone was made with `--filter`, and so may lack old files and folders."""
    return any(name.endswith(".promisor") for name in list_folder(repo.common_dir / "objects/pack"))
