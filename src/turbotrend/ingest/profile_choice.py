"""Which profile each aircraft has: the one that a person named, or else the one that its data points to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from turbotrend.core.errors import InputError
from turbotrend.core.profile import EngineType, Profile
from turbotrend.core.wording import some_of
from turbotrend.ingest.identity.engine_type import PROPELLER
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.logs import Attribution
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing.mapping import load_map
from turbotrend.ingest.parsing.names import get_vocabulary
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
    """What is given by aircraft, where one value for all becomes that of the pattern "*"."""
    return given if isinstance(given, Mapping) else {} if given is None else {EVERY: given}


def load_profiles(given: Profiles | None) -> dict[str, Profile]:
    """What a function's `profile` argument stands for."""
    patterns: Mapping[str, OneProfile] = by_pattern(given)
    return {pattern: one if isinstance(one, Profile) else load_profile(one) for pattern, one in patterns.items()}


def pattern_for(aircraft: str, patterns: Iterable[str]) -> str | None:
    """The pattern that applies to an aircraft: its own name, or else the longest one that matches it."""
    fitting = (pattern for pattern in patterns if _matches(aircraft, pattern))
    return max(fitting, key=lambda pattern: (EVERY not in pattern, len(pattern)), default=None)


def _matches(aircraft: str, pattern: str) -> bool:
    name, wanted = aircraft_key(aircraft), aircraft_key(pattern)
    return fnmatchcase(name, wanted) if EVERY in pattern else name == wanted


def check_patterns(patterns: Iterable[str], aircraft: Iterable[str], unnamed: bool) -> Iterator[str]:
    """A note on each pattern that matches no aircraft.

    While some aircraft is `unnamed` by any pattern, that is an error: it may be a slip, which would cost it its limits.
    """
    names = list(aircraft)
    for pattern in patterns:
        if names and not any(_matches(name, pattern) for name in names):
            if unnamed:
                raise InputError(
                    f"a profile is named for {pattern}, which is none of the aircraft ({some_aircraft(names)})"
                )
            yield f"A profile is named for {pattern}, and there is no such aircraft."


class SettledProfile(NamedTuple):
    """An aircraft's profile, who chose it, and the units of its gauges."""

    profile: Profile
    is_chosen: bool  # by a person. If the data chose, a log that is surely of another engine type is refused
    units: Mapping[str, str]  # of the channels that may be in a gauge's own, so far as it has recorded them

    @classmethod
    def generic(cls, engine_type: EngineType) -> "SettledProfile":
        """For an aircraft whose data chose."""
        return cls(generic_profile(engine_type), is_chosen=False, units={})

    @property
    def profile_in_units(self) -> Profile:
        return self.profile.in_units(self.units)


