"""One thing that `doctor` found."""

from typing import NamedTuple

FIX = "Run `backlog-memory doctor --fix`."


class Problem(NamedTuple):
    kind: str
    path: str
    message: str
    remedy: str
