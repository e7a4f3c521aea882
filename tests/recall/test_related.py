"""Which texts and tasks are about the same subject as a task."""

import pytest

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.recall import related
from backlog_memory.recall.related import RelatedTasks, Subject, Text, Vocabulary
from tests.scratch import memory_text
from tests.steps import ask

TASK = Text("Throttle tenant upload traffic", "A token bucket for x and 500 bursts.", ("billing",))


def about(repo, question, task=TASK):
    return ask(repo, lambda index: question(Subject(Vocabulary(index), task)))


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (Text("Throttled uploads"), ["throttle", "upload"]),
        (Text("Uploads"), ["upload"]),
        (Text("Upload avatar"), None),
        (Text("Token bucket"), ["token", "bucket"]),
        (Text("Token bucket sizing"), None),
        (Text("Upload token bucket sizing avatar"), ["upload", "token", "bucket"]),
        (Text("Upload token avatar picture crop"), None),
        (Text("Token bucket bursts tenant"), ["tenant", "token", "bucket"]),
        (Text("Avatar", "Throttle tenant uploads."), ["throttle", "tenant", "upload"]),
        (Text("Avatar", "Throttle uploads."), None),
        (Text("Avatar", "A token bucket for bursts."), None),
        (Text("Avatar", tags=("billing",)), ["billing"]),
        (Text("Avatar", tags=("bucket",)), None),
        (Text("x 500"), None),
    ],
)
def test_a_text_matches_if_one_title_is_largely_about_what_the_other_says(bare, other, words):
    match = about(bare, lambda subject: subject.match(other))
    assert (match and match.words) == words


@pytest.mark.parametrize(
    ("title", "likeness"),
    [("Throttle tenant upload traffic", 1.0), ("Uploads", 0.5), ("Upload avatar", None), ("Token bucket", None)],
)
def test_another_task_matches_by_its_title_alone(bare, title, likeness):
    match = about(bare, lambda subject: subject.match_title(title))
    assert (match and match.score) == likeness


@pytest.mark.parametrize(
    ("sentence", "overlap"), [("Upload token avatar crop", 0.5), ("Throttle uploads", 2), ("Token bucket", 0), ("", 0)]
)
def test_a_sentence_overlaps_only_with_a_word_of_the_title(bare, sentence, overlap):
    assert about(bare, lambda subject: subject.overlap(sentence)) == overlap


def test_a_word_that_most_documents_have_tells_nothing(bare):
    for number in range(1, 41):
        bare.task(number, "Done", body="Uploads.")

    def question(subject):
        return subject.expression, subject.match(Text("Uploads")), subject.match_title("Uploads")

    assert about(bare, question, Text("Upload")) == ("", None, None)
    assert about(bare, question, Text("Upload tenant")) == ('"tenant"', None, None)


def of_task(repo, question, key="task-9", *, with_words=True):
    def ask_index(index):
        task = Catalog(index.project.tree).find(key)
        return question(RelatedTasks(index, task, Vocabulary(index) if with_words else None))

    return ask(repo, ask_index)


def plainly(tasks):
    return [(doc.key, remark) for doc, remark in tasks.plainly()]


def test_a_task_plainly_has_to_do_with_those_that_it_links_to_and_those_of_its_subject(bare):
    links = "dependencies: [task-1]\nparent_task_id: task-2\n"
    bare.task(9, "In Progress", TASK.title, body="As in task-3 and task-4.", extra=links)
    for number, status in enumerate(["To Do", "To Do", "Done", "To Do"], 1):
        bare.task(number, status)
    bare.task(5, "Done", "Tenant", body="Needed by task-9.")
    bare.task(6, "Done", "Avatar", body="Tried on task-9.")
    bare.task(7, "To Do", "Throttle tenant uploads", body="After task-9.")
    bare.task(8, "Done", "Throttle tenant uploads")
    linked = [("task-1", "this task depends on it"), ("task-2", "this task's parent"), ("task-3", "named in this task")]
    assert of_task(bare, plainly, with_words=False) == linked
    assert of_task(bare, plainly) == [
        *linked,
        ("task-5", "it names this task"),
        ("task-8", "same subject: throttle, tenant, upload"),
    ]


def test_of_equally_alike_titles_the_latest_three_are_given(bare):
    bare.task(9, "In Progress", TASK.title)
    for number in range(1, 5):
        bare.task(number, "Done", TASK.title)
    assert [key for key, _ in of_task(bare, plainly)] == ["task-4", "task-3", "task-2"]


def ranked(repo, limit=9, **options):
    return [(hit.task_id.lower(), hit.kind) for hit in of_task(repo, lambda tasks: tasks.ranked(limit, **options))]


def test_a_waiting_task_is_worth_reading_only_for_its_link_or_its_notes(bare):
    bare.task(9, "In Progress", "Delta", extra="dependencies: [task-1]\n")
    for number, status in enumerate(["To Do", "To Do", "To Do", "Done", "In Progress"], 1):
        bare.task(number, status)
    bare.write("backlog/memory/task-3.md", memory_text(3, "## Notes\n\n- Tried it once.\n"))
    bare.write("backlog/memory/task-5.md", memory_text(5))
    expected = [("task-1", "task"), ("task-5", "task"), ("task-4", "task"), ("task-3", "memory")]
    assert (ranked(bare), ranked(bare, 2), ranked(bare, by_time_alone=False)) == (expected, expected[:2], expected[:1])


def test_a_struck_note_links_to_no_task(bare):
    bare.task(9, "In Progress", "Delta")
    for number in (1, 2):
        bare.task(number, "Done")
    bare.write("backlog/memory/task-9.md", memory_text(9, "## Notes\n\n- As in task-1.\n- ~~As in task-2.~~\n"))
    assert of_task(bare, plainly) == [("task-1", "named in this task")]


@pytest.mark.parametrize(("postings", "expected"), [(0, ["task-1"]), (99, ["task-1", "task-3", "task-2"])])
def test_a_query_spends_what_it_may_on_the_rarest_words(bare, monkeypatch, postings, expected):
    monkeypatch.setattr(related, "_MAX_POSTINGS", postings)
    bare.task(9, "In Progress", "Quince pear")
    for number, title in enumerate(["Quince", "Pear", "Pear"], 1):
        bare.task(number, "Done", title)
    assert [key for key, _ in ranked(bare, by_time_alone=False)] == expected


def test_a_task_asks_for_its_description_and_its_open_criteria(bare):
    body = "Sell.\n\n## Acceptance Criteria\n\n- [x] #1 Plums\n- [ ] #2 Pears\n\n## Implementation Notes\n\nFigs."
    bare.task(9, "In Progress", "Fruit", body=body, extra="labels: [shop]\n")
    text = ask(bare, lambda index: related.text_of(Catalog(index.project.tree).find("task-9")))
    assert (text.title, text.tags) == ("Fruit", ("shop",))
    assert [word for word in ("Sell", "Plums", "Pears", "Figs") if word in text.body] == ["Sell", "Pears"]
