"""Files, text, time and errors, and three helpers that the standard library lacks."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property, partial
from typing import TypeVar, cast

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Method = TypeVar("Method", bound=Callable[..., object])


def cached_method(method: Method) -> Method:
    """Cache a method's results on its object. `functools.cache` alone would keep every object alive."""
    return cast("Method", cached_property(lambda self: cache(partial(method, self))))


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """Gather the items of each key, in order."""
    found: dict[Key, list[Item]] = {}
    for key, item in pairs:
        found.setdefault(key, []).append(item)
    return found


def unique(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """Keep the first item of each key, in order."""
    return [same[0] for same in grouped((key(item), item) for item in items).values()]
