"""An answer from the first flight: an engine that is still learning, beside its siblings and the fleet's others."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from math import inf
from statistics import median
from typing import NamedTuple

from turbotrend.assessment.cruise import CruisePoint, RunningLine
from turbotrend.assessment.differences import Comparison, Difference, apart, is_worse
from turbotrend.assessment.results import Engine
from turbotrend.core.atmosphere import STANDARD_TEMP_K
from turbotrend.core.numbers import MAD_TO_SIGMA
from turbotrend.core.profile import Profile
from turbotrend.core.wording import counted

MOST_POWER_GAP = 0.05  # as 5 % of corrected speed, or about 40 % of torque: the usual running line holds no further
SLOPE_ERROR = 0.35  # so much of what that line adds or takes may be wrong
SAME_DAY = timedelta(hours=12)  # siblings' power checks are often made one after the other
TAKE_AIR = ("bleed", "anti_ice", "particle_separator")
FEWEST_OTHERS, MOST_OTHERS = 3, 60  # in the fleet: for an engine to stand out; that are used, the nearest in power
OUTLIER_SIGMAS = 3.5  # of the other engines' scatter, within which an engine does not stand out
ANOTHER_TYPE = {"ng": 1.12, "tgt": 1.15, "fuel_flow": 1.3, "p3": 1.3}  # ratios of levels that no fault explains


class _Other(NamedTuple):
    """Another engine, at one point or in the middle of several."""

    engine: Engine
    power: float
    levels: dict[str, float]
    theta: float  # of its air; 1 where that is not known


class _Against(NamedTuple):
    """One channel at one of the engine's points."""

    value: float
    others: list[tuple[float, Engine]]  # at that point's power and in its air, the lowest first
    doubt: float  # how wrong that may have made them

    @property
    def middle(self) -> float:
        return median(value for value, _ in self.others)

    def difference(self, channel: str, stands_out: bool) -> Difference:
        figures = (self.value, self.middle, self.value - self.middle, self.others[0][0], self.others[-1][0])
        value, others, difference, lowest, highest = (round(figure, 4) + 0.0 for figure in figures)
        return Difference(channel, value, others, difference, lowest, highest, len(self.others), stands_out)


def is_compared(engine: Engine) -> bool:
    return bool(engine.cruise and engine.cruise.is_learning and engine.cruise.points)


