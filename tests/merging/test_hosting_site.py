"""Merges that run neither our driver nor our hooks."""

from itertools import combinations

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.merging.squashes import stamp_advice
from tests.scratch import ACTIVE, ARCHIVED

SECTIONS = ("Context", "Key Decisions", "Approaches Tried", "Open Questions", "Resources", "Notes", "Risks")


def site_of(repo):
    """A hosting site has no driver, and does not apply the committed `merge=union` either."""
    site = repo.clone("site")
    site.write(".git/info/attributes", "*.md merge=text\n")
    return site


def squash(site, name, status=0):
    site.git("merge", "-q", "--squash", f"origin/{name}", status=status)
    if not status:
        site.commit(message=f"{name} (#1)")


def note_on(repo, name, section):
    repo.git("switch", "-qc", name, "main")
    repo.cli("append", "1", f"From {name}.", "--section", section)
    repo.commit()
    repo.git("switch", "-q", "main")


@pytest.mark.parametrize("has_notes", [False, True])
def test_without_stamps_notes_in_different_sections_merge(repo, has_notes):
    repo.settings("stamp: false\n")
    repo.task(1, "In Progress")
    repo.commit()
    if has_notes:
        for section in SECTIONS[:-1]:
            repo.cli("append", "1", f"Earlier, in {section}.", "--section", section)
        repo.commit()
    for at, section in enumerate(SECTIONS):
        note_on(repo, f"side-{at}", section)
    site = site_of(repo)
    for one, other in combinations(range(len(SECTIONS)), 2):
        site.git("reset", "-q", "--hard", f"origin/side-{one}")
        if (SECTIONS[one], SECTIONS[other]) == ("Notes", "Risks"):  # both add to the end of the file
            squash(site, f"side-{other}", status=1)
            continue
        squash(site, f"side-{other}")
        assert f"From side-{one}." in site.read(ACTIVE) and f"From side-{other}." in site.read(ACTIVE)


def test_merging_the_trunk_into_the_branch_settles_what_conflicts_on_the_site(repo):
    repo.start()
    note_on(repo, "one", "Notes")
    note_on(repo, "two", "Notes")
    site = site_of(repo)
    squash(site, "one")
    squash(site, "two", status=1)
    site.git("reset", "-q", "--hard")
    repo.git("switch", "-q", "two")
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(site.root), "main")
    site.git("fetch", "-q")
    squash(site, "two")
    assert "From one." in site.read(ACTIVE) and "From two." in site.read(ACTIVE)


@pytest.fixture(params=["pulled", "fresh clone"])
def doubled(repo, request):
    """One branch finished the task and another wrote a note, so the site left an archived and an active file."""
    repo.task(1, "To Do")
    repo.commit()
    note_on(repo, "two", "Notes")
    repo.git("switch", "-qc", "one")
    repo.start(note="From one.")
    repo.task(1, "Done")
    repo.commit()
    repo.git("switch", "-q", "main")
    site = site_of(repo)
    squash(site, "one")
    squash(site, "two")
    assert site.memories() == ["archive/task-1.md", "task-1.md"]
    if request.param == "pulled":
        repo.git("pull", "-q", str(site.root), "main")
        return repo
    return site.clone("fresh")


def test_a_task_with_two_files_is_listed_once_and_shows_every_note(doubled):
    assert [(row["task_id"], row["state"]) for row in doubled.json("list", "--all")] == [("task-1", "archived")]
    viewed = doubled.cli("view", "1").stdout
    assert viewed.count("From one.") == viewed.count("From two.") == 1
    assert doubled.status() == []


def test_the_next_commit_joins_the_two_files(doubled):
    if not doubled.exists(".git/backlog-memory"):
        doubled.cli("init", "--hooks", "plain")
    doubled.write("app.py", "")
    doubled.commit()
    assert doubled.memories() == ["archive/task-1.md"]
    assert "From one." in doubled.committed(ARCHIVED) and "From two." in doubled.committed(ARCHIVED)


@pytest.mark.parametrize(
    ("message", "is_advised"),
    [
        ("Pool connections (#12)\n\n* step", True),
        ("Pool connections\n\nSee merge request team/app!12", True),
        ("Merged in pool (pull request #12)", True),
        ("Pull request #12: Pool connections", True),
        ("Merged PR 12: Pool connections", True),
        ("Merge pull request #12 from team/pool", True),
        ("Pool connections, for #12", False),
        ("Pool connections\n\nAs in the other change (#12)", False),
        ("Merge branch 'pool'", False),
    ],
)
def test_dropping_stamps_is_advised_where_a_site_merges(bare, message, is_advised):
    bare.commit(message=message)
    assert ("`stamp: false`" in stamp_advice(Project(bare.backlog))) == is_advised


def test_nothing_is_advised_without_history_or_once_stamps_are_off(bare):
    assert stamp_advice(Project(bare.backlog)) == ""
    bare.settings("stamp: false\n")
    bare.commit(message="Pool connections (#12)")
    assert stamp_advice(Project(bare.backlog)) == ""
