"""What an alarm means: a new fault, a change in one that is open, an unrecorded wash or repair, or faster wear.

Each meaning expects shifts of its own, as a mixture of normal distributions, and has a chance of happening in a flight.
Bayes's rule chooses among them. Engines count from 0, and sizes are in large shifts.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.monitor.episodes import TrendEpisode
from turbotrend.wear.filter import FOULING, WEAR, WearFilter
from turbotrend.wear.model import DECAY_SHARED, FOULS, WearModel


class AlarmMeaning(Enum):
    NOTHING = auto()
    NEW_FAULT = auto()
    ENGINE_CHANGE = auto()  # also a new fault, until somebody records the change
    KNOWN_FAULT = auto()  # has grown, shrunk or gone
    WASH = auto()
    REPAIR = auto()
    FASTER_FOULING = auto()
    FASTER_DECAY = auto()


# The chance of each in a flight: on one given engine, and on all at once. A recovery of one engine looks like a fault
# of its sibling, which is the worse to miss, so those chances are set low.
NEW_FAULT = (0.004, 0.001)
WASH = (0.001, 0.012)
REPAIR = (0.0006, 0.0005)
FASTER_WEAR = (0.002, 0.004)
ENGINE_CHANGE = 0.0005
GONE = -1.0
# An open fault changes by one of these multiples of itself: the chance of each as a step, and as a ramp.
KNOWN_FAULT = {
    6.0: (0.005, 0.02),
    2.5: (0.02, 0.05),
    1.0: (0.03, 0.05),
    0.4: (0.03, 0.05),
    0.15: (0.03, 0.03),
    -0.15: (0.02, 0.003),
    -0.4: (0.01, 0.00005),
    GONE: (0.05, 0.0002),
}
CHANGE_SPREAD, GONE_SPREAD, CHANGE_STRAYING = 0.28, 0.1, 0.05  # of that multiple; and into its system's other channels
HINT_SIGMAS = 3.0
REPAIRS_WHEN_WORN = 3.0  # times as many again, at one large shift of wear; it goes as the square
REPAIR_WIDTHS = (0.5, 1.0)  # most repairs go nearly straight back along the wear
ONE_PART = 0.4  # of the wear's size: what the repair of one part takes back, along that part's signature
GROWING_PACE = 0.2  # of itself in a flight; a fault that has slowed below this is ever less likely to grow again
FOULED_UNSEEN = 1.5  # of the usual limit: an engine may have been that much dirtier than the filter has yet made out
SPREADING_TIMES = (0.15, 0.4, 1.0)
WASH_HOURS = 20.0  # a wash is as likely as ever so long after the last
MOST_DOUBT = 0.3  # of its direction, as a share of its size
WASHED_TOO = 0.15  # of the repairs
FAULT_SIZES = (0.1, 0.3, 0.9, 2.5)
BUILD_SPREAD = 0.5  # of each channel from one engine to the next
FASTEST_WEAR = 0.01  # in a flight: the spread of a change of pace


class Hypothesis(NamedTuple):
    meaning: AlarmMeaning
    chance: float
    shift: Gaussian
    engines: tuple[int, ...] = ()
    episode: TrendEpisode | None = None  # of a known fault ...
    times: float = 0.0  # ... which changes by this multiple of itself
    washed: bool = False  # ... while all engines were washed


class Interpretation(NamedTuple):
    hypothesis: Hypothesis  # the likeliest one of the likeliest meaning
    departure: Departure  # that it fits best
    probability: float  # of its meaning


def interpret(
    alarm: FaultAlarm, episodes: Sequence[TrendEpisode], wear: WearFilter, since_wash: float
) -> Interpretation:
    """An alarm with no excess may also mean nothing. `since_wash` is in engine hours."""
    departure, model = alarm.departure, wear.model
    of_ramps = [*_new_faults(model), *_spreading(episodes, model)]
    of_steps = of_ramps.copy()
    if alarm.steps or departure.is_step:
        of_steps += _known_faults(episodes, True, model)
        of_steps += [*_with_washes(of_steps, wear), *_washes(wear, since_wash), *_repairs(wear), *_engine_changes(wear)]
    if not departure.is_step:
        of_ramps += _known_faults(episodes, False, model)
        of_ramps += _faster_wear(departure.flights, model) if departure.trial is not None else ()
    trials = [(step, of_steps) for step in alarm.steps if step.trial != departure.trial]
    trials.append((departure, of_steps if departure.is_step else of_ramps))

    # Each hypothesis is taken at the onset that suits it best.
    best: dict[int, tuple[float, Hypothesis, Departure]] = {}
    for tried, hypotheses in trials:
        for hypothesis, odds in zip(hypotheses, _log_odds(hypotheses, tried).tolist(), strict=True):
            if odds > best.get(id(hypothesis), (-np.inf,))[0] and _goes_its_way(hypothesis, tried):
                best[id(hypothesis)] = (odds, hypothesis, tried)
    ranked = sorted(best.values(), key=lambda each: -each[0])
    if alarm.excess <= 0:
        ranked.append((0.0, ranked[0][1]._replace(meaning=AlarmMeaning.NOTHING), departure))
    top = max(odds for odds, _, _ in ranked)
    weights = dict.fromkeys(AlarmMeaning, 0.0)
    for odds, hypothesis, _ in ranked:
        weights[hypothesis.meaning] += np.exp(odds - top)
    meaning = max(weights, key=weights.__getitem__)
    _, hypothesis, tried = next(each for each in ranked if each[1].meaning is meaning)
    # Meanings that lead to the same step don't have to be told apart.
    alike = next((group for group in _ALIKE if meaning in group), (meaning,))
    if meaning is AlarmMeaning.WASH and len(hypothesis.engines) == model.engines and alarm.excess <= 0:
        # No fault could be alerted yet, and one that went on would show again. Left alone, the wash would become one.
        weights[AlarmMeaning.NEW_FAULT] = 0.0
    return Interpretation(hypothesis, tried, sum(weights[each] for each in alike) / sum(weights.values()))


def hints_at_a_wash(steps: Likelihood, wear: WearFilter) -> bool:
    """Whether any of some steps goes far enough against the fouling, of one engine or all, to be worth interpreting."""
    model, (fouling,) = wear.model, wear.kalman.means([{FOULING: 1.0}])
    places = [model.of_engines(engines) for engines, _ in _places(WASH, model.engines)]
    washes = np.array(places) * -(fouling + model.limit.mean / 4)  # it has a direction, however clean the engine seems
    variances = np.einsum("ps,kst,pt->kp", washes, steps.information, washes)
    return bool((steps.score @ washes.T > HINT_SIGMAS * np.sqrt(np.abs(variances))).any())


_ALIKE = (
    (AlarmMeaning.NEW_FAULT, AlarmMeaning.ENGINE_CHANGE),
    (AlarmMeaning.WASH, AlarmMeaning.REPAIR),
    (AlarmMeaning.FASTER_FOULING, AlarmMeaning.FASTER_DECAY),
)


def _log_odds(hypotheses: list[Hypothesis], departure: Departure) -> Floats:
    shifts = Gaussian(*map(np.array, zip(*(each.shift for each in hypotheses), strict=True)))
    return shifts.log_bayes_factor(departure.evidence) + np.log([each.chance for each in hypotheses])


def _goes_its_way(hypothesis: Hypothesis, departure: Departure) -> bool:
    """A normal distribution has two tails, but no wash makes an engine worse, and no wear makes it better."""
    if hypothesis.meaning in (AlarmMeaning.NEW_FAULT, AlarmMeaning.ENGINE_CHANGE):
        return True
    return bool(hypothesis.shift.mean @ departure.evidence.score > 0)


def _places(chances: tuple[float, float], engines: int) -> Iterator[tuple[list[int], float]]:
    """Each engine, and all of them, with their chances."""
    if engines == 1:
        yield [0], sum(chances)
        return
    yield from (([engine], chances[0]) for engine in range(engines))
    yield list(range(engines)), chances[1]


@lru_cache(maxsize=64)
def _new_faults(model: WearModel) -> list[Hypothesis]:
    return list(_any_faults(model))


def _any_faults(model: WearModel) -> Iterator[Hypothesis]:
    """Of a sensor, which moves one channel; or of a system, which moves its channels in any way; or of a known part."""
    systems = [system for system in (model.in_gas_path, ~model.in_gas_path) if system.any()]
    forms = [(channels, 0.25 / len(systems)) for channels in systems]
    forms += [(channel, 0.4 / len(model.large)) for channel in np.eye(len(model.large), dtype=bool)]
    zero = np.zeros(model.engines * len(model.large))
    for engines, chance in _places(NEW_FAULT, model.engines):
        on = np.isin(np.arange(model.engines), engines)
        nearly_alike = 0.95 * np.outer(on, on) + 0.05 * np.diag(on)
        for channels, share in forms:
            unit = np.kron(nearly_alike, np.diag((model.large * channels) ** 2 / channels.sum()))
            for size in FAULT_SIZES:
                shift = Gaussian(zero, size**2 * unit)
                yield Hypothesis(AlarmMeaning.NEW_FAULT, chance * share / len(FAULT_SIZES), shift, tuple(engines))
        for part in model.signatures:
            mean, spread = model.shift_of(part).only(model.of_engines(engines))
            for size in FAULT_SIZES:
                shift, share = Gaussian(size * mean, size**2 * spread), 0.35 / len(model.signatures)
                yield Hypothesis(AlarmMeaning.NEW_FAULT, chance * share / len(FAULT_SIZES), shift, tuple(engines))


def _known_faults(episodes: Sequence[TrendEpisode], is_step: bool, model: WearModel) -> Iterator[Hypothesis]:
    for episode in episodes:
        engines = list(episode.alerts)
        for changing in [engines, *([engine] for engine in engines if len(engines) > 1)]:
            mean, doubt = episode.fault.only(model.of_engines(changing))
            sizes = model.size_of(mean)
            # A fault whose direction is hardly known must not be allowed to explain everything.
            vagueness = model.size_of(np.sqrt(np.abs(np.diag(doubt)))).max() / (MOST_DOUBT * sizes.max())
            is_growing = episode.age == 0 and not episode.whole_flight  # and so is not yet seen whole
            doubt = doubt / (1.0 if is_growing else max(vagueness, 1.0) ** 2)
            doubt += model.in_any_channel(CHANGE_STRAYING * sizes, episode.channels)
            for times, chances in KNOWN_FAULT.items():
                spread = GONE_SPREAD if times == GONE else CHANGE_SPREAD
                shift = Gaussian(times * mean, times**2 * (spread**2 * np.outer(mean, mean) + doubt))
                chance = chances[not is_step] * (min(episode.pace / GROWING_PACE, 1) ** 2 if times > 0 else 1)
                yield Hypothesis(AlarmMeaning.KNOWN_FAULT, chance, shift, tuple(changing), episode, times)


def _spreading(episodes: Sequence[TrendEpisode], model: WearModel) -> Iterator[Hypothesis]:
    """Siblings share their age, their air and their fuel, so one often gets the other's fault."""
    for episode in episodes:
        fault = episode.fault.mean.reshape(model.engines, -1)[next(iter(episode.alerts))]
        for engine in set(range(model.engines)) - episode.alerts.keys():
            mean = np.tile(fault, model.engines) * model.of_engines([engine])
            covariance = np.outer(mean, mean) / 4 + model.in_any_channel(MOST_DOUBT / 2 * model.size_of(mean))
            for times in SPREADING_TIMES:
                shift = Gaussian(times * mean, times**2 * covariance)
                yield Hypothesis(AlarmMeaning.NEW_FAULT, NEW_FAULT[0] / len(SPREADING_TIMES), shift, (engine,))


