"""Parting a file into its logs and its samples. A daily sheet may hold both."""

from collections.abc import Callable, Collection
from dataclasses import replace

from turbotrend.core.channels import CHANNELS, Role
from turbotrend.core.errors import InputError
from turbotrend.core.mechanical import CHIPS, ENGINE_HOURS, OIL_ADDED
from turbotrend.ingest.logs import ParsedLog
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.mechanical.headers import SampleColumn, find_columns
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import meanings
from turbotrend.ingest.parsing.mapping import header_key
from turbotrend.ingest.parsing.unread import NOT_UNDERSTOOD
from turbotrend.ingest.problems import NotALogError
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import open_sheets
from turbotrend.ingest.sources.sheet import Sheet

_MAY_BE_MAPPED = (names.DATE, names.TIME, names.TAIL, names.ENGINE, ENGINE_HOURS, OIL_ADDED)


def logs_and_samples(
    read: Callable[[File, Options], list[ParsedLog]], file: File, options: Options
) -> tuple[list[ParsedLog], SampleTable | None]:
    """A file's logs, as `read` gives them, and its samples.

    It is opened again for samples only if it holds no log, or if one of its headers names a measure.
    """
    try:
        logs = read(file, options)
    except InputError as problem:
        table = _samples_in(file, options, [], problem)
        if not table.samples:
            raise
        return [], _noting_ignored_columns(table)
    if not logs[0].names_a_measure:
        return logs, None
    checks = [
        each for each in logs if not each.table or _is_of_power_checks({s.channel for s in each.log.values}, options)
    ]
    try:
        table = _samples_in(file, options, checks, None)
    except InputError as problem:
        if not checks:
            raise
        lost = Loss(LossKind.UNREAD_COLUMN, f"Its measures of mechanical health are left out, since {problem}")
        return [replace(each, losses=[*each.losses, lost]) for each in checks], None
    if not table.samples:
        return logs, None
    return [_without_sample_columns(table, each) for each in checks], table if checks else _noting_ignored_columns(
        table
    )


def _noting_ignored_columns(table: SampleTable) -> SampleTable:
    """With no log beside it, nothing else says which columns were passed over."""
    table.losses += [Loss(LossKind.UNKNOWN_COLUMN, NOT_UNDERSTOOD, label) for label in table.ignored]
    return table


def _without_sample_columns(table: SampleTable, parsed: ParsedLog) -> ParsedLog:
    """The log, with the columns that were read as samples no longer counted as unread."""
    measures = {source.header for sample in table.samples for source in sample.sources.values()}
    unread = (LossKind.UNKNOWN_COLUMN, LossKind.UNREAD_COLUMN)
    losses = [e for e in parsed.losses if not (e.column in measures or (e.column in table.read and e.kind in unread))]
    log = replace(parsed.log, unread=tuple(column for column in parsed.log.unread if column.header not in table.read))
    ignored = [label for label in parsed.ignored if label not in table.read]
    return replace(parsed, log=log, ignored=ignored, losses=losses)


def _samples_in(file: File, options: Options, logs: list[ParsedLog], problem: InputError | None) -> SampleTable:
    """`problem` is why the file gave no `logs`. A daily sheet that is refused is refused whole."""
    table = SampleTable()
    in_logs = {source.header: signal.channel for each in logs for signal, source in each.log.sources.items()}
    with open_sheets(file) as sheets:
        of_checks = [_is_of_power_checks(_channels_of(sheet, options), options) for sheet in sheets]
        if problem and any(of_checks) and not isinstance(problem, NotALogError):
            return table
        for sheet, is_daily in zip(sheets, of_checks, strict=True):
            columns = sample_columns(sheet, options)
            if is_daily:
                signals = {column for column in columns if _is_a_signal(column, in_logs, options)}
                lights = [column._replace(only_words=True) for column in signals if column.name == CHIPS]
                columns = (*(column for column in columns if column not in signals), *lights)
            if columns:
                table.add(sheet, columns, file.name, options.for_sheet(sheet).mapping.day_first)
    return table


def sample_columns(sheet: Sheet, options: Options) -> tuple[SampleColumn, ...]:
    """A map may have a column ignored, or name those of the date, the aircraft, the engine and its hours."""
    labels, mapped = sheet.preamble.header.labels, dict(options.for_sheet(sheet).mapping.columns)
    found = find_columns(sheet.preamble.header)
    answers = {place: mapped[key] for place, label in enumerate(labels) if (key := header_key(label)) in mapped}
    named = [SampleColumn(place, labels[place], m.name, m.engine, m.unit) for place, m in answers.items() if m]
    own = (column for column in found if column.place not in answers)
    return (*(each for each in named if each.name in _MAY_BE_MAPPED), *own) if found else ()


def _is_a_signal(column: SampleColumn, in_logs: dict[str, str], options: Options) -> bool:
    """In a daily sheet, "Vibration" is a channel like the others, and so is a chip light that is on or off."""
    channel = options.vocabulary.channels.get(in_logs.get(column.label, ""))
    return channel is not None and channel.role is not Role.RECORD


def _channels_of(sheet: Sheet, options: Options) -> set[str]:
    found = {
        meaning.name
        for meaning in meanings(sheet.preamble.header, options.vocabulary, options.for_sheet(sheet).mapping)
        if meaning
    }
    return {"ng" if name in (names.N1, names.N2) else name for name in found}


def _is_of_power_checks(channels: Collection[str], options: Options) -> bool:
    """Whether an engine's gauges were read, and not only its speed at a survey, or its oil's heat at a sampling."""
    known = [options.vocabulary.channels[name] for name in channels if name in options.vocabulary.channels]
    gauges = [channel for channel in known if channel.role is Role.RESPONSE and channel.name != "vibration"]
    is_a_profiles = any(channel.name not in CHANNELS for channel in gauges)
    return is_a_profiles or any(channel.correction or "ng" in channels for channel in gauges)
