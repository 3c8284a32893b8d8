"""What engine hours do to the wear filter, compiled. `model.py` has the equations and their constants."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.core.matrices import add_outer, add_scaled
from turbotrend.wear.flight_steps import sizes_of
from turbotrend.wear.kalman_steps import KalmanArrays, assign, widen

SETTLED_HOURS = 400.0  # in which a limit or a rate can wander by its whole spread, with the work and the place


class Ageing(NamedTuple):
    """How engines in ordinary work wear. The matrices are S × S, in %²."""

    fouling_hours: float
    limit_covariance: Floats
    rate_covariance: Floats
    dust: Floats  # the variance that fouling gains in an hour, since the dust in the air varies
    part_unevenness: Floats  # and decay, along the parts' signatures
    signal_unevenness: Floats  # and in each signal by itself
    large: Floats  # C: a large shift in the gas path, and infinite outside it
    ordinary_limit: float  # the highest that is not severe, in large shifts
    ordinary_rate: float  # likewise, an hour


class WearPlaces(NamedTuple):
    """The places of the wear's four parts among the filter's."""

    fouling: int
    limit: int
    decay: int
    rate: int


@brief_kernel
def severities(ageing: Ageing, mean: Floats, places: WearPlaces) -> tuple[float, float]:
    """How many times the ordinary limit of fouling, and rate of decay, all of the engines have shown; at least one."""
    return (
        _severity(mean[places.limit], ageing.large, ageing.ordinary_limit),
        _severity(mean[places.rate], ageing.large, ageing.ordinary_rate),
    )


@piece
def _severity(shift: Floats, large: Floats, ordinary: float) -> float:
    """The least of the engines' sizes of a shift, over the `ordinary` size; at least one."""
    least = np.inf
    for size in sizes_of(shift, large):
        least = min(least, size)
    return max(least / ordinary, 1.0) if ordinary else 1.0


@brief_kernel
def fouling_unevenness(ageing: Ageing, growth: Floats, severity: float) -> Floats:
    """S × S: the variance that fouling gains in an hour in which it is expected to grow by `growth`.

    Most flights are clean and a few are very dirty, so an hour's dust varies by as much as its mean.
    """
    unevenness = np.zeros(ageing.dust.shape)
    add_scaled(unevenness, severity**2, ageing.dust)
    add_outer(unevenness, 1.0, growth)
    return unevenness


@brief_kernel
def decay_unevenness(ageing: Ageing, severity: float) -> Floats:
    """S × S: the variance that decay gains in an hour."""
    unevenness = ageing.signal_unevenness.copy()
    add_scaled(unevenness, severity**2, ageing.part_unevenness)
    return unevenness


@brief_kernel
def advance_wear(
    state: KalmanArrays, places: WearPlaces, ageing: Ageing, severest: tuple[float, float], hours: float, share: float
) -> tuple[float, float]:
    """Move on by so many hours, in which fouling goes this `share` of the way to its limit. Returns `severest` anew.

    Engines that wear many times as fast as usual also wear as many times as unevenly, and are as much in doubt.
    Without that, one normal prior would keep the filter from believing an aircraft that works in sand or salt.
    """
    of_fouling, of_decay = severities(ageing, state.mean, places)
    growth = np.empty(state.mean.shape[1])
    for s in range(len(growth)):
        growth[s] = (state.mean[places.limit, s] - state.mean[places.fouling, s]) / ageing.fouling_hours

    _grow(state, places.fouling, 1 - share, places.limit, share)
    _grow(state, places.decay, 1.0, places.rate, hours)
    widen(state, places.fouling, share * ageing.fouling_hours, fouling_unevenness(ageing, growth, of_fouling))
    widen(state, places.decay, hours, decay_unevenness(ageing, of_decay))
    widen(state, places.limit, _wander(severest[0], of_fouling, hours), ageing.limit_covariance)
    widen(state, places.rate, _wander(severest[1], of_decay, hours), ageing.rate_covariance)
    return max(severest[0], of_fouling), max(severest[1], of_decay)


@piece
def _grow(state: KalmanArrays, part: int, kept: float, source: int, taken: float) -> None:
    """part = kept · part + taken · source"""
    weights = np.zeros(len(state.mean))
    weights[part], weights[source] = kept, taken
    assign(state, part, weights, np.ones(state.mean.shape[1], np.bool_))


@piece
def _wander(severest: float, severity: float, hours: float) -> float:
    """The share of its usual variance that a limit or a rate gains: by a new highest severity, and with time."""
    return max(severity**2 - severest**2, 0.0) + severity**2 * hours / SETTLED_HOURS
