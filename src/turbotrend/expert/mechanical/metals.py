"""The watch of one metal in an engine's oil.

A sound engine sheds metal at a steady rate r, so its concentration c climbs until the oil is changed. From an earlier
sample i, a later one n is expected at

    c_i · kept + r · (hours from i to n)               in the same oil, of which top-ups have `kept` a share
    c_i · CARRIED_OVER + r · (hours on the new oil)    after a change

r is the median slope between earlier samples of one oil. The expectation is the median of those from three samples in
a row, so that no wild one sets it. An excursion takes two samples in a row above it, by more than the laboratory's
scatter, and at several times the usual rate. Several onsets are tried, so that a slow rise adds up.
`benchmarks/mechanical.py` measures what these constants give.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from turbotrend.core.findings import Moment, Status
from turbotrend.core.limits import Size
from turbotrend.expert.mechanical.excursions import Excursion, WildSample
from turbotrend.expert.mechanical.oil_fills import CARRIED_OVER, OilChange, OilStep

FEWEST_SAMPLES = 2  # that later ones can be set against
ONSETS = 6  # how many samples back an excursion may have begun
LATEST_SIGMAS, EARLIER_SIGMAS = 4.0, 2.8  # above the course: the two samples that begin an excursion
ONSET_SIGMAS = 2.0  # its onset is the first sample that was this far above
WILD_SIGMAS = 5.5  # a lone sample this far above is queried
LEAST_RATE_RATIO, ACTION_RATE_RATIO = 2.2, 4.0  # times the usual rate: for an excursion, and for one to call for action
LEAST_PPM = {"iron": 1.0, "silicon": 2.0, "silver": 0.4}  # a smaller rise says more of the laboratory than the engine
OTHERS_LEAST_PPM = 0.7
SCATTER, SCATTER_PPM = 0.08, 0.1  # of a laboratory, as a rule: a share of the value, and a floor
RATE_SCATTER = 0.25  # by which a sound engine's rate varies with its work and the season
PRIOR_SAMPLES = 5  # the weight of that scatter against the engine's own
CLIP_SIGMAS = 3.5
REMEMBERED = 40  # samples, for the rate and the scatter
FILLING_HOURS = 250.0  # top-ups can hold a metal level, but it is still shed fast enough to reach that level in this
BACK_SAMPLES = 3  # on the usual course again end an excursion
LEAST_VARIANCE = 0.7  # of a laboratory, over the usual
FINEST_PPM = 0.01


class MetalSample(NamedTuple):
    value: float  # ppm
    is_bound: bool  # written as "<0.1"
    at: Moment
    step: OilStep
    fill: int  # how many changes came before it, certain or likely
    certain_fill: int


class UsualCourse(NamedTuple):
    """What was usual up to some sample."""

    points: list[MetalSample]  # the last three
    rate: float  # ppm an hour
    young_rate: float  # in young oil, where top-ups have not yet taken much metal away
    first_rise: float  # ppm more in the first sample of an oil, as of the metal that new oil has in it
    rate_sigma: float
    scatter: float  # the laboratory's, as a multiple of the usual

    def expected(self, point: MetalSample) -> float:
        ahead = [self._carried_forward(earlier, point) for earlier in self.points]
        return median(ahead) if len(ahead) > 2 else max(ahead)

    def _carried_forward(self, earlier: MetalSample, point: MetalSample) -> float:
        run = point.step.clock - earlier.step.clock
        if earlier.certain_fill != point.certain_fill:
            return CARRIED_OVER * earlier.value + self.first_rise + self.young_rate * min(point.step.oil_hours, run)
        rate = self.rate if earlier.fill == point.fill and point.step.oil_hours > 2 * run else self.young_rate
        return earlier.value * point.step.kept_from(earlier.step) + rate * run

    def exposure(self, point: MetalSample) -> float:
        """The engine hours in which this sample's excess over the course can have come."""
        run = point.step.clock - self.points[-1].step.clock
        return max(run if self.points[-1].fill == point.fill else min(point.step.oil_hours, run), 1.0)

    def sigma(self, point: MetalSample, resolution: float) -> float:
        """The σ of a sound sample about the course, in ppm. The factor 1.5 adds the scatter of the earlier samples."""
        laboratory = (SCATTER * self.expected(point)) ** 2 + SCATTER_PPM**2 + resolution**2 / 12
        rate = math.hypot(RATE_SCATTER * self.rate, self.rate_sigma) * self.exposure(point)
        return self.scatter * math.sqrt(1.5 * laboratory + rate**2)


