"""What the reader makes of some files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from turbotrend.api.arguments import checked
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel, Signal
from turbotrend.core.errors import Cure, InputError
from turbotrend.core.files import replace_file
from turbotrend.core.log import Log, Source
from turbotrend.core.mechanical import MEASURES
from turbotrend.core.results import BaseResult, PlottedResult
from turbotrend.core.units import conversion
from turbotrend.core.work import Progress
from turbotrend.ingest.batch import Result
from turbotrend.ingest.draft_map import draft_map
from turbotrend.ingest.identity.aircraft import Identity, find_duplicates, identify
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.intake import Outcome
from turbotrend.ingest.logs import Attribution, ParsedLog
from turbotrend.ingest.losses import Loss, sentences
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.options import Options
from turbotrend.ingest.profile_choice import EVERY, ProfileChoice, Profiles
from turbotrend.ingest.profile_reading import read_by_profile
from turbotrend.ingest.sources.files import Input, find_files
from turbotrend.ingest.time.timeline import flight_spans


@dataclass(frozen=True)
class ChannelSummary:
    name: str
    engine: int | None
    source: str  # the column's header
    unit: str  # canonical, as the figures are
    source_unit: str
    count: int  # of values that are neither missing nor impossible
    min: float | None
    mean: float | None
    max: float | None
    dropouts: int  # values that no working sensor gives


@dataclass(frozen=True)
class FileSummary(BaseResult):
    path: str
    outcome: Outcome
    reason: str | None = None
    rows: int = 0
    flights: int = 0
    duration_s: float = 0.0  # from first row to last, summed over the flights
    start: datetime | None = None
    aircraft: str | None = None
    profile: str | None = None  # by which it was read
    channels: list[ChannelSummary] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed, and its losses in words
    losses: list[Loss] = field(default_factory=list)
    cure: Cure | None = None  # of a refusal


@dataclass(frozen=True)
class Inspection(PlottedResult):
    files: list[FileSummary]  # a file that holds several logs has an entry for each
    passed_over: list[str]  # other things that lay in the folders


@checked
def inspect(
    sources: Input | Iterable[Input],
    *,
    profile: Profiles | None = None,
    map_file: Path | str | None = None,
    write_map: Path | str | None = None,
    progress: Progress | None = None,
) -> Inspection:
    """Read logs as `analyze` would, and say what was understood of each.

    Args:
        sources: Files, folders, archives, or pandas or polars frames; one, or a list. A frame is one log or one
            sheet of readings, with headers that name channels and units as a file's do, such as "ITT 1 (°F)".
        profile: A built-in profile's name, or a TOML file. With none, each aircraft's data says what N1 and N2 are.
        map_file: A TOML file that names the columns that can't be guessed.
        write_map: A new map file, to hold what was understood in a form that can be corrected and given back.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        An `Inspection`. Each of its `files` has its `channels`, with their ranges in canonical units, the columns that
        were `ignored`, and `notes` of what was assumed or lost. The rules of reading are in docs/reference/files.md.

    Example:
        >>> import polars as pl, turbotrend
        >>> log = pl.DataFrame({"time": [0, 1], "Ng (%)": [95.0, 95.2], "ITT (°F)": [1382.0, 1391.0]})
        >>> tgt = turbotrend.inspect(log).files[0].channels[1]
        >>> tgt.name, tgt.min, tgt.max, tgt.unit
        ('tgt', 750.0, 755.0, 'degC')
    """
    if write_map and Path(write_map).exists():
        raise InputError(f"{write_map} exists already, and may hold your corrections: name a new file")
    files = find_files(sources)
    choice = ProfileChoice.for_files(files, profile)
    options = choice.options(Path(map_file) if map_file else None)
    results = read_by_profile(files, choice, options, _summarise, progress)
    logs = [result for result in results if not result.passed_over]
    if write_map:
        draft_options = Options.of(choice.named.get(EVERY), options.mapping) if len(choice.named) <= 1 else options
        replace_file(Path(write_map), draft_map([result.file for result in logs], draft_options).encode())
    return Inspection(
        _with_outcomes(logs, choice.naming), [result.file.path for result in results if result.passed_over]
    )


class _Inspected(NamedTuple):
    summary: FileSummary
    identity: Identity
    attribution: Attribution


def _summarise(parsed: ParsedLog) -> _Inspected:
    assert parsed.attribution
    log, profile, guess = parsed.log, parsed.attribution.profile, parsed.attribution.guess
    why = guess and (guess.why if guess.engine_type is profile.engine_type else "the other logs are")
    spans = flight_spans(log.seconds)
    order = list(profile.channels)
    signals = sorted(log.values, key=lambda signal: (signal.engine or np.inf, order.index(signal.channel)))
    summary = FileSummary(
        log.name,
        Outcome.ACCEPTED,
        rows=len(log.seconds),
        flights=len(spans),
        duration_s=round(sum(last - first for first, last in spans), 3),
        start=log.start,
        aircraft=parsed.attribution.aircraft or None,
        profile=profile.name,
        channels=[_channel(log, signal, profile.channels[signal.channel]) for signal in signals],
        ignored=parsed.ignored,
        notes=([f"Read as a {profile.engine_type}, since {why}."] if why else [])
        + parsed.notes
        + sentences(parsed.losses),
        losses=parsed.losses,
    )
    return _Inspected(summary, identify(log, parsed.exact), parsed.attribution)


def _channel(log: Log, signal: Signal, channel: Channel) -> ChannelSummary:
    values, source = log.values[signal], log.sources[signal]
    low, high = channel.possible
    dropouts, bounds = 0, (values.min(), values.max())
    if not (low <= bounds[0] and bounds[1] <= high):
        dropouts = int(np.count_nonzero((values < low) | (values > high)))
        values = values[(values >= low) & (values <= high)]
        bounds = values.min(initial=high), values.max(initial=low)
    figures = (bounds[0], values.sum() / max(len(values), 1), bounds[1])
    least, mean, most = (round(float(figure), 6) + 0.0 if len(values) else None for figure in figures)
    return ChannelSummary(*signal, source.header, channel.unit, source.unit, len(values), least, mean, most, dropouts)


def _of_samples(table: SampleTable | None, path: str, naming: Naming) -> Iterator[FileSummary]:
    """An entry for each aircraft, or else for each serial number. Samples are no flights."""
    if table is None:
        return
    by_name = defaultdict(list)
    for sample in table.samples:
        by_name[sample.aircraft or sample.serial or naming.owner(path).aircraft].append(sample)
    for name, samples in by_name.items():
        series = defaultdict(list)
        for sample in samples:
            for measure, source in sample.sources.items():
                series[sample.position or 1, measure, source].append(sample.values[measure])
        yield FileSummary(
            path,
            Outcome.ACCEPTED,
            rows=table.rows if len(by_name) == 1 else len(samples),
            start=min(sample.time for sample in samples),
            aircraft=name or None,
            channels=[_of_measure(*key, np.array(values)) for key, values in series.items()],
            ignored=table.ignored,
            notes=["Read as samples of mechanical health.", *table.notes, *sentences(table.losses)],
            losses=table.losses,
        )


def _of_measure(position: int, measure: str, source: Source, values: Floats) -> ChannelSummary:
    signal = Signal(measure, position)
    found = _channel(Log("", values, {signal: values}, sources={signal: source}), signal, MEASURES[measure])
    return found if conversion(source.unit, found.unit) else replace(found, unit=source.unit)


def _with_outcomes(results: Sequence[Result[_Inspected]], naming: Naming) -> list[FileSummary]:
    summaries: list[FileSummary] = []
    places, identities = [], []
    for result in results:
        file = result.file
        if result.problem:
            summaries.append(FileSummary(file.path, Outcome.REFUSED, str(result.problem), cure=result.problem.cure))
        sampled = {aircraft_key(each.aircraft or ""): each for each in _of_samples(result.samples, file.path, naming)}
        for summary, identity, _ in result.kept:
            if of_samples := sampled.pop(aircraft_key(summary.aircraft or ""), None):  # a daily sheet with both
                notes, losses = summary.notes + of_samples.notes[1:], summary.losses + of_samples.losses
                summary = replace(summary, channels=summary.channels + of_samples.channels, notes=notes, losses=losses)
            places.append(len(summaries))
            identities.append(identity)
            path = file.path + summary.path.removeprefix(file.name)
            summaries.append(replace(summary, path=path))
        summaries += sampled.values()
    for number, original in find_duplicates(identities).items():
        reason = f"the same flight as {summaries[places[original]].path}"
        summaries[places[number]] = replace(summaries[places[number]], outcome=Outcome.DUPLICATE, reason=reason)
    return summaries
