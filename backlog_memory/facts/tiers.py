"""What a fact and a tier are, and the tier that lives in the process. Values travel as JSON text."""

import json
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from backlog_memory.base.text import byte_size

SESSION_BYTES = 100 * 1024
WORKING_BYTES = 10 * 1024 * 1024


class Fact(NamedTuple):
    key: str
    json: str
    created_at: float
    expires_at: float | None = None
    source_session: str = ""
    tags: tuple[str, ...] = ()
    access_count: int = 0
    accessed_at: float | None = None

    @property
    def value(self) -> Any:
        return json.loads(self.json)

    @property
    def size(self) -> int:
        return byte_size(self.key + self.json)

    def is_live(self, now: float) -> bool:
        return self.expires_at is None or self.expires_at > now


class Tier(Protocol):
    def get(self, key: str) -> Fact | None: ...

    def put(self, fact: Fact) -> None: ...

    def delete(self, key: str) -> bool: ...

    def all(self) -> list[Fact]: ...


class SessionTier:
    """In the process. When it is full, the least recently used fact goes first."""

    def __init__(self, now: Callable[[], float], capacity: int = SESSION_BYTES) -> None:
        self._now = now
        self._capacity = capacity
        self._facts: OrderedDict[str, Fact] = OrderedDict()
        self._size = 0

    def get(self, key: str) -> Fact | None:
        fact = self._facts.get(key)
        if fact is None or not fact.is_live(self._now()):
            self.delete(key)
            return None
        self._facts[key] = fact._replace(accessed_at=self._now(), access_count=fact.access_count + 1)
        self._facts.move_to_end(key)
        return self._facts[key]

    def put(self, fact: Fact) -> None:
        self.delete(fact.key)
        self._facts[fact.key] = fact._replace(accessed_at=self._now())
        self._size += fact.size
        while self._size > self._capacity and len(self._facts) > 1:
            self.delete(next(iter(self._facts)))

    def delete(self, key: str) -> bool:
        fact = self._facts.pop(key, None)
        self._size -= fact.size if fact else 0
        return fact is not None and fact.is_live(self._now())

    def all(self) -> list[Fact]:
        return [fact for fact in self._facts.values() if fact.is_live(self._now())]
