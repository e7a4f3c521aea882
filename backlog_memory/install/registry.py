"""What a wired clone knows about itself: its backlogs, and which parts its hook runner has switched on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from backlog_memory.backlog.project import Project, projects_at
from backlog_memory.base.files import read_text
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo

PARTS = frozenset({"lifecycle", "scan", "stamp", "conflicts", "rules"})
BACKLOGS, RUNNER = "backlogs", "runner"

_RUNNER_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
_BACKLOG_FOLDERS = re.compile(r"/(?:tasks|completed|drafts|memory)/")
_INSTALLED = "installed"


def is_wired(repo: Repo) -> bool:
    return (repo.shared_state / "run-hook").exists()


def registered(repo: Repo) -> list[str]:
    return read_text(repo.shared_state / BACKLOGS).splitlines()


def projects_for(repo: Repo, changes: Iterable[Change] = ()) -> list[Project]:
    """The known backlogs that this branch has, and any that these changes point at."""
    hinted = {change.path[: found.start()] for change in changes for found in _BACKLOG_FOLDERS.finditer(change.path)}
    return projects_at(repo, {*registered(repo), *hinted})


def describe_runner(repo: Repo) -> str:
    """Whether git calls a runner itself (another hook manager may instead), then where its configuration can be."""
    from backlog_memory.install.scripts import runner_script

    script = runner_script(repo)
    here = Path.cwd().resolve()
    folders = {repo.root, here if here.is_relative_to(repo.root) else repo.root}
    configs = {
        repo.relative(folder / name) for folder in folders for name in _RUNNER_CONFIGS if (folder / name).exists()
    }
    configs |= {
        *re.findall(r"--config[= ]['\"]?([^\s'\")]+)", script),
        *read_text(repo.shared_state / RUNNER).splitlines()[1:],
    }
    return "".join(f"{line}\n" for line in (_INSTALLED if script else "indirect", *sorted(configs)))


def configured_ids(repo: Repo, extra_configs: Iterable[str] = ()) -> set[str]:
    text = "\n".join(read_text(repo.root / name) for name in {*_RUNNER_CONFIGS, *extra_configs})
    code = "\n".join(line.partition("#")[0] for line in text.splitlines())
    return set(re.findall(r"""\bid["']?\s*[:=]\s*["']?(backlog-memory(?:-[a-z]+)?)(?![\w-])""", code))


def _parts_of(hook_ids: Iterable[str]) -> frozenset[str]:
    named = {hook_id.strip() for hook_id in hook_ids}
    return (
        PARTS if "backlog-memory" in named else frozenset(part for part in PARTS if f"backlog-memory-{part}" in named)
    )


def skipped_parts() -> frozenset[str]:
    return _parts_of(",".join(os.environ.get(name, "") for name in ("SKIP", "PREK_SKIP")).split(","))


def uses_runner(repo: Repo) -> bool:
    return (repo.shared_state / RUNNER).exists()


def active_parts(repo: Repo) -> frozenset[str]:
    """Hooks that a runner's entry wired go inert once that entry, or the runner, is removed."""
    if not uses_runner(repo):
        return PARTS
    from backlog_memory.install.scripts import runner_script

    how, *configs = read_text(repo.shared_state / RUNNER).splitlines() or [""]
    if how == _INSTALLED and not runner_script(repo):
        return frozenset()
    return _parts_of(configured_ids(repo, configs))
