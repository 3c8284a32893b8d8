"""Which profile each aircraft has, and reading its logs by that profile.

The two depend on each other: a profile says what N1 is, and only a log that is read says whose it is. So a file is read
by the likeliest profile, and once more for any aircraft in it that turns out to have another.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.gauge_units import HIGHEST_READINGS, in_gauge_unit
from turbotrend.core.log import Log
from turbotrend.core.profile import EngineType, Profile
from turbotrend.core.wording import listed
from turbotrend.core.work import Progress
from turbotrend.ingest.batch import FileMapper, Result, read_files
from turbotrend.ingest.identity.engine_type import PROPELLER, TORQUE, EngineTypeGuess, has_propeller
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.logs import Attribution, Options, ParsedLog, read_file
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.parsing.mapping import header_key, load_map
from turbotrend.ingest.parsing.names import N2, vocabulary
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import File, natural_order
from turbotrend.ingest.time.future import IN_THE_FUTURE, last_believable
from turbotrend.ingest.time.rollover import GPS_ERA, ROLLED_OVER, start_has_rolled_over

T = TypeVar("T")
OneProfile = Profile | str | Path
Profiles = OneProfile | Mapping[str, OneProfile]  # for every aircraft, or by names and patterns such as "RA-*"

EVERY = "*"
MOST_NAMED = 8  # aircraft in one sentence


def by_pattern(given: T | Mapping[str, T] | None) -> Mapping[str, T]:
    return given if isinstance(given, Mapping) else {} if given is None else {EVERY: given}


def loaded(given: Profiles | None) -> dict[str, Profile]:
    """What a function's `profile` argument stands for."""
    patterns: Mapping[str, OneProfile] = by_pattern(given)
    return {pattern: one if isinstance(one, Profile) else load_profile(one) for pattern, one in patterns.items()}


def pattern_for(aircraft: str, patterns: Iterable[str]) -> str | None:
    """Its own name, or else the longest pattern that fits it."""
    fitting = (pattern for pattern in patterns if _fits(aircraft, pattern))
    return max(fitting, key=lambda pattern: (EVERY not in pattern, len(pattern)), default=None)


def _fits(aircraft: str, pattern: str) -> bool:
    name, wanted = aircraft_key(aircraft), aircraft_key(pattern)
    return fnmatchcase(name, wanted) if EVERY in pattern else name == wanted


def check_patterns(patterns: Iterable[str], aircraft: Iterable[str], unnamed: bool) -> Iterator[str]:
    """A note on each that fits no aircraft. While one is `unnamed`, that may be a slip which costs it its limits."""
    names = list(aircraft)
    for pattern in patterns:
        if names and not any(_fits(name, pattern) for name in names):
            if unnamed:
                raise InputError(f"a profile is named for {pattern}, which is none of the aircraft ({few(names)})")
            yield f"A profile is named for {pattern}, and there is no such aircraft."


class Held(NamedTuple):
    """What is settled of an aircraft."""

    profile: Profile
    is_chosen: bool  # by a person. If the data chose, a log that is surely of another engine type is refused
    units: Mapping[str, str]  # of the channels that may be in a gauge's own, so far as it has recorded them


