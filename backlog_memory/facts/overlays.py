"""Tiers as the high-performance and privacy modes change them."""

from collections.abc import Callable

from backlog_memory.facts.tiers import WORKING_BYTES, Fact, SessionTier, Tier
from backlog_memory.facts.working_tier import WorkingTier

_BATCH_SIZE = 100


class Batched:
    """The working tier, with writes gathered into one transaction."""

    def __init__(self, tier: WorkingTier, now: Callable[[], float]) -> None:
        self._tier = tier
        self._now = now
        self._waiting: dict[str, Fact] = {}

    def get(self, key: str) -> Fact | None:
        fact = self._waiting.get(key) or self._tier.get(key)
        return fact if fact and fact.is_live(self._now()) else None

    def put(self, fact: Fact) -> None:
        self._waiting[fact.key] = fact
        if len(self._waiting) >= _BATCH_SIZE:
            self.flush()

    def delete(self, key: str) -> bool:
        return (self._waiting.pop(key, None) is not None) | self._tier.delete(key)

    def all(self) -> list[Fact]:
        self.flush()
        return self._tier.all()

    def flush(self) -> None:
        if self._waiting:
            self._tier.put(*self._waiting.values())
            self._waiting.clear()


class Private:
    """Reads fall through to the disk. Writes and deletions stay in the process."""

    def __init__(self, tier: Tier, now: Callable[[], float]) -> None:
        self._tier = tier
        self._own = SessionTier(now, WORKING_BYTES)
        self._hidden: set[str] = set()

    def get(self, key: str) -> Fact | None:
        return self._own.get(key) if key in self._hidden else self._tier.get(key)

    def put(self, fact: Fact) -> None:
        self._hidden.add(fact.key)
        self._own.put(fact)

    def delete(self, key: str) -> bool:
        existed = self.get(key) is not None
        self._own.delete(key)
        self._hidden.add(key)
        return existed

    def all(self) -> list[Fact]:
        return self._own.all() + [fact for fact in self._tier.all() if fact.key not in self._hidden]
