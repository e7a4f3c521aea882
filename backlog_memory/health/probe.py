"""Proving the gate: starting what git would start, and seeing that it gets to us and that we can stop it.

Nobody else's hook may run meanwhile. So only a script that leads to us is started, and `run-hook` then fails at once.
"""

import shlex
import string
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.text import shorten
from backlog_memory.git.repo import Repo
from backlog_memory.install import registry, route
from backlog_memory.install.gate_status import FIX, INIT, Fault

_ANSWER, _FAILED = "backlog-memory-was-reached", "and-the-command-failed"


def fault(repo: Repo) -> Fault | None:
    """Try the gate in one worktree, and say what failed."""
    if (failure := launcher_failure(repo)) is not None:
        return Fault(f"the hooks' Python cannot import backlog-memory ({failure or 'it is not installed'})")
    if (failure := _scanner_failure(repo)) is not None:
        remedy = "Install backlog-memory again, then run `backlog-memory init`."
        return Fault(f"the hooks' scanner did not find a made-up token ({failure or 'it said nothing'})", remedy)
    if not registry.active_parts(repo):
        return Fault("git no longer calls the hook runner", INIT)
    folder = repo.hooks_folder()
    if unreached := [hook for hook in route.HOOKS if not _is_reached(repo, folder, hook)]:
        remedy = f"{FIX} If that is not enough, see what comes before it in {folder.as_posix()}."
        return Fault(f"git's hooks do not reach backlog-memory at {', '.join(unreached)}", remedy)
    return None


def _is_reached(repo: Repo, folder: Path, hook: str) -> bool:
    way = route.find(repo.root, folder, hook)
    if not way or hook not in route.GATES:
        return bool(way)
    command = shlex.join([way.script.as_posix(), *way.options])
    output = _shell(repo, f"export BACKLOG_MEMORY_PROBE={_ANSWER}; {command}")
    return f"{_ANSWER} {hook}" in output and _FAILED in output


def launcher_failure(repo: Repo) -> str | None:
    """Return what the launcher says if it cannot start us, which is nothing if we are gone."""
    output = _launch(repo, "--version")
    return output.partition(_FAILED)[0].strip() if _FAILED in output else None


def _scanner_failure(repo: Repo) -> str | None:
    """Have the hooks' own Python scan a made-up token, and return what it says if it does not refuse that."""
    token = "ghp_" + "".join(Random(1).choices(string.ascii_letters + string.digits, k=36))
    with TemporaryDirectory() as folder:  # in no project, whose settings are checked apart from this
        (file := Path(folder, "trial.md")).write_text(f"- {token}\n")
        output = _launch(repo, "scan", "-C", Path(folder).as_posix(), "--format", "json", file.as_posix())
    if '"fingerprint"' in output and _FAILED in output:
        return None
    return shorten(output.partition(_FAILED)[0], 200)


def _launch(repo: Repo, *arguments: str) -> str:
    return _shell(repo, shlex.join(["sh", (repo.shared_state / LAUNCHER).as_posix(), *arguments]))


def _shell(repo: Repo, command: str) -> str:
    """Run a shell command through git, which knows where `sh` is on Windows."""
    return repo.run("-c", f"alias.probe=!({command}) 2>&1 || echo {_FAILED}", "probe")
