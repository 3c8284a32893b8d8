"""How unlikely a change is in a healthy aircraft, if it is one engine's and if it is shared by all.

A change is given in information form: `score` = Σ⁻¹·change and `information` = Σ⁻¹, over all signals, engine by
engine. Independent evidence then adds, and a missing signal is a row of zeros. Surprise is −log(p-value).
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel

SHARED_EVENT = -3.0  # log of the chance that a stretch holds a shared change, such as bleed, larger than any learned
OWN_WIDENING = 0.2  # how much novelty widens the difference between siblings, beside what they share
MOST_OWN_WIDENING = 2.5  # siblings breathe the same air, however little is known of it
RAMP_WIDENING = 1.5  # the same for a change of novelty within a stretch, beside its level


@kernel
def factorise(matrix: Floats) -> int:
    """Cholesky's factor, in place, in the lower triangle. A row that adds nothing is zeroed. Returns the rank."""
    rank = 0
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j] if matrix[j, j] > 0 else 0.0
            elif total > 1e-9 * matrix[i, i] and total > 1e-9:
                matrix[i, i] = math.sqrt(total)
                rank += 1
            else:
                matrix[i, i] = 0.0
    return rank


@kernel
def whiten(factor: Floats, vector: Floats) -> float:
    """Solve factor · x = vector in place, and return |x|²."""
    total = 0.0
    for i in range(len(vector)):
        for k in range(i):
            vector[i] -= factor[i, k] * vector[k]
        vector[i] = vector[i] / factor[i, i] if factor[i, i] > 0 else 0.0
        total += vector[i] * vector[i]
    return total


@kernel
def covariance_of(own: Floats, shared: Floats, engines: int, novelty: float) -> Floats:
    """Over all signals. Outside the learned conditions it is widened, most of all for what the engines share."""
    channels = len(own)
    covariance = np.empty((engines * channels, engines * channels))
    for c in range(channels):
        for d in range(channels):
            # An error of extrapolation need not lie in the directions that the noise does.
            widened = 1.0 if c == d else 0.0
            apart = own[c, d] * (1 + widened * min(OWN_WIDENING * novelty, MOST_OWN_WIDENING) ** 2)
            together = shared[c, d] * (1 + widened * novelty**2) + (apart - own[c, d])
            for e in range(engines):
                for f in range(engines):
                    covariance[e * channels + c, f * channels + d] = (together - apart) / engines + (
                        apart if e == f else 0.0
                    )
    return covariance


@kernel
def precision_of(covariance: Floats, change: Floats, slack: Floats, times: float) -> Floats:
    """The inverse of `covariance`, which is spent, with `times` · `slack`² more on its diagonal.

    It is zero for a signal whose change is NaN or whose slack is infinite.
    """
    size = len(slack)
    for i in range(size):
        covariance[i, i] += times * slack[i] ** 2
        if np.isnan(change[i]) or slack[i] == np.inf:
            for j in range(size):
                covariance[i, j] = covariance[j, i] = 0.0
    factorise(covariance)
    columns, precision = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        columns[i, i] = 1.0
        whiten(covariance, columns[i])
        for j in range(i + 1):
            total = 0.0
            for k in range(i, size):
                total += columns[i, k] * columns[j, k]
            precision[i, j] = precision[j, i] = total
    return precision


@kernel
def score_of(precision: Floats, change: Floats, score: Floats) -> float:
    """Set `score`, and return the change's squared distance from zero."""
    distance = 0.0
    for i in range(len(score)):
        score[i] = 0.0
        if precision[i, i] > 0:
            for j in range(len(score)):
                score[i] += precision[i, j] * change[j] if precision[j, j] > 0 else 0.0
            distance += score[i] * change[i]
    return distance


@kernel
def tail_surprise(distance: float, rank: int, freedom: float) -> float:
    """−log P(a squared distance this large), for Student's t in `rank` dimensions; close where P is small."""
    if distance <= rank + 3:
        return 0.0
    half, x = freedom / 2, freedom / (freedom + distance)
    beta = math.lgamma(half) + math.lgamma(rank / 2) - math.lgamma(half + rank / 2)
    # The incomplete beta function's series, summed as if it were geometric.
    ratio = x * (half + rank / 2) / (half + 1)
    log_p = half * math.log(x) + rank / 2 * math.log1p(-x) - math.log(half) - beta - math.log1p(-min(ratio, 0.999))
    return max(-log_p, 0.0)


@kernel
def _any_direction(score: Floats, information: Floats, freedom: Floats) -> float:
    """The surprise of a change among some channels: of one alone, as a sensor's, or of all in any mix. Spends both."""
    single = 0.0
    for channel in range(len(score)):
        if information[channel, channel] > 1e-9:
            single = max(
                single, tail_surprise(score[channel] ** 2 / information[channel, channel], 1, freedom[channel])
            )
    rank = factorise(information)
    joint = whiten(information, score)
    if rank <= 1:
        return single
    return max(max(single - math.log(rank), tail_surprise(joint, rank, freedom[-1])) - math.log(2), 0.0)


@kernel
def _block(information: Floats, score: Floats, first: int, square: Floats, part: Floats) -> None:
    """Copy out the square of `information` and the part of `score` that begin at `first`."""
    for c in range(len(part)):
        part[c] = score[first + c]
        for d in range(len(part)):
            square[c, d] = information[first + c, first + d]


@kernel
def _eliminate(across: Floats, factor: Floats, shared_score: Floats, square: Floats, part: Floats) -> None:
    """Take out of one engine's `square` and `part` all that a shared change of any size could explain."""
    for c in range(len(part)):
        whiten(factor, across[c])
        before = square[c, c]
        for k in range(len(part)):
            part[c] -= across[c, k] * shared_score[k]
            for d in range(c + 1):
                square[c, d] -= across[c, k] * across[d, k]
        if square[c, c] < 1e-6 * before:
            square[c, c] = 0.0  # no sibling has this channel


@kernel
def surprises(score: Floats, information: Floats, freedom: Floats, allowance: float, out: Floats) -> None:
    """Set `out` to each engine's surprise, and last that of a change that they all share; each plus `allowance`.

    An engine's own residual adds to its difference from its siblings, but only as far as no shared event, which
    would have moved that residual too, explains things better.
    """
    engines = len(out) - 1
    channels = len(score) // engines
    part, square = np.zeros(channels), np.zeros((channels, channels))
    shared_score, factor = np.zeros(channels), np.zeros((channels, channels))
    across = np.zeros((len(score), channels))  # the information between each signal and each shared channel
    for i in range(len(score)):
        shared_score[i % channels] += score[i]
        for d in range(channels):
            for engine in range(engines):
                across[i, d] += information[i, engine * channels + d]
            factor[i % channels, d] += across[i, d]
    _block(factor, shared_score, 0, square, part)
    out[-1] = allowance + _any_direction(part, square, freedom[1])
    shared_event = SHARED_EVENT + _any_direction(shared_score, factor, freedom[0])  # leaves both whitened
    for engine in range(engines):
        first = engine * channels
        _block(information, score, first, square, part)
        alone = _any_direction(part, square, freedom[0])
        if shared_event > SHARED_EVENT:
            _block(information, score, first, square, part)
            _eliminate(across[first : first + channels], factor, shared_score, square, part)
            despite = _any_direction(part, square, freedom[0])
            alone = np.logaddexp(alone, shared_event + despite) - np.logaddexp(0.0, shared_event)
        out[engine] = allowance + alone
