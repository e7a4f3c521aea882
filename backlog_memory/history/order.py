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
    unseen = dict(parents)
    order: list[Landing] = []
    for commit in reversed(first_parents(head, parents)):
        if commit in unseen:
            merged = unseen.pop(commit)[1:]
            brought = _side_branches(merged, unseen) if merged else []
            order += brought
            order.append(Landing(commit, True, len(brought)))
    return order


def _side_branches(tips: Sequence[str], unseen: dict[str, Sequence[str]]) -> list[Landing]:
    """In the same order, without recursion, since a branch may be thousands of commits long."""
    order: list[Landing] = []
    marks: dict[str, int] = {}
    steps = [("visit", tip) for tip in reversed(tips)]
    while steps:
        step, commit = steps.pop()
        if step == "mark":
            marks[commit] = len(order)
        elif step == "land":
            order.append(Landing(commit, False, len(order) - marks.pop(commit)))
        elif commit in unseen:
            visits = [("visit", parent) for parent in unseen.pop(commit)]
            steps += [("land", commit), *reversed(visits[1:]), ("mark", commit), *visits[:1]]
    return order