class Peers:
    """A whole fleet's engines. The work is done only when one that is learning asks for it."""

    def __init__(self, fleet: Iterable[Engine]) -> None:
        self._by_aircraft: dict[str, list[Engine]] = {}
        for engine in fleet:
            self._by_aircraft.setdefault(engine.aircraft, []).append(engine)

    def compared(self, engine: Engine) -> Engine:
        """One of the fleet, with its comparison if it is to have one."""
        if not is_compared(engine):
            return engine
        line, points = self._lines[engine.aircraft], self._with_power(engine)
        siblings = [other for other in self._by_aircraft[engine.aircraft] if other.position != engine.position]
        beside = _middle([(point, power, _beside(point, power, siblings, line)) for point, power in points], line)
        in_fleet, on_aircraft, remarks = self._in_fleet(engine), [], []
        for name, against in beside.items():
            far = _far_sibling(name, against, engine.profile)
            is_odd = far is not None and self._is_the_odd_one(engine, name, against)
            on_aircraft.append(against.difference(name, is_odd))
            if far and is_odd:
                remarks.append(_of_sibling(name, against.value, *far, engine, line))
        remarks += [_of_fleet(each, engine, line) for each in in_fleet if each.stands_out]

        not_compared = []
        if siblings and not beside:
            not_compared.append("Not compared with its siblings: none has a cruise point of that time and power.")
        if len(self._by_aircraft) > 1 and not in_fleet:
            why = "no other of its type has a cruise point at a like power"
            why = why if any(map(_has_air, _points(engine))) else "that needs its air temperature and altitude"
            not_compared.append(f"Not compared with the fleet: {why}.")
        found = Comparison(line.held_equal, len(points), on_aircraft, in_fleet, remarks, not_compared)
        return replace(engine, comparison=found)

    def _with_power(self, engine: Engine) -> list[tuple[CruisePoint, float]]:
        line = self._lines[engine.aircraft]
        return [(point, power) for point in _points(engine) if (power := line.power(point)) is not None]

    def _in_fleet(self, engine: Engine) -> list[Difference]:
        others = self._others_like(engine)
        points = [(point, power, others) for point, power in self._with_power(engine) if _has_air(point)]
        among = _middle(points, self._lines[engine.aircraft])
        return [each.difference(name, _stands_out(name, each, engine.profile)) for name, each in among.items()]

    def _is_the_odd_one(self, engine: Engine, channel: str, against: _Against) -> bool:
        """Twins differ from each other alike. The fleet may tell which is odd; else it is the one that looks worse."""
        (value, sibling), *more = against.others
        if more or not is_compared(sibling):
            return True
        own, its = (
            any(found.stands_out for found in self._in_fleet(each) if found.channel == channel)
            for each in (engine, sibling)
        )
        return own if own != its else is_worse(channel, against.value - value)

    @cached_property
    def _lines(self) -> dict[str, RunningLine]:
        return {
            aircraft: RunningLine.of(engines[0].profile, [point for each in engines for point in _points(each)[-1:]])
            for aircraft, engines in self._by_aircraft.items()
        }

    @cached_property
    def _in_known_air(self) -> dict[str, _Other]:
        """By id, each engine whose air was measured."""
        found = {}
        for aircraft, engines in self._by_aircraft.items():
            line = self._lines[aircraft]
            for engine in engines:
                if own := [at for point in _points(engine) if _has_air(point) and (at := _at(point, engine, line))]:
                    names = {name for at in own for name in at.levels}
                    levels = {name: median(at.levels[name] for at in own if name in at.levels) for name in names}
                    found[engine.id] = _Other(
                        engine, median(at.power for at in own), levels, median(at.theta for at in own)
                    )
        return found

    @cached_property
    def _by_type(self) -> dict[object, list[_Other]]:
        """The same engines, in order of power."""
        found: dict[object, list[_Other]] = {}
        for other in sorted(self._in_known_air.values(), key=lambda other: (other.power, other.engine.id)):
            found.setdefault(self._type_of(other.engine.aircraft), []).append(other)
        return found

    def _type_of(self, aircraft: str) -> object:
        profile, held_equal, by_propeller = self._lines[aircraft]
        engines = len(self._by_aircraft[aircraft]) if _is_generic(profile) else None
        units = profile.channels[held_equal].unit, profile.channels["np"].unit
        return profile.name, profile.engine_type, engines, held_equal, by_propeller, units

    def _others_like(self, engine: Engine) -> list[_Other]:
        if (own := self._in_known_air.get(engine.id)) is None:
            return []
        of_type = self._by_type[self._type_of(engine.aircraft)]
        place = bisect_left(of_type, own.power, key=lambda other: other.power)
        around = of_type[max(place - MOST_OTHERS, 0) : place + MOST_OTHERS]
        nearest = sorted(around, key=lambda other: abs(other.power - own.power))[:MOST_OTHERS]
        near = (other for other in nearest if abs(other.power - own.power) <= MOST_POWER_GAP)
        others = [other for other in near if other.engine.aircraft != engine.aircraft]
        return [other for other in others if _may_be_alike(own, other)] if _is_generic(engine.profile) else others


def _points(engine: Engine) -> list[CruisePoint]:
    return engine.cruise.points if engine.cruise else []


def _has_air(point: CruisePoint) -> bool:
    return None not in point.air


def _is_generic(profile: Profile) -> bool:
    """Then nobody has said which of the fleet's engines are of one type."""
    return profile.name == profile.engine_type


def _may_be_alike(one: _Other, other: _Other) -> bool:
    shared = (name for name in ANOTHER_TYPE if name in one.levels and name in other.levels)
    return all(
        other.levels[name] / ANOTHER_TYPE[name] <= one.levels[name] <= other.levels[name] * ANOTHER_TYPE[name]
        for name in shared
    )


def _at(point: CruisePoint, engine: Engine, line: RunningLine) -> _Other | None:
    if (power := line.power(point)) is None:
        return None
    levels = {name: line.level(point, power, name) for name in line.channels(point)}
    return _Other(engine, power, levels, point.air.theta or 1.0)


def _beside(point: CruisePoint, power: float, siblings: Sequence[Engine], line: RunningLine) -> list[_Other]:
    """Each sibling at the same time or else on the same day, if it was at a like power and gave the same air."""

    def time_apart(other: CruisePoint) -> timedelta:
        if point.is_simultaneous(other):
            return timedelta.min
        if not (_has_air(point) and _has_air(other)):
            return timedelta.max
        if point.time and other.time:
            return abs(point.time - other.time)
        return SAME_DAY if point.log == other.log else timedelta.max

    def is_alike(other: CruisePoint) -> bool:
        same_switches = all(abs(point.values.get(name, 0) - other.values.get(name, 0)) < 0.5 for name in TAKE_AIR)
        return same_switches and time_apart(other) <= SAME_DAY

    found = []
    for sibling in siblings:
        alike = sorted(filter(is_alike, _points(sibling)), key=time_apart)
        nearest_first = (_at(each, sibling, line) for each in alike)
        found += [at for at in nearest_first if at and abs(at.power - power) <= MOST_POWER_GAP][:1]
    return found


