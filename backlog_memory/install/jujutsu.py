"""Jujutsu, which runs no git hook and no merge driver. Only a CI job can scan what it commits and pushes."""

from pathlib import Path

from backlog_memory.base.files import read_text
from backlog_memory.base.lazy import regex

NO_HOOKS = "Jujutsu runs no git hook, so nothing scans `jj commit` or `jj git push`"
ADD_THE_JOB = "Add the CI job, which runs `backlog-memory scan --range`; docs/ci.md in backlog-memory has it."

_CI_FILES = (
    *(f"{folder}/*" for folder in (".github/workflows", ".forgejo/workflows", ".gitea/workflows", ".gitlab/ci")),
    *(f"{folder}/*" for folder in (".buildkite", ".builds", ".circleci", ".woodpecker")),
    *(f"{name}.y*ml" for name in (".gitlab-ci", ".woodpecker", "azure-pipelines", "bitbucket-pipelines")),
    "Jenkinsfile",
)
_SCAN = regex(r"(?m)^[^#\n]*(?:backlog[-_]memory scan\b|/backlog-memory@)")


def workspace(start: Path) -> Path | None:
    """Return the top of the nearest work tree at or above a folder, if Jujutsu manages it."""
    for folder in (start, *start.parents):
        if (folder / ".jj").is_dir():
            return folder
        if (folder / ".git").exists():
            break
    return None


def ci_job(top: Path) -> str | None:
    """Name a CI file that runs our scan or our action."""
    files = (file for pattern in _CI_FILES for file in sorted(top.glob(pattern)) if file.is_file())
    return next((file.relative_to(top).as_posix() for file in files if _SCAN.search(read_text(file))), None)
