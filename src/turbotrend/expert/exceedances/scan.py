"""The compiled pass over raw rows behind `LimitWatch`: regimes, starts, ratings, and time beyond each limit.

All state is in the record arrays that the caller holds, so how the rows are cut into chunks can't matter.
"""

from typing import Any, NamedTuple

import numpy as np

from turbotrend.baseline.regimes import TURNING_NG
from turbotrend.core.arrays import Floats, Records
from turbotrend.core.compiled import bare_piece, kernel, piece

NEVER = -1e18  # stands for "not yet": earlier than any time, and lower than any value
OTHER, START, IDLE, POWER = 1, 2, 4, 8  # regimes, as bits; OTHER is stopped, unknown, or a transient at low speed
STOPPED, STARTING, RUNNING, STOPPING = 0, 1, 2, 3  # an engine's phases

SETTLE_S = 20.0  # a start lasts this long after the engine reaches running speed
LAG_S, STEADY_NG = 3.0, 2.0  # speed is steady while within this many % of its own recent mean
FAST_S = 1.5  # samples closer than this can be spikes, so a limit needs two in a row
READING_S = 60.0  # samples further apart are separate readings, each of a state held at least this long
NEAR = 0.01  # a value this share of its limit inside it has not yet come clear
BREAK_S, HOVER_S = 2.0, 10.0  # time allowed counts afresh after this long clear of the limit, or this long inside it
TIMING_S = 5.0  # samples further apart can't time a start or a run-down
LEAP_NG = 10.0  # %: a speed that passes TURNING_NG from further off than this is a sensor going or coming back
CLEAR_S = 60.0  # an exceedance ends after this long clear of the limit
MOST_TIMED = 16  # starts and run-downs, after which a scan stops to hand them over


