"""Whatever we write, git takes it under `core.safecrlf`, and would check it out the same."""

import pytest

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.git.repo import find_repo
from backlog_memory.git.status import LineEndings
from tests.install.tools import TOOLS, assert_commit_is_gated, needs
from tests.scratch import ACTIVE, ARCHIVED

ATTRIBUTES = ["", "* text", "* text=auto", "* -text", "* text=auto eol=lf", "*.md eol=crlf", "* -text eol=crlf"]
AGENTS = [word for name in HOSTS for word in ("--agent", name)]


@pytest.mark.parametrize("attributes", ATTRIBUTES)
def test_a_new_file_gets_what_a_checkout_would_give_it(bare, attributes):
    bare.write("note.md", "one\n")
    bare.commit()
    bare.write(".git/info/attributes", attributes + "\n")
    for autocrlf, eol in [("false", "native"), ("false", "crlf"), ("yes", "native"), ("input", "lf")]:
        bare.git("config", "core.autocrlf", autocrlf)
        bare.git("config", "core.eol", eol)
        bare.remove("note.md")
        bare.git("checkout", "note.md")
        assert "one" + LineEndings(find_repo(bare.root)).model_for("note.md", b"").decode() == bare.read("note.md")


def make_strict(repo):
    repo.commit()
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    check_out_again(repo)


def check_out_again(repo):
    for path in repo.git("ls-files").stdout.splitlines():
        repo.remove(path)
    repo.git("checkout", "-q", ".")


def set_status(repo, status):
    repo.replace(repo.task(1, status), "\n", "\r\n")


def test_each_writer_passes_safecrlf(repo):
    make_strict(repo)
    set_status(repo, "In Progress")
    repo.commit()
    ref = repo.json("append", "Lesson: Pin the parser.\nIt drops comments.")["ref"]
    assert ref in [entry["ref"] for section in repo.json("view")["sections"] for entry in section["entries"]]
    for _ in range(2):  # the second time finds the file of the first
        repo.cli("learn", "rule", "No prints", "Use the logger.")
        repo.cli("fact", "store", "engine", "sqlite", "--tier", "knowledge")
        repo.commit()
    set_status(repo, "Done")
    repo.commit()
    assert repo.git("grep", "-l", "\r", "HEAD", status=1).stdout == "" and "Pin the" in repo.committed(ARCHIVED)
    assert repo.json("doctor")["problems"] == [] and repo.git("diff-index", "HEAD").stdout == ""
    set_status(repo, "In Progress")
    repo.commit()
    repo.cli("clear", "1", "--confirm")
    repo.commit()
    assert repo.status() == [] and "Pin the" not in repo.committed(ACTIVE)


def test_a_memory_from_the_trash_loses_crlf_where_git_wants_lf(repo):
    repo.start()
    repo.replace(ACTIVE, "\n", "\r\n")
    repo.cli("delete", "1", "--confirm")
    repo.git("config", "core.autocrlf", "input")
    repo.cli("restore", "1")
    assert "First note." in repo.read(ACTIVE) and "\r" not in repo.read(ACTIVE)


def test_what_init_writes_passes_safecrlf_and_is_taken_out_again(bare):
    bare.write("AGENTS.md", "Our own words.\n")
    make_strict(bare)
    bare.cli("init", "--hooks", "pre-commit", *AGENTS)
    bare.git("add", "-A")
    assert bare.json("init", *AGENTS) == [] and bare.json("doctor")["problems"] == []
    bare.git("reset", "-q")
    bare.cli("uninstall")
    assert bare.status() == []


@pytest.mark.parametrize("name", ["husky", "lefthook"])
def test_tracked_scripts_keep_lf_so_that_sh_can_read_them(bare, name):
    needs(name)
    bare.write(*{"husky": (".husky/.gitkeep", ""), "lefthook": ("lefthook.yml", "pre-commit:\n  jobs: []\n")}[name])
    make_strict(bare)
    bare.cli("init")
    bare.cli("uninstall")
    assert bare.status() == []
    bare.cli("init")
    set_status(bare, "In Progress")
    bare.commit()
    check_out_again(bare)
    bare.run(*TOOLS[name].install)
    bare.git("config", "core.safecrlf", "false")
    assert_commit_is_gated(bare)
    assert bare.json("doctor")["problems"] == []
