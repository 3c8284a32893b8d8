"""From a row of headers to a plan: which column gives which signal, in what unit. No file is needed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Source
from turbotrend.core.profile import EngineType
from turbotrend.core.units import JET_FUEL_KG_PER_L, conversion, find_unit
from turbotrend.ingest.losses import Loss, LossKind, sentences
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.header import TableHeader
from turbotrend.ingest.parsing.mapping import ColumnMap, distinct_labels, header_key
from turbotrend.ingest.parsing.names import Meaning, Vocabulary
from turbotrend.ingest.parsing.text_names import text_signal
from turbotrend.ingest.parsing.unread import lacks_a_signal, unknown_column
from turbotrend.ingest.problems import NAME_THE_TIME, UnknownColumnsError

SHAFT_CHANNELS = {
    EngineType.TURBOSHAFT: {names.N1: "ng", names.N2: "np"},
    EngineType.TURBOPROP: {names.N1: "ng", names.N2: "np"},
    EngineType.TURBOFAN: {names.N1: "fan_speed", names.N2: "ng"},
}
NO_TIME = "no column is known to give the time: say which does"
UNNAMED_TIME = Meaning(names.TIME, rank=1000)
_SAME_SIGNAL = "Not read, as another column gives the same signal"
_MAPPED_RANK = -1000  # a rank: what the map names comes before what is guessed


class LogColumn(NamedTuple):
    place: int  # in the row, from 0
    label: str  # its header, with the unit
    meaning: Meaning

    @property
    def signal(self) -> Signal:
        return Signal(self.meaning.name, self.meaning.engine)


@dataclass(frozen=True, eq=False)
class ColumnPlan:
    """It is made once for a header, and serves all the files that have it."""

    signals: tuple[LogColumn, ...]
    sources: dict[int, Source]  # by place; a column whose unit is not written has none yet
    times: tuple[LogColumn, ...]  # those that may hold the date or the time, likeliest first
    others: dict[str, LogColumn]  # tail, engine, UTC offset and altimeter setting
    switches: frozenset[int]  # the places of the signals that are on or off
    notes: tuple[str, ...]  # what was assumed
    losses: tuple[Loss, ...]
    unknown: tuple[int, ...]  # the places of the columns that neither their headers nor the map name
    spares: tuple[LogColumn, ...]  # for signals that a better column gives
    channels: dict[int, Channel]  # of the signals, by place

    @cached_property
    def numeric(self) -> dict[int, LogColumn]:
        """The columns that are read as numbers, by place: the signals first."""
        setting = [self.others[names.ALTIMETER]] if names.ALTIMETER in self.others else []
        return {column.place: column for column in (*self.signals, *self.spares, *setting)}

    def by_channel(self, places: Iterable[int]) -> dict[Channel, list[LogColumn]]:
        """These signals' columns: for each channel, one for each engine, or one for the aircraft."""
        groups = defaultdict(list)
        for place in places:
            groups[self.channels[place]].append(self.numeric[place])
        return dict(groups)


def meanings(header: TableHeader, vocabulary: Vocabulary, mapping: ColumnMap) -> list[Meaning | None]:
    """What each column is, by the map or else by its header."""
    mapped = dict(mapping.columns)
    found = []
    guesses = _by_headers(header, vocabulary)
    for name, label, distinct, by_header in zip(
        header.names, header.labels, distinct_labels(header.labels), guesses, strict=True
    ):
        guess = by_header
        if (key := next((key for key in map(header_key, (distinct, label, name)) if key in mapped), None)) is not None:
            in_map, written = mapped[key], guess.unit if guess else names.unit_in(label)
            # A map that gives only the name was not written with this file's row of units in view.
            is_stale = key not in map(header_key, (distinct, label)) and find_unit(written)
            guess = in_map and in_map._replace(unit=written if is_stale else in_map.unit or written, rank=_MAPPED_RANK)
        found.append(guess)
    return found


