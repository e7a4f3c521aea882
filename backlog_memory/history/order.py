"""The order in which commits landed. It depends neither on clocks nor on what was checked out before."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Parents = Mapping[str, Sequence[str]]


class Landing(NamedTuple):
    id: str
    mainline: bool  # on the line of first parents
    brought: int  # how many of the commits just before it this merge landed


def _first_parents(head: str, parents: Parents) -> list[str]:
    """List the line of first parents, newest first, ending with the first commit whose parents are not given."""
    line = [head]
    while parents.get(line[-1]):
        line.append(parents[line[-1]][0])
    return line


def in_order(head: str, parents: Parents) -> list[Landing]:
    """List commits oldest first: a commit's first parent, then whatever else it merged, then the commit."""
    unseen = dict(parents)
    order: list[Landing] = []
    for commit in reversed(_first_parents(head, parents)):
        if commit in unseen:
            merged = unseen.pop(commit)[1:]
            brought = _side_branches(merged, unseen) if merged else []
            order += brought
            order.append(Landing(commit, True, len(brought)))
    return order


def merged_by(order: Sequence[Landing]) -> dict[str, str]:
    """Return, for each commit that a merge brought, the innermost such merge."""
    found: dict[str, str] = {}
    open_merges: list[tuple[int, str]] = []  # each with the position of the first commit that it brought
    for at in reversed(range(len(order))):
        while open_merges and open_merges[-1][0] > at:
            open_merges.pop()
        if open_merges:
            found[order[at].id] = open_merges[-1][1]
        if order[at].brought:
            open_merges.append((at - order[at].brought, order[at].id))
    return found


def _side_branches(tips: Sequence[str], unseen: dict[str, Sequence[str]]) -> list[Landing]:
    """List what a merge brought, without recursion, since a branch may be thousands of commits long."""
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
