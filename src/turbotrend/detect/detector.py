"""One interface to every trend test: learn, update by sample or by array, save."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from turbotrend.core.arrays import Records
from turbotrend.core.errors import InputError
from turbotrend.detect import detector_file
from turbotrend.detect.calibration import log_run_for, threshold_at
from turbotrend.detect.method import Method, loops
from turbotrend.detect.noise import SeriesNoise, as_series
from turbotrend.detect.registry import DEFAULT_METHOD, find_method

FALSE_ALARM_EVERY = 10_000
LEAST_BUDGET, GREATEST_BUDGET = 2, 10**15
CHUNK = 65_536  # rows
CHANCE_SIGMAS = 4  # the healthy rows may alarm this far above their expected count
RAISE_BY = 1.05  # else the logarithm of the run is multiplied by this, until they keep to it


class Alarm(NamedTuple):
    """Rows count from the first healthy one, missing rows included."""

    row: int
    onset: int  # the first row of the trend, as estimated by now
    slope: float  # in the series' own unit, per row


class Detector:
    """Watches one series for a trend, up or down. After an alarm it starts afresh, against the same healthy rows.

    >>> noise = np.random.default_rng(0).normal(size=1300)
    >>> detector = Detector.learn(noise[:1000], false_alarm_every=100_000)
    >>> detector.update_many(noise[1000:1200])
    []
    >>> 1200 < detector.update_many(noise[1200:] + 0.1 * np.arange(100))[0].row < 1230
    True
    """

    def __init__(self, method: Method, tracker: Records, states: Records) -> None:
        self.method = method
        self._tracker, self._states = tracker, states
        self._feed: Any = self._compile_and_feed

    @classmethod
    def learn(
        cls,
        healthy: ArrayLike | SeriesNoise,
        method: str | Path | Method = DEFAULT_METHOD,
        false_alarm_every: float = FALSE_ALARM_EVERY,
    ) -> "Detector":
        """A detector whose false alarms come, on average, `false_alarm_every` rows apart. NaN is a missing value."""
        check_budget(false_alarm_every)
        method = find_method(method)
        noise = healthy if isinstance(healthy, SeriesNoise) else SeriesNoise.learn(healthy)
        states = np.repeat(method.start(noise.level_error), 2)
        log_run = log_run_for(noise, method, false_alarm_every)

        # Real noise can break any model of it. The healthy rows themselves must not alarm far beyond the budget.
        expected = noise.rows / false_alarm_every

        def healthy_alarms() -> int:
            alarms, _ = loops(method.step).simulate(states, noise.scores, threshold_at(method, log_run))
            return int(alarms)

        if healthy_alarms() > expected + CHANCE_SIGMAS * math.sqrt(expected) + 0.5:
            while healthy_alarms() > expected:
                log_run *= RAISE_BY
        states[0] = states[1]
        tracker = noise.tracker.copy()
        tracker["threshold"] = threshold_at(method, log_run)
        return cls(method, tracker, states)

    def update(self, sample: float | None) -> Alarm | None:
        """Take the next row."""
        if self._feed(self._tracker, self._states, math.nan if sample is None else sample):
            tracker = self._tracker[0]
            return Alarm(int(tracker["row"]) - 1, int(tracker["onset"]), float(tracker["slope"] * tracker["unit"]))
        return None

    def update_many(self, samples: ArrayLike) -> list[Alarm]:
        """Take the next rows. However a series is cut into calls, the alarms are the same."""
        series, alarms = as_series(samples), list[Alarm]()
        found = np.empty((min(len(series), CHUNK), len(Alarm._fields)))
        for start in range(0, len(series), CHUNK):
            count = loops(self.method.step).feed_many(self._tracker, self._states, series[start : start + CHUNK], found)
            rows, onsets, slopes = found[:count].T
            slopes = slopes * self._tracker["unit"]
            alarms += map(Alarm, rows.astype(int).tolist(), onsets.astype(int).tolist(), slopes.tolist())
        return alarms

    def _compile_and_feed(self, tracker: Records, states: Records, sample: float) -> bool:
        # Calling the compiled code directly spares numba's look at the arguments' types, which is most of the time.
        self._feed = loops(self.method.step).feed.compile((numba.typeof(tracker), numba.typeof(states), numba.float64))
        return bool(self._feed(tracker, states, sample))

    def __reduce__(self) -> tuple[Any, ...]:
        return Detector, (self.method, self._tracker.copy(), self._states.copy())

    def save(self, path: str | Path) -> None:
        """Write all that was learned and seen, as an npz file. `load` carries on from exactly here."""
        detector_file.save(Path(path), self.method, self._tracker, self._states)

    @classmethod
    def load(cls, path: str | Path) -> "Detector":
        return cls(*detector_file.load(Path(path)))


def check_budget(false_alarm_every: float) -> None:
    if not LEAST_BUDGET <= false_alarm_every <= GREATEST_BUDGET:
        raise InputError(f"False alarms may be asked for every {LEAST_BUDGET} to {GREATEST_BUDGET:.0e} rows.")
