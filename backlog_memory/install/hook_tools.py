"""Our place in the tracked files of husky, lefthook, pre-commit and prek, which holds in every clone."""

import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.base.text import one_line, with_final_newline
from backlog_memory.git.repo import Repo
from backlog_memory.install import edits, registry
from backlog_memory.install.edits import (
    CLOSING,
    EXECUTABLE,
    OPENING,
    READ_INPUT,
    SHEBANG,
    Edits,
    block_span,
    portable_command,
    tracked_block,
    without_block,
    without_hook_block,
)
from backlog_memory.install.registry import GATES, HOOKS, LEFTHOOK_EXTENSION, LEFTHOOK_SCRIPT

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

_USUAL_CONFIG = ".pre-commit-config.yaml"
# A teammate who has not installed us is not stopped. CI is, since "Passed" there would say that it was scanned.
_COMMAND = portable_command(
    "hook entry all",
    otherwise='case ${CI:-0} in 0|false) ;; *) echo "backlog-memory is not installed here, so nothing was scanned."; '
    "exit 1 ;; esac",
)
_ENTRY = f"""\
{OPENING}
- repo: local
  hooks:
    - id: backlog-memory
      name: backlog-memory
      entry: >-
        sh -c '{_COMMAND}'
      language: system
      pass_filenames: false
      always_run: true
      stages: [pre-commit]
{CLOSING}
"""


def _register_with_husky(folder: Path, edits: Edits) -> None:
    for hook in HOOKS:
        # Git starts these itself under husky 8, so a new one is a whole program.
        mode = None if (folder / hook).exists() else EXECUTABLE
        edits.change(folder / hook, partial(_with_block, hook=hook), mode)


def _leave_husky(folder: Path, edits: Edits) -> None:
    for hook in HOOKS:
        edits.revert(folder / hook, _without_block)


def _with_block(script: str, hook: str) -> str:
    return edits.with_hook_block(script or SHEBANG, edits.tracked_block(hook))


def _without_block(script: str) -> str:
    rest = edits.without_hook_block(script)
    return "" if rest != script and rest == SHEBANG else rest


def _register_with_lefthook(root: Path, config: Path, edits: Edits) -> None:
    # lefthook leaves the other hook files alone, and would print its banner for each hook that we added.
    hooks = [hook for hook in HOOKS if hook in GATES or registry.lefthook_has(config, hook)]
    if not registry.lefthook_extends_us(config):
        edits.change(config, lambda text: with_extension(text, config.name))
    edits.change(root / LEFTHOOK_EXTENSION, lambda _: _HEADING + "".join(map(_section, hooks)))
    for hook in hooks:
        script = edits.real(registry.lefthook_script(config, root, hook))
        edits.write(script, SHEBANG + tracked_block(hook), EXECUTABLE)


def _leave_lefthook(root: Path, config: Path, edits: Edits) -> None:
    for hook in HOOKS:
        edits.revert(registry.lefthook_script(config, root, hook), lambda _: "")
    edits.revert(root / LEFTHOOK_EXTENSION, lambda _: "")
    edits.revert(config, without_extension)


def _warn_of_displaced(hooks_folder: Path) -> None:
    """Warn of hooks that lefthook will displace.

    Once its config names a hook, lefthook sets aside whatever file is there. Git LFS it calls by itself.
    """
    for script in (hooks_folder / hook for hook in GATES):
        others = without_hook_block(read_text(script)).partition("\n")[2]
        if others.strip() and "git lfs" not in others and not registry.generator_of(script):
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


def register(repo: Repo, edits: Edits) -> None:
    hooks_folder = repo.hooks_folder()
    if folder := registry.husky_folder(repo.root, hooks_folder):
        _register_with_husky(folder, edits)
    if config := registry.lefthook_config(repo.root):
        if not edits.dry_run and not registry.lefthook_extends_us(config):
            _warn_of_displaced(hooks_folder)
        _register_with_lefthook(repo.root, config, edits)


def unregister(repo: Repo, edits: Edits) -> None:
    if folder := registry.husky_folder(repo.root, repo.hooks_folder()):
        _leave_husky(folder, edits)
    if config := registry.lefthook_config(repo.root):
        _leave_lefthook(repo.root, config, edits)


