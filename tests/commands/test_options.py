"""The help of the program and of each command."""

import re
import shlex

import pytest

from backlog_memory.commands import parser
from backlog_memory.commands.parser import EVERYDAY, MODULES, load


@pytest.mark.parametrize("name", MODULES)
def test_each_commands_help_has_an_example_that_parses(name, capsys):
    assert parser.run([*name.split(), "--help"]) == 0
    words = shlex.split(capsys.readouterr().out.partition("example:\n")[2])
    assert " ".join(words).startswith(f"backlog-memory {name} ")
    assert parser.parse(name, load(name), words[1 + len(name.split()) :])


@pytest.mark.parametrize("words", [["--help"], ["help"], ["help", "--all"]])
def test_the_help_has_the_everyday_commands_and_on_request_each_other_once(capsys, words):
    assert parser.run(words) == 0
    listed = [name.strip() for name in re.findall(r"(?m)^  (\S.{16}) [A-Z]", capsys.readouterr().out)]
    assert tuple(listed[:10]) == EVERYDAY
    assert sorted(listed) == sorted(MODULES if "--all" in words else EVERYDAY)
