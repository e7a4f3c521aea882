"""A file belongs to the checkout that it is in, wherever the session is."""

import pytest

from tests.agents.agent import started
from tests.agents.story import ABOUT_LIMIT, LIMIT, PLAIN
from tests.scratch import Scratch

PLACES = [".worktrees/side", "../side"]


def worktree(repo, place, branch="side"):
    repo.add(".git/info/exclude", ".worktrees/\n")
    repo.git("worktree", "add", "-q", place, "-b", branch)
    return Scratch((repo.root / place).resolve())


def submodule(repo):
    library = Scratch(repo.root.parent / "library")
    library.write("code.py", "VALUE = 1\n")
    library.git("init", "-q")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    repo.cli("append", "1", "Pinned for its parser.", "--section", "Key Decisions", "--path", "lib/code.py")
    repo.commit()


@pytest.mark.parametrize("place", PLACES)
def test_a_file_in_a_worktree_brings_that_worktrees_notes_once(story, place):
    agent = started(story, "claude")
    worktree(story, place).cli("append", "1", "Only on this branch.", "--section", "Key Decisions", "--path", LIMIT)
    notes = agent.read(f"{place}/{LIMIT}")
    assert ABOUT_LIMIT in notes and "Only on this branch." in notes and agent.read(LIMIT) == ""


def test_a_session_in_a_worktree_gets_the_notes_of_a_file_in_the_main_checkout(story):
    agent = started(story, "claude")
    assert ABOUT_LIMIT in agent.read(LIMIT, cwd=str(worktree(story, PLACES[0]).root))


def test_one_call_over_two_checkouts_shares_one_budget(story):
    agent = started(story, "codex")
    for repo in (worktree(story, "../side"), story):
        notes = "".join(
            f"- `{PLAIN}` keeps part {n} of {repo.root.name} apart, {'for a reason ' * 20}\n" for n in range(9)
        )
        repo.add("backlog/memory/archive/task-1.md", f"\n## Key Decisions\n\n{notes}")
    first = agent.shell(f"cat {PLAIN} ../side/{PLAIN}")
    assert "of my repo" in first and len(first.encode()) <= 2000 and "of side" in first


def test_a_session_that_moves_into_a_worktree_stays_the_same_session(story):
    agent = started(story, "claude")
    agent.edit(LIMIT)
    agent.fields = {"cwd": str(worktree(story, PLACES[0]).root)}
    assert agent.read(f"{PLACES[0]}/{LIMIT}") == "" and f"Run it in `{story.root}`" in agent.stop()


def test_a_worktree_without_the_backlog_is_served_by_the_main_checkouts(story):
    agent = started(story, "claude")
    worktree(story, "../side").git("rm", "-qr", "backlog")
    assert ABOUT_LIMIT in agent.read(f"../side/{LIMIT}")
    assert ABOUT_LIMIT in agent.read(f"../side/{LIMIT}", session_id="there", cwd=str(story.root.parent / "side"))


@pytest.mark.parametrize("folder", ["", "lib"])
def test_a_submodules_file_belongs_to_the_project_around_it(story, folder):
    submodule(story)
    agent = started(story, "claude")
    agent.fields = {"cwd": str(story.root / folder)}
    assert "Pinned for its parser." in agent.edit("lib/code.py") and "append task-2" in agent.stop()


def test_another_clone_speaks_only_once_the_user_has_set_us_up_there(story):
    agent = started(story, "claude")
    other = story.clone("other")
    assert agent.read(f"../other/{LIMIT}") == "" and not other.exists(".git/backlog-memory")
    other.cli("init")
    assert ABOUT_LIMIT in agent.read(f"../other/{LIMIT}")


def test_a_session_outside_any_project_gets_a_files_notes(story):
    assert ABOUT_LIMIT in started(story, "codex").shell(f"cat '{story.root / LIMIT}'", cwd=str(story.root.parent))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("command", ["echo more >>{0}/made.py", "cd {0} && touch made.py", "git -C {0} rm -q " + PLAIN])
def test_the_reminder_is_for_the_task_of_the_worktree_that_was_changed(story, place, command):
    agent = started(story, "codex")
    side = worktree(story, place, "task-3-export")
    side.task(3, "In Progress", "Export invoices")
    agent.shell(command.format(place))
    reminder = agent.stop()
    assert "append task-3" in reminder and f"Run it in `{side.root}`" in reminder


@pytest.mark.parametrize("folder", [".", "../side"])
def test_a_note_in_either_checkout_spares_the_reminder(story, folder):
    agent = started(story, "codex")
    worktree(story, "../side")
    agent.shell(f"echo more >>../side/{PLAIN}")
    story.cli("append", "2", "Two coats.", cwd=folder)
    assert agent.stop() == ""
