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
PATIENCE = 15.0  # they fall to even odds for one that is this far past it, or is large enough to call for action
HOTTER = 8.0  # of two engines that look alike, passing over the hotter is this much worse
CLEAR_SIGMAS = 3.0
LEAST_SIZE = 0.15  # of the shift that calls for action
SOON_FLIGHTS, MOST_GROWTH = 5.0, 2.0  # a ramp is judged by where it will be then, but by no more than this added share


def is_sure_enough(chance: float, odds: float, excess: float, size: float = 0.0) -> bool:
    """Or is it worth waiting for more? `excess` is an alarm's, and `size` its shift over one that calls for action."""
    odds **= 1 - min(max(excess / PATIENCE, size**2), 2)
    return bool(chance >= odds / (1 + odds))


def size_apart(shift: Gaussian, context: WatchContext) -> float:
    """The largest difference between siblings, over the size that calls for action; zero for a lone engine."""
    shifts = shift.mean.reshape(len(context.positions), -1)
    apart = (np.fmax.reduce(shifts) - np.fmin.reduce(shifts)) / context.action_sizes.min(axis=0)
    return float(np.fmax.reduce(apart, initial=0.0))


def is_worth_telling(departure: Departure, engines: Sequence[int], context: WatchContext) -> bool:
    """However sure it is, a shift that no gauge would show is no reason to call an engineer, unless it soon will be."""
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
    clearest = int(clearness(shift, seen[0], context).argmax())
    if context.channels[clearest] == "tgt":
        odds[int(np.nanargmax(shifts[:, clearest]))] *= HOTTER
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
    """If a step's diagnosis and its interpretation blame different engines, it takes far more evidence."""
    return bool(set(culprits) & set(interpreted)) or excess >= 2 * PATIENCE


def find_system(shift: Gaussian, engine: int, context: WatchContext) -> Bools:
    """Either the gas path's channels or all the others: those with the largest of the clear shifts."""
    sigmas = clearness(shift, engine, context)
    sizes = np.abs(np.nan_to_num(shift.mean).reshape(context.action_sizes.shape) / context.action_sizes)[engine]
    largest = (sizes * (sigmas >= min(CLEAR_SIGMAS, sigmas.max()))).argmax()
    system: Bools = context.in_gas_path == context.in_gas_path[largest]
    return system


def moved_channels(shift: Gaussian, engine: int, among: Bools, context: WatchContext) -> list[str]:
    """Those that have clearly moved, the clearest first; failing any, the nearest to it."""
    sigmas = clearness(shift, engine, context) * among
    return [context.channels[index] for index in np.argsort(-sigmas)[: max(1, (sigmas > CLEAR_SIGMAS).sum())]]


def clearness(shift: Gaussian, engine: int, context: WatchContext) -> Floats:
    """Each channel's shift in σ: the engine's own, or its difference from a sibling's, whichever is clearer.

    It is −1 for a channel that was not measured.
    """
    mean, covariance = shift
    by_engine = np.arange(len(mean)).reshape(len(context.positions), -1)
    own = by_engine[engine]
    with np.errstate(invalid="ignore", divide="ignore"):
        sigmas = np.abs(mean[own]) / np.sqrt(covariance[own, own])
        for other in np.delete(by_engine, engine, axis=0):
            apart = covariance[own, own] + covariance[other, other] - 2 * covariance[own, other]
            sigmas = np.fmax(sigmas, np.abs(mean[own] - mean[other]) / np.sqrt(apart))
    return np.where(np.isnan(mean[own]), -1.0, sigmas)
