"""Reading a commit: its trailers, the revert that it may be, and the reasons in its body."""

from collections import Counter
from collections.abc import Iterator

from backlog_memory.backlog.settings import Settings
from backlog_memory.base import clock
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import STOP_WORDS, one_line, short_hash, shorten
from backlog_memory.git import log
from backlog_memory.git.repo import Repo, is_commit_id, short_commit
from backlog_memory.notes import kinds, picker, prose
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.message import Message, Trailers, bare, parse, revert_in, without_host_words
from backlog_memory.notes.note import Contents, Link, Note, canonical, links_from
from backlog_memory.notes.picker import MAX_SENTENCES, Picker, needs_previous_sentence, shipped_model
from backlog_memory.notes.prose import Sentence

_NOTE_CHARS = 500
_SUBJECT_CHARS = 120
_SENTENCES_FOR_LINES, _CHARS_FOR_LINES = 4, 600
_LEAST_FOR_LINES = 0.1  # below this, a sentence only fills the room
_SURE_ENOUGH_TO_ADD = 0.62  # once a commit has one reason, a further sentence only lengthens its note
_RECORD_IDS = ("record-id", "lore-id")
_OURS = regex(rf"(?im)^[ \t]*(?:{'|'.join(kinds.TRAILERS)}|supersedes):")
_RECORD_ID = regex(rf"(?im)^[ \t]*(?:{'|'.join(_RECORD_IDS)}):[ \t]+(.*\S)")
_REJECTS = regex(r"(?im)^[ \t]*(?:rejected|ruled-out):")
_PASTED = regex(r"(?m)(?:(?<=\n\n)|(?<=:\n))(?:(?: {4}|\t)(?![-*] ).*\n?)+")
_QUOTED = regex(
    r"(?ims)<!--[^>]*(?:auto-generated (?:comment|description)|_SUMMARY\b).*?(?:<!-- *(?:end|/)[^>]*-->|\Z)"
    r"|^#+ Summary by \w.*"  # a bot's part
    r"|<!--.*?(?:-->|\Z)|^\[(?://|comment)\]: [^\n]*"  # a template's comment
    r"|^-+ ?(?:Original|Forwarded) Message ?-+$.*"
    r"|<(?:img|video|br|hr)\b[^<>]*>|~~[^~]{1,400}~~"  # a picture, and what the writer struck out
    r"|^[ \t]*[-*] \[[ x]\][^\n]*(?:\n(?![\s*-])[^\n]+)*|^\[[^]\n]+\]: \S+"  # a checklist, and a link's address
    r"|^[ \t]*<(details|blockquote|table|ul|ol|p|div|pre|sup|sub|a|h\d)\b.*?(?:</\1>(?!(?:(?!<\1\b).)*</\1>)|\Z)"
    r"|^[ \t]*>[^\n]*|^-- ?\n(?:[^\n]+\n?){0,4}\Z"  # a quoted message, and a mail's signature
    r"|^(?-i:(?![ \t(]*[a-z]))[\W_]{0,8}"  # a tool's signature, unless it goes on with a wrapped sentence
    r"(?:this (?:\w+ ){0,2}was )?(?:written|generated|created|authored|made) (?:by|with) [^\n]*"
)
# No sentence ends here: after a comma or a small word, or at the end of a full line.
_WRAPPED = regex(rf"(?m)(^.{{50,}}[a-z]|,| (?:{'|'.join(sorted(STOP_WORDS))}))\n(?![\s#|]|[-*+•]+\s|```|\d+[.)]\s)")
_BOT = regex(r"(?i)\[bot\]|\bbot$|_bot(?:_|$)|\b(?:dependabot|renovate|github[- ]actions?)\b")


def is_bot(author: str) -> bool:
    """Tell by its author's name that a program wrote a message, whose prose is then nobody's reason."""
    return bool(_BOT.search(author))


def may_hold_trailers(message: str) -> bool:
    return "\n" in message.rstrip() and bool(_OURS.search(message))


