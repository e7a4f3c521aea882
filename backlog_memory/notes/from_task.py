"""Reading a task. Its notes are the sentences that a later reader needs, from its notes, summary and comments."""

from collections.abc import Iterator
from itertools import groupby

from backlog_memory.backlog import task_body
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.task_body import TaskPassage
from backlog_memory.backlog.task_links import links_of
from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import byte_size, short_hash
from backlog_memory.base.words import words_of
from backlog_memory.memory import conflicts
from backlog_memory.notes import kinds, prose
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.cues import Cue, Cues
from backlog_memory.notes.note import Contents, Note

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


def read_file(project: Project, path: str, text: str, _name: str) -> Contents:
    task = parse_task(path, text)
    if not task or not task.readable:
        return Contents()
    passages = passages_of(task)
    facets = {"link": list(links_of(task, project.prefix)), "label": task.labels, "file": files_of(task)}
    texts, notes = [passage.unnumbered for passage in passages], read(task, Cues(project.settings.cues), passages)
    return Contents(task.id, task.title, texts, notes, facets, task.status, clock.parse(task.created))


def passages_of(task: Task) -> list[TaskPassage]:
    return task_body.passages(conflicts.without_markers(task.body))


def files_of(task: Task) -> list[str]:
    """List the paths that a task names anywhere."""
    listed = (path.replace("\\", "/").removeprefix("./") for path in task.listed("modified_files"))
    return list(dict.fromkeys([*listed, *(anchor.path for anchor in citations(task.body))]))


def read(task: Task, cues: Cues | None = None, passages: list[TaskPassage] | None = None) -> list[Note]:
    cues = cues or Cues()
    date = clock.day(clock.parse(frontmatter.text_of(task.fields, "updated_date") or task.created))
    found = [
        Note(f"{task.id}#{short_hash(text)}", cue.kind, text, "task", task.id, date, tuple(citations(text)))._replace(
            home=task.path, passage=paragraph.block, inferred=True, strength=cue.strength
        )
        for paragraph in written_afterwards(passages or passages_of(task))
        for text, cue in _reasons_in(paragraph, cues)
    ]
    return _each_once(found[:_MAX_NOTES])


def written_afterwards(passages: list[TaskPassage]) -> Iterator[prose.Paragraph]:
    """Yield the paragraphs of a task's notes, summary and comments."""
    numbered = ((at, passage) for at, passage in enumerate(passages) if passage.part == "notes")
    for section, own in groupby(numbered, key=lambda pair: pair[1].section):
        blocks = ((at, f"# {passage.text.strip('*')}" if passage.is_heading else passage.text) for at, passage in own)
        yield from prose.paragraphs(blocks, section)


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
    """Strip a sentence's occasion. An opening such as "Second review round:" says when, which is of no use later."""
    occasion = _OCCASION.match(sentence)
    return sentence[occasion.end() :] if occasion else sentence


def _parts(sentence: str) -> list[str]:
    """Split a sentence that is a list. A long run of clauses is a list, of which only one item may be wanted."""
    clauses = prose.clauses(sentence)
    is_list = len(clauses) > 2 or len(sentence) > _LONGEST * 2 // 3
    return [clause.removeprefix("and ") for clause in clauses] if is_list else [sentence]


def _standing_alone(sentence: str, previous: str) -> str:
    """Return a sentence with the sentence before it if it leans on that, or empty if even the two would not do."""
    if not _LEANS_BACK.match(sentence):
        return kinds.split_label(sentence)[1]
    if not previous:
        return sentence.partition(": ")[2] if sentence.partition(": ")[0].isalpha() else ""
    joint = " " if previous.endswith((".", "!", "?")) else "; "
    return "" if _LEANS_BACK.match(previous) else previous + joint + sentence


def _each_once(notes: list[Note]) -> list[Note]:
    """Keep, of two that say the same, the surer or else the fuller one."""
    kept: dict[Note, set[str]] = {}
    for note in sorted(notes, key=lambda note: (-note.strength, -len(note.text))):
        words = {word for word in words_of(note.text) if len(word) > 2 or not word.isascii()}
        if all(len(words & other) <= _SAME_THING * len(words) for other in kept.values()):
            kept[note] = words
    return [note for note in dict.fromkeys(notes) if note in kept]
