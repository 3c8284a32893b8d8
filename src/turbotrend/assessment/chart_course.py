"""The course of what an engine has left to the maker's chart: its level through the scatter, and when it will be gone.

A Kalman filter follows the checks, with the same sawtooth as the wear filter's, in one channel. With h the hours run
since the last check and s = 1 − exp(−h / the profile's `fouling_hours`),

    left = lasting − fouling        lasting ← lasting − h · decay        fouling ← fouling + s · (limit − fouling)

A recorded wash takes most of the fouling back. A check that is far from the course is passed over. If the next one
bears it out, the engine has stepped, as by a fault or a wash that nobody recorded, and `lasting` starts afresh.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.limits import UsualWear
from turbotrend.core.maintenance import EventKind
from turbotrend.wear.forecast import HOURS_AHEAD, WearCourse

LASTING, DECAY, FOULING, LIMIT = range(4)  # the state
OBSERVATION = np.array([1.0, 0.0, -1.0, 0.0])  # times the state, it gives what is left
# Sizes are in large shifts at equal power, as the profile's usual wear is.
LARGE_SHIFT = {"tgt": 30.0, "ng": 1.2}  # °C and %
USUAL_SCATTER = 0.17  # the sd of one check, until the engine's own checks show theirs
USUAL_SCATTER_CHECKS = 5  # how many checks that prior is worth
LEAST_SCATTER = 0.05
UNKNOWN_SD = 10.0  # the sd of a level that nothing is known of
# Set on simulated sheets. An engine that comes near its chart is likelier than most to be one that decays fast.
DECAY_OVER_USUAL = 2.0
DECAY_SD, LIMIT_SD = 0.6, 0.7  # at the start, as shares of the decay and of the fouling's limit
WANDER = 0.008  # the sd that `lasting` gains in an hour, as with the seasons
SETTLED_HOURS = 1000.0  # in which the decay and the fouling's limit wander by their own sd
LEFT_BY_A_WASH, WASH_SD = 0.15, 0.25  # the share of the fouling that a wash leaves, and its sd
OUTLIER_SIGMAS = 3.5  # a check this far from the course is passed over
OUTLIER_STEP = 4.5  # median steps between checks, which is 3σ of a step: a larger one is no scatter
RUN_CHECKS, RUN_SIGMAS = 6, 2.5  # so many checks so far to one side show that the level lags: its variance is raised
RECENT_CHECKS, FASTER_SIGMAS = 12, 2.0  # so many checks so far under the course show that it falls faster than wear


class ChartCourse(NamedTuple):
    """In the channel's canonical unit. The arrays are by point, and the whole numbers are places among them."""

    hours: Floats
    left: Floats  # NaN where there was no check
    levels: Floats  # what was left after each point, as far as was known then; NaN before the first check
    sigma: float  # of the level at the last check
    scatter: float  # of one check
    ahead: WearCourse  # how much more will have been used after the last point, with no wash or repair
    last_check: int
    last_work: int  # 0 if there was none
    last_restart: int  # the last work that was no wash
    is_off_course: bool  # the last check was passed over
    falls_faster: bool  # the latest checks lie under the course, by more than chance


def course_of(
    channel: str, hours: Floats, left: Floats, work: Sequence[Sequence[EventKind]], usual: UsualWear
) -> ChartCourse:
    """Filter a run of points, of which at least one is a check.

    Each has its engine `hours`, what was `left` (NaN with no check), and the `work` that was done before it.
    """
    size, checks = LARGE_SHIFT[channel], np.flatnonzero(~np.isnan(left))
    kalman, levels = _Filter(left[checks[0]] / size, _scatter(left[checks] / size), usual), np.full(len(left), np.nan)
    for place in range(checks[0], len(left)):
        if place > checks[0]:
            kalman.run(max(hours[place] - hours[place - 1], 0.0))
            kalman.work(work[place])
        if not np.isnan(left[place]):
            kalman.check(left[place] / size)
            sigma = math.sqrt(OBSERVATION @ kalman.covariance @ OBSERVATION)
        levels[place] = OBSERVATION @ kalman.mean
    used, sigma_ahead = kalman.ahead()
    recent = np.array(kalman.innovations[-RECENT_CHECKS:])
    return ChartCourse(
        hours=hours,
        left=left,
        levels=size * levels,
        sigma=size * sigma,
        scatter=size * kalman.scatter,
        ahead=WearCourse(size * used, size * sigma_ahead),
        last_check=int(checks[-1]),
        last_work=max((place for place, done in enumerate(work) if done), default=0),
        last_restart=max((place for place, done in enumerate(work) if _restarts(done)), default=0),
        is_off_course=bool(kalman.outlier_sign),
        falls_faster=bool(recent.sum() < -FASTER_SIGMAS * math.sqrt(len(recent))),
    )


