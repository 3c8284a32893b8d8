"""Putting rows in time order, and mending what a recorder's clock did to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.errors import InputError
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.long_arrays import last_true, neighbours, shift_runs, steps_outside
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.problems import NAME_THE_TIME
from turbotrend.ingest.time.rollover import undo_rollover
from turbotrend.ingest.time.times import (
    DAY_S,
    EARLIEST_SET_S,
    LATEST_SET_S,
    MIDNIGHT_FALL_S,
    YEAR_S,
    TimeKind,
    Times,
    is_new_year,
    is_unset,
)
from turbotrend.ingest.time.typed import looks_typed
from turbotrend.ingest.time.wild_stamps import blank_wild_stamps

_Y2K_S = 946_684_800  # where many clocks start counting
_HALF_HOUR_S = 1800
_MOST_READINGS_A_DAY = 24  # more rows to a date are a recorder's, whose time of day was not found
_MOST_FOOTER_ROWS = 10  # below the last time
_SAMPLE_ROWS = 200_000  # enough to judge the steps by
_LONGEST_LAY_UP_S = 5 * YEAR_S  # a longer jump is the clock's


@dataclass
class Timeline:
    times: Floats  # never decreasing
    rows: Ints | None  # the file's rows that they belong to; None is all of them, in order
    dated: bool
    exact: bool  # the times can be set beside another log's

    def keep(self, rows: Ints) -> None:
        """Keep only these of its rows, in this order."""
        self.times = self.times[rows]
        self.rows = rows if self.rows is None else self.rows[rows]


def make_timeline(times: Times, values: Sequence[Floats], losses: list[Loss]) -> Timeline:
    """The rows' order and their times. `values` tell a row of data from a blank one, and a repeat from a new one."""
    timeline = Timeline(times.seconds, None, dated=times.kind.is_dated, exact=times.kind is TimeKind.MOMENT)
    has_odd_steps = len(steps_outside(timeline.times, 1e-9, FLIGHT_GAP_S)) > 0
    if has_odd_steps or math.isnan(timeline.times[0]):  # most logs need nothing
        _mend(timeline, times, values, losses)
    first = float(timeline.times[0])
    if timeline.dated and (not EARLIEST_SET_S < first < LATEST_SET_S or 0 <= first - _Y2K_S < FLIGHT_GAP_S):
        timeline.dated = timeline.exact = False
        losses.append(_mended("The clock was never set, so the log counts as undated"))
    if not timeline.times[-1] - first < 200 * YEAR_S:
        raise InputError("its times span over 200 years: check the time column and its unit")
    return timeline


def _mend(timeline: Timeline, times: Times, values: Sequence[Floats], losses: list[Loss]) -> None:
    kind, untimed = times.kind, np.flatnonzero(np.isnan(timeline.times))
    if len(untimed) == len(timeline.times):
        raise InputError("none of its rows has a date and time that can be read")
    known = np.delete(timeline.times, untimed) if len(untimed) else timeline.times
    step = _usual_step(known)
    if timeline.dated and looks_typed(known):  # even if each engine has a row of its own, minutes from the other's
        step = max(step, 2 * FLIGHT_GAP_S)
    if len(untimed):
        _without_untimed(timeline, untimed, values, times.unreadable, step, losses)
    steps = np.diff(known[:_SAMPLE_ROWS])
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) * 2:
        timeline.keep(np.arange(len(timeline.times))[::-1])
        losses.append(_mended("The newest row came first, so the rows are read in reverse"))
    del known, steps
    if step >= DAY_S and len(timeline.times) > _MOST_READINGS_A_DAY * len(np.unique(timeline.times)):
        lack = "a date but no time" if kind is TimeKind.DATE else "all the same time"
        raise InputError(f"its rows have {lack}: say which column gives the time", NAME_THE_TIME)
    if step <= FLIGHT_GAP_S:
        blank_wild_stamps(timeline.times, step, kind)
        if kind is TimeKind.MOMENT:
            undo_rollover(timeline.times, losses)
    _fill_stamps(timeline, step, losses)
    if step > FLIGHT_GAP_S and kind is not TimeKind.CLOCK:  # readings, typed in whatever order
        timeline.keep(np.argsort(timeline.times, kind="stable"))
        return
    if kind is TimeKind.CLOCK:
        _pass_midnights(timeline.times)
    if len(steps_outside(timeline.times, 0, np.inf)):
        _without_repeats(timeline, values, losses)
        _sort_misplaced(timeline, step, losses)
    _join_clock_changes(timeline, kind, step, losses)
    _spread_repeated(timeline.times, step, losses)


