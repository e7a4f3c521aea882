"""Our hooks in the text of a host's settings, among the user's own settings, hooks and comments."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from backlog_memory.agents.hosts import Host
from backlog_memory.base.errors import RefusedError
from backlog_memory.install import jsonc


class UnreadableSettingsError(RefusedError):
    pass


class Handler(NamedTuple):
    place: tuple[str | int, ...]
    event: str  # as the host calls it
    command: str


def _load(text: str, host: Host) -> dict[str, Any]:
    try:
        settings = jsonc.load(text)
    except ValueError as error:
        raise UnreadableSettingsError(f"it is not valid JSON ({error})") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(name, []), list) for name in host.events.values()):
        raise UnreadableSettingsError("its `hooks` is not an object with a list for each event")
    return dict(settings)


def handlers(text: str, host: Host) -> list[Handler]:
    """List our handlers, of any version."""
    if host.call not in text:
        return []
    events = _load(text, host).get("hooks", {})
    found = (handler for event, entries in events.items() for handler in _handlers_in(("hooks", event), event, entries))
    return [handler for handler in found if host.call in handler.command]


def _handlers_in(place: tuple[str | int, ...], event: str, entries: object) -> Iterator[Handler]:
    for at, entry in enumerate(entries if isinstance(entries, list) else []):
        if isinstance(entry, dict):
            yield Handler((*place, at), event, str(entry.get("command")))
            yield from _handlers_in((*place, at, "hooks"), event, entry.get("hooks"))


def current_events(text: str, host: Host) -> list[str]:
    """List the events that have the command which this version writes."""
    present = {(handler.event, handler.command) for handler in handlers(text, host)}
    return [event for event, name in host.events.items() if (name, host.command(event)) in present]


def hooked_events(text: str, host: Host) -> list[str]:
    """List the events that have a command of ours, whichever version wrote it."""
    present = {handler.event for handler in handlers(text, host)}
    return [event for event, name in host.events.items() if name in present]


def with_hooks(text: str, host: Host, events: Collection[str]) -> str:
    """Return the settings with our hook for just these events.

    One that is current stays as it is, with any timeout the user gave it. Any other is replaced.
    """
    text = _without_others(text, host, {(host.events[event], host.command(event)) for event in events})
    present = current_events(text, host)
    for event in events:
        if event not in present:
            text = _with_hook(text if text.strip() else "{}\n", host, event)
    return text


def _value_at(text: str, place: tuple[str | int, ...]) -> Any:
    value = jsonc.load(text)
    for key in place:
        value = value[key]
    return value


def _with_hook(text: str, host: Host, event: str) -> str:
    settings, name, hook = _load(text, host), host.events[event], host.hook(event)
    if not host.nests and "version" not in settings:
        text = jsonc.added(text, (), 1, key="version")
    if "hooks" not in settings:
        return jsonc.added(text, (), {name: [hook]}, key="hooks")
    if name not in settings["hooks"]:
        return jsonc.added(text, ("hooks",), [hook], key=name)
    return jsonc.added(text, ("hooks", name), hook)


def without_hooks(text: str, host: Host) -> str:
    """Return the settings without our hooks: empty if nothing of the user's is left."""
    stripped = _without_others(text, host, set())
    is_bare = stripped != text and _load(stripped, host) in ({}, {"version": 1}) and not jsonc.comments(stripped)
    return "" if is_bare else stripped


def _without_others(text: str, host: Host, wanted: set[tuple[str, str]]) -> str:
    unwanted = [handler for handler in handlers(text, host) if (handler.event, handler.command) not in wanted]
    for handler in reversed(unwanted):  # from the end, so that the places of the others hold
        text = _without_handler(text, handler.place)
    return text


def _without_handler(text: str, place: tuple[str | int, ...]) -> str:
    """Remove one handler. The lists and groups that held nothing else go with it, unless there is a comment in them."""
    text = jsonc.removed(text, place)
    while len(place) > 1:
        place = place[:-1]
        container = _value_at(text, place)
        if container and (isinstance(container, list) or set(container) != {"matcher"}):
            break
        shorter = jsonc.removed(text, place)
        if jsonc.comments(shorter) != jsonc.comments(text):
            break
        text = shorter
    return text
