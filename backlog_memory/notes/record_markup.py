"""Turning a decision record's markup into the Markdown that its reader knows. A new form is one row."""

import re

from backlog_memory.base.lazy import regex

_UNDERLINED = regex(r"(?m)(?:\A|(?<=\n\n))(?:([=*#~^+-])\1{2,}\n)?[ \t]*([^\s#|>*+=`-].*)\n([=*#~^+-])\3{2,}[ \t]*$")
_FORMS = {
    ".rst": (
        (regex(r"(?m)^\.\. (?:note|warning|attention|important|caution|admonition)::"), ">"),
        (regex(r"(?m)^\.\. .*(?:\n(?:[ \t]+.*)?$)*|(?<=:):\n(?:\n[ \t]+.*|\n$)+"), "\n"),  # directives and code
        (regex(r"(?::\w+:)?`([^`<]+?)\s*<([^`>]+)>`_{0,2}"), r"[\1](\2)"),
        (regex(r"(?::\w+:`([^`]+)`|`([^`]+)`_{1,2})"), r"\1\2"),
        (regex(r"``"), "`"),
        (regex(r"(?m)^:([\w -]+):(?= )"), r"\1:"),
    ),
    ".adoc": (
        (regex(r"(?m)^(?:-{4,}|\.{4,})$"), "```"),
        (regex(r"(?m)^(=+) "), lambda heading: "#" * len(heading[1]) + " "),
        (regex(r"\[\.?line-through\]#+([^#]+)#+"), r"~~\1~~"),
        (regex(r"(?:link:|xref:|(?=https?://))([^\s\[]+)\[([^\]]*)\]"), r"[\2](\1)"),
        (regex(r"(?m)^(?:NOTE|WARNING|IMPORTANT|CAUTION): "), "> "),
        (regex(r"(?m)^:(status|date|supersedes):|^(\w+)::(?= )"), r"\1\2:"),
        (regex(r"(?m)^(?::[\w-]+:.*|//.*|\[[^\]]*\]|\|===|={4,})$"), ""),
    ),
}
_STRUCK = regex(r"(?i)</?(?:s|del|strike)>")


def as_markdown(name: str, text: str) -> str:
    suffix = name[name.rfind(".") :].lower().replace(".asciidoc", ".adoc")
    text = text.replace("\xa0", " ")
    for form, replacement in _FORMS.get(suffix, ()):
        text = form.sub(replacement, text)
    # In reStructuredText, a style of underlining has the level at which it first comes up.
    styles: list[tuple[str | None, str]] = [] if suffix == ".rst" else [(None, "="), (None, "-")]

    def heading(found: re.Match[str]) -> str:
        styles.extend([(found[1], found[3])] if suffix == ".rst" and (found[1], found[3]) not in styles else [])
        return (
            f"{'#' * (styles.index((found[1], found[3])) + 1)} {found[2]}"
            if (found[1], found[3]) in styles
            else found[0]
        )

    return _STRUCK.sub("~~", text if suffix == ".adoc" else _UNDERLINED.sub(heading, text.lstrip("\n")))