@dataclass(frozen=True)
class ProfileChoice:
    """An aircraft has the first of these that applies to it, or else the generic profile that its data points to."""

    named: Mapping[str, Profile] = field(default_factory=dict)  # by pattern
    held: Mapping[str, Held] = field(default_factory=dict)  # by `aircraft_key`
    fleets: Profile | None = None  # that a person gave to a whole store
    naming: Naming = field(default_factory=Naming)
    latest: Mapping[str, datetime] = field(default_factory=dict)  # by `aircraft_key`: when its last log began
    horizon: datetime = datetime.max  # no later date is believed

    @classmethod
    def for_files(cls, files: Iterable[File], given: Profiles | None, aircraft: str | None = None) -> "ProfileChoice":
        return cls(loaded(given), naming=Naming.of_files(files, aircraft))

    def options(self, map_file: Path | None) -> Options:
        """Those that all profiles start from. The map may name any profile's channels."""
        extra = {name: each.channels[name] for each in self._profiles for name in each.extra_channels}
        words = vocabulary(tuple((_generic(EngineType.TURBOSHAFT).channels | extra).values()))
        return Options(words, load_map(map_file, words))

    def of(self, aircraft: str) -> Held | None:
        """None if it is left to the data."""
        held, pattern = self.held.get(aircraft_key(aircraft)), pattern_for(aircraft, self.named)
        if pattern is not None:
            return Held(self.named[pattern], True, held.units if held else {})
        return held or (Held(self.fleets, True, {}) if self.fleets else None)

    def without_logs(self, aircraft: str) -> Profile:
        """Of an aircraft that has only samples, which say nothing of its engine type."""
        held = self.of(aircraft)
        return held.profile if held else _generic(EngineType.TURBOSHAFT)

    def read(self, file: File, options: Options) -> list[ParsedLog]:
        """Each log in the file, by its own aircraft's profile."""
        versions = _Versions(file, options)
        logs = [self._as_its_own(parsed, versions) for parsed in self._first_reading(versions)]
        if len(logs) == 1:
            return logs
        readers = {
            header: each.attribution.profile for each in logs if each.attribution for header in _filled(each.log)
        }
        return [versions.without_others_columns(parsed, readers) for parsed in logs]

    def settled(self, attributions: Iterable[Attribution]) -> "ProfileChoice":
        """With one profile for each aircraft, whose logs may each have pointed to another."""
        by_aircraft = defaultdict(list)
        for attribution in attributions:
            by_aircraft[aircraft_key(attribution.aircraft)].append(attribution)
        guesses = [each.guess for own in by_aircraft.values() for each in own if each.guess]
        fleet = [each.engine_type for each in guesses if each.sure] + [each.engine_type for each in self._profiles]
        held, latest = dict(self.held), dict(self.latest)
        dated = [each.start for own in by_aircraft.values() for each in own if each.start]
        horizon = last_believable([*latest.values(), *dated], datetime.now())
        for key, own in by_aircraft.items():
            known = self.of(own[0].aircraft) or Held(_generic(_engine_type(own, fleet)), False, {})
            units = Counter(item for each in own for item in each.units.items())
            commonest = dict(item for item, _ in reversed(units.most_common()))
            held[key] = known._replace(units=commonest | dict(known.units))
            starts = [latest.get(key), *(each.start for each in own)]
            if believed := [start for start in starts if start and start <= horizon]:
                latest[key] = max(believed)
        return replace(self, held=held, latest=latest, horizon=horizon)

    def fits(self, attribution: Attribution) -> bool:
        """Whether a log was read as it would be now."""
        if attribution.start and self._redated(attribution.aircraft, attribution.start):
            return False
        held = self.of(attribution.aircraft)
        due = held and held.profile.in_units(held.units)
        return due is attribution.profile or (due is not None and due.key == attribution.profile.key)

    def notes(self, attributions: Mapping[str, Sequence[Attribution]]) -> list[str]:
        """For a run of these aircraft: what the data chose, and what was named in vain."""
        unnamed = any(pattern_for(aircraft, self.named) is None for aircraft in attributions)
        return [*check_patterns(self.named, attributions, unnamed), *read_as(attributions)]

    @cached_property
    def _profiles(self) -> list[Profile]:
        """Each that some aircraft has, the commonest first."""
        every = [*self.named.values(), *(held.profile for held in self.held.values()), *filter(None, [self.fleets])]
        by_key = {profile.key: profile for profile in every}
        return [by_key[key] for key, _ in Counter(profile.key for profile in every).most_common()]

    def _name(self, file: File, log: Log | None = None) -> str:
        return self.naming.owner(file.path, log.tail if log else None).aircraft

    def _first_reading(self, versions: "_Versions") -> list[ParsedLog]:
        """By any profile that can read the file: only one of them may know its units."""
        likeliest = self.of(self._name(versions.file))
        try:
            if likeliest:
                return versions.by(likeliest.profile.in_units(likeliest.units), guess=not likeliest.is_chosen)
            return versions.by(None, guess=True)
        except InputError:
            for profile in self._profiles:
                with suppress(InputError):
                    return versions.by(profile, guess=False)
            raise

    def _as_its_own(self, first: ParsedLog, versions: "_Versions") -> ParsedLog:
        aircraft = self._name(versions.file, first.log)
        held = self.of(aircraft)
        guess = None if held and held.is_chosen else versions.guess(first)
        plain = versions.again(first, held.profile.in_units(held.units) if held else None)
        if held is None:
            assert guess
            held = Held(_generic(guess.engine_type), False, {})
        if guess and guess.sure and guess.engine_type.has_fan != held.profile.engine_type.has_fan:
            raise InputError(
                f"it is a {guess.engine_type}'s log, since {guess.why}, and {aircraft}'s others are "
                f"{held.profile.engine_type}s': if it is another aircraft's, say which"
            )
        profile = held.profile.in_units(versions.gauges(plain, held.profile, held.units))
        parsed = versions.again(first, profile)
        units = {name: profile.channels[name].unit for name in HIGHEST_READINGS if _records(parsed.log, name)}
        if parsed.log.start and not parsed.table and (redated := self._redated(aircraft, parsed.log.start)):
            log = replace(parsed.log, start=redated[0])
            parsed = replace(parsed, log=log, losses=[redated[1], *parsed.losses])
        day_first, start = versions.options.mapping.day_first, None if parsed.table else parsed.log.start
        return replace(parsed, attribution=Attribution(aircraft, profile, units, guess, day_first, start))

    def _redated(self, aircraft: str, start: datetime) -> tuple[datetime | None, Loss] | None:
        """If other logs show a start to be wrong, the one to take instead, and what to say."""
        if start > self.horizon:
            return None, IN_THE_FUTURE
        if start_has_rolled_over(start, self.latest.get(aircraft_key(aircraft), start)):
            return start + GPS_ERA, ROLLED_OVER
        return None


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
    map_files: FileMapper | None = None,
) -> list[Result[Kept]]:
    """As `read_files`. A file that pointed to another profile than its aircraft's other logs did is read again.

    So is one whose date the other logs show to be wrong.
    """
    results = read_files(files, options, keep, progress, choice.read, map_files)
    settled = choice.settled(each.attribution for result in results for each in result.kept)
    misread = defaultdict(list)  # by the order of day and month, which other files may have shown
    for number, result in enumerate(results):
        if not all(settled.fits(each.attribution) for each in result.kept):
            misread[result.kept[0].attribution.day_first].append(number)
    for day_first, numbers in misread.items():
        told = replace(options, mapping=replace(options.mapping, day_first=day_first))
        again = read_files([files[number] for number in numbers], told, keep, None, settled.read, map_files)
        for number, result in zip(numbers, again, strict=True):
            results[number] = result
    return results


