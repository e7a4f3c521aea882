"""The shortcut for calls that are spelt in the usual way."""

import random
import re
import shlex

import pytest

from backlog_memory.base.errors import UsageError
from backlog_memory.cli import options, parser


def test_the_shortcut_gives_what_argparse_gives_for_every_command():
    draw, compared = random.Random(1), set()
    for name in parser.MODULES:
        command = parser.load(name)
        flags = [flag for argument in command.arguments if not argument.is_positional for flag in argument.names]
        for _ in range(60):
            words = draw.choices([*flags, "7", "7", "a note", "json", "", "-", "--", "-5"], k=draw.randint(0, 5))
            try:
                values = parser.parse_plainly(command, words)
            except UsageError:
                continue
            if values is not None:
                assert values == options.parse(name, command, words), (name, words)
                compared.add((name, any(word in flags for word in words)))
    assert {(name, has_flags) for name in ("view", "append", "search") for has_flags in (True, False)} <= compared


@pytest.mark.parametrize("name", parser.MODULES)
def test_each_commands_help_has_an_example_that_parses(name, capsys):
    assert parser.run([*name.split(), "--help"]) == 0
    words = shlex.split(capsys.readouterr().out.partition("example:\n")[2])
    assert " ".join(words).startswith(f"backlog-memory {name} ")
    assert options.parse(name, parser.load(name), words[1 + len(name.split()) :])


def test_the_help_opens_with_the_everyday_commands_and_lists_each_command_once(capsys):
    assert parser.run(["--help"]) == 0
    listed = re.findall(r"(?m)^  (\S.{16}) [A-Z]", capsys.readouterr().out)
    assert listed[0].strip() == "why" and sorted(map(str.strip, listed)) == sorted(parser.MODULES)


@pytest.mark.parametrize("spelling", [["-C", "{}"], ["--project-root={}"]])
def test_a_folder_may_stand_before_the_command(repo, spelling):
    repo.start()
    before = [word.format(repo.root) for word in spelling]
    assert "First note." in repo.cli(*before, "view", "1", cwd="..").stdout
    assert repo.json(*before, "knowledge", "list", cwd="..") == []
