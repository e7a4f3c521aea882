"""Keys between BEGIN and END lines: the whole block is the value, however it is indented, quoted or marked."""

from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate

_OPENING = regex(r"-{0,5} ?BEGIN (?:[A-Z0-9]{2,12} ){0,2}PRIVATE KEY(?: BLOCK)? ?-{0,5}|PuTTY-User-Key-File-\d: \S+")
_PUBLIC_OPENING = regex(
    r"BEGIN (?:[A-Z0-9]{2,12} ){0,2}(?:PUBLIC KEY|CERTIFICATE|SIGNATURE|CRL|PARAMETERS|PKCS7)(?: [A-Z]{5,7})? ?-{3,5}"
)
_LONGEST_BLOCK = 32_000
_GAP = r"(?:\n[+-](?=[A-Za-z0-9+/]{16})|[\s>\"',]){0,80}"
_BODY_LINE = regex(rf"{_GAP}(?:[A-Z][A-Za-z-]{{2,20}}: [^\n]{{1,100}}|([A-Za-z0-9+/]{{16,}}=*))")
_CLOSING = regex(rf"{_GAP}((?:[A-Za-z0-9+/=]{{1,16}}{_GAP}){{0,2}}?)-{{3,5}} ?END [A-Z0-9 ]{{11,40}}-{{0,5}}")
_PROSE = regex(r"\b[A-Za-z_]{2,15}[ :=]")
_LINE_LEAD = regex(r"[\s>*\d:-]*")


def private_keys(passage: Passage) -> Iterator[Span]:
    text, position = passage.text, 0
    while opening := _OPENING.search(text, position):
        position, has_body = opening.end(), False
        while line := _BODY_LINE.match(text, position):
            position = line.end()
            has_body = has_body or (line[1] is not None and not values.is_stand_in(line[1]))
        if closing := _CLOSING.match(text, position):
            position = closing.end()
            has_body = has_body or (bool(closing[1]) and not values.is_stand_in(closing[1]))
        # An opening line by itself is a paste that was cut short. Inside a sentence it is only a mention.
        found = Candidate(passage, *opening.span())
        alone = _LINE_LEAD.fullmatch(found.before()) and not found.after().strip()
        if has_body or (alone and not text[position : position + 200].strip()):
            yield Span("private-key", opening.start(), position)


def is_in_public_block(found: Candidate) -> bool:
    """Tell whether a word stands in a block that is meant to be public.

    The lines of public keys, certificates and signatures are as random as any secret.
    """
    text = found.passage.text
    at = text.rfind("BEGIN ", max(0, found.start - _LONGEST_BLOCK), found.start)
    if at < 0 or not _PUBLIC_OPENING.match(text, at) or text.find("-END ", at, found.start) >= 0:
        return False
    return not _PROSE.search(found.before().rpartition("-----")[2])  # or else the block was cut short
