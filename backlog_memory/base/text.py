"""Bytes to text and back without loss, and small helpers for text."""

import re
from binascii import crc32

from backlog_memory.base.lazy import regex

BOM = "\ufeff"

_WIDE_BOMS = {
    b"\xff\xfe\0\0": "utf-32-le",
    b"\0\0\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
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


def encoding_of(data: bytes) -> str:
    encoding = _apparent_encoding(data)
    try:
        return encoding if encoding == "utf-8" or data.decode(encoding, "surrogatepass") else "utf-8"
    except UnicodeDecodeError:
        return "utf-8"


def _apparent_encoding(data: bytes) -> str:
    for bom, encoding in _WIDE_BOMS.items():
        if data.startswith(bom):
            return encoding
    head = data[:400]
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high.count(0) * 2 > len(high) and low.count(0) * 10 <= len(low):
            return encoding
    return "utf-8"


def _ends_lines_with_cr(data: bytes) -> bool:
    return b"\r" in data and b"\n" not in data


def decode(data: bytes) -> str:
    """Read any bytes as text. A BOM stays, invalid UTF-8 survives as surrogates, and CR-only line endings become LF."""
    encoding = encoding_of(data)
    if encoding != "utf-8":
        return data.decode(encoding, "surrogatepass")
    return (data.replace(b"\r", b"\n") if _ends_lines_with_cr(data) else data).decode("utf-8", "surrogateescape")


def encode(text: str, like: bytes = b"") -> bytes:
    """Turn text back into bytes, in the encoding that the bytes `like` have."""
    encoding = encoding_of(like) if like else "utf-8"
    if encoding != "utf-8":
        return text.encode(encoding, "surrogatepass")
    try:
        data = text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        data = text.encode("utf-8", "replace")
    return data.replace(b"\n", b"\r") if _ends_lines_with_cr(like) else data


def readable(text: str) -> str:
    """Make a text valid Unicode. Bytes that were not UTF-8 are most often Windows-1252."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        strays = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
        # In an ASCII locale, even valid UTF-8 arrives from the command line as stray bytes.
        return encode(text).decode("utf-8", "surrogateescape").translate(strays).encode("utf-8", "replace").decode()
    return text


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
    """Split a text into lines with their endings, counted as git counts them: `str.splitlines` also breaks at form
    feeds.
    """
    *whole, last = text.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, last] if last else lines


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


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
    from unicodedata import normalize

    plain = normalize("NFKD", text[: limit * 4]).encode("ascii", "ignore").decode().lower()
    joined = "-".join("".join(char if char.isalnum() else " " for char in plain).split())
    return joined if len(joined) <= limit else joined[: limit + 1].rpartition("-")[0] or joined[:limit]


def byte_size(text: str) -> int:
    return len(encode(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
