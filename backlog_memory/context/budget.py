"""Fitting things into a number of bytes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import TypeVar

Item = TypeVar("Item")


def fit(items: Iterable[Item], room: int, size: Callable[[Item], int]) -> Iterator[Item]:
    """Yield whole items, in order, up to the first that does not fit.

    One that could never fit does not hold up the rest.

    It is lazy: what comes after the cut is never made, so never masked, and a size may depend on what was taken.
    """
    left = room
    for item in items:
        needed = size(item)
        if needed <= left:
            left -= needed
            yield item
        elif needed <= room:
            return


def in_turns(queues: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """Yield the first of each, then the second of each, so that a cut falls on all alike."""
    return (item for item in chain.from_iterable(zip_longest(*queues)) if item is not None)
