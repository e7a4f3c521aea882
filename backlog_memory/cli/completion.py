"""Shell completion, made from the table of commands."""

from collections.abc import Callable

from backlog_memory.base.console import PROGRAM
from backlog_memory.cli.help import FAMILIES, MODULES, load
from backlog_memory.cli.parser import Args, arg, command

_BASH = """\
_backlog_memory() {{
    local command="${{COMP_WORDS[1]}}" words
    case $command in {families}) [ "$COMP_CWORD" -le 2 ] || command="$command ${{COMP_WORDS[2]}}" ;; esac
    [ "$COMP_CWORD" = 1 ] && command=
    case "$command/${{COMP_WORDS[COMP_CWORD-1]}}" in
{cases}
    esac
    COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _backlog_memory {program}"""


def _words() -> dict[tuple[str, str], list[str]]:
    """List what may follow, by command and by the option before it. The specific come first."""
    table: dict[tuple[str, str], list[str]] = {}
    for name in MODULES:
        general: list[str] = []
        for names, options in load(name).arguments:
            is_option = names[-1].startswith("--")
            general += [names[-1]] if is_option else options.get("choices", ())
            if is_option and "choices" in options:
                table[name, names[-1]] = list(options["choices"])
        table[name, ""] = general
    for family in FAMILIES:
        table[family, ""] = [name.split()[1] for name in MODULES if name.startswith(f"{family} ")]
    table["", ""] = list(dict.fromkeys(name.split()[0] for name in MODULES))
    return table


def bash() -> str:
    cases = (
        f"""    "{name}/"{option or "*"}) words="{" ".join(words)}" ;;""" for (name, option), words in _words().items()
    )
    return _BASH.format(cases="\n".join(cases), families="|".join(FAMILIES), program=PROGRAM)


def zsh() -> str:
    return f"autoload -U +X bashcompinit && bashcompinit\n{bash()}"


def fish() -> str:
    lines = []
    for (name, option), words in _words().items():
        when = "; and ".join(f"__fish_seen_subcommand_from {word}" for word in name.split()) or "__fish_use_subcommand"
        after = f" -l {option[2:]} -x" if option else ""
        lines.append(f"complete -c {PROGRAM} -n '{when}'{after} -a '{' '.join(words)}'")
    return "\n".join(lines)


SCRIPTS: dict[str, Callable[[], str]] = {"bash": bash, "zsh": zsh, "fish": fish}


@command("completion", arg("shell", "bash, zsh or fish", metavar="SHELL", choices=tuple(SCRIPTS)))
def print_completion(args: Args) -> None:
    """Print a script that completes commands and options."""
    print(SCRIPTS[args.shell]())