def _by_headers(header: TableHeader, vocabulary: Vocabulary) -> list[Meaning | None]:
    """What each column is by its header alone.

    A doubtful header must be borne out: by its unit, by the same for another engine, or by Russian beside it.
    """
    found = [
        vocabulary.meaning(label) or (vocabulary.meaning(name) if label != name else None)
        for name, label in zip(header.names, header.labels, strict=True)
    ]
    doubtful = {(meaning.name, meaning.engine) for meaning in found if meaning and meaning.is_doubtful}
    is_russian = re.search("[а-я]", " ".join(header.names), re.IGNORECASE)
    for place, meaning in enumerate(found):
        if meaning and meaning.is_doubtful:
            channel = vocabulary.channels.get(meaning.name, vocabulary.channels["ng"])
            has_unit = source_of("", meaning.unit, channel, ColumnMap()) is not None
            has_twin = any(name == meaning.name and engine != meaning.engine for name, engine in doubtful)
            if not (has_unit or has_twin or is_russian):
                found[place] = None
    for place, part in names.calendar_parts(header.names).items():
        found[place] = Meaning(part, rank=UNNAMED_TIME.rank)
    return found


@lru_cache(maxsize=256)
def plan_columns(
    header: TableHeader,
    vocabulary: Vocabulary,
    engine_type: EngineType | None,
    mapping: ColumnMap,
    poor: frozenset[int] = frozenset(),
) -> ColumnPlan:
    """How to read the rows under `header`. With no `engine_type`, N1 and N2 stay under those names.

    Of two columns for one signal, one whose place is among the `poor` loses, however it is spelled.
    """
    shafts = SHAFT_CHANNELS[engine_type] if engine_type else {}
    units = dict(mapping.units)
    columns = []
    for place, (label, meaning) in enumerate(zip(header.labels, meanings(header, vocabulary, mapping), strict=True)):
        if meaning:
            if meaning.name in shafts:
                meaning = meaning._replace(name=shafts[meaning.name], rank=meaning.rank + names.INDIRECT)
            columns.append(LogColumn(place, label, meaning._replace(unit=meaning.unit or units.get(meaning.name, ""))))
    columns.sort(key=lambda column: column.meaning.rank)
    times = _in_one_zone([c for c in columns if c.meaning.name in (names.TIME, names.DATE, *names.PARTS)])
    others = {column.meaning.name: column for column in reversed(columns) if column.meaning.name in names.NOT_CHANNELS}
    notes: list[str] = []
    losses: list[Loss] = []
    signals = [column for column in columns if column not in times and column.meaning.name not in names.NOT_CHANNELS]
    signals, sources = _convertible(signals, vocabulary, mapping, notes, losses)
    signals, spares = _one_for_each_signal(
        _with_engine_numbers(signals, vocabulary, names.ENGINE in others, losses), poor
    )
    named, mapped = {column.place for column in columns}, dict(mapping.columns)
    keys = zip(header.names, header.labels, distinct_labels(header.labels), strict=True)
    in_map = {place for place, spellings in enumerate(keys) if mapped.keys() & map(header_key, spellings)}
    unknown = sorted(set(range(len(header.labels))) - named - in_map)
    is_watched = any(channel_of(column, vocabulary).role in (Role.POWER, Role.RESPONSE) for column in signals)
    if not (is_watched or _are_top_ups(header, columns)):
        shown = ", ".join(label[:30] for label in header.labels[:8]) + ", ..." * (len(header.labels) > 8)
        raise UnknownColumnsError(
            " ".join([f"no engine channel is among its columns ({shown}): say what they are.", *sentences(losses)]),
            Cure(CureKind.MAP),
        )
    if not times:  # the first column may hold stamps under any name, or none
        if any(column.place == 0 for column in columns):
            raise InputError(NO_TIME, NAME_THE_TIME)
        times = (LogColumn(0, header.labels[0], UNNAMED_TIME),)
        unknown = [place for place in unknown if place]
    if _is_utc(next((column for column in times if column.meaning.name == names.TIME), times[0])):
        others.pop(names.UTC_OFFSET, None)
    if any(column.meaning.engine for column in signals):
        others.pop(names.ENGINE, None)  # the headers already say which engine
    switches = frozenset(column.place for column in signals if channel_of(column, vocabulary).is_switch)
    losses += [Loss(LossKind.SPARE_COLUMN, _SAME_SIGNAL, column.label) for column in spares if column.place not in poor]
    losses += [empty_column(column) for column in spares if column.place in poor]
    return ColumnPlan(
        signals=tuple(sorted(signals)),
        sources=sources,
        times=times,
        others=others,
        switches=switches,
        notes=tuple(dict.fromkeys(notes)),
        losses=tuple(losses + _not_understood([header.labels[place] for place in unknown], signals, vocabulary)),
        unknown=tuple(unknown),
        spares=tuple(spares),
        channels={column.place: channel_of(column, vocabulary) for column in sorted(signals)},
    )


