"""Regular expressions and gitignore patterns: ours, which compile on first use, and those that users write."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any, AnyStr, cast

PATIENCE_SECONDS = 2.0
TOO_SLOW = "Its pattern takes too long: take out any repeat within a repeat, such as (a+)+."
_SECONDS_PER_CHARACTER = 1e-6  # so that a sound pattern never runs out on a large change


def path_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Compile gitignore patterns as a test of paths."""
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error):
        raise ValueError("is not a list of valid gitignore patterns") from None


def check_expression(source: str) -> None:
    try:
        re.compile(source)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a valid regular expression ({getattr(error, 'msg', error)})") from None


class Expression:
    """A regular expression with one allowance of time for all its searches, after which they raise TimeoutError."""

    def __init__(self, source: str, flags: int = 0) -> None:
        import regex  # the standard module cannot be interrupted on Windows or in a thread

        self.source = source
        self._compiled = regex.compile(source, flags)
        self._seconds_left = PATIENCE_SECONDS

    def occurs_in(self, text: str) -> bool:
        return bool(self.spans(text))

    def spans(self, text: str) -> list[tuple[int, int]]:
        self._seconds_left += len(text) * _SECONDS_PER_CHARACTER
        if self._seconds_left <= 0:
            raise TimeoutError
        began = time.process_time()
        try:
            return [match.span() for match in self._compiled.finditer(text, timeout=self._seconds_left)]
        finally:
            self._seconds_left -= time.process_time() - began


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))
