"""Reading each aircraft's logs by its own profile.

The two depend on each other: a profile says what N1 is, and only a log that is read says whose it is. So a file is read
by the likeliest profile, and once more for any aircraft in it that turns out to have another.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import product
from typing import Protocol, TypeVar

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.gauge_units import HIGHEST_READINGS, in_gauge_unit
from turbotrend.core.log import Log
from turbotrend.core.profile import EngineType, Profile
from turbotrend.core.work import Progress
from turbotrend.ingest.batch import Result, RunMapper, read_again, read_files
from turbotrend.ingest.identity.engine_type import PROPELLER, TORQUE, EngineTypeGuess, has_propeller
from turbotrend.ingest.logs import Attribution, ParsedLog, read_file
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing.mapping import ColumnMap, header_key
from turbotrend.ingest.parsing.names import N2, Vocabulary
from turbotrend.ingest.profile_choice import ProfileChoice, SettledProfile, generic_profile
from turbotrend.ingest.sources.files import File


class Attributed(Protocol):
    @property
    def attribution(self) -> Attribution: ...


Kept = TypeVar("Kept", bound=Attributed)


def read_by_profile(
    files: Sequence[File],
    choice: ProfileChoice,
    options: Options,
    keep: Callable[[ParsedLog], Kept],
    progress: Progress | None = None,
    map_runs: RunMapper | None = None,
) -> list[Result[Kept]]:
    """As `read_files`. A file that pointed to another profile than its aircraft's other logs did is read again.

    So is one whose date the other logs show to be wrong.
    """
    results = read_files(files, options, keep, progress, partial(read_logs, choice), map_runs)
    settled = choice.settle(each.attribution for result in results for each in result.kept)
    misread = defaultdict(list)  # by the order of day and month, which other files may have shown
    for number, result in enumerate(results):
        if not all(settled.was_read_rightly(each.attribution) for each in result.kept):
            misread[result.kept[0].attribution.day_first].append(number)
    read_as_settled = partial(read_files, keep=keep, read=partial(read_logs, settled), map_runs=map_runs)
    for day_first, numbers in misread.items():
        read_again(results, numbers, read_as_settled, options.with_day_first(day_first))
    return results


def read_logs(choice: ProfileChoice, file: File, options: Options) -> list[ParsedLog]:
    """Each log in the file, by its own aircraft's profile."""
    readings = _FileReadings(file, options)
    logs = [_by_its_own_profile(choice, parsed, readings) for parsed in _first_reading(choice, readings)]
    if len(logs) == 1:
        return logs
    profiles = {
        header: each.attribution.profile for each in logs if each.attribution for header in _filled_headers(each.log)
    }
    return [readings.without_others_columns(parsed, profiles) for parsed in logs]


def _first_reading(choice: ProfileChoice, readings: "_FileReadings") -> list[ParsedLog]:
    """The file's logs by the likeliest profile, or else by any that can read it: only one may know its units."""
    likeliest = choice.of(choice.naming.owner(readings.file.path).aircraft)
    try:
        if likeliest:
            return readings.logs_by(likeliest.profile_in_units, guess=not likeliest.is_chosen)
        return readings.logs_by(None, guess=True)
    except InputError:
        for profile in choice.profiles:
            with suppress(InputError):
                return readings.logs_by(profile, guess=False)
        raise


def _by_its_own_profile(choice: ProfileChoice, first: ParsedLog, readings: "_FileReadings") -> ParsedLog:
    """A log from the `first` reading, as its aircraft's profile reads it, and with its attribution."""
    aircraft = choice.naming.owner(readings.file.path, first.log.tail).aircraft
    settled = choice.of(aircraft)
    guess = None if settled and settled.is_chosen else readings.guess_engine_type(first)
    in_known_units = readings.same_log_by(first, settled.profile_in_units if settled else None)
    if settled is None:
        assert guess
        settled = SettledProfile.generic(guess.engine_type)
    if guess and guess.sure and guess.engine_type.has_fan != settled.profile.engine_type.has_fan:
        raise InputError(
            f"it is a {guess.engine_type}'s log, since {guess.why}, and {aircraft}'s others are "
            f"{settled.profile.engine_type}s': if it is another aircraft's, say which"
        )
    profile = settled.profile.in_units(readings.gauge_units(in_known_units, settled.profile, settled.units))
    parsed = readings.same_log_by(first, profile)
    units = {name: profile.channels[name].unit for name in HIGHEST_READINGS if _records(parsed.log, name)}
    if parsed.log.start and not parsed.table and (redated := choice.redated(aircraft, parsed.log.start)):
        right_start, loss = redated
        parsed = replace(parsed, log=replace(parsed.log, start=right_start), losses=[loss, *parsed.losses])
    day_first, start = readings.options.mapping.day_first, None if parsed.table else parsed.log.start
    return replace(parsed, attribution=Attribution(aircraft, profile, units, guess, day_first, start))


