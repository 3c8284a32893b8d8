"""The Markov chain of Vladov, Shmelov and Yakovliev (CMIS-2021), estimated from what engines have done.

A step is one second of running. The chain is the same for every engine, and does not age.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import InputError
from turbotrend.core.numbers import to_figures
from turbotrend.core.results import PlottedResult
from turbotrend.expert.states_record import HOUR, STATES, EngineRecord, MarkovState, Tally
from turbotrend.networks.matrix import Block, MatrixNetwork

ALLOWED = np.array([[1, 1, 0, 1], [1, 1, 0, 1], [1, 1, 1, 1], [0, 0, 1, 1]], dtype=bool)  # the paper's equation 1
TAIL = 0.05  # at each end of an interval
NEWTON_STEPS = 4  # each doubles the digits that are right
DRAWS = 2000
LONGEST_HORIZON = 100_000  # hours
SOUND = [MarkovState.IDLE, MarkovState.WORKING]


@dataclass(frozen=True)
class Chance:
    """That an engine which is sound now enters S3 within `hours` of running."""

    name: str  # "chance of a fault" or, where that would claim too much, "chance of an alert"
    hours: int
    estimate: float
    low: float  # of a 90 % interval
    high: float
    by_hour: Floats = field(repr=False)  # the estimate, low and high after each hour: 3 × hours


@dataclass(frozen=True)
class Outlook(PlottedResult):
    """States are in the order S0 idle, S1 working, S2 readjusting, S3 faulty. Intervals are 90 %."""

    transitions: Floats  # [from, to] in a step. A state that was never left keeps the engine
    transitions_low: Floats
    transitions_high: Floats
    long_run: Floats | None  # each state's share of the running time
    long_run_low: Floats | None
    long_run_high: Floats | None
    long_run_declined: str | None  # why there is none
    chance: Chance | None
    chance_declined: str | None  # why there is none
    summary: str  # the chance and what it rests on, for a person
    state_hours: Floats
    watched_hours: float  # in S0 and S1, after the learning flights
    confirmed: int  # entries into S3 by a confirmed fault or a serious exceedance
    unconfirmed: int  # by an alert that nobody has reviewed
    step_s: float = 1.0

    @property
    def names(self) -> list[str]:
        """The states' names. An alert that nobody has reviewed is not yet a fault."""
        names = [state.label for state in MarkovState]
        if self.unconfirmed:
            names[MarkovState.FAULTY] = "S3 alerted"
        return names


def outlook(engines: Iterable[EngineRecord], hours: int = 100) -> Outlook:
    """Estimate one chain from all the engines, and look `hours` of running ahead."""
    check_horizon(hours)
    tally, reviewed = Tally(), False
    for engine in engines:
        tally.add(engine)
        reviewed |= bool(engine.reviews)
    return estimate(tally, reviewed, hours)


def estimate(tally: Tally, reviewed: bool, hours: int) -> Outlook:
    """The outlook from a tally that has been kept. `reviewed` says whether any alert was confirmed or dismissed."""
    # The steps on which each transition could have been seen, [from, to]. A fault is seen only on watched ones.
    exposure = np.column_stack([tally.steps] * MarkovState.FAULTY + [tally.watched]).astype(np.float64)
    transitions = _chain(_rates(tally.changes, exposure))
    low, high = _transition_intervals(tally, exposure)
    declined = _why_no_long_run(tally)
    long_run = None if declined else stationary(transitions)
    least, most = (None, None) if declined else _long_run_interval(tally, exposure)
    is_fault = not tally.unconfirmed and (reviewed or tally.confirmed > 0)
    name = "chance of a fault" if is_fault else "chance of an alert"
    watched = float(tally.watched[SOUND].sum() / HOUR)
    no_chance = _why_no_chance(watched, hours)
    chance = None if no_chance else _chance(tally, transitions, hours, name)
    summary = _summary(chance, tally, watched) if chance else f"The {name} cannot be told yet: {no_chance}."
    return Outlook(
        transitions=transitions,
        transitions_low=low,
        transitions_high=high,
        long_run=long_run,
        long_run_low=least,
        long_run_high=most,
        long_run_declined=declined,
        chance=chance,
        chance_declined=no_chance,
        summary=summary,
        state_hours=tally.steps / HOUR,
        watched_hours=watched,
        confirmed=tally.confirmed,
        unconfirmed=tally.unconfirmed,
    )


def check_horizon(hours: int) -> None:
    if not 1 <= hours <= LONGEST_HORIZON:
        raise InputError(f"the outlook must be for 1 to {LONGEST_HORIZON:,} hours")


def propagate(transitions: Floats, start: Floats, steps: int) -> Floats:
    """The states' probabilities after each step. With lags, Δt = 1 and W = −P, the matrix network is the chain."""
    return MatrixNetwork.of(-transitions, Block.LAG).run(np.empty((steps, 0)), start)


def stationary(transitions: Floats) -> Floats:
    """The long-run probabilities of a chain, or of a stack of chains: the paper's linear system 4."""
    system = np.swapaxes(transitions, -1, -2) - np.eye(STATES)
    system -= np.eye(STATES) * ~system.any(axis=-1, keepdims=True)  # a state that is never reached has no share
    system[..., -1, :] = 1.0
    shares: Floats = np.linalg.solve(system, np.eye(STATES)[-1]).clip(0, 1)
    return shares


def poisson_interval(count: int) -> tuple[float, float]:
    """Garwood's exact interval for the mean of a count. It has an upper end for a count of zero too."""
    return _mean_that_reaches(count, TAIL) if count else 0.0, _mean_that_reaches(count + 1, 1 - TAIL)


