"""A power check against the maker's chart from each reading and flight, and an alert while one stands failed.

A typed reading is a check as it stands. A recorded flight is cut into minutes. Each that follows another at the same
speed, with no bleed air, is a steady stretch. The flight's check is the middle one of those that the chart covers, so
that neither a gust nor a few minutes of cabin heat decide it.

Where bleed air is not recorded, a whole flight may have had it on. So just after a pass, a flight that is over the
chart by no more than that could explain is not judged. If the flights go on so, they fail.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.chart import Chart
from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.wording import listed
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.chart_check import ChartCheck, ChartReader, describe_failure, say_left
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import Flight, Logbook

MINUTE = 6  # blocks
STEADY_NG = 1.0  # %: the most that the speed may move in a stretch and the minute before it
BLEED_REACH = {"tgt": 25.0, "ng": 1.0}  # °C and %: the most that cabin heat and anti-ice add, at equal power
MOST_EXCUSED = 2  # flights in a row that unrecorded bleed air may be blamed for
BLEED_SWITCHES = ("bleed", "anti_ice")
IS_STEADY, IS_BLEEDING, NG, FIRST_VALUE = range(4)  # a block's columns; the chart's channels are the last

REPEAT = "Repeat the power check with the bleed air off, before anyone acts on it."
IF_MISTYPED = "If the entry was mistyped, correct it."
IF_IT_FAILS_AGAIN = "If it fails again, do what the maintenance manual prescribes for a failed power check."
FOLLOW_MANUAL = "Do what the maintenance manual prescribes for a failed power check, then check it again."
FROM_A_FLIGHT = "This is from the steady stretches of a flight. Bleed air that is not recorded would count against it."


@dataclass
class FailedCheck:
    alert: AlertId
    in_a_row: int


@dataclass
class ChartWatch:
    """What is kept for the checks against the maker's chart. Each field is by engine."""

    blocks: dict[int, Floats] = field(default_factory=dict)  # this flight's last whole minute, and the blocks since
    stretches: dict[int, Floats] = field(default_factory=dict)  # this flight's so far × the chart's channels
    work: dict[int, list[EventKind]] = field(default_factory=dict)  # since the last check
    failed: dict[int, FailedCheck] = field(default_factory=dict)  # until a check passes
    latest: dict[int, list[dict[str, float]]] = field(default_factory=dict)  # what its last few checks left

    def add(self, screened: ScreenedBlocks, chart: Chart) -> None:
        """Find the steady stretches in the flight's next blocks."""
        for engine in screened.engines:
            blocks = _columns(screened, engine, chart)
            blocks = np.concatenate([self.blocks.get(engine, blocks[:0]), blocks])
            minutes = len(blocks) // MINUTE
            if minutes > 1:
                found = _steady_stretches(blocks[: minutes * MINUTE].reshape(minutes, MINUTE, -1))
                self.stretches[engine] = np.concatenate([self.stretches.get(engine, found[:0]), found])
            self.blocks[engine] = blocks[max(minutes - 1, 0) * MINUTE :].copy()

    def end_flight(self, last: Segment, flight: Flight, book: AlertBook, profile: Profile) -> None:
        assert profile.power_assurance.chart
        for engine, blocks in self.blocks.items():
            reader = ChartReader(profile.power_assurance.chart, engine, last.header.units, profile)
            if last.is_reading:
                check = _of_reading(blocks[-1], flight, reader)
            else:
                check = _of_flight(self.stretches.get(engine, np.zeros((0, 0))), flight, reader)
            if check and check.left:
                latest = self.latest.get(engine, [])
                self.latest[engine] = [*latest, check.left][-MOST_EXCUSED:]
                if not last.is_reading and all(signal.channel != "bleed" for signal in last.header.signals):
                    check = _unless_bleed_explains(check, latest, reader)
            if check:
                flight.engines[engine].check = replace(check, after=self.work.pop(engine, []))
                self._report(check, flight, reader, book)
        self.blocks, self.stretches = {}, {}

    def note_work(self, kind: EventKind, engines: list[int], logbook: Logbook, book: AlertBook) -> None:
        """Only a check shows that work has cured an engine, but a failure leaves with its engine."""
        for engine in engines:
            self.work[engine] = list(dict.fromkeys([*self.work.get(engine, []), kind]))
            if kind is EventKind.ENGINE_CHANGE:
                self.latest.pop(engine, None)
                if failed := self.failed.pop(engine, None):
                    book.end(failed.alert, logbook.latest.end(engine))

    def _report(self, check: ChartCheck, flight: Flight, reader: ChartReader, book: AlertBook) -> None:
        engine, failed = reader.position, self.failed.get(reader.position)
        is_queried = any(check.rests_on(query.channel) for query in flight.engines[engine].queries)
        if check.over and failed:
            failed.in_a_row += 1
            book.revise(failed.alert, _alert(check, book[failed.alert].raised, failed.in_a_row, flight, reader))
        elif check.over:
            self.failed[engine] = FailedCheck(book.add(_alert(check, flight.end(engine), 1, flight, reader)), 1)
        elif failed and check.clears(book[failed.alert].channels) and not is_queried:
            book.end(self.failed.pop(engine).alert, flight.end(engine))


