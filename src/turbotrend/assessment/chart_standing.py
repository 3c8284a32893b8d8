"""How an engine stands against the maker's chart: its last check, what it has left, and how long that will last."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turbotrend.assessment import forecasts, sentences
from turbotrend.assessment.alerts import is_soon
from turbotrend.assessment.chart_course import ChartCourse, course_of
from turbotrend.assessment.margins import ChartMargin, ChartSeries, ChartStanding
from turbotrend.assessment.queries import queries_at
from turbotrend.core.findings import Status, worst
from turbotrend.core.gauge import Gauge
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.wording import listed, lower_first, on
from turbotrend.expert.prognosis.time_to_limit import FEWEST_POINTS, Arrival, TimeToLimit, arrival_of
from turbotrend.monitor.chart_check import ChartCheck, CheckOutcome, describe_failure, say_left
from turbotrend.monitor.chart_watch import what_to_do
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView

CURRENT_CHECKS = 5  # a pass says nothing of today once so many later checks have had to be declined
FOLLOWED_CHECKS = 400  # the latest, that a course is drawn through
ACTION_SHARE = 0.5  # with less left than this share of the profile's `chart_note`, an engine calls for action
CHANCE_SIGMAS = 3.0  # an engine with less left than so many times its checks' scatter will soon fail one by chance

WASH_OR_SHOP = "Wash the compressor and repeat the power check. If that gives little back, plan for the shop."
WITH_BLEED_OFF = "Do a power check with the bleed air off, and type it in."
TOO_FEW = TimeToLimit(declined=f"a forecast needs at least {FEWEST_POINTS} checks that the chart covers")
FAILED = TimeToLimit(declined="it has failed a check")
NOT_OF_LATE = TimeToLimit(declined="the chart has covered none of its latest checks")
WORKED_ON = TimeToLimit(declined="it has been worked on since its last check")
OFF_COURSE = TimeToLimit(declined="its last check was far from those before it")


class FlightCheck(NamedTuple):
    """A flight's check."""

    number: int  # among the engine's flights
    flight: Flight
    check: ChartCheck
    queries: list[Query]  # of the entries that it rests on


def chart_standing(
    position: int,
    flights: list[Flight],
    queries: Sequence[Query],
    has_hours: bool,
    doubted: Collection[str],
    monitor: MonitorView,
    profile: Profile,
) -> ChartStanding | None:
    """None if the profile has no chart. `flights` are this engine's; the sensors of `doubted` channels are at fault."""
    chart = profile.power_assurance.chart
    if chart is None:
        return None
    engine = _EngineChecks(position, flights, queries, monitor, profile)
    if not engine.entries:
        since = " since it was fitted" if engine.is_replacement else " yet"
        return ChartStanding(chart.name, CheckOutcome.DECLINED, declined=f"It has had no power check{since}.")
    last, failures = engine.entries[-1], _standing_failures(engine.entries)
    last_outcome, reason = last.check.outcome(bool(last.queries))
    in_doubt = [profile.channels[name].label for name in chart.channels if name in doubted]
    if last_outcome is CheckOutcome.PASSED and in_doubt:
        last_outcome, reason = CheckOutcome.DECLINED, f"the sensor of {listed(in_doubt)} is in doubt"
    left = None if last_outcome is CheckOutcome.DECLINED else last.check.left

    margins: dict[str, ChartMargin] = {}
    series: dict[str, ChartSeries] = {}
    for channel in (table.channel for table in chart.tables):
        if course := engine.course(channel):
            forecast = FAILED if failures else engine.forecast(channel, course, has_hours)
            margins[channel] = engine.margin(channel, course, forecast)
        series[channel] = engine.series(channel, course)
    status = worst([Status.NORMAL, *(margin.status for margin in margins.values())])

    findings, declined = [], None
    its_check = f"Its power check {on(last.flight.end(position))}"
    if reason:
        declined = f"{its_check} {'was only in part' if left else 'could not be'} set against the chart: {reason}."
    if failures:
        failed = failures[-1]
        findings.append(
            describe_failure(failed.check, failed.flight.end(position), len(failures), engine.gauge, profile)
        )
        findings += [query.summary for query in failed.queries]
        if failed is not last:
            findings.append("No check has passed since.")
        status, check = Status.IMMEDIATE, what_to_do(len(failures), failed.flight.is_reading)[0]
    elif last.check.may_be_bleed:
        findings.append(f"In its flight {on(last.flight.end(position))}, against the maker's chart, {reason}.")
        status, check = worst([status, Status.ACTION]), WITH_BLEED_OFF
    else:
        if left:
            findings.append(f"{its_check} passed, with {engine.say(left)} left to the chart.")
        else:
            findings.append(f"{its_check} could not be set against the chart.")
        near = {name: margin.level for name, margin in margins.items() if margin.status is not Status.NORMAL}
        findings += [engine.say_little_left(near, left)] if near else []
        check = WASH_OR_SHOP
    return ChartStanding(
        name=chart.name,
        outcome=CheckOutcome.FAILED if failures else last_outcome,
        checked=last.flight.end(position),
        left=left,
        declined=declined,
        findings=findings,
        status=status,
        check=None if status is Status.NORMAL else check,
        is_the_limit=not (failures or in_doubt) and engine.is_current("tgt"),
        margins=margins,
        series=series,
        queried=[entry.number for entry in engine.at_position if entry.queries],
    )


def chart_notes(profile: Profile) -> list[str]:
    """What was assumed, left out or doubted in the chart's file."""
    chart = profile.power_assurance.chart
    return [f"The chart {chart.name}: {lower_first(note)}" for note in chart.notes] if chart else []


