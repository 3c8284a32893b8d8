"""Learn the maps of aircraft that record the same channels, together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from turbotrend.baseline import regression
from turbotrend.baseline.conditions import Conditions, conditions_of
from turbotrend.baseline.envelope import OIL_TEMP, ROTOR, Corrections, Envelope, find_divisors, usual_propeller_speed
from turbotrend.baseline.model import Maps, regressors_of
from turbotrend.baseline.regression import ALL_FOLDS, BLOCKS, FLIGHTS
from turbotrend.baseline.residuals import Regressors, Residuals, residuals_of, subtract
from turbotrend.baseline.screening import ScreenedBlocks, columns
from turbotrend.baseline.sensor_set import AIR, SWITCHES, SensorSet
from turbotrend.baseline.terms import LEVEL, TERMS
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.fitting import without_each
from turbotrend.core.missing import column_medians, mean_of_present, zero_if_missing
from turbotrend.core.regime import Regime
from turbotrend.core.work import Mapper

FOLDS = 5  # the learning flights are dealt into so many sets, and each set is held out in turn
# The size that each term's weight is expected to have: for the type, and for one engine's departure from it.
OF_TYPE, OF_ENGINE = np.array([(term.of_type, term.of_engine) for term in TERMS]).T
# Correction leaves the air little to do in a quiet gas-path channel, and much in the oil's.
OF_AIR = np.array([bool({"warmth", "pressure", "speed"} & set(term.factors.split())) for term in TERMS])
# Typed readings of one month can't tell what the weather does from what wear did meanwhile, so they lean on the
# correction: in the gas path, the air's weights are expected to be only this share of that.
TYPED_AIR_SHARE = 0.4
# How many blocks count as one: what the engines share (bleed, the air's sensors) wanders for minutes.
SHARED_BLOCKS, OWN_BLOCKS = 30, 10
MISFIT = 2.0  # an aircraft whose squared error grows this much by learning with the others is of another type
MOST_OFFSET = 15  # scatters; so is one whose level is further than this from the median of them all
# Loose weights stray so many times as far as those of engines of one type do. Their levels are free anyway.
LOOSE = np.where(np.arange(len(TERMS)), 8, 1)
CLEAR_GAIN = 6.0  # twice the log of the likelihood ratio by which loose weights must win, for a pool to be mixed
# A flight is an outlier beyond both of these: so many median distances, and more scatters than bleed could explain.
OUTLIER_MEDIANS, OUTLIER_SCATTERS, FEWEST_TO_DROP = 6.0, 8.0, 8
STRAY_SHARE = 0.003  # of blocks at each end of a range: so few teach a map nothing
RANGED_BLOCKS = 20_000  # of a pool, to find those ends
SAMPLE_BLOCKS = 40  # of each flight, to find what is typical
OPERATING_POINT = ("ng", "oat", "pressure_altitude", "ias")


class FittedMaps(NamedTuple):
    maps: Maps
    held_out: list[Residuals]  # of each learning flight, against maps that were learned without it
    left_out: int  # flights in which some sensor was an outlier, and so was not learned


def find_sensor_set(flights: Sequence[ScreenedBlocks], channels: dict[str, Channel]) -> SensorSet | None:
    """What was recorded at power in at least a third of the flights; None if nothing could have a baseline."""
    flown: Counter[Signal] = Counter()
    for flight in flights:
        at_power = (flight.regimes >= Regime.STEADY.value).any(axis=1)
        flown.update(compress(flight.signals, (at_power @ ~np.isnan(flight.values)).tolist()))
    enough = max(1, max(flown.values(), default=0) / 3)
    usual = {signal for signal, count in flown.items() if count >= enough}
    engines = sorted(signal.engine for signal in usual if signal.channel == "ng" and signal.engine is not None)
    watched = [
        name
        for name, channel in channels.items()
        if channel.role is Role.RESPONSE and any(Signal(name, engine) in usual for engine in engines)
    ]
    return SensorSet(tuple(engines), tuple(watched), tuple(s for s in AIR if s in usual)) if watched else None


def learn_maps(
    fleet: Sequence[Sequence[ScreenedBlocks]],
    sensors: SensorSet,
    channels: dict[str, Channel],
    kept: Envelope | None = None,
    with_trained_arcs: bool = False,
    mapper: Mapper = map,
) -> list[FittedMaps | None]:
    """Maps for each aircraft, from its learning flights; None for one that is not of the others' type.

    With `kept`, the envelope of earlier maps, the new weights mean the same as theirs; its channels come first.
    `mapper` shares out the work that is by aircraft, or by channel.
    """
    conditions = list(mapper(lambda flights: [conditions_of(flight, sensors) for flight in flights], fleet))
    of_flights = (of_flight for of_aircraft in conditions for of_flight in of_aircraft)
    propeller = kept.corrections.propeller if kept else usual_propeller_speed(of_flights, channels)
    watched = [channels[name] for name in sensors.channels]
    corrections = Corrections.of(watched, propeller)
    samples = list(map(partial(_sample, sensors, corrections), fleet, conditions))
    envelope = Envelope(*_conditions_seen(conditions), corrections, _typical_values(samples, watched))
    if kept:
        typical = np.concatenate([kept.typical, envelope.typical[len(kept.typical) :]])
        envelope = replace(envelope, centre=kept.centre, typical=typical, arcs=kept.arcs)
    regressors = list(mapper(partial(_regressors, sensors, envelope), fleet, conditions))
    noise = np.array([channel.scatter for channel in watched])
    of_air = np.minimum(noise / 2, 1) * np.where(_are_typed(regressors) & corrections.in_gas_path, TYPED_AIR_SHARE, 1)
    of_type = np.where(OF_AIR, of_air[:, None], 1) * OF_TYPE
    weights, fits = _fit_shared(regressors, of_type, noise, mapper)
    if with_trained_arcs and not kept and all(fits):
        from turbotrend.baseline.arcs import train_arcs  # here, as it would slow every start of the monitor

        envelope = replace(envelope, arcs=train_arcs(regressors, list(weights[:, ALL_FOLDS])))
        regressors = list(mapper(partial(_regressors, sensors, envelope), fleet, conditions))
        weights, fits = _fit_shared(regressors, of_type, noise, mapper)
    left_out = list(mapper(partial(_blank_outliers, noise), regressors, weights))
    if any(left_out):
        weights, fits = _fit_shared(regressors, of_type, noise, mapper)
    if len(sensors.engines) > 1:
        weights = weights + _fit_differences(regressors, weights, noise, mapper)
    held_out = mapper(_held_out, fleet, regressors, weights)
    by_aircraft = zip(weights[:, ALL_FOLDS], samples, held_out, left_out, fits, strict=True)
    return [
        FittedMaps(_as_maps(sensors, envelope, learned, sample), residuals, outliers) if fit else None
        for learned, sample, residuals, outliers, fit in by_aircraft
    ]


def _regressors(
    sensors: SensorSet, envelope: Envelope, flights: Sequence[ScreenedBlocks], conditions: list[Conditions]
) -> list[Regressors]:
    return [
        regressors_of(flight, of_flight, sensors, envelope)
        for flight, of_flight in zip(flights, conditions, strict=True)
    ]


def _are_typed(fleet: list[list[Regressors]]) -> bool:
    return all(len(flight.weights) == 1 for flights in fleet for flight in flights)


class _Sample(NamedTuple):
    """Some of an aircraft's blocks at power; each is blocks × …"""

    measured: Floats  # engines × channels
    corrected: Floats
    point: Floats  # OPERATING_POINT