@dataclass
class MetalWatch:
    measure: str
    sound: list[MetalSample] = field(default_factory=list)  # those that were neither wild nor in an excursion
    courses: list[UsualCourse] = field(default_factory=list)  # after each of the last few of those
    errors: list[float] = field(default_factory=list)  # of each against the course before it, in usual σ
    resolution: float = 1.0  # ppm: the finest step in which it has been written
    last: MetalSample | None = None
    course_left: UsualCourse | None = None  # the course that an excursion is from
    samples_back: int = 0  # samples in a row that are on that course again
    excursion: Excursion | None = None
    wild: WildSample | None = None  # the latest sample, if that is wild
    is_off: bool = False  # the latest sample was above the course, even if that is no excursion yet
    expected: float | None = None  # of the latest sample
    rate: float | None = None  # since the sample before, in ppm an hour; None where the hours are not known

    def take(self, value: float, is_bound: bool, at: Moment, steps: list[OilStep], size: Size | None = None) -> None:
        """`steps` are those of the oil since this metal's last sample, up to this one."""
        last = self.last
        fill = (last.fill if last else 0) + sum(step.is_new_oil for step in steps)
        certain = (last.certain_fill if last else 0) + sum(step.change is OilChange.CERTAIN for step in steps)
        point = MetalSample(value, is_bound, at, steps[-1], fill, certain)
        while self.resolution > FINEST_PPM and abs(value / self.resolution - round(value / self.resolution)) > 1e-6:
            self.resolution /= 10
        # A rate is not counted from a wild sample that this one has not borne out.
        was_wild, self.wild = self.wild, None
        if last and not self.course_left:
            self._seek_excursion(last, point)
        if last and self.course_left:
            self._follow_excursion(self.course_left, last, point, size)
        else:
            self._take_outside_excursion(point, was_wild is not None)
        before = self.sound[-2] if was_wild and len(self.sound) > 1 and self.sound[-1] is point else last
        self.rate = _rate(before, point) if before and all(step.is_timed for step in steps) else None
        self.last = point

    @property
    def _least(self) -> float:
        return LEAST_PPM.get(self.measure, OTHERS_LEAST_PPM)

    def _is_above(self, course: UsualCourse, point: MetalSample, sigmas: float, least: float) -> bool:
        excess = point.value - course.expected(point)
        if point.is_bound or excess < least or excess < sigmas * course.sigma(point, self.resolution):
            return False
        return excess / course.exposure(point) >= (LEAST_RATE_RATIO - 1) * course.rate

    def _seek_excursion(self, last: MetalSample, point: MetalSample) -> None:
        """Begin an excursion if both samples have left some recent course. The latest such course is taken."""
        for course in reversed(self.courses):
            if course.points[-1] is last or not self._is_above(course, point, LATEST_SIGMAS, self._least):
                continue
            if self._is_above(course, last, EARLIER_SIGMAS, self._least / 2):
                since = self.sound[self.sound.index(course.points[-1]) + 1 :]
                first = next((each for each in since if self._is_above(course, each, ONSET_SIGMAS, 0)), last)
                count = len({*since[since.index(first) :], last}) if first in since else 1
                self.excursion = Excursion(first.at, count, last.value, course.expected(last), Status.WATCH, 0.0)
                self.course_left, self.samples_back = course, 0
                del self.sound[len(self.sound) - len(since) :]
                del self.courses[self.courses.index(course) + 1 :]
                return

    def _follow_excursion(self, course: UsualCourse, last: MetalSample, point: MetalSample, size: Size | None) -> None:
        assert self.excursion
        self.expected = expected = course.expected(point)
        self.is_off = self._is_above(course, point, EARLIER_SIGMAS, self._least / 2)
        if not self.is_off:
            self.samples_back += _rate(
                last, point
            ) < LEAST_RATE_RATIO * course.young_rate + SCATTER_PPM / course.exposure(point)
            if self.samples_back >= BACK_SAMPLES:
                self.excursion = self.course_left = None
                self._take_sound(point)
            return
        rate = course.rate + (point.value - expected) / course.exposure(point)
        # Of two samples the lesser counts, so that no one sample sets the size. Metal only adds up, though.
        excess = min(point.value - expected, 2 * max(last.value - course.expected(last), 0))
        rate_ratio = 1 + excess / course.exposure(point) / course.young_rate
        if size:
            share, status = excess / size.amounts(expected).action, size.status(excess, expected)
        else:
            share = min(rate_ratio / ACTION_RATE_RATIO, excess / (2 * self._least))
            status = Status.ACTION if share >= 1 else Status.WATCH
        rates = (rate, course.rate) if point.step.is_timed else (None, None)
        onset, count, self.samples_back = self.excursion.onset, self.excursion.samples + 1, 0
        self.excursion = Excursion(onset, count, point.value, expected, status, share, *rates)

    def _take_outside_excursion(self, point: MetalSample, follows_wild: bool) -> None:
        course = self.courses[-1] if self.courses else None
        self.expected = course.expected(point) if course else None
        self.is_off = any(self._is_above(each, point, EARLIER_SIGMAS, self._least / 2) for each in self.courses[-2:])
        if course and self._is_above(course, point, WILD_SIGMAS, 1.5 * self._least):
            self.wild = WildSample(point.at, point.value, course.expected(point), is_worse=True)
            return
        if course and not follows_wild:
            error = (point.value - course.expected(point)) / course.sigma(point, self.resolution) * course.scatter
            is_same_oil = course.points[0].fill == point.fill  # across a change the expectation is high on purpose
            if is_same_oil:
                self.errors.append(min(abs(error), CLIP_SIGMAS * course.scatter))
        self._take_sound(point)

    def _take_sound(self, point: MetalSample) -> None:
        self.sound, self.errors = [*self.sound[1 - REMEMBERED :], point], self.errors[-REMEMBERED:]
        if len(self.sound) >= FEWEST_SAMPLES:
            self.courses = [*self.courses[-ONSETS:], self._course()]

    def _course(self) -> UsualCourse:
        points = self.sound
        pairs = [(a, b) for lag in (1, 2, 3) for a, b in zip(points, points[lag:], strict=False) if a.fill == b.fill]
        slopes = [_rate(a, b) for a, b in pairs if b.step.clock > a.step.clock]
        changes = [(a, b) for a, b in pairwise(points) if a.fill != b.fill]
        young_slopes = [
            _rate(b, c) for a, b, c in zip(points, points[1:], points[2:], strict=False) if a.fill != b.fill == c.fill
        ]
        level = median(each.value for each in points)
        rate = max(median(slopes or [_rate(a, b) for a, b in changes] or [0.0]), 0.0)
        young_rate = max(rate, median(young_slopes or [0.0]), max(level, SCATTER_PPM) / FILLING_HOURS)
        rises = [b.value - CARRIED_OVER * a.value - young_rate * b.step.oil_hours for a, b in changes]
        first_rise = max(median(rises), 0.0) if rises else level / 2
        squares = sum(error**2 for error in self.errors)
        scatter = math.sqrt(max((PRIOR_SAMPLES + squares) / (PRIOR_SAMPLES + len(self.errors)), LEAST_VARIANCE))
        # The slope through n samples over T hours is uncertain by about σ · √(6 / n) / T.
        span = max(points[-1].step.clock - points[0].step.clock, 1.0)
        laboratory = math.hypot(SCATTER * level, SCATTER_PPM, self.resolution / math.sqrt(12))
        return UsualCourse(
            points[-3:], rate, young_rate, first_rise, laboratory * math.sqrt(6 / len(points)) / span, scatter
        )


def _rate(earlier: MetalSample, later: MetalSample) -> float:
    """The metal that came in between two samples, in ppm an hour.

    After a change of oil, half of what may have been carried over is taken to have been.
    """
    if earlier.fill != later.fill:
        return max(later.value - CARRIED_OVER / 2 * earlier.value, 0.0) / max(later.step.oil_hours, 1.0)
    gained = later.value - earlier.value * later.step.kept_from(earlier.step)
    return gained / max(later.step.clock - earlier.step.clock, 1.0)
