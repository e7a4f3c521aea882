"""Three-way merging of two edited copies of a list, whether of lines or of entries."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

Likeness = Callable[[str, str], float]

EDIT_THRESHOLD = 0.5
_MAX_COMPARISONS = 2500  # beyond this, a replaced stretch is only compared near its diagonal


class Added(NamedTuple):
    """What each side inserted at one place, as positions in its own list."""

    ours: list[int]
    theirs: list[int]


class Kept(NamedTuple):
    """An item of the base and what it became on each side. None is deleted."""

    base: int
    ours: int | None
    theirs: int | None


def similarity(one: str, other: str) -> float:
    if len(one) + len(other) > 600:
        return SequenceMatcher(None, one.split()[:400], other.split()[:400], autojunk=False).ratio()
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def three_way(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], likeness: Likeness
) -> Iterator[Added | Kept]:
    our_fates, our_inserts = _align(base, ours, likeness)
    their_fates, their_inserts = _align(base, theirs, likeness)
    for at in range(len(base) + 1):
        if at in our_inserts or at in their_inserts:
            yield Added(our_inserts.get(at, []), their_inserts.get(at, []))
        if at < len(base):
            yield Kept(at, our_fates.get(at), their_fates.get(at))


def _align(base: Sequence[str], side: Sequence[str], likeness: Likeness) -> tuple[dict[int, int], dict[int, list[int]]]:
    """Return where each item of the base went, and the new items that stand before each of its positions."""
    fates: dict[int, int] = {}
    for tag, base_start, base_end, start, end in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        if tag == "equal":
            fates.update(zip(range(base_start, base_end), range(start, end), strict=True))
        elif tag == "replace":
            fates.update(_edits(base, side, range(base_start, base_end), range(start, end), likeness))
    origins = {position: at for at, position in fates.items()}
    inserts: dict[int, list[int]] = {}
    next_kept = len(base)
    for position in reversed(range(len(side))):
        if position in origins:
            next_kept = origins[position]
        else:
            inserts.setdefault(next_kept, []).append(position)
    return fates, {at: positions[::-1] for at, positions in inserts.items()}


def _edits(base: Sequence[str], side: Sequence[str], old: range, new: range, likeness: Likeness) -> dict[int, int]:
    """Pair old items with new ones, most alike first, without changing their order."""
    reach = len(new) if len(old) * len(new) <= _MAX_COMPARISONS else 2
    moved = set(base) & set(side)
    scored = [
        (-score, at, position)
        for offset, at in enumerate(old)
        for position in new[max(0, offset - reach) : offset + reach + 1]
        if base[at] not in moved and side[position] not in moved
        if (score := likeness(base[at], side[position])) >= EDIT_THRESHOLD
    ]
    pairs: dict[int, int] = {}
    for _, at, position in sorted(scored):
        nearby = (other for other in range(at - 50, at + 51) if other in pairs)
        if all((other - at) * (pairs[other] - position) > 0 for other in nearby):
            pairs[at] = position
    return pairs
