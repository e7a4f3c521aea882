"""Writing while another program has the file open, which Windows refuses."""

import errno
import os
import sys
import threading

import pytest

from backlog_memory import TaskMemoryStore
from backlog_memory.base import console, files
from backlog_memory.base.errors import FileInUseError, explain


def refuse(monkeypatch, call, times, winerror):
    """Makes a system call fail as it does on Windows, where it is not this system's own behaviour."""
    real, refusals = getattr(os, call), iter(range(times))

    def refusing(path, *others, **options):
        if next(refusals, None) is None:
            return real(path, *others, **options)
        error = PermissionError(errno.EACCES, "Access is denied", str(path))
        error.winerror = winerror
        raise error

    monkeypatch.setattr(os, call, refusing)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "folder").mkdir()
    (path := tmp_path / "folder/note.md").write_bytes(b"old")
    return path


def test_a_write_outlasts_a_real_reader(file):
    with file.open("rb") as reader:
        closing = threading.Timer(0.2, reader.close)
        closing.start()
        files.write_atomic(file, b"new")
        closing.join()
    assert file.read_bytes() == b"new"


@pytest.mark.parametrize("winerror", [5, 32, 33])
def test_a_write_waits_until_the_file_is_closed(file, monkeypatch, winerror):
    refuse(monkeypatch, "replace", 4, winerror)
    files.write_atomic(file, b"new")
    assert file.read_bytes() == b"new"


def test_a_file_that_stays_open_is_not_taken_for_a_read_only_folder(file, monkeypatch):
    monkeypatch.setattr(files, "READER_PATIENCE_SECONDS", 0.02)
    refuse(monkeypatch, "replace", sys.maxsize, 5)
    with pytest.raises(FileInUseError) as raised, console.unless_read_only():
        files.write_atomic(file, b"new")
    assert explain(raised.value).startswith(f"{file} is open in another program")
    assert (file.read_bytes(), os.listdir(file.parent)) == (b"old", [file.name])


def test_any_other_refusal_is_not_waited_for(file, monkeypatch):
    refuse(monkeypatch, "replace", 1, None)
    with pytest.raises(PermissionError) as raised:
        files.write_atomic(file, b"new")
    assert files.is_read_only(raised.value)


def test_a_memory_is_moved_once_it_is_closed(tmp_path, monkeypatch):
    store = TaskMemoryStore(tmp_path / "backlog")
    path = store.create("task-1")
    refuse(monkeypatch, "replace", 3, 32)
    store.archive("task-1")
    assert not path.exists() and store.list_archived() == ["task-1"]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="pathlib binds os.unlink when it is imported")
def test_a_file_is_removed_once_it_is_closed(file, monkeypatch):
    refuse(monkeypatch, "unlink", 3, 32)
    files.remove(file)
    assert not file.exists()
