"""Noticing that an aircraft's recorder changed a unit without saying so, which would look like a large fault."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from turbotrend.core.atmosphere import pressure_ratio
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.log import Log, Source
from turbotrend.core.units import common_units, conversion
from turbotrend.ingest.identity.aircraft import Identity
from turbotrend.ingest.parsing.columns import is_by_volume

_SAME_POWER = 2.0  # points of `ng`
_LEAST_POWER = 60.0  # % of `ng`: a log that stays below this is not judged
_JUMP_RATIO = 1.6  # the least between two units that it takes to tell them from wear or weather
_MATCH_RATIO = 1.15  # how near the other unit must bring the values
_LOOK_BACK = 10  # logs


class Levels(NamedTuple):
    """What each signal reads in the part of a log with the most power."""

    power: float  # the slowest engine's `ng`, in %
    delta: float  # air pressure, over that at sea level
    values: dict[Signal, float]
    sources: dict[Signal, Source]


def levels_of(log: Log, identity: Identity) -> Levels:
    speeds = [identity.means[row].tolist() for row, signal in enumerate(identity.signals) if signal.channel == "ng"]
    power = list(map(min, zip(*speeds, strict=True))) or [0.0]
    part = power.index(max(power))
    values = dict(zip(identity.signals, identity.means[:, part].tolist(), strict=True))
    # With no altitude a helicopter is near the ground, but a jet's fuel flow and pressure could be anything.
    if Signal("pressure_altitude") not in values and any(signal.channel == "fan_speed" for signal in values):
        values = {signal: value for signal, value in values.items() if signal.channel not in ("fuel_flow", "p3")}
    altitude = min(max(values.get(Signal("pressure_altitude"), 0.0), -1000), 20_000)
    return Levels(power[part], float(pressure_ratio(np.array(altitude))), values, log.sources)


def find_unit_changes(logs: Sequence[Levels], channels: Mapping[str, Channel], density_known: bool) -> dict[int, str]:
    """Of one aircraft's logs, in flight order, those that can't be set beside the earlier ones, with the reason."""
    watched = [
        channel for channel in channels.values() if channel.role is Role.RESPONSE and channel.name != "vibration"
    ]
    accepted: list[Levels] = []
    by_volume: bool | None = None
    refused = {}
    for number, log in enumerate(logs):
        fuel = next((source for signal, source in log.sources.items() if signal.channel == "fuel_flow"), None)
        by_volume = is_by_volume(fuel) if fuel and by_volume is None else by_volume
        if fuel and not density_known and is_by_volume(fuel) != by_volume:
            refused[number] = (
                f"its fuel flow is in {fuel.unit}, and the aircraft's earlier logs give it by "
                f"{'volume' if by_volume else 'mass'}: give the fuel's density in the column map"
            )
            continue
        earlier = next(
            (old for old in accepted[: -_LOOK_BACK - 1 : -1] if abs(old.power - log.power) < _SAME_POWER), None
        )
        reason = earlier and log.power > _LEAST_POWER and _changed_unit(log, earlier, watched)
        if reason:
            refused[number] = reason
        else:
            accepted.append(log)
    return refused


def _changed_unit(log: Levels, earlier: Levels, channels: Sequence[Channel]) -> str | None:
    jumped = {
        signal.channel
        for signal, value in log.values.items()
        if not _near(value, earlier.values.get(signal, value), _JUMP_RATIO / _MATCH_RATIO)
    }
    for channel in (channel for channel in channels if channel.name in jumped):
        signals = [signal for signal in log.values if signal.channel == channel.name and signal in earlier.values]
        air_factor = (log.delta / earlier.delta) ** (channel.correction.delta if channel.correction else 0)
        pairs = [(log.values[signal], earlier.values[signal] * air_factor, log.sources[signal]) for signal in signals]
        # One engine's oil pressure may really fall to a seventh, and that must raise an alert.
        if any(_near(now, then, _JUMP_RATIO) for now, then, _ in pairs) or (
            len(pairs) == 1 and pairs[0][0] < pairs[0][1]
        ):
            continue
        # Cold oil reads a third of what warm oil does, so only gas-path channels are judged by their jump alone.
        low, high = channel.usual or channel.possible
        if not channel.correction and any(low <= now <= high for now, _, _ in pairs):
            continue
        for unit in common_units(channel.unit):
            scale, offset = conversion(unit, channel.unit) or (1, 0)
            if all(
                _near((now - source_now.offset) / source_now.scale * scale + offset, then, _MATCH_RATIO)
                for now, then, source_now in pairs
            ):
                source = pairs[0][2]
                return (
                    f"{source.header!r} is far from the aircraft's earlier logs at the same power, and would match "
                    f"them in {unit} rather than {source.unit}: correct the unit in its header. "
                    "If the unit is right, have the sensor checked"
                )
    return None


def _near(a: float, b: float, ratio: float) -> bool:
    return a == b or (a * b > 0 and 1 / ratio < a / b < ratio)
