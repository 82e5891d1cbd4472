"""Opening the store, and turning SQLite's failures into messages with a mend."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

from biastui.cache.migrations import APPLICATION_ID, MIGRATIONS
from biastui.core.errors import DamagedError, InputError, StoreError

_BUSY_SECONDS = 60
_READ_ONLY = "cannot be written. Check the permissions of {barred}, or choose another store with --store."
_DAMAGED = (
    "is damaged or is not a biastui store; it was left as it is. Choose another with --store. "
    "`sqlite3 FILE .recover` may save its contents."
)
_PROBLEMS = {
    sqlite3.SQLITE_FULL: "is on a full disk. Make room and run the same command again: what is stored is safe.",
    sqlite3.SQLITE_IOERR: "met a disk error. Check the disk's free space and quota, then run the same command again.",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and run the same command again.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CONSTRAINT: _DAMAGED,
}


class Store:
    """One SQLite file, readable by its owner only. Several processes, and their threads, may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._companions = [Path(f"{path}-{suffix}") for suffix in ("wal", "shm")]
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # Closing a descriptor would drop this process's SQLite locks on the file.
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise StoreError(
                f"The store {path} cannot be made: {error.strerror}. Choose another with --store."
            ) from None
        for each in self._companions:  # SQLite gives them the store's mode, which outlasts a spell of being read-only.
            if os.access(path, os.W_OK) and not os.access(each, os.W_OK):
                with suppress(OSError):
                    each.chmod(path.stat().st_mode)
        with self._explained():
            self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self._db.text_factory = methodcaller("decode", "utf-8", "surrogateescape")  # Damage is for the seals to find.
        self._db.create_function("holds", -1, _holds, deterministic=True)
        try:
            self._prepare()
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run one statement. Outside `transaction`, it commits at once."""
        with self._lock, self._explained():
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Writes that are kept together or not at all. One inside another joins it."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    @contextmanager
    def snapshot(self) -> Iterator["Store"]:
        """A second connection for reading, which sees the store as it is now whatever is written meanwhile."""
        with Store(self.path) as view:
            view.query("BEGIN")
            view.query("SELECT count(*) FROM runs")
            yield view

    def copy(self, path: Path) -> "Store":
        self.query("VACUUM INTO ?", (str(path),))
        return Store(path)

    def _prepare(self) -> None:
        version = self._version()
        if self.query("PRAGMA journal_mode")[0][0] != "wal":
            from filelock import FileLock

            # SQLite does not wait for a second process that changes the journal mode at the same moment.
            with FileLock(self.folder() / "open.lock"):
                self.query("PRAGMA journal_mode = WAL")
        # A commit survives a killed process. A power cut may lose the last few, but cannot damage the file.
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA foreign_keys = ON")
        if version < len(MIGRATIONS):
            with self.transaction() as db:
                for steps in MIGRATIONS[self._version() :]:
                    for statement in steps:
                        db.execute(statement)
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
            self.path.chmod(0o600)

    def folder(self) -> Path:
        """The private folder beside the store, for the locks and logs of its runs."""
        folder = self.path.with_name(f"{self.path.name}-runs")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(f"{folder} cannot be made: {error.strerror}. Choose another store with --store.") from None
        return folder

    def _version(self) -> int:
        [(owner, version, tables)] = self.query(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if version > len(MIGRATIONS) and owner == APPLICATION_ID:
            raise StoreError(
                f"The store {self.path} was made by a newer biastui (format {version}; this one reads "
                f"{len(MIGRATIONS)}). It was left as it is. Upgrade biastui, or choose another store with --store."
            )
        if owner != APPLICATION_ID and (tables or version):
            raise StoreError(f"{self.path} is another program's database. Choose another store with --store.")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise InputError(f"'{error.object[:80]}' is not UTF-8 text. Check the terminal's encoding.") from None
        except sqlite3.Error as error:
            problem = _PROBLEMS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if str(error) == "malformed JSON":
                raise DamagedError from None
            if problem is None:
                raise
            needed = (self.path, *self._companions, self.path.parent)
            barred = [str(each) for each in needed if each.exists() and not os.access(each, os.W_OK)]
            problem = problem.format(barred=" and ".join(barred) or "the file and its folder")
            raise StoreError(f"The store {self.path} {problem}") from None


def _holds(words: str, *texts: str | None) -> bool:
    """Search without regard to case. SQLite's own LIKE folds only ASCII."""
    wanted = words.casefold()
    return any(wanted in text.casefold() for text in texts if text)
