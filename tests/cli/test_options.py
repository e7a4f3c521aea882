"""The shortcut for calls that are spelt in the usual way."""

import random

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
