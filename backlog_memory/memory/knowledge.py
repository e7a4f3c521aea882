"""Knowledge and retirements, which outlive tasks. Each is a file of its own, so two branches never conflict."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock, console, frontmatter
from backlog_memory.base.errors import UserError
from backlog_memory.base.patterns import check_expression, path_matcher
from backlog_memory.base.text import normalized, one_line, readable, short_hash, slug, split_lines
from backlog_memory.memory import document, header, layout

KINDS = ("rule", "lesson", "pattern", "issue", "qa", "requirement", "decision", "fact")
BUILDERS = ("ui", "api", "schema", "integration", "qa")
_WORD_LIST_KEYS = ("tags", "builders", "modules")
_EXPRESSION_KEYS = ("forbid", "names")
LIST_KEYS = (*_WORD_LIST_KEYS, "paths", "benefits", "tradeoffs", "applicability", "examples", "supersedes")

_CHOICES = {
    "kind": KINDS,
    "enforcement": ("strict", "advisory", "deprecated"),
    "scope": ("project", "global", "foreman"),
}
_NUMBERS = {"successrate": float, "usagecount": int}
_WINDOWS_DEVICE = r"con|prn|aux|nul|(?:com|lpt)\d"


KEYS = (
    *LIST_KEYS,
    *_EXPRESSION_KEYS,
    *_CHOICES,
    *_NUMBERS,
    *("date", "source", "context", "rationale", "resolution", "approach", "type", "retired", "retiredreason"),
)

_VERSION = 1


class Knowledge(NamedTuple):
    """One knowledge file: a rule, a lesson, a decision or a fact."""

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

    @property
    def retired(self) -> bool:
        return self.text("retired").lower() not in ("", "false", "no") or self.enforcement == "deprecated"

    def text(self, key: str) -> str:
        return str(self.fields.get(key, ""))

    def items(self, key: str) -> list[str]:
        return list(self.fields.get(key, ()))

    def fits(self, builder: str | None, module: str | None) -> bool:
        """Tell whether it is for a builder and a module.

        An entry that names no builders or modules is for all of them.
        """
        wanted = ((builder, self.items("builders")), (module, self.items("modules")))
        return all(not name or not listed or name.casefold() in map(str.casefold, listed) for name, listed in wanted)


def id_of(path: str) -> str:
    """Return the id of a file whose name no other has."""
    return path.rpartition("/")[2][:-3]


def ids(tree: Tree) -> dict[str, str]:
    """Return the id of each knowledge file, by its path. Files that share a name go by their folders too."""
    found = paths(tree)
    bearers = Counter(id_of(path).casefold() for path in found)
    return {
        path: id_of(path) if bearers[id_of(path).casefold()] == 1 else path[len(layout.KNOWLEDGE) + 1 : -3]
        for path in found
    }


def path_of(entry_id: str) -> str:
    return f"{layout.KNOWLEDGE}/{entry_id}.md"


def file_name_for(title: str) -> str:
    """Make a file's name of a title: empty where the title has nothing that is safe in a file name."""
    name = slug(title)
    return "" if re.fullmatch(_WINDOWS_DEVICE, name) or name == "readme" else name


def paths(tree: Tree, folder: str = layout.KNOWLEDGE) -> list[str]:
    found = []
    for name in sorted(name for name in tree.names(folder) if not name.startswith(".")):
        path = f"{folder}/{name}"
        if name.lower().endswith(".md"):
            if name.lower() != "readme.md":
                found.append(path)
        elif folder.count("/") < layout.KNOWLEDGE_DEPTH:
            found += paths(tree, path)
        elif tree.names(path):
            console.warn_once(f"skipped: {path} is nested too deep. Move its files up, to four folders at most.")
    return found


def parse(path: str, text: str, entry_id: str = "") -> Knowledge:
    """Parse a knowledge file. Raises ValueError with the reason."""
    if document.find_conflicts(text):
        raise ValueError("it holds conflict markers")
    entry_id = entry_id or id_of(path)
    head, body = frontmatter.split(text)
    title, description = _split_title(body.strip())
    if head is not None:
        return Knowledge(entry_id, title or entry_id, description, clean_fields(_load(head)))
    if title.lower().startswith("decision:"):
        return _decision(entry_id, title.partition(":")[2].strip(), description)
    raise ValueError("it has neither frontmatter with a `kind` nor a `# Decision:` heading")


def _split_title(body: str) -> tuple[str, str]:
    first, _, rest = body.partition("\n")
    is_heading = first[:1] == "#" and first[1:2].isspace()
    return (first[2:].strip(), rest.strip()) if is_heading else ("", body)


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
    if key in _EXPRESSION_KEYS or key == "paths":
        return _patterns(key, _listed(key, value))
    if key in LIST_KEYS:
        return _listed(key, value)
    if key in _NUMBERS:
        return _number(key, str(value))
    if key in _CHOICES:
        return _choice(key, str(value).strip().lower())
    if key == "date" and clock.parse(str(value)) is None:
        raise ValueError("its `date` cannot be read or is ambiguous; write it as YYYY-MM-DD")
    return str(value)


