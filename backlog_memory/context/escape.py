"""Keeping someone's text as text where it is going. Its code stays as written.

Escape last: a cut or a join can turn code into prose.
"""

import re
from collections.abc import Callable

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line

# Only what every markdown reader takes for code. Whatever is in doubt is escaped as prose.
_FENCED = (
    r"^(?P<indent> *)(?P<fence>`{3,})[^`\n]*"
    r"(?:\n(?:(?P=indent)(?![ \t]*(?P=fence)).*)?)*"
    r"\n(?P=indent)(?P=fence)[ \t]*$"
)
_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:.|\n(?= *[^\W\d_])){1,1000}?(?<!`)(?P=ticks)(?!`)"
_ESCAPED = r"\\[\\`]"
_CODE = regex(rf"(?P<code>{_FENCED}|{_SPAN})|{_ESCAPED}", re.MULTILINE)
_DEEPEST_SURE_FENCE = 3

_IMPORT = regex(r"(?<!\\)(?:(\\+)|(?<![^\W_]))@")
_TAG_OR_COMMENT = regex(r"<(?=\s*/\s*[^\W\d]|!--)|(?:^|(?<=\n))( *)<(?=[^\W\d]|[!?])")
_OPEN_LINK = regex(r"\]\((?![^\s()\\]*\))")  # its address could swallow the backtick that opens a code span
_HOST_TAG = regex(
    r"(?i)<(?=\s*(?:/\s*)?system[-_](?:reminder|notification)"
    r"|\s*/\s*(?:(?:hook|session|loaded|project|environment)_context|(?:user_|custom_)?instructions)\b)"
)
_LIVE_IN_A_PULL_REQUEST = regex(r"\\[!-/:-?\[-_{-~]|<|(?<=\])\(|(?<![^\W_])@(?=\w)")
# A mention notifies someone even after a backslash, but not with a zero-width space in it.
_IN_A_PULL_REQUEST = {"<": "&lt;", "(": "\\(", "@": "@&#8203;"}


def for_host(text: str) -> str:
    """Escape a text for an agent.

    It imports no file, opens no comment and closes no tag. A host's own tags are disarmed even in code, since the model
    sees them whatever markdown makes of them.
    """
    escaped = _outside_code(text, _prose_for_host)
    return _HOST_TAG.sub("&lt;", escaped) if "<" in escaped else escaped


def for_pull_request(text: str) -> str:
    """Escape a text as one line, with no live HTML, image, disguised link or mention."""
    return _outside_code(one_line(text), _prose_for_pull_request)


def as_code(text: str) -> str:
    """Write a path or a name as a code span, whatever it holds."""
    line = one_line(text)
    if "`" not in line:
        return f"`{line}`"
    ticks = max(re.findall("`+", line), key=len) + "`"
    return f"{ticks} {line} {ticks}"


def _outside_code(text: str, escape: Callable[[str], str]) -> str:
    if "`" not in text:
        return _escaped(text, escape)
    parts, position = [], 0
    for match in _CODE.finditer(text):
        if match["code"]:
            is_sure = len(match["indent"] or "") <= _DEEPEST_SURE_FENCE
            code = match[0] if is_sure else _without_imports(match[0])
            parts += [_escaped(text[position : match.start()], escape), code]
            position = match.end()
    return "".join([*parts, _escaped(text[position:], escape)])


def _escaped(prose: str, escape: Callable[[str], str]) -> str:
    """Escape prose, with its backticks.

    A stray backtick or fence would pair with one in the next note, and turn that note's code into prose.
    """
    return escape(prose.replace("\\`", "`").replace("`", "&#96;").replace("~~~", "&#126;~~"))


def _without_imports(text: str) -> str:
    return _IMPORT.sub(r"\1\1\\@", text) if "@" in text else text


def _prose_for_host(prose: str) -> str:
    prose = _without_imports(prose)
    if "](" in prose:
        prose = _OPEN_LINK.sub(r"]\\(", prose)
    return _TAG_OR_COMMENT.sub(r"\1&lt;", prose) if "<" in prose else prose


def _prose_for_pull_request(prose: str) -> str:
    return _LIVE_IN_A_PULL_REQUEST.sub(lambda live: _IN_A_PULL_REQUEST.get(live[0], live[0]), prose)
