"""Merging two versions of a memory by entries. Pure: texts in, text out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from backlog_memory.base.text import split_lines, with_final_newline
from backlog_memory.memory import document, header
from backlog_memory.memory.document import DATED, Block, Document, Section, parse
from backlog_memory.memory.entries import gap_between, time_of

Likeness = Callable[[str, str], float]

EDIT_THRESHOLD = 0.5
_MAX_COMPARISONS = 2500  # beyond this, a replaced stretch is only compared near its diagonal

SectionKey = tuple[str, int]  # a name may occur twice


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
    outcomes: dict[int, int] = {}
    for tag, base_start, base_end, start, end in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        if tag == "equal":
            outcomes.update(zip(range(base_start, base_end), range(start, end), strict=True))
        elif tag == "replace":
            outcomes.update(_edits(base, side, range(base_start, base_end), range(start, end), likeness))
    origins = {position: at for at, position in outcomes.items()}
    inserts: dict[int, list[int]] = {}
    next_kept = len(base)
    for position in reversed(range(len(side))):
        if position in origins:
            next_kept = origins[position]
        else:
            inserts.setdefault(next_kept, []).append(position)
    return outcomes, {at: positions[::-1] for at, positions in inserts.items()}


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


class Merged(NamedTuple):
    text: str
    clashes: int


def merge(base: str, ours: str, theirs: str, marker_size: int = 7) -> Merged:
    """Merge two versions of a memory. An empty base stands for two files that were created independently."""
    if theirs in (base, ours):
        return Merged(ours, 0)
    if ours == base:
        return Merged(theirs, 0)
    was, one, other = (parse(with_final_newline(text)) for text in (base, ours, theirs))
    merger = _Merger(was, one, other, marker_size)
    return Merged(merger.document().render(), merger.clashes)


def belong_together(base: str, ours: str, theirs: str) -> bool:
    """Tell whether three versions are of one task. Git's rename detection, or a shared id, can pair two tasks."""
    was, one, other = map(header.read, (base, ours, theirs))
    if base.strip():
        return _continues(was, one) and _continues(was, other)
    return _continues(one, other) and (
        one.title.casefold() == other.title.casefold() or not (one.title and other.title)
    )


def _continues(earlier: header.Header, later: header.Header) -> bool:
    # Tasks made on one day can share id and date. A new title on a newly created memory gives that away.
    replaced = earlier.title != later.title and earlier.created != later.created and earlier.task_created
    return header.same_task(earlier, later) and not replaced


def _key(block: Block) -> str:
    return "\n".join(line.rstrip() for line in block.text.split("\n"))


def _entry_likeness(old: str, new: str) -> float:
    """Measure how alike two entries are.

    An entry's time is its identity: whoever rewrites the entry leaves the time in place.
    """
    old_time, new_time = time_of(old), time_of(new)
    if old_time and new_time:
        notes = [DATED.sub("", text, count=1) for text in (old, new)]
        return EDIT_THRESHOLD + similarity(*notes) if old_time == new_time else similarity(*notes) - 0.45
    same_opening = old.partition("\n")[0] == new.partition("\n")[0]
    if old.startswith("###") and not same_opening:  # all approaches share their labels
        rests = [text.partition("\n")[2] for text in (old, new)]
        return 1.0 if new.replace("~~", "") == old else similarity(old, new) - (0 if rests[0] == rests[1] else 0.35)
    return similarity(old, new) + (EDIT_THRESHOLD if same_opening else 0)


def _line_likeness(old: str, new: str) -> float:
    """Measure how alike two lines are.

    A line that stands where another stood is an edit of it, unless the two are different header fields.
    """
    fields = [field[0] if (field := header.field_of(line)) else None for line in (old, new)]
    return 0.0 if all(fields) and fields[0] != fields[1] else EDIT_THRESHOLD + similarity(old, new)


def merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Merge line by line, or return None where both sides changed one line.

    Unlike in git, changes to neighbouring lines do not clash.
    """
    was, one, other = map(split_lines, (base, ours, theirs))
    merged: list[str] = []
    for step in three_way(was, one, other, _line_likeness):
        if isinstance(step, Added):
            ours_added = [one[at] for at in step.ours]
            merged += ours_added + [other[at] for at in step.theirs if other[at] not in ours_added]
            continue
        versions = ["" if step.ours is None else one[step.ours], "" if step.theirs is None else other[step.theirs]]
        changed = {version for version in versions if version != was[step.base]}
        if len(changed) > 1:
            return None
        merged.append(changed.pop() if changed else was[step.base])
    return "".join(merged)


def _by_name(document: Document) -> dict[SectionKey, Section]:
    seen: Counter[str] = Counter()
    found = {}
    for section in document.sections:
        found[section.name.casefold(), seen[section.name.casefold()]] = section
        seen[section.name.casefold()] += 1
    return found


def _in_time_order(ours: list[Block], theirs: list[Block]) -> list[Block]:
    """Interleave both sides' new entries.

    Each side keeps its own order. An entry without a time stays behind the one that it followed.
    """
    keyed = []
    for side in sorted((ours, theirs), key=lambda blocks: [block.text for block in blocks]):
        latest = ""
        for block in side:
            latest = max(latest, time_of(block.text))
            keyed.append((latest, block))
    return [block for _, block in sorted(keyed, key=lambda pair: pair[0])]


class _Merger:
    def __init__(self, base: Document, ours: Document, theirs: Document, marker_size: int) -> None:
        self.base, self.ours, self.theirs = base, ours, theirs
        self.marker_size = marker_size
        self.clashes = 0
        was, one, other = (
            Counter(_key(block) for part in doc.sections for block in part.blocks) for doc in (base, ours, theirs)
        )
        # How often each text may appear. This is what sees through moves, within a section or between two.
        self.quota = {text: _merged_count(was[text], one[text], other[text]) for text in one | other}

    def document(self) -> Document:
        was, one, other = map(_by_name, (self.base, self.ours, self.theirs))
        order = list(one)
        for previous, key in pairwise(other):
            if key not in order:
                order.insert(order.index(previous) + 1, key)
        head = self._header()
        sections = (self._section(was.get(key), one.get(key), other.get(key)) for key in order)
        return Document(head, tuple(filter(None, sections)), self.ours.tail)

    def _clash(self, ours: str, theirs: str) -> str:
        self.clashes += 1
        return document.as_conflict(ours, theirs, self.marker_size)

    def _header(self) -> str:
        base, ours, theirs = _with_generated_lines_agreed(self.base.header, self.ours.header, self.theirs.header)
        if not base:
            return self._independent_headers(ours, theirs)
        merged = merge_lines(base, ours, theirs)
        doubled = merged is not None and _repeated_fields(merged) - _repeated_fields(ours)
        return self._clash(ours, theirs) if merged is None or doubled else merged

    def _independent_headers(self, ours: str, theirs: str) -> str:
        """Merge the headers of files that have no common base.

        Two memories of one task may differ in form, and ours decides. Two knowledge files may not.
        """
        if ours == theirs or not (ours and theirs):
            return ours or theirs
        if not header.read(ours).task_id:
            return self._clash(ours, theirs)
        own = {*split_lines(ours)}
        extra = [line for line in split_lines(theirs) if line.startswith("**") and line not in own]
        return ours + "".join(line for line in extra if (header.field_of(line) or ("",))[0] not in header.OWN_FIELDS)

    def _section(self, base: Section | None, ours: Section | None, theirs: Section | None) -> Section | None:
        shape = ours or theirs
        assert shape
        blocks = self._blocks(*(list(section.blocks) if section else [] for section in (base, ours, theirs)))
        if base and not (ours and theirs) and not blocks:
            return None
        if base and theirs and shape.heading == base.heading:
            shape = shape._replace(heading=theirs.heading)
        return shape._replace(blocks=_spaced(blocks, [section.blocks for section in (ours, theirs) if section]))

    def _blocks(self, base: list[Block], ours: list[Block], theirs: list[Block]) -> list[Block]:
        merged: list[Block] = []
        our_new: list[Block] = []
        their_new: list[Block] = []
        was, our_keys, their_keys = (list(map(_key, side)) for side in (base, ours, theirs))
        for step in three_way(was, our_keys, their_keys, _entry_likeness):
            if isinstance(step, Added):
                our_new += [ours[at] for at in step.ours if self._admit(ours[at])]
                their_new += [theirs[at] for at in step.theirs if self._admit(theirs[at])]
                continue
            one = None if step.ours is None else ours[step.ours]
            other = None if step.theirs is None else theirs[step.theirs]
            if survivor := self._entry(base[step.base], one, other):
                merged += [*_in_time_order(our_new, their_new), survivor]
                our_new, their_new = [], []
        return merged + _in_time_order(our_new, their_new)

    def _admit(self, block: Block) -> bool:
        self.quota[_key(block)] -= 1
        return self.quota[_key(block)] >= 0

    def _entry(self, base: Block, ours: Block | None, theirs: Block | None) -> Block | None:
        changed = {side and _key(side): side for side in (theirs, ours) if not side or _key(side) != _key(base)}
        if len(changed) < 2:
            survivor = next(iter(changed.values())) if changed else ours
            return survivor if survivor and (self._admit(survivor) or not changed) else None
        merged = merge_lines(base.text, ours.text, theirs.text) if ours and theirs else None
        texts = [side.text if side else "" for side in (ours, theirs)]
        return Block(base.gap, merged if merged is not None else self._clash(*texts))


def _with_generated_lines_agreed(base: str, ours: str, theirs: str) -> list[str]:
    """Return the three headers, with one value on each line that we write, so that no such line can clash."""
    heads = [base, ours, theirs]
    stamps = [(header.CREATED, header.earliest), (header.UPDATED, header.latest)]
    if not base:
        stamps.append((("date",), header.earliest))  # a lesson that two branches promoted on different days
    for names, choose in stamps:
        if found := header.values(ours, names) + header.values(theirs, names):
            heads = [header.with_field(head, names, choose(found)) for head in heads]
    if not (base and header.read(base).task_id):
        return heads
    # These repeat the task, from which the next commit refreshes them, so either side's value will do.
    for names in (header.TASK_ID, header.TITLE, header.TASK_CREATED):
        was, one, other = (header.values(head, names)[:1] for head in (base, ours, theirs))
        if one and other and was not in (one, other):
            heads = [header.with_field(head, names, one[0]) for head in heads]
    was, one, other = (header.values(head, header.PARKED)[:1] for head in (base, ours, theirs))
    if was not in (one, other) and one != other:
        heads = [header.unparked(head) for head in heads]  # in doubt, a memory stays in sight
    return heads


def _merged_count(base: int, ours: int, theirs: int) -> int:
    if ours >= base and theirs >= base:
        return max(ours, theirs)
    return min(ours, theirs) if ours <= base and theirs <= base else ours + theirs - base


def _repeated_fields(head: str) -> set[str]:
    names = Counter(field[0] for line in split_lines(head) if (field := header.field_of(line)))
    return {name for name, count in names.items() if count > 1}


def _spaced(blocks: list[Block], sides: list[tuple[Block, ...]]) -> tuple[Block, ...]:
    """Put the gaps between blocks back.

    Blocks that were neighbours keep the space between them; new neighbours get what markdown needs.
    """
    gaps = {
        (previous.text if previous else "", block.text): block.gap
        for side in reversed(sides)
        for previous, block in zip((None, *side), side, strict=False)
    }
    texts = ["", *(block.text for block in blocks)]
    return tuple(
        Block(gaps.get((previous, text), gap_between(previous, text)), text) for previous, text in pairwise(texts)
    )
