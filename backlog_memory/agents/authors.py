"""Which of the sessions in a clone made a change. It goes by what each was seen to do, and when."""

from collections.abc import Iterable
from math import inf

from backlog_memory.agents.session import PROMPTED, Session


class Authors:
    def __init__(self, own: Session, others: Iterable[Session]) -> None:
        self._own, self._others = own, list(others)

    def is_ours(self, changed: float, *deeds: str) -> bool | None:
        """Tell whether this session made a change at that time, or another did. None if no session accounts for it.

        The deeds could each have made it, and the surest comes first. Of two sessions, the one whose deed was over
        sooner after the change takes it.
        """
        for deed in deeds:
            ours = _first_after(self._own, changed, deed)
            theirs = min((_first_after(other, changed, deed) for other in self._others), default=inf)
            if min(ours, theirs) < inf:
                return ours <= theirs
        return None

    def appended(self, note_hash: str) -> bool | None:
        """Tell whether this session was answered with a note's ref when it appended, or another was, or none."""
        for session in (self._own, *self._others):
            if any(deed.endswith(f"#{note_hash}") for deed, _ in session.deeds):
                return session is self._own
        return None


def _first_after(session: Session, changed: float, wanted: str) -> float:
    """Return when a session next did something, within the turn that it was in at the time of a change."""
    if changed < session.began - 1:  # a commit's time is in whole seconds
        return inf
    later = ((deed, when) for deed, when in session.deeds if when >= changed and deed in (wanted, PROMPTED))
    deed, when = next(later, (PROMPTED, inf))
    return inf if deed == PROMPTED else when