def read(commit_id: str, message: str, date: str = "", settings: Settings | None = None, undone: str = "") -> Contents:
    """Read a message. Each trailer is a passage, and so is all of the prose. Without settings nothing is inferred.

    `undone` is the subject of the commit that it reverts, for a message that does not quote that.
    """
    commit, parsed = short_commit(commit_id), parse(message)
    found = {note.ref: note for block in parsed.blocks for note in _notes_in(block, commit, date)}
    notes = [note._replace(home=commit_id, passage=at) for at, note in enumerate(found.values())]
    passages = [*(note.text for note in notes), parsed.prose]
    blank = Note("", "decision", "", "commit", "", date, home=commit_id, passage=len(notes), aliases=(commit,))
    if revert := revert_in(message):
        what = revert.first_subject or bare(undone) or f"What “{_title(parsed)}” took back"
        notes += [] if revert.restores else [_rejection(blank, what, parsed, settings)]
    elif settings and (reasons := _reasons(parsed, settings)):
        # A squash keeps only the sentences, so a retirement knows the note by those too.
        aliases = (commit, *(f"{commit}#{short_hash(sentence)}" for sentence in reasons[0]))
        note = blank._replace(ref=_ref(commit, parsed), text=f"{_title(parsed)} — {' '.join(reasons[0])}")
        notes.append(note._replace(inferred=True, strength=reasons[1], aliases=aliases))
    return Contents(commit, parsed.subject, passages, notes)


def facets(commit_id: str, message: str) -> list[tuple[str, str]]:
    """List what a commit's written notes may be looked up by, besides its hash and its files."""
    found = [("cited", anchor.path) for anchor in citations(message.partition("\n")[2])]
    found += [("name", canonical(name)) for name in _RECORD_ID.findall(message)]
    notes = read(commit_id, message).notes
    found += [("digest", note.ref.partition("#")[2]) for note in notes]
    found += [("approach", name) for name in map(kinds.approach_name, notes) if name and _REJECTS.search(message)]
    if revert := revert_in(message):
        found += [
            ("reverts", name) for name in [*map(short_commit, revert.commits), *revert.requests, revert.subject] if name
        ]
    return found + [("ends", link.packed) for link in links(commit_id, message)]


def notes_named(repo: Repo | None, name: str, settings: Settings) -> list[Note]:
    """Ask git for the notes that a ref or a hash names, in any commit that the clone has."""
    wanted = canonical(name)
    owner = wanted.partition("#")[0]
    commit_id = repo.commit_id(owner) if repo and is_commit_id(owner) else None
    commits = log.read(repo, "-s", "-1", commit_id) if repo and commit_id else []
    return [note for one in commits for note in read(one.id, one.message, "", settings).notes if note.is_named(wanted)]


def links(commit_id: str, message: str) -> list[Link]:
    """List all that a commit supersedes, which it can do without giving a note of its own."""
    if "supersedes:" not in message.lower():
        return []
    by_note = {link.name: link for note in read(commit_id, message).notes for link in links_from(note)}
    names = (canonical(name) for block in parse(message).blocks for name in _superseded_by(block))
    return [by_note.get(name, Link(name, short_commit(commit_id))) for name in dict.fromkeys(names)]


def sentences_of(parsed: Message) -> list[Sentence]:
    """Split a message's prose into sentences, without what it only quotes or is indented as pasted output."""
    own = _WRAPPED.sub(r"\1 ", _QUOTED.sub("\n", _PASTED.sub("\n", parsed.prose)))
    return prose.sentences_in(prose.paragraphs([(0, own)]))


def for_lines(note: Note, message: str, code: str) -> Note:
    """Quote a commit's inferred note anew: the likeliest reasons, and those that share rare words with some code."""
    title, words = _title(parsed := parse(message)), set(kinds.keywords(code))
    sentences = _beyond_the_title(parsed)[:MAX_SENTENCES]
    chances = shipped_model().chances(sentences, [picker.sentence_features(one, "commit") for one in sentences])
    # A sentence that a project's own cue picked may be quoted, whatever the model makes of it.
    chances = [
        max(chance, _LEAST_FOR_LINES * (one.text in note.text)) for one, chance in zip(sentences, chances, strict=True)
    ]
    shared = [words.intersection(kinds.keywords(one.text)) for one in sentences]
    counts = Counter(word for own in shared for word in own)
    # Shared words raise a likely reason above the others, but make none of a sentence that is plainly no reason.
    rarities = (min(sum(1 / counts[word] for word in own), 3) for own in shared)
    scores = [chance * (1 + 2 * rarity) for chance, rarity in zip(chances, rarities, strict=True)]
    kept: list[int] = []
    for at in sorted(range(len(sentences)), key=lambda at: -scores[at]):
        fits = sum(len(sentences[one].text) for one in (*kept, at)) <= _CHARS_FOR_LINES
        if fits and len(kept) < _SENTENCES_FOR_LINES and scores[at] >= _LEAST_FOR_LINES:
            kept.append(at)
    return note._replace(text=f"{title} — {' '.join(closed(sentences[at].text) for at in sorted(kept))}")


