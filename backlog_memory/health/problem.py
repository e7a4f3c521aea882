"""What `doctor` has to say: what it tried, and what it found."""

from typing import Literal, NamedTuple


class Problem(NamedTuple):
    kind: str
    path: str
    message: str
    remedy: str


class Check(NamedTuple):
    name: str
    result: Literal["ok", "failed", "skipped"]
    message: str
