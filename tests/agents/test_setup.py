"""`init --agent`, `uninstall` and `doctor`."""

import json

import pytest

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.install.agent_settings import BLOCK_CLOSING, BLOCK_OPENING
from tests.agents.agent import Agent, path_without_us
from tests.agents.story import OF_STARTED, set_up

SETTINGS, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
FIRST_RELEASE = (
    "if command -v backlog-memory >/dev/null 2>&1; then backlog-memory context --host codex; "
    'else launcher="$(git rev-parse --git-common-dir 2>/dev/null)/backlog-memory/backlog-memory"; '
    '[ ! -f "$launcher" ] || sh "$launcher" context --host codex || [ $? = 127 ]; fi'
)


def problems(repo, **env):
    found = repo.json("doctor", status=None, **env)["problems"]
    return [problem["message"] for problem in found if problem["kind"] == "agent"]


@pytest.fixture
def first_release(story):
    hook = {"hooks": [{"type": "command", "command": FIRST_RELEASE, "timeout": 10}]}
    story.write(".codex/hooks.json", json.dumps({"hooks": {"SessionStart": [hook]}}, indent=2) + "\n")
    story.write("AGENTS.md", f"# Ours\n\n{BLOCK_OPENING}\n\nThe old words.\n\n{BLOCK_CLOSING}\n")
    return story


def test_uninstall_takes_out_all_that_init_put_in(repo):
    repo.cli("init", *(f"--agent={host}" for host in HOSTS))
    repo.commit()
    assert str(repo.root) not in repo.git("show").stdout and repo.json("doctor")["status"] == "healthy"
    repo.cli("uninstall")
    assert {path.name for path in repo.root.iterdir()} == {".git", "backlog"}
    assert LOCAL not in repo.read(".git/info/exclude")


def test_a_second_init_changes_nothing(repo):
    set_up(repo, *HOSTS)
    assert repo.json("init", *(f"--agent={host}" for host in HOSTS)) == []


def test_the_instructions_are_short_and_name_why(repo):
    repo.cli("init", "--agent", "codex")
    block = repo.read("AGENTS.md")
    assert len(block.splitlines()) < 15 and "backlog-memory why" in block and "task file" in block


def test_the_users_own_files_are_kept(repo):
    settings = '{\n    "model": "x",\n    "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}\n}\n'
    repo.write(SETTINGS, settings)
    repo.write("AGENTS.md", "# Ours\r\n")
    set_up(repo, "claude")
    set_up(repo, "codex")
    assert "@AGENTS.md" in repo.read("CLAUDE.md") and "## Task memory" not in repo.read("CLAUDE.md")
    repo.add("AGENTS.md", "Later.\r\n")
    repo.replace(SETTINGS, '"x"', '"y"')
    repo.cli("uninstall")
    assert repo.read("AGENTS.md") == "# Ours\r\nLater.\r\n" and not repo.exists("CLAUDE.md")
    assert repo.read(SETTINGS) == settings.replace('"x"', '"y"')


def test_a_linked_claude_md_stays_a_link(repo):
    repo.write("AGENTS.md", "# Ours\n")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.cli("init", "--agent", "claude", "--agent", "codex")
    assert (repo.root / "CLAUDE.md").is_symlink() and "@AGENTS.md" not in repo.read("AGENTS.md")
    assert repo.read("AGENTS.md").count("## Task memory") == 1 and repo.json("doctor")["status"] == "healthy"
    repo.cli("uninstall")
    assert repo.read("CLAUDE.md") == "# Ours\n"


def test_comments_in_the_settings_survive(repo):
    repo.write(".gemini/settings.json", '{\n  // agreed\n  "theme": "plain"\n}\n')
    repo.cli("init", "--agent", "gemini")
    assert "// agreed" in repo.read(".gemini/settings.json") and problems(repo) == []


