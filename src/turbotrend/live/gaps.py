"""Notices of rows that never came, and of a clock that jumped. Only the stream's own times can show either."""

from itertools import compress

from turbotrend.core.regime import Regime
from turbotrend.ingest.time.times import YEAR_S, moment
from turbotrend.live.order import JUMP_S, Jump
from turbotrend.monitor.logbook import Flight


class LostRows:
    def __init__(self) -> None:
        self.count, self.seconds = 0, 0.0  # of those within flights

    def note(self, jump: Jump) -> list[str]:
        """A notice of every long gap, and of the short ones the first, the tenth, the hundredth..."""
        step, times = jump.after - jump.before, (jump.before, jump.after)
        before, after = (f"{moment(time):%Y-%m-%d %H:%M:%S}" if jump.dated else f"{time:,.0f} s" for time in times)
        if not 0 < step <= YEAR_S:
            return [
                f"The clock has jumped {'forward' if step > 0 else 'back'}, from {before} to {after}. The rows from "
                "there are watched as a new flight. Check the recorder's clock: alerts bear its times."
            ]
        self.count, self.seconds = self.count + 1, self.seconds + step
        if step > JUMP_S or is_power_of_ten(self.count):
            return [f"Rows are missing between {before} and {after}: {step:,.0f} s not checked (gap {self.count:,})."]
        return []


def cut_short(flight: Flight) -> list[str]:
    """Rows that are lost from a flight's start or end leave no gap, but no engine starts or stops at power."""
    begins = any(entry.regimes and entry.regimes[0][0] >= Regime.STEADY for entry in flight.engines.values())
    ends = " and ".join(compress(("begin", "end"), (begins, flight.ends_at_power())))
    if not ends or flight.is_reading:
        return []
    return [f"The rows of {flight.log} {ends} with an engine at power, so some may be missing, and were not checked."]


def is_power_of_ten(count: int) -> bool:
    return str(count).rstrip("0") == "1"