def _record_type(whole: str, real: str) -> np.dtype[Any]:
    return np.dtype([(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()])


# In each table `row` is a signal's row of the values, and `low` and `high` bound what its sensor can read.
# An engine's `ng` is its last speed, at the time `seen`, and `reached` is when this start got to running speed.
# Its `rating` is its column in `LimitTables.times`, and `started` is 1 from a start's end until that is noted.
ENGINE = _record_type(
    "row tgt_row phase regime rating started",
    "low high tgt_low tgt_high running_ng power_ng seen ng mean_ng reached start_peak",
)
# When an engine rose through TURNING_NG and fell through running speed, and how long it then took to reach the other.
TIMER = _record_type("", "rose fell start_s run_down_s")
# A start or a run-down that has ended; NEVER for a duration or a peak gas temperature that the log does not hold.
TIMED = _record_type("engine is_start", "ended_s duration_s peak")
# The highest `value` of one signal in one rating, and whether its last sample was `over` that.
CEILING = _record_type("row engine rating over", "low high value")
# A band is one side of one limit on one signal. Its `limit` and `peak` are times `sign`, so that beyond is greater.
# It is `active` from the `onset` of a sample beyond the limit, and `run` counts such samples in a row. It is `raised`
# once that has lasted longer than `allowed`, and `closed` when it ends. `seen`, `last` and `near` are the times of the
# last sample, the last beyond the limit and the last NEAR it. `spacing` is the least time between samples.
BAND = _record_type(
    "row first_engine end_engine regimes samples_needed run active closed",
    "low high sign limit allowed min_ng max_ng seen spacing onset raised last near peak duration",
)


class LimitTables(NamedTuple):
    engines: Records
    timers: Records  # one an engine
    ceilings: Records
    bands: Records
    times: Floats  # engines × (idle, each rating, above them all), in s


@kernel
def scan(seconds: Floats, values: Floats, first: int, tables: LimitTables) -> tuple[int, Records]:
    """Go through the rows from `first`, up to one in which an exceedance begins or ends. `values` is signals × rows.

    Returns that row, or −1 at the end, and a record of TIMED for each start and run-down on the way.
    """
    timed = np.empty(MOST_TIMED + len(tables.engines), TIMED)
    row, count = _scan(seconds, values, first, tables, timed)
    return row, timed[:count]


@bare_piece
def _scan(seconds: Floats, values: Floats, first: int, tables: LimitTables, timed: Records) -> tuple[int, int]:
    """As `scan`, but it fills the records of `timed`, and returns how many in their place."""
    engines, count = tables.engines, 0
    for row in range(first, len(seconds)):
        now, has_changed = seconds[row], False
        for index in range(len(engines)):
            engine, timer = engines[index], tables.timers[index]
            ng = values[engine.row, row]
            if engine.low <= ng <= engine.high:
                if engine.ng >= engine.running_ng and now - engine.seen <= READING_S:
                    tables.times[index, engine.rating if engine.ng >= engine.power_ng else 0] += now - engine.seen
                _time_engine(timer, engine, now, ng)
                _follow_engine(engine, now, ng)
                if engine.started or timer.run_down_s != NEVER:
                    _note_timing(timed[count], index, engine, timer)
                    count += 1
            if engine.phase == STARTING and engine.tgt_row >= 0:
                tgt = values[engine.tgt_row, row]
                if engine.tgt_low <= tgt <= engine.tgt_high:
                    engine.start_peak = max(engine.start_peak, tgt)
            engine.rating = 1
        _find_ratings(values, row, engines, tables.ceilings)
        for index in range(len(tables.bands)):
            band = tables.bands[index]
            value = values[band.row, row]
            if band.low <= value <= band.high:
                has_changed |= _follow_band(band, now, band.sign * value, _applies(band, now, engines))
        if has_changed or count >= MOST_TIMED:
            return row, count
    return -1, count


@piece
def _note_timing(timed: Any, place: int, engine: Any, timer: Any) -> None:
    """Fill a record of TIMED with the start or the run-down that an engine has just ended."""
    timed.engine, timed.is_start, timed.ended_s = place, engine.started, engine.seen
    if engine.started:
        timed.duration_s, timed.peak = timer.start_s, engine.start_peak
        engine.started, timer.start_s = 0, NEVER
    else:
        timed.duration_s, timed.peak = timer.run_down_s, NEVER
        timer.run_down_s = NEVER


@piece
def _time_engine(timer: Any, engine: Any, now: float, ng: float) -> None:
    """Time the way between TURNING_NG and running speed, up and down.

    `engine` still holds the sample before this one.
    """
    before, running = engine.ng, engine.running_ng
    if now - engine.seen > TIMING_S:
        timer.rose, timer.fell = NEVER, NEVER
    elif before < TURNING_NG <= ng:
        timer.rose = _crossing(engine, now, ng, TURNING_NG) if ng < TURNING_NG + LEAP_NG else NEVER
        timer.start_s = NEVER
    elif ng < TURNING_NG <= before:
        if timer.fell != NEVER and before < TURNING_NG + LEAP_NG:
            timer.run_down_s = _crossing(engine, now, ng, TURNING_NG) - timer.fell
        timer.rose, timer.fell = NEVER, NEVER
    elif before < running <= ng:
        if timer.rose != NEVER:
            timer.start_s = _crossing(engine, now, ng, running) - timer.rose
        timer.rose, timer.fell = NEVER, NEVER
    elif ng < running <= before:
        timer.fell = _crossing(engine, now, ng, running)


@piece
def _crossing(engine: Any, now: float, ng: float, level: float) -> float:
    """When the speed passed `level`, on a straight line from the sample before."""
    return float(now - (now - engine.seen) * (ng - level) / (ng - engine.ng))


@piece
def _follow_engine(engine: Any, now: float, ng: float) -> None:
    """Move an engine through its phases."""
    gap = now - engine.seen
    engine.mean_ng += (ng - engine.mean_ng) * min(1.0, gap / LAG_S)
    engine.seen, engine.ng = now, ng
    if ng < TURNING_NG or gap > READING_S:
        engine.phase = STOPPED
    if engine.phase == STOPPED and TURNING_NG <= ng < engine.running_ng:
        engine.phase, engine.reached, engine.start_peak = STARTING, NEVER, NEVER
    elif engine.phase != STARTING and ng >= TURNING_NG:
        # A speed that leaps from nothing is a sensor coming back, not a start.
        engine.phase = RUNNING if ng >= engine.running_ng else STOPPING
    elif ng >= engine.running_ng:
        if engine.reached == NEVER:
            engine.reached = now
        if now - engine.reached >= SETTLE_S:
            engine.phase, engine.started = RUNNING, 1

    engine.regime = START if engine.phase == STARTING else OTHER
    if engine.phase == RUNNING and ng >= engine.power_ng:
        engine.regime = POWER
    elif engine.phase == RUNNING and abs(ng - engine.mean_ng) <= STEADY_NG:
        # Every shutdown passes through idle speed with its oil pressure already falling.
        engine.regime = IDLE


@piece
def _find_ratings(values: Floats, row: int, engines: Records, ceilings: Records) -> None:
    """Raise each engine's rating to above the highest one whose ceiling it is over in this row."""
    for index in range(len(ceilings)):
        ceiling = ceilings[index]
        value = values[ceiling.row, row]
        if ceiling.low <= value <= ceiling.high:
            ceiling.over = value > ceiling.value
        if ceiling.over:
            engine = engines[ceiling.engine]
            engine.rating = max(engine.rating, ceiling.rating + 1)


@piece
def _applies(band: Any, now: float, engines: Records) -> bool:
    """Whether any of a band's engines is in a regime, and at a speed, in which its limit holds."""
    if band.first_engine < 0:
        return True
    for index in range(band.first_engine, band.end_engine):
        engine = engines[index]
        if engine.regime & band.regimes and now - engine.seen <= READING_S and band.min_ng <= engine.ng <= band.max_ng:
            return True
    return False


@piece
def _follow_band(band: Any, now: float, value: float, applies: bool) -> bool:
    """Take one sample. True when the band's exceedance has just been raised, or has ended."""
    gap, beyond, raised = now - band.seen, applies and value > band.limit, band.raised
    if band.seen != NEVER and gap > 0 and not 0 < band.spacing <= gap:
        band.spacing = gap
        _raise_if_due(band)  # only now is it known whether a first sample was a reading or a spike
    if band.spacing == 0 and band.run and not beyond:
        return False  # nor is it yet, at a second sample with the same time
    band.seen = now
    if beyond and not band.active:
        band.active, band.onset, band.peak, band.duration = 1, now, value, 0.0
    if not band.active:
        return False
    if gap <= READING_S:
        band.duration += gap * ((band.run > 0) + beyond) / 2  # a crossing is taken to lie halfway between samples
    band.run = band.run + 1 if beyond else 0
    if applies and value > band.limit - NEAR * abs(band.limit):
        band.near = now
    if beyond:
        band.last, band.peak = now, max(band.peak, value)
        _raise_if_due(band)
    elif band.raised != NEVER:
        band.closed = now - band.near >= CLEAR_S
    elif now - band.near >= BREAK_S or now - band.last >= HOVER_S:
        band.active = 0
    return bool(band.raised != raised or band.closed == 1)


@piece
def _raise_if_due(band: Any) -> None:
    """Raise an exceedance once it is no spike, and has lasted longer than its limit allows."""
    if band.raised != NEVER or band.run == 0 or (band.run < band.samples_needed and band.spacing <= FAST_S):
        return
    if band.allowed == 0 or band.duration > band.allowed or band.spacing > READING_S >= band.allowed:
        band.raised = band.last
