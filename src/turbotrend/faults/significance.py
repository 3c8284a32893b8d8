"""How unlikely a shift is in a healthy aircraft. Its significance is −ln p, so 7 is one chance in a thousand.

A shift is tested at E + 1 locations: on each engine alone, and last on all of them alike.
"""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import bare_piece, kernel, piece
from turbotrend.core.matrices import NEGLIGIBLE, factorise, whiten
from turbotrend.faults.scatter import Scatter

NOTHING_LEFT = 1e-6  # of an information, as a share of what it was
SHARED_EVENT_LOG_ODDS = -3.0  # that the tested time holds a shared change, such as bleed, larger than any learned


@piece
def tail_significance(distance: float, rank: int, freedom: float) -> float:
    """−ln P(a squared distance this large) for Student's t in `rank` dimensions. It is close only where P is small.

    P is the incomplete beta function I_x(a, b), with x = ν / (ν + distance), a = ν/2 and b = rank/2. The terms of its
    series (DLMF 8.17.8) fall by nearly one ratio, q = x (a + b) / (a + 1), so P ≈ xᵃ (1 − x)ᵇ / (a B(a, b) (1 − q)).
    """
    if distance <= rank + 3:
        return 0.0
    a, b, x = freedom / 2, rank / 2, freedom / (freedom + distance)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    ratio = min(x * (a + b) / (a + 1), 0.999)
    log_p = a * math.log(x) + b * math.log1p(-x) - math.log(a) - log_beta - math.log1p(-ratio)
    return max(-log_p, 0.0)


class _Evidence(NamedTuple):
    """The evidence of a shift in C channels. The tests work on it in place."""

    score: Floats
    information: Floats
    alone: Floats  # each channel's squared distance by itself


@kernel
def significance_of(score: Floats, information: Floats, scatter: Scatter) -> Floats:
    """The significance, as trials × locations, of each trial's `score` (S) and `information` (S × S).

    An engine's own residual adds to its difference from its siblings, unless a shared event has moved that residual.
    So its significance is a mean of two, weighed by the odds of such an event:

        exp(significance) = (exp(alone) + odds · exp(despite any shared shift)) / (1 + odds)
    """
    channels = len(scatter.own)
    engines = score.shape[1] // channels
    found = np.empty((len(score), engines + 1))
    between = np.empty((score.shape[1], channels))
    shared, of_engine = _empty_evidence(channels), _empty_evidence(channels)
    for trial in range(len(score)):
        _copy_shared(score, information, trial, shared, between)
        distance, rank = _whiten_evidence(shared)
        found[trial, -1] = _best_test(shared.alone, distance, rank, scatter.shared_freedom)
        event = _best_test(shared.alone, distance, rank, scatter.own_freedom)
        for engine in range(engines):
            _copy_engine(score, information, trial, engine, of_engine)
            distance, rank = _whiten_evidence(of_engine)
            alone = found[trial, engine] = _best_test(of_engine.alone, distance, rank, scatter.own_freedom)
            if event > 0:
                _copy_engine(score, information, trial, engine, of_engine)
                _remove_shared(of_engine, between[engine * channels :], shared)
                distance, rank = _whiten_evidence(of_engine)
                despite = _best_test(of_engine.alone, distance, rank, scatter.own_freedom)
                log_odds = SHARED_EVENT_LOG_ODDS + event
                found[trial, engine] = np.logaddexp(alone, log_odds + despite) - np.logaddexp(0.0, log_odds)
    return found


@kernel
def find_significance(score: Floats, information: Floats, scatter: Scatter, found: Floats) -> None:
    """Set `found` to the significance at each location, for one piece of evidence."""
    signals = len(score)
    significance = significance_of(score.reshape(1, signals), information.reshape(1, signals, signals), scatter)
    for location in range(len(found)):
        found[location] = significance[0, location]


@piece
def _empty_evidence(channels: int) -> _Evidence:
    return _Evidence(np.empty(channels), np.empty((channels, channels)), np.empty(channels))


@bare_piece
def _whiten_evidence(evidence: _Evidence) -> tuple[float, int]:
    """The squared distance of all channels together, and its rank.

    It sets `alone`, and leaves the information as its factor L, and the score as L⁻¹ · score.
    """
    score, information, alone = evidence
    for c in range(len(score)):
        alone[c] = score[c] ** 2 / information[c, c] if information[c, c] > NEGLIGIBLE else 0.0
    rank = factorise(information, NEGLIGIBLE)
    return whiten(information, score), rank


@bare_piece
def _best_test(alone: Floats, together: float, rank: int, freedom: Floats) -> float:
    """The better of two tests, with Bonferroni's correction: of one channel alone, and of all in any proportions."""
    single = 0.0
    for channel in range(len(alone)):
        single = max(single, tail_significance(alone[channel], 1, freedom[channel]))
    if rank <= 1:
        return single
    joint = tail_significance(together, rank, freedom[-1])
    return max(max(single - math.log(rank), joint) - math.log(2), 0.0)


@bare_piece
def _copy_shared(score: Floats, information: Floats, trial: int, shared: _Evidence, between: Floats) -> None:
    """Copy out the evidence of a shift in all engines alike, and the information `between` that and each signal."""
    signals, channels = between.shape
    for signal in range(signals):
        for d in range(channels):
            total = 0.0
            for other in range(d, signals, channels):
                total += information[trial, signal, other]
            between[signal, d] = total
    for c in range(channels):
        shared.score[c] = 0.0
        for d in range(channels):
            shared.information[c, d] = 0.0
        for signal in range(c, signals, channels):
            shared.score[c] += score[trial, signal]
            for d in range(channels):
                shared.information[c, d] += between[signal, d]


@bare_piece
def _copy_engine(score: Floats, information: Floats, trial: int, engine: int, of_engine: _Evidence) -> None:
    channels = len(of_engine.score)
    first = engine * channels
    for c in range(channels):
        of_engine.score[c] = score[trial, first + c]
        for d in range(channels):
            of_engine.information[c, d] = information[trial, first + c, first + d]


@bare_piece
def _remove_shared(of_engine: _Evidence, between: Floats, shared: _Evidence) -> None:
    """Take out of one engine's evidence all that a shared shift of any size could explain: a Schur complement.

    With the shared evidence as `_whiten_evidence` leaves it, a factor L and a whitened score, and W = `between` · L⁻ᵀ,

        score −= W · whitened        information −= W Wᵀ   (in its lower triangle)
    """
    score, information, _ = of_engine
    whitened, factor, _ = shared
    for c in range(len(score)):
        whiten(factor, between[c])
        before = information[c, c]
        for k in range(len(score)):
            score[c] -= between[c, k] * whitened[k]
            for d in range(c + 1):
                information[c, d] -= between[c, k] * between[d, k]
        if information[c, c] < NOTHING_LEFT * before:
            information[c, c] = 0.0  # no sibling has this channel