def _listed(key: str, value: Any) -> list[str]:
    if not isinstance(value, list):
        if key in _EXPRESSION_KEYS:
            return [str(value)]
        value = str(value).split(",") if key in _WORD_LIST_KEYS else [value]
    return [text for item in value if (text := str(item).strip())]


def _choice(key: str, value: str) -> str:
    if value not in _CHOICES[key]:
        raise ValueError(f"`{key}` must be one of {', '.join(_CHOICES[key])}")
    return value


def _number(key: str, text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)? ?%?", text):
        raise ValueError(f"`{key}` must be a number")
    return float(text[:-1]) / 100 if text.endswith("%") else _NUMBERS[key](float(text))


def _patterns(key: str, patterns: list[str]) -> list[str]:
    try:
        if key == "paths":
            path_matcher(patterns)
        else:
            for pattern in patterns:
                check_expression(pattern)
    except ValueError as error:
        raise ValueError(f"`{key}` {error}") from None
    return patterns


def _decision(entry_id: str, title: str, body: str) -> Knowledge:
    parts = {"": ""}
    name = ""
    for line in split_lines(body):
        field = header.field_of(line.removeprefix("- ")) if line.startswith(("**", "- **")) else None
        name, line = (field[0], field[1] + "\n") if field else (name, line)
        parts[name] = parts.get(name, "") + line
    parts = {name: text.strip() for name, text in parts.items()}
    tags = [tag.lstrip("#") for tag in parts.get("tags", "").replace(",", " ").split()]
    known = {key: parts.get(key) for key in ("date", "context", "rationale", "retired")}
    known["retired_reason"] = parts.get("retired reason")
    return Knowledge(
        entry_id, title, parts.get("decision") or body, clean_fields({"kind": "decision", "tags": tags, **known})
    )


def render(title: str, description: str, fields: Mapping[str, Any]) -> str:
    # An indented marker is text. At the margin it would stop the commit.
    body = re.sub(r"(?m)^(?=<{7}|>{7})", " ", normalized(description).strip())
    head = "".join(
        frontmatter.dump_yaml({key: value}, compact=isinstance(value, list)) for key, value in fields.items()
    )
    return f"---\n{head}---\n# {one_line(readable(title))}\n" + (f"\n{body}\n" if body else "")


class KnowledgeFiles(NamedTuple):
    entries: dict[str, Knowledge]  # by path
    broken: dict[str, str]  # why, by path


def read_all(project: Project, mentioning: tuple[str, ...] = ("",)) -> KnowledgeFiles:
    """Read every knowledge file. `mentioning` spares parsing the files without these words."""
    found = KnowledgeFiles({}, {})
    for path, entry_id in ids(project.tree).items():
        try:
            text = project.tree.read(path) or ""
            if any(word in text.lower() for word in mentioning):
                found.entries[path] = parse(path, text, entry_id)
        except (ValueError, OSError, UserError) as error:
            found.broken[path] = str(error)
    return found


def complaint(project: Project, path: str, reason: str) -> str:
    return f"{project.display(path)} is skipped: {reason.rstrip('.')}."


class Retirement(NamedTuple):
    names: list[str]  # the note's ref, and then whatever else it may go by after a squash
    date: str
    reason: str


def parse_retirement(text: str) -> Retirement:
    """Read a retirement. Raises ValueError with the reason if it names no note."""
    head, body = frontmatter.split(text)
    fields = frontmatter.read_flat(head or "")
    if not (ref := frontmatter.text_of(fields, "ref")):
        raise ValueError("it has no `ref` in its frontmatter")
    reason = " ".join(line for line in body.split("\n") if not line.startswith(">"))
    return Retirement(
        [ref, *frontmatter.text_of(fields, "also").split()], frontmatter.text_of(fields, "date"), one_line(reason)
    )


def read_retirements(project: Project) -> list[Retirement]:
    """Read the backlog's retirements. One that is not valid is named by whatever reads the index."""
    found = []
    for name in sorted(name for name in project.tree.names(layout.RETIRED) if name.endswith(".md")):
        with suppress(ValueError):
            found.append(parse_retirement(project.read_or_skip(f"{layout.RETIRED}/{name}") or ""))
    return found


def write_retirement(project: Project, names: Sequence[str], reason: str, quoted: str = "") -> str:
    """Write a retirement, and return its path as the index knows it. `quoted` tells its reviewer what the note said."""
    fields = {"version": _VERSION, "ref": names[0], "also": " ".join(names[1:]), "date": clock.today()}
    head = frontmatter.dump_yaml({key: value for key, value in fields.items() if value})
    # An opening of `>` or `<<<<<<<` would be read as a quotation or as a conflict.
    text = f"---\n{head}---\n\n{one_line(reason).lstrip('<>= ')}\n" + (f"\n> {one_line(quoted)}\n" if quoted else "")
    folder = layout.RETIRED if project.has_backlog or project.memory_dir.is_dir() else layout.RETIRED_WITHOUT_BACKLOG
    path = f"{folder}/{slug(names[0], 40) or 'note'}-{short_hash(text)}.md"
    tree, relative = project.tree_of(path)
    tree.write(relative, text)
    return path
