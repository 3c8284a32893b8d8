"""How each signal is to be checked, as a table for the kernels in `sensors`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.atmosphere import ZERO_C_K
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.limits import Regimes

# Height and airspeed change as fast as the pilot likes, so they get a scatter at which nothing is erratic.
NEVER_ERRATIC = 1e6
# The most scatters that a tachometer, or any other sensor, moves by while its witness covers its `travel`.
SPEED_SCATTERS, OTHER_SCATTERS = 40, 16
# The witnesses of a tachometer, the best first: the channel, its `travel` and its `working` level, in % or °C.
SPEED_WITNESSES = (("fan_speed", 5.0, 40.0), ("torque", 12.0, 27.0), ("tgt", 40.0, 550.0))
GAS_PATH_NG, OTHER_NG = 2.0, 10.0  # %: the travel of the speed, as a witness of the gas path and of the other channels
IAS_KMH, ALTITUDE_M = 60.0, 1000.0  # the travel of the airspeed as the altitude's witness, and of that as the air's

# A sensor's witness is another signal that moves whenever it does.
SENSOR_CHECK = np.dtype(
    [
        ("min_ng", "f8"),  # %, below which it is not judged
        ("power_ng", "f8"),
        ("is_speed", "?"),
        ("engine", "i8"),  # its place, or -1
        ("scatter", "f8"),  # as a share of the sample, counted from `zero`
        ("zero", "f8"),
        ("follows", "?"),  # physics says that it must follow its witness
        ("witness", "i8"),  # its place, or -1
        ("witness_travel", "f8"),
        ("witness_working", "f8"),
        ("sympathy", "f8"),  # the most scatters that it moves for one unit of its witness
    ]
)


class Witness(NamedTuple):
    """A signal that moves when the checked one does."""

    signal: Signal
    travel: float  # once it has moved this far, a sensor that has stood still meanwhile is suspect
    working: float = np.inf  # of a tachometer's: above this the engine turns, and above twice this it is at power


def plan_sensor_checks(
    signals: tuple[Signal, ...], channels: dict[str, Channel], engines: list[int], regimes: Regimes
) -> Records:
    checks = np.zeros(len(signals), SENSOR_CHECK)
    min_ng = dict.fromkeys((Role.POWER, Role.RESPONSE, Role.AMBIENT), regimes.running_ng)
    min_ng[Role.GOVERNED] = regimes.power_ng  # a rotor winds up and down at idle
    for index, signal in enumerate(signals):
        channel = channels[signal.channel]
        recorded = [witness for witness in _witnesses(signal, channel, channels) if witness.signal in signals]
        witness = recorded[0] if recorded else Witness(signal, np.inf)
        is_air_temperature = channel.role is Role.AMBIENT and channel.unit == "degC"
        checks[index] = (
            min_ng.get(channel.role, np.inf),
            regimes.power_ng,
            channel.role is Role.POWER,
            engines.index(signal.engine) if signal.engine in engines else -1,
            NEVER_ERRATIC if channel.role is Role.AMBIENT and not is_air_temperature else channel.scatter / 100,
            ZERO_C_K if is_air_temperature else channel.correction.zero if channel.correction else 0.0,
            channel.correction is not None or is_air_temperature,
            signals.index(witness.signal) if recorded else -1,
            witness.travel,
            witness.working,
            (SPEED_SCATTERS if channel.role is Role.POWER else OTHER_SCATTERS) / witness.travel,
        )
    return checks


def _witnesses(signal: Signal, channel: Channel, channels: Mapping[str, Channel]) -> list[Witness]:
    """The signals that could serve as this one's witness, the best first."""
    if channel.role is Role.POWER:
        # Torque in a gauge's own unit has no known scale, to say what a large movement is.
        scaled = (each for each in SPEED_WITNESSES if channels[each[0]].unit in ("%", "degC"))
        return [Witness(Signal(name, signal.engine), travel, working) for name, travel, working in scaled]
    if channel.of_engine:
        return [Witness(Signal("ng", signal.engine), GAS_PATH_NG if channel.correction else OTHER_NG)]
    if channel.name == "pressure_altitude":
        return [Witness(Signal("ias"), IAS_KMH)]
    return [Witness(Signal("pressure_altitude"), ALTITUDE_M)] if channel.role is Role.AMBIENT else []
