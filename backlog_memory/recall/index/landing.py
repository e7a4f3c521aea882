"""The order in which commits landed. It does not depend on clocks, or on what was checked out before."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Parents = Mapping[str, Sequence[str]]


class Landing(NamedTuple):
    id: str
    mainline: bool  # on the line of first parents
    brought: int  # how many of the commits just before it this merge landed


def first_parents(head: str, parents: Parents) -> list[str]:
    """Newest first, and ending with the first commit whose parents are not given."""
    line = [head]
    while parents.get(line[-1]):
        line.append(parents[line[-1]][0])
    return line


def in_order(head: str, parents: Parents) -> list[Landing]:
    """Oldest first: a commit's first parent, then whatever else it merged, then the commit."""
    mainline, seen = set(first_parents(head, parents)), set[str]()
    order: list[Landing] = []
    marks: dict[str, int] = {}
    steps = [("visit", head)]
    while steps:
        step, commit = steps.pop()
        if step == "mark":
            marks[commit] = len(order)
        elif step == "land":
            order.append(Landing(commit, commit in mainline, len(order) - marks.pop(commit)))
        elif commit in parents and commit not in seen:
            seen.add(commit)
            visits = [("visit", parent) for parent in parents[commit]]
            steps += [("land", commit), *reversed(visits[1:]), ("mark", commit), *visits[:1]]
    return order
