"""Learn the maps of aircraft that record the same channels, together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turbotrend.baseline import regression
from turbotrend.baseline.conditions import Conditions, conditions_of
from turbotrend.baseline.envelope import Corrections, Envelope, usual_propeller_speed
from turbotrend.baseline.model import Maps, regressors_of
from turbotrend.baseline.residuals import Regressors, Residuals, residuals_of, subtract
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import AIR, SensorSet
from turbotrend.baseline.terms import TERMS
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.regime import Regime

FOLDS = 5
OF_TYPE, OF_ENGINE = np.array([(term.of_type, term.of_engine) for term in TERMS]).T
# Correction leaves the air little to do in a quiet gas-path channel, and much in the oil's.
OF_AIR = np.array([bool({"warmth", "pressure", "speed"} & set(term.factors.split())) for term in TERMS])
# Typed readings of one month can't tell what the weather does from what wear did meanwhile, so they lean on the
# correction: in the gas path, the air's weights are expected to be only this share of that.
TYPED_AIR_SHARE = 0.4
# How many blocks count as one: what the engines share (bleed, the air's sensors) wanders for minutes.
SHARED_BLOCKS, OWN_BLOCKS = 30, 10
MISFIT = 2.0  # an aircraft whose squared error grows this much by learning with the others is of another type
LOOSE = np.where(
    np.arange(len(TERMS)), 8, 1
)  # times as far as engines of one type differ; their levels are free anyway
CLEAR_GAIN = 6.0  # twice the log of a likelihood ratio
# A flight is wild beyond both of these: so many median distances, and more scatters than bleed could explain.
WILD_MEDIANS, WILD_SCATTERS, FEWEST_TO_DROP = 6.0, 8.0, 8
STRAY_SHARE = 0.003  # of blocks at each end of a range: so few teach a map nothing
SAMPLE_BLOCKS = 40  # of each flight, to find what is typical
POINT = ("ng", "oat", "pressure_altitude", "ias")


class FittedMaps(NamedTuple):
    maps: Maps
    held_out: list[Residuals]  # of each learning flight, against maps that were learned without it
    left_out: int  # flights in which some sensor was too wild to learn


def find_sensor_set(flights: Sequence[ScreenedBlocks], channels: dict[str, Channel]) -> SensorSet | None:
    """What was recorded at power in at least a third of the flights; None if nothing could have a baseline."""
    flown: dict[Signal, int] = {}
    for flight in flights:
        at_power = flight.values[(flight.regimes >= Regime.STEADY).any(axis=1)]
        for signal, seen in zip(flight.signals, np.ravel(~np.isnan(at_power).all(axis=0)), strict=True):
            flown[signal] = flown.get(signal, 0) + int(seen)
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
    like: Envelope | None = None,
    with_trained_arcs: bool = False,
) -> list[FittedMaps | None]:
    """Maps for each aircraft, from its learning flights; None for one that is not of the others' type.

    With `like`, their weights mean the same as those of earlier maps in that envelope, whose channels come first.
    """
    conditions = [[conditions_of(flight, sensors) for flight in flights] for flights in fleet]
    every = (now for each in conditions for now in each)
    propeller = like.corrections.propeller if like else usual_propeller_speed(every, channels)
    corrections = Corrections.of([channels[name] for name in sensors.channels], propeller)
    samples = [_sample(flights, each, sensors, corrections) for flights, each in zip(fleet, conditions, strict=True)]
    envelope = _envelope(samples, [now for each in conditions for now in each], corrections, sensors, channels)
    if like:
        typical = np.concatenate([like.typical, envelope.typical[len(like.typical) :]])
        envelope = replace(envelope, centre=like.centre, typical=typical, arcs=like.arcs)
    regressors = _regressors(fleet, conditions, sensors, envelope)
    noise = np.array([channels[name].scatter for name in sensors.channels])
    is_typed = all(len(flight.seconds) == 1 for flights in fleet for flight in flights)
    of_air = np.minimum(noise / 2, 1) * np.where(is_typed & corrections.in_gas_path, TYPED_AIR_SHARE, 1)
    of_type = np.where(OF_AIR, of_air[:, None], 1) * OF_TYPE
    weights, fits = _fit_shared(regressors, of_type, noise)
    if with_trained_arcs and not like and all(fits):
        from turbotrend.baseline.arcs import train_arcs  # here, as it would slow every start of the monitor

        envelope = replace(envelope, arcs=train_arcs(regressors, [own[-1] for own in weights]))
        regressors = _regressors(fleet, conditions, sensors, envelope)
        weights, fits = _fit_shared(regressors, of_type, noise)
    left_out = [_drop_wild(each, own, noise) for each, own in zip(regressors, weights, strict=True)]
    if any(left_out):
        weights, fits = _fit_shared(regressors, of_type, noise)
    if len(sensors.engines) > 1:
        weights = weights + _fit_differences(regressors, weights, noise)
    return [
        FittedMaps(_maps(sensors, envelope, own[-1], sample), _held_out(flights, each, own), wild) if fit else None
        for flights, each, own, sample, wild, fit in zip(
            fleet, regressors, weights, samples, left_out, fits, strict=True
        )
    ]


def _regressors(
    fleet: Sequence[Sequence[ScreenedBlocks]],
    conditions: list[list[Conditions]],
    sensors: SensorSet,
    envelope: Envelope,
) -> list[list[Regressors]]:
    return [
        [regressors_of(flight, now, sensors, envelope) for flight, now in zip(flights, each, strict=True)]
        for flights, each in zip(fleet, conditions, strict=True)
    ]


class _Sample(NamedTuple):
    """Some of an aircraft's blocks at power; each is blocks × …"""

    measured: Floats  # engines × channels
    corrected: Floats
    point: Floats  # POINT