def _mean_that_reaches(count: int, chance: float) -> float:
    """The mean μ at which a Poisson count is at least `count` with this chance: a quantile of the gamma distribution.

    Newton's method on P(N ≥ k) = 1 − Σ p(j), j < k, whose slope in μ is p(k − 1). It starts from Wilson and Hilferty's
    approximation. scipy has this as `gammaincinv`, but importing it would add an eighth to a small analysis.
    """
    mean = count * (1 - 1 / (9 * count) + NormalDist().inv_cdf(chance) / (3 * math.sqrt(count))) ** 3
    lower_counts = np.arange(count - 1, 0, -1)[: 20 + 12 * math.isqrt(count)]  # any lower have next to no chance
    for _ in range(NEWTON_STEPS):
        slope = math.exp((count - 1) * math.log(mean) - mean - math.lgamma(count))
        fewer = slope * (1 + float(np.cumprod(lower_counts / mean).sum()))  # as p(j − 1) = p(j) j / μ
        mean -= (1 - fewer - chance) / slope
    return mean


def _rates(changes: Floats | Ints, exposure: Floats) -> Floats:
    rates: Floats = changes / np.maximum(exposure, 1)
    return rates


def _chain(rates: Floats) -> Floats:
    """The chain, or stack of chains, with these chances of a change. An engine otherwise stays where it is."""
    rates = rates / np.maximum(rates.sum(axis=-1, keepdims=True), 1)
    chain: Floats = rates + np.eye(STATES) * np.maximum(1 - rates.sum(axis=-1, keepdims=True), 0)
    return chain


def _transition_intervals(tally: Tally, exposure: Floats) -> Floats:
    counts = tally.changes + np.diag(tally.changes.sum(axis=1))
    means = np.array([poisson_interval(count) for count in counts.ravel().tolist()]).T.reshape(2, STATES, STATES)
    ends = np.minimum(_rates(means, exposure), 1) * ALLOWED
    intervals: Floats = np.where(np.eye(STATES, dtype=bool), 1 - ends[::-1], ends)
    return intervals


def _why_no_chance(watched_hours: float, hours: int) -> str | None:
    """Over a longer time than was watched, one alert gives near certainty and none gives no bound: neither is news."""
    if not watched_hours:
        return "no engine has a recorded flight after those that it learned from"
    if round(watched_hours, 1) < hours:
        return f"{watched_hours:,.1f} engine hours have been watched, too few to look {hours:,} h ahead"
    return None


def _why_no_long_run(tally: Tally) -> str | None:
    if not tally.changes[MarkovState.FAULTY, MarkovState.READJUSTING]:
        return "no repair of a fault is on record, so nothing says how long an engine stays faulty"
    if not tally.changes[MarkovState.READJUSTING, SOUND].any():
        return "no repaired engine has yet run past its readjustment"
    if (tally.changes.any(axis=0) & ~tally.changes.any(axis=1)).any():
        return "the record is too short to show how long engines stay at idle and at work"
    if tally.cleared:
        return "some alerts ended with neither a review nor a repair: confirm or dismiss them"
    return None


def _long_run_interval(tally: Tally, exposure: Floats) -> tuple[Floats, Floats]:
    """From draws of the rates that have been seen, under Jeffreys' prior."""
    counts = np.random.default_rng(0).gamma(tally.changes + 0.5, size=(DRAWS, STATES, STATES)) * (tally.changes > 0)
    low, high = np.quantile(stationary(_chain(_rates(counts, exposure))), [TAIL, 1 - TAIL], axis=0)
    return low, high


def _chance(tally: Tally, transitions: Floats, hours: int, name: str) -> Chance:
    """Engines pass between idle and work far more often than they fail, so all the doubt is in the failures' count."""
    watched, failures = tally.watched[SOUND], tally.changes[SOUND, MarkovState.FAULTY]
    count = int(failures.sum())
    per_failure = transitions[SOUND, MarkovState.FAULTY] / count if count else 1 / watched.sum()
    start, curves = np.append(watched / watched.sum(), [0, 0]), []
    for expected in (count, *poisson_interval(count)):
        rates = transitions * (1 - np.eye(STATES))
        rates[SOUND, MarkovState.FAULTY] = expected * per_failure
        rates[MarkovState.FAULTY] = 0  # a repair doesn't undo the entry
        curves.append(propagate(np.linalg.matrix_power(_chain(rates), HOUR), start, hours)[:, MarkovState.FAULTY])
    by_hour = np.clip(curves, 0, 1)
    likeliest, low, high = by_hour[:, -1].tolist()
    return Chance(name, hours, likeliest, low, high, by_hour)


def _percent(probability: float) -> str:
    """Two figures, and never a certainty that rounding made."""
    return "over 99 %" if probability > 0.99 else f"{to_figures(100 * probability, 2):g} %"


def _summary(chance: Chance, tally: Tally, watched_hours: float) -> str:
    question = f"The {chance.name} on a sound engine in its next {chance.hours:,} h of running"
    watched = f"{watched_hours:,.1f} engine hours watched"
    if not tally.confirmed + tally.unconfirmed:
        return f"{question} is at most {_percent(chance.high)} (95 % sure): there was none in the {watched}."
    faults = ("confirmed fault or serious exceedance", "confirmed faults or serious exceedances")
    kinds = ((tally.confirmed, faults), (tally.unconfirmed, ("unconfirmed alert", "unconfirmed alerts")))
    grounds = " and ".join(f"{count} {names[count > 1]}" for count, names in kinds if count)
    interval = f"90 % interval: {_percent(chance.low)} to {_percent(chance.high)}"
    return f"{question} is {_percent(chance.estimate)} ({interval}). It rests on {grounds} in the {watched}."
