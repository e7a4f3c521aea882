"""Data on stdout."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from backlog_memory.base.text import one_line, printable
from backlog_memory.cli.parser import Args


def print_json(data: object) -> None:
    import json

    print(json.dumps(data, indent=2, ensure_ascii=False))


def emit(args: Args, data: object, lines: Iterable[str]) -> None:
    """Print the data as JSON if that was asked for, and otherwise the lines."""
    if args.format == "json":
        print_json(data)
    else:
        sys.stdout.writelines(printable(line) + "\n" for line in lines)


def emit_table(args: Args, rows: Sequence[Mapping[str, object]], *columns: str) -> None:
    """Print a drawn table on a terminal, and tab-separated lines for a pipe."""
    cells = ([_cell(row[column]) for column in columns] for row in rows)
    if args.format == "json" or not sys.stdout.isatty() or not rows:
        emit(args, rows, map("\t".join, cells))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*(column.replace("_", " ") for column in columns), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))  # as Text, so that [brackets] in a note are not markup
    Console().print(table)


def _cell(value: object) -> str:
    return "" if value is None else printable(one_line(str(value)))


def separated(texts: Iterable[str], separator: str) -> Iterator[str]:
    """Yield `separator.join`, a piece at a time."""
    for at, text in enumerate(texts):
        yield separator + text if at else text


def serialise(rows: Iterable[object], form: str, *, single: bool) -> Iterator[str]:
    """Yield JSON or YAML a row at a time, so that 10,000 memories are never all held at once."""
    import json

    from backlog_memory.base.frontmatter import dump_yaml

    if form == "yaml":
        yield from (dump_yaml(row if single else [row]) for row in rows)
    elif single:
        yield from (json.dumps(row, indent=2, ensure_ascii=False) + "\n" for row in rows)
    else:
        yield "["
        yield from separated((f"\n{json.dumps(row, ensure_ascii=False)}" for row in rows), ",")
        yield "\n]\n"