def empty_column(column: LogColumn) -> Loss:
    return Loss(LossKind.EMPTY_COLUMN, "Columns that hold no readings", column.label)


def _not_understood(labels: list[str], signals: list[LogColumn], vocabulary: Vocabulary) -> list[Loss]:
    is_one_lacking = lacks_a_signal((column.signal for column in signals), vocabulary)
    return [unknown_column(label, vocabulary, is_one_lacking) for label in labels if label and not text_signal(label)]


def _in_one_zone(times: list[LogColumn]) -> tuple[LogColumn, ...]:
    """A local date goes with a local time of day, and a date in UTC with the time in UTC."""
    date = next((column for column in times if column.meaning.name == names.DATE), None)
    return tuple(sorted(times, key=lambda column: _is_utc(column) != _is_utc(date)) if date else times)


def _is_utc(column: LogColumn) -> bool:
    return not names.UTC_WORDS.isdisjoint(names.words_of(column.label).split())


def _are_top_ups(header: TableHeader, columns: list[LogColumn]) -> bool:
    """Whether the table is of oil that was added, with nothing else in it, such as a laboratory's metals."""
    known = {column.place for column in columns}
    others = (label for place, label in enumerate(header.labels) if label and place not in known)
    return any(column.meaning.name == "oil_added" for column in columns) and all(map(text_signal, others))


def channel_of(column: LogColumn, vocabulary: Vocabulary) -> Channel:
    """A shaft that has no channel yet is read as any speed is."""
    return vocabulary.channels.get(column.meaning.name) or vocabulary.channels["fan_speed"]


def source_of(label: str, unit: str, channel: Channel, mapping: ColumnMap) -> Source | None:
    """How values in `unit` become the channel's canonical values, if they can."""
    if not channel.unit:
        return None if find_unit(unit) and channel.is_switch else Source(label, "")
    symbol = unit_symbol(unit, channel)
    if factors := conversion(unit, channel.unit):
        return Source(label, symbol, *factors)
    if channel.unit == "kg/h" and (factors := conversion(unit, "l/h")):
        return Source(label, symbol, factors[0] * (mapping.fuel_density or JET_FUEL_KG_PER_L))
    if channel.unit == "%" and (full := dict(mapping.full_scale).get(channel.name)):
        return Source(label, symbol, 100 / full)
    return None


def unit_symbol(unit: str, channel: Channel) -> str:
    """A unit as reports show it. The channel chooses where a spelling has two meanings."""
    canonical = find_unit(channel.unit)
    known = find_unit(unit, canonical.quantity if canonical else None) or find_unit(unit)
    return known.symbol if known else unit


def is_by_volume(source: Source) -> bool:
    return find_unit(source.unit, "volume flow") is not None