def closed(sentence: str) -> str:
    """Give an item of a list the full stop that parts it from the next."""
    return sentence if sentence[-1] in ".!?:;" else f"{sentence}."


def _ref(commit: str, parsed: Message) -> str:
    """Name the note that a message's prose makes. It outlasts a better picker, and is still known after a rebase."""
    return f"{commit}#{short_hash(parsed.identity)}"


def _title(parsed: Message) -> str:
    """Return the subject. A hosting site's merge has the real one in its first paragraph."""
    is_merge = parsed.subject.startswith("Merge pull request") and parsed.prose.strip()
    subject = parsed.prose.strip().partition("\n")[0] if is_merge else parsed.subject
    return shorten(bare(subject), _SUBJECT_CHARS)


def _beyond_the_title(parsed: Message) -> list[Sentence]:
    title = _title(parsed).removesuffix("…")
    return [one for one in sentences_of(parsed) if not one.text.startswith(title)]


def _reasons(parsed: Message, settings: Settings) -> tuple[list[str], float] | None:
    """Return the likeliest reasons that fit the length, in their order, and the score of the likeliest."""
    if not (settings.inferred_notes and parsed.prose.strip()):
        return None
    title, sentences = _title(parsed), _beyond_the_title(parsed)
    picked, kept = sorted(Picker(settings).pick(sentences, "commit"), key=lambda one: -one.chance), set[int]()
    room = _NOTE_CHARS - min(len(title), 60)
    for reason in picked[:1] + [one for one in picked[1:] if one.chance >= _SURE_ENOUGH_TO_ADD]:
        # The subject stands before the first sentence of a paragraph.
        needs_more = sentences[reason.at].position and needs_previous_sentence(sentences[reason.at].text)
        wanted = kept | {reason.at, reason.at - 1 if needs_more else reason.at}
        if sum(len(sentences[at].text) + 1 for at in wanted) <= room:
            kept = wanted
    if not picked or not (kept or len(sentences[picked[0].at].text) <= _NOTE_CHARS):
        return None
    texts = [sentences[at].text for at in sorted(kept or [picked[0].at])]
    return list(map(closed, texts)), picked[0].chance


def _rejection(blank: Note, subject: str, parsed: Message, settings: Settings | None) -> Note:
    """Make a revert's note. Whatever its writer added to git's own words is the reason."""
    ref = _ref(short_commit(blank.home), parsed)
    parsed = parsed._replace(prose=without_host_words(_QUOTED.sub("", parsed.prose)))
    why = one_line(parsed.prose)
    if len(why) > _NOTE_CHARS - _SUBJECT_CHARS:
        picked = _reasons(parsed, settings) if settings else None
        why = " ".join(picked[0] if picked else [one.text for one in sentences_of(parsed)[:2]])
    text = f"{subject} — reverted{f': {why}' if why else ''}"
    return blank._replace(ref=ref, kind="rejected", text=text, strength=1.0 if why else 0.5, is_revert=True)


def _notes_in(block: Trailers, commit: str, date: str) -> Iterator[Note]:
    aliases = (commit, *(value for key, value in block if key in _RECORD_IDS))
    expiry = next((clock.parse(value) for key, value in block if key == "expires"), None)
    replaced, expires = tuple(_superseded_by(block)), clock.iso(expiry)[:10] if expiry else ""
    for key, value in block:
        if kind := kinds.TRAILERS.get(key):
            text = value.replace(" | ", " — ", 1) if kind == "rejected" else value
            note = Note(f"{commit}#{short_hash(value)}", kind, text, "commit", "", date, tuple(citations(text)))
            yield note._replace(supersedes=replaced, aliases=aliases, expires=expires)


def _superseded_by(block: Trailers) -> list[str]:
    """List the names that a block supersedes.

    A name may be followed by a remark, as in `Supersedes: 1a2b3c4 (the first try)`.
    """
    listed = (item for key, value in block if key == "supersedes" for item in value.split(","))
    return [item.split()[0].strip("`.") for item in listed if item.strip()]