def _sample(
    sensors: SensorSet, corrections: Corrections, flights: Sequence[ScreenedBlocks], conditions: list[Conditions]
) -> _Sample:
    """Evenly spaced blocks at power from each of an aircraft's flights."""
    wanted = (*sensors.signals, *(sensors.speeds[0] if name == "ng" else Signal(name) for name in OPERATING_POINT))
    parts = []
    for flight, of_flight in zip(flights, conditions, strict=True):
        rows = np.flatnonzero(of_flight.working.any(axis=1))
        rows = rows[:: len(rows) // SAMPLE_BLOCKS + 1]
        divisors = find_divisors(of_flight.theta[rows], of_flight.delta[rows], of_flight.rotor[rows], corrections.table)
        parts.append((columns(flight.values[rows], flight.signals, wanted), of_flight.working[rows], divisors))
    values, working, divisors = map(np.concatenate, zip(*parts, strict=True))
    measured, point = np.hsplit(values, [len(sensors.signals)])
    measured = np.where(working[..., None], measured.reshape(*working.shape, len(sensors.channels)), np.nan)
    return _Sample(measured, (measured + corrections.zero) / divisors[:, None], point)


def _while_working(conditions: list[Conditions]) -> tuple[Floats, Floats]:
    """The quantities of an envelope's centre, and the switches: each × every block in which each engine works."""
    joined = Conditions(*map(np.concatenate, zip(*conditions, strict=True)))
    places = np.flatnonzero(joined.working)
    block, speed = places // joined.working.shape[1], joined.corrected_ng.take(places)
    air = joined.theta[block], joined.delta[block], joined.mach[block]
    quantities = [*air, speed, joined.rotor[block], joined.oil_temp[block]]
    return np.array(quantities), joined.switches.reshape(joined.working.size, -1).T.take(places, axis=1)


def _conditions_seen(fleet: list[list[Conditions]]) -> tuple[Floats, Floats, Floats, Floats]:
    """An envelope's `centre`, `low`, `high` and `switches`. One aircraft at a time keeps the tables small."""
    blocks = sum(np.count_nonzero(flight.working) for conditions in fleet for flight in conditions)
    if not blocks:
        return np.zeros(OIL_TEMP + 1), np.zeros(ROTOR + 1), np.zeros(ROTOR + 1), np.zeros((2, len(SWITCHES)))
    totals, counts, thinned, lowest, highest = [], [], [], [], []
    step, first = blocks // RANGED_BLOCKS + 1, 0
    for table, switches in map(_while_working, fleet):
        totals.append(zero_if_missing(table).sum(axis=1))
        counts.append((~np.isnan(table)).sum(axis=1))
        thinned.append(table[: ROTOR + 1, first::step].copy())
        lowest.append(switches.min(axis=1, initial=np.inf))
        highest.append(switches.max(axis=1, initial=-np.inf))
        first = (first - table.shape[1]) % step
    with np.errstate(invalid="ignore"):
        centre = np.sum(totals, axis=0) / np.sum(counts, axis=0)
    ranged = np.sort(np.concatenate(thinned, axis=1))
    last = np.maximum((~np.isnan(ranged)).sum(axis=1) - 1, 0)
    stray, quantities = (STRAY_SHARE * last).astype(int), np.arange(len(ranged))
    low, high = ranged[quantities, stray], ranged[quantities, last - stray]
    return centre, low, high, np.stack([np.min(lowest, axis=0), np.max(highest, axis=0)])


def _typical_values(samples: list[_Sample], channels: list[Channel]) -> Floats:
    """Each channel's mean corrected value, which its residuals are a percentage of."""
    typical = np.abs(mean_of_present(np.concatenate([sample.corrected for sample in samples]), axis=(0, 1)))
    # A temperature that is not corrected has no natural zero: there, 1 % is 1 K.
    in_kelvin = [channel.unit == "degC" and not channel.correction for channel in channels]
    return np.where(in_kelvin, 100.0, np.where(typical > 0, typical, 1.0))


def _moments(regressors: list[list[Regressors]], mapper: Mapper) -> regression.Moments:
    engines, channels, _ = regressors[0][0].targets.shape
    moments = regression.empty_moments(len(regressors) * engines, FOLDS, channels, len(TERMS))

    def add(aircraft: int, flights: list[Regressors]) -> None:
        for number, flight in enumerate(flights):
            fold = number % FOLDS
            regression.add_flight(moments, aircraft * engines, fold, flight.terms, flight.targets, flight.weights)

    list(mapper(add, range(len(regressors)), regressors))
    return moments


def _by_aircraft(weights: Floats, aircraft: int) -> Floats:
    """From the regression's order to aircraft × folds × engines × terms × channels."""
    return np.ascontiguousarray(weights.reshape(aircraft, -1, *weights.shape[1:]).transpose(0, 2, 1, 4, 3))


def _fit_shared(
    regressors: list[list[Regressors]], of_type: Floats, noise: Floats, mapper: Mapper
) -> tuple[Floats, list[bool]]:
    """What an aircraft's engines have in common, and whether each aircraft is like the others.

    Siblings get the same weights here, so that whatever these get wrong cancels in their difference. `of_type` is
    channels × terms: the weights' expected sizes.
    """
    moments = _moments(regressors, mapper)
    engines = len(moments.counts) // len(regressors)
    weights = regression.fit(moments, of_type, OF_ENGINE, noise, SHARED_BLOCKS * engines, mapper)
    fits = _fits_the_type(moments, weights[:, ALL_FOLDS], noise).reshape(len(regressors), engines).all(axis=1)
    if _are_typed(regressors) and len(regressors) > 1 and fits.all():
        loose = regression.fit(moments, of_type, OF_ENGINE * LOOSE, noise, SHARED_BLOCKS * engines, mapper)
        fits = _one_of_two_types(moments, weights, loose, len(regressors))
    training_flights = without_each(moments.counts[..., FLIGHTS], axis=1)
    weights = _by_aircraft(np.where(training_flights[..., None] > 0, weights, np.nan), len(regressors))
    shared = np.where(np.isnan(weights), np.nan, mean_of_present(weights, axis=2)[:, :, None])
    return shared, [bool(fit) or len(regressors) == 1 for fit in np.ravel(fits)]


def _fits_the_type(moments: regression.Moments, weights: Floats, noise: Floats) -> Bools:
    """For each engine: whether it is served about as well by the type's maps as by maps of its own."""
    within, blocks = moments.within.sum(axis=1), moments.counts[..., BLOCKS].sum(axis=1)
    stiffness = np.eye(len(TERMS)) * (SHARED_BLOCKS * (noise[:, None, None] / 2) ** 2 / OF_TYPE**2)
    alone = np.linalg.solve(within[..., :-1, :-1] + stiffness, within[..., :-1, -1:])[..., 0]
    allowed = MISFIT * regression.squared_errors(within, alone) + blocks * (noise / 2) ** 2
    offset = np.abs(weights[..., LEVEL] - np.median(weights[..., LEVEL], axis=0))
    is_served = regression.squared_errors(within, weights) <= allowed
    fits: Bools = (is_served & (offset < MOST_OFFSET * noise)).all(axis=1)
    return fits


def _one_of_two_types(moments: regression.Moments, tight: Floats, loose: Floats, aircraft: int) -> Bools:
    """For each aircraft: whether it is on one side of a pool that proves to be mixed. If that is not so, all are.

    Typed readings have no course within a flight to compare. But a pool is mixed if held-out readings are foretold
    far better when each engine's weights may stray (`loose`). It is then cut across the direction in which they do.
    """
    errors = [regression.squared_errors(moments.between, fit[:, :-1]).sum(axis=(0, 1)) + 1e-9 for fit in (tight, loose)]
    if (moments.counts[..., FLIGHTS].sum(axis=(0, 1)) * np.log(errors[0] / errors[1])).max() < CLEAR_GAIN:
        return np.ones(aircraft, bool)
    strays = (loose[:, ALL_FOLDS] / (OF_ENGINE * LOOSE))[..., 1:].reshape(aircraft, -1)
    side: Bools = np.linalg.svd(strays - strays.mean(axis=0), full_matrices=False)[0][:, 0] > 0
    return side


def _blank_outliers(noise: Floats, flights: list[Regressors], weights: Floats) -> int:
    """Blank each sensor in the flights where it stands far from all the others, as a mistyped reading does.

    One such flight would otherwise pass for noise, and blind the baseline. Returns how many flights had one.
    """
    if len(flights) < FEWEST_TO_DROP:
        return 0
    held_out = (
        subtract(flight.terms, flight.targets, weights[number % FOLDS]) for number, flight in enumerate(flights)
    )
    levels = np.array([mean_of_present(residuals, axis=2).ravel() for residuals in held_out])
    distances = np.abs(levels - column_medians(levels))
    least = OUTLIER_SCATTERS * np.tile(noise, weights.shape[1])
    is_outlier = distances > np.maximum(OUTLIER_MEDIANS * column_medians(distances), least)
    for place, signal in np.argwhere(is_outlier):
        flights[place].targets[divmod(signal, len(noise))] = np.nan
    return int(is_outlier.any(axis=1).sum())


def _fit_differences(regressors: list[list[Regressors]], shared: Floats, noise: Floats, mapper: Mapper) -> Floats:
    """How each engine departs from its siblings. Their difference is far quieter than either, and is fitted so."""
    moments = _moments(list(mapper(_less_siblings_mean, regressors, shared[:, ALL_FOLDS])), mapper)
    return _by_aircraft(regression.fit(moments, None, OF_ENGINE, noise / 2, OWN_BLOCKS, mapper), len(regressors))


def _less_siblings_mean(flights: list[Regressors], weights: Floats) -> list[Regressors]:
    """The flights with new targets: each engine's residual, less the mean of all the engines'."""
    recorded = ~np.isnan(weights[:, LEVEL, :, None])  # a sensor that was never learned takes no part
    siblings, apart = np.maximum(recorded.sum(axis=0), 1), []
    for flight in flights:
        residuals = subtract(flight.terms, flight.targets, weights)
        residuals -= np.where(recorded, residuals, 0).sum(axis=0) / siblings
        apart.append(flight._replace(targets=residuals))
    return apart


def _held_out(flights: Sequence[ScreenedBlocks], regressors: list[Regressors], weights: Floats) -> list[Residuals]:
    """Each flight's residuals, against the weights that were learned without its fold."""
    return [
        residuals_of(flight.seconds, of_flight, weights[number % FOLDS])
        for number, (flight, of_flight) in enumerate(zip(flights, regressors, strict=True))
    ]


def _as_maps(sensors: SensorSet, envelope: Envelope, weights: Floats, sample: _Sample) -> Maps:
    means = mean_of_present(sample.point).tolist()
    point = {name: value for name, value in zip(OPERATING_POINT, means, strict=True) if not math.isnan(value)}
    return Maps(sensors, envelope, weights.copy(), mean_of_present(sample.measured), point)
