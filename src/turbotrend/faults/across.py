"""The search for a ramp or a step over the last flights, against the baseline.

Each flight is two pieces of evidence: its level, and its change from start to end. A slow fault shows in both, and the
change is free of the offset that every flight has.
"""

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel
from turbotrend.faults.noise import OF_CHANGE, OF_LEVEL
from turbotrend.faults.searches import RAMP
from turbotrend.faults.sums import CHANGE, COVERAGE, LEVEL, MIN_CHANGE_BLOCKS
from turbotrend.faults.surprise import RAMP_WIDENING, covariance_of, precision_of, score_of, surprises


@kernel
def flight_covariances(summary: Floats, covariances: Floats, flights: float, weight: float) -> tuple[Floats, Floats]:
    """Of a flight's level and of its change, given its length, its gaps and how novel its conditions were."""
    signals = summary.shape[1] - 1
    engines, novelty = signals // covariances.shape[-1], summary[LEVEL, -1]
    # An error of extrapolation lasts as long as the season does: it must not average out over flights.
    # A reading's own scatter is already several times that error.
    lasting = np.sqrt(flights if weight > MIN_CHANGE_BLOCKS else flights / 6)
    level = covariance_of(covariances[OF_LEVEL, 0], covariances[OF_LEVEL, 1], engines, novelty * lasting)
    novelty += 0.0 if np.isnan(summary[CHANGE, -1]) else RAMP_WIDENING * abs(summary[CHANGE, -1])
    change = covariance_of(covariances[OF_CHANGE, 0], covariances[OF_CHANGE, 1], engines, novelty)
    shortness = max(weight / summary[COVERAGE, -1], 1.0) if weight > MIN_CHANGE_BLOCKS else 1.0
    for i in range(signals):
        for j in range(signals):
            level[i, j] += (shortness - 1) * change[i, j] / 12  # white noise's mean has a twelfth of that variance
            change[i, j] *= shortness
        # Over a gap, what the siblings share no longer cancels.
        level[i, i] *= 1 + 2 * (1 - summary[COVERAGE, i])
        change[i, i] *= 1 + 4 * (1 - summary[COVERAGE, i])
    return level, change


@kernel
def weigh(summaries: Floats, covariances: Floats, flights: float, weight: float, slack: Floats) -> Floats:
    """Flights × (LEVEL, CHANGE) × (signals + 1) × signals: each precision, and in a last row its score."""
    signals = len(slack)
    evidence = np.zeros((len(summaries), 2, signals + 1, signals))
    for flight in range(len(summaries)):
        both = flight_covariances(summaries[flight], covariances, flights, weight)
        for kind in range(2):
            precision = precision_of(both[kind], summaries[flight, kind], slack, flights)
            score_of(precision, summaries[flight, kind], evidence[flight, kind, signals])
            for i in range(signals):
                for j in range(signals):
                    evidence[flight, kind, i, j] = precision[i, j]
    return evidence


@kernel
def add_up(evidence: Floats, spans: Ints, first: float, onsets: Floats, sums: Floats, gains: Floats) -> None:
    """Add consecutive flights, which last `spans` blocks from block `first`, to the sums of each (block, shape).

    `sums` is onsets × one flight's evidence. `gains` sums what each onset does to the level, and the square of that.
    """
    signals, end = evidence.shape[-1], first
    for flight in range(len(spans)):
        span = spans[flight]
        end += span
        for onset in range(len(onsets)):
            lasted = end - onsets[onset, 0]
            if lasted <= 0:
                continue
            share = min(lasted / span, 1.0)
            if onsets[onset, 1] == RAMP:
                level = lasted - span / 2 if share == 1 else span * share**2 / 2
                change = span * share**2 * (3 - 2 * share)
            else:
                level, change = share, 6 * share * (1 - share)
            gains[onset, 0] += level
            gains[onset, 1] += level**2
            for kind in range(2):
                gain = level if kind == LEVEL else change
                for i in range(signals + 1 if gain else 0):
                    factor = gain if i == signals else gain * gain
                    for j in range(signals):
                        sums[onset, kind, i, j] += factor * evidence[flight, kind, i, j]


@kernel
def combine(sums: Floats, gains: Floats, flights: float, joint: Floats) -> None:
    """Set `joint` to one onset's precision and score, from levels and changes together, at a scale near one."""
    # Every level is measured from the same baseline, whose error does not average out.
    trust = 1 / (1 + gains[0] ** 2 / (flights * gains[1]))
    for i in range(len(joint)):
        scale = np.sqrt(gains[1]) if i == len(joint) - 1 else gains[1]
        for j in range(joint.shape[1]):
            joint[i, j] = (trust * sums[LEVEL, i, j] + sums[CHANGE, i, j]) / scale


@kernel
def scan_history(
    now: Floats,
    counts: Ints,
    onsets: Floats,
    past: Floats,
    past_gains: Floats,
    flights: float,
    freedom: Floats,
    found: Floats,
) -> None:
    """Set `found`, looks × onsets × (engines + 1), to the surprises when this flight had lasted `counts` blocks.

    `now` is its evidence at each of those looks; `past` and `past_gains` are the sums over the flights before it.
    """
    joint = np.empty(now.shape[2:])
    for look in range(len(counts)):
        sums, gains = past.copy(), past_gains.copy()
        add_up(now[look : look + 1], counts[look : look + 1], 0.0, onsets, sums, gains)
        for onset in range(len(onsets)):
            combine(sums[onset], gains[onset], flights, joint)
            surprises(joint[-1], joint[:-1], freedom, 0.0, found[look, onset])