@dataclass
class _Versions:
    """One file, read no more than once in each way."""

    file: File
    options: Options
    _read: dict[Options, list[ParsedLog]] = field(default_factory=dict)

    def by(self, profile: Profile | None, guess: bool) -> list[ParsedLog]:
        """With no profile, by the generic one that the file's own data points to."""
        told = self.told(profile)
        if told not in self._read:
            logs = self._read[told] = read_file(self.file, replace(told, also_guess=guess))
            if len(types := {parsed.read_as for parsed in logs}) == 1:
                self._read[replace(told, engine_type=types.pop())] = logs
        return self._read[told]

    def told(self, profile: Profile | None) -> Options:
        """The map's columns that only another profile has a channel for are ignored."""
        known = profile or _generic(EngineType.TURBOSHAFT)
        mapping, others = self.options.mapping, self.options.words.channels.keys() - known.channels.keys()
        if others:
            columns = (
                (key, None if meaning and meaning.name in others else meaning) for key, meaning in mapping.columns
            )
            mapping = replace(mapping, columns=tuple(columns))
        return replace(Options.of(known, mapping), engine_type=profile.engine_type if profile else None)

    def gauges(self, parsed: ParsedLog, profile: Profile, settled: Mapping[str, str]) -> dict[str, str]:
        """The `settled` units, and those of any other gauge that this log records, and not in %."""
        candidates = defaultdict(list)
        for channel, unit in _gauges_left_out(parsed, self.told(profile)):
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
            generic = _generic(EngineType.TURBOPROP if "np" in left_out else EngineType.TURBOSHAFT)
            log = self.again(parsed, generic.in_units(self.gauges(parsed, generic, {}))).log
            if has_propeller(log):
                return PROPELLER
            if _records(log, "torque"):
                return TORQUE
        return PROPELLER if has_propeller(parsed.log) else parsed.guess or self.again(parsed, None).guess

    def without_others_columns(self, parsed: ParsedLog, readers: Mapping[str, Profile]) -> ParsedLog:
        """Nothing is lost with a column that only other aircraft fill in. `readers` are their profiles, by header."""
        left_out = {loss.column for loss in parsed.losses if not loss.count} & readers.keys()
        empty = {header for header in left_out if header not in _filled(self.again(parsed, readers[header]).log)}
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


