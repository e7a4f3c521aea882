"""The same gate at every door."""

import json

import pytest

from backlog_memory import MemoryManager, TaskMemoryStore
from tests import fakes
from tests.scratch import ACTIVE, ARCHIVED

TOKEN = fakes.token()


def holders(repo, value):
    files = (path for path in repo.root.rglob("*") if path.is_file() and "objects" not in path.parts)
    return [path for path in files if value.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "command",
    [
        ["append", TOKEN],
        ["append", "x", "--section", TOKEN],
        ["append", "x", "--result", "rejected", "--reason", TOKEN],
        ["append", fakes.address()],
        ["learn", "lesson", "x", TOKEN],
        ["learn", "lesson", "x", "--set", f"rationale={TOKEN}"],
        ["fact", "store", "db", json.dumps({"password": fakes.fill("«pw»")})],
        ["fact", "store", TOKEN, "1", "--format", "json"],
        ["allow", "0" * 32, "--reason", TOKEN],
        ["view", TOKEN],
        ["append", "1", "x", TOKEN],
    ],
    ids=range(11),
)
def test_a_write_is_refused_and_leaves_no_trace(repo, command):
    repo.start()
    done = repo.cli(*command, status=None)
    assert done.returncode and TOKEN not in done.said and "allow" not in done.said
    assert repo.status() == [] and not holders(repo, TOKEN)


def test_the_library_refuses_too(tmp_path):
    with pytest.raises(ValueError, match="github-token"):
        TaskMemoryStore(tmp_path).append("task-1", TOKEN)
    with pytest.raises(ValueError, match="github-token"):
        MemoryManager(tmp_path).store("key", [TOKEN])


def test_the_staged_blob_counts_and_redact_cleans_everything(repo):
    repo.start()
    clean = repo.read(ACTIVE)
    repo.add(ACTIVE, f"- {TOKEN}\n")
    repo.git("add", ACTIVE)
    repo.cli("search", "note")
    repo.cli("clear", "1", "--confirm")
    repo.write(ACTIVE, clean)
    assert repo.json("scan") == [] and len(repo.json("scan", "--staged", status=1)) == 1
    refusal = repo.git("commit", "-qm", "leak", status=1).said
    assert f"{ACTIVE}:{clean.count(chr(10)) + 1}:" in refusal and "redact" in refusal and "allow" not in refusal
    repo.cli("redact")
    repo.git("commit", "-qm", "clean")
    assert "[REDACTED:github-token]" in repo.committed(ACTIVE) and not holders(repo, TOKEN)


def test_nobody_is_stopped_for_what_a_parent_has_and_it_is_masked_on_the_way_out(repo):
    repo.start()
    repo.cli("init", "--agent", "claude")
    repo.add(ACTIVE, f"- Lesson: deploy with {TOKEN} for {fakes.address()}\n\n{fakes.private_key()}\n")
    repo.commit("--no-verify")
    repo.cli("append", "More.")
    outputs = [repo.read("backlog/memory/.context.md")]
    for command in (
        ["context"],
        ["context", "--format", "json"],
        ["search", "deploy"],
        ["export"],
        ["view"],
        ["view", "--format", "json"],
    ):
        outputs.append(repo.cli(*command).said)
    for output in outputs:
        assert "REDACTED" in output
        assert not any(value in output for value in (TOKEN, fakes.address(), fakes.private_key().split("\n")[2]))
    repo.task(1, "Done")
    repo.commit()
    assert TOKEN in repo.committed(ARCHIVED)


def test_a_push_is_stopped_for_a_secret_that_a_later_commit_removed(repo):
    repo.start()
    repo.add(ACTIVE, f"- {fakes.token(2)}\n")
    repo.commit("--no-verify")
    repo.git("remote", "add", "origin", str(repo.clone("remote.git", "--bare").root))
    repo.cli("append", "Beside an old leak.")
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    repo.git("switch", "-qc", "side")
    repo.add(ACTIVE, f"- {TOKEN}\n")
    repo.commit("--no-verify")
    repo.cli("redact")
    repo.commit()
    repo.git("branch", "a-clean-one", "main")
    refusal = repo.git("push", "origin", "a-clean-one", "side", status=1).said
    assert refusal.count("github-token") == 1 and TOKEN not in refusal
    repo.git("push", "-q", "origin", "a-clean-one")
    repo.git("push", "-q", "origin", ":a-clean-one")
    assert len(repo.json("scan", "--range", "main..side", status=1)) == 1
    assert len(repo.json("scan", "--history", status=1)) == 2
    assert "unshallow" in repo.cli("scan", "--range", "nope..HEAD", status=1).said


def test_allow_permits_one_value_and_no_other(repo):
    repo.start()
    repo.add(ACTIVE, f"- {TOKEN}\n")
    (finding,) = repo.json("scan", status=1)
    assert set(finding) == {"path", "line", "class", "kind", "fingerprint"}
    repo.cli("allow", finding["fingerprint"], "--reason", "Revoked.")
    repo.commit()
    assert "Revoked." in repo.committed("backlog/memory/allowlist.txt")
    repo.cli("append", fakes.token(2), status=1)
    repo.cli("append", f"{fakes.token(2)} <!-- pragma: allowlist secret -->")
    assert repo.json("doctor")["pragmas"] == 1


def test_settings(repo):
    repo.start()
    repo.settings("pii: warn\npatterns:\n  customer: 'CUST-\\d{4}'\nscan_paths: [backlog/tasks/]\n")
    assert "warning" in repo.cli("append", fakes.address()).stderr
    assert "warning" in repo.commit().said
    assert "customer" in repo.cli("append", "CUST-1234", status=1).said
    repo.task(2, "To Do", body=TOKEN)
    assert "backlog/tasks/task-2" in repo.commit(status=1).said
    repo.settings("pii: off\n")
    assert repo.cli("append", fakes.address(2)).stderr == ""


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_other_encodings_are_scanned_and_then_redacted_or_named(bare, encoding):
    bare.write("notes/a b.txt", f"café\r\n{TOKEN}\r\n".encode(encoding))
    assert [(found["path"], found["line"]) for found in bare.json("scan", "notes", status=1)] == [("notes/a b.txt", 2)]
    is_known = encoding in ("utf-16", "latin-1")
    assert ("Save it as UTF-8" in bare.cli("redact", "notes", status=int(not is_known)).stderr) != is_known
    value = "[REDACTED:github-token]" if is_known else TOKEN
    assert (bare.root / "notes/a b.txt").read_bytes() == f"café\r\n{value}\r\n".encode(encoding)


def test_report_formats(bare):
    bare.write("a,b c.md", f"\n{TOKEN}\n")
    text, sarif, github = (
        bare.cli("scan", "a,b c.md", "--format", form, status=1).stdout for form in ("text", "sarif", "github")
    )
    assert text.startswith("a,b c.md:2: a secret (github-token)") and github.startswith(
        "::error file=a%2Cb c.md,line=2,"
    )
    (result,) = json.loads(sarif)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%20c.md"},
        "region": {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 2},
    }
    assert TOKEN not in text + sarif + github