def _mended(what: str, rows: int = 0) -> Loss:
    return Loss(LossKind.MENDED_ROWS, what, count=rows)


def _usual_step(times: Floats) -> float:
    """The median step between distinct times, in s, in the middle of the log."""
    first = max(len(times) // 2 - _SAMPLE_ROWS // 2, 0)
    steps = np.diff(np.unique(times[first : first + _SAMPLE_ROWS]))
    return float(np.sort(steps)[(len(steps) - 1) // 2]) if len(steps) else float(DAY_S)


def _without_untimed(
    timeline: Timeline, untimed: Ints, values: Sequence[Floats], unreadable: str, step: float, losses: list[Loss]
) -> None:
    """Rows with no time go if they have no values either, or lie below the last time, as totals do."""
    keep = ~np.isnan(timeline.times)
    last = last_true(keep)
    has_values = np.any([~np.isnan(column[untimed]) for column in values], axis=0)
    below = np.count_nonzero(has_values & (untimed > last))
    # A typed reading's date can't be told from its neighbours', as a recorded row's time can.
    if unreadable and (below > _MOST_FOOTER_ROWS or (step > FLIGHT_GAP_S and has_values.any())):
        raise InputError(f"the time {unreadable[:40]!r} can't be read: write it as 2026-05-14 or 2026-05-14 12:00:00")
    if below:
        what = "Rows with no time at the end, such as totals, are left out"
        losses.append(Loss(LossKind.DROPPED_ROWS, what, count=int(below)))
    keep[untimed] = has_values & (untimed < last)
    if not keep.all():
        timeline.keep(np.flatnonzero(keep))


def _fill_stamps(timeline: Timeline, step: float, losses: list[Loss]) -> None:
    """A row with values but no time follows on from the row above, or leads up to the first time."""
    times = timeline.times
    missing = np.flatnonzero(np.isnan(times))
    if not len(missing):
        return
    above, below = neighbours(np.flatnonzero(~np.isnan(times)), missing)
    span = times[below] - times[above]
    pace = np.where((below > missing) & (span >= 0) & (span <= FLIGHT_GAP_S), span / np.maximum(below - above, 1), step)
    if step > FLIGHT_GAP_S:  # typed readings: the date is written once for the day
        if missing[0] == 0:
            raise InputError("its first reading has no date that can be read: write it as 2026-05-14")
        times[missing] = times[above]
    else:
        times[missing] = np.where(
            above > missing, times[below] - (below - missing) * step, times[above] + (missing - above) * pace
        )
    losses.append(
        _mended("Rows whose time is missing or far out of sequence are timed from the rows around them", len(missing))
    )


def _pass_midnights(times: Floats) -> None:
    falls = steps_outside(times, -MIDNIGHT_FALL_S, np.inf)
    shift_runs(times, np.arange(len(falls) + 1, dtype=np.float64) * DAY_S, falls + 1)


def _without_repeats(timeline: Timeline, values: Sequence[Floats], losses: list[Loss]) -> None:
    """Two downloads that overlap, joined into one file, hold some rows twice."""
    latest = np.maximum.accumulate(timeline.times)
    late = np.flatnonzero((timeline.times[1:] <= latest[:-1]) & (timeline.times[1:] != timeline.times[:-1])) + 1
    twins = np.searchsorted(latest, timeline.times[late])
    rows, originals = (late, twins) if timeline.rows is None else (timeline.rows[late], timeline.rows[twins])
    if np.array_equal(timeline.times[twins], timeline.times[late]) and all(
        np.array_equal(v[rows], v[originals], equal_nan=True) for v in values
    ):
        timeline.keep(np.delete(np.arange(len(timeline.times)), late))
        losses.append(_mended("Rows that were there twice are read once", len(late)))


def _sort_misplaced(timeline: Timeline, step: float, losses: list[Loss]) -> None:
    """Sort if rows, or whole flights, are out of place. Rows after a clock change are in place, and must stay."""
    steps = np.diff(timeline.times)
    falls = -steps[steps < 0]
    if not len(falls):
        return
    order = np.argsort(timeline.times, kind="stable")
    in_order = np.diff(timeline.times[order])
    shuffled = len(falls) > max(3, 0.1 * len(steps))
    # Sorted, rows from before and after a clock change would land on each other, while misplaced ones fill holes.
    collide = np.count_nonzero(in_order < step / 2) > np.count_nonzero(np.abs(steps) < step / 2)
    fill_holes = in_order.sum() <= np.where(steps < 0, step, steps).sum() + step / 2
    from_half_hours = (falls + step + _HALF_HOUR_S / 2) % _HALF_HOUR_S - _HALF_HOUR_S / 2
    is_no_zone_change = np.abs(from_half_hours) > 2 * step
    other_flights = (
        np.all((falls > 2 * 3600) & (falls < _LONGEST_LAY_UP_S) & is_no_zone_change)
        and timeline.times.min() > EARLIEST_SET_S
    )
    if shuffled or (not collide and (fill_holes or other_flights)):
        timeline.keep(order)
        losses.append(_mended("The rows were out of order, and are sorted by time"))


def _join_clock_changes(timeline: Timeline, kind: TimeKind, step: float, losses: list[Loss]) -> None:
    """Where the clock was set, the rows go on at their usual pace. A counter that starts again begins a new flight."""
    times = timeline.times
    jumps = steps_outside(times, 0, FLIGHT_GAP_S)
    before, after = times[jumps], times[jumps + 1]
    sizes = after - before
    from_zero = kind is TimeKind.CLOCK and times[0] <= step
    was_unset = ((sizes > YEAR_S) & (before < EARLIEST_SET_S)) | (np.abs(sizes) > _LONGEST_LAY_UP_S)
    if kind is TimeKind.MOMENT and is_new_year(times[0]):
        was_unset |= (sizes > DAY_S) & (before - times[0] < 3600)
    was_unset |= from_zero & (sizes > 0) & (before < FLIGHT_GAP_S)
    is_counter = (
        kind in (TimeKind.ELAPSED, TimeKind.DATE)
        or from_zero
        or (times[0] < EARLIEST_SET_S and kind is TimeKind.MOMENT)
    )
    passes_midnight = np.abs(before - after - DAY_S) < FLIGHT_GAP_S
    restarts = is_counter & (sizes < 0) & (np.abs(after - times[0]) <= 2 * step) & ~passes_midnight
    changed = (sizes < 0) | was_unset
    if not changed.any():
        return
    # Each jump that is a change of the clock becomes one usual step, or the gap between flights.
    shifts = np.concatenate(([0], np.cumsum(np.where(restarts, 2 * FLIGHT_GAP_S, step) * changed - sizes * changed)))
    # The rows from where the clock was set keep their times, and the others move.
    first_set = _first_believed(times, jumps, was_unset)
    shift_runs(times, shifts - shifts[first_set], jumps + 1)
    np.maximum.accumulate(times, out=times)  # against rounding
    if first_set:
        losses.append(_mended("The clock was set only after the log began, so later rows date the first ones"))
    elif was_unset.any():
        losses.append(_mended("The clock jumps by years, so the later rows are taken to follow on"))
    if restarts.any():
        losses.append(_mended("The time starts again, which is taken as a new flight"))
    if np.any((sizes < 0) & ~(restarts | passes_midnight | was_unset)):
        timeline.exact = False
        losses.append(_mended("The clock was set back, so the later rows are taken to follow on"))


def _first_believed(times: Floats, jumps: Ints, sets_clock: Bools) -> int:
    """How many of the `jumps` come before the rows whose clock is believed. `sets_clock` says which of them set it."""
    if not sets_clock.any() or times[0] > times[jumps[sets_clock][0]]:
        return 0
    number = int(np.argmax(sets_clock))
    first_rows = jumps[number] + 1
    return number + 1 if is_unset(times[0]) or 2 * first_rows <= len(times) else 0


def _spread_repeated(times: Floats, step: float, losses: list[Loss]) -> None:
    """Where rows come faster than the clock ticks, those of one tick are spaced out over it."""
    is_new = np.concatenate(([True], times[1:] > times[:-1]))
    if step > 60 or np.count_nonzero(is_new) * 1.5 > len(times):
        return
    starts = np.flatnonzero(is_new)
    counts = np.diff(starts, append=len(times))
    rows_a_tick = counts.copy()
    # The first and last ticks are seldom whole.
    rows_a_tick[[0, -1]] = np.maximum(
        counts[[0, -1]], int(np.median(counts[1:-1])) if len(counts) > 2 else counts.max()
    )
    starts[0] -= rows_a_tick[0] - counts[0]
    ticks = np.minimum(np.diff(times[is_new], append=np.inf), step)
    offsets = np.arange(len(times), dtype=np.float64)
    offsets -= np.repeat(starts, counts)
    offsets *= np.repeat(ticks / rows_a_tick, counts)
    times += offsets
    losses.append(_mended("Rows that share one time are spaced evenly up to the next time"))


def flight_spans(seconds: Floats) -> list[tuple[float, float]]:
    """The first and last second of each flight."""
    lasts = [*steps_outside(seconds, 0, FLIGHT_GAP_S).tolist(), len(seconds) - 1]
    return [(float(seconds[before + 1]), float(seconds[last])) for before, last in pairwise([-1, *lasts])]
