"""Text: from bytes and back, made safe to print, and split into lines, fenced blocks and words.

Past `decode`, a text has no byte order mark and its lines end in LF. `encode` gives a file back what it had.
"""

import re
from binascii import crc32
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from difflib import SequenceMatcher
from unicodedata import normalize

from backlog_memory.base.patterns import regex

Span = tuple[int, int]  # the first and the last of some lines, counted from 1

# For each byte order mark: the codec, and the way to keep what is not valid in it.
_CODECS = {
    BOM_UTF16_LE: ("utf-16-le", "surrogatepass"),
    BOM_UTF16_BE: ("utf-16-be", "surrogatepass"),
    BOM_UTF8: ("utf-8", "surrogateescape"),
    b"": ("utf-8", "surrogateescape"),
}
_ESCAPE_SEQUENCE = regex(r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))")
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(0x7F, 0xA0)])
# What Unicode calls default ignorable, and its marks for annotations: a model reads these, and a person sees nothing.
_INVISIBLE = regex(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# One joiner or selector shapes the letter or emoji before it.
_SHAPING = regex("[\ufe0e\ufe0f]?[\u200c\u200d]?|[\u180b-\u180f]")
_FLAG_TAGS = ["".join(chr(0xE0000 + ord(char)) for char in f"gb{land}\x7f") for land in ("eng", "sct", "wls")]

STOP_WORDS = frozenset(
    """a an and are as at be but by can do for from has have if in into is it its not of on or should so than that the
    their then there these they this to was we were when which will with""".split()  # noqa: SIM905
)
# These say that something is to be done, and not to what. A large backlog shows that by itself, but a small one cannot.
VAGUE_WORDS = STOP_WORDS | frozenset(
    """about across add adding after again all allow also always any avoid before better both change check create do
    does don during each enable ensure every fix get how implement improve instead just keep let make may more most
    must need never new no now off once one only other our out over own per prefer prevent refactor remove same set
    show some still support task them too two under until up update upgrade use used uses using via what where while
    why without work you your""".split()  # noqa: SIM905
)
WORD_BREAK = "\u200b"

_WORD = regex(r"[^\W_]+")
_UNSPACED_SCRIPT = regex("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff]")

BULLET = regex(r"(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)")
_FENCE = regex(r"(`{3,})[^`]*$|(~{3,})")


def decode(data: bytes) -> str:
    """Turn a file's bytes into text. A byte that is not valid stays, as a surrogate."""
    text = _as_written(data)
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def encode(text: str, like: bytes = b"") -> bytes:
    """Turn text into bytes, with the encoding and the line endings that the bytes `like` have."""
    mark = _mark_of(like)
    text = _with_endings_of(_as_written(like), text) if b"\r" in like else text
    try:
        return mark + text.encode(*_CODECS[mark])
    except UnicodeEncodeError:  # JSON can hold half of a surrogate pair
        return mark + text.encode(_CODECS[mark][0], "replace")


def _mark_of(data: bytes) -> bytes:
    # UTF-16 that was cut off in the middle of a character cannot be decoded.
    return next(mark for mark in _CODECS if data.startswith(mark) and not (len(mark) == 2 and len(data) % 2))


def _as_written(data: bytes) -> str:
    mark = _mark_of(data)
    return data[len(mark) :].decode(*_CODECS[mark])


def _with_endings_of(old: str, text: str) -> str:
    """Give each line the ending that it had in the old text, and a new line that of the old text's first."""
    if "\n" not in old:
        return text.replace("\n", "\r") if "\r" in old else text
    was, now = split_lines(old), split_lines(text)
    lines = [line.replace("\n", "\r\n") for line in now] if was[0].endswith("\r\n") else list(now)
    if 0 < old.count("\r\n") < old.count("\n"):
        unchanged = SequenceMatcher(None, split_lines(old.replace("\r\n", "\n")), now).get_matching_blocks()
        for start, new_start, count in unchanged:
            lines[new_start : new_start + count] = was[start : start + count]
    return "".join(lines)


def readable(text: str) -> str:
    """Make a text valid Unicode, with U+FFFD for each byte that was not UTF-8."""
    return text if text.isascii() else encode(text).decode("utf-8", "replace")


def normalized(text: str) -> str:
    """Do for a text that a caller hands us what `decode` does for a file, and make it valid Unicode."""
    return readable(decode(encode(text))).replace("\r", "\n")


def printable(text: str) -> str:
    """Return a text without terminal escapes, control characters or anything else that a person cannot see."""
    if "\x1b" in text:
        text = _ESCAPE_SEQUENCE.sub("", text)
    text = readable(text).translate(_CONTROLS)
    return text if text.isascii() else _INVISIBLE.sub(_if_needed, text)


def _if_needed(run: re.Match[str]) -> str:
    """Keep a run of invisible characters only where a script or an emoji is spelled with it."""
    before, after = run.string[max(run.start() - 1, 0) : run.start()], run.string[run.end() : run.end() + 1]
    is_shaping = _SHAPING.fullmatch(run[0]) and (not before.isascii() or after == "\N{COMBINING ENCLOSING KEYCAP}")
    is_flag = before == "\N{WAVING BLACK FLAG}" and run[0] in _FLAG_TAGS
    return run[0] if is_shaping or is_flag else ""


def split_lines(text: str) -> list[str]:
    """Split a text into lines with their endings, as git does. `str.splitlines` also breaks at form feeds."""
    *whole, last = text.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, last] if last else lines


