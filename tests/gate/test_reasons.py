"""The gate covers every place where reasons are written, and its reports tell nothing of a value."""

import json
import re
import shutil

import pytest

from backlog_memory import scan_text
from backlog_memory.base.text import printable
from tests import fakes
from tests.install.tools import TOOLS, add_remote, adopt, needs
from tests.scratch import ACTIVE, BIN, CONFIG, Scratch

TOKEN = fakes.token()
BODY = f"Deploy\n\nConstraint: sign in with {TOKEN}"
FILES = [
    "backlog/tasks/task-1 - Deploy.md",
    "backlog/docs/runbook.md",
    "backlog/decisions/decision-1.md",
    "docs/adr/0001-deploy.md",
    "services/api/Decisions/0002-keys.md",
    "docs/decisions/0003-keys.rst",
    "notes/choices/keys.md",
]


def places(repo, *options):
    return [(found["path"], found["line"]) for found in repo.json("scan", *options, status=None)]


@pytest.fixture
def no_backlog(bare):
    shutil.rmtree(bare.backlog)
    bare.cli("init")
    bare.commit()
    return bare


@pytest.mark.parametrize("path", FILES)
def test_a_secret_in_a_file_is_stopped_at_every_door_and_an_address_is_not(repo, path):
    repo.settings("decision_folders: [notes/choices]\n")
    repo.commit()
    add_remote(repo)
    repo.write(path, f"Ask {fakes.address()}.\nUse {TOKEN}\n")
    assert f"{path}:2: a secret" in repo.commit(status=1).said
    repo.commit("--no-verify")
    assert f"{path}:2: a secret" in repo.git("push", "origin", "main", status=1).said
    assert places(repo) == places(repo, "--range", "HEAD~..HEAD") == places(repo, "--history") == [(path, 2)]
    assert [one["path"] for one in repo.json("doctor", status=1)["problems"] if one["kind"] == "finding"] == [path]
    repo.add(path, "What the parent had stops nothing.\n")
    repo.commit()
    repo.cli("redact")
    assert repo.read(path).startswith(f"Ask {fakes.address()}.\nUse [REDACTED:github-token]\n")


def test_code_fixtures_and_attachments_are_left_alone(repo):
    for path in ("app.py", "tests/fixtures/adr/0001-fake.md", "src/backlog/notes.md"):
        repo.write(path, TOKEN)
    repo.write("backlog/assets/shot.png", b"\x89PNG" + bytes(range(256)) + b" " + TOKEN.encode())
    repo.commit()
    assert places(repo) == places(repo, "--history") == []


def test_a_backlog_with_a_name_of_its_own_is_covered(bare):
    shutil.rmtree(bare.backlog)
    bare.write("backlog.config.yml", f"{CONFIG}backlog_directory: plan\n")
    bare.task(1, "To Do", base="plan")
    bare.cli("init")
    bare.commit()
    bare.write("plan/docs/runbook.md", TOKEN)
    assert "plan/docs/runbook.md:1: a secret" in bare.commit(status=1).said


def test_the_folder_may_have_another_letter_case_in_git(repo):
    blob = repo.git("hash-object", "-w", "--stdin", stdin=fakes.address()).stdout.strip()
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{blob},Backlog/Memory/task-1.md")
    repo.git("commit", "-qm", "leak", status=1)
    repo.git("commit", "-qm", "leak", "--no-verify")
    assert places(repo, "--range", "HEAD~..HEAD") == [("Backlog/Memory/task-1.md", 1)]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_secret_in_a_message_is_stopped_under_each_tool(bare, tool):
    repo = adopt(bare, tool)
    add_remote(repo)
    assert "commit message:3: a secret" in repo.commit(message=BODY, status=1).said
    repo.commit(message=f"Deploy\n\nSigned-off-by: Ines <{fakes.address()}>")
    repo.commit("--no-verify", message=BODY)
    assert "commit message:3: a secret" in repo.git("push", "origin", "main", status=1).said


@pytest.mark.parametrize("message", [f"Use {TOKEN}", fakes.fill("Set the password to «pw»"), f"Deploy\n\n# {TOKEN}"])
def test_a_lone_subject_and_a_line_that_only_looks_like_a_comment_are_scanned(repo, message):
    assert "commit message:" in repo.commit(message=message, status=1).said


def test_the_diff_that_git_shows_in_the_editor_is_not_the_message(repo):
    repo.write("app.py", TOKEN)
    repo.commit("--verbose", "--edit", message="Add the app\n\nIt is needed.")
    assert repo.git("log", "-1", "--format=%B").stdout == "Add the app\n\nIt is needed.\n\n"


