"""The words by which a sentence shows that it gives a reason, a limit or a failure."""

import re
from collections.abc import Mapping, Sequence

from backlog_memory.notes.note import KINDS, Kind

# Regular expressions, matched as whole words in any letter case. A sentence has the first kind that fits.
CUES: dict[Kind, tuple[str, ...]] = {
    "rejected": ("rejected", "ruled out", "abandoned", "reverted", "(?:did not|didn't) work", "tried"),
    "constraint": ("must", "cannot", "can't", "limitation", "caveat", "(?:does not|doesn't) support"),
    "decision": ("because", "instead of", "rather than", "chose", "decided", "deliberately", "intentionally"),
    "lesson": ("root cause", "turned out", "caused by"),
}


class Cues:
    def __init__(self, own: Mapping[str, Sequence[str]] | None = None) -> None:
        """A project's own cues are plain words."""
        listed = {kind: [*CUES.get(kind, ()), *map(re.escape, (own or {}).get(kind, ()))] for kind in KINDS}
        self._patterns = {
            kind: re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(cues)})(?![a-z])") for kind, cues in listed.items() if cues
        }

    def kind_of(self, sentence: str) -> Kind | None:
        return next((kind for kind, pattern in self._patterns.items() if pattern.search(sentence)), None)
