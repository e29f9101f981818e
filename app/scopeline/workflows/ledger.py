"""What an unfinished `segment` has done so far, so that the same command can go on from there."""

import hashlib
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from scopeline.cases.case import VIDEO
from scopeline.workflows.inputs import Input
from scopeline.workflows.job import Done
from scopeline_models.errors import ScopelineError

FILE = ".scopeline-unfinished"
_FORMAT_VERSION = 1
_TABLES = f"""
    PRAGMA user_version = {_FORMAT_VERSION};
    CREATE TABLE IF NOT EXISTS run (settings TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS targets (digest TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS done (
        input TEXT PRIMARY KEY, frames INT, outlined INT, not_looked_at INT, rows BLOB, whole INT
    );
"""


class Ledger:
    """An SQLite file in the output folder. One that other `settings` left counts for nothing."""

    def __init__(self, folder: Path, settings: object) -> None:
        self._path, self._settings = folder / FILE, _digest(settings)
        self._targets: set[str] = set()
        self.resumes = False
        if self._path.is_file():
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self._path)) as earlier:
                self._targets = {row[0] for row in earlier.execute("SELECT * FROM targets")}
                self.resumes = [*earlier.execute("SELECT * FROM run")] == [(self._settings,)]

    def owns(self, target: Path) -> bool:
        """Whether the unfinished run was already free to write this."""
        return self.resumes and self._name(target) in self._targets

    def open(self, targets: Iterable[Path]) -> Self:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self.resumes:
            self._path.unlink(missing_ok=True)
        try:
            self._database = sqlite3.connect(self._path)
        except sqlite3.Error:
            raise ScopelineError(
                f"{self._path.parent} cannot be written to; choose another --out."
            ) from None
        self._database.executescript(_TABLES)
        with self._database as database:
            database.execute("REPLACE INTO run VALUES (?)", [self._settings])
            database.executemany(
                "REPLACE INTO targets VALUES (?)", ([self._name(t)] for t in targets)
            )
        return self

    def record(self, results: Iterable[tuple[str, Done]]) -> None:
        rows = (
            (
                key,
                d.frames,
                d.outlined,
                d.not_looked_at,
                d.rows.encode(errors="replace"),
                not d.failure,
            )
            for key, d in results
        )
        try:
            with self._database as database:
                database.executemany("REPLACE INTO done VALUES (?, ?, ?, ?, ?, ?)", rows)
        except sqlite3.Error as error:
            raise ScopelineError(
                f"{self._path} cannot be written ({error}); check the disk."
            ) from None

    def forget(self, keys: Iterable[str]) -> None:
        with self._database as database:
            database.executemany("DELETE FROM done WHERE input = ?", ([key] for key in keys))

    def finished(self, key: str) -> Done | None:
        """Without its rows."""
        query = "SELECT frames, outlined, not_looked_at FROM done WHERE input = ? AND whole"
        counts = self._database.execute(query, [key]).fetchone()
        return counts and Done(*counts)

    def rows(self, key: str) -> bytes:
        found = self._database.execute("SELECT rows FROM done WHERE input = ?", [key]).fetchone()
        return found[0] if found else b""

    def close(self) -> None:
        self._database.close()

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _name(self, target: Path) -> str:
        return _digest(target.relative_to(self._path.parent).as_posix())


def key_of(item: Input) -> str:
    """Changes when any of its files does."""
    files = (file for path in item.paths for file in (path, *sorted(path.glob(f"{VIDEO}/*"))))
    stats = (file.stat() for file in files if file.is_file())
    facts = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
    return _digest((item.name.parts, [*map(str, item.paths)], facts))


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
