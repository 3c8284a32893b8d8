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
from turbotrend.assessment.differences import Comparison, Difference, is_worse, notable_difference
from turbotrend.assessment.results import Engine
from turbotrend.core.atmosphere import STANDARD_TEMP_K
from turbotrend.core.numbers import MAD_TO_SIGMA
from turbotrend.core.profile import Profile
from turbotrend.core.wording import counted

MOST_POWER_GAP = 0.05  # as 5 % of corrected speed, or about 40 % of torque: the usual running line holds no further
SLOPE_ERROR = 0.35  # so much of what that line adds or takes may be wrong
SAME_DAY = timedelta(hours=12)  # siblings' power checks are often made one after the other
AIR_SWITCHES = ("bleed", "anti_ice", "particle_separator")
FEWEST_OTHERS = 3  # engines in the fleet, for one to stand out among them
MOST_OTHERS = 60  # of a larger fleet, those nearest in power are used
OUTLIER_SIGMAS = 3.5  # of the other engines' scatter, within which an engine does not stand out
ANOTHER_TYPE = {"ng": 1.12, "tgt": 1.15, "fuel_flow": 1.3, "p3": 1.3}  # ratios of levels that no fault explains


class _Peer(NamedTuple):
    """Another engine on its running line, at one cruise point or at the median of several."""

    engine: Engine
    power: float
    levels: dict[str, float]
    theta: float  # of its air; 1 where that is not known


class _ChannelComparison(NamedTuple):
    """One channel at one of the engine's points."""

    value: float
    others: list[tuple[float, Engine]]  # at that point's power and in its air, the lowest first
    uncertainty: float  # how far bringing them there may have put them out

    @property
    def median_of_others(self) -> float:
        return median(value for value, _ in self.others)

    def difference(self, channel: str, stands_out: bool) -> Difference:
        figures = (
            self.value,
            self.median_of_others,
            self.value - self.median_of_others,
            self.others[0][0],
            self.others[-1][0],
        )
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
        """One of the fleet's engines, with its comparison if it is still learning."""
        if not is_compared(engine):
            return engine
        line, points = self._lines[engine.aircraft], self._points_with_power(engine)
        siblings = [other for other in self._by_aircraft[engine.aircraft] if other.position != engine.position]
        beside = _median_comparisons(
            [(point, power, _siblings_at(point, power, siblings, line)) for point, power in points], line
        )
        in_fleet, on_aircraft, remarks = self._differences_from_fleet(engine), [], []
        for name, comparison in beside.items():
            far = _far_sibling(name, comparison, engine.profile)
            is_odd = far is not None and self._is_the_odd_one(engine, name, comparison)
            on_aircraft.append(comparison.difference(name, is_odd))
            if far and is_odd:
                remarks.append(_remark_on_sibling(name, comparison.value, *far, engine, line))
        remarks += [_remark_on_fleet(each, engine, line) for each in in_fleet if each.stands_out]

        not_compared = []
        if siblings and not beside:
            not_compared.append("Not compared with the other engines: none has a cruise point of that time and power.")
        if len(self._by_aircraft) > 1 and not in_fleet:
            why = "no other of its type has a cruise point at a like power"
            why = why if any(map(_has_air, _points(engine))) else "that needs its air temperature and altitude"
            not_compared.append(f"Not compared with the fleet: {why}.")
        found = Comparison(line.held_equal, len(points), on_aircraft, in_fleet, remarks, not_compared)
        return replace(engine, comparison=found)

    def _points_with_power(self, engine: Engine) -> list[tuple[CruisePoint, float]]:
        line = self._lines[engine.aircraft]
        return [(point, power) for point in _points(engine) if (power := line.power(point)) is not None]

    def _differences_from_fleet(self, engine: Engine) -> list[Difference]:
        others = self._others_like(engine)
        points = [(point, power, others) for point, power in self._points_with_power(engine) if _has_air(point)]
        among = _median_comparisons(points, self._lines[engine.aircraft])
        return [each.difference(name, _stands_out(name, each, engine.profile)) for name, each in among.items()]

    def _is_the_odd_one(self, engine: Engine, channel: str, comparison: _ChannelComparison) -> bool:
        """Twins differ from each other alike. The fleet may tell which is odd; else it is the one that looks worse."""
        (value, sibling), *other_siblings = comparison.others
        if other_siblings or not is_compared(sibling):
            return True
        it_stands_out, sibling_stands_out = (
            any(
                difference.stands_out
                for difference in self._differences_from_fleet(each)
                if difference.channel == channel
            )
            for each in (engine, sibling)
        )
        return it_stands_out if it_stands_out != sibling_stands_out else is_worse(channel, comparison.value - value)

    @cached_property
    def _lines(self) -> dict[str, RunningLine]:
        return {
            aircraft: RunningLine.of(engines[0].profile, [point for each in engines for point in _points(each)[-1:]])
            for aircraft, engines in self._by_aircraft.items()
        }

    @cached_property
    def _peers(self) -> dict[str, _Peer]:
        """By id, each engine whose air was measured."""
        by_id = {}
        for aircraft, engines in self._by_aircraft.items():
            line = self._lines[aircraft]
            for engine in engines:
                if at_points := [
                    peer for point in _points(engine) if _has_air(point) and (peer := _as_peer(point, engine, line))
                ]:
                    names = {name for peer in at_points for name in peer.levels}
                    levels = {
                        name: median(peer.levels[name] for peer in at_points if name in peer.levels) for name in names
                    }
                    by_id[engine.id] = _Peer(
                        engine,
                        median(peer.power for peer in at_points),
                        levels,
                        median(peer.theta for peer in at_points),
                    )
        return by_id

    @cached_property
    def _by_type(self) -> dict[object, list[_Peer]]:
        """The same engines, in order of power."""
        found: dict[object, list[_Peer]] = {}
        for other in sorted(self._peers.values(), key=lambda other: (other.power, other.engine.id)):
            found.setdefault(self._type_of(other.engine.aircraft), []).append(other)
        return found

    def _type_of(self, aircraft: str) -> object:
        """A key that is the same for aircraft whose engines can be compared."""
        profile, held_equal, by_propeller = self._lines[aircraft]
        engines = len(self._by_aircraft[aircraft]) if _is_generic(profile) else None
        units = profile.channels[held_equal].unit, profile.channels["np"].unit
        return profile.name, profile.engine_type, engines, held_equal, by_propeller, units

    def _others_like(self, engine: Engine) -> list[_Peer]:
        if (itself := self._peers.get(engine.id)) is None:
            return []
        of_type = self._by_type[self._type_of(engine.aircraft)]
        place = bisect_left(of_type, itself.power, key=lambda other: other.power)
        around = of_type[max(place - MOST_OTHERS, 0) : place + MOST_OTHERS]
        nearest = sorted(around, key=lambda other: abs(other.power - itself.power))[:MOST_OTHERS]
        near = (other for other in nearest if abs(other.power - itself.power) <= MOST_POWER_GAP)
        others = [other for other in near if other.engine.aircraft != engine.aircraft]
        return [other for other in others if _may_be_alike(itself, other)] if _is_generic(engine.profile) else others