@lru_cache(maxsize=64)
def _options_for(profile: Profile | None, options: Options) -> Options:
    """The options for one profile. The map's columns that only another profile has a channel for are ignored."""
    known = profile or generic_profile(EngineType.TURBOSHAFT)
    mapping, others = options.mapping, options.vocabulary.channels.keys() - known.channels.keys()
    if others:
        columns = ((key, None if meaning and meaning.name in others else meaning) for key, meaning in mapping.columns)
        mapping = replace(mapping, columns=tuple(columns))
    return replace(Options.of(known, mapping), engine_type=profile.engine_type if profile else None)


@dataclass
class _FileReadings:
    """One file, read no more than once in each way."""

    file: File
    options: Options
    _logs: dict[tuple[Vocabulary, ColumnMap, EngineType | None], list[ParsedLog]] = field(default_factory=dict)

    def logs_by(self, profile: Profile | None, guess: bool) -> list[ParsedLog]:
        """The file's logs. With `guess`, they say which engine type their data points to, whatever the profile."""
        options = _options_for(profile, self.options)
        if (logs := self._logs.get((options.vocabulary, options.mapping, options.engine_type))) is None:
            logs = self._logs[options.vocabulary, options.mapping, options.engine_type] = read_file(
                self.file, options, guess
            )
            if len(types := {parsed.read_as for parsed in logs}) == 1:
                self._logs[options.vocabulary, options.mapping, types.pop()] = logs
        return logs

    def gauge_units(self, parsed: ParsedLog, profile: Profile, settled: Mapping[str, str]) -> dict[str, str]:
        """The `settled` units, and those of any other gauge that this log records, and not in %."""
        candidates = defaultdict(list)
        for channel, unit in _gauges_left_out(parsed, _options_for(profile, self.options)):
            if channel not in settled and not _records(parsed.log, channel):
                candidates[channel].append((channel, unit))
        found = dict(settled)
        for units in map(dict, product(*candidates.values()) if candidates else ()):
            log = self.same_log_by(parsed, profile.in_units({**units, **settled})).log
            found |= {channel: unit for channel, unit in units.items() if _records(log, channel)}
        return found

    def guess_engine_type(self, parsed: ParsedLog) -> EngineTypeGuess | None:
        """The reader's own guess, unless a gauge that is not in %, which it passed over, shows otherwise."""
        left_out = {channel for channel, _ in _gauges_left_out(parsed, self.options)}
        if left_out and not _records(parsed.log, "nr"):
            generic = generic_profile(EngineType.TURBOPROP if "np" in left_out else EngineType.TURBOSHAFT)
            log = self.same_log_by(parsed, generic.in_units(self.gauge_units(parsed, generic, {}))).log
            if has_propeller(log):
                return PROPELLER
            if _records(log, "torque"):
                return TORQUE
        return PROPELLER if has_propeller(parsed.log) else parsed.guess or self.same_log_by(parsed, None).guess

    def without_others_columns(self, parsed: ParsedLog, profiles: Mapping[str, Profile]) -> ParsedLog:
        """Nothing is lost with a column that only other aircraft fill in. `profiles` are theirs, by header."""
        left_out = {loss.column for loss in parsed.losses if not loss.count} & profiles.keys()
        empty = {
            header
            for header in left_out
            if header not in _filled_headers(self.same_log_by(parsed, profiles[header]).log)
        }
        if not empty:
            return parsed
        log = replace(parsed.log, unread=tuple(each for each in parsed.log.unread if each.header not in empty))
        losses, table = [loss for loss in parsed.losses if loss.column not in empty], parsed.table
        return replace(parsed, log=log, losses=losses, table=table and replace(table, log=log))

    def same_log_by(self, parsed: ParsedLog, profile: Profile | None) -> ParsedLog:
        """This log, as another profile reads it."""
        for other in self.logs_by(profile, guess=False):
            if (other.log.name, other.log.tail) == (parsed.log.name, parsed.log.tail):
                return other
        raise InputError(f"{parsed.log.tail or parsed.log.name} has no channel that its profile knows")


def _records(log: Log, channel: str) -> bool:
    columns = (values for signal, values in log.values.items() if signal.channel == channel)
    return any(not math.isnan(values[0]) or not np.isnan(values).all() for values in columns)


def _filled_headers(log: Log) -> set[str]:
    """The headers of the columns that hold any of its values."""
    return {log.sources[signal].header for signal, values in log.values.items() if not np.isnan(values).all()}


def _gauges_left_out(parsed: ParsedLog, options: Options) -> list[tuple[str, str]]:
    """The channel and the unit of each column that was not read, and could be in its gauge's own unit."""
    return _gauges_among(tuple(parsed.ignored), options.vocabulary, options.mapping.of_recorder(parsed.recorder))


@lru_cache(maxsize=256)
def _gauges_among(labels: tuple[str, ...], vocabulary: Vocabulary, mapping: ColumnMap) -> list[tuple[str, str]]:
    mapped, units, gauges = dict(mapping.columns), dict(mapping.units), []
    for label in labels:
        written = vocabulary.meaning(label)
        if meaning := mapped.get(header_key(label), written):
            name = "np" if meaning.name == N2 else meaning.name
            if own := in_gauge_unit(name, meaning.unit or (written and written.unit) or units.get(name, "")):
                gauges.append((name, own.unit))
    return gauges