@pytest.mark.parametrize("text", ['{"theme": }', '{"hooks": []}', "[]"])
def test_settings_that_cannot_be_read_stop_init_before_it_changes_anything(bare, text):
    bare.write(".gemini/settings.json", text)
    bare.commit()
    assert ".gemini/settings.json" in bare.cli("init", "--agent", "claude", "--agent", "gemini", status=1).said
    assert bare.status() == []


def test_init_names_each_file_that_git_ignores_and_teammates_need(repo):
    repo.write(".gitignore", ".claude/\nGEMINI.md\n")
    said = repo.cli("init", "--agent", "claude", "--agent", "gemini").stderr
    ignored = [line.split()[3] for line in said.splitlines() if "git ignores" in line]
    assert ignored == [f"{SETTINGS},", "GEMINI.md,"]


def test_claude_codes_local_settings_get_the_same_hooks_and_stay_out_of_git(repo):
    set_up(repo, "claude")
    assert repo.read(LOCAL) == repo.read(SETTINGS) and LOCAL not in repo.git("ls-files").stdout


def test_a_teammate_is_told_of_the_local_settings_and_gets_them_from_a_plain_init(repo):
    set_up(repo, "claude")
    clone = repo.clone("clone")
    assert "subfolder" in clone.cli("doctor", status=None).stdout
    clone.cli("init")
    assert clone.exists(LOCAL) and clone.status() == [] and "subfolder" not in clone.cli("doctor").stdout


def test_the_users_own_local_settings_outlast_uninstall_and_stay_out_of_git(repo):
    set_up(repo, "claude")
    repo.replace(LOCAL, '{\n  "hooks"', '{\n  "model": "mine",\n  "hooks"')
    repo.cli("uninstall")
    assert json.loads(repo.read(LOCAL)) == {"model": "mine"} and LOCAL not in str(repo.status())


def test_broken_local_settings_are_named_and_left_alone(repo):
    repo.write(LOCAL, "{")
    assert LOCAL in repo.cli("init", "--agent", "claude").stderr and repo.read(LOCAL) == "{"


def test_the_first_releases_set_up_keeps_working_and_doctor_offers_more(first_release):
    assert OF_STARTED in Agent(first_release, "codex").start()
    assert "init --agent codex" in first_release.cli("doctor", status=1).stdout


def test_init_upgrades_the_first_releases_set_up(first_release):
    first_release.cli("init", "--agent", "codex")
    hooks = json.loads(first_release.read(".codex/hooks.json"))["hooks"]
    assert hooks == {name: [HOSTS["codex"].hook(event)] for event, name in HOSTS["codex"].events.items()}
    assert "The old words." not in first_release.read("AGENTS.md")


def test_doctor_names_a_missing_hook_unless_its_setting_is_off(repo):
    set_up(repo, "codex")
    repo.replace(".codex/hooks.json", '"Stop"', '"Never"')
    assert problems(repo) == ["The set-up for codex is incomplete: the hook for Stop is missing or was changed."]
    repo.settings("remind_on_stop: false\n")
    assert problems(repo) == []


def test_doctor_runs_each_hook_and_sees_an_older_version_on_path(repo):
    set_up(repo, "codex")
    repo.script("../bin/backlog-memory", "#!/bin/sh\n")
    (message,) = problems(repo, PATH=f"{repo.root.parent / 'bin'}:{path_without_us(repo)}")
    assert "SessionStart, PostToolUse, UserPromptSubmit, Stop" in message and "older" in message


def test_doctor_gives_the_reason_for_which_a_hook_fails(repo):
    set_up(repo, "codex")
    repo.settings("pii: [")
    assert "config.yml" in problems(repo)[0]


def test_doctor_runs_no_command_that_init_did_not_write(repo):
    set_up(repo, "codex")
    repo.replace(".codex/hooks.json", "--on stop", "--on stop; touch ran")
    assert "Stop" in problems(repo)[0] and not repo.exists("ran")


def test_doctors_trials_are_not_counted(story):
    set_up(story, "codex")
    story.cli("doctor")
    assert set(story.json("stats")["agents"]["notes_delivered"].values()) == {0}
