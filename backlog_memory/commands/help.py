"""The table of commands, and the help and the shell completion that are made from it."""

from collections.abc import Callable, Iterator
from importlib import import_module

from backlog_memory.base.console import PROGRAM
from backlog_memory.commands.options import COMMANDS, Args, Command, arg, command

# Under each heading of the help: the module, and its commands.
GROUPS = {
    "Set up": ("setup", ("init", "uninstall", "mcp")),
    "Reading a task's memory": ("reading", ("view", "list", "templates", "export")),
    "Writing it": ("writing", ("append", "edit", "create", "clear", "import")),
    "Upkeep, which the hooks mostly do": (
        "lifecycle",
        ("sync", "archive", "restore", "delete", "cleanup", "resolve", "shard"),
    ),
    "Agents": ("context", ("context",)),
    "Finding": ("search", ("search", "related")),
    "A file's reasons": ("why", ("why",)),
    "Notes of every source": ("notes", ("notes", "retire", "browse", "elsewhere")),
    "Knowledge and rules, which outlive tasks": (
        "knowledge",
        ("learn", "knowledge list", "knowledge view", "knowledge retire", "rules"),
    ),
    "Pull requests": ("review", ("review", "pr-section", "verify")),
    "Facts, which are values that programs keep under a key": (
        "facts",
        ("fact store", "fact retrieve", "fact update", "fact forget", "fact archive", "fact list"),
    ),
    "Secrets": ("gate", ("scan", "redact", "allow")),
    "Health": ("health", ("doctor", "stats", "metrics")),
    "The shell": ("help", ("completion",)),
}
MODULES = {name: module for module, names in GROUPS.values() for name in names}
FAMILIES = sorted({name.split()[0] for name in MODULES if " " in name})


EVERYDAY = ("init", "append", "view", "context", "why", "review", "search", "browse", "retire", "doctor")

EXAMPLES = {
    "init": "--agent claude",
    "uninstall": "--dry-run",
    "completion": "bash",
    "mcp": "-C my-project",
    "view": "task-7 --refs",
    "append": '"Token bucket, so that bursts are allowed." --section decisions --path src/limit.py:10-14',
    "edit": "task-7",
    "create": "task-7 --template bugfix",
    "clear": "task-7 --confirm",
    "list": "--all",
    "templates": "--format json",
    "export": "task-7 --format yaml",
    "import": "task-7 --from-file notes.md",
    "sync": "--dry-run",
    "archive": "task-7",
    "restore": "task-7",
    "delete": "task-7 --confirm",
    "cleanup": "--archive-older-than 90 --dry-run",
    "resolve": "--format json",
    "shard": "--undo",
    "context": "--path src/limit.py",
    "search": "rate limit --all",
    "related": "task-7",
    "why": "src/limit.py:12",
    "notes": "--kind decision --since 2025-03-01",
    "retire": '"task-7#5fddd38a" --reason "The limit is per host now."',
    "browse": "--output notes.html",
    "elsewhere": "src/limit.py",
    "learn": 'rule "No class components" --set enforcement=strict --set "forbid=extends Component"',
    "knowledge list": "--all",
    "knowledge view": "no-class-components",
    "knowledge retire": 'no-class-components --reason "Error boundaries need them."',
    "rules": "--range main..HEAD",
    "review": "--range main..HEAD",
    "pr-section": "--range main..HEAD",
    "verify": "pull-request.md",
    "fact store": "staging-port 8081 --ttl 3600",
    "fact retrieve": "staging-port",
    "fact update": "staging-port 8082",
    "fact forget": "staging-port",
    "fact archive": "staging-port --from working --to knowledge",
    "fact list": "--tier working",
    "scan": "--history",
    "redact": "backlog/memory/task-7.md",
    "allow": 'FINGERPRINT --reason "The published key of the test server."',
    "doctor": "--fix",
    "stats": "--format json",
    "metrics": "-C my-project",
}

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


def load(name: str) -> Command:
    import_module(f"backlog_memory.commands.{MODULES[name]}")
    return COMMANDS[name]


def example(name: str) -> str:
    return f"{PROGRAM} {name} {EXAMPLES[name]}"


def overview(*, with_all: bool) -> Iterator[str]:
    yield f"usage: {PROGRAM} [-C DIR] COMMAND [--help]\n"
    yield "Keeps each task's notes in git, and shows them to whoever is about to change that code.\n"
    yield "Everyday commands:"
    yield from map(_row, EVERYDAY)
    for heading, (_, names) in GROUPS.items():
        if with_all and (rest := [name for name in names if name not in EVERYDAY]):
            yield from (f"\n{heading}:", *map(_row, rest))
    if not with_all:
        yield f"\n`{PROGRAM} help --all` lists the rest: upkeep, secrets, knowledge, facts and more."


def _row(name: str) -> str:
    return f"  {name:<18}{load(name).summary}"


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
def _completion_command(args: Args) -> None:
    """Print a script that completes commands and options."""
    print(SCRIPTS[args.shell]())
