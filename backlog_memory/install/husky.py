"""Registering in husky's tracked scripts."""

from functools import partial
from pathlib import Path

from backlog_memory.install import blocks
from backlog_memory.install.blocks import EXECUTABLE, SHEBANG
from backlog_memory.install.edits import Edits
from backlog_memory.install.route import HOOKS


def register(folder: Path, edits: Edits) -> None:
    for hook in HOOKS:
        # Git starts these itself under husky 8, so a new one is a whole program.
        mode = None if (folder / hook).exists() else EXECUTABLE
        edits.change(folder / hook, partial(_with_block, hook=hook), mode)


def unregister(folder: Path, edits: Edits) -> None:
    for hook in HOOKS:
        edits.revert(folder / hook, _without_block)


def _with_block(script: str, hook: str) -> str:
    return blocks.placed(script or SHEBANG, blocks.tracked(hook))


def _without_block(script: str) -> str:
    rest = blocks.removed(script)
    return "" if rest != script and rest == SHEBANG else rest