def _with_washes(known: Sequence[Hypothesis], wear: WearFilter) -> Iterator[Hypothesis]:
    """An aircraft that is in the hangar for a repair is often washed too."""
    for gone in (each for each in known if each.times == GONE):
        wash = wear.expected_wash(list(range(wear.model.engines)))
        shift = Gaussian(gone.shift.mean + wash.mean, gone.shift.covariance + wash.covariance)
        yield gone._replace(chance=WASHED_TOO * gone.chance, shift=shift, washed=True)


def _washes(wear: WearFilter, since_wash: float) -> Iterator[Hypothesis]:
    """Nobody washes every few flights, and a drifting air sensor must not pass for one wash after another."""
    due = min(max(since_wash, 1) / WASH_HOURS, 1) ** 4
    for engines, chance in _places(WASH, wear.model.engines):
        yield Hypothesis(AlarmMeaning.WASH, due * chance, wear.expected_wash(engines), tuple(engines))
    (mean, covariance), size = wear.model.shift_of(FOULS), FOULED_UNSEEN * wear.model.usual.fouling
    shift, everyone = Gaussian(-size * mean, size**2 * covariance), tuple(range(wear.model.engines))
    yield Hypothesis(AlarmMeaning.WASH, due**2 * WASH[1] / 2, shift, everyone)


