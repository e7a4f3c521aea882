"""The page as one HTML file, with its data, styles and scripts inside."""

import hashlib
from base64 import b64encode
from pathlib import Path
from typing import Any

OPENING = "<!doctype html>\n<!-- Written by backlog-memory browse -->\n"  # by which an earlier page is known

_HERE = Path(__file__).parent
# Joined in this order. The scripts share one scope, and the last one starts the page.
_STYLES = ("theme", "layout", "note", "chart", "tables")
_SCRIPTS = (
    *("dom", "model", "words", "retire", "note", "chart", "tables"),
    *("overview", "search", "note_page", "tasks", "files", "file_page"),
    *("router", "keys", "start"),
)


def render(data: dict[str, Any]) -> str:
    """Build the page from what `data.collect` gives."""
    from jinja2 import Environment, StrictUndefined

    style = "\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    template = jinja.from_string(_read("page.html"))
    return OPENING + template.render(data=data, style=style, script=script, policy=_policy(style, script))


def _policy(style: str, script: str) -> str:
    """Allow our own style and script and nothing else. The browser also refuses to make HTML of any string."""
    return (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _hash(source: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _read(name: str) -> str:
    return (_HERE / name).read_text("utf-8")
