"""What a push sends, from the lines that git gives to the pre-push hook."""

from typing import NamedTuple

from backlog_memory.base.errors import GitError
from backlog_memory.base.lazy import regex
from backlog_memory.git.repo import Repo

# The first field is the refspec's source as it was typed, such as `main@{2 days ago}` or `:/fix the build`.
_UPDATE = regex(r"(?s)(.+?) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?\n")
_RECENT_BRANCHES = 50


class Push(NamedTuple):
    revisions: list[str]  # the commits that the remote lacks, for `git log`; empty if none is pushed
    published: list[str]  # commits that the remote has, whose findings are no news
    trees: dict[str, str]  # a tag can name a tree or a file, and no commit: the remote's ref for each object
    blobs: dict[str, str]


def read(repo: Repo, remote: str, lines: str) -> Push:
    lines = f"{lines}\n"
    if _UPDATE.sub("", lines).strip():
        raise GitError("The pre-push hook got input that is not git's. Pass git's own input on to it unchanged.")
    updates = [update for update in _UPDATE.finditer(lines) if update[2].strip("0")]  # all zeros deletes a ref
    sent: dict[str, dict[str, str]] = {"commit": {}, "tree": {}, "blob": {}}
    for update, (target, kind) in zip(updates, _peeled(repo, [update[2] for update in updates]), strict=True):
        if kind not in sent:
            raise GitError(f"This clone cannot read what it would push to {update[3]}. Run `git fsck`.")
        sent[kind][target] = update[3]
    # A forced push may replace a commit that was never fetched. Then more is scanned, not less.
    replaced = {target for target, kind in _peeled(repo, [update[4] for update in updates]) if kind == "commit"}
    branches = _recent_branches(repo, remote)
    excluded = [*sorted(replaced), f"--remotes={remote}"] if branches else sorted(replaced)
    revisions = [*sent["commit"], "--not", *excluded] if sent["commit"] else []
    return Push(revisions, sorted({*replaced, *branches}), sent["tree"], sent["blob"])


def _peeled(repo: Repo, objects: list[str]) -> list[list[str]]:
    """Return, for each object, what its tags lead to and the type of that, which may be `missing`."""
    requests = "".join(f"{name}^{{}}\n" for name in objects).encode()
    answers = repo.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=requests)
    return [answer.split() for answer in answers.splitlines()]


def _recent_branches(repo: Repo, remote: str) -> list[str]:
    if not remote:
        return []
    options = ("--sort=-committerdate", f"--count={_RECENT_BRANCHES}", "--format=%(objectname)")
    return repo.run("for-each-ref", *options, f"refs/remotes/{remote}/").split()
