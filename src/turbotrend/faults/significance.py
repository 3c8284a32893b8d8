"""How unlikely a shift is in a healthy aircraft. Its significance is −ln p, so 7 is one chance in a thousand.

A shift is tested at E + 1 places: on each engine alone, and last on all of them alike.
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.faults.information import NEGLIGIBLE, factorise, whiten
from turbotrend.faults.scatter import Scatter

SHARED_EVENT_LOG_ODDS = -3.0  # that the tested time holds a shared change, such as bleed, larger than any learned


@kernel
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


@kernel
def find_significance(score: Floats, information: Floats, scatter: Scatter, found: Floats) -> None:
    """Set `found` to the significance at each place of evidence over S signals.

    An engine's own residual adds to its difference from its siblings, unless a shared event has moved that residual.
    So its significance is a mean of two, weighed by the odds of such an event:

        exp(significance) = (exp(alone) + odds · exp(despite any shared shift)) / (1 + odds)
    """
    engines = len(found) - 1
    channels = len(score) // engines
    # The evidence of a shift in all engines alike, and the information between that and each signal.
    shared_score, shared_information = np.zeros(channels), np.zeros((channels, channels))
    between = np.zeros((len(score), channels))
    for signal in range(len(score)):
        shared_score[signal % channels] += score[signal]
        for channel in range(channels):
            for engine in range(engines):
                between[signal, channel] += information[signal, engine * channels + channel]
            shared_information[signal % channels, channel] += between[signal, channel]

    own_score, own_information = shared_score.copy(), shared_information.copy()
    found[-1] = _of_any_channels(own_score, own_information, scatter.shared_freedom)
    event = _of_any_channels(shared_score, shared_information, scatter.own_freedom)
    for engine in range(engines):
        first = engine * channels
        _copy_engine(score, information, first, own_score, own_information)
        found[engine] = _of_any_channels(own_score, own_information, scatter.own_freedom)
        if event > 0:
            _copy_engine(score, information, first, own_score, own_information)
            _remove_shared(own_score, own_information, between[first:], shared_score, shared_information)
            despite = _of_any_channels(own_score, own_information, scatter.own_freedom)
            log_odds = SHARED_EVENT_LOG_ODDS + event
            found[engine] = np.logaddexp(found[engine], log_odds + despite) - np.logaddexp(0.0, log_odds)


@kernel
def _of_any_channels(score: Floats, information: Floats, freedom: Floats) -> float:
    """The better of two tests, with Bonferroni's correction: of one channel alone, and of all in any proportions.

    It leaves `information` as its factor L, and `score` as L⁻¹ · score.
    """
    single = 0.0
    for channel in range(len(score)):
        if information[channel, channel] > NEGLIGIBLE:
            distance = score[channel] ** 2 / information[channel, channel]
            single = max(single, tail_significance(distance, 1, freedom[channel]))
    rank = factorise(information)
    joint = tail_significance(whiten(information, score), max(rank, 1), freedom[-1])
    if rank <= 1:
        return single
    return max(max(single - math.log(rank), joint) - math.log(2), 0.0)


@kernel
def _copy_engine(score: Floats, information: Floats, first: int, own_score: Floats, own_information: Floats) -> None:
    """Copy out the evidence of the engine whose signals begin at `first`."""
    for c in range(len(own_score)):
        own_score[c] = score[first + c]
        for d in range(len(own_score)):
            own_information[c, d] = information[first + c, first + d]


@kernel
def _remove_shared(score: Floats, information: Floats, between: Floats, whitened: Floats, factor: Floats) -> None:
    """Take out of one engine's evidence all that a shared shift of any size could explain: a Schur complement.

    With the shared evidence as its `factor` L and its `whitened` score, and W = `between` · L⁻ᵀ,

        score −= W · whitened        information −= W Wᵀ   (in its lower triangle)
    """
    for c in range(len(score)):
        whiten(factor, between[c])
        before = information[c, c]
        for k in range(len(score)):
            score[c] -= between[c, k] * whitened[k]
            for d in range(c + 1):
                information[c, d] -= between[c, k] * between[d, k]
        if information[c, c] < 1e-6 * before:
            information[c, c] = 0.0  # no sibling has this channel