def _restarts(done: Sequence[EventKind]) -> bool:
    return any(kind is not EventKind.WASH for kind in done)


def _scatter(values: Floats) -> float:
    """The sd of one check, from the steps between checks, whose mean is 2σ/√π. Washes and slips are left out."""
    mean_step = 2 / math.sqrt(math.pi)
    steps = np.append(np.abs(np.diff(values)), [mean_step * USUAL_SCATTER] * USUAL_SCATTER_CHECKS)
    return max(float(steps[steps <= OUTLIER_STEP * np.median(steps)].mean()) / mean_step, LEAST_SCATTER)


class _Filter:
    def __init__(self, first: float, scatter: float, usual: UsualWear) -> None:
        decay, fouling = DECAY_OVER_USUAL * usual.decay / 1000, usual.fouling
        self.scatter, self._fouling_hours = scatter, usual.fouling_hours
        self.mean = np.array([first + fouling / 2, decay, fouling / 2, fouling])
        self.covariance = np.diag([UNKNOWN_SD, DECAY_SD * decay, fouling / 2, LIMIT_SD * fouling]) ** 2
        self._wander = np.diag([WANDER**2, 0, WANDER**2, 0]) + self.covariance * np.diag([0, 1, 0, 1]) / SETTLED_HOURS
        self.outlier_sign = 0.0  # the sign of the last check's innovation, if it was passed over
        self.innovations: list[float] = []  # of the checks that were taken, in σ
        self._checks_taken = 0  # checks, since `lasting` started afresh

    def run(self, hours: float) -> None:
        """Predict the state after so many more engine hours."""
        transition = self._transition(hours)
        self.mean, self.covariance = (
            transition @ self.mean,
            transition @ self.covariance @ transition.T + hours * self._wander,
        )

    def work(self, done: Sequence[EventKind]) -> None:
        if EventKind.WASH in done:
            added_variance = WASH_SD**2 * (self.mean[FOULING] ** 2 + self.covariance[FOULING, FOULING])
            kept = np.array([1, 1, LEFT_BY_A_WASH, 1])
            self.mean, self.covariance = kept * self.mean, np.outer(kept, kept) * self.covariance
            self.covariance[FOULING, FOULING] += added_variance
        if _restarts(done):
            self._start_afresh()

    def check(self, left: float) -> None:
        """Update the state with one check, unless that is an outlier."""
        innovation = left - OBSERVATION @ self.mean
        if abs(innovation) > OUTLIER_SIGMAS * self._sigma_of_a_check():
            # Of two checks that disagree, the later is no likelier to be the slip.
            if innovation * self.outlier_sign <= 0 and self._checks_taken > 1:
                self.outlier_sign = np.sign(innovation)
                return
            self._start_afresh()
        sigma, cross_covariance = self._sigma_of_a_check(), self.covariance @ OBSERVATION
        self.mean = self.mean + cross_covariance * innovation / sigma**2
        self.covariance = self.covariance - np.outer(cross_covariance, cross_covariance) / sigma**2
        self.outlier_sign, self._checks_taken = 0.0, self._checks_taken + 1
        self.innovations.append(innovation / sigma)
        if abs(sum(self.innovations[-RUN_CHECKS:])) > RUN_SIGMAS * math.sqrt(RUN_CHECKS):
            self.covariance[LASTING, LASTING] += self.scatter**2

    def ahead(self) -> tuple[Floats, Floats]:
        """What more will be used by each of HOURS_AHEAD, and the sd of what is then left."""
        rows = np.array([OBSERVATION @ self._transition(hours) for hours in HOURS_AHEAD])
        settling = np.minimum(HOURS_AHEAD, SETTLED_HOURS)
        variance = np.einsum("hi,ij,hj->h", rows, self.covariance, rows) + WANDER**2 * HOURS_AHEAD
        variance += settling * (rows**2 @ (np.diag(self._wander) * [0, 1 / 3, 0, 1]))
        return (OBSERVATION - rows) @ self.mean, np.sqrt(variance)

    def _start_afresh(self) -> None:
        """Forget the level, so that the next check sets it."""
        self.covariance[LASTING, LASTING] += UNKNOWN_SD**2
        self._checks_taken = 0

    def _sigma_of_a_check(self) -> float:
        return math.sqrt(OBSERVATION @ self.covariance @ OBSERVATION + self.scatter**2)

    def _transition(self, hours: float) -> Floats:
        transition, share = np.eye(4), -np.expm1(-hours / self._fouling_hours)
        transition[LASTING, DECAY], transition[FOULING, FOULING], transition[FOULING, LIMIT] = -hours, 1 - share, share
        return transition
