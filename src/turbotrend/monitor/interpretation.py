"""What an alarm means: a new fault, a change in one that is open, an unrecorded wash or repair, or faster wear.

Each meaning expects shifts of its own, as a mixture of normal distributions, and has a chance of happening in a flight.
Bayes's rule chooses among them. Engines count from 0, and sizes are in large shifts.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.monitor.bayes_factors import log_bayes_factors
from turbotrend.monitor.episodes import TrendEpisode
from turbotrend.wear.filter import WEAR, WearFilter
from turbotrend.wear.model import DECAY_SHARED, FOULING_PART, WearModel


class AlarmMeaning(IntEnum):
    NOTHING = 0
    NEW_FAULT = auto()
    ENGINE_CHANGE = auto()  # also a new fault, until somebody records the change
    KNOWN_FAULT = auto()  # has grown, shrunk or gone
    WASH = auto()
    REPAIR = auto()
    FASTER_FOULING = auto()
    FASTER_DECAY = auto()


class FlightChances(NamedTuple):
    """The chances that something happens in a flight."""

    on_one: float  # given engine
    on_all: float  # at once


# A recovery of one engine looks like a fault of its sibling, which is the worse to miss, so those chances are set low.
NEW_FAULT = FlightChances(0.004, 0.001)
WASH = FlightChances(0.001, 0.012)
REPAIR = FlightChances(0.0006, 0.0005)
FASTER_WEAR = FlightChances(0.002, 0.004)
ENGINE_CHANGE = 0.0005
# An open fault changes by one of these multiples of itself: the chance of each as a step, and as a ramp.
KNOWN_FAULT = {
    6.0: (0.005, 0.02),
    2.5: (0.02, 0.05),
    1.0: (0.03, 0.05),
    0.4: (0.03, 0.05),
    0.15: (0.03, 0.03),
    -0.15: (0.02, 0.003),
    -0.4: (0.01, 0.00005),
}
GONE = (0.05, 0.0002)  # or it goes altogether
CHANGE_SPREAD, GONE_SPREAD, CHANGE_STRAYING = 0.28, 0.1, 0.05  # of that multiple; and into its system's other channels
REPAIRS_WHEN_WORN = 3.0  # times as many again, at one large shift of wear; it goes as the square
SURELY_REPAIR = 3.0  # times as likely as a wash: where the wear is mostly fouling, taking it back is what a wash does
REPAIR_WIDTHS = (0.5, 1.0)  # most repairs go nearly straight back along the wear
ONE_PART = 0.4  # of the wear's size: what the repair of one part takes back, along that part's signature
GROWING_PACE = 0.2  # of itself in a flight; a fault that has slowed below this is ever less likely to grow again
FOULED_UNSEEN = 1.5  # of the usual limit: an engine may have been that much dirtier than the filter has yet made out
SPREADING_TIMES, SPREADING_SPREAD = (0.15, 0.4, 1.0), 0.5  # a fault's sizes on a sibling, as shares of its own
WASH_HOURS = 20.0  # a wash is as likely as ever so long after the last
MOST_DOUBT = 0.3  # of its direction, as a share of its size
WASHED_TOO = 0.15  # of the repairs
FAULT_SIZES = (0.1, 0.3, 0.9, 2.5)
OF_A_SENSOR, OF_A_SYSTEM, OF_A_PART = 0.4, 0.25, 0.35  # the shares of new faults
ALIKE_ON_ALL = 0.95  # the correlation between engines, of a new fault that they all have
BUILD_SPREAD = 0.5  # of each channel from one engine to the next
FASTEST_WEAR = 0.01  # in a flight: the spread of a change of pace
MODELS_KEPT = 64  # aircraft whose constant hypotheses are remembered


class Course(Enum):
    STEP = auto()
    RAMP = auto()
    EITHER = auto()


class Hypothesis(NamedTuple):
    """A form of shift, which comes in several sizes."""

    meaning: AlarmMeaning
    course: Course
    form: Gaussian  # the shift at a size of one
    chances: dict[float, float]  # of each size
    engines: tuple[int, ...]
    episode: TrendEpisode | None = None  # of a known fault ...
    is_gone: bool = False
    washed: bool = False  # ... while all engines were washed


class Interpretation(NamedTuple):
    hypothesis: Hypothesis  # the likeliest one of the likeliest meaning
    shift: Gaussian  # that it expects, at its likeliest size
    departure: Departure  # that it fits best
    probability: float  # of its meaning


_FAULTS = (AlarmMeaning.NEW_FAULT, AlarmMeaning.ENGINE_CHANGE)
# Meanings that lead to the same step don't have to be told apart.
_ALIKE = (_FAULTS, (AlarmMeaning.WASH, AlarmMeaning.REPAIR), (AlarmMeaning.FASTER_FOULING, AlarmMeaning.FASTER_DECAY))


def interpret(
    alarm: FaultAlarm, episodes: Sequence[TrendEpisode], wear: WearFilter, since_wash: float
) -> Interpretation | None:
    """The likeliest meaning of an alarm; None if that is nothing, as it may be for one with no excess.

    `since_wash` is in engine hours.
    """
    departures = [*(step for step in alarm.steps if step.trial != alarm.departure.trial), alarm.departure]
    hypotheses = _hypotheses(departures, episodes, wear, since_wash)
    owners, sizes = _sizes_of(hypotheses)
    at_each_onset = _log_odds(hypotheses, owners, sizes, departures)

    odds = at_each_onset.max(axis=1)  # each is taken at the onset that suits it best
    meanings = np.array([each.meaning for each in hypotheses])[owners]
    of_nothing = -np.inf if alarm.excess > 0 else 0.0
    top = max(odds.max(), of_nothing)
    weights = np.bincount(meanings, np.exp(odds - top), len(AlarmMeaning))
    weights[AlarmMeaning.NOTHING] = np.exp(of_nothing - top)
    meaning = AlarmMeaning(int(weights.argmax()))
    if meaning is AlarmMeaning.NOTHING:
        return None
    if meaning is AlarmMeaning.REPAIR and weights[meaning] < SURELY_REPAIR * weights[AlarmMeaning.WASH]:
        meaning = AlarmMeaning.WASH
    best = np.where(meanings == meaning, odds, -np.inf).argmax()
    hypothesis = hypotheses[owners[best]]
    if meaning is AlarmMeaning.WASH and len(hypothesis.engines) == wear.model.engines and alarm.excess <= 0:
        # No fault could be alerted yet, and one that went on would show again. Left alone, the wash would become one.
        weights[AlarmMeaning.NEW_FAULT] = 0.0
    alike = next((group for group in _ALIKE if meaning in group), (meaning,))
    shift = hypothesis.form.times(sizes[best])
    departure = departures[at_each_onset[best].argmax()]
    return Interpretation(hypothesis, shift, departure, float(weights[list(alike)].sum() / weights.sum()))


def chance_of_another_engine(shift: Gaussian, engine: int, wear: WearFilter) -> float:
    """The chance that a step on this engine alone, as measured by now, was an engine change and not a fault."""
    candidates = (*_new_faults(wear.model), *_engine_changes(wear.kalman.estimate(WEAR).mean, wear.model))
    hypotheses = [each for each in candidates if each.engines == (engine,)]
    owners, sizes = _sizes_of(hypotheses)
    odds = _log_odds(hypotheses, owners, sizes, [Departure(0, 0.0, 1.0, shift.as_likelihood(), is_step=True)])[:, 0]
    is_change = np.array([each.meaning is AlarmMeaning.ENGINE_CHANGE for each in hypotheses])[owners]
    return float(np.exp(odds - np.logaddexp.reduce(odds))[is_change].sum())


def _sizes_of(hypotheses: list[Hypothesis]) -> tuple[Ints, Floats]:
    """All sizes of all the hypotheses: the place of the hypothesis that each belongs to, and the size itself."""
    owners = np.repeat(np.arange(len(hypotheses)), [len(each.chances) for each in hypotheses])
    return owners, np.array([size for each in hypotheses for size in each.chances])


def _hypotheses(
    departures: Sequence[Departure], episodes: Sequence[TrendEpisode], wear: WearFilter, since_wash: float
) -> list[Hypothesis]:
    """The last of the `departures` is the alarm's own, and the others are steps."""
    model, likeliest = wear.model, departures[-1]
    found = [*_new_faults(model), *_spreading(episodes, model)]
    if departures[0].is_step:
        known = [each for episode in episodes for each in _changes_in(episode, episode.fault, Course.STEP, model)]
        worn = wear.kalman.estimate(WEAR).mean
        wash = wear.expected_wash(list(range(model.engines)))
        found += [*known, *_with_washes(known, wash), *_washes(wash, since_wash, model)]
        found += [*_repairs(worn, wear), *_engine_changes(worn, model)]
    if not likeliest.is_step:
        for episode in episodes:
            found += _changes_in(episode, episode.to_compare_with(likeliest, wear), Course.RAMP, model)
        found += _faster_wear(likeliest.flights, model) if likeliest.trial is not None else ()
    return found


