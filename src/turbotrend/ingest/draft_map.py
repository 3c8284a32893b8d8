"""A first map for some files, which says what the reader took each column for."""

from collections.abc import Sequence
from contextlib import suppress

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.headers import header_of
from turbotrend.core.units import common_units, find_unit
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing import avidyne
from turbotrend.ingest.parsing.columns import meanings, plan_columns
from turbotrend.ingest.parsing.header import TableHeader
from turbotrend.ingest.parsing.mapping import IGNORE, header_key, map_text
from turbotrend.ingest.parsing.names import Meaning
from turbotrend.ingest.parsing.unread import MAY_BE_AN_ENGINES
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import open_sheets


def draft_map(files: Sequence[File], options: Options) -> str:
    """The text of a map file. Unchanged, it reads the files just as they are read without it."""
    headers: dict[TableHeader, None] = {}
    for file in files:
        with suppress(InputError), open_sheets(file) as sheets:  # one that has no header has nothing to map
            headers |= dict.fromkeys(avidyne.full_header(sheet.preamble) for sheet in sheets)
    columns, questions, seen = {}, {}, set()
    for header in headers:
        doubts = _unread(header, options)
        for label, meaning in zip(header.labels, _as_read(header, options), strict=True):
            if label and header_key(label) not in seen:
                seen.add(header_key(label))
                columns[label] = _written(meaning)
                if meaning is None and label in doubts:
                    questions[label] = "not understood: if it is an engine's, say what it is"
                channel = (
                    options.vocabulary.channels.get(meaning.name) if meaning and not find_unit(meaning.unit) else None
                )
                if channel and channel.unit and len(units := common_units(channel.unit)) > 1:
                    questions[label] = f"add its unit: {', '.join(f'({unit})' for unit in units)}"
    return map_text(columns, questions, options.mapping)


def _as_read(header: TableHeader, options: Options) -> list[Meaning | None]:
    """Each column's meaning, or None for one that loses to a rival."""
    found = meanings(header, options.vocabulary, options.mapping)
    with suppress(InputError):  # a refused file is the one that most needs a map
        read = plan_columns(header, options.vocabulary, options.engine_type, options.mapping).signals
        places, signals = {column.place for column in read}, {column.signal for column in read}
        for place, meaning in enumerate(found):
            if meaning and place not in places:
                may_give = {Signal(meaning.name, meaning.engine), Signal(meaning.name, meaning.engine or 1)}
                if may_give & signals:
                    found[place] = None
    return found


def _unread(header: TableHeader, options: Options) -> set[str]:
    with suppress(InputError):
        losses = plan_columns(header, options.vocabulary, options.engine_type, options.mapping).losses
        return {loss.column for loss in losses if loss.what == MAY_BE_AN_ENGINES}
    return set()


def _written(meaning: Meaning | None) -> str:
    if meaning is None:
        return IGNORE
    return header_of(Signal(meaning.name_in_map, meaning.engine), meaning.unit if find_unit(meaning.unit) else "")
