"""What people and agents are shown: the handover, a review, a pull request's section and the page."""

from typing import NamedTuple


class Request(NamedTuple):
    """What a context is asked for with."""

    task_id: str | None = None
    builder: str | None = None
    module: str | None = None
    advisory: bool = False
    budget: int | None = None  # in bytes. Each format has a default.
    with_uncommitted: bool = True
