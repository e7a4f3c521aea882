"""Reading a task. Its notes are the reasons in its notes, summary and comments, and in a finished one's description."""

from collections.abc import Iterator
from itertools import groupby

from backlog_memory.backlog import task_body
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.task_body import TaskPassage
from backlog_memory.backlog.tasks import Task, links_of, parse_task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import byte_size, short_hash, words_of
from backlog_memory.memory import document
from backlog_memory.notes import kinds, prose
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Contents, Note
from backlog_memory.notes.picker import SHORTEST, Picker, needs_previous_sentence
from backlog_memory.notes.prose import Sentence

_LONGEST = 500
_MAX_NOTES = 100
_SAME_THING = 0.6  # of their words. A summary tends to repeat the notes.

_OCCASION = regex(
    r"(?i)[^:.`]{0,50}\b(?:review|follow-up|round \d|feedback|update|note|correction|summary)\b[^:.`]{0,40}: (?=\S)"
)


def read_file(project: Project, path: str, text: str, _name: str) -> Contents:
    task = parse_task(path, text)
    if not task or not task.readable:
        return Contents()
    passages = passages_of(task)
    facets = {"link": list(links_of(task, project.prefix)), "label": task.labels, "file": files_of(task)}
    texts, notes = [passage.unnumbered for passage in passages], read(project, task, passages)
    return Contents(task.id, task.title, texts, notes, facets, task.status, clock.parse(task.created))


def passages_of(task: Task) -> list[TaskPassage]:
    return task_body.passages(document.without_markers(task.body))


def files_of(task: Task) -> list[str]:
    """List the paths that a task names anywhere."""
    listed = (path.replace("\\", "/").removeprefix("./") for path in task.listed("modified_files"))
    return list(dict.fromkeys([*listed, *(anchor.path for anchor in citations(task.body))]))


def read(project: Project, task: Task, passages: list[TaskPassage] | None = None) -> list[Note]:
    """List a task's reasons. Until it is finished, its description is only a wish."""
    is_finished = project.state_of(task) == "finished"
    passages = passages or passages_of(task)
    sentences = prose.sentences_in(written_afterwards(passages, with_description=is_finished))
    date = clock.day(clock.parse(frontmatter.text_of(task.fields, "updated_date") or task.created))
    blank, found = Note("", "note", "", "task", task.id, date, home=task.path, inferred=True), []
    for at, kind, chance in Picker(project.settings).pick(sentences, "task"):
        if text := _standing_alone(sentences, at):
            ref, *aliases = (f"{task.id}#{short_hash(part)}" for part in (text, *_earlier_parts(text)))
            note = blank._replace(ref=ref, kind=kind, text=text, anchors=tuple(citations(text)), strength=chance)
            block = sentences[at].paragraph.block
            if passages[block].part == "description":
                note = note._replace(is_background=True, date=clock.day(clock.parse(task.created)) or date)
            found.append(note._replace(passage=block, aliases=tuple(aliases)))
    return _each_once(found[:_MAX_NOTES])


def written_afterwards(passages: list[TaskPassage], *, with_description: bool = False) -> Iterator[prose.Paragraph]:
    """Yield the paragraphs of a task's notes, summary and comments."""
    parts = ("notes", "description") if with_description else ("notes",)
    numbered = ((at, passage) for at, passage in enumerate(passages) if passage.part in parts)
    for section, own in groupby(numbered, key=lambda pair: pair[1].section):
        blocks = ((at, f"# {passage.text.strip('*')}" if passage.is_heading else passage.text) for at, passage in own)
        yield from prose.paragraphs(blocks, section)


def _standing_alone(sentences: list[Sentence], at: int) -> str:
    """Return a sentence, with the one before it if it needs that. Empty if the two still lack context."""
    text = _without_occasion(sentences[at].text)
    if not needs_previous_sentence(text):
        text = kinds.split_label(text)[1]
    elif not sentences[at].position:
        text = text.partition(": ")[2] if text.partition(": ")[0].isalpha() else ""
    else:
        previous = _without_occasion(sentences[at - 1].text)
        text = "" if needs_previous_sentence(previous) else f"{previous} {text}"
    return text if byte_size(text) >= SHORTEST and len(text) <= _LONGEST else ""


def _earlier_parts(sentence: str) -> list[str]:
    """List the parts of a sentence that earlier releases made notes of. People may have retired those by their refs."""
    clauses = prose.clauses(sentence) if "; " in sentence else []
    parts = [kinds.split_label(clause.removeprefix("and "))[1] for clause in clauses if len(clauses) > 1]
    cuts = [match.end() for match in prose.ABBREVIATION.finditer(sentence[:-1])]
    return parts + [part for at in cuts for part in (sentence[:at], sentence[at + 1 :])]


def _without_occasion(sentence: str) -> str:
    """Strip an opening such as "Second review round:", which says when and is of no use later."""
    occasion = _OCCASION.match(sentence)
    return sentence[occasion.end() :] if occasion else sentence


def _each_once(notes: list[Note]) -> list[Note]:
    """Drop near duplicates, keeping the longer of each pair."""
    kept: dict[Note, set[str]] = {}
    for note in sorted(notes, key=lambda note: (-len(note.text), -note.strength)):
        words = {word for word in words_of(note.text) if len(word) > 2 or not word.isascii()}
        if all(len(words & other) <= _SAME_THING * len(words) for other in kept.values()):
            kept[note] = words
    return [note for note in dict.fromkeys(notes) if note in kept]
