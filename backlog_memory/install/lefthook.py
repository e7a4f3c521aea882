"""Registering with lefthook: its config extends a file of ours, which names a script for each hook.

Scripts, because lefthook skips a `run` job when it sees no changed file, as in a push of another branch.
"""

import re
from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.base.text import with_final_newline
from backlog_memory.install import blocks, managers
from backlog_memory.install.blocks import EXECUTABLE, READ_INPUT, SHEBANG
from backlog_memory.install.edits import Edits
from backlog_memory.install.managers import LEFTHOOK_EXTENSION, LEFTHOOK_SCRIPT
from backlog_memory.install.route import GATES, HOOKS

_ITEM = f'"{LEFTHOOK_EXTENSION}"'
_HEADING = "# Written by `backlog-memory init`, and removed by `backlog-memory uninstall`.\n"
_KEY = r"""["']?extends["']?[ \t]*[:=]"""
_OUR_ITEM = rf"""["']?{re.escape(LEFTHOOK_EXTENSION)}["']?"""
_OUR_FORMS = (
    rf"(?:\n[ \t]*)?\"extends\": \[{_OUR_ITEM}\],?",
    rf"(?m)^{_KEY} *\[{_OUR_ITEM}\][ \t]*(?:\n|\Z)",
    rf"(?m)^[ \t]*- +{_OUR_ITEM}[ \t]*(?:\n|\Z)",
    rf"{_OUR_ITEM}(?:, ?)?",
)


def register(root: Path, config: Path, edits: Edits) -> None:
    # lefthook leaves the other hook files alone, and would print its banner for each hook that we added.
    hooks = [hook for hook in HOOKS if hook in GATES or managers.lefthook_has(config, hook)]
    if not managers.lefthook_extends_us(config):
        edits.change(config, lambda text: with_extension(text, config.name))
    edits.change(root / LEFTHOOK_EXTENSION, lambda _: _HEADING + "".join(map(_section, hooks)))
    for hook in hooks:
        script = edits.real(managers.lefthook_script(config, root, hook))
        edits.write(script, SHEBANG + blocks.tracked(hook), EXECUTABLE)


def unregister(root: Path, config: Path, edits: Edits) -> None:
    for hook in HOOKS:
        edits.revert(managers.lefthook_script(config, root, hook), lambda _: "")
    edits.revert(root / LEFTHOOK_EXTENSION, lambda _: "")
    edits.revert(config, without_extension)


def warn_of_displaced(hooks_folder: Path) -> None:
    """Warn of hooks that lefthook will displace.

    Once its config names a hook, lefthook sets aside whatever file is there. Git LFS it calls by itself.
    """
    for script in (hooks_folder / hook for hook in GATES):
        others = blocks.removed(read_text(script)).partition("\n")[2]
        if others.strip() and "git lfs" not in others and not managers.generator_of(script):
            console.remark(f"warning: lefthook will set {script} aside. Make a lefthook job of what it does.")


def _section(hook: str) -> str:
    lines = [f"{hook}:", "  scripts:", f"    {LEFTHOOK_SCRIPT}:", "      runner: sh"]
    if hook in READ_INPUT:
        lines.append("      use_stdin: true")
    return "".join(f"{line}\n" for line in lines)


def with_extension(text: str, name: str) -> str:
    """Return the config, in any of its formats, with our file first in `extends` and every other byte kept."""
    is_json = name.endswith((".json", ".jsonc"))
    key = re.search(r'"extends"\s*:' if is_json else rf"(?m)^{_KEY}", text)
    if key:
        return text[: key.end()] + _with_item(text[key.end() :], name)
    if is_json:
        return _with_json_key(text, name)
    if name.endswith(".toml"):  # a key after a table would belong to that table
        return f"extends = [{_ITEM}]\n{text}"
    if re.search(r"(?m)^(?:\{|\.\.\.)", text):
        raise _refusal(name)
    return f"{with_final_newline(text)}extends: [{_ITEM}]\n"


def _with_item(value: str, name: str) -> str:
    if inline := re.match(r"\s*\[", value):
        rest = value[inline.end() :]
        separator = "" if rest.lstrip().startswith("]") else ", "
        return f"{inline[0]}{_ITEM}{separator}{rest}"
    if first := re.match(r"((?:[ \t]*(?:#[^\n]*)?\n)+)([ \t]*)- ", value):
        return f"{first[1]}{first[2]}- {_ITEM}\n{value[first.end(1) :]}"
    raise _refusal(name)


def _with_json_key(text: str, name: str) -> str:
    opening = re.search(r"(?m)^\s*\{(?=(\n[ \t]*)?)", text)
    if not opening:
        raise _refusal(name)
    rest = text[opening.end() :]
    separator = "" if rest.lstrip().startswith("}") else ","
    return f'{text[: opening.end()]}{opening[1] or ""}"extends": [{_ITEM}]{separator}{rest}'


def _refusal(name: str) -> RefusedError:
    return RefusedError(f"Cannot edit {name} safely. Add {_ITEM} to its `extends` list by hand, then try again.")


def without_extension(text: str) -> str:
    for form in _OUR_FORMS:
        if found := re.search(form, text):
            return text[: found.start()] + text[found.end() :]
    return text