def _sample(
    flights: Sequence[ScreenedBlocks], conditions: list[Conditions], sensors: SensorSet, corrections: Corrections
) -> _Sample:
    point = tuple(Signal(name, sensors.engines[0] if name == "ng" else None) for name in POINT)
    parts = []
    for flight, now in zip(flights, conditions, strict=True):
        usable = now.working
        rows = np.flatnonzero(usable.any(axis=1))
        rows = rows[:: len(rows) // SAMPLE_BLOCKS + 1]
        measured = flight.take(sensors.signals)[rows].reshape(len(rows), len(sensors.engines), len(sensors.channels))
        measured[~usable[rows]] = np.nan
        corrected = (measured + corrections.zero) / corrections.divisors(now)[rows, None]
        parts.append((measured, corrected, flight.take(point)[rows]))
    return _Sample(*map(np.concatenate, zip(*parts, strict=True)))


def _mean(values: Floats, axis: int | tuple[int, ...] = 0) -> Floats:
    """Of the values that are there; NaN, and no warning, where there are none."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(present, values, 0).sum(axis=axis) / present.sum(axis=axis)
    return mean


def _envelope(
    samples: list[_Sample],
    conditions: list[Conditions],
    corrections: Corrections,
    sensors: SensorSet,
    channels: dict[str, Channel],
) -> Envelope:
    tables, switches = [], []
    for now in conditions:
        block, engine = np.nonzero(now.working)
        speeds = (now.corrected_ng[block, engine], now.rotor[block])
        tables.append(np.stack([now.theta[block], now.delta[block], now.mach[block], *speeds, now.oil_temp[block]], 1))
        switches.append(now.switches[block, engine])
    table, positions = np.concatenate(tables), np.concatenate(switches)
    if not len(table):
        table, positions = np.zeros((1, table.shape[1])), np.zeros((1, positions.shape[1]))
    ranged = np.sort(table[:: len(table) // 20_000 + 1, :5], axis=0)
    last = np.maximum((~np.isnan(ranged)).sum(axis=0) - 1, 0)
    stray = (STRAY_SHARE * last).astype(int)
    low, high = ranged[stray, np.arange(5)], ranged[last - stray, np.arange(5)]
    typical = np.abs(_mean(np.concatenate([sample.corrected for sample in samples]), axis=(0, 1)))
    # A temperature that is not corrected has no natural zero: there, 1 % is 1 K.
    in_kelvin = [channels[name].unit == "degC" and not channels[name].correction for name in sensors.channels]
    typical = np.where(in_kelvin, 100.0, np.where(typical > 0, typical, 1.0))
    return Envelope(
        _mean(table), low, high, np.stack([positions.min(axis=0), positions.max(axis=0)]), corrections, typical
    )


def _moments(regressors: list[list[Regressors]]) -> regression.Moments:
    engines, _, channels = regressors[0][0].targets.shape
    moments = regression.empty_moments(len(regressors) * engines, FOLDS, channels, len(TERMS))
    for aircraft, flights in enumerate(regressors):
        for number, each in enumerate(flights):
            for engine in range(engines):
                place = (aircraft * engines + engine, number % FOLDS)
                regression.add_flight(moments, *place, each.terms[engine], each.targets[engine], each.weights)
    return moments


def _by_aircraft(weights: Floats, aircraft: int) -> Floats:
    """From the regression's order to aircraft × folds × engines × terms × channels."""
    return np.ascontiguousarray(weights.reshape(aircraft, -1, *weights.shape[1:]).transpose(0, 2, 1, 4, 3))


def _fit_shared(regressors: list[list[Regressors]], of_type: Floats, noise: Floats) -> tuple[Floats, list[bool]]:
    """What an aircraft's engines have in common, and whether each aircraft is like the others.

    Siblings get the same weights here, so that whatever these get wrong cancels in their difference. `of_type` is
    channels × terms: the weights' expected sizes.
    """
    moments = _moments(regressors)
    engines = len(moments.counts) // len(regressors)
    weights = regression.fit(moments, of_type, OF_ENGINE, noise, SHARED_BLOCKS * engines)
    fits = _fits_the_type(moments, weights[:, -1], noise).reshape(len(regressors), engines).all(axis=1)
    flights = moments.counts[..., 1]
    is_typed = all(len(each.weights) == 1 for own in regressors for each in own)
    if is_typed and len(regressors) > 1 and fits.all():
        loose = regression.fit(moments, of_type, OF_ENGINE * LOOSE, noise, SHARED_BLOCKS * engines)
        fits = _one_of_two_types(moments, weights, loose, len(regressors))
    taught = np.concatenate([flights.sum(axis=1, keepdims=True) - flights, flights.sum(axis=1, keepdims=True)], axis=1)
    weights = _by_aircraft(np.where(taught[..., None] > 0, weights, np.nan), len(regressors))
    shared = np.where(np.isnan(weights), np.nan, _mean(weights, axis=2)[:, :, None])
    return shared, [bool(fit) or len(regressors) == 1 for fit in np.ravel(fits)]


def _fits_the_type(moments: regression.Moments, weights: Floats, noise: Floats) -> Bools:
    """For each engine: whether it is served about as well by the type's maps as by maps of its own."""
    within, blocks = moments.within.sum(axis=1), moments.counts[..., 0].sum(axis=1)
    stiffness = np.eye(len(TERMS)) * (SHARED_BLOCKS * (noise[:, None, None] / 2) ** 2 / OF_TYPE**2)
    alone = np.linalg.solve(within[..., :-1, :-1] + stiffness, within[..., :-1, -1:])[..., 0]
    allowed = MISFIT * regression.squared_errors(within, alone) + blocks * (noise / 2) ** 2
    offset = np.abs(weights[..., 0] - np.median(weights[..., 0], axis=0))
    fits: Bools = ((regression.squared_errors(within, weights) <= allowed) & (offset < 15 * noise)).all(axis=1)
    return fits


def _one_of_two_types(moments: regression.Moments, tight: Floats, loose: Floats, aircraft: int) -> Bools:
    """For each aircraft: whether it is on one side of a pool that proves to be mixed. If that is not so, all are.

    Typed readings have no course within a flight to compare. But a pool is mixed if held-out readings are foretold
    far better when each engine's weights may stray (`loose`). It is then cut across the direction in which they do.
    """
    errors = [
        regression.squared_errors(moments.between, each[:, :-1]).sum(axis=(0, 1)) + 1e-9 for each in (tight, loose)
    ]
    if (moments.counts[..., 1].sum(axis=(0, 1)) * np.log(errors[0] / errors[1])).max() < CLEAR_GAIN:
        return np.ones(aircraft, bool)
    strays = (loose[:, -1] / (OF_ENGINE * LOOSE))[..., 1:].reshape(aircraft, -1)
    side: Bools = np.linalg.svd(strays - strays.mean(axis=0), full_matrices=False)[0][:, 0] > 0
    return side


def _drop_wild(flights: list[Regressors], weights: Floats, noise: Floats) -> int:
    """Blank each sensor in the flights where it stands far from all the others, as a mistyped reading does.

    One such flight would otherwise pass for noise, and blind the baseline. Returns how many flights had one.
    """
    if len(flights) < FEWEST_TO_DROP:
        return 0
    held_out = (subtract(each.terms, each.targets, weights[number % FOLDS]) for number, each in enumerate(flights))
    levels = np.array([_mean(residuals) for residuals in held_out])
    distances = np.abs(levels - column_medians(levels))
    least = WILD_SCATTERS * np.tile(noise, weights.shape[1])
    wild = distances > np.maximum(WILD_MEDIANS * column_medians(distances), least)
    for flight, signal in np.argwhere(wild):
        flights[flight].targets[signal // len(noise), :, signal % len(noise)] = np.nan
    return int(wild.any(axis=1).sum())


def column_medians(values: Floats) -> Floats:
    """Of each column's values that are there; NaN, and no warning, where there are none."""
    ordered, count, columns = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
    medians: Floats = (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2
    return medians


def _fit_differences(regressors: list[list[Regressors]], shared: Floats, noise: Floats) -> Floats:
    """How each engine departs from its siblings. Their difference is far quieter than either, and is fitted so."""
    differences = []
    for flights, weights in zip(regressors, shared, strict=True):
        differences.append([each._replace(targets=_apart(each, weights[-1])) for each in flights])
    return _by_aircraft(regression.fit(_moments(differences), None, OF_ENGINE, noise / 2, OWN_BLOCKS), len(regressors))


def _apart(flight: Regressors, weights: Floats) -> Floats:
    """Engines × blocks × channels: each engine's residual less the mean of them all."""
    engines, blocks, channels = flight.targets.shape
    residuals = subtract(flight.terms, flight.targets, weights).reshape(blocks, engines, channels).transpose(1, 0, 2)
    recorded = ~np.isnan(weights[:, :1])  # a sensor that was never learned takes no part
    with np.errstate(invalid="ignore"):
        apart: Floats = residuals - np.where(recorded, residuals, 0).sum(axis=0) / recorded.sum(axis=0)
    return apart


def _held_out(flights: Sequence[ScreenedBlocks], regressors: list[Regressors], weights: Floats) -> list[Residuals]:
    return [
        residuals_of(flight.seconds, each, weights[number % FOLDS])
        for number, (flight, each) in enumerate(zip(flights, regressors, strict=True))
    ]


def _maps(sensors: SensorSet, envelope: Envelope, weights: Floats, sample: _Sample) -> Maps:
    point = {name: value for name, value in zip(POINT, _mean(sample.point).tolist(), strict=True) if value == value}
    return Maps(sensors, envelope, weights.copy(), _mean(sample.measured), point)