def _points(engine: Engine) -> list[CruisePoint]:
    return engine.cruise.points if engine.cruise else []


def _has_air(point: CruisePoint) -> bool:
    return None not in point.air


def _is_generic(profile: Profile) -> bool:
    """Whether it is a built-in profile of a whole class, which does not say that two engines are of one type."""
    return profile.name == profile.engine_type


def _may_be_alike(one: _Peer, other: _Peer) -> bool:
    shared = (name for name in ANOTHER_TYPE if name in one.levels and name in other.levels)
    return all(
        other.levels[name] / ANOTHER_TYPE[name] <= one.levels[name] <= other.levels[name] * ANOTHER_TYPE[name]
        for name in shared
    )


def _as_peer(point: CruisePoint, engine: Engine, line: RunningLine) -> _Peer | None:
    if (power := line.power(point)) is None:
        return None
    levels = {name: line.level(point, power, name) for name in line.channels(point)}
    return _Peer(engine, power, levels, point.air.theta or 1.0)


def _siblings_at(point: CruisePoint, power: float, siblings: Sequence[Engine], line: RunningLine) -> list[_Peer]:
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
        same_switches = all(abs(point.values.get(name, 0) - other.values.get(name, 0)) < 0.5 for name in AIR_SWITCHES)
        return same_switches and time_apart(other) <= SAME_DAY

    peers = []
    for sibling in siblings:
        alike = sorted(filter(is_alike, _points(sibling)), key=time_apart)
        nearest_first = (_as_peer(each, sibling, line) for each in alike)
        peers += [peer for peer in nearest_first if peer and abs(peer.power - power) <= MOST_POWER_GAP][:1]
    return peers


