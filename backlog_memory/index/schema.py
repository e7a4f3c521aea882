"""The index's tables, and the way in which text goes into them."""

import sqlite3

from backlog_memory.base.errors import UserError
from backlog_memory.base.lazy import regex

# Raise it when a table changes, or what a reader makes of a file: another version's index is built again.
VERSION = 2
TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
PASSAGE_BREAK = "\x1e"
WORD_BREAK = "\u200b"
SWEEP_FILES = 50  # a commit that changes more than this outside the backlog is a sweep

TABLES = f"""
CREATE TABLE folders (folder TEXT PRIMARY KEY, version TEXT, stamp TEXT);
-- The version of each file in a folder, in one value. 10,000 rows would take ten times as long to read.
CREATE TABLE listings (folder TEXT PRIMARY KEY, versions BLOB);

-- A document is a file of the backlog, or a commit that has notes.
CREATE TABLE docs (
    id INTEGER PRIMARY KEY, folder TEXT, name TEXT, kind TEXT, task_id TEXT, key TEXT, status TEXT,
    created REAL, entry TEXT, seq INTEGER, UNIQUE (folder, name)
);
CREATE INDEX docs_by_key ON docs (key);
CREATE INDEX docs_by_time ON docs (kind, created);
CREATE INDEX docs_by_status ON docs (folder, status);
CREATE INDEX docs_by_commit ON docs (seq) WHERE seq IS NOT NULL;
CREATE TABLE facets (facet TEXT, value TEXT, doc INTEGER, PRIMARY KEY (facet, value, doc)) WITHOUT ROWID;
CREATE INDEX facets_by_doc ON facets (doc);
CREATE VIRTUAL TABLE texts USING fts5(title, body, {TOKENIZER});
CREATE TABLE notes (
    doc INTEGER, position INTEGER, ref TEXT, kind TEXT, text TEXT, source TEXT, task_id TEXT, date TEXT, paths TEXT,
    patterns TEXT, supersedes TEXT, aliases TEXT, expires TEXT, retired INTEGER, strength REAL,
    PRIMARY KEY (doc, position)
);

-- The history of HEAD. `seq` is the order in which commits landed on its line of first parents.
CREATE TABLE history (basis TEXT);
CREATE TABLE commits (
    seq INTEGER PRIMARY KEY, id TEXT, mainline INTEGER, time INTEGER, subject TEXT, tasks TEXT, named INTEGER,
    size INTEGER
);
CREATE INDEX commits_by_tasks ON commits (tasks, size);
CREATE TABLE changes (
    path TEXT, seq INTEGER, status TEXT, other TEXT, swept INTEGER, blob TEXT, PRIMARY KEY (path, seq)
) WITHOUT ROWID;
CREATE TABLE paths (name TEXT, path TEXT, PRIMARY KEY (name, path)) WITHOUT ROWID;
CREATE TABLE blames (path TEXT PRIMARY KEY, version TEXT, lines TEXT);
PRAGMA user_version = {VERSION};
"""
_UNSPACED_SCRIPT = regex("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff]")

Database = sqlite3.Connection


class NotReadyError(UserError):
    """For a caller who would not wait: the index is missing, or too far behind."""

    def __init__(self) -> None:
        super().__init__("The index is not ready. Any `backlog-memory search` builds it.")


def segment(text: str) -> str:
    """Chinese, Japanese, Korean and Thai are indexed by character, and searched for as phrases."""
    return text if text.isascii() else _UNSPACED_SCRIPT.sub(rf"{WORD_BREAK}\g<0>{WORD_BREAK}", text)


def unsegment(text: str) -> str:
    return text.replace(WORD_BREAK, "")
