"""Knowledge files: reading them as people write them, and writing new ones."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import one_line, readable, slug, split_lines
from backlog_memory.memory import conflicts, header, layout

KINDS = ("rule", "lesson", "pattern", "issue", "qa", "requirement", "decision", "fact")
BUILDERS = ("ui", "api", "schema", "integration", "qa")
LIST_KEYS = ("tags", "builders", "modules", "paths", "benefits", "tradeoffs", "applicability", "examples")

_CHOICES = {
    "kind": KINDS,
    "enforcement": ("strict", "advisory", "deprecated"),
    "scope": ("project", "global", "foreman"),
}
_NUMBERS = {"successrate": float, "usagecount": int}
_WINDOWS_DEVICE = r"con|prn|aux|nul|(?:com|lpt)\d"


class Knowledge(NamedTuple):
    id: str
    title: str
    description: str
    fields: dict[str, Any]  # keys in lower case, without underscores; lists, numbers and text

    @property
    def kind(self) -> str:
        return self.text("kind")

    @property
    def enforcement(self) -> str:
        return self.text("enforcement") or "advisory"

    def text(self, key: str) -> str:
        return str(self.fields.get(key, ""))

    def items(self, key: str) -> list[str]:
        return list(self.fields.get(key, ()))

    def fits(self, builder: str | None, module: str | None) -> bool:
        """An entry that names no builders or modules is for all of them."""
        wanted = ((builder, self.items("builders")), (module, self.items("modules")))
        return all(not name or not listed or name.casefold() in map(str.casefold, listed) for name, listed in wanted)


def id_of(path: str) -> str:
    return path.rpartition("/")[2][:-3]


def path_of(entry_id: str) -> str:
    return f"{layout.KNOWLEDGE}/{entry_id}.md"


def file_name_for(title: str) -> str:
    """Empty where the title has nothing that is safe in a file name."""
    name = slug(title)
    return "" if re.fullmatch(_WINDOWS_DEVICE, name) or name == "readme" else name


def paths(tree: Tree, folder: str = layout.KNOWLEDGE) -> list[str]:
    found = []
    for name in sorted(tree.names(folder)):
        if name.lower().endswith(".md"):
            found += [f"{folder}/{name}"] * (name.lower() != "readme.md" and not name.startswith("."))
        elif "." not in name and folder.count("/") < layout.KNOWLEDGE_DEPTH:
            found += paths(tree, f"{folder}/{name}")
    return found


def parse(path: str, text: str) -> Knowledge:
    """Raises ValueError with the reason."""
    if conflicts.find(text):
        raise ValueError("it holds conflict markers")
    head, body = frontmatter.split(readable(text).replace("\r\n", "\n").replace("\r", "\n"))
    first, _, rest = body.strip().partition("\n")
    title, description = (
        (first[2:].strip(), rest.strip()) if first[:1] == "#" and first[1:2].isspace() else ("", body.strip())
    )
    if head is not None:
        return Knowledge(id_of(path), title or id_of(path), description, clean_fields(_load(head)))
    if title.lower().startswith("decision:"):
        return _decision(id_of(path), title.partition(":")[2].strip(), description)
    raise ValueError("it has neither frontmatter with a `kind` nor a `# Decision:` heading")


def _load(head: str) -> Mapping[str, Any]:
    try:
        return frontmatter.load_yaml(head)
    except ValueError:
        # An unquoted `a: b` or `@name` is a slip that we can read. An open bracket or quote, or an alias, is not.
        unbalanced = any(line.count("[") != line.count("]") for line in head.split("\n"))
        if unbalanced or re.search(r"""[&*]\w|: *(?:'[^'\n]*|"[^"\n]*)$""", head, re.MULTILINE):
            raise
        return frontmatter.read_flat(head)


def clean_fields(raw: Mapping[str, Any]) -> dict[str, Any]:
    named = {key.lower().replace("_", ""): value for key, value in raw.items() if value not in (None, "")}
    fields = {key: _clean(key, value) for key, value in named.items()}
    if "kind" not in fields:
        raise ValueError(f"it has no `kind`; give one of {', '.join(KINDS)}")
    return fields


def _clean(key: str, value: Any) -> Any:
    if key in LIST_KEYS or (key in ("forbid", "names") and isinstance(value, list)):
        items = value if isinstance(value, list) else str(value).split(",") if key in LIST_KEYS[:3] else [value]
        value = [text for item in items if (text := str(item).strip())]
    elif key in _NUMBERS:
        return _number(key, str(value))
    elif key in _CHOICES:
        value = str(value).strip().lower()
        if value not in _CHOICES[key]:
            raise ValueError(f"`{key}` must be one of {', '.join(_CHOICES[key])}")
    else:
        value = str(value)
    if key in ("forbid", "names"):
        value = [value] if isinstance(value, str) else value
        _check_patterns(key, value)
    if key == "date" and clock.parse(value) is None:
        raise ValueError("its `date` cannot be read or is ambiguous; write it as YYYY-MM-DD")
    return value


def _number(key: str, text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)? ?%?", text):
        raise ValueError(f"`{key}` must be a number")
    return float(text[:-1]) / 100 if text.endswith("%") else _NUMBERS[key](float(text))


def _check_patterns(key: str, patterns: list[str]) -> None:
    try:
        for pattern in patterns:
            re.compile(pattern)
    except re.error as error:
        raise ValueError(f"`{key}` is not a valid regular expression ({error.msg})") from None


def _decision(entry_id: str, title: str, body: str) -> Knowledge:
    parts = {"": ""}
    name = ""
    for line in split_lines(body):
        field = header.field_of(line.removeprefix("- ")) if line.startswith(("**", "- **")) else None
        name, line = (field[0], field[1] + "\n") if field else (name, line)
        parts[name] = parts.get(name, "") + line
    parts = {name: text.strip() for name, text in parts.items()}
    tags = [tag.lstrip("#") for tag in parts.get("tags", "").replace(",", " ").split()]
    known = {key: parts.get(key) for key in ("date", "context", "rationale")}
    return Knowledge(
        entry_id, title, parts.get("decision") or body, clean_fields({"kind": "decision", "tags": tags, **known})
    )


def render(title: str, description: str, fields: Mapping[str, Any]) -> str:
    # An indented marker is text. At the margin it would stop the commit.
    body = re.sub(r"(?m)^(?=<{7}|>{7})", " ", readable(description).replace("\r\n", "\n").strip())
    head = "".join(
        frontmatter.dump_yaml({key: value}, compact=isinstance(value, list)) for key, value in fields.items()
    )
    return f"---\n{head}---\n# {one_line(readable(title))}\n" + (f"\n{body}\n" if body else "")


def load(project: Project, mentioning: tuple[str, ...] = ("",)) -> tuple[list[Knowledge], dict[str, str]]:
    """The entries, and for each broken file why. `mentioning` spares the parsing of files that lack these words."""
    entries, broken = [], {}
    for path in paths(project.tree):
        try:
            text = project.tree.read(path) or ""
            if any(word in text.lower() for word in mentioning):
                entries.append(parse(path, text))
        except (ValueError, OSError, RefusedError) as error:
            broken[path] = str(error)
    return entries, broken


def complaint(project: Project, path: str, reason: str) -> str:
    return f"{project.display(path)} is skipped: {reason.rstrip('.')}."
