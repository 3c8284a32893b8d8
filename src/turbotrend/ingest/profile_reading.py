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
from turbotrend.ingest.logs import Attribution, Options, ParsedLog, read_file
from turbotrend.ingest.parsing.mapping import ColumnMap, header_key
from turbotrend.ingest.parsing.names import N2, Vocabulary
from turbotrend.ingest.profile_choice import Held, ProfileChoice, generic_profile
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
    settled = choice.settled(each.attribution for result in results for each in result.kept)
    misread = defaultdict(list)  # by the order of day and month, which other files may have shown
    for number, result in enumerate(results):
        if not all(settled.fits(each.attribution) for each in result.kept):
            misread[result.kept[0].attribution.day_first].append(number)
    read_as_settled = partial(read_files, keep=keep, read=partial(read_logs, settled), map_runs=map_runs)
    for day_first, numbers in misread.items():
        read_again(results, numbers, read_as_settled, options.with_day_first(day_first))
    return results


def read_logs(choice: ProfileChoice, file: File, options: Options) -> list[ParsedLog]:
    """Each log in the file, by its own aircraft's profile."""
    versions = _Versions(file, options)
    logs = [_as_its_own(choice, parsed, versions) for parsed in _first_reading(choice, versions)]
    if len(logs) == 1:
        return logs
    profiles = {header: each.attribution.profile for each in logs if each.attribution for header in _filled(each.log)}
    return [versions.without_others_columns(parsed, profiles) for parsed in logs]


def _first_reading(choice: ProfileChoice, versions: "_Versions") -> list[ParsedLog]:
    """By any profile that can read the file: only one of them may know its units."""
    likeliest = choice.of(choice.naming.owner(versions.file.path).aircraft)
    try:
        if likeliest:
            return versions.by(likeliest.profile_in_units, guess=not likeliest.is_chosen)
        return versions.by(None, guess=True)
    except InputError:
        for profile in choice.profiles:
            with suppress(InputError):
                return versions.by(profile, guess=False)
        raise


def _as_its_own(choice: ProfileChoice, first: ParsedLog, versions: "_Versions") -> ParsedLog:
    aircraft = choice.naming.owner(versions.file.path, first.log.tail).aircraft
    held = choice.of(aircraft)
    guess = None if held and held.is_chosen else versions.guess(first)
    plain = versions.again(first, held.profile_in_units if held else None)
    if held is None:
        assert guess
        held = Held(generic_profile(guess.engine_type), False, {})
    if guess and guess.sure and guess.engine_type.has_fan != held.profile.engine_type.has_fan:
        raise InputError(
            f"it is a {guess.engine_type}'s log, since {guess.why}, and {aircraft}'s others are "
            f"{held.profile.engine_type}s': if it is another aircraft's, say which"
        )
    profile = held.profile.in_units(versions.gauges(plain, held.profile, held.units))
    parsed = versions.again(first, profile)
    units = {name: profile.channels[name].unit for name in HIGHEST_READINGS if _records(parsed.log, name)}
    if parsed.log.start and not parsed.table and (redated := choice.redated(aircraft, parsed.log.start)):
        log = replace(parsed.log, start=redated[0])
        parsed = replace(parsed, log=log, losses=[redated[1], *parsed.losses])
    day_first, start = versions.options.mapping.day_first, None if parsed.table else parsed.log.start
    return replace(parsed, attribution=Attribution(aircraft, profile, units, guess, day_first, start))


@lru_cache(maxsize=64)
def _options_for(profile: Profile | None, options: Options) -> Options:
    """The map's columns that only another profile has a channel for are ignored."""
    known = profile or generic_profile(EngineType.TURBOSHAFT)
    mapping, others = options.mapping, options.words.channels.keys() - known.channels.keys()
    if others:
        columns = ((key, None if meaning and meaning.name in others else meaning) for key, meaning in mapping.columns)
        mapping = replace(mapping, columns=tuple(columns))
    return replace(Options.of(known, mapping), engine_type=profile.engine_type if profile else None)


