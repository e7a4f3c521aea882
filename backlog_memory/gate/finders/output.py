"""What tools print beside a telling word that is no secret: digests, symbols, test names, cache keys, cut values."""

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.randomness import LONGEST_JUDGED
from backlog_memory.gate.finders.rule import Candidate

# Words that say by their own syntax what they are. Each is anchored, so a search of a window stays cheap.
_MACHINE_WORD = regex(
    r"""(?x)
      (?<![\w-])(?:h1|(?i:sha-?\d{1,3}|md5|blake[23]\w?))(?:[:=-]|//)[\w+/-]{20,}=*    # a digest, by its algorithm
    | \b(?:SHA[\d/-]{1,7}|MD5|BLAKE2\w)\ ?\([^()]{1,100}\)\ ?=\ [0-9a-f]{32,}          # the digest of a file
    | ^[0-9a-f]{32,128}(?=\ [ *][\w/-]*[./]\w)                                         # or a row of them
    | (?<![\w:])(?:\w+(?:::[\w{}<>]+){2,}|[A-Za-z_]{3,}::[A-Za-z_]{3}\w*)              # a symbol
    | \b_{1,2}(?:Z[A-Z][A-Za-z]{0,8}\d|R[INMXY](?=\w{0,80}?Cs[^\W_]{8,12}_\d))[\w$.]+  # as C++ and Rust mangle it
    | (?<![\w./$@:-])(?:[a-z_]+:)?[\w./$-]+\.[a-z]{1,5}(?::\d{1,6}){4}(?::\w+)?         # a symbol's range in a file
    | \+?(?:%[A-Za-z][-:/_T]?){3,}Z?                                                   # a format of dates
    | (?<![\w./$@-])[\w./$-]+\.[a-z]{1,5}:\d{1,6}(?::\d+)?(?![\w@])\)?                 # a place in a source file
    | (?<![\w.-])(?:\.{0,2}/)?(?:[\w.-]+/)+[\w.-]+:\d{1,6}:                            # where grep found a line
    | (?:\#<[\w:]{1,60}|\b[A-Z]{4,6}\(|\b)0x0{0,8}[0-9A-Fa-f]{8,12}\b                  # a pointer, a status
    | \b0x[0-9a-f]{1,8}\(%[\w%,]+\)                                                    # an instruction's operand
    | (?:\[+[A-Z]|(?<![\w.$])(?:[a-z]\w*\.){2,}[A-Z][\w$]*|\b[\w$]*(?:Secret|Token|Key)\d?)
      @(?=\d*[a-f]|\d{8})[0-9a-f]{6,8}\b                                               # a Java object
    | ^[\w.-]+@[\w.-]+:[~/][\w./-]*[$\#] | ^[a-z][\w()-]*>$                            # the prompt of a shell
    | (?<=[>}\]])@[\w<{$][\w./:<>{}\[\]?=-]+                                           # the host after a placeholder
    | (?<![\w.:])(?:\d:|npm:)?[~^]?\d\d?\.\d{1,3}[.+~-][\w.+~-]+(?:\([@\w][\w@/.()-]+)?  # a package's version
    | \bGHSA(?:-\w{4}){3}\b                                                            # an advisory
    | (?<![\w./-])(?:[\w./-]+\.py::[\w:.\[\]-]+|(?:[a-z]+/){2,}\w+-[0-9a-f]{16}\b)      # a test's id, or its binary
    | \b(?:image:|FROM|pull|push)\ [\w./-]+:[0-9a-f]{7,40}\b                           # an image's tag
    """
)
# What may cling to such a word: the name of an argument before it, and marks or a plain word after it.
_LEFT_OVER = regex(r"(?:[a-z][A-Za-z_]*=)?\W{0,2}\n\W{0,3}(?:[a-z]+\W?)?")
_VERDICT = regex(r"(--- )?(?<![\w.-])X?PASS\]?(?::| -)? +$")
_TEST_NAME = regex(
    r"(?:[Tt]est|Example|Fuzz|Benchmark)[A-Z_].*|.*(?:Tests?|Spec)\b.*|(?![a-z-]+$)[a-z0-9]+(?:[_./-][a-z0-9]+)+"
)
_OTHER_VERDICT = regex(r"\b(?:X?PASS|X?FAIL|SKIP)\b|\(\d[\d.]* ?m?s\)")
_BARE_KEY = regex(r"(?i)(\w*)[ _-]?keys?\W{1,4}$|\bcache\b.* at $")
_SECRET_KINDS = ("api", "access", "secret", "private", "master", "encryption", "signing", "auth", "account", "license")
_CACHE_EVENT = regex(r"(?i)^(?=.*cach).*\b(?:hit|miss|restor|sav|found|result|entry|evict|reserv|invalidat|get)")
_COMPOSED_KEY = regex(
    r"(?i)(?!.*(?<![a-z])(?:live|prod|api|sk|secret|token|key)[-_:])"
    r"(?:[a-z]{2,20}[:/]|npm-|[a-z][\w.]{0,19}-[a-z][\w.]{1,19}-)(?:[\w.]{1,20}[-:/])*[0-9a-f]{16,}(?:\.\w+)?"
)
_ELLIPSIS = ("...", "…", "[...]", "[…]")
_SHORTEST_WHOLE_TOKEN = 32


def is_tool_output(passage: Passage, span: Span) -> bool:
    """Tell whether a value that only its surroundings make a secret is something else that tools print there."""
    if span.end - span.start > LONGEST_JUDGED:
        return False
    found = Candidate(passage, span.start, span.end)
    if _is_machine_word(found) or _is_shortened(found, span.kind):
        return True
    return _is_test_name(found) if span.kind == "password" else _is_cache_key(found)


def _is_machine_word(found: Candidate) -> bool:
    before = found.before(120).lstrip()
    start, end = len(before), len(before) + len(found.value)
    line = before + found.value + found.after().rstrip()
    words = (word for word in _MACHINE_WORD.finditer(line) if word.start() < end and start < word.end())
    return any(_LEFT_OVER.fullmatch(f"{line[start : word.start()]}\n{line[word.end() : end]}") for word in words)


def _is_test_name(found: Candidate) -> bool:
    """Tell whether a value follows `PASS` as the verdict of a test, and not as the line after `USER`."""
    verdict = _VERDICT.search(found.before())
    above = found.passage.line_above(found.start)
    if verdict is None or "USER" in f"{above} {found.before()}".upper().replace(":", " ").split():
        return False
    return bool(verdict[1] or _TEST_NAME.fullmatch(found.value) or _OTHER_VERDICT.search(f"{above} {found.after()}"))


def _is_cache_key(found: Candidate) -> bool:
    """Tell whether a key that nothing calls secret is one to look things up by."""
    before = found.before(120)
    key = _BARE_KEY.search(before[-48:])
    if key is None or (key[1] or "").lower().endswith(_SECRET_KINDS) or "_" in key[0]:
        return False
    return bool(_CACHE_EVENT.match(before) or _COMPOSED_KEY.fullmatch(found.value))


def _is_shortened(found: Candidate, kind: str) -> bool:
    """Tell whether too little of a token is left to use. After a password, the dots may be the sentence's."""
    value, after = found.value, found.after(5)
    if value.startswith("eyJ") and value.count(".") < 2:
        return after.startswith((*_ELLIPSIS, ".<", ".{", ".*"))
    is_cut = after.startswith(_ELLIPSIS) or (".." in value and value.replace("..", "").isalnum())
    return is_cut and "password" not in kind and len(value) < _SHORTEST_WHOLE_TOKEN