def _repairs(wear: WearFilter) -> Iterator[Hypothesis]:
    """The more an engine has worn, the likelier its repair. One channel alone could as well be a probe reading low."""
    model = wear.model
    worn = model.size_of(wear.kalman.means([WEAR])[0]) * (model.in_gas_path.sum() > 1)
    for engines, chance in _places(REPAIR, model.engines):
        size = float(worn[engines].min())
        chance *= 1 + REPAIRS_WHEN_WORN * size**2
        mean, covariance = wear.expected_repair(engines)
        for width in REPAIR_WIDTHS:
            shift = Gaussian(mean, width**2 * covariance + (1 - width**2) * np.outer(mean, mean) / 4)
            yield Hypothesis(AlarmMeaning.REPAIR, chance / len(REPAIR_WIDTHS), shift, tuple(engines))
        for part in model.signatures if size > 0 else ():
            mean, covariance = model.shift_of(part).only(model.of_engines(engines))
            shift = Gaussian(-ONE_PART * size * mean, (ONE_PART * size) ** 2 * covariance)
            yield Hypothesis(AlarmMeaning.REPAIR, chance / len(model.signatures), shift, tuple(engines))


def _engine_changes(wear: WearFilter) -> Iterator[Hypothesis]:
    model, worn = wear.model, wear.kalman.estimate(WEAR)
    for engine in range(model.engines):
        shift = Gaussian(-worn.mean, model.in_any_channel(BUILD_SPREAD)).only(model.of_engines([engine]))
        yield Hypothesis(AlarmMeaning.ENGINE_CHANGE, ENGINE_CHANGE, shift, (engine,))


def _faster_wear(flights: float, model: WearModel) -> Iterator[Hypothesis]:
    size = FASTEST_WEAR * flights
    for engines, chance in _places(FASTER_WEAR, model.engines):
        for part in model.signatures:
            meaning = (
                AlarmMeaning.FASTER_FOULING
                if part == FOULS and len(engines) == model.engines
                else AlarmMeaning.FASTER_DECAY
            )
            shift = Gaussian(size * model.direction(part), size**2 * model.spread(part, DECAY_SHARED))
            yield Hypothesis(
                meaning, chance / len(model.signatures), shift.only(model.of_engines(engines)), tuple(engines)
            )