@dataclass
class _Versions:
    """One file, read no more than once in each way."""

    file: File
    options: Options
    _read: dict[tuple[Vocabulary, ColumnMap, EngineType | None], list[ParsedLog]] = field(default_factory=dict)

    def by(self, profile: Profile | None, guess: bool) -> list[ParsedLog]:
        """With `guess`, the logs say which engine type their data points to, even where the profile gives one."""
        told = _options_for(profile, self.options)
        if (logs := self._read.get((told.words, told.mapping, told.engine_type))) is None:
            logs = self._read[told.words, told.mapping, told.engine_type] = read_file(self.file, told, guess)
            if len(types := {parsed.read_as for parsed in logs}) == 1:
                self._read[told.words, told.mapping, types.pop()] = logs
        return logs

    def gauges(self, parsed: ParsedLog, profile: Profile, settled: Mapping[str, str]) -> dict[str, str]:
        """The `settled` units, and those of any other gauge that this log records, and not in %."""
        candidates = defaultdict(list)
        for channel, unit in _gauges_left_out(parsed, _options_for(profile, self.options)):
            if channel not in settled and not _records(parsed.log, channel):
                candidates[channel].append((channel, unit))
        found = dict(settled)
        for units in map(dict, product(*candidates.values()) if candidates else ()):
            log = self.again(parsed, profile.in_units({**units, **settled})).log
            found |= {channel: unit for channel, unit in units.items() if _records(log, channel)}
        return found

    def guess(self, parsed: ParsedLog) -> EngineTypeGuess | None:
        """The reader's own guess knows nothing of gauges that are not in %."""
        left_out = {channel for channel, _ in _gauges_left_out(parsed, self.options)}
        if left_out and not _records(parsed.log, "nr"):
            generic = generic_profile(EngineType.TURBOPROP if "np" in left_out else EngineType.TURBOSHAFT)
            log = self.again(parsed, generic.in_units(self.gauges(parsed, generic, {}))).log
            if has_propeller(log):
                return PROPELLER
            if _records(log, "torque"):
                return TORQUE
        return PROPELLER if has_propeller(parsed.log) else parsed.guess or self.again(parsed, None).guess

    def without_others_columns(self, parsed: ParsedLog, profiles: Mapping[str, Profile]) -> ParsedLog:
        """Nothing is lost with a column that only other aircraft fill in. `profiles` are theirs, by header."""
        left_out = {loss.column for loss in parsed.losses if not loss.count} & profiles.keys()
        empty = {header for header in left_out if header not in _filled(self.again(parsed, profiles[header]).log)}
        if not empty:
            return parsed
        log = replace(parsed.log, unread=tuple(each for each in parsed.log.unread if each.header not in empty))
        losses, table = [loss for loss in parsed.losses if loss.column not in empty], parsed.table
        return replace(parsed, log=log, losses=losses, table=table and replace(table, log=log))

    def again(self, parsed: ParsedLog, profile: Profile | None) -> ParsedLog:
        for other in self.by(profile, guess=False):
            if (other.log.name, other.log.tail) == (parsed.log.name, parsed.log.tail):
                return other
        raise InputError(f"{parsed.log.tail or parsed.log.name} has no channel that its profile knows")


def _records(log: Log, channel: str) -> bool:
    columns = (values for signal, values in log.values.items() if signal.channel == channel)
    return any(not math.isnan(values[0]) or not np.isnan(values).all() for values in columns)


def _filled(log: Log) -> set[str]:
    """The headers of the columns that hold any of its values."""
    return {log.sources[signal].header for signal, values in log.values.items() if not np.isnan(values).all()}


def _gauges_left_out(parsed: ParsedLog, options: Options) -> list[tuple[str, str]]:
    """The channel and the unit of each column that was not read, and could be in its gauge's own unit."""
    return _gauges_among(tuple(parsed.ignored), options.words, options.mapping.of_recorder(parsed.recorder))


@lru_cache(maxsize=256)
def _gauges_among(labels: tuple[str, ...], words: Vocabulary, mapping: ColumnMap) -> list[tuple[str, str]]:
    mapped, units, gauges = dict(mapping.columns), dict(mapping.units), []
    for label in labels:
        written = words.meaning(label)
        if meaning := mapped.get(header_key(label), written):
            name = "np" if meaning.name == N2 else meaning.name
            if own := in_gauge_unit(name, meaning.unit or (written and written.unit) or units.get(name, "")):
                gauges.append((name, own.unit))
    return gauges
