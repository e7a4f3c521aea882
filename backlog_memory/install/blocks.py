"""The marked blocks of `sh` that call us from a hook script, put together from the parts in `hooks/`."""

import re

from backlog_memory.base.files import data_path, read_text
from backlog_memory.install.edits import block_span

OPENING, CLOSING = "# >>> backlog-memory", "# <<< backlog-memory"
# With `/bin/sh`, pre-commit on Windows would look for a file of that name.
SHEBANG = "#!/usr/bin/env sh\n"
EXECUTABLE = 0o755
READ_INPUT = ("post-rewrite", "pre-push")

_LFS_HOOKS = ("post-checkout", "post-commit", "post-merge", "pre-push")
_LFS_FUNCTION = "backlog_memory_lfs"
_TRACKED_OPENING = f"{OPENING} (does nothing for someone who has not installed it)\n"
_LOCAL_OPENING = f"{OPENING} (does nothing in a repository where it is not installed)\n"


def template(name: str) -> str:
    return read_text(data_path("hooks", name))


def local(hook: str, *, switch: str | None, with_lfs: bool) -> str:
    """Write our block for the files that git starts.

    `switch` is the variable that turns a hook manager off, and us with it.
    """
    call = template("call").replace("@HOOK@", hook)
    call = call.replace("@SWITCH@", switch) if switch else re.sub(r".*@SWITCH@.*\n", "", call)
    parts = [_LOCAL_OPENING, call, _invocation("backlog_memory", hook)]
    if with_lfs and hook in _LFS_HOOKS:
        parts += [template("call-lfs"), _invocation(_LFS_FUNCTION, hook)]
    return f"{''.join(parts)}{CLOSING}\n"


def tracked(hook: str) -> str:
    """Write our block for the files that a team shares. It steps aside where a local block has run before it."""
    return f"{_TRACKED_OPENING}{template('call-tracked')}{_invocation('backlog_memory', hook)}{CLOSING}\n"


def _invocation(function: str, hook: str) -> str:
    call = f'{function} {hook} "$@"'
    return template("with-input").replace("@CALL@", call) if hook in READ_INPUT else f"{call} || exit\n"


def is_tracked(script: str) -> bool:
    return _TRACKED_OPENING.rstrip() in script


def stands_in_for_lfs(script: str) -> bool:
    return _LFS_FUNCTION in script


def placed(script: str, block: str) -> str:
    """Put our block in its old place, or else first, ahead of any `exit` and of lint-staged's stash."""
    if span := block_span(script, OPENING, CLOSING):
        return script[: span[0]] + block + script[span[1] :]
    if not script.startswith("#!"):
        return block + script
    shebang, _, rest = script.partition("\n")
    return f"{shebang}\n{block}{rest}"


def removed(script: str) -> str:
    span = block_span(script, OPENING, CLOSING)
    return script[: span[0]] + script[span[1] :] if span else script