@cache
def _generic(engine_type: EngineType) -> Profile:
    return load_profile(engine_type)


def _engine_type(own: list[Attribution], fleet: list[EngineType]) -> EngineType:
    """By the aircraft's logs that are sure. If none is, a fleet with only fans, or none, says what N1 is."""
    guesses = [each.guess for each in own if each.guess]
    counted = Counter(each.engine_type for each in [each for each in guesses if each.sure] or guesses)
    likeliest = counted.most_common(1)[0][0]
    if PROPELLER in guesses and not likeliest.has_fan:  # a propeller that stood still in the others
        return EngineType.TURBOPROP
    is_open = any(each.names_shafts for each in guesses) and not any(each.sure for each in guesses)
    if fleet and is_open and all(each.has_fan != likeliest.has_fan for each in fleet):
        return Counter(fleet).most_common(1)[0][0]
    return likeliest


def _records(log: Log, channel: str) -> bool:
    columns = (values for signal, values in log.values.items() if signal.channel == channel)
    return any(not np.isnan(values[0]) or not np.isnan(values).all() for values in columns)


def _filled(log: Log) -> set[str]:
    """The headers of the columns that hold any of its values."""
    return {log.sources[signal].header for signal, values in log.values.items() if not np.isnan(values).all()}


def _gauges_left_out(parsed: ParsedLog, options: Options) -> Iterator[tuple[str, str]]:
    """The channel and the unit of each column that was not read, and could be in its gauge's own unit."""
    mapping = options.mapping.of_recorder(parsed.recorder)
    mapped, units = dict(mapping.columns), dict(mapping.units)
    for label in parsed.ignored:
        written = options.words.meaning(label)
        if meaning := mapped.get(header_key(label), written):
            name = "np" if meaning.name == N2 else meaning.name
            if own := in_gauge_unit(name, meaning.unit or (written and written.unit) or units.get(name, "")):
                yield name, own.unit


def read_as(attributions: Mapping[str, Iterable[Attribution]], say_whose: bool = False) -> list[str]:
    """What the data chose for these aircraft, in a sentence for each engine type."""
    reasons: dict[EngineType, dict[str, str]] = defaultdict(dict)
    for aircraft, own in attributions.items():
        guessed = [(each.profile.engine_type, each.guess) for each in own if each.guess]
        if guessed:
            kind, guess = max(guessed, key=lambda each: (each[0] is each[1].engine_type, each[1].sure))
            reasons[kind][aircraft] = guess.why if kind is guess.engine_type else "the other aircraft are"
    notes = []
    for kind, why in reasons.items():
        whose = f"{few(why)}: read" if say_whose or len(why) < len(attributions) else "Read"
        reason = Counter(why.values()).most_common(1)[0][0]
        notes.append(f"{whose} as {kind}s, since {reason}. The profile {kind} holds no limits.")
    return notes


def few(aircraft: Iterable[str]) -> str:
    names = sorted(aircraft, key=natural_order)
    return listed(names[:MOST_NAMED] + [f"{len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED))
