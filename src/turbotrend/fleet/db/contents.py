"""What a store's database holds, asked of SQLite itself. So it serves for any format, and for tables yet to come."""

import dataclasses
from collections.abc import Iterator
from datetime import datetime
from sqlite3 import Connection

from turbotrend.fleet.db.files import NAME
from turbotrend.fleet.db.tables import CACHE, FileStamp, StoredImport, StoredOutcome, Table

# Rows leave these in the ordinary way. Every other table is the record, which only grows.
_NOT_RECORD = {table.__tablename__ for table in (*CACHE, FileStamp, StoredImport, StoredOutcome)}
_JSON_STARTS = "x'7b22', x'5b7b', x'5b5b'"  # the bytes of {", [{ and [[, with which stored JSON begins
_ZEROS = "zeroblob(64)"  # no text has these in it, and they are what a lost block of a disk reads as


def format_of(database: Connection) -> int | None:
    """A database's format: 0 if it is empty, and None if it is some other program's."""
    tables = set(_tables(database))
    if not {"alembic_version", "aircraft", "logs"} <= tables:
        return None if tables else 0
    (found,) = database.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    return int(found) if str(found).isdecimal() else None


def changes_in(database: Connection) -> int:
    """How many transactions have changed it. Formats 1 and 2 did not count them."""
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def flaw_in(database: Connection) -> str | None:
    """Read the whole database, and describe its first flaw; None if it has none."""
    if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        return "its pages don't fit together"
    for _, _, parent, _ in database.execute("PRAGMA foreign_key_check").fetchall():
        if parent not in _NOT_RECORD:
            return f"some of its {parent} are gone"
    for table, column in _record_columns(database):
        is_text = f"""typeof("{column}") = 'text' OR substr("{column}", 1, 2) IN ({_JSON_STARTS})"""
        query = f"""SELECT 1 FROM "{table}" WHERE ({is_text}) AND instr(CAST("{column}" AS BLOB), {_ZEROS}) LIMIT 1"""
        if database.execute(query).fetchall():
            return f"one of its {table} is partly blank"
    return None


def files_named_in(database: Connection) -> set[str]:
    """Each name in the file store that is the whole of some value in the record."""
    names = set()
    for table, column in _record_columns(database):
        query = f"""SELECT "{column}" FROM "{table}" WHERE typeof("{column}") = 'text' AND "{column}" GLOB '*/??/*'"""
        names |= {value for (value,) in database.execute(query) if NAME.fullmatch(value)}
    return names


def records_lacking(database: Connection, other: Connection) -> dict[str, int]:
    """How many of the other's records it does not have, by table.

    A record is known by its number and, since two stores give out the same numbers, by when it was made.
    """
    made_at = {
        mapper.class_.__tablename__: [
            field.name for field in dataclasses.fields(mapper.class_) if field.default_factory == datetime.now
        ]
        for mapper in Table.registry.mappers
    }
    lacking = {}
    for table in sorted(set(_tables(other)) - _NOT_RECORD):
        ours, theirs = _columns(database, table), _columns(other, table)
        if "id" in theirs:
            keys = ", ".join(["id", *(f'"{name}"' for name in made_at.get(table, []) if name in ours & theirs)])
            query = f'SELECT {keys} FROM "{table}"'
            lacking[table] = len(set(other.execute(query)) - set(database.execute(query) if "id" in ours else ()))
    return {table: count for table, count in lacking.items() if count}


def _tables(database: Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for (name,) in database.execute(query)]


def _columns(database: Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _record_columns(database: Connection) -> Iterator[tuple[str, str]]:
    for table in sorted(set(_tables(database)) - _NOT_RECORD):
        yield from ((table, column) for column in sorted(_columns(database, table)))
