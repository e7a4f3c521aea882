"""Facts by key, across the session, working and knowledge tiers."""

import atexit
import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.files import locked_folder
from backlog_memory.base.text import byte_size, readable
from backlog_memory.gate.policy import Gate, named_value
from backlog_memory.memory.fact_tiers import (
    SESSION_BYTES,
    Batched,
    Fact,
    KnowledgeTier,
    Private,
    SessionTier,
    Tier,
    WorkingTier,
)

TIERS = ("session", "working", "knowledge")
MODES = ("standard", "high-performance", "privacy", "learning")
MAX_VALUE_BYTES = 64 * 1024
MAX_KEY_CHARS = 1000

_HOT_LAYER_FACTOR = 10
_LEARNING_TTL_FACTOR = 7
_READS_BEFORE_PROMOTION = 3


class MemoryManager:
    """Stores any JSON value under a key. `close`, a `with` block or the end of the process flushes it."""

    def __init__(
        self, backlog_dir: str | os.PathLike[str], mode: str = "standard", *, clock: Callable[[], float] | None = None
    ) -> None:
        if mode not in MODES:
            raise UsageError(f"There is no mode {mode!r}. Choose one of: {', '.join(MODES)}.")
        self.mode = mode
        self._project = Project(backlog_dir)
        self._now = clock or (lambda: time.time())
        self._session_id = os.urandom(6).hex()
        self._guard = threading.RLock()
        self._tiers = self._new_tiers()
        if mode == "high-performance":
            atexit.register(self.close)

    def _new_tiers(self) -> dict[str, Tier]:
        working = WorkingTier(self._project, self._now, purge=self.mode != "privacy")
        knowledge = KnowledgeTier(self._project)
        if self.mode == "privacy":
            return {
                "session": SessionTier(self._now),
                "working": Private(working, self._now),
                "knowledge": Private(knowledge, self._now),
            }
        if self.mode == "high-performance":
            hot = SessionTier(self._now, SESSION_BYTES * _HOT_LAYER_FACTOR)
            return {"session": hot, "working": Batched(working, self._now), "knowledge": knowledge}
        return {"session": SessionTier(self._now), "working": working, "knowledge": knowledge}

    def __enter__(self) -> "MemoryManager":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Write what is batched, and drop what only this process holds."""
        with self._guard:
            self._flush()
            self._tiers = self._new_tiers()

    def store(
        self, key: str, value: Any, tier: str = "session", ttl: float | None = None, tags: Iterable[str] | None = None
    ) -> bool:
        if ttl is not None and not 0 <= ttl < float("inf"):
            raise UsageError("A ttl is a number of seconds, and cannot be negative.")
        expires = None if ttl is None else self._now() + ttl
        labels = (tags,) if isinstance(tags, str) else tuple(map(str, tags or ()))
        with self._guard:
            self._put(self._checked(Fact(key, _as_json(value), self._now(), expires, self._session_id, labels)), tier)
        return True

    def retrieve(self, key: str, tier: str | None = None, default: Any = None) -> Any:
        found = self._lookup(key, tier)
        return found[1].value if found else default

    def update(self, key: str, value: Any, merge: bool = False) -> bool:
        """Change a fact in the nearest tier that has it."""
        with self._exclusive():
            found = self._nearest(key, None)
            if found:
                tier, fact = found
                new = _deep_merge(fact.value, json.loads(_as_json(value))) if merge else value
                self._put(self._checked(fact._replace(json=_as_json(new))), tier)
                self._flush()
        return found is not None

    def forget(self, key: str, tier: str | None = None) -> bool:
        with self._guard:
            return sum(self._tier(name).delete(_valid(key)) for name in ([tier] if tier else TIERS)) > 0

    def archive(self, key: str, from_tier: str, to_tier: str) -> bool:
        """Move a value between tiers. The value is safely in its new tier before it leaves the old one."""
        source, _ = self._tier(from_tier), self._tier(to_tier)
        with self._exclusive():
            fact = source.get(_valid(key))
            if fact and from_tier != to_tier:
                self._put_in(self._checked(fact._replace(expires_at=None)), to_tier)
                self._flush()
                source.delete(key)
        return fact is not None

    def _lookup(self, key: str, tier: str | None) -> tuple[str, Fact] | None:
        with self._guard:
            found = self._nearest(key, tier)
            if found and self.mode == "learning":
                self._count_read(key)
            return found

    def _nearest(self, key: str, tier: str | None) -> tuple[str, Fact] | None:
        return next(
            ((name, fact) for name in ([tier] if tier else TIERS) if (fact := self._tier(name).get(_valid(key)))), None
        )

    def _tier(self, name: str) -> Tier:
        if name not in self._tiers:
            raise UsageError(f"There is no tier {name!r}. Choose one of: {', '.join(TIERS)}.")
        return self._tiers[name]

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Hold the lock on a key. Other processes may be changing the same key."""
        with self._guard, ExitStack() as stack:
            folder = self._project.shared_state
            if self.mode != "privacy" and folder.is_dir():
                stack.enter_context(locked_folder(folder, stand_in=folder / "facts.lock"))
            yield

    def _checked(self, fact: Fact) -> Fact:
        _valid(fact.key)
        if byte_size(fact.json) > MAX_VALUE_BYTES:
            raise RefusedError(
                "The value is over the limit of 64 KB. Store a reference to it, such as a file's path, instead."
            )
        Gate(self._project).check("\n".join([*_as_lines(fact.key, fact.value), *fact.tags]))
        return fact

    def _put(self, fact: Fact, tier: str) -> None:
        self._put_in(fact, tier)
        if self.mode == "learning" and tier != "working":
            self._put_in(fact, "working")

    def _put_in(self, fact: Fact, tier: str) -> None:
        if tier == "working" and fact.expires_at is None:
            hours = self._project.settings.working_ttl_hours * (_LEARNING_TTL_FACTOR if self.mode == "learning" else 1)
            fact = fact._replace(expires_at=self._now() + hours * 3600)
        self._tier(tier).put(fact)

    def _count_read(self, key: str) -> None:
        """Count a read in the working tier, so that reads add up across processes."""
        if fact := self._tiers["working"].get(key):
            self._tiers["working"].put(fact._replace(access_count=fact.access_count + 1))
            if fact.access_count + 1 >= _READS_BEFORE_PROMOTION:
                known = self._tiers["knowledge"].get(key)
                if not known or known.json != fact.json:
                    self._tiers["knowledge"].put(fact)

    def _flush(self) -> None:
        if isinstance(working := self._tiers["working"], Batched):
            working.flush()


