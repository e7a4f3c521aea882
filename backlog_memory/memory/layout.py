"""Where memory files are, active or archived, flat or in folders of a hundred ids, and the files beside them."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import Tree
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import short_hash, split_lines

ACTIVE, ARCHIVE, KNOWLEDGE, TEMPLATES = "memory", "memory/archive", "memory/knowledge", "memory/templates"
RETIRED, RETIRED_WITHOUT_BACKLOG = "memory/retired", "/.backlog-memory/retired"
RETIREMENTS = (RETIRED, RETIRED_WITHOUT_BACKLOG)
BOTH = (ACTIVE, ARCHIVE)
KNOWLEDGE_DEPTH = 5  # in slashes; a link could otherwise lead round in a circle
SHARDED = "memory/.sharded"
CONTEXT = "memory/.context.md"


SHARD_ABOVE = 10_000


_FEW_LOOKUPS = 10
_WIDEST_PADDING = 10
_PATH = regex(rf"memory/(archive/)?(?:[0-9]{{2,}}/)?({ids.ID})(~[0-9a-f]{{8}})?\.(?:md|MD)")

TASK_MEMORIES = ("*-[0-9]*.md", "[0-9][0-9]*/*.md", "archive/**/*.md")
ATTRIBUTES = "memory/.gitattributes"

SCAFFOLD = {
    ATTRIBUTES: "# Without backlog-memory's merge driver, git merges these as usual and may stop.\n"
    "# Then run `backlog-memory resolve`, which settles the conflict.\n"
    + "".join(f"/{pattern} merge=text\n" for pattern in TASK_MEMORIES),
    "memory/.gitignore": ".context.md\n.local/\n.*.tmp\n",
    # Without it, git takes the last file to leave `archive/` for a rename of the whole folder.
    "memory/archive/.gitkeep": "",
}

_UNION_LINES = {
    "# For clones without backlog-memory's merge driver, which overrides this.",
    *(f"/{pattern} merge=union" for pattern in TASK_MEMORIES),
}


class MemoryPath(NamedTuple):
    """The path of a memory's file, and what that says about it."""

    path: str
    id: str
    key: str
    archived: bool
    aside: bool  # kept under a second name while another task's memory has the plain one


def parse_path(path: str) -> MemoryPath | None:
    match = _PATH.fullmatch(path)
    return MemoryPath(path, match[2].lower(), ids.key_of(match[2]), bool(match[1]), bool(match[3])) if match else None


def memory_at(project: Project, repo_path: str) -> MemoryPath | None:
    """Do `parse_path` for a path from the top of the repository."""
    return parse_path(project.inside(repo_path) or "")


def is_knowledge_path(path: str) -> bool:
    return path.startswith(KNOWLEDGE + "/") and path.lower().endswith(".md")


def path_for(task_id: str, *, archived: bool, sharded: bool) -> str:
    shard = f"{ids.numbers_of(task_id)[0] // 100:02}/" if sharded else ""
    return f"{ARCHIVE if archived else ACTIVE}/{shard}{task_id}.md"


def _homes(key: str, base: str) -> list[str]:
    return [path_for(key, archived=base == ARCHIVE, sharded=sharded).rpartition("/")[0] for sharded in (False, True)]


def new_path(tree: Tree, task_id: str, *, archived: bool) -> str:
    return path_for(task_id, archived=archived, sharded=tree.exists(SHARDED))


def aside(path: str, distinction: str) -> str:
    return f"{path[:-3].partition('~')[0]}~{short_hash(distinction)}.md"


def folders(tree: Tree, base: str) -> list[str]:
    return [base, *(f"{base}/{name}" for name in tree.names(base) if name.isdigit())]


def all_places(tree: Tree, bases: tuple[str, ...] = BOTH) -> list[MemoryPath]:
    paths = (f"{folder}/{name}" for base in bases for folder in folders(tree, base) for name in tree.names(folder))
    return sorted(filter(None, map(parse_path, paths)), key=lambda place: (ids.order(place.key), place.path))


def places_of(tree: Tree, key: str, bases: tuple[str, ...] = BOTH) -> list[MemoryPath]:
    """List every file with this id, however it is spelled. The plain active one comes first."""
    homes = (home for base in bases for home in _homes(key, base))
    paths = (f"{home}/{name}" for home in homes for name in ids.numbered(tree.names(home), key))
    return sorted((place for place in map(parse_path, paths) if place and place.key == key), key=precedence)


def precedence(place: MemoryPath) -> tuple[bool, bool, str]:
    return place.aside, place.archived, place.path


def places_not_named(tree: Tree, task_ids: set[str], bases: tuple[str, ...]) -> list[MemoryPath]:
    """List the files whose name is none of these ids, by a comparison of text that is quick enough for every lookup."""
    homes = (folder for base in bases for folder in folders(tree, base))
    paths = (f"{home}/{name}" for home in homes for name in tree.names(home) if name[:-3] not in task_ids)
    return list(filter(None, map(parse_path, paths)))


def usual_paths(key: str, bases: tuple[str, ...] = BOTH) -> list[str]:
    """List every name that we may have given to this id's memory, with any padding that Backlog.md can be set to."""
    prefix, (number, *parts) = ids.prefix_of(key), ids.numbers_of(key)
    names = {
        f"{prefix}-{number:0{width}}{''.join(f'.{part:0{part_width}}' for part in parts)}.md"
        for width, part_width in product(range(1, _WIDEST_PADDING + 1), (1, 2))
    }
    return sorted(f"{home}/{name}" for base in bases for home in _homes(key, base) for name in names)


def likely_places_of(tree: Tree, key: str) -> list[MemoryPath]:
    """Do `places_of` without listing the archive, which can be huge. There, only the usual names are tried."""
    archived = filter(tree.exists, usual_paths(key, (ARCHIVE,)))
    return [*places_of(tree, key, (ACTIVE,)), *filter(None, map(parse_path, archived))]


def locator(tree: Tree, lookups: int) -> Callable[[str], list[MemoryPath]]:
    """Return `places_of` for a caller that knows how often it will ask. A new prefix makes that once for every task."""
    if lookups <= _FEW_LOOKUPS:
        return partial(places_of, tree)
    finders = {home: ids.NameFinder(tree.names(home)) for base in BOTH for home in folders(tree, base)}

    def find(key: str) -> list[MemoryPath]:
        paths = (f"{home}/{name}" for home, finder in finders.items() for name in finder.named(key))
        return list(filter(None, map(parse_path, sorted(paths))))

    return find


def without_union(attributes: str) -> str:
    """Replace the `merge=union` that we once wrote, which brings deleted notes and redacted secrets back."""
    lines = split_lines(attributes)
    kept = [line for line in lines if line.strip() not in _UNION_LINES]
    return attributes if kept == lines else SCAFFOLD[ATTRIBUTES] + "".join(kept)