def _queries_in(flight: Flight, check: ChartCheck, position: int, queries: Sequence[Query]) -> list[Query]:
    """The queries of the typed entries that a check rests on."""
    if not (queries and flight.is_reading):
        return []
    return [query for query in queries_at(flight.end(position), queries) if check.rests_on(query.channel)]


def _standing_failures(entries: list[FlightCheck]) -> list[FlightCheck]:
    """The failed checks since the last pass."""
    failures: list[FlightCheck] = []
    for entry in entries:
        if entry.check.over:
            failures.append(entry)
        elif failures and entry.check.clears(failures[-1].check.over) and not entry.queries:
            failures = []
    return failures


class _EngineChecks:
    """The checks of the engine that is at a position now."""

    def __init__(
        self, position: int, flights: list[Flight], queries: Sequence[Query], monitor: MonitorView, profile: Profile
    ) -> None:
        self._position, self._flights, self._monitor, self._profile = position, flights, monitor, profile
        self.at_position = entries = [
            FlightCheck(number, flight, check, _queries_in(flight, check, position, queries))
            for number, flight in enumerate(flights)
            if (check := flight.engines[position].check)
        ]
        self._work_since_check = monitor.work_since_check(position)
        work = [*(entry.check.after for entry in entries), self._work_since_check]
        changes = [place for place, done in enumerate(work) if EventKind.ENGINE_CHANGE in done]
        self.entries, self.is_replacement = entries[max(changes, default=0) :], bool(changes)

    def gauge(self, channel: str) -> Gauge:
        return Gauge.of(channel, self._position, self._monitor.sources, self._profile)

    def is_current(self, channel: str) -> bool:
        """Whether the chart has covered this channel in any of the latest checks."""
        return any(channel in entry.check.left and not entry.queries for entry in self.entries[-CURRENT_CHECKS:])

    def course(self, channel: str) -> ChartCourse | None:
        """The course of one channel, with a point for each of the latest checks and one for now. None with no check."""
        entries = self.entries[-FOLLOWED_CHECKS:]
        left = np.array([np.nan if each.queries else each.check.left.get(channel, np.nan) for each in entries])
        if np.isnan(left).all():
            return None
        hours = [flight.engines[self._position].hours for flight in (*(e.flight for e in entries), self._flights[-1])]
        work = [*(entry.check.after for entry in entries), self._work_since_check]
        return course_of(channel, np.array(hours), np.append(left, np.nan), work, self._profile.wear)

    def margin(self, channel: str, course: ChartCourse, forecast: TimeToLimit) -> ChartMargin:
        """A last check that is far under the course may be news, so it counts until the next one."""
        last = course.last_check
        level = float(min(course.levels[last], course.left[last]) if course.is_off_course else course.levels[last])
        note = getattr(self._profile.power_assurance.chart_note, channel)
        checks = int(np.isfinite(course.left).sum())
        watch_under = max(note, CHANCE_SIGMAS * course.scatter) if note and checks >= FEWEST_POINTS else note
        if level < ACTION_SHARE * note or is_soon(forecast):
            status = Status.ACTION
        else:
            status = Status.WATCH if round(level, 2) < watch_under else Status.NORMAL
        forecast = replace(forecast, level=round(level, 2), limit=0.0)
        return ChartMargin(round(level, 2), round(course.sigma, 2), checks, status, forecast)

    def forecast(self, channel: str, course: ChartCourse, has_hours: bool) -> TimeToLimit:
        known = np.isfinite(course.left)
        if not has_hours:
            return forecasts.NO_HOURS
        if not self.is_current(channel):
            return NOT_OF_LATE
        if known.sum() < FEWEST_POINTS:
            return TOO_FEW
        if course.is_off_course or course.last_restart > course.last_check:
            return OFF_COURSE if course.is_off_course else WORKED_ON
        if course.levels[-1] <= 0:
            return forecasts.AT_THE_LIMIT
        by_wear = forecasts.by_wear(course.ahead, course.levels[-1])
        is_failing = course.falls_faster or self._position in self._monitor.drifting
        watched_hours = float(np.ptp(course.hours[known]))
        return forecasts.time_to_use_margin(by_wear, _arrival_by_fault(course) if is_failing else None, watched_hours)

    def series(self, channel: str, course: ChartCourse | None) -> ChartSeries:
        hours = np.array([flight.engines[self._position].hours for flight in self._flights])
        left, levels = np.full((2, len(hours)), np.nan)
        for entry in self.entries:
            left[entry.number] = entry.check.left.get(channel, np.nan)
        if course:
            levels[[entry.number for entry in self.entries[-FOLLOWED_CHECKS:]]] = course.levels[:-1]
        return ChartSeries(hours, left, levels)

    def say(self, left: Mapping[str, float]) -> str:
        """Such as "12.0 °C and 0.80 points of gas generator speed"."""
        return listed(
            [
                say_left(amount, name, self.gauge(name)) + f" of {self._profile.channels[name].label}" * (name != "tgt")
                for name, amount in left.items()
            ]
        )

    def say_little_left(self, near: Mapping[str, float], last: Mapping[str, float] | None) -> str:
        if last and all(abs(last.get(name, np.inf) - level) < 0.01 for name, level in near.items()):
            return sentences.LITTLE_LEFT
        if min(near.values()) <= 0:
            return "Taken together, its latest checks leave nothing, so it may fail the next."
        return f"Taken together, its latest checks leave only {self.say(near)}."


def _arrival_by_fault(course: ChartCourse) -> Arrival | None:
    """When a growing fault would use up what is left, judged by the checks since the last work on the engine."""
    since = slice(course.last_work, None)
    hours, left = course.hours[since], course.left[since]
    most = float(np.nanmax(course.levels[since]))
    return arrival_of(hours, most - left, course.scatter, most, float(hours[-1]))
