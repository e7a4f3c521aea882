"""Listing, viewing and retiring knowledge."""

import pytest

from tests import fakes
from tests.samples import know

FORMS = {
    "frontmatter": b"---\nkind: lesson\n---\n# Pin the parser\n\nIt drops comments.\n",
    "crlf and bom": b"\xef\xbb\xbf---\r\nkind: lesson\r\n---\r\n# Pin the parser\r\n\r\nIt drops comments.",
    "utf-16": "---\nkind: lesson\n---\n# Pin the parser\n\nIt drops comments.\n".encode("utf-16"),
    "decision": b"# Decision: Pin the parser\n\n**Decision**: It drops comments.",
}


def ids(repo, *options):
    return [row["id"] for row in repo.json("knowledge", "list", *options)]


@pytest.mark.parametrize("form", FORMS)
def test_a_retired_entry_leaves_list_search_and_context_and_stays_readable(bare, form):
    bare.write("backlog/memory/knowledge/pin.md", FORMS[form])
    bare.task(1, "In Progress", "Pin the parser")
    assert "drops comments" in bare.cli("context").stdout
    bare.cli("knowledge", "retire", "PIN", "--reason", "Fixed: in #3, 'at last'.")
    assert (ids(bare), ids(bare, "--all")) == ([], ["pin"])
    assert "drops comments" not in bare.cli("context").stdout + bare.cli("search", "comments").stdout
    entry = bare.json("knowledge", "view", "pin")
    assert entry["reason"] == "Fixed: in #3, 'at last'." and "It drops comments." in entry["text"]


def test_retiring_twice_keeps_the_first_reason(bare):
    know(bare, "pin", "lesson")
    assert [bare.json("knowledge", "retire", "pin", "--reason", why)["changed"] for why in "AB"] == [True, False]
    assert bare.json("knowledge", "view", "pin")["reason"] == "A"


def test_a_reason_passes_the_gate(bare):
    know(bare, "pin", "lesson")
    bare.cli("knowledge", "retire", "pin", "--reason", fakes.token(), status=1)
    assert ids(bare) == ["pin"]


def test_list_says_which_entries_are_stale(bare):
    for name in ("gone", "kept"):
        bare.write(f"src/{name}.py", name)
        know(bare, name, "lesson", body=f"Mind `src/{name}.py`.")
    bare.commit()
    bare.remove("src/gone.py")
    bare.commit()
    assert {row["id"]: row["stale"] for row in bare.json("knowledge", "list")} == {"gone": True, "kept": False}


def test_files_that_share_a_name_never_hide_each_other(bare):
    for path in ("cache", "api/cache", "v1.2/cache", "ui/alone"):
        know(bare, path, "requirement", body=f"Evict from {path}.")
    expected = ["alone", "api/cache", "cache", "v1.2/cache"]
    assert sorted(ids(bare)) == sorted(hit["task_id"] for hit in bare.json("search", "evict")) == expected
    assert sorted(bare.json("context")["memoryReferences"]) == expected


def test_an_unknown_id_gets_a_suggestion(bare):
    know(bare, "pin-the-parser", "lesson")
    assert "Did you mean pin-the-parser?" in bare.cli("knowledge", "view", "pin-parser", status=1).said
