"""What a clone knows about our hooks in it: their Python, and which parts its hook runner has switched on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install import route

PARTS = frozenset({"lifecycle", "scan", "stamp", "conflicts", "rules"})
RUNNER = "runner"

RUNNER_CONFIGS = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")  # prek reads the first that exists
_INSTALLED = "installed"


def is_installed(repo: Repo) -> bool:
    return (repo.shared_state / route.RUN_HOOK).exists()


def are_scripts_whole(repo: Repo) -> bool:
    """Tell whether `run-hook` and the launcher end as those of every release do. `sh` runs an empty file happily."""
    last_lines = {route.RUN_HOOK: "\nesac", LAUNCHER: "\nexit 127"}
    return all(read_text(repo.shared_state / name).rstrip().endswith(last) for name, last in last_lines.items())


def installed_python(repo: Repo) -> str | None:
    """Return the interpreter that the launcher starts, if it still exists."""
    quoted = read_text(repo.shared_state / LAUNCHER).partition("\npython=")[2].partition("\n")[0]
    # The inverse of `shlex.quote`, without the import.
    python = quoted[1:-1].replace("'\"'\"'", "'") if quoted.startswith("'") else quoted
    return python if os.access(python, os.X_OK) else None


def runner_script(repo: Repo) -> str:
    """Return the script or setting through which git calls pre-commit or prek, or an empty string."""
    usual = repo.common_dir / "hooks/pre-commit"
    script = usual if route.is_runner(usual) else repo.hooks_folder() / "pre-commit"
    if route.is_runner(script):
        return read_text(script)
    commands = (repo.ask("config", "--get-regexp", r"^hook\..*\.command$") or "").splitlines()
    return "\n".join(command for command in commands if "hook-impl" in command)


def describe_runner(repo: Repo) -> str:
    """Describe whether git calls a runner itself or through another manager, and where its configuration can be."""
    script = runner_script(repo)
    here = Path.cwd().resolve()
    folders = {repo.root, here if here.is_relative_to(repo.root) else repo.root}
    candidates = (folder / name for folder in folders for name in RUNNER_CONFIGS)
    configs = {repo.relative(path) for path in candidates if path.exists()}
    configs.update(configs_named_in(script), runner_configs(repo))
    return "".join(f"{line}\n" for line in (_INSTALLED if script else "indirect", *sorted(configs)))


def uses_runner(repo: Repo) -> bool:
    return (repo.shared_state / RUNNER).exists()


def was_runner_installed(repo: Repo) -> bool:
    return read_text(repo.shared_state / RUNNER).startswith(_INSTALLED)


def runner_configs(repo: Repo) -> list[str]:
    return read_text(repo.shared_state / RUNNER).splitlines()[1:]


def configs_named_in(script: str) -> list[str]:
    return re.findall(r"--config[= ]['\"]?([^\s'\")]+)", script)


def config_names(repo: Repo) -> list[str]:
    return list(dict.fromkeys([*RUNNER_CONFIGS, *runner_configs(repo)]))


def parts_in(config: str) -> frozenset[str]:
    """Return the parts that the text of a runner's config switches on."""
    code = "\n".join(line.partition("#")[0] for line in config.splitlines())
    return _parts_of(re.findall(r"""\bid["']?\s*[:=]\s*["']?(backlog-memory(?:-[a-z]+)?)(?![\w-])""", code))


def _parts_of(hook_ids: Iterable[str]) -> frozenset[str]:
    named = {hook_id.strip() for hook_id in hook_ids}
    if "backlog-memory" in named:
        return PARTS
    return frozenset(part for part in PARTS if f"backlog-memory-{part}" in named)


def configured_parts(repo: Repo) -> frozenset[str]:
    return parts_in("\n".join(read_text(repo.root / name) for name in config_names(repo)))


def skipped_parts() -> frozenset[str]:
    return _parts_of(",".join(os.environ.get(name, "") for name in ("SKIP", "PREK_SKIP")).split(","))


def active_parts(repo: Repo) -> frozenset[str]:
    """Return the parts that are on.

    Hooks that a runner's entry installed go inert once it, or the runner, is removed.
    """
    if not uses_runner(repo):
        return PARTS
    if was_runner_installed(repo) and not runner_script(repo):
        return frozenset()
    return configured_parts(repo)