def _convertible(
    columns: list[LogColumn],
    vocabulary: Vocabulary,
    mapping: ColumnMap,
    notes: list[str],
    losses: list[Loss],
) -> tuple[list[LogColumn], dict[int, Source]]:
    """The columns whose unit is right for their channel, or is still to be found, and the conversions of the first."""
    sources, kept, lost = {}, [], []
    for column in columns:
        channel = channel_of(column, vocabulary)
        if not column.meaning.unit and channel.unit and channel.name not in dict(mapping.full_scale):
            kept.append(column)
        elif source := source_of(column.label, column.meaning.unit, channel, mapping):
            kept.append(column)
            sources[column.place] = source
            if is_by_volume(source) and mapping.fuel_density is None:
                notes.append(f"Fuel is taken to weigh {JET_FUEL_KG_PER_L} kg/l, since no density is given.")
        else:
            lost.append(column)
    for column in lost:
        if any(other.signal == column.signal for other in kept):
            losses.append(Loss(LossKind.SPARE_COLUMN, _SAME_SIGNAL, column.label))
        else:
            channel = channel_of(column, vocabulary)
            fix, cure = "say what its unit is", Cure(CureKind.MAP)
            if channel.unit == "%" and find_unit(column.meaning.unit):
                fix, cure = "say which value is 100 %", Cure(CureKind.MAP, f"{channel.name} = ...", "full_scale")
            wanted = channel.unit or "on and off"
            problem = f"{column.label!r} can't be turned from {column.meaning.unit} into {wanted}: {fix}"
            if channel.role is Role.POWER:
                raise InputError(problem, cure)
            what = f"Left out, as {column.meaning.unit} can't be turned into {wanted} ({fix})"
            losses.append(Loss(LossKind.UNREAD_COLUMN, what, column.label))
    return kept, sources


def _with_engine_numbers(
    columns: list[LogColumn], vocabulary: Vocabulary, has_engine_column: bool, losses: list[Loss]
) -> list[LogColumn]:
    """An engine's column with no number is the first engine's, where it can't be another's."""
    positions = {column.meaning.engine for column in columns} - {None}
    if has_engine_column and not positions:
        return columns
    numbered = []
    for column in columns:
        channel = channel_of(column, vocabulary)
        if column.meaning.engine or not channel.of_engine or channel.is_switch:
            numbered.append(column)
            continue
        taken = {other.meaning.engine for other in columns if other.meaning.name == column.meaning.name} - {None}
        if len(positions) <= 1 and not taken - {2}:
            engine = 1 if taken else min(filter(None, positions), default=1)
        elif taken and 1 not in taken:
            engine = 1
        elif channel.role is Role.RECORD:  # the aircraft's hours serve all its engines
            numbered.append(column)
            continue
        else:
            what = "Left out, as the header doesn't say which engine it is of"
            losses.append(Loss(LossKind.UNREAD_COLUMN, what, column.label))
            continue
        numbered.append(column._replace(meaning=column.meaning._replace(engine=engine)))
    return numbered


def _one_for_each_signal(columns: list[LogColumn], poor: frozenset[int]) -> tuple[list[LogColumn], list[LogColumn]]:
    """Of the columns that give one signal, the best spelled, so that their order never decides; and the others."""
    rivals = defaultdict(list)
    for column in columns:
        rivals[column.signal].append(column)
    chosen, spares = [], []
    for group in rivals.values():
        best, *rest = sorted(group, key=lambda c: (c.place in poor, c.meaning.rank, not c.meaning.unit, c.meaning.unit))
        if rest and rest[0].meaning == best.meaning:
            raise InputError(
                f"columns {best.place + 1} and {rest[0].place + 1} ({best.label!r}, {rest[0].label!r}) name the same "
                "signal: add the engine's number to each header, or say which to ignore",
                Cure(CureKind.MAP),
            )
        chosen.append(best)
        spares += rest
    return chosen, spares
