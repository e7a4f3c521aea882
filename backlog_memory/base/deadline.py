"""How long a hook may keep git or an agent waiting."""

import math
import time

GIT_HOOK_SECONDS = 1.0  # and a write
AGENT_HOOK_SECONDS = 2.0


class TooSlowError(Exception):
    """Some reading would not be over by the deadline, and was not begun."""


class Deadline:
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