def has_runner_entry(repo: Repo) -> bool:
    if registry.is_installed(repo):
        return registry.uses_runner(repo) and bool(registry.active_parts(repo))
    return bool(registry.configured_parts(repo) and registry.runner_script(repo))


def add_runner_entry(repo: Repo, edits: Edits) -> None:
    script = registry.runner_script(repo)
    name = _config_that_is_read(repo, script)
    text = edits.read(repo.root / name) or ""
    if OPENING in text or not registry.parts_in(text):
        if name.endswith(".toml"):
            raise RefusedError(
                f"prek reads only {name} here, which we do not edit. Add the `backlog-memory` hook to it by hand, or "
                "use `backlog-memory init --hooks plain`."
            )
        edits.change(repo.root / name, partial(_with_entry, name=name))
    if script:
        return
    command = _runner_command(repo, name)
    edits.note("run", "pre-commit install")
    if not edits.dry_run:
        done = subprocess.run([*command, "install"], cwd=repo.root, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RefusedError(
                f"`pre-commit install` failed: {one_line(done.stdout + done.stderr)[:200]} Try `--hooks plain`."
            )


def _config_that_is_read(repo: Repo, script: str) -> str:
    """Name the one config that the runner reads. A second file would hide the team's hooks from prek."""
    if named := registry.configs_named_in(script):
        return named[0]
    if script and "prek" not in script:
        return _USUAL_CONFIG
    return next((name for name in registry.RUNNER_CONFIGS if (repo.root / name).exists()), _USUAL_CONFIG)


def _runner_command(repo: Repo, config: str) -> list[str]:
    if not (pre_commit := _pre_commit_command()):
        cause = "pre-commit is not installed"
    elif config != _USUAL_CONFIG:
        cause = f"pre-commit does not read {config}"
    elif repo.config("core.hooksPath"):
        cause = "pre-commit does not install while core.hooksPath is set"
    else:
        return pre_commit
    if prek := shutil.which("prek"):
        return [prek]
    raise RefusedError(f"{cause}. Use `backlog-memory init --hooks plain`, or install the [pre-commit] extra or prek.")


def _pre_commit_command() -> list[str]:
    if find_spec("pre_commit"):
        return [sys.executable, "-m", "pre_commit"]
    program = shutil.which("pre-commit")
    return [program] if program else []


def _with_entry(text: str, name: str) -> str:
    """Add our entry first in the list of repos, at whatever indentation the file uses, or renew its command."""
    if span := block_span(text, OPENING, CLOSING):
        renewed = re.sub(r"sh -c '.*hook entry all.*'", lambda _: f"sh -c '{_COMMAND}'", text[span[0] : span[1]])
        return text[: span[0]] + renewed + text[span[1] :]
    text = text if text.strip() else "repos:\n"
    found = re.search(r"^repos: *(\[ *\])? *(#[^\n]*)?(?:\n|\Z)", text, re.MULTILINE)
    if not found:
        raise RefusedError(
            f"{name} has no `repos:` list that can be extended. Add the entry by hand, as the README shows."
        )
    empty_list, rest = found[1] or "", text[found.end() :]
    first_item = None if empty_list else re.search(r"^( *)- ", rest, re.MULTILINE)
    indent = first_item[1] if first_item else "  "
    key = found[0].replace(empty_list, "").rstrip()
    block = "".join(f"{indent}{line}\n" for line in _ENTRY.splitlines())
    return f"{text[: found.start()]}{key}\n{block}{rest}"


def _without_entry(text: str) -> str:
    stripped = without_block(re.sub(rf"(?m)^ +(?={OPENING})", "", text), OPENING, CLOSING)
    return re.sub(r"(?m)^repos:(?=\s*\Z)", "repos: []", stripped) if stripped != text else text


def remove_runner_entry(repo: Repo, edits: Edits) -> None:
    for name in registry.config_names(repo):
        edits.revert(repo.root / name, _without_entry)
        if not edits.dry_run and registry.parts_in(edits.read(repo.root / name) or ""):
            console.remark(f"Remove the backlog-memory entry from {name} too, or the next commit installs it again.")
