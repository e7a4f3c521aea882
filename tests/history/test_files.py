"""A file's changes and names, in one history that has every kind of rename."""

import pytest

from backlog_memory.history import files
from tests.scratch import Scratch
from tests.steps import ask, change, code, merge


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("files") / "repo")

    def move(subject, old, new):
        (repo.root / new).parent.mkdir(exist_ok=True)
        repo.git("mv", old, new)
        repo.commit(message=subject)

    names = ("old/pay.py", "api/util.py", "web/util.py", "tmp/job.py", "cron/job.py", "tax.py", "kept/once.py")
    change(repo, "begin", {name: code(f"part{at}", 9) for at, name in enumerate(names)})
    repo.git("branch", "late")
    change(repo, "edit", {"old/pay.py": "edited = 1\n"})
    move("move", "old/pay.py", "src/pay.py")
    move("rename", "src/pay.py", "src/bill.py")
    repo.git("switch", "-q", "late")
    repo.write("old/pay.py", "late = 1\n" + repo.read("old/pay.py"))
    repo.commit(message="late edit")
    merge(repo, "late")
    move("vacate", "tax.py", "vat.py")
    change(repo, "reuse", {"tax.py": code("second", 9)})
    repo.git("rm", "-q", "tmp/job.py")
    repo.commit(message="delete")
    repo.git("rm", "-q", "kept/once.py")
    repo.commit(message="drop")
    change(repo, "restore", {"kept/once.py": "back = 1\n"})
    return repo


@pytest.fixture(params=[None, "HEAD"], ids=["work tree", "commit"])
def of_files(story, request):
    """Asks as of the work tree, and as of its commit. The answers are the same."""
    as_of = request.param and story.git("rev-parse", "HEAD").stdout.strip()
    return lambda question: ask(story, lambda index: question(index.files), as_of=as_of)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/bill.py", "late edit: edited, rename: moved, move: moved, edit: edited, begin: added"),
        ("vat.py", "vacate: moved, begin: added"),
        ("tax.py", "reuse: added"),
        ("tmp/job.py", "delete: deleted, begin: added"),
        ("kept/once.py", "restore: added, drop: deleted, begin: added"),
        ("never.py", ""),
    ],
)
def test_a_files_changes_go_back_through_its_renames(of_files, path, expected):
    assert (
        ", ".join(f"{one.commit.subject}: {one.status}" for one in of_files(lambda files: files.of(path))) == expected
    )


@pytest.mark.parametrize(
    ("path", "spellings", "former"),
    [
        (
            "src/bill.py",
            {"src/bill.py", "bill.py", "src/pay.py", "old/pay.py", "pay.py"},
            {"old", "old/pay.py", "src/pay.py"},
        ),
        ("api/util.py", {"api/util.py"}, set()),
        ("cron/job.py", {"cron/job.py", "job.py"}, set()),
        ("vat.py", {"vat.py"}, set()),
    ],
)
def test_a_file_is_cited_by_any_name_that_no_other_has(of_files, path, spellings, former):
    assert of_files(lambda files: files.names(path)) == (path, spellings, "", former)


@pytest.mark.parametrize(
    ("cited", "meant", "is_file_name"),
    [
        ("api/util.py", "api/util.py", True),
        ("util.py", None, True),
        ("job.py", "cron/job.py", True),
        ("tmp/job.py", "tmp/job.py", True),
        ("bill.py", "src/bill.py", True),
        ("rc/bill.py", None, False),
        ("json.loads", None, False),
    ],
)
def test_which_file_a_citation_means(of_files, cited, meant, is_file_name):
    assert of_files(lambda files: (files.meant_by(cited), files.is_file_name(cited))) == (meant, is_file_name)


@pytest.mark.parametrize(
    ("path", "last_name", "exists", "is_gone", "is_folder"),
    [
        ("old/pay.py", "src/bill.py", False, False, False),
        ("src/pay.py", "src/bill.py", False, True, False),
        ("tax.py", "tax.py", True, False, False),
        ("tmp/job.py", "tmp/job.py", False, True, False),
        ("kept/once.py", "kept/once.py", True, False, False),
        ("never.py", "never.py", False, False, False),
        ("tmp", "tmp", False, False, True),
    ],
)
def test_what_has_become_of_a_path(of_files, path, last_name, exists, is_gone, is_folder):
    found = of_files(lambda one: [ask(path) for ask in (one.last_name, one.exists, one.is_gone, one.is_folder)])
    assert found == [last_name, exists, is_gone, is_folder]


def test_a_name_that_two_files_have_had_means_the_one_that_the_commit_changed(of_files):
    def names(files):
        return [files.last_name("tax.py", files.of(path)[-1].commit) for path in ("vat.py", "tax.py")]

    assert of_files(names) == ["vat.py", "tax.py"]


def test_a_file_is_read_as_it_is_and_as_each_commit_left_it(of_files):
    def contents(files):
        now = [files.content(path) for path in ("kept/once.py", "never.py", "kept", "tmp/job.py", "vat.py")]
        return [*now, *map(files.content_after, files.of("kept/once.py"))]

    first, last = (code(name, 9).encode() for name in ("part5", "part6"))
    assert of_files(contents) == [b"back = 1\n", None, None, None, first, b"back = 1\n", b"", last]


def test_a_folder_that_is_still_there_is_no_former_one(bare):
    change(bare, "Begin", {"lib/a.py": code("a", 3), "lib/b.py": code("b", 3)})
    bare.git("mv", "lib/a.py", "a.py")
    bare.commit()
    for as_of in (None, bare.git("rev-parse", "HEAD").stdout.strip()):
        assert ask(bare, lambda index: index.files.names("a.py").former, as_of=as_of) == {"lib/a.py"}


def test_no_link_is_followed(tmp_path):
    (tmp_path / "file").write_bytes(b"text")
    (tmp_path / "link").symlink_to("file")
    assert [files.read_file(tmp_path / name, 2) for name in ("file", "link", "none", "")] == [b"te", None, None, None]


@pytest.mark.parametrize(
    ("path", "content", "language", "is_source"),
    [
        ("web/App.test.TSX", b"a\n", "js", True),
        ("v1.2/Makefile", b"", "", True),
        ("a.rs", b"a\nb\nc\n// do not edit\n", "rs", True),
        ("a.rs", b"a\nb\n// DO NOT EDIT\n", "rs", False),
        ("Cargo.lock", b"a\n", "lock", False),
        ("a.css", b"a" * 2501, "css", False),
        ("a.h", b"a\0", "c", False),
    ],
)
def test_a_files_language_and_whether_somebody_wrote_it(path, content, language, is_source):
    assert (files.language_of(path), files.is_source(path, content)) == (language, is_source)
