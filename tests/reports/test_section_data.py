"""Which change a pull request's section is about, and what goes into its lists."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.commands.review import pr_section
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.memory.rules import RulesReport, Verdict
from backlog_memory.reports.pr_section import _joined, change_of
from backlog_memory.reports.selection import ReportInputs
from tests.samples import fill_memory, know
from tests.scratch import ACTIVE
from tests.steps import ask, change, code


def listed(repo, name, task_id=None, revision_range=None):
    return [item["text"] for item in pr_section(Project(repo.backlog), task_id, revision_range)[0][name]]


def body(repo, heading, revision_range=None):
    text = pr_section(Project(repo.backlog), None, revision_range)[1]
    return [line.partition(" [`")[0] for line in text.split(f"### {heading}")[1].split("###")[0].strip().splitlines()]


@pytest.mark.parametrize(
    ("branch", "task_id", "revision_range", "expected"),
    [
        ("main", None, None, (["task-1", "task-2"], ["task-1: trunk"], ["loose.py", "trunk.py"], [None])),
        ("main", "2", None, (["task-2"], [], ["loose.py"], [None])),
        ("main", None, "main..task-2", (["task-1"], ["task-1: side"], ["side.py"], ["main..task-2"])),
        ("task-2", None, "main..task-2", (["task-2"], ["task-1: side"], ["side.py"], ["main..task-2"])),
        ("task-2", None, "main~..main", (["task-1"], ["task-1: trunk"], ["trunk.py"], ["main~..main"])),
        ("task-2", None, None, (["task-2"], ["task-1: side"], ["loose.py", "side.py"], [None, "BASE..HEAD"])),
        ("task-2-empty", None, None, (["task-2"], [], ["loose.py"], [None])),
    ],
)
def test_the_tasks_the_commits_and_the_files_of_the_change(bare, branch, task_id, revision_range, expected):
    for number in (1, 2):
        bare.task(number, "In Progress")
    bare.commit(message="Plan")
    change(bare, "task-1: trunk", {"trunk.py": "1\n"})
    base = bare.git("rev-parse", "HEAD").stdout.strip()
    bare.git("branch", "task-2-empty")
    bare.git("switch", "-qc", "task-2")
    change(bare, "task-1: side", {"side.py": "1\n"})
    bare.git("switch", "-q", branch)
    bare.write("loose.py", "1\n")
    found = ask(bare, lambda index: change_of(ReportInputs(index), task_id, revision_range))
    tasks, checked = (
        sorted(one.task_id for one in found.tasks),
        [one and one.replace(base, "BASE") for one in found.checked],
    )
    assert (tasks, [one.subject for one in found.commits], found.files, checked) == expected


def test_on_the_trunk_the_knowledge_written_is_what_commits_of_no_task_added_since_the_start(bare):
    know(bare, "earlier", "lesson")
    bare.task(2, "Done")
    bare.commit()
    fill_memory(bare, 1)
    bare.commit()
    for name, message in (("since", "Learn"), ("theirs", "task-2: learn"), ("earlier", "Reword")):
        know(bare, name, "lesson", body="Other text.")
        bare.commit(message=message)
    assert [text.partition(":")[0] for text in listed(bare, "knowledgeWritten")] == ["Since"]


def test_each_reason_goes_into_the_list_of_its_kind(bare):
    for kind in ("lesson", "decision", "issue", "pattern"):
        know(bare, f"a-{kind}", kind, "paths: [app.py]")
    change(bare, "Begin", {"app.py": "1\n"})
    bare.git("switch", "-qc", "task-1")
    fill_memory(bare, 1, Notes=["Decision: d", "Constraint: c", "Lesson: l", "Half way."], Open_Questions=["q?"])
    change(bare, "Go on\n\nRejected: r | slow\nDecision: d", {"app.py": "2\n"})
    section = pr_section(Project(bare.backlog), None, None)[0]
    names = ("decisions", "rejected", "constraints", "learnt", "open", "lessons", "issues", "knowledgeWritten")
    assert [sorted(item["text"].partition(":")[0] for item in section[name]) for name in names] == [
        *(["d"], ["r — slow"], ["c"], ["l"], ["q?"]),
        *(["A-Decision", "A-Lesson"], ["A-Issue"], []),
    ]


def test_the_branchs_own_lists_are_longer_than_the_others(bare):
    for number in range(11):
        know(bare, f"tip-{number}", "lesson", "paths: [app.py]")
    change(bare, "Begin", {"app.py": "1\n"})
    change(bare, "Go on\n\n" + "".join(f"Decision: shelf {number}\n" for number in range(25)), {"app.py": "2\n"})
    section = pr_section(Project(bare.backlog), None, "HEAD~..HEAD")[0]
    assert (len(section["decisions"]), len(section["lessons"]), section["omitted"]) == (25, 10, {"lessons": 1})


def test_every_unmet_criterion_is_a_line_and_the_task_is_cited_once(bare):
    bare.task(1, "In Progress", body="Sell.\n\n## Acceptance Criteria\n- [ ] Pears\n- [ ] Plums")
    bare.commit()
    text = pr_section(Project(bare.backlog), None, None)[1]
    assert "### Still Open\n\n- Not yet met: Pears [`task-1`]\n- Not yet met: Plums\n\n" in text
    assert body(bare, "Memory References") == []


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("enforcement: strict", ["- Not checked by a pattern: Law"]),
        ("enforcement: advisory", []),
        ("enforcement: advisory\npaths: [app.py]", ["- Not checked by a pattern: Law"]),
        ("enforcement: strict\npaths: [other.py]", []),
        ("enforcement: strict\nretired: 2020-01-01", []),
        ("enforcement: advisory\nforbid: eval", ["- ✓ Law (advisory): Nothing that changed breaks it"]),
        ("enforcement: strict\nforbid: eval\npaths: [other.py]", []),
        ("enforcement: strict\nforbid: parse_total_2", ["- ❌ Law (strict): Broken at app.py:2"]),
    ],
)
def test_which_rules_bear_on_a_change(bare, head, expected):
    know(bare, "law", "rule", head)
    bare.commit()
    change(bare, "Parse", {"app.py": code("parse", 2)})
    assert body(bare, "Governance Rules Applied", "HEAD~..HEAD") == expected


def test_a_rule_that_was_given_up_on_has_a_verdict_only_where_it_is_broken():
    quick, slow, broken = (Knowledge(name, name, "", {}) for name in ("quick", "slow", "broken"))
    staged = RulesReport([Verdict(quick, []), Verdict(slow, []), Verdict(broken, ["a.py:1"])], [])
    committed = RulesReport([Verdict(quick, [])], [], too_slow=(slow, broken))
    assert _joined([staged, committed]) == RulesReport([staged.verdicts[0], staged.verdicts[2]], [], (slow, broken))


@pytest.mark.parametrize(
    ("before", "expected"),
    [("Decision: Use Redis.", ["Use Redis."]), ("~~Decision: Use Redis.~~", []), ("Half way.", []), ("Blue.", [])],
    ids=["held", "struck before", "no reason", "the branch's own"],
)
def test_a_struck_entry_is_superseded_if_it_was_a_reason_that_held_before_the_branch(bare, before, expected):
    fill_memory(bare, 1, Notes=[before])
    bare.commit()
    bare.git("switch", "-qc", "task-1")
    fill_memory(bare, 1, Notes=["Decision: Use Redis.", "Half way."])
    for text in ("Decision: Use Redis.", "Half way."):
        bare.replace(ACTIVE, f"2025-01-03 10:00 - {text}", f"~~2025-01-03 10:00 - {text}~~")
    if before.startswith("~~"):
        bare.commit()
        bare.git("branch", "-f", "main")
        bare.add(ACTIVE, "- More.\n")
    bare.commit()
    assert listed(bare, "supersedes") == expected


def test_a_commit_of_the_branch_that_it_supersedes_itself_is_not_listed(bare):
    earlier = change(bare, "Begin\n\nDecision: Redis", {"a.py": "1\n"})
    bare.git("switch", "-qc", "side")
    own = change(bare, "Try\n\nDecision: files", {"a.py": "2\n"})
    change(bare, f"Settle\n\nSupersedes: {earlier}, {own}", {"a.py": "3\n"})
    assert listed(bare, "supersedes") == ["Redis"]