def what_to_do(in_a_row: int, is_typed: bool) -> list[str]:
    """The checks for a failure. A flight that was merely recorded is no repeat: nobody saw to the bleed air."""
    if in_a_row > 1 and is_typed:
        return [FOLLOW_MANUAL]
    return [f"{REPEAT} {IF_MISTYPED}" if is_typed else REPEAT, IF_IT_FAILS_AGAIN]


def _alert(check: ChartCheck, raised: Moment, in_a_row: int, flight: Flight, reader: ChartReader) -> Alert:
    return Alert(
        engine=reader.position,
        kind=Kind.EXCEEDANCE,
        channels=check.over,
        raised=raised,
        onset=raised,
        summary=describe_failure(check, flight.end(reader.position), in_a_row, reader.gauge, reader.profile),
        status=Status.IMMEDIATE,
        checks=what_to_do(in_a_row, flight.is_reading),
        caveats=[] if flight.is_reading else [FROM_A_FLIGHT],
        of_chart=True,
    )


def _unless_bleed_explains(check: ChartCheck, latest: list[dict[str, float]], reader: ChartReader) -> ChartCheck:
    """The check, declined if it failed by no more than bleed air could add to one of the `latest` that passed."""

    def is_within_reach(passed: dict[str, float]) -> bool:
        return all(0 <= passed.get(name, -1) <= check.left[name] + BLEED_REACH[name] for name in check.over)

    if not (check.over and any(map(is_within_reach, latest))):
        return check
    over = listed([say_left(check.left[name], name, reader.gauge(name)) for name in check.over])
    why = f"it was {over} over, which bleed air that is not recorded could explain"
    return ChartCheck(check.values, {}, why, may_be_bleed=True)


def _columns(screened: ScreenedBlocks, engine: int, chart: Chart) -> Floats:
    """Blocks × (IS_STEADY … FIRST_VALUE and on). An engine's own sensor serves, or else the aircraft's."""
    values = screened.serving(engine, (*BLEED_SWITCHES, "ng", *chart.channels))
    is_steady = screened.regimes[:, screened.engines.index(engine)] == Regime.STEADY
    return np.column_stack(
        [is_steady, (values[:, : len(BLEED_SWITCHES)] > 0).any(axis=1), values[:, len(BLEED_SWITCHES) :]]
    )


def _steady_stretches(minutes: Floats) -> Floats:
    """Stretches × the chart's channels, from minutes × blocks × columns. The first minute only settles the second."""
    pairs = np.concatenate([minutes[:-1], minutes[1:]], axis=1)
    is_fit = pairs[..., IS_STEADY].all(axis=1) & ~pairs[..., IS_BLEEDING].any(axis=1)
    values = minutes[1:][is_fit & (np.ptp(pairs[..., NG], axis=1) <= STEADY_NG)][..., FIRST_VALUE:]
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1)
    return means


def _by_channel(values: Floats, chart: Chart) -> dict[str, float]:
    pairs = zip(chart.channels, values.tolist(), strict=True)
    return {name: round(value, 3) for name, value in pairs if not math.isnan(value)}


def _of_reading(block: Floats, flight: Flight, reader: ChartReader) -> ChartCheck | None:
    """A reading's check. None for a row that says nothing of this engine at work, such as an oil top-up."""
    values = _by_channel(block[FIRST_VALUE:], reader.chart)
    regimes = flight.engines[reader.position].regimes
    is_off = any(regime is Regime.OFF for regime, _ in regimes)
    if is_off or not any(reader.profile.channels[name].of_engine for name in values):
        return None
    return ChartCheck(values, {}, "its bleed air or anti-ice was on") if block[IS_BLEEDING] else reader.check(values)


def _of_flight(stretches: Floats, flight: Flight, reader: ChartReader) -> ChartCheck | None:
    """A flight's check: the middle one of its steady stretches. None for a ground run at idle."""
    if not len(stretches):
        if not flight.engines[reader.position].may_have_flown:
            return None
        return ChartCheck({}, {}, "it has no two minutes at a steady speed with the bleed air off")
    values = [_by_channel(stretch, reader.chart) for stretch in stretches]
    left = [reader.left(each) for each in values]
    fullest = max(left, key=len).keys()
    covered = [stretch for stretch, margins in enumerate(left) if margins.keys() == fullest]
    covered.sort(key=lambda stretch: list(left[stretch].values()))
    return reader.check(values[covered[len(covered) // 2]])