@dataclass(frozen=True)
class ProfileChoice:
    """An aircraft has the first of these that applies to it, or else the generic profile that its data points to."""

    named: Mapping[str, Profile] = field(default_factory=dict)  # by pattern
    settled: Mapping[str, SettledProfile] = field(default_factory=dict)  # by `aircraft_key`
    fleet_profile: Profile | None = None  # that a person gave to a whole store
    naming: Naming = field(default_factory=Naming)
    latest: Mapping[str, datetime] = field(default_factory=dict)  # by `aircraft_key`: when its last log began
    horizon: datetime = datetime.max  # no later date is believed

    @classmethod
    def for_files(cls, files: Iterable[File], given: Profiles | None, aircraft: str | None = None) -> "ProfileChoice":
        return cls(load_profiles(given), naming=Naming.of_files(files, aircraft))

    def options(self, map_file: Path | None) -> Options:
        """The options that all profiles start from. The map may name any profile's channels."""
        extra = {name: each.channels[name] for each in self.profiles for name in each.extra_channels}
        vocabulary = get_vocabulary(tuple((generic_profile(EngineType.TURBOSHAFT).channels | extra).values()))
        return Options(vocabulary, load_map(map_file, vocabulary))

    def of(self, aircraft: str) -> SettledProfile | None:
        """An aircraft's profile, or None if it is left to the data."""
        settled, pattern = self.settled.get(aircraft_key(aircraft)), pattern_for(aircraft, self.named)
        if pattern is not None:
            return SettledProfile(self.named[pattern], True, settled.units if settled else {})
        return settled or (SettledProfile(self.fleet_profile, True, {}) if self.fleet_profile else None)

    def without_logs(self, aircraft: str) -> Profile:
        """The profile of an aircraft that has only samples, which say nothing of its engine type."""
        settled = self.of(aircraft)
        return settled.profile if settled else generic_profile(EngineType.TURBOSHAFT)

    def settle(self, attributions: Iterable[Attribution]) -> "ProfileChoice":
        """This choice with one profile for each aircraft, whose logs may each have pointed to another."""
        by_aircraft = defaultdict(list)
        for attribution in attributions:
            by_aircraft[aircraft_key(attribution.aircraft)].append(attribution)
        guesses = [each.guess for its_logs in by_aircraft.values() for each in its_logs if each.guess]
        fleet = [each.engine_type for each in guesses if each.sure] + [each.engine_type for each in self.profiles]
        settled, latest = dict(self.settled), dict(self.latest)
        dated = [each.start for its_logs in by_aircraft.values() for each in its_logs if each.start]
        horizon = last_believable([*latest.values(), *dated], datetime.now())
        for key, its_logs in by_aircraft.items():
            known = self.of(its_logs[0].aircraft) or SettledProfile.generic(_engine_type(its_logs, fleet))
            units = Counter(item for each in its_logs for item in each.units.items())
            commonest = dict(item for item, _ in reversed(units.most_common()))
            settled[key] = known._replace(units=commonest | dict(known.units))
            starts = [latest.get(key), *(each.start for each in its_logs)]
            if believed := [start for start in starts if start and start <= horizon]:
                latest[key] = max(believed)
        return replace(self, settled=settled, latest=latest, horizon=horizon)

    def was_read_rightly(self, attribution: Attribution) -> bool:
        """Whether a log was read with the profile and the date that it would have now."""
        if attribution.start and self.redated(attribution.aircraft, attribution.start):
            return False
        if (settled := self.of(attribution.aircraft)) is None:
            return False
        profile = settled.profile_in_units
        return profile is attribution.profile or profile.key == attribution.profile.key

    def notes(self, attributions: Mapping[str, Sequence[Attribution]]) -> list[str]:
        """What to tell the user of these aircraft: what the data chose, and which patterns matched none."""
        unnamed = any(pattern_for(aircraft, self.named) is None for aircraft in attributions)
        return [*check_patterns(self.named, attributions, unnamed), *notes_on_engine_types(attributions)]

    @cached_property
    def profiles(self) -> list[Profile]:
        """Each profile that some aircraft has, the commonest first."""
        every = [
            *self.named.values(),
            *(settled.profile for settled in self.settled.values()),
            *filter(None, [self.fleet_profile]),
        ]
        by_key = {profile.key: profile for profile in every}
        return [by_key[key] for key, _ in Counter(profile.key for profile in every).most_common()]

    def redated(self, aircraft: str, start: datetime) -> tuple[datetime | None, Loss] | None:
        """If other logs show a start to be wrong, the one to take instead, and what to say."""
        if start > self.horizon:
            return None, IN_THE_FUTURE
        if start_has_rolled_over(start, self.latest.get(aircraft_key(aircraft), start)):
            return start + GPS_ERA, ROLLED_OVER
        return None


@cache
def generic_profile(engine_type: EngineType) -> Profile:
    return load_profile(engine_type)


def _engine_type(its_logs: list[Attribution], fleet: list[EngineType]) -> EngineType:
    """An aircraft's engine type, by those of its logs that are sure of it.

    If none is, and the rest of the fleet is all turbofans or has none, the fleet says what N1 is.
    """
    guesses = [each.guess for each in its_logs if each.guess]
    counted = Counter(each.engine_type for each in [each for each in guesses if each.sure] or guesses)
    likeliest = counted.most_common(1)[0][0]
    if PROPELLER in guesses and not likeliest.has_fan:  # a propeller that stood still in the others
        return EngineType.TURBOPROP
    is_undecided = any(each.names_shafts for each in guesses) and not any(each.sure for each in guesses)
    if fleet and is_undecided and all(each.has_fan != likeliest.has_fan for each in fleet):
        return Counter(fleet).most_common(1)[0][0]
    return likeliest


def notes_on_engine_types(attributions: Mapping[str, Iterable[Attribution]], say_whose: bool = False) -> list[str]:
    """What the data chose for these aircraft, in a sentence for each engine type."""
    reasons: dict[EngineType, dict[str, str]] = defaultdict(dict)
    for aircraft, own in attributions.items():
        guessed = [(each.profile.engine_type, each.guess) for each in own if each.guess]
        if guessed:
            kind, guess = max(guessed, key=lambda each: (each[0] is each[1].engine_type, each[1].sure))
            reasons[kind][aircraft] = guess.why if kind is guess.engine_type else "the other aircraft are"
    notes = []
    for kind, why in reasons.items():
        whose = f"{some_aircraft(why)}: read" if say_whose or len(why) < len(attributions) else "Read"
        reason = Counter(why.values()).most_common(1)[0][0]
        notes.append(
            f"{whose} as {kind}s, since {reason}. No limits are checked until you give a profile that has them."
        )
    return notes


def some_aircraft(aircraft: Iterable[str]) -> str:
    """Their names as a list that stays short."""
    return some_of(sorted(aircraft, key=natural_order), MOST_NAMED)