def _middle(points: Sequence[tuple[CruisePoint, float, list[_Other]]], line: RunningLine) -> Mapping[str, _Against]:
    """By channel, the point whose difference is the median. Of two, it is the smaller: one slip must not decide."""
    by_channel: dict[str, list[_Against]] = {}
    for point, power, others in points:
        for name in line.channels(point):
            if having := [other for other in others if name in other.levels]:
                unit, zero = line.value(1.0, point, power, name), line.correction(name).zero
                values = [(other.levels[name] * (unit + zero) - zero, other.engine) for other in having]
                doubt = _doubt(name, point, power, having, line)
                against = _Against(point.values[name], sorted(values, key=lambda each: each[0]), doubt)
                by_channel.setdefault(name, []).append(against)
    found = {}
    for name, each in by_channel.items():
        in_order = sorted(((against.value - against.middle, place) for place, against in enumerate(each)))
        _, place = min(in_order[(len(each) - 1) // 2 : len(each) // 2 + 1], key=lambda entry: abs(entry[0]))
        found[name] = each[place]
    return found


def _doubt(channel: str, point: CruisePoint, power: float, others: Sequence[_Other], line: RunningLine) -> float:
    """How much of a difference may be due to the others' power or air."""
    known = line.profile.channels[channel]
    if known.unit == "degC" and not known.correction:  # oil follows the weather, by at most a degree for a degree
        return STANDARD_TEMP_K * abs((point.air.theta or 1.0) - median(other.theta for other in others))
    gap = abs(power - median(other.power for other in others))
    return SLOPE_ERROR * line.slope(channel) * gap * abs(point.values[channel] + line.correction(channel).zero)


def _far_sibling(channel: str, against: _Against, profile: Profile) -> tuple[float, Engine] | None:
    """The sibling that it is furthest from, if it is the odd one of the aircraft's engines and that is far."""
    value, values = against.value, [each for each, _ in against.others]
    far = max(against.others, key=lambda other: abs(other[0] - value))
    if min(values) < value < max(values):
        return None
    if channel == "vibration":  # only the roughest engine is of interest, however the others lie
        is_odd = value > far[0]
    else:
        is_odd = len(values) == 1 or abs(value - against.middle) >= abs(far[0] - median([value, *values]))
    is_far = abs(value - far[0]) > apart(profile.channels[channel], value, far[0]) + against.doubt
    return far if is_odd and is_far else None


def _stands_out(channel: str, against: _Against, profile: Profile) -> bool:
    middle = against.middle
    spread = median(abs(value - middle) for value, _ in against.others) if len(against.others) >= FEWEST_OTHERS else inf
    least = (
        max(apart(profile.channels[channel], against.value, middle), OUTLIER_SIGMAS * MAD_TO_SIGMA * spread)
        + against.doubt
    )
    return abs(against.value - middle) > least and (channel != "vibration" or against.value > middle)


def at_equal(held_equal: str, profile: Profile) -> str:
    is_power = held_equal == "torque" and profile.engine_type == "turboprop"
    return f"at equal {'power' if is_power else profile.channels[held_equal].label}"


def _of_sibling(channel: str, value: float, other: float, sibling: Engine, engine: Engine, line: RunningLine) -> str:
    said = _in_words(channel, value, other, f"engine {sibling.position}'s", engine)
    return f"{said}, {at_equal(line.held_equal, engine.profile)}."


def _of_fleet(found: Difference, engine: Engine, line: RunningLine) -> str:
    whose = f"the median of {counted(found.engines, 'engine')} on other aircraft"
    said = _in_words(found.channel, found.value, found.others, whose, engine)
    doubt = ", if they are of one type" * _is_generic(engine.profile)
    return f"{said}, {at_equal(line.held_equal, engine.profile)} and in the same air{doubt}."


def _in_words(channel: str, value: float, other: float, whose: str, engine: Engine) -> str:
    gauge = engine.gauge(channel)
    if channel == "vibration" and 0 < other < value:
        figures = f"{gauge.say_value(value)} against {gauge.say_value(other)}"
        return f"{gauge.label} is {value / other:.1f} times {whose} ({figures})"
    return f"{gauge.label} is {gauge.say_size(value - other)} {'above' if value > other else 'below'} {whose}"
