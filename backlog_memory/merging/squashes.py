"""Whether a team merges on a hosting site, where no merge driver runs."""

from backlog_memory.backlog.project import SETTINGS_FILE, Project
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import counted
from backlog_memory.git import log
from backlog_memory.git.log import Commit

_RECENT_COMMITS = 100
_USUAL_SHARE = 0.02  # a pull request's number in one subject of a long history is someone's own wording

# What each site writes by default. The subject comes first, and most teams keep its ending.
_SQUASHED = regex(
    r"(?m)\A.* \([#!]\d+\)$"  # GitHub, Gitea and Forgejo
    r"|\AMerged in \S+ \(pull request #\d+\)"  # Bitbucket Cloud
    r"|\APull request #\d+: "  # Bitbucket Data Center
    r"|\AMerged PR \d+: "  # Azure Repos
    r"|^See merge request \S*!\d+$"  # GitLab
)
_MERGED = regex(r"Merge pull request (?:#\d+|'.*' \(#\d+\)) (?:from|in) ")


def was_merged_on_a_site(commit: Commit) -> bool:
    """Tell whether a hosting site made a commit, by a squash or by a merge commit: neither runs the driver."""
    return bool(_SQUASHED.search(commit.message) or _MERGED.match(commit.message))


def stamp_advice(project: Project) -> str:
    """Return the suggestion of `stamp: false`, or nothing if it is set or the history gives no reason for it."""
    if not project.repo or not project.settings.stamp:
        return ""
    recent = log.read(project.repo, "-s", "--first-parent", f"--max-count={_RECENT_COMMITS}", "HEAD")
    merged = sum(map(was_merged_on_a_site, recent))
    if merged <= _USUAL_SHARE * len(recent):
        return ""
    return (
        f"{merged} of the last {counted(len(recent), 'commit')} came from a squash or merge on a hosting site. No "
        "merge driver runs there, so two branches that stamp one memory conflict. "
        f"`backlog-memory init --set stamp=false` puts `stamp: false` in {project.display(SETTINGS_FILE)}."
    )
