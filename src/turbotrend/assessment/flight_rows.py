"""The trend-monitoring table: a row for each engine and flight, or typed reading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from turbotrend.assessment.results import Engine
from turbotrend.assessment.standard_day import InletAir
from turbotrend.assessment.take_off import take_off_limits
from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.points import CRUISING_KMH
from turbotrend.core.findings import Alert
from turbotrend.core.limits import UNCONFIRMED
from turbotrend.core.mechanical import RUN_DOWN_TIME, START_PEAK, START_TIME
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.wording import listed
from turbotrend.monitor.chart_check import ChartCheck
from turbotrend.monitor.logbook import EngineFlight, Flight

ByChannel = dict[str, float]  # in canonical units; a channel with no figure is left out
DECIMALS = 4
ROUNDING_S = 0.001  # a moment's seconds are rounded to this


@dataclass(frozen=True)
class FlightRow:
    """What can't be given is None or left out, and `notes` says why."""

    engine: str  # such as "AC07/2"
    aircraft: str
    position: int
    serial: str | None  # where a store has it on record
    flight: int  # among the engine's, from 1, as the dashboard counts them
    log: str  # the first, of a flight that spans several
    time: datetime | None  # of its start
    is_reading: bool
    learning: bool
    hours: float | None  # of the engine, at the flight's end: by the hour meter where one is typed
    running_s: float | None
    starts: int | None
    cycles: float | None  # runs above idle; of a reading, the figure that was typed
    cruise_at_s: float | None  # from the log's first row to the steadiest minute
    cruise: ByChannel
    theta: float | None  # at the inlet, in that minute
    delta: float | None
    corrected: ByChannel  # the cruise point, on the standard day
    take_off_at_s: float | None
    take_off: ByChannel
    take_off_limit: ByChannel
    take_off_margin: ByChannel  # the limit less the value
    power_check: str | None  # against the maker's chart: "passed", "failed" or "declined"
    chart_margin: ByChannel
    peak: ByChannel
    start_time_s: float | None
    start_peak: float | None  # of gas temperature, °C
    run_down_time_s: float | None
    deviation: ByChannel  # the flight's mean less the baseline, at equal speed
    deviation_at_power: ByChannel  # of gas temperature
    from_siblings: ByChannel  # the deviation less the siblings' mean
    alerts: str  # that were raised in it, such as "exceedance (tgt)"
    notes: str


def flight_rows(engine: Engine, serials: Sequence[str | None] = ()) -> Iterator[FlightRow]:
    """`serials` has one for each of the engine's flights, where they are known.

    A reading with nothing of this engine at work, such as its sibling's or an oil top-up, has no row.
    """
    raised: dict[str, list[Alert]] = {}
    for alert in engine.alerts:
        raised.setdefault(alert.raised.log, []).append(alert)
    queries: dict[tuple[str, datetime | None, float], list[str]] = {}
    for query in engine.queries:
        queries.setdefault((query.log, query.time, query.seconds), []).append(query.summary)
    queried_checks = set(engine.chart.queried if engine.chart else ())
    firsts = [number for number, flight in enumerate(engine.flights) if not (flight.part and number)]
    for number, end in zip(firsts, [*firsts[1:], len(engine.flights)], strict=False):
        parts = engine.flights[number:end]
        alerts = [alert for part in parts for alert in raised.get(part.log, ()) if _was_raised_in(alert, part)]
        at = parts[0].end(engine.position)
        its_queries = queries.get((at.log, at.time, at.seconds), [])
        if parts[0].is_reading and not (parts[0].engines[engine.position].cruise or alerts or its_queries):
            continue
        serial = serials[number] if serials else None
        yield _row(engine, number, serial, parts, alerts, its_queries, number in queried_checks)


