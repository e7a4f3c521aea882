"""Questions to one repository. What is absent is None, and what cannot be read raises GitError."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backlog_memory.base.errors import GitError, MissingObjectError
from backlog_memory.base.files import STATE_FOLDER, Checkout, find_checkout, read_text
from backlog_memory.base.text import decode, one_line
from backlog_memory.git import runner

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-color")

if TYPE_CHECKING:
    from subprocess import Popen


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
    renamed_from: str | None = None  # only where git was asked to look for renames


def parse_changes(fields: Iterable[str]) -> list[Change]:
    rest = iter(fields)
    return [read_change(summary, rest) for summary in rest]


def read_change(summary: str, following: Iterator[str]) -> Change:
    """Read one change, and take its one or two paths from the fields that follow it."""
    old_mode, new_mode, old, new, status = summary.split()
    source = next(following) if status[0] in "RC" else None
    # Symbolic links and submodules have other modes, and count as absent.
    old_blob, new_blob = old if old_mode[1:4] == "100" else None, new if new_mode[:3] == "100" else None
    return Change._make((next(following), old_blob, new_blob, source if status[0] == "R" else None))


class Repo:
    """One worktree of a repository, and the questions that git answers about it."""

    def __init__(self, root: Path, git_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.checkout = Checkout(root, git_dir)
        self.common_dir = self.checkout.common_dir
        self.shared_state = self.common_dir / STATE_FOLDER
        self.worktree_state = git_dir / STATE_FOLDER
        self._reader: Popen[bytes] | None = None

    def __del__(self) -> None:
        if reader := getattr(self, "_reader", None):
            with suppress(ValueError):  # the garbage collector may have closed its pipes first
                reader.communicate()

    def run(self, *args: str, stdin: bytes = b"") -> str:
        return runner.as_text(self.output(*args, stdin=stdin))

    def output(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command that prints the content of files."""
        return runner.call(self.checkout, args, stdin, accepted=(0,))[1]

    def begin(self, *args: str) -> Callable[[], str]:
        """Start `run`, for a caller with other work to do meanwhile.

        It has to call the result, which gives the output.
        """
        process = runner.start(self.checkout, args)
        return lambda: runner.as_text(runner.finish(process, args, b"", accepted=(0,))[1])

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """Run a command such as `config`, `grep` or `merge-base`, whose exit status 1 means that there is none."""
        status, output = runner.call(self.checkout, args, stdin, accepted=(0, 1))
        return None if status else runner.as_text(output).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Split the output of a command that was given `-z`."""
        return self.run(*args, stdin=stdin).split("\0")[:-1]

    def blob(self, blob_id: str) -> bytes:
        """Read a blob through one long-lived `cat-file`."""
        self._reader = self._reader or runner.start(self.checkout, ["cat-file", "--batch"])
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests and answers
        requests.write(f"{blob_id}\n".encode())
        requests.flush()
        size = answers.readline().rpartition(b" ")[2].strip()
        if size.isdigit() and len(data := answers.read(int(size) + 1)) > int(size):
            return data[:-1]
        complaint, self._reader = self._reader.communicate()[1], None
        raise MissingObjectError(
            f"This clone cannot read the object {blob_id} ({one_line(decode(complaint)) or 'it is missing'}). "
            f"In a partial clone `git cat-file -e {blob_id}` fetches it; otherwise run `git fsck`."
        )

    def sizes(self, blob_ids: Collection[str]) -> dict[str, int]:
        """Return the size of each blob without reading it. One that the clone lacks has none, and `blob` says so."""
        asked = "".join(f"{blob_id}\n" for blob_id in blob_ids).encode()
        rows = self.run("cat-file", "--batch-check", stdin=asked).splitlines() if asked else []
        return {row.split()[0]: int(size) if (size := row.split()[-1]).isdigit() else 0 for row in rows}

    def text(self, blob_id: str | None) -> str:
        """Read a blob as text. None is the side of a change on which there is no file, and so no text."""
        return decode(self.blob(blob_id)) if blob_id else ""

    def files_at(self, revision: str, *paths: str) -> dict[str, str]:
        """Return the blob of each file at or under these paths in a commit."""
        if revision == "HEAD" and not self.head():
            return {}
        rows = (row.partition("\t") for row in self.fields("ls-tree", "-rz", "--end-of-options", revision, *paths))
        return {path: entry.split()[2] for entry, _, path in rows if entry.startswith("100")}

    def head(self) -> str | None:
        """Return the commit that is checked out. A branch has none before its first commit."""
        # An agent's file hook often asks git nothing else, and a process would add a tenth to its time.
        file = self.common_dir / "refs/heads" / self.branch()
        if file.is_file() and len(written := read_text(file).strip()) in (40, 64) and written.isalnum():
            return written
        return self.ask("rev-parse", "-q", "--verify", "HEAD")

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def config(self, key: str) -> str | None:
        return self.ask("config", "--get", key)

    def filter_drivers(self, direction: str) -> set[str]:
        """Name the configured filters that `clean` files on their way into git, or `smudge` them on the way out."""
        keys = self.ask("config", "-z", "--name-only", "--get-regexp", rf"^filter\..*\.({direction}|process)$") or ""
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\0") if key}

    def hooks_folder(self) -> Path:
        """Return where git looks for this worktree's hooks."""
        return Path(os.path.normpath(self.root / self.run("rev-parse", "--git-path", "hooks").removesuffix("\n")))

    def branch(self) -> str:
        head = read_text(self.git_dir / "HEAD").strip()
        if head.endswith("/.invalid"):  # the reftable backend keeps HEAD elsewhere
            head = f"ref: {self.ask('symbolic-ref', '-q', 'HEAD')}"
        return head.partition("ref: refs/heads/")[2]

    def operation(self) -> str | None:
        """Name the merge, rebase or the like that git is in the middle of."""
        found = next((name for marker, name in _OPERATIONS.items() if (self.git_dir / marker).exists()), None)
        if not found and (self.common_dir / "reftable").is_dir() and self.commit_id("CHERRY_PICK_HEAD"):
            return "cherry-pick"
        return found

    def parents_to_be(self) -> list[str]:
        """List the parents of the commit that is being made."""
        return ["HEAD", *read_text(self.git_dir / "MERGE_HEAD").split()] if self.head() else []

    def commits_real_index(self) -> bool:
        """Tell whether what a hook stages is committed. `commit PATH` and Backlog.md's `auto_commit` discard it."""
        index = os.environ.get("GIT_INDEX_FILE")
        real = {os.path.realpath(self.git_dir / name) for name in ("index", "index.lock")}
        return not index or os.path.realpath(self.root / index) in real

    def staged(self) -> list[Change]:
        return parse_changes(self.fields("diff", "--cached", *RAW_DIFF))

    def between(self, *revisions: str) -> list[Change]:
        """List what differs between two commits, or what one commit changed."""
        diff = ("diff-tree", "-r", "-m", "--root", "--no-commit-id", *RAW_DIFF)
        return parse_changes(self.fields(*diff, *revisions, "--"))

    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").strip()

    @property
    def worktree(self) -> str:
        """Git's name for this worktree. The main one has none."""
        return "" if self.git_dir == self.common_dir else self.git_dir.name

    def has_worktree(self, name: str) -> bool:
        """Tell whether a worktree still exists.

        A folder that was deleted by hand leaves its record behind. A locked one may only be unmounted.
        """
        record = self.common_dir / "worktrees" / name
        marker = read_text(record / "gitdir").strip()
        return not name or (bool(marker) and (record / marker).exists()) or (record / "locked").exists()

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def is_commit_id(text: str) -> bool:
    return 7 <= len(text) <= 64 and not text.strip("0123456789abcdef")


def short_commit(commit_id: str) -> str:
    return commit_id[:7]


def literal(path: str) -> str:
    return f":(literal){path}"


def find_repo(start: Path) -> Repo | None:
    checkout = find_checkout(start)
    return Repo(*checkout) if checkout else None


def require_repo(repo: Repo | None) -> Repo:
    if repo is None:
        raise GitError("This is not a git repository. Run `git init` first, or change into one.")
    return repo
