"""The shortcut for calls without options."""

from backlog_memory.cli import options, parser


def test_the_shortcut_gives_what_argparse_gives_for_every_command():
    compared = set()
    for name in parser.MODULES:
        command = parser.load(name)
        for words in ([], ["7"], ["7", "a note"], ["7", "a note", "more"]):
            if (values := parser._without_options(command, words)) is not None:
                assert values == options.parse(name, command, words), (name, words)
                compared.add((name, len(words)))
    assert {("view", 0), ("view", 1), ("append", 1), ("append", 2)} <= compared
