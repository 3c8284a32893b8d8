"""Which engine a new shift is of, and which of its channels."""

from collections.abc import Sequence

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.faults.alarm import Departure
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.episodes import fault_in

# The odds that are wanted of having the right engine, and of having the right meaning, for an alarm at its threshold.
ENGINE_ODDS, MEANING_ODDS = 30.0, 10.0
URGENT_EXCESS = 15.0  # they fall to even odds for one that is this far past it, or is large enough to call for action
HOTTER_ODDS = 8.0  # of two engines that look alike, passing over the hotter is this much worse
CLEAR_SIGMAS = 3.0
LEAST_SIZE = 0.15  # of the shift that calls for action
SOON_FLIGHTS, MOST_GROWTH = 5.0, 2.0  # a ramp is judged by where it will be then, but by no more than this added share


def is_sure_enough(chance: float, odds: float, excess: float, size: float = 0.0) -> bool:
    """Whether a `chance` is enough to act on. The `odds` that are wanted fall as waiting grows more dangerous.

    `excess` is an alarm's, and `size` its shift over one that calls for action.
    """
    odds **= 1 - min(max(excess / URGENT_EXCESS, size**2), 2)
    return bool(chance >= odds / (1 + odds))


def size_apart(shift: Gaussian, context: WatchContext) -> float:
    """The largest difference between siblings, over the size that calls for action; zero for a lone engine."""
    shifts = shift.mean.reshape(len(context.positions), -1)
    apart = (np.fmax.reduce(shifts) - np.fmin.reduce(shifts)) / context.action_sizes.min(axis=0)
    return float(np.fmax.reduce(apart, initial=0.0))


def is_worth_alerting(departure: Departure, engines: Sequence[int], context: WatchContext) -> bool:
    """Whether a gauge would show a shift, now or soon. However sure it is, a smaller one is no reason to alert."""
    model = context.wear_model
    fault = fault_in(departure.evidence, model.of_engines(list(engines)), model)
    growth = 1.0 if departure.is_step else 1 + min(SOON_FLIGHTS / departure.flights, MOST_GROWTH)
    return bool((growth * np.abs(fault.mean) >= LEAST_SIZE * context.action_sizes.ravel()).any())


def find_culprits(shift: Gaussian, excess: float, context: WatchContext) -> list[int]:
    """The engines to alert; none while it is worth waiting to be surer.

    One engine hotter looks much like its sibling cooler. What the faults would show decides between them.
    """
    shifts = shift.mean.reshape(len(context.positions), -1)
    seen: list[int] = np.flatnonzero(~np.isnan(shifts).all(axis=1)).tolist()
    if len(seen) == 1:
        return seen
    found = diagnose(context.evidence(shift, seen[0]), context.profile)
    odds: dict[int | None, float] = {None: found.shared}
    odds |= {engine: found.engines.get(context.positions[engine], 0) for engine in seen}
    clearest = int(in_sigmas(shift, seen[0], context).argmax())
    if context.channels[clearest] == "tgt":
        odds[int(np.nanargmax(shifts[:, clearest]))] *= HOTTER_ODDS
    suspect = max(odds, key=odds.__getitem__)
    if not is_sure_enough(odds[suspect] / sum(odds.values()), ENGINE_ODDS, excess, size_apart(shift, context)):
        return []
    return seen if suspect is None else [suspect]


def find_true_culprit(shift: Gaussian, blamed: int, context: WatchContext) -> int | None:
    """A sibling that has surely moved instead, the other way. Only whole flights tell that from the day's bleed air."""
    sizes = context.wear_model.size_of(shift.mean)
    if sizes.argmax() == blamed:
        return None
    sibling, found = int(sizes.argmax()), diagnose(context.evidence(shift, blamed), context.profile)
    return sibling if is_sure_enough(found.engines.get(context.positions[sibling], 0.0), ENGINE_ODDS, 0.0) else None


def are_agreed(culprits: Sequence[int], interpreted: Sequence[int], excess: float) -> bool:
    """Whether a step's diagnosis and interpretation blame the same engine, or its `excess` is too high to wait."""
    return bool(set(culprits) & set(interpreted)) or excess >= 2 * URGENT_EXCESS


def find_system(shift: Gaussian, engine: int, context: WatchContext) -> Bools:
    """Either the gas path's channels or all the others: those with the largest of the clear shifts."""
    sigmas = in_sigmas(shift, engine, context)
    sizes = np.abs(np.nan_to_num(shift.mean).reshape(context.action_sizes.shape) / context.action_sizes)[engine]
    largest = (sizes * (sigmas >= min(CLEAR_SIGMAS, sigmas.max()))).argmax()
    system: Bools = context.in_gas_path == context.in_gas_path[largest]
    return system


def clearest_channels(shift: Gaussian, engine: int, among: Bools, context: WatchContext) -> list[str]:
    """The channels `among` these that have clearly moved, the clearest first; failing any, the nearest to it."""
    sigmas = in_sigmas(shift, engine, context) * among
    return [context.channels[index] for index in np.argsort(-sigmas)[: max(1, (sigmas > CLEAR_SIGMAS).sum())]]


def in_sigmas(shift: Gaussian, engine: int, context: WatchContext) -> Floats:
    """Each channel's shift in σ: the engine's own, or its difference from a sibling's, whichever is clearer.

    It is −1 for a channel that was not measured.
    """
    mean, covariance = shift
    by_engine = np.arange(len(mean)).reshape(len(context.positions), -1)
    its = by_engine[engine]
    with np.errstate(invalid="ignore", divide="ignore"):
        sigmas = np.abs(mean[its]) / np.sqrt(covariance[its, its])
        for other in np.delete(by_engine, engine, axis=0):
            apart = covariance[its, its] + covariance[other, other] - 2 * covariance[its, other]
            sigmas = np.fmax(sigmas, np.abs(mean[its] - mean[other]) / np.sqrt(apart))
    return np.where(np.isnan(mean[its]), -1.0, sigmas)
