"""Bytes to text and back."""

import random

import pytest

from backlog_memory.base.text import decode, encode
from tests.scratch import ACTIVE, memory_text

PIECES = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\r\n", b"\n", b"\r", b"a", b"\0", b"\xe9", b"\xd8", "é".encode()]


def test_any_bytes_survive_a_round_trip():
    rng = random.Random(1)
    for _ in range(5000):
        data = b"".join(rng.choices(PIECES, k=rng.randint(0, 8)))
        assert encode(decode(data), like=data) == data


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\nb\n", b"a\nnew\nb\n"),
        (b"a\rb\r", b"a\rnew\rb\r"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nnew\r\nb\r\n"),
        (b"a\r\nb\n", b"a\r\nnew\r\nb\n"),
        (b"a\nb\r\n", b"a\nnew\nb\r\n"),
        ("a\r\nb\r\n".encode("utf-16"), "a\r\nnew\r\nb\r\n".encode("utf-16")),
    ],
)
def test_a_file_keeps_its_form_through_an_edit(old, new):
    assert (decode(old), encode("a\nnew\nb\n", like=old)) == ("a\nb\n", new)


def test_a_memory_that_is_not_valid_keeps_its_bytes_and_is_named(bare):
    bare.task(1, "In Progress")
    bare.settings("stamp: false\n")
    bare.write(ACTIVE, before := memory_text(body="## Notes\n\n- Caf\xe9.\n").encode("latin-1"))
    assert "memory/task-1.md is not valid UTF-8" in bare.cli("append", "More.").stderr
    assert (bare.root / ACTIVE).read_bytes().startswith(before) and "- Caf\ufffd.\n" in bare.cli("view").stdout


def test_a_memory_in_a_wide_encoding_that_does_not_say_so_is_refused(bare):
    bare.task(1, "In Progress")
    bare.write(ACTIVE, before := memory_text().encode("utf-16-le"))
    assert "Save it as UTF-8" in bare.cli("append", "More.", status=1).stderr
    assert (bare.root / ACTIVE).read_bytes() == before


def test_a_new_memory_is_staged_with_the_endings_that_it_has(repo):
    repo.write(ACTIVE, "\ufeff" + memory_text().replace("\n", "\r\n"))
    repo.git("add", repo.task(1, "In Progress"))
    repo.git("commit", "-qm", "Start")
    assert (repo.memories(), repo.status()) == (["task-1.md"], [])