def with_final_newline(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    line = one_line(text)
    if len(line) <= limit:
        return line
    cut = line[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[limit // 2 :] else cut) + "…"


def gist(text: str) -> str:
    """Reduce a text to what it has in common with any other that says the same."""
    return one_line(text).strip("*.").casefold()


def short_hash(text: str) -> str:
    return f"{crc32(encode(text)):08x}"


def slug(text: str, limit: int = 60) -> str:
    """Reduce a text to lower-case ASCII words joined by hyphens, which every file system takes."""
    plain = normalize("NFKD", text[: limit * 4]).encode("ascii", "ignore").decode().lower()
    joined = "-".join("".join(char if char.isalnum() else " " for char in plain).split())
    return joined if len(joined) <= limit else joined[: limit + 1].rpartition("-")[0] or joined[:limit]


def byte_size(text: str) -> int:
    return len(encode(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    """List the first names, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def segment(text: str) -> str:
    """Make a word of each Chinese, Japanese, Korean and Thai character. A run of them is searched for as a phrase."""
    return text if text.isascii() else _UNSPACED_SCRIPT.sub(rf"{WORD_BREAK}\g<0>{WORD_BREAK}", text)


def words_of(text: str) -> list[str]:
    """Split a text into its words, in lower case."""
    return _WORD.findall(segment(text).lower())


def fence_ends(lines: list[str]) -> dict[int, int]:
    """Return, for each line that opens a fence at the margin, the line that closes it.

    An unclosed fence is plain text.
    """
    fences = [
        (at, match[1] or match[2]) for at, line in enumerate(lines) if line[0] in "`~" and (match := _FENCE.match(line))
    ]
    ends: dict[int, int] = {}
    unclosed: dict[str, int] = {}  # the shortest fence of each kind for which the search has failed already
    resume = 0
    for index, (at, fence) in enumerate(fences):
        if at < resume or len(fence) >= unclosed.get(fence[0], len(fence) + 1):
            continue
        later = (fences[other] for other in range(index + 1, len(fences)))
        end = next((line for line, mark in later if mark.startswith(fence) and lines[line].strip() == mark), None)
        if end is None:
            unclosed[fence[0]] = len(fence)
        else:
            ends[at], resume = end, end + 1
    return ends


def fenced_lines(lines: list[str]) -> set[int]:
    """Return the positions of the lines of fenced code, with its fences. These may be indented."""
    ends = fence_ends([f"{line.strip()}\n" for line in lines])
    return {at for start, end in ends.items() for at in range(start, end + 1)}
