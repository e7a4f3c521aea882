"""What a commit's message yields: trailers, a revert, and the reasons in its prose."""

import pytest

from backlog_memory.backlog.settings import Settings
from backlog_memory.notes import from_commit, message, picker

COMMIT = "1a2b3c4" + "0" * 33
CAUSE = "The proxy dropped any request over ten megabytes, so large scans were silently lost."


def read(text, **settings):
    return from_commit.read(COMMIT, text, "", Settings(**settings)).notes


@pytest.mark.parametrize(
    "body",
    [
        CAUSE,
        f"{CAUSE}\n\nTested with the full suite.\n\nFixes #12\nSigned-off-by: T <t@example.com>",
        CAUSE.replace("so ", "so\r\n"),
        f"* Add the uploader\n\n* Send chunks\n\n{CAUSE}\n\n* Update the docs",
    ],
)
def test_a_reason_is_quoted_under_its_subject(body):
    (note,) = read(f"Upload in chunks (#7)\n\n{body}")
    assert (note.text, note.inferred) == (f"Upload in chunks — {CAUSE}", True)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        (f"Merge pull request #4 from a/b\n\nUpload in chunks\n\n{CAUSE}", "Upload in chunks"),
        (
            f"Squashed commit of the following:\n\ncommit {COMMIT}\nAuthor: T <t@example.com>\n\n"
            f"    Chunk\n\n    {CAUSE}",
            "Squashed commit of the following:",
        ),
    ],
)
def test_merges_and_squashes_are_read_too(text, subject):
    assert [note.text for note in read(text)] == [f"{subject} — {CAUSE}"]


@pytest.mark.parametrize(
    "body",
    [
        "- Added a form component\n- Updated the styles for consistency\n- Added unit tests",
        "Ran the suite: 212 passed, 0 failed. Lint and types are clean.",
        "It printed:\n\n    error: the request failed because the socket was closed\n    error: would not retry",
        "```\nThe request failed because the socket was closed.\n```",
    ],
)
def test_a_list_of_changes_a_test_report_and_a_log_are_no_reasons(body):
    assert read(f"Add the form\n\n{body}") == []


def test_a_sentence_that_leans_on_the_one_before_brings_it_along():
    first, second = "Poll every second.", "That is needed because inotify drops events on network mounts."
    assert read(f"Watch\n\nAdd a flag. {first} {second}")[0].text == f"Watch — {first} {second}"


def test_a_long_message_gives_whole_sentences_in_about_500_characters():
    (note,) = read("Upload\n\n" + " ".join(CAUSE.replace("ten", f"{count}") for count in range(20)))
    assert 400 < len(note.text) < 520 and note.text.endswith("lost.")


def test_the_ref_does_not_depend_on_what_was_picked():
    text = f"Upload\n\n{CAUSE}\n\nGenau vier Teile, weil es passt."
    plain, cued = read(text)[0], read(text, cues={"decision": ["weil"]})[0]
    assert plain.ref == cued.ref and plain.text != cued.text


def test_with_the_picker_off_only_what_was_written_is_left():
    assert [note.text for note in read(f"Up\n\n{CAUSE}\n\nLimit: one at a time", inferred_notes=False)] == [
        "one at a time"
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("The log said:\n\nWARN: pool exhausted after 30s\n\nDone.", []),
        ("WARN: pool exhausted\nERROR: request failed", []),
        ("The defaults are now:\n\nlimit: 250\noffset: 0", []),
        ("```\nLimit: in a fence\n```", []),
        ("limit: one writer at a time", ["one writer at a time"]),
        ("WARN: never call it twice", ["never call it twice"]),
        ("Keep in mind:\n\nLimit: 250", ["250"]),
    ],
)
def test_a_pasted_log_or_setting_is_no_trailer(body, expected):
    assert [note.text for note in read(f"Page\n\n{body}") if not note.inferred] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'Revert "Cache"\n\nThis reverts commit {COMMIT}.', ([COMMIT], "Cache", False)),
        ('Revert "Cache (#3)" (#4)\n\nReverts a/b#3', ([], "Cache", False)),
        (f"Drop the cache\n\nThis reverts commit {COMMIT[:9]}.", ([COMMIT[:9]], "", False)),
        ('Revert "Revert "Cache""', ([], 'Revert "Cache"', True)),
        ('Reapply "Cache"', ([], "Cache", True)),
        ('Revert "Reapply "Cache""', ([], 'Reapply "Cache"', False)),
        ("Revert to the old colours", None),
        (f'Add a cache (#5)\n\n* Try\n\n* Revert "Try"\n\nThis reverts commit {COMMIT}.', None),
    ],
)
def test_what_counts_as_a_revert(text, expected):
    found = message.revert_in(text)
    assert (found and (found.commits, found.subject, found.restores)) == expected


