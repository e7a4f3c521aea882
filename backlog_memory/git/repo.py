"""Questions to git, by subprocess. Finding the repository and its branch starts no process."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backlog_memory.base.checkout import STATE_FOLDER, Checkout, find_checkout
from backlog_memory.base.errors import GitError
from backlog_memory.base.files import read_text
from backlog_memory.base.text import decode, one_line

if TYPE_CHECKING:
    from subprocess import Popen

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-color")

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
    "SQUASH_MSG": "squash",
}


class Change(NamedTuple):
    """One path of a diff, with its blobs. A side on which the file is absent is None."""

    path: str
    old: str | None
    new: str | None


class Repo:
    def __init__(self, root: Path, git_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = Checkout(root, git_dir).common_dir
        self.shared_state = self.common_dir / STATE_FOLDER
        self.worktree_state = git_dir / STATE_FOLDER
        self._reader: Popen[bytes] | None = None

    def __del__(self) -> None:
        if reader := getattr(self, "_reader", None):
            reader.communicate()

    def run(self, *args: str, stdin: bytes = b"", check: bool = True) -> str:
        """Git's output. With `check` off, a failure gives whatever it printed, usually nothing."""
        process = self._start(args)
        output, complaint = process.communicate(stdin)
        if check and process.returncode:
            raise GitError(f"git {args[0]} failed: {one_line(decode(complaint))[:300]}")
        return output.decode("utf-8", "surrogateescape")

    def fields(self, *args: str, stdin: bytes = b"", check: bool = True) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*args, stdin=stdin, check=check).split("\0")[:-1]

    def _start(self, args: Iterable[str]) -> "Popen[bytes]":
        from subprocess import PIPE, Popen

        # In a partial clone, reading an old blob would otherwise reach for the network.
        environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
        try:
            return Popen(["git", *args], cwd=self.root, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        except FileNotFoundError:
            raise GitError("git is not on PATH. Install it, then try again.") from None

    def blob(self, name: str) -> bytes | None:
        """An object by id or as `REV:PATH`, through one long-lived `cat-file`."""
        if "\n" in name:
            return None
        self._reader = self._reader or self._start(["cat-file", "--batch"])
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests and answers
        requests.write(os.fsencode(name) + b"\n")
        requests.flush()
        size = answers.readline().rpartition(b" ")[2].strip()
        return answers.read(int(size) + 1)[:-1] if size.isdigit() else None

    def text(self, name: str | None) -> str:
        return decode(self.blob(name) or b"") if name else ""

    def commit_id(self, revision: str) -> str | None:
        named = f"{revision}^{{commit}}"
        return self.run("rev-parse", "-q", "--verify", "--end-of-options", named, check=False).strip() or None

    def config(self, key: str) -> str:
        return self.run("config", "--get", key, check=False).strip()

    def branch(self) -> str:
        head = read_text(self.git_dir / "HEAD").strip()
        if head.endswith("/.invalid"):  # the reftable backend keeps HEAD elsewhere
            head = "ref: " + self.run("symbolic-ref", "-q", "HEAD", check=False).strip()
        return head.partition("ref: refs/heads/")[2]

    def operation(self) -> str | None:
        """The merge, rebase or the like that git is in the middle of."""
        found = next((name for marker, name in _OPERATIONS.items() if (self.git_dir / marker).exists()), None)
        if not found and (self.common_dir / "reftable").is_dir() and self.commit_id("CHERRY_PICK_HEAD"):
            return "cherry-pick"
        return found

    def parents_to_be(self) -> list[str]:
        """The parents of the commit that is being made."""
        return ["HEAD", *read_text(self.git_dir / "MERGE_HEAD").split()]

    def commits_real_index(self) -> bool:
        """False under `commit PATH` and Backlog.md's `auto_commit`, which discard whatever a hook stages."""
        index = os.environ.get("GIT_INDEX_FILE")
        real = {os.path.realpath(self.git_dir / name) for name in ("index", "index.lock")}
        return not index or os.path.realpath(self.root / index) in real

    def staged(self) -> list[Change]:
        return parse_changes(self.fields("diff", "--cached", "--no-relative", *RAW_DIFF))

    def between(self, *revisions: str) -> list[Change]:
        """What differs between two commits, or what one commit changed."""
        diff = ("diff-tree", "-r", "-m", "--root", "--no-commit-id", *RAW_DIFF)
        return parse_changes(self.fields(*diff, *revisions, "--", check=False))

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def literal(path: str) -> str:
    return f":(literal){path}"


def parse_changes(fields: list[str]) -> list[Change]:
    return [parse_change(meta, path) for meta, path in zip(fields[::2], fields[1::2], strict=True)]


def parse_change(meta: str, path: str) -> Change:
    old_mode, new_mode, old, new, _ = meta.strip().lstrip(":").split()
    # Symbolic links and submodules have other modes, and count as absent.
    return Change(path, old if old_mode.startswith("100") else None, new if new_mode.startswith("100") else None)


def find_repo(start: Path) -> Repo | None:
    checkout = find_checkout(start)
    return Repo(*checkout) if checkout else None


def require_repo(repo: Repo | None) -> Repo:
    if repo is None:
        raise GitError("This is not a git repository. Run `git init` first, or change into one.")
    return repo