def _row(
    engine: Engine,
    number: int,
    serial: str | None,
    parts: Sequence[Flight],
    alerts: Sequence[Alert],
    queries: Sequence[str],
    is_check_queried: bool,
) -> FlightRow:
    flight, profile = parts[0], engine.profile
    entries = [part.engines[engine.position] for part in parts]
    last_part, is_recorded = entries[-1], not flight.is_reading
    cruise, take_off = (point.values if point else {} for point in (last_part.cruise, last_part.take_off))
    air = InletAir.of(cruise)
    limits = take_off_limits(profile, take_off)
    check = _worst_check(entries)
    outcome, declined = check.outcome(is_check_queried) if check else (None, None)
    timed = {name: value for entry in entries for name, value in entry.timed.items()}
    last_checked = next((entry for entry in reversed(entries) if entry.deviations), last_part)
    notes = [
        *queries,
        *_notes_on_cruise(last_part, air, is_recorded),
        *_notes_on_take_off(last_part, is_recorded, profile),
    ]
    if declined:
        notes.append(f"No margin to the chart{', in part' if check and check.left else ''}: {declined}.")
    if not last_checked.deviations and _is_learning(engine, flight):
        notes.append("No deviations: there is no baseline yet.")
    from_siblings = {name: each.from_siblings for name, each in last_checked.deviations.items()}
    has_hours = is_recorded or flight.has_hour_meter
    running_s = sum(seconds for entry in entries for regime, seconds in entry.regimes if regime >= Regime.IDLE)
    has_speed = is_recorded and any(regime != Regime.UNKNOWN for entry in entries for regime, _ in entry.regimes)
    return FlightRow(
        engine=engine.id,
        aircraft=engine.aircraft,
        position=engine.position,
        serial=serial,
        flight=number + 1,
        log=flight.log,
        time=flight.start,
        is_reading=flight.is_reading,
        learning=engine.position in flight.learning,
        hours=round(last_part.hours if last_part.meter is None else last_part.meter, 3) if has_hours else None,
        running_s=round(running_s, 1) if has_speed else None,
        starts=sum(entry.starts for entry in entries) if has_speed else None,
        cycles=sum(entry.cycles for entry in entries) if has_speed else last_part.typed_cycles,
        cruise_at_s=last_part.cruise.seconds if last_part.cruise and is_recorded else None,
        cruise=dict(cruise),
        theta=air.theta and round(air.theta, 5),
        delta=air.delta and round(air.delta, 5),
        corrected=_corrected(cruise, air, profile),
        take_off_at_s=last_part.take_off.seconds if last_part.take_off else None,
        take_off=dict(take_off),
        take_off_limit={name: limit.value for name, limit in limits.items()},
        take_off_margin={name: round(limit.value - take_off[name], DECIMALS) for name, limit in limits.items()},
        power_check=outcome and outcome.value,
        chart_margin=dict(check.left) if check else {},
        peak={name: round(value, DECIMALS) for name, value in last_part.peaks.items()},
        start_time_s=timed.get(START_TIME),
        start_peak=timed.get(START_PEAK),
        run_down_time_s=timed.get(RUN_DOWN_TIME),
        deviation={name: each.value for name, each in last_checked.deviations.items()},
        deviation_at_power={"tgt": last_checked.at_power.value} if last_checked.at_power else {},
        from_siblings={name: value for name, value in from_siblings.items() if value is not None},
        alerts=", ".join(dict.fromkeys(f"{alert.kind} ({' '.join(alert.channels)})" for alert in alerts)),
        notes=" ".join(notes),
    )


def _was_raised_in(alert: Alert, flight: Flight) -> bool:
    """An exceedance may be raised in the last rows, which make no whole block."""
    raised = alert.raised
    last_s = flight.last_s + (ROUNDING_S if flight.is_reading else BLOCK_S)
    is_within = flight.first_s - ROUNDING_S <= raised.seconds <= last_s
    return is_within and flight.time(raised.seconds) == raised.time


def _is_learning(engine: Engine, flight: Flight) -> bool:
    return engine.position in flight.learning and engine.baseline_from is None


def _corrected(cruise: ByChannel, air: InletAir, profile: Profile) -> ByChannel:
    corrections = {name: correction for name in cruise if (correction := profile.channels[name].correction)}
    found = {name: air.corrected(cruise[name], correction) for name, correction in corrections.items()}
    return {name: round(value, DECIMALS) for name, value in found.items() if value is not None}


def _worst_check(entries: Sequence[EngineFlight]) -> ChartCheck | None:
    """A flight that spans several logs has a check in each. A failed one counts first, then the one with least left."""
    checks = [entry.check for entry in entries if entry.check]
    return min(checks, key=lambda check: (not check.over, not check.left, [*check.left.values()]), default=None)


def _notes_on_cruise(entry: EngineFlight, air: InletAir, is_recorded: bool) -> list[str]:
    if not entry.cruise:
        why = "no two minutes at a steady speed above idle" if is_recorded else "no entry of a running engine"
        return [f"No cruise point: it has {why}."]
    notes = []
    if is_recorded and entry.cruise.values.get("ias", CRUISING_KMH) < CRUISING_KMH:
        notes.append("The cruise point is of a hover or a ground run: nothing steady was faster.")
    if missing := [name for name, ratio in zip(("air temperature", "altitude"), air, strict=True) if not ratio]:
        notes.append(
            f"Not corrected{' in full' if len(missing) == 1 else ''}: it has no usable {listed(missing, 'or')}."
        )
    return notes


def _notes_on_take_off(entry: EngineFlight, is_recorded: bool, profile: Profile) -> list[str]:
    has_chart = profile.power_assurance.chart is not None
    if not entry.take_off:
        why = "it has no time above idle with a usable speed" if is_recorded else "a reading has no take-off"
        return [f"No take-off margin: {why}."] if is_recorded or not has_chart else []
    limits, notes = take_off_limits(profile, entry.take_off.values), []
    labels = {name: profile.channels[name].label for name in ("tgt", "ng") if name not in limits}
    if unusable := [label for name, label in labels.items() if name not in entry.take_off.values]:
        notes.append(f"No take-off margin of {listed(unusable, 'or')}: it has no usable value.")
    if unlimited := [label for name, label in labels.items() if name in entry.take_off.values]:
        lacking = "no limit" if has_chart else "neither a limit nor the maker's chart"
        notes.append(f"No take-off margin of {listed(unlimited, 'or')}: the profile has {lacking}.")
    if not all(limit.confirmed for limit in limits.values()):
        notes.append(f"The take-off limit is {UNCONFIRMED}.")
    return notes
