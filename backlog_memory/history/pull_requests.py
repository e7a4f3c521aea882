"""The pull request that a commit's message names, and its address on the hosting site. Nothing is fetched."""

from collections.abc import Iterable

from backlog_memory.base.patterns import regex
from backlog_memory.git.repo import Repo

_GITHUB, _GITLAB, _BITBUCKET, _GITEA = "pull", "-/merge_requests", "pull-requests", "pulls"
_HOSTS = {
    "github": _GITHUB,
    "gitlab": _GITLAB,
    "bitbucket": _BITBUCKET,
    "gitea": _GITEA,
    "forgejo": _GITEA,
    "codeberg": _GITEA,
}
# How a host names a request in a message, and its path for requests where the words tell which host it is.
_FORMS = (
    (regex(r"\AMerge pull request #(\d+) from "), _GITHUB),
    (regex(r"(?m)^See merge request \S*!(\d+)$"), _GITLAB),
    (regex(r"\A.*\(!(\d+)\)(?:\n|\Z)"), _GITLAB),
    (regex(r"\A.*\(pull request #(\d+)\)"), _BITBUCKET),
    (regex(r"\AMerge pull request '.*' \(#(\d+)\) from "), _GITEA),
    (regex(r"\A(?:Merged PR |Pull request #)(\d+): "), ""),
    (regex(r"\A.*\(#(\d+)\)(?: \[[^\]\n]*\])?(?:\n|\Z)"), ""),
)
# A user and a password stand before the last `@`, and are left out, like an ssh alias's ending and the port of
# anything but the web.
_REMOTE = regex(
    r"(?:(https?)://|(?:ssh|git)://)?(?:.*@)?([\w.-]+\.(?:com|org)(?=-\w+[:/])|[\w.-]+\.[a-z][\w-]*)(?:-\w+)?"
    r"(:\d+(?=/))?[:/]/?([\w.~/-]+?)(?:\.git)?/?"
)
_BITBUCKET_SERVER = regex(r"scm/([^/]+)/([^/]+)")
_BITBUCKET_SSH = ":7999"  # there the path lacks its `scm/`


def number_in(message: str) -> str:
    """Return the number of the pull request that a message names as its own, or nothing."""
    return next((named[1] for form, _ in _FORMS if (named := form.search(message))), "")


class PullRequests:
    def __init__(self, repo: Repo) -> None:
        rows = (repo.ask("config", "--get-regexp", r"^remote\..*\.url$") or "").split("\n")
        urls = {key.split(".")[1]: url for key, _, url in (row.partition(" ") for row in rows if row)}
        self._site = self._path = ""
        if remote := _REMOTE.fullmatch(urls.get("upstream") or urls.get("origin") or next(iter(urls.values()), "")):
            scheme, host, port, project = remote.groups("")
            if on_a_server := _BITBUCKET_SERVER.fullmatch("scm/" * (port == _BITBUCKET_SSH) + project):
                project = f"projects/{on_a_server[1].upper()}/repos/{on_a_server[2]}"
            self._site = f"{scheme or 'https'}://{host.removeprefix('ssh.')}{port if scheme else ''}/{project}"
            known = (path for name, path in _HOSTS.items() if name in host)
            self._path = _BITBUCKET if on_a_server else next(known, "")

    def url(self, messages: Iterable[str]) -> str | None:
        """Return the first request that a commit's message, or that of a merge which landed it, names."""
        for message in messages if self._site else ():
            for form, path in _FORMS:
                # At GitLab a number after `#` is an issue's.
                if (named := form.search(message)) and (path or self._path not in ("", _GITLAB)):
                    return f"{self._site}/{path or self._path}/{named[1]}"
        return None
