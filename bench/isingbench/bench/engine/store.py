"""The result store: raw outcomes in one SQLite file, written by the driver alone."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from isingbench.bench.engine.outcomes import Records
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError
from isingbench.reports.layout import STORE

# Step k takes a store from format k to k + 1. A new store is format 0, and takes them all.
_MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS streams (key TEXT PRIMARY KEY, description TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS outcomes (
        key TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, records BLOB NOT NULL,
        PRIMARY KEY (key, start)
    );
    CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS runs (manifest TEXT NOT NULL);
    """,
    """
    ALTER TABLE outcomes ADD COLUMN columns TEXT NOT NULL
    DEFAULT '[["score", "<f8"], ["found", "<i4"], ["wrong", "<i4"]]';
    """,
)
FORMAT = len(_MIGRATIONS)
NO_LOCKS = "Its file system offers no locks. Put --out on a local disk, and copy the folder afterwards."


def refuse_newer(found: int, where: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{where} has format {found}, from a newer isingbench; this one reads up to {FORMAT}. "
            "It is untouched. Upgrade, or use another folder."
        )


def holds_store(folder: Path) -> bool:
    """Whether the folder's file of that name is a store of ours. Refuses one of a newer format."""
    path = folder / STORE
    if not path.is_file():
        return False
    with _explained(path), closing(sqlite3.connect(path, timeout=60)) as connection:
        if {"streams", "outcomes"} - {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}:
            return False
        refuse_newer(connection.execute("PRAGMA user_version").fetchone()[0], path)
    return True


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        cause = f" {NO_LOCKS}" if "LOCK" in getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_LOCKED") else ""
        raise InputError(f"Cannot use the store {path}: {error}. What it held before is kept.{cause}") from error


@contextmanager
def open_store(folder: Path | None) -> Iterator["Store"]:
    """The folder's store, or one in memory. Whatever ends the run, finished work is committed."""
    path = ":memory:" if folder is None else folder / STORE
    with _explained(path), closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as connection:
        for done in range(connection.execute("PRAGMA user_version").fetchone()[0], FORMAT):
            connection.executescript(f"BEGIN; {_MIGRATIONS[done]} PRAGMA user_version = {done + 1}; COMMIT;")
        try:
            yield Store(connection)
        finally:
            connection.commit()


@lru_cache
def _layout(columns: str) -> np.dtype[np.void]:
    return np.dtype([tuple(column) for column in json.loads(columns)])


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def commit(self) -> None:
        self._connection.commit()

    def missing(self, key: str, count: int) -> list[range]:
        """The runs of trials below `count` that are not stored."""
        gaps, covered = [], 0
        for run in (*(run for run in self.runs(key) if run.start < count), range(count, count)):
            if run.start > covered:
                gaps.append(range(covered, run.start))
            covered = max(covered, run.stop)
        return gaps

    def runs(self, key: str) -> list[range]:
        """The stored runs of trials, in order."""
        query = "SELECT start, stop FROM outcomes WHERE key = ? ORDER BY start"
        return [range(*ends) for ends in self._connection.execute(query, (key,))]

    def describe(self, key: str, description: dict[str, Any]) -> None:
        self._connection.execute("INSERT OR IGNORE INTO streams VALUES (?, ?)", (key, json.dumps(description)))

    def add(self, key: str, start: int, records: Records) -> None:
        row = (key, start, start + len(records), records.tobytes(), json.dumps(records.dtype.descr))
        self._connection.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?)", row)

    def columns(self, key: str, count: int) -> list[str]:
        """The columns that the runs holding the first `count` trials have."""
        query = "SELECT DISTINCT columns FROM outcomes WHERE key = ? AND start < ?"
        layouts = (_layout(text) for (text,) in self._connection.execute(query, (key, count)))
        return sorted({name for layout in layouts for name in layout.names or ()})

    def load(self, key: str, count: int, column: str) -> Floats:
        """One column of the first `count` trials; NaN where a trial lacks it."""
        values = np.full(count, np.nan)
        query = "SELECT start, stop, records, columns FROM outcomes WHERE key = ? AND start < ?"
        for start, stop, records, text in self._connection.execute(query, (key, count)):
            if column in (_layout(text).names or ()):
                values[start:stop] = np.frombuffer(records, _layout(text))[column][: count - start]
        return values

    def answer(self, key: str) -> Any:
        """A stored cutoff, limit, timing or generation, or None."""
        row = self._connection.execute("SELECT value FROM answers WHERE key = ?", (key,)).fetchone()
        return None if row is None else json.loads(row[0])

    def add_answer(self, key: str, value: Any) -> None:
        self._connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(value)))

    def add_run(self, manifest: dict[str, Any]) -> None:
        self._connection.execute("INSERT INTO runs VALUES (?)", (json.dumps(manifest),))
