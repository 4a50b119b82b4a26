"""Finished work, kept by key so that a stopped job goes on where it was.

A journal is an SQLite file. Each entry is its own transaction, so a kill or a full disk loses at
most the entry that was being written, and the lock goes when its process does.
"""

import glob
import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from semuq._errors import InputError, SemuqError

JOURNAL_FORMAT = 1

# The entries of `put_many` have keys that start with "+".
_INDEX = (
    "CREATE TEMP TABLE items AS SELECT item.key, item.value "
    "FROM work, json_each(work.value) AS item WHERE work.key GLOB '+*'",
    "CREATE INDEX temp.by_key ON items (key)",
)


class Journal:
    """JSON values by key, for one job with one set of `settings`. Threads may share it."""

    def __init__(self, path: Path, settings: Mapping[str, Any] | None) -> None:
        """With no `settings` it is only looked at."""
        self.path = path
        self.keep = False  # even once the job is finished
        self._lock = threading.Lock()
        self._earlier: bool | None = None
        with self._guarded():
            self._db = sqlite3.connect(
                path, timeout=0, isolation_level=None, check_same_thread=False
            )
        try:
            # With an exclusive lock the write-ahead log needs no shared memory, so NFS works too.
            self._run("PRAGMA locking_mode = EXCLUSIVE")
            if self._run("PRAGMA user_version")[0][0] > JOURNAL_FORMAT:
                raise InputError(f"{path} was written by a newer semuq; upgrade to resume it")
            if settings is not None:
                self._claim(json.loads(json.dumps(settings, default=str)))
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM work")[0][0])

    def __contains__(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM work WHERE key = ?", key))

    def get(self, key: str) -> Any:
        """The value that was put under `key`, or None."""
        found = self._run("SELECT value FROM work WHERE key = ?", key)
        return json.loads(found[0][0]) if found else None

    def put(self, key: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO work VALUES (?, ?)", key, json.dumps(value))

    def put_many(self, values: Mapping[str, Mapping[str, Any]]) -> None:
        """One entry for them all: an entry each would cost a page of the disk each."""
        if values:
            self.put(f"+{digest(list(values))}", values)

    def get_many(self, keys: Sequence[str]) -> dict[str, Any]:
        """What `put_many` stored under any of these keys before this was first called."""
        if self._earlier is None:
            for statement in _INDEX:
                self._run(statement)
            self._earlier = bool(self._run("SELECT 1 FROM items LIMIT 1"))
        query = f"SELECT key, value FROM items WHERE key IN ({','.join('?' * len(keys))})"
        found = self._run(query, *keys) if self._earlier else ()
        return {key: json.loads(value) for key, value in found}

    def count_single(self) -> int:
        """The number of entries that `put` made."""
        return int(self._run("SELECT count(*) FROM work WHERE key NOT GLOB '+*'")[0][0])

    def settings(self) -> dict[str, Any] | None:
        """Those that the job began with; None while it has no work."""
        if not self._run("SELECT 1 FROM sqlite_master WHERE name = 'work'") or not len(self):
            return None
        return dict(json.loads(self._run("SELECT settings FROM job")[0][0]))

    def discard(self) -> None:
        """Delete the journal, once the job's result is safely stored."""
        self._db.close()
        self.path.unlink(missing_ok=True)

    def _claim(self, settings: dict[str, Any]) -> None:
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("BEGIN EXCLUSIVE")
        self._run(f"PRAGMA user_version = {JOURNAL_FORMAT}")
        self._run("CREATE TABLE IF NOT EXISTS job (settings TEXT)")
        self._run("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value TEXT)")
        if (begun := self.settings()) is not None:
            self._compare(begun, settings)
        else:
            self._run("DELETE FROM job")
            self._run("INSERT INTO job VALUES (?)", json.dumps(settings))
        self._run("COMMIT")

    def _compare(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        changes = [
            f"{name} was {old.get(name)!r:.80}, now {new.get(name)!r:.80}"
            for name in {**old, **new}
            if old.get(name) != new.get(name)
        ]
        if changes:
            raise InputError(
                f"cannot resume with other settings: {'; '.join(changes)}. Use the earlier "
                f"settings, choose another output, or delete {self.path} to start again"
            )

    def _run(self, statement: str, *values: str) -> list[Any]:
        with self._lock, self._guarded():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith("SQLITE_BUSY"):
                raise SemuqError(f"another semuq is running this job ({self.path})") from None
            if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise InputError(
                    f"{self.path} is damaged or is not a journal; move it away to start again"
                ) from None
            raise SemuqError(
                f"cannot write {self.path}: {error}. Check the folder and the free space, then "
                "run the same command again; finished work is kept"
            ) from None


def stored_settings(path: Path) -> dict[str, Any] | None:
    """The settings of the journal at `path`, if there is one and it holds any work."""
    if not path.is_file():
        return None
    with Journal(path, None) as journal:
        return journal.settings()


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.journal")


@contextmanager
def journal_for(
    output: Path, settings: Mapping[str, Any], *, keep: bool = False
) -> Iterator[Journal]:
    """The journal beside `output`. Work in it stays if the block fails, or with `keep`."""
    with Journal(journal_path(output), settings) as journal:
        # The lock is ours, so these half-written outputs belong to runs that were killed.
        for leftover in output.parent.glob(f".{glob.escape(output.name)}.????????.tmp"):
            leftover.unlink()
        finished, journal.keep = False, keep
        try:
            yield journal
            finished = not journal.keep
        finally:
            if finished or not len(journal):
                journal.discard()


def digest(value: Any) -> str:
    """A key that changes whenever the JSON `value` does."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]
