"""Where HEAD and the branches are, and how much history the clone has.

Git's files are read directly, since an agent's file hook cannot afford a process. On any surprise, git is asked.
"""

import os
from collections.abc import Collection

from backlog_memory.base.files import list_folder, read_bytes, read_text
from backlog_memory.git.repo import Repo

LOCAL, FETCHED = "refs/heads/", "refs/remotes/"

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_TEAM_REMOTES = ("origin", "upstream")


def tips(repo: Repo, namespace: str) -> dict[str, str]:
    """Return the commit of each branch in a namespace, by its short name. A symbolic ref is no branch."""
    if _has_reftable(repo):
        listed = repo.run("for-each-ref", "--format=%(symref)%(objectname) %(refname)", namespace)
        found = _named(listed.split("\n"), namespace)
    else:
        loose = _loose(f"{repo.common_dir}/{namespace}")  # first, so that a ref that git packs meanwhile is not missed
        found = _packed(repo, namespace) | loose
    return {name: tip for name, tip in found.items() if _is_id(tip)}


def tip_of(repo: Repo, ref: str) -> str | None:
    """Return the commit of `HEAD`, `ORIG_HEAD` or a whole name such as `refs/heads/main`, or None if it has none."""
    if _has_reftable(repo):
        return repo.commit_id(ref)
    written = _written(repo, ref)
    if written.startswith("ref: "):
        written = _written(repo, written.removeprefix("ref: "))
    if not written:
        return None
    return written if _is_id(written) else repo.commit_id(ref)


def _written(repo: Repo, ref: str) -> str:
    file = (repo.common_dir if ref.startswith("refs/") else repo.git_dir) / ref
    if file.is_file():  # a folder may have the name of a packed ref
        return read_text(file).strip()
    return _packed(repo, ref).get("", "") if ref.startswith("refs/") else ""


def trunks(repo: Repo, branches: Collection[str]) -> list[str]:
    """List the names of the branches that work is merged into.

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


def trunk_tips(repo: Repo, names: Collection[str]) -> dict[str, str]:
    """Return the commit of each of these trunks that exists, and of the team's fetched copies, by short name."""
    whole = {name: LOCAL + name for name in names}
    whole |= {f"{remote}/{name}": f"{FETCHED}{remote}/{name}" for name in names for remote in _TEAM_REMOTES}
    return {name: tip for name, ref in whole.items() if (tip := tip_of(repo, ref))}


def shallow_ends(repo: Repo) -> list[str]:
    """List the commits whose parents a shallow clone lacks."""
    return read_text(repo.common_dir / "shallow").split()


def is_partial(repo: Repo) -> bool:
    """Tell whether the clone was made with `--filter`, and so may lack old files and folders."""
    return any(name.endswith(".promisor") for name in list_folder(repo.common_dir / "objects/pack"))


def packs(repo: Repo) -> str:
    """Name the clone's packs. Whatever fills a partial clone adds one."""
    return " ".join(sorted(name for name in list_folder(repo.common_dir / "objects/pack") if name.endswith(".pack")))


def _has_reftable(repo: Repo) -> bool:
    return (repo.common_dir / "reftable").is_dir()


def _is_id(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def _named(rows: list[str], prefix: str) -> dict[str, str]:
    pairs = (row.partition(f" {prefix}") for row in rows)
    return {name: tip for tip, has_prefix, name in pairs if has_prefix}


def _packed(repo: Repo, prefix: str) -> dict[str, str]:
    """Read the packed refs that have a prefix.

    The file can hold 100,000 tags, so only the stretch that has the prefix is split into lines.
    """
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
    """Read a loose ref. With 500 branches, `open` and its buffers would take three times as long."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return ""
    try:
        return os.read(descriptor, 100).decode("ascii", "replace").strip()
    finally:
        os.close(descriptor)
