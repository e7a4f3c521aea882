"""One thing that someone learnt, wherever it was written down."""

from typing import Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base.lazy import regex

Kind = Literal["rejected", "constraint", "decision", "lesson", "question", "note"]
Source = Literal["memory", "task", "commit", "knowledge"]

# In the order in which someone who is about to change a file needs them.
KINDS: tuple[Kind, ...] = ("rejected", "constraint", "decision", "lesson", "question", "note")

_WORD = regex(r"[^\W_]+")
_WORDS_COMPARED = 60


class Note(NamedTuple):
    ref: str
    kind: Kind
    text: str  # as written: it has yet to pass the gate
    source: Source
    task_id: str = ""
    date: str = ""  # YYYY-MM-DD, or empty if nothing says
    paths: tuple[str, ...] = ()  # as it cites them: whole, by an ending, or not a file at all
    patterns: tuple[str, ...] = ()  # gitignore patterns, which only knowledge has
    supersedes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # what else supersedes it: its commit, its record's id, the note that it was made of
    expires: str = ""  # YYYY-MM-DD, the last day on which it holds
    retired: bool = False  # struck through, retired or deprecated where it is written
    strength: float = 1.0  # below 1 for a sentence that may be no reason after all

    @property
    def names(self) -> list[str]:
        """Every name by which it can be superseded."""
        return [canonical(name) for name in (self.ref, *self.aliases)]

    @property
    def to_be_scanned(self) -> str:
        """A knowledge file's name is someone's text too. Any other ref is a hash of ours, and looks like a token."""
        return f"{self.text}\n\n{self.ref}" if self.source == "knowledge" else self.text

    def has_ended(self, today: str) -> bool:
        return self.retired or "" < self.expires < today

    def is_in(self, text: str) -> bool:
        """Whether a text holds its words in their order, whatever markup a reader has taken from between them."""
        position = 0
        for word in _WORD.findall(self.text)[:_WORDS_COMPARED]:
            position = text.find(word, position) + 1
            if not position:
                return False
        return True


def canonical(ref: str) -> str:
    """The one spelling that we compare: `TASK-007#AB12` is `task-7#ab12`, and a commit goes by seven digits."""
    owner, mark, digest = ref.strip().strip("`").lower().partition("#")
    if is_commit_id(owner):
        owner = short_commit(owner)
    elif mark and ids.is_id(owner):
        owner = ids.key_of(owner)
    return owner + mark + digest


def is_commit_id(text: str) -> bool:
    return 7 <= len(text) <= 64 and not text.strip("0123456789abcdef")


def short_commit(commit_id: str) -> str:
    return commit_id[:7]
