"""From a task's folder and status to the state that decides where its memory lives."""

from collections.abc import Mapping, Sequence
from typing import Literal

State = Literal["retired", "abandoned", "finished", "waiting", "started", "unknown"]

CLOSED: tuple[State, ...] = ("finished", "abandoned", "retired")

_DEFAULT_STATUSES = ("To Do", "In Progress", "Done")
_WELL_KNOWN: dict[State, tuple[str, ...]] = {
    "retired": ("archived",),
    "finished": ("done", "closed", "completed", "cancelled", "canceled", "dropped", "wontdo"),
    "waiting": ("", "todo", "backlog", "draft", "new", "open", "planned", "notstarted", "icebox", "someday"),
    "started": ("inprogress",),
}


def normalise(status: str) -> str:
    """Reduce a status to the form that we compare.

    `Won't Do`, `wont-do` and `WONT_DO` are one status. One that is only a symbol stays as it is.
    """
    if not status.isascii():
        from unicodedata import normalize  # a shared library, and slow to load

        status = normalize("NFC", status)
    return "".join(char for char in status.casefold() if char.isalnum()) or status.strip()


class Workflow:
    def __init__(
        self, statuses: Sequence[str] = (), overrides: Mapping[str, Sequence[str]] | None = None, default: str = ""
    ) -> None:
        listed = [normalise(status) for status in statuses or _DEFAULT_STATUSES]
        # Later assignments win.
        self._states: dict[str, State] = dict.fromkeys(listed, "started")
        self._states[listed[0]] = self._states[normalise(default)] = "waiting"
        self._states |= {name: state for state, names in _WELL_KNOWN.items() for name in names}
        if self._states[listed[-1]] != "retired":
            self._states[listed[-1]] = "finished"
        for state in _WELL_KNOWN:
            self._states |= {normalise(name): state for name in (overrides or {}).get(state, ())}

    def state(self, status: str, folder: str = "tasks") -> State:
        named = self._states.get(normalise(status), "unknown")
        if named == "retired":
            return named
        if folder.startswith("archive/"):
            return "retired" if named == "finished" else "abandoned"
        if folder == "completed" or named == "finished":
            return "finished"
        return "waiting" if folder == "drafts" else named
