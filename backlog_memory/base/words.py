"""The words of a text, as search and relevance compare them. Stemming is left to SQLite: see `index.fulltext`."""

from backlog_memory.base.lazy import regex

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


def segment(text: str) -> str:
    """Make a word of each Chinese, Japanese, Korean and Thai character. A run of them is searched for as a phrase."""
    return text if text.isascii() else _UNSPACED_SCRIPT.sub(rf"{WORD_BREAK}\g<0>{WORD_BREAK}", text)


def words_of(text: str) -> list[str]:
    """Split a text into its words, in lower case."""
    return _WORD.findall(segment(text).lower())