def _log_odds(hypotheses: list[Hypothesis], owners: Ints, sizes: Floats, departures: Sequence[Departure]) -> Floats:
    """Sizes × departures: the log odds of each against no shift. `owners` has the place of each size's hypothesis."""
    means, covariances = map(np.array, zip(*(each.form for each in hypotheses), strict=True))
    scores, informations = map(np.array, zip(*(each.evidence for each in departures), strict=True))
    is_step = np.array([each.is_step for each in departures])
    by_course = {Course.STEP: is_step, Course.RAMP: ~is_step, Course.EITHER: np.ones_like(is_step)}
    tried = np.array([by_course[each.course] for each in hypotheses])
    # A normal distribution has two tails, but no wash makes an engine worse, and no wear makes it better.
    tried &= (means @ scores.T > 0) | np.array([each.meaning in _FAULTS for each in hypotheses])[:, None]
    factors = log_bayes_factors(means, covariances, np.bincount(owners).cumsum(), sizes, tried, scores, informations)
    odds: Floats = factors + np.log([chance for each in hypotheses for chance in each.chances.values()])[:, None]
    return odds


def _evenly(chance: float, sizes: Sequence[float]) -> dict[float, float]:
    return dict.fromkeys(sizes, chance / len(sizes))


def _locations(chances: FlightChances, engines: int) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each engine, and all of them, with their chances."""
    if engines == 1:
        yield (0,), sum(chances)
        return
    yield from (((engine,), chances.on_one) for engine in range(engines))
    yield tuple(range(engines)), chances.on_all


@lru_cache(maxsize=MODELS_KEPT)
def _of_parts(model: WearModel) -> dict[tuple[int, ...], dict[str, Gaussian]]:
    """At each location: about one large shift of each part that wears."""
    parts = {part: model.shift_of(part) for part in model.signatures}
    return {
        engines: {part: shift.only(model.of_engines(list(engines))) for part, shift in parts.items()}
        for engines, _ in _locations(NEW_FAULT, model.engines)
    }


@lru_cache(maxsize=MODELS_KEPT)
def _new_faults(model: WearModel) -> list[Hypothesis]:
    """Of a sensor, which moves one channel; or of a system, which moves its channels in any way; or of a known part."""
    systems = [system for system in (model.in_gas_path, ~model.in_gas_path) if system.any()]
    groups = [(channels, OF_A_SYSTEM / len(systems)) for channels in systems]
    groups += [(channel, OF_A_SENSOR / len(model.large)) for channel in np.eye(len(model.large), dtype=bool)]
    zero, found = np.zeros(len(model.large_signals)), []
    for engines, chance in _locations(NEW_FAULT, model.engines):
        on = np.isin(np.arange(model.engines), engines)
        correlation = ALIKE_ON_ALL * np.outer(on, on) + (1 - ALIKE_ON_ALL) * np.diag(on)
        nearly_alike = np.kron(correlation, np.diag(model.large**2))
        forms = [
            (Gaussian(zero, nearly_alike * np.tile(channels, model.engines) / channels.sum()), share)
            for channels, share in groups
        ]
        forms += [(form, OF_A_PART / len(model.signatures)) for form in _of_parts(model)[engines].values()]
        for form, share in forms:
            chances = _evenly(chance * share, FAULT_SIZES)
            found.append(Hypothesis(AlarmMeaning.NEW_FAULT, Course.EITHER, form, chances, engines))
    return found


def _changes_in(episode: TrendEpisode, fault: Gaussian, course: Course, model: WearModel) -> Iterator[Hypothesis]:
    """An open fault has grown, shrunk or gone: on all of its engines, or on one of them."""
    column = int(course is Course.RAMP)
    engines = tuple(episode.alerts)
    still_growing = min(episode.pace / GROWING_PACE, 1) ** 2
    grown = {times: each[column] * still_growing for times, each in KNOWN_FAULT.items() if times > 0}
    shrunk = {-times: each[column] for times, each in KNOWN_FAULT.items() if times < 0}
    for changing in [engines, *((engine,) for engine in engines if len(engines) > 1)]:
        mean, doubt = fault.only(model.of_engines(list(changing)))
        sizes, along = model.size_of(mean), np.outer(mean, mean)
        # A fault whose direction is hardly known must not be allowed to explain everything.
        vagueness = model.size_of(np.sqrt(np.abs(np.diag(doubt)))).max() / (MOST_DOUBT * sizes.max())
        is_growing = episode.age == 0 and not episode.whole_flight  # and so is not yet seen whole
        doubt = doubt / (1.0 if is_growing else max(vagueness, 1.0) ** 2)
        doubt += model.in_any_channel(CHANGE_STRAYING * sizes, episode.channels)
        more = Gaussian(mean, CHANGE_SPREAD**2 * along + doubt)
        known = Hypothesis(AlarmMeaning.KNOWN_FAULT, course, more, grown, changing, episode)
        yield known
        yield known._replace(form=more._replace(mean=-mean), chances=shrunk)
        gone = Gaussian(-mean, GONE_SPREAD**2 * along + doubt)
        yield known._replace(form=gone, chances={1.0: GONE[column]}, is_gone=True)


def _spreading(episodes: Sequence[TrendEpisode], model: WearModel) -> Iterator[Hypothesis]:
    """A sibling has got an open fault too. They share their age, their air and their fuel, so it often does."""
    for episode in episodes:
        fault = episode.fault.mean.reshape(model.engines, -1)[next(iter(episode.alerts))]
        for engine in set(range(model.engines)) - episode.alerts.keys():
            mean = np.tile(fault, model.engines) * model.of_engines([engine])
            form = Gaussian(mean, model.variation(mean, SPREADING_SPREAD, MOST_DOUBT / 2))
            chances = _evenly(NEW_FAULT.on_one, SPREADING_TIMES)
            yield Hypothesis(AlarmMeaning.NEW_FAULT, Course.EITHER, form, chances, (engine,))


def _with_washes(known: Sequence[Hypothesis], wash: Gaussian) -> Iterator[Hypothesis]:
    """A fault has gone, and all engines were washed: an aircraft that is in the hangar for a repair often is."""
    for gone in (each for each in known if each.is_gone):
        form = gone.form.plus(wash)
        yield gone._replace(form=form, chances={1.0: WASHED_TOO * gone.chances[1.0]}, washed=True)


def _washes(wash: Gaussian, since_wash: float, model: WearModel) -> Iterator[Hypothesis]:
    """Nobody washes every few flights, and a drifting air sensor must not pass for one wash after another."""
    due = min(max(since_wash, 1) / WASH_HOURS, 1) ** 4
    everyone = tuple(range(model.engines))
    for engines, chance in _locations(WASH, model.engines):
        form = wash.only(model.of_engines(list(engines)))
        yield Hypothesis(AlarmMeaning.WASH, Course.STEP, form, {1.0: due * chance}, engines)
    unseen = _of_parts(model)[everyone][FOULING_PART].times(-FOULED_UNSEEN * model.usual.fouling)
    yield Hypothesis(AlarmMeaning.WASH, Course.STEP, unseen, {1.0: due**2 * WASH.on_all / 2}, everyone)


def _repairs(worn: Floats, wear: WearFilter) -> Iterator[Hypothesis]:
    """The more an engine has worn, the likelier its repair. One channel alone could as well be a probe reading low."""
    model = wear.model
    sizes = (model.size_of(worn) * (model.in_gas_path.sum() > 1)).tolist()
    mean, covariance = wear.expected_repair(list(range(model.engines)))
    straight_back = np.outer(mean, mean) / 4
    of_all = [Gaussian(mean, width**2 * covariance + (1 - width**2) * straight_back) for width in REPAIR_WIDTHS]
    for engines, chance in _locations(REPAIR, model.engines):
        size = min(sizes[engine] for engine in engines)
        signals = model.of_engines(list(engines))
        chance *= 1 + REPAIRS_WHEN_WORN * size**2
        for form in of_all:
            yield Hypothesis(AlarmMeaning.REPAIR, Course.STEP, form.only(signals), {1.0: chance / len(of_all)}, engines)
        for part in _of_parts(model)[engines].values() if size > 0 else ():
            form = Gaussian(-part.mean, part.covariance)
            chances = {ONE_PART * size: chance / len(model.signatures)}
            yield Hypothesis(AlarmMeaning.REPAIR, Course.STEP, form, chances, engines)


def _engine_changes(worn: Floats, model: WearModel) -> Iterator[Hypothesis]:
    another = Gaussian(-worn, model.in_any_channel(BUILD_SPREAD))
    for engine in range(model.engines):
        form = another.only(model.of_engines([engine]))
        yield Hypothesis(AlarmMeaning.ENGINE_CHANGE, Course.STEP, form, {1.0: ENGINE_CHANGE}, (engine,))


def _faster_wear(flights: float, model: WearModel) -> Iterator[Hypothesis]:
    for hypothesis in _faster_wear_in_a_flight(model):
        yield hypothesis._replace(chances={flights * size: chance for size, chance in hypothesis.chances.items()})


@lru_cache(maxsize=MODELS_KEPT)
def _faster_wear_in_a_flight(model: WearModel) -> list[Hypothesis]:
    parts = {part: Gaussian(model.direction(part), model.spread(part, DECAY_SHARED)) for part in model.signatures}
    found = []
    for engines, chance in _locations(FASTER_WEAR, model.engines):
        for part, shift in parts.items():
            fouls = part == FOULING_PART and len(engines) == model.engines
            meaning = AlarmMeaning.FASTER_FOULING if fouls else AlarmMeaning.FASTER_DECAY
            form = shift.only(model.of_engines(list(engines)))
            found.append(Hypothesis(meaning, Course.RAMP, form, {FASTEST_WEAR: chance / len(parts)}, engines))
    return found
