"""The page as one HTML file."""

import json
from typing import Any


def render(data: dict[str, Any]) -> str:
    return json.dumps(data).replace("<", "\\u003c")
