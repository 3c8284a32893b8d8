"""What people have said of each recorder's logs. A recorder is known by its header."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import select

from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredRecorder
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing.mapping import IGNORE, ColumnMap, map_of
from turbotrend.ingest.parsing.names import TIME, Vocabulary

Answers = Mapping[str, Any]  # the tables of a map file, such as {"columns": {"T4.5": "E1 tgt (°C)"}}

_IN_MESSAGES = Path("the answers")


def by_key(store: Store) -> dict[str, StoredRecorder]:
    return {row.key: row for row in store.session.scalars(select(StoredRecorder).order_by(StoredRecorder.id))}


def put_on_record(store: Store, keys: Iterable[str]) -> None:
    known = by_key(store)
    store.session.add_all(StoredRecorder(key=key) for key in dict.fromkeys(keys) if key and key not in known)


def checked(answers: Answers, vocabulary: Vocabulary) -> dict[str, Any]:
    """Check a recorder's answers, and drop what is blank, so that answers which say the same are equal."""
    given = {name: value for name, value in answers.items() if value not in (None, "", {})}
    map_of(given, vocabulary, _IN_MESSAGES)
    return given


def with_answers(store: Store, options: Options, drafts: Mapping[str, Answers] | None = None) -> Options:
    """Add the recorders' answers to the options. `drafts` are those not yet on record, by the recorder's key."""
    answers = {key: _still_meant(row.answers, options.vocabulary) for key, row in by_key(store).items() if row.answers}
    answers |= {key: checked(draft, options.vocabulary) for key, draft in (drafts or {}).items()}
    maps: dict[str, ColumnMap] = {key: map_of(own, options.vocabulary, _IN_MESSAGES) for key, own in answers.items()}
    return replace(options, mapping=replace(options.mapping, recorders=tuple(maps.items())))


def _still_meant(answers: Answers, vocabulary: Vocabulary) -> dict[str, Any]:
    """The answers, less those for channels of a profile that is no longer in use.

    The reader then tells of their columns.
    """
    columns = answers.get("columns", {})
    by_channel = {
        table: {name: value for name, value in answers.get(table, {}).items() if name in (*vocabulary.channels, TIME)}
        for table in ("units", "full_scale")
    }
    known = {header: text for header, text in columns.items() if text in (IGNORE, "") or vocabulary.meaning(text)}
    return {**answers, **by_channel, "columns": known}
