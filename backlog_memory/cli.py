"""The command line. Failures are handled once, here."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from backlog_memory import __version__
from backlog_memory.base import console
from backlog_memory.base.errors import UserError, explain

OUR_BUG = 3
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace", newline="\n")
    status = _guarded(arguments)
    # To an agent's host, a failing hook is noise at best, and status 2 blocks a tool or erases a prompt.
    return 0 if _is_host_hook(arguments) else status


def _is_host_hook(arguments: list[str]) -> bool:
    return arguments[:1] == ["context"] and any(word.partition("=")[0] == "--host" for word in arguments)


def run() -> NoReturn:
    """Run as the console script.

    Collecting garbage as often as Python does, and tearing down at exit, would add a fifth to a run.
    """
    gc.set_threshold(1_000_000)
    status = main()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _guarded(arguments: list[str]) -> int:
    try:
        status = _run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        from backlog_memory.gate.policy import masked_message

        console.remark(masked_message(explain(error)))
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        _report_bug(error)
        return OUR_BUG


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"]:
        from backlog_memory.hooks import dispatch

        return dispatch.run(*arguments[1:])
    if arguments == ["--version"]:
        print(f"{console.PROGRAM} {__version__}")
        return 0
    from backlog_memory.commands import parser

    return parser.run(arguments)


def _report_bug(error: Exception) -> None:
    """Print where it happened, but not the exception's message, which may quote a note."""
    import traceback

    print("".join(traceback.format_tb(error.__traceback__)), end="", file=sys.stderr)
    console.remark(f"internal error ({type(error).__name__}). This is a bug; please report it with the lines above.")
