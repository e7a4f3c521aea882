"""Times as we write them (UTC) and as people spell them, and how long a hook may take."""

import math
import time
from datetime import datetime, timezone

from backlog_memory.base.patterns import regex

DAY = 86_400
SLACK = 2 * DAY  # tasks are dated in their writer's time zone, and some are written down the day after

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMERIC = regex(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_DAY_FIRST = regex(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_WORDED = regex(r"(?:(\d\d?)(?:st|nd|rd|th)?[ -])?([A-Za-z]{3,9})\.?[ -](?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})")
_TIME = regex(r"[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AaPp][Mm])? ?(?:([+-])(\d\d):?(\d\d))?")

GIT_HOOK_SECONDS = 1.0  # and a write
AGENT_HOOK_SECONDS = 2.0


def iso(moment: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if moment is None else moment))


def minute() -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(time.time()))


def day(moment: float | None) -> str:
    """Format a time as YYYY-MM-DD, or as an empty string if it is not known."""
    return iso(moment)[:10] if moment and moment > 0 else ""


def today() -> str:
    return iso()[:10]


def parse(text: str) -> float | None:
    """Read a date as seconds since the epoch, or None if unreadable or ambiguous (01/02/2024). No zone means UTC."""
    found = _split_date(text.strip().strip("'\""))
    if not found:
        return None
    year, month, day, rest = found
    try:
        return datetime(year, month, day, tzinfo=timezone.utc).timestamp() + _seconds_into_day(rest)
    except ValueError:
        return None


def same_time(one: str, other: str) -> bool:
    return one == other or (parse(one) is not None and parse(one) == parse(other))


def _split_date(text: str) -> tuple[int, int, int, str] | None:
    if match := _NUMERIC.match(text):
        return int(match[1]), int(match[2]), int(match[3]), text[match.end() :]
    if match := _DAY_FIRST.match(text):
        day, month = int(match[1]), int(match[3])
        if match[2] == "." or day > 12 or day == month:
            return int(match[4]), month, day, text[match.end() :]
        return (int(match[4]), day, month, text[match.end() :]) if month > 12 else None
    if (match := _WORDED.match(text)) and match[2][:3].lower() in _MONTHS and (match[1] or match[3]):
        return int(match[4]), _MONTHS.index(match[2][:3].lower()) + 1, int(match[1] or match[3]), text[match.end() :]
    return None


def _seconds_into_day(text: str) -> int:
    match = _TIME.match(text)
    if not match:
        return 0
    hour = int(match[1])
    if match[4]:
        hour = hour % 12 + (12 if match[4].lower() == "pm" else 0)
    offset = int(match[5] + "1") * (int(match[6]) * 3600 + int(match[7]) * 60) if match[5] else 0
    return hour * 3600 + int(match[2]) * 60 + int(match[3] or 0) - offset


class TooSlowError(Exception):
    """Some reading would not be over by the deadline, and was not begun."""


class Deadline:
    """The time by which a hook has to answer. By default there is none."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = time.monotonic() + seconds
        self.is_set = seconds < math.inf
        self.was_missed = False  # something is left for the background

    @property
    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def require(self, seconds: float) -> None:
        """Raise TooSlowError unless there is time for work that may take this long."""
        if seconds > self.seconds_left:
            self.was_missed = True
            raise TooSlowError
