"""The sentences of a task's notes, summary and comments that a later reader needs, each understandable alone."""

from collections.abc import Iterator

from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import byte_size, short_hash
from backlog_memory.memory import conflicts
from backlog_memory.notes import kinds, prose
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.cues import Cue, Cues
from backlog_memory.notes.note import Note

_SHORTEST = 20  # bytes, since some scripts say much in few characters
_LONGEST = 420
_MAX_NOTES = 100
_SAME_THING = 0.6  # of their words. A summary tends to repeat the notes.

_NOT_REASONS = regex(r"(?i)\b(?:plan|steps|to-?do|tests?|testing|validation|verification|files|usage|examples?)\b")
_LEANS_BACK = regex(
    r"(?i)(?:it|its|they|their|he|his|she|her|that|these|those|both|neither|such|so|instead|otherwise|but|however|hence"
    r"|therefore|thus|which|and|the (?:same|latter|former)|this(?! (?:task|change|file|module|project)\b)"
    r"|(?:rationale|reason|why|intentional)(?=:)|\(\d+|.{0,60}\bthis (?:issue|problem|bug))\b"
)
_OCCASION = regex(
    r"(?i)[^:.`]{0,50}\b(?:review|follow-up|round \d|feedback|update|note|correction|summary)\b[^:.`]{0,40}: (?=\S)"
)
_WORD = regex(r"\w{3,}")


def read(task: Task, cues: Cues | None = None) -> list[Note]:
    cues = cues or Cues()
    moment = clock.parse(frontmatter.text_of(task.fields, "updated_date") or task.created)
    date = clock.iso(moment)[:10] if moment else ""
    paragraphs = prose.paragraphs(conflicts.without_markers(task.body))
    reasons = [reason for paragraph in paragraphs for reason in _reasons_in(paragraph, cues)]
    return [
        Note(
            f"{task.id}#{short_hash(text)}",
            cue.kind,
            text,
            "task",
            task.id,
            date,
            tuple(citations(text)),
            strength=cue.strength,
        )
        for text, cue in _each_once(reasons[:_MAX_NOTES])
    ]


def _reasons_in(paragraph: prose.Paragraph, cues: Cues) -> Iterator[tuple[str, Cue]]:
    if _NOT_REASONS.search(paragraph.heading):
        return
    previous = ""
    for sentence in map(_without_occasion, prose.sentences(paragraph.text)):
        for part in _parts(sentence):
            plain = prose.main_clause(part[: 2 * _LONGEST])
            cue = cues.in_sentence(plain) or (None if previous else cues.in_heading(paragraph.heading, plain))
            text = _standing_alone(part, previous) if cue else ""
            if cue and byte_size(text) >= _SHORTEST and len(text) <= _LONGEST and not text.endswith(":"):
                yield text, cue
            previous = part


def _without_occasion(sentence: str) -> str:
    """An opening such as "Second review round:" says when, which is of no use later."""
    occasion = _OCCASION.match(sentence)
    return sentence[occasion.end() :] if occasion else sentence


def _parts(sentence: str) -> list[str]:
    """A long run of clauses is a list, of which only one item may be wanted."""
    clauses = prose.clauses(sentence)
    is_list = len(clauses) > 2 or len(sentence) > _LONGEST * 2 // 3
    return [clause.removeprefix("and ") for clause in clauses] if is_list else [sentence]


def _standing_alone(sentence: str, previous: str) -> str:
    """With the sentence before it if it leans on that, or empty if even the two would not do."""
    if not _LEANS_BACK.match(sentence):
        return kinds.split_label(sentence)[1]
    if not previous:
        return sentence.partition(": ")[2] if sentence.partition(": ")[0].isalpha() else ""
    joint = " " if previous.endswith((".", "!", "?")) else "; "
    return "" if _LEANS_BACK.match(previous) else previous + joint + sentence


def _each_once(reasons: list[tuple[str, Cue]]) -> list[tuple[str, Cue]]:
    """Of two that say the same, the surer or else the fuller one."""
    kept: dict[tuple[str, Cue], set[str]] = {}
    for text, cue in sorted(reasons, key=lambda reason: (-reason[1].strength, -len(reason[0]))):
        words = set(_WORD.findall(text.lower()))
        if all(len(words & other) <= _SAME_THING * len(words) for other in kept.values()):
            kept[text, cue] = words
    return [reason for reason in dict.fromkeys(reasons) if reason in kept]
