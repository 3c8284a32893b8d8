"""Washes and repairs, recorded or not, and what each gave back."""

from dataclasses import dataclass, field

from turbotrend.core.findings import Recovery
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.power_check import along
from turbotrend.wear.filter import WearFilter

MEASURED_FLIGHTS = 8  # after a wash or repair; later ones add little to what is known of its gain


@dataclass
class Measurement:
    """A part of the wear filter holds the change that some work made, for as long as flights tell of its size."""

    part: str
    recoveries: list[int]  # their places
    flights: int = 0


@dataclass
class Recoveries:
    found: list[Recovery] = field(default_factory=list)
    measuring: list[Measurement] = field(default_factory=list)

    def add(self, recoveries: list[Recovery]) -> str:
        """Note one piece of work, on each of its engines. Returns the part of the filter that is to hold its change."""
        first = len(self.found)
        self.found += recoveries
        self.measuring.append(Measurement(f"recovery {first}", list(range(first, len(self.found)))))
        return self.measuring[-1].part

    def measure(self, wear: WearFilter, context: WatchContext) -> None:
        """After a flight, bring the gain of each recent recovery up to date."""
        for measurement in list(self.measuring):
            change = wear.kalman.estimate({measurement.part: 1.0})
            for recovery in (self.found[place] for place in measurement.recoveries):
                if at_power := context.equal_power[context.positions.index(recovery.engine)]:
                    rise = along(at_power.tgt, change)
                    recovery.gain, recovery.sigma = round(-rise.value, 2) + 0.0, round(rise.sigma, 2)
            measurement.flights += 1
            if measurement.flights == MEASURED_FLIGHTS:
                self.stop(measurement, wear)

    def stop(self, measurement: Measurement, wear: WearFilter) -> None:
        self.measuring.remove(measurement)
        wear.kalman.remove_part(measurement.part)
