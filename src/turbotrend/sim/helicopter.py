"""One helicopter, flight after flight: its own engines and sensors, its faults, and what its recorder writes."""

from collections.abc import Sequence

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.headers import header_of
from turbotrend.core.log import Log, Source
from turbotrend.sim.engine import EngineDesign
from turbotrend.sim.faults import Fault
from turbotrend.sim.flight import CONDITION, ENGINE_CHANNELS, fly
from turbotrend.sim.mission import Takeoff, draw_mission
from turbotrend.sim.sensors import SENSORS, measure, record

AIR_CHANNELS = ("oat", "pressure_altitude", "ias")
SIGNALS = (*(Signal(name, engine) for engine in (1, 2) for name in ENGINE_CHANNELS), *map(Signal, AIR_CHANNELS))
UNITS = {signal: CHANNELS[signal.channel].unit for signal in SIGNALS}
SOURCES = {signal: Source(header_of(signal, unit), unit) for signal, unit in UNITS.items()}

# Standard deviations of each item of `CONDITION`.
BUILD_SPREAD = np.array([0.01, 0.006, 0.008, 0.006, 0.008, 0.006, 0, 0.06, 0.025])  # from engine to engine
DAILY_SPREAD = np.array([0.0015, 0.0007, 0, 0.0004, 0, 0, 0, 0.015, 0])  # humidity and wind: the same for both


def tail_of(number: int) -> str:
    return f"AC{number:02d}"


class Helicopter:
    """Faults draw on `fault_rng` alone, so that they change nothing else in a run."""

    def __init__(
        self,
        tail: str,
        design: EngineDesign,
        faults: Sequence[Fault],
        rng: np.random.Generator,
        fault_rng: np.random.Generator,
    ) -> None:
        self.tail, self.design, self.faults = tail, design, faults
        self.rng, self.fault_rng = rng, fault_rng
        self.rigging = rng.normal(0, 0.01)
        self.build = rng.normal(0, BUILD_SPREAD, (2, len(CONDITION)))
        self.calibration = rng.normal(size=len(SIGNALS))  # in standard deviations
        self.flown = 0
        self.ages: dict[Fault, float] = {}  # recorded seconds from each open fault's onset to the next flight's start

    def fly(self, departure: Takeoff, wear: Floats | float = 0.0, step_s: int = 1) -> Log:
        """The next flight, with a row every `step_s`. `wear` is [engine, item of `CONDITION`]."""
        mission = draw_mission(departure.oat, departure.pressure_altitude, self.rng)
        seconds = np.arange(len(mission.load), dtype=float)
        self.ages |= {fault: -fault.seconds for fault in self.faults if fault.flight == self.flown}
        ages = {fault: age + seconds for fault, age in self.ages.items() if fault.repaired != self.flown}

        condition = _condition(self.build + wear + self.rng.normal(0, DAILY_SPREAD), ages, len(seconds))
        engines = fly(self.design, mission, condition, self.rigging, self.rng).reshape(-1, len(seconds))
        truths = (*engines, *(getattr(mission, name) for name in AIR_CHANNELS))
        values = {}
        for signal, truth, error in zip(SIGNALS, truths, self.calibration, strict=True):
            sensor = SENSORS[signal.channel]
            readings = measure(truth, sensor, error, self.rng, step_s)
            for fault, age in ages.items():
                if fault.strikes(signal):
                    readings = fault.corrupt(readings, signal.channel, age[::step_s], self.fault_rng)
            values[signal] = record(readings, sensor)

        self.ages = {fault: age[-1] + 1 for fault, age in ages.items()}
        self.flown += 1
        start = departure.time
        return Log(f"{start:%Y%m%d_%H%M}", seconds[::step_s].copy(), values, start, self.tail, SOURCES)

    def change_engine(self, position: int, rng: np.random.Generator) -> None:
        """Another engine of the type, which comes with its own sensors."""
        self.build[position - 1] = rng.normal(0, BUILD_SPREAD)
        is_its_sensor = [signal.engine == position for signal in SIGNALS]
        self.calibration[is_its_sensor] = rng.normal(size=sum(is_its_sensor))


def _condition(healthy: Floats, ages: dict[Fault, Floats], rows: int) -> Floats:
    condition = np.repeat(healthy[:, :, None], rows, axis=2)
    for fault, age in ages.items():
        for name, change in fault.changes().items():
            condition[np.array(fault.engines) - 1, CONDITION.index(name)] += change * fault.progress(age)
    return condition