def _median_comparisons(
    points: Sequence[tuple[CruisePoint, float, list[_Peer]]], line: RunningLine
) -> Mapping[str, _ChannelComparison]:
    """Compare each of an engine's points, given with its power, with its peers. Returns each channel's median."""
    by_channel: dict[str, list[_ChannelComparison]] = {}
    for point, power, peers in points:
        for name in line.channels(point):
            if having := [peer for peer in peers if name in peer.levels]:
                factor, zero = line.factor(point, power, name), line.correction(name).zero
                values = [(peer.levels[name] * factor - zero, peer.engine) for peer in having]
                values.sort(key=lambda each: each[0])
                uncertainty = _uncertainty(name, point, power, having, line)
                by_channel.setdefault(name, []).append(_ChannelComparison(point.values[name], values, uncertainty))
    return {name: _median_one(comparisons) for name, comparisons in by_channel.items()}


def _median_one(comparisons: list[_ChannelComparison]) -> _ChannelComparison:
    """Of an even number, the smaller of the middle two differences is taken: one slip must not decide."""
    in_order = sorted(comparisons, key=lambda each: each.value - each.median_of_others)
    middle = in_order[(len(in_order) - 1) // 2 : len(in_order) // 2 + 1]
    return min(middle, key=lambda each: abs(each.value - each.median_of_others))


def _uncertainty(channel: str, point: CruisePoint, power: float, others: Sequence[_Peer], line: RunningLine) -> float:
    """How much of a difference may be due to the others' power or air."""
    known = line.profile.channels[channel]
    if known.unit == "degC" and not known.correction:  # oil follows the weather, by at most a degree for a degree
        return STANDARD_TEMP_K * abs((point.air.theta or 1.0) - median(other.theta for other in others))
    gap = abs(power - median(other.power for other in others))
    return SLOPE_ERROR * line.slope(channel) * gap * abs(point.values[channel] + line.correction(channel).zero)


def _far_sibling(channel: str, comparison: _ChannelComparison, profile: Profile) -> tuple[float, Engine] | None:
    """The sibling that it is furthest from, if it is the odd one of the aircraft's engines and that is far."""
    value, values = comparison.value, [each for each, _ in comparison.others]
    far = max(comparison.others, key=lambda other: abs(other[0] - value))
    if min(values) < value < max(values):
        return None
    if channel == "vibration":  # only the roughest engine is of interest, however the others lie
        is_odd = value > far[0]
    else:
        is_odd = len(values) == 1 or abs(value - comparison.median_of_others) >= abs(far[0] - median([value, *values]))
    is_far = abs(value - far[0]) > notable_difference(profile.channels[channel], value, far[0]) + comparison.uncertainty
    return far if is_odd and is_far else None


def _stands_out(channel: str, comparison: _ChannelComparison, profile: Profile) -> bool:
    usual = comparison.median_of_others
    spread = (
        median(abs(value - usual) for value, _ in comparison.others) if len(comparison.others) >= FEWEST_OTHERS else inf
    )
    least = (
        max(
            notable_difference(profile.channels[channel], comparison.value, usual),
            OUTLIER_SIGMAS * MAD_TO_SIGMA * spread,
        )
        + comparison.uncertainty
    )
    return abs(comparison.value - usual) > least and (channel != "vibration" or comparison.value > usual)


def at_equal(held_equal: str, profile: Profile) -> str:
    is_power = held_equal == "torque" and profile.engine_type == "turboprop"
    return f"at equal {'power' if is_power else profile.channels[held_equal].label}"


def _remark_on_sibling(
    channel: str, value: float, other: float, sibling: Engine, engine: Engine, line: RunningLine
) -> str:
    said = _in_words(channel, value, other, f"engine {sibling.position}'s", engine)
    return f"{said}, {at_equal(line.held_equal, engine.profile)}."


def _remark_on_fleet(difference: Difference, engine: Engine, line: RunningLine) -> str:
    whose = f"the median of {counted(difference.engines, 'engine')} on other aircraft"
    said = _in_words(difference.channel, difference.value, difference.others, whose, engine)
    proviso = ", if they are of one type" if _is_generic(engine.profile) else ""
    return f"{said}, {at_equal(line.held_equal, engine.profile)} and in the same air{proviso}."


def _in_words(channel: str, value: float, other: float, whose: str, engine: Engine) -> str:
    gauge = engine.gauge(channel)
    if channel == "vibration" and 0 < other < value:
        figures = f"{gauge.say_value(value)} against {gauge.say_value(other)}"
        return f"{gauge.label} is {value / other:.1f} times {whose} ({figures})"
    return f"{gauge.label} is {gauge.say_size(value - other)} {'above' if value > other else 'below'} {whose}"
