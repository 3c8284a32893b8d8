"""What a monitor remembers of each flight: when it was, how long each engine ran, and how far off it read."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from typing import Self

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.screening import Readings
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Moment
from turbotrend.core.regime import Regime

ROLLOVER_S = 60.0
MOST_HOURS_BETWEEN = 300.0  # two typed readings


@dataclass(frozen=True)
class Deviation:
    """A channel's mean over one flight, less its baseline, in canonical units. Each σ is that of healthy flights."""

    value: float
    sigma: float
    from_siblings: float | None  # the same, less the siblings' mean
    sigma_from_siblings: float | None


@dataclass
class EngineFlight:
    first_hours: float
    hours: float  # at the flight's end
    regimes: list[tuple[Regime, float]] = field(default_factory=list)  # runs, in s; a transient counts as steady
    deviations: dict[str, Deviation] = field(default_factory=dict)  # of the channels that could be checked
    oil_added: float | None = None
    meter: float | None = None  # the engine hours that were last typed


@dataclass
class Flight:
    log: str
    log_start: datetime | None
    first_s: float
    last_s: float
    learning: list[int]  # the engines that learned from it
    engines: dict[int, EngineFlight]
    is_reading: bool = False
    has_hour_meter: bool = False
    novelty: float = 0.0  # how far outside the learned conditions it was flown; 1 is 10 K or 1,000 m
    part: int = 0  # how many logs before this one hold the same flight
    offset_s: float = 0.0  # from the first of those logs' first row to this one's

    def ends_at_power(self) -> bool:
        return any(own.regimes and own.regimes[-1][0] >= Regime.STEADY for own in self.engines.values())

    def is_continued_by(self, later: Self) -> bool:
        """Whether the recorder only began a new file, in the air."""
        end, start = self.time(self.last_s), later.time(later.first_s)
        return bool(end and start and 0 <= (start - end).total_seconds() <= ROLLOVER_S and self.ends_at_power())

    def time(self, seconds: float) -> datetime | None:
        return self.log_start and self.log_start + timedelta(seconds=seconds)

    def moment(self, engine: int, seconds: float) -> Moment:
        own, seconds = self.engines.get(engine, EngineFlight(0.0, 0.0)), round(seconds, 3)
        # Counted to the start of the moment's block, which is known however the rows were cut.
        hours, left_s = own.first_hours, (seconds - self.first_s) // BLOCK_S * BLOCK_S
        for regime, run_s in own.regimes:
            hours += max(min(run_s, left_s), 0) / 3600 * (regime >= Regime.IDLE)
            left_s -= run_s
        return Moment(self.log, seconds, round(float(hours), 3), self.time(seconds))

    def add(self, readings: Readings, known_s: Floats) -> None:
        """Count the next blocks, each of which lasts until `known_s`."""
        starts = [*readings.seconds.tolist(), float(known_s[-1])]
        self.last_s = starts[-1]
        by_engine = np.minimum(readings.regimes, Regime.STEADY.value).T.tolist()
        for position, regimes in zip(readings.engines, by_engine, strict=True):
            own, first = self.engines[position], 0
            for regime, run in groupby(regimes):
                end = first + len(list(run))
                so_far = own.regimes.pop()[1] if own.regimes and own.regimes[-1][0] == regime else 0.0
                own.regimes.append((Regime(regime), round(so_far + starts[end] - starts[first], 3)))
                first = end
            own.hours = own.first_hours + sum(s for regime, s in own.regimes if regime >= Regime.IDLE) / 3600

    def add_records(self, readings: Readings, previous: Self | None, counts: bool) -> None:
        """Take in a typed reading's engine hours and oil top-up. With no hours, one that `counts` is an hour."""
        self.is_reading = True
        self.has_hour_meter = any(signal.channel == "engine_hours" for signal in readings.signals)
        for position, own in self.engines.items():
            wanted = tuple(Signal(name, each) for name in ("engine_hours", "oil_added") for each in (position, None))
            meter, oil_added = np.fmax(*readings.take(wanted)[-1].reshape(2, 2).T).round(2).tolist()
            before = previous.engines[position].meter if previous and position in previous.engines else None
            own.meter = before if np.isnan(meter) else meter
            if own.meter is None:
                run = float(counts and not self.has_hour_meter)
            elif before is None:
                run = max(own.meter - own.first_hours, 0.0)
            else:
                # A meter that goes back or leaps was mistyped, or is a new engine's: the count goes on from it.
                run = own.meter - before if 0 <= own.meter - before <= MOST_HOURS_BETWEEN else 0.0
            own.first_hours = own.hours = own.first_hours + run
            self.has_hour_meter |= own.meter is not None
            own.oil_added = oil_added if oil_added > 0 else None
            own.regimes = [(regime, BLOCK_S) for regime, _ in own.regimes]