def lookup(manager: MemoryManager, key: str, tier: str | None = None, *, counts: bool = True) -> tuple[str, Any] | None:
    """Return the tier that answers, and the value. The command line and MCP use it to tell `null` from not found."""
    found = manager._lookup(key, tier) if counts else manager._nearest(key, tier)
    return (found[0], found[1].value) if found else None


def inventory(manager: MemoryManager) -> list[dict[str, Any]]:
    return [_describe(name, fact) for name in TIERS for fact in manager._tier(name).all()]


def _describe(tier: str, fact: Fact) -> dict[str, Any]:
    row = {"key": fact.key, "tier": tier, "value": fact.value, "created_at": clock.iso(fact.created_at)}
    if tier == "session":
        row |= {"accessed_at": clock.iso(fact.accessed_at), "access_count": fact.access_count}
    if tier == "working":
        row |= {"expires_at": clock.iso(fact.expires_at), "source_session": fact.source_session}
    return row | {"tags": list(fact.tags), "size": fact.size}


def _valid(key: str) -> str:
    if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY_CHARS or readable(key) != key:
        raise UsageError(f"A key is text of 1 to {MAX_KEY_CHARS} characters.")
    return key


def _as_json(value: Any) -> str:
    try:
        return readable(json.dumps(value, ensure_ascii=False, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise UsageError("The value is not JSON. Use text, numbers, booleans, null, lists and mappings.") from None


def _as_lines(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield name
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _as_lines(key, item)
    else:
        yield named_value(name, value)


def _deep_merge(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _deep_merge(old.get(key), value) for key, value in new.items()}
