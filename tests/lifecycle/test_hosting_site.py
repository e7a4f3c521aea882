"""Merges that run neither our driver nor our hooks."""

import re
from itertools import combinations

import pytest

from tests.scratch import ACTIVE, ARCHIVED

SECTIONS = ("Context", "Key Decisions", "Approaches Tried", "Open Questions", "Resources", "Notes", "Risks")
OLD = "2020-01-01T00:00:00Z"


def site_of(repo):
    """A hosting site is a clone with no driver."""
    return repo.clone("site")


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
def test_by_default_notes_in_different_sections_merge(repo, has_notes):
    repo.task(1, "In Progress")
    repo.commit()
    age(repo)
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


def test_a_branch_that_parks_a_memory_merges_with_a_new_stamp(repo):
    repo.task(1, "In Progress")
    repo.commit()
    age(repo)
    repo.commit()
    repo.git("switch", "-qc", "park")
    repo.cli("archive", "1")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.cli("append", "1", "Later.")
    repo.commit()
    squash(site := site_of(repo), "park")
    assert "Later." in site.read(ARCHIVED) and "**Parked**" in site.read(ARCHIVED)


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


def age(repo, path=ACTIVE):
    repo.write(path, re.sub(r"(Last Updated\*\*: ).*", rf"\g<1>{OLD}", repo.read(path)))


def is_stamped(repo, how):
    age(repo)
    repo.commit("--no-verify")
    if how == "append":
        repo.cli("append", "1", f"Note {len(repo.read(ACTIVE))}.")
    else:
        repo.add(ACTIVE, "- By hand.\n")
    repo.commit()
    return OLD not in repo.committed(ACTIVE)


@pytest.mark.parametrize("how", ["append", "hand"])
@pytest.mark.parametrize(
    ("setting", "expected"),
    [("", [True, False, True, False]), ("stamp: true\n", [True] * 4), ("stamp: false\n", [False] * 4)],
)
def test_only_one_line_of_work_stamps_unless_a_setting_says_otherwise(repo, setting, expected, how):
    repo.settings(setting)
    repo.git("switch", "-qc", "maker")
    repo.start()
    stamped = [is_stamped(repo, how)]
    repo.git("switch", "-qc", "stacked")
    stamped.append(is_stamped(repo, how))
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "maker")
    stamped.append(is_stamped(repo, how))
    repo.git("switch", "-qc", "later")
    assert [*stamped, is_stamped(repo, how)] == expected


@pytest.mark.parametrize("state", ["uncommitted", "committed", "finished"])
def test_a_note_that_left_the_stamp_alone_still_counts_as_an_update(repo, state):
    repo.start()
    age(repo)
    repo.commit()
    repo.git("switch", "-qc", "side")
    cleanup = ("cleanup", "--archive-older-than", "30", "--delete-archived-older-than", "30", "--dry-run")
    assert repo.json("view", "1")["updated"] == OLD and repo.json(*cleanup)["archived"] == ["task-1"]
    repo.cli("append", "1", "Polling", "--result", "rejected")
    if state != "uncommitted":
        repo.commit()
    if state == "finished":
        repo.task(1, "Done")
        repo.commit()
    assert OLD in repo.cli("view", "1").stdout
    assert repo.json("list", "--all")[0]["updated"] == repo.json("view", "1")["updated"] > "2025"
    assert repo.json(*cleanup) == {"archived": [], "deleted": [], "dry_run": True}
