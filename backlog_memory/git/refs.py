"""Where the branches are. The files are read directly, since an agent's file hook cannot afford a process."""

import os
from collections.abc import Collection

from backlog_memory.base.files import read_bytes, read_text
from backlog_memory.git.repo import Repo

LOCAL, FETCHED = "refs/heads/", "refs/remotes/"

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_TEAM_REMOTES = ("origin", "upstream")


def tips(repo: Repo, namespace: str) -> dict[str, str]:
    """The commit of each branch in a namespace, by its short name. A symbolic ref is no branch."""
    if _has_reftable(repo):
        listed = repo.run("for-each-ref", "--format=%(symref)%(objectname) %(refname)", namespace)
        found = _named(listed.split("\n"), namespace)
    else:
        loose = _loose(f"{repo.common_dir}/{namespace}")  # first, so that a ref that git packs meanwhile is not missed
        found = _packed(repo, namespace) | loose
    return {name: tip for name, tip in found.items() if _is_id(tip)}


def tip_of(repo: Repo, ref: str) -> str | None:
    """The commit of a whole name, such as `refs/heads/main`, or of a detached `HEAD` or its like."""
    if _has_reftable(repo):
        return repo.commit_id(ref)
    if not ref.startswith("refs/"):
        written = read_text(repo.git_dir / ref).strip()
    elif (repo.common_dir / ref).is_file():
        written = read_text(repo.common_dir / ref).strip()
    else:
        written = _packed(repo, ref).get("", "")
    return written if _is_id(written) else None


def trunks(repo: Repo, branches: Collection[str]) -> list[str]:
    """The names of the branches that work is merged into.

    `origin/HEAD` comes second: in a clone of someone's work tree it is whatever they had checked out.
    """
    if usual := [name for name in _USUAL_TRUNKS if name in branches]:
        return usual
    if _has_reftable(repo):
        target = repo.ask("symbolic-ref", "-q", f"{FETCHED}origin/HEAD") or ""
    else:
        target = read_text(repo.common_dir / FETCHED / "origin/HEAD")
    named = target.strip().partition(f"{FETCHED}origin/")[2]
    return [named] if named else list(_USUAL_TRUNKS)


def fetched_names(branch: str) -> list[str]:
    """What the team's own copies of a branch are called here."""
    return [f"{remote}/{branch}" for remote in _TEAM_REMOTES]


def _has_reftable(repo: Repo) -> bool:
    return (repo.common_dir / "reftable").is_dir()


def _is_id(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def _named(rows: list[str], prefix: str) -> dict[str, str]:
    pairs = (row.partition(f" {prefix}") for row in rows)
    return {name: tip for tip, has_prefix, name in pairs if has_prefix}


def _packed(repo: Repo, prefix: str) -> dict[str, str]:
    """The file can hold 100,000 tags, so only the stretch that has the prefix is split into lines."""
    data, wanted = read_bytes(repo.common_dir / "packed-refs") or b"", os.fsencode(f" {prefix}")
    first = data.find(wanted)
    if first < 0:
        return {}
    stretch = data[data.rfind(b"\n", 0, first) + 1 : data.find(b"\n", data.rfind(wanted))]
    return _named(os.fsdecode(stretch).split("\n"), prefix)


def _loose(folder: str) -> dict[str, str]:
    found = {}
    for parent, _, names in os.walk(folder):
        stem = os.path.join(parent, "")[len(folder) :].replace(os.sep, "/")
        for name in names:
            if not name.endswith(".lock") and (written := _first_line(f"{parent}/{name}")):
                found[stem + name] = written
    return found


def _first_line(path: str) -> str:
    """With 500 branches, `open` and its buffers would take three times as long."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return ""
    try:
        return os.read(descriptor, 100).decode("ascii", "replace").strip()
    finally:
        os.close(descriptor)
