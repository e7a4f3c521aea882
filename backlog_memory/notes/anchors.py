"""The paths that a text names. Which file each one means is a question for whoever knows the repository."""

from backlog_memory.base.lazy import regex

_QUOTED = regex(r"`(?:\./)?([^`\s:#()]{1,240}(?: [^`\s:#()]{1,80}){0,3})(?:::?[\w.:-]+|#L?[\w-]+)?`")
_ADDRESS = regex(r"\b[a-z]{2,12}://\S+")
# Brackets inside a path are some frameworks' routes, as in app/[id]/page.tsx.
_BARE = regex(r"(?<![\w./\\@~$*:-])(?:\./)?([\w.@](?:[\w.@+/\\-]|(?<=/)\[[\w.]{1,40}\]){2,240})")
_FILE_NAME = regex(r"(?:[\w@+\[\].-]{2,}|[^\W\d])?\.[A-Za-z][\w-]{0,15}|[A-Z][a-z]+file")
_ABBREVIATIONS = ("e.g", "i.e", "a.k.a")


def citations(text: str) -> list[str]:
    """With or without backticks, and without any line number or symbol."""
    likely = " ".join(word for word in text.split() if "." in word or "/" in word or "\\" in word or "file" in word)
    if not likely:
        return []
    quoted = [path for path in map(_tidy, _QUOTED.findall(text)) if _could_be_path(path)]
    bare = [_tidy(word.rstrip(".-")) for word in _BARE.findall(_ADDRESS.sub(" ", likely)) if _has_shape_of_path(word)]
    spaced = " ".join(path for path in quoted if " " in path).split()
    return list(dict.fromkeys([*quoted, *(path for path in bare if _is_inside(path) and path not in spaced)]))


def endings(path: str) -> list[str]:
    """The ways to cite a path, from the whole of it to its last name."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _tidy(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")


def _is_inside(path: str) -> bool:
    return not path.startswith(("/", "-", "~")) and not {"..", ".", ""} & set(path.split("/"))


def _could_be_path(quoted: str) -> bool:
    is_name = " " not in quoted and ("." in quoted or quoted.endswith("file"))
    return _is_inside(quoted) and ("/" in quoted.partition(" ")[0] or is_name)


def _has_shape_of_path(word: str) -> bool:
    """Prose is full of "read/write", so without backticks a path ends in a file's name or in a slash."""
    folder, _, name = word.rstrip(".-").replace("\\", "/").rpartition("/")
    return bool(_FILE_NAME.fullmatch(name)) and name not in _ABBREVIATIONS if name else bool(folder)