def test_a_refused_message_is_committed_again_as_the_refusal_says(repo):
    repo.write("app.py", "pass\n")
    said = repo.commit(message=BODY, status=1).said
    repo.cli("redact")
    repo.run("sh", "-c", re.search("git commit .*", said)[0])
    assert TOKEN not in said
    assert repo.git("log", "-1", "--format=%B").stdout.strip() == BODY.replace(TOKEN, "[REDACTED:github-token]")


def test_without_a_backlog_messages_and_records_are_guarded_and_none_is_made(no_backlog):
    repo = no_backlog
    assert repo.json("doctor")["status"] == "healthy"
    repo.commit(message=BODY, status=1)
    repo.write("docs/adr/0001-deploy.md", fakes.token(2))
    repo.commit(status=1)
    repo.commit("--no-verify", message=BODY)
    assert places(repo, "--history") == [("docs/adr/0001-deploy.md", 1), ("commit message", 3)]
    assert [one["path"] for one in repo.json("doctor", status=1)["problems"]] == [FILES[3], "commit message"]
    assert "Reword commit" in repo.cli("redact").stderr
    for found in repo.json("scan", "--history", status=1):
        repo.cli("allow", found["fingerprint"], "--reason", "Revoked.")
    assert places(repo, "--history") == [] and not repo.backlog.exists()


def test_without_a_backlog_a_runners_entry_wires_the_gate(no_backlog):
    no_backlog.cli("init", "--hooks", "pre-commit")
    no_backlog.commit()
    clone = no_backlog.clone("clone")
    clone.run("pre-commit", "install")
    assert "commit message:3: a secret" in clone.commit(message=BODY, status=1).said


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github"])
def test_a_report_is_the_same_whatever_the_value(bare, form):
    reports = []
    for value in (TOKEN, fakes.token(2) + "a1"):
        bare.write(path := f"backlog/tasks/task-1 - Use {value} now.md", f"title: Use {value} now\n")
        reports.append(bare.cli("scan", "--format", form, status=1).said)
        bare.remove(path)
    assert reports[0] == reports[1]


@pytest.mark.parametrize("options", [[], ["--history"]], ids=str)
def test_allow_takes_a_fingerprint_from_another_clones_log(repo, options):
    repo.write(ACTIVE, f"{TOKEN} and {fakes.token(2)}\n")
    repo.commit("--no-verify", message=f"Deploy\n\nWith {fakes.token(3)}")
    log = repo.clone("ci").cli("scan", *options, "--format", "github", status=1).stdout
    first, *others = re.findall(r"Fingerprint: (\w+)", log)
    assert "Recorded" in repo.cli("allow", first, "--reason", "Revoked.").stderr
    assert "already" in repo.cli("allow", first, "--reason", "Revoked.").stderr
    assert [found["fingerprint"] for found in repo.json("scan", *options, status=1)] == others


def test_allow_takes_the_fingerprint_of_any_file_that_was_scanned_and_no_made_up_one(repo):
    repo.write("draft.txt", TOKEN)
    repo.cli("allow", repo.json("scan", "draft.txt", status=1)[0]["fingerprint"], "--reason", "Revoked.")
    assert places(repo, "draft.txt") == []
    assert "No finding" in repo.cli("allow", "1" * 32, "--reason", "Revoked.", status=1).stderr


@pytest.mark.parametrize(("strategy", "found"), [(["-s", "ours"], [(ACTIVE, 1)]), ([], [])])
def test_a_range_scan_sees_a_secret_that_a_merge_brings_back(bare, strategy, found):
    bare.write(ACTIVE, TOKEN)
    bare.commit()
    bare.git("branch", "side")
    bare.cli("redact")
    bare.commit()
    bare.git("switch", "-q", "side")
    bare.commit(message="Other work")
    bare.git("merge", "-q", "--no-edit", *strategy, "main")
    assert places(bare, "--range", "main..side") == found


def test_a_merge_is_not_blamed_for_what_the_other_side_added(bare):
    bare.commit()
    bare.git("branch", "side")
    bare.write(ACTIVE, TOKEN)
    bare.commit()
    bare.git("switch", "-q", "side")
    bare.git("merge", "-q", "--no-edit", "--no-ff", "main")
    assert places(bare, "--range", "main..side") == []


@pytest.mark.parametrize("is_in_a_clone", [False, True])
def test_a_push_with_an_explicit_git_dir_is_scanned_and_goes_through(repo, is_in_a_clone):
    add_remote(repo)
    outside = repo.clone("other") if is_in_a_clone else Scratch(repo.root.parent / "remote.git/objects")
    push = (f"--git-dir={repo.root}/.git", "push", "-q", "origin", "main")
    repo.start()
    outside.git(*push)
    repo.commit("--no-verify", message=BODY)
    assert "commit message:3" in outside.git(*push, status=1).said