def test_the_weights_favour_a_cause_over_a_report():
    model = picker.shipped_model()
    assert model.own["BECAUSE"] > 0 > model.own["^ add"]


def test_a_sentence_runs_on_into_a_link_that_was_wrapped_early():
    body = "The old crate fails on musl, which I hit when trying to\n[build it on a small router][router]."
    assert [one.text for one in from_commit.sentences_of(message.parse(f"Switch\n\n{body}"))] == [
        " ".join(body.split())
    ]


@pytest.mark.parametrize(
    "other",
    [
        '<img width="20" alt="It failed because the socket was closed" src="a.png" />',
        "~~This is needed because the socket\nwas closed too early.~~",
        "- [x] Any testing that was done is described, and so is the cause,\nbecause otherwise nobody could repeat it.",
        "[fix]: https://example.com/because/it/would/fail/otherwise",
        "Preview: see it.",
        "<!-- This is an auto-generated comment -->\nIt failed because the socket closed.\n<!-- end of comment -->",
        "## Summary by Sourcery\n\nIt failed because the socket closed.",
        "[//]: # (Say why, because otherwise nobody will know.)",
        "-----Original Message-----\nIt failed because the socket closed.",
    ],
)
def test_what_a_pull_requests_form_leaves_in_a_message_is_not_quoted(other):
    (note,) = read(message := f"Upload in chunks\n\n{CAUSE}\n\n{other}")
    assert note.text == from_commit.for_lines(note, message, "pass").text == f"Upload in chunks — {CAUSE}"


def test_a_sentence_that_a_cue_picked_is_quoted_for_its_lines_too():
    text = "Sperre teilen\n\nNeue Sperre je Konto, weil Leser warten."
    (note,) = from_commit.read(COMMIT, text, "", Settings(cues={"decision": ("weil",)})).notes
    assert from_commit.for_lines(note, text, "pass").text == "Sperre teilen — Neue Sperre je Konto, weil Leser warten."


def test_shared_words_make_no_reason_of_a_link():
    (note,) = read(text := f"Upload in chunks\n\n{CAUSE}\n\nPreview: https://chunk-size.example.org")
    assert from_commit.for_lines(note, text, "chunk_size = preview()").text == f"Upload in chunks — {CAUSE}"


def test_a_bot_is_known_by_its_name():
    names = ["dependabot[bot]", "Mend Renovate", "GitHub Action", "project_12_bot_ab12", "Abbot", "Robotham"]
    assert list(map(from_commit.is_bot, names)) == [True, True, True, True, False, False]


@pytest.mark.parametrize("words", ["in the U.S. West", "for approx. 3 hours", "on a proxy, eg. Squid", "w.r.t. Redis"])
def test_a_sentence_is_not_cut_at_an_abbreviation(words):
    sentence = f"Uploads failed {words} because the socket closed too early."
    assert [note.text for note in read(f"Upload in chunks\n\n{sentence}")] == [f"Upload in chunks — {sentence}"]


def test_a_templates_comment_about_generated_files_hides_nothing_after_it():
    (note,) = read(f"Upload in chunks\n\n<!-- Leave the auto-generated files alone -->\n\n{CAUSE}")
    assert note.text == f"Upload in chunks — {CAUSE}"


@pytest.mark.parametrize(
    "opening",
    ["generated by", "created by", f"commit {COMMIT} gave to", "--keep-alive gave to", "HTTPClientPool gave to"],
)
def test_a_wrapped_sentence_is_quoted_whole_however_its_next_line_opens(opening):
    lines = ["Uploads failed because the server rejected every header", f"{opening} the old proxy, which is too long."]
    (note,) = read("Upload in chunks\n\n" + "\n".join(lines))
    assert note.text == f"Upload in chunks — {' '.join(lines)}"


def test_a_ref_does_not_depend_on_a_line_that_opens_like_a_signature():
    assert read(f"Upload\n\n{CAUSE} It was\ngenerated by hand.")[0].ref == read(f"Upload\n\n{CAUSE} It was")[0].ref
