"""The commits that a scan is about. If git cannot show all of them, that is an error and never a shorter list."""

from collections.abc import Sequence

from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.files import read_text
from backlog_memory.base.lazy import regex
from backlog_memory.git import log
from backlog_memory.git.repo import Repo

EVERYTHING = ("--all",)

_USUAL_BACKLOG = regex(r"(?is)((?:.*/)?\.?backlog/).*\.md")
_CONFIGS = ("config.yml", "config.yaml")


def revisions_of(repo: Repo, text: str) -> list[str]:
    if text.strip().startswith(".."):  # git would read HEAD there, and so find no commit
        raise UsageError(
            f"The range {text!r} has no start, as when a CI variable is unset. "
            "Name one, as in origin/main..HEAD, or use --history."
        )
    start, end = log.parse_range(repo, text)
    return [end, f"^{start}"] if start else [end]


def count(repo: Repo, revisions: Sequence[str]) -> int:
    """Count the commits of a range. Refuses where a shallow clone has cut some off."""
    commits = repo.run("rev-list", *revisions, "--").split()
    for edge in sorted(set(read_text(repo.common_dir / "shallow").split()).intersection(commits)):
        header = repo.run("cat-file", "commit", edge).partition("\n\n")[0]
        if "\nparent " in header:
            raise GitError(
                f"This clone is shallow, and cannot see the commits before {edge[:10]}. "
                "Run `git fetch --unshallow`, then scan again."
            )
    return len(commits)


def backlogs_in(repo: Repo, revisions: Sequence[str]) -> set[str]:
    """Return the folders of the backlogs that these commits change, which the work tree need not have."""
    options = ("--full-history", "--diff-merges=first-parent", *revisions)
    changed_by: dict[str, list[str]] = {}
    for commit in log.read(repo, *options, pathspecs=[":(glob,icase)**/*backlog/**"]):
        for place in filter(None, (_USUAL_BACKLOG.fullmatch(change.path) for change in commit.changes)):
            changed_by.setdefault(place[1], []).append(commit.id)
    return {
        location
        for location, commits in changed_by.items()
        if any(_is_backlog(repo, commit, location) for commit in dict.fromkeys(commits))
    }


def _is_backlog(repo: Repo, commit: str, location: str) -> bool:
    return bool(repo.fields("ls-tree", "-z", commit, "--", *(location + name for name in _CONFIGS)))