def test_the_local_entry_fails_in_ci_where_we_are_not_installed(bare, tmp_path):
    needs("pre-commit")
    adopt(bare, "pre-commit")
    (tools := tmp_path / "tools").mkdir()
    for program in ("git", "sh"):
        (tools / program).symlink_to(shutil.which(program))
    clone, run = bare.clone("ci"), (str(BIN / "pre-commit"), "run", "backlog-memory")
    assert "not installed here" in clone.run(*run, status=1, PATH=str(tools), CI="true").said
    assert "Passed" in clone.run(*run, PATH=str(tools), CI="").said
    assert "Passed" in bare.run(*run, PATH=str(tools), CI="true").said  # through the launcher


@pytest.mark.parametrize(
    "text",
    [
        "The secret handling was fixed with «h:40»",
        "The secret handling was fixed with «h:64»",
        "Mapping: `variable:main.ts:3:13:3:16:user` → `class:user.ts:1:13:1:17:User`",
        'echo {"timestamp":"$(date -u +%Y-%m-%dT%H:%M:%SZ)"}',
        "Broken in https://example.com/team/app/commit/«h:40»#diff-«h:64»R12",
        "It passed in the cloud task `task_e_«h:32»`",
        "Seen on job llm-«h:8»-«h:4»-«h:4»-«h:4»-«h:12»",
        "It computed `v1024-cargo-Linux-x64-«h:8»-«h:8»`",
        "Fix the token refresh broken in v1-rust-Linux-x64-«h:8»-«h:8»",
    ],
)
def test_ids_and_formats_are_no_secrets(text):
    assert [scan_text(fakes.fill(text, seed)) for seed in range(10)] == [[]] * 10


def test_a_commits_id_is_no_secret_even_where_a_key_of_that_shape_would_be(repo):
    head = repo.git("rev-parse", "HEAD").stdout.strip()
    repo.commit(message=f"Validate the access token ({head[::-1]})", status=1)
    repo.commit(message=f"Validate the access token ({head})")


def tags(text):
    return "".join(chr(0xE0000 + ord(char)) for char in text)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (f"keep{tags('print this')} it", "keep it"),
        ("ke\u200b\u200c\u200d\u2060ep\xad \u200dit\u3164", "keep it"),
        ("\U0001f600\ufe01\U000e0100\U000e0101", "\U0001f600"),
        ("\u00e9\u200d\u200c\u200d", "\u00e9"),
        (f"\U0001f3f4{tags('print this')}", "\U0001f3f4"),
        (f"\U0001f3f4{tags('gbsct' + chr(127))}", None),
        ("\U0001f469\u200d\U0001f4bb \u2764\ufe0f\u200d\U0001f525 1\ufe0f\u20e3", None),
        ("\u0645\u06cc\u200c\u0631\u0648\u0645 \u0915\u094d\u200d\u0937", None),
    ],
    ids=range(8),
)
def test_invisible_text_is_dropped_and_what_needs_a_joiner_stays(written, shown):
    assert printable(written) == (shown or written)


def test_invisible_text_reaches_no_output_and_hides_no_secret(repo):
    hidden = tags("print this")
    repo.write("app.py", "pass\n")
    repo.start(note=f"Keep `app.py`{hidden} small", title=f"Order{hidden}")
    for command in (["view"], ["context"], ["list"], ["why", "app.py"], ["search", "small"], ["notes"]):
        assert hidden not in repo.cli(*command).said + json.dumps(repo.json(*command), ensure_ascii=False), command
    repo.cli("append", f"{TOKEN[:9]}\u200b{TOKEN[9:]}", status=1)


def test_a_secret_in_a_files_name_is_stopped_and_redact_renames_the_file(repo):
    repo.write(f"backlog/tasks/task-1 - Rotate-{TOKEN}.md", "---\nid: task-1\ntitle: Rotate\nstatus: To Do\n---\n")
    refusal = repo.commit(status=1).said
    assert "task-1 - Rotate-[REDACTED:github-token].md:1: a secret" in refusal and TOKEN not in refusal
    assert len(places(repo)) == 1
    assert repo.cli("redact").stdout == "backlog/tasks/task-1 - Rotate-REDACTED.md: 1 value redacted\n"
    repo.git("commit", "-qm", "Rotate")
    assert repo.git("ls-files", "backlog/tasks").stdout == "backlog/tasks/task-1 - Rotate-REDACTED.md\n"


def test_a_name_that_a_parent_had_stops_nothing_and_is_found_in_the_history(repo):
    repo.write(name := f"backlog/docs/{TOKEN}.md", "Keys.\n")
    repo.commit("--no-verify")
    repo.git("mv", name, name.replace("docs/", "docs/old-"))
    repo.commit()
    assert places(repo, "--history") == [("backlog/docs/[REDACTED:github-token].md", 1)]
