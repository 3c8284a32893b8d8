"""The fleet's list. Each engine's line is written when its aircraft changes, so reading it runs no monitor."""

import math
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import cast

import numpy as np
from sqlalchemy import select

from turbotrend.assessment import standing
from turbotrend.assessment.results import Engine, Trend, rank
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.saving import Codec
from turbotrend.fleet.db.damage import DamagedCacheError
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEngine
from turbotrend.fleet.records.cases import unsettled_at_removal
from turbotrend.fleet.results import Case, Standing

RECENT_FLIGHTS = 40
RECENT_RECOVERIES = RECENT_ENDED = 5
_AT_POWER = "tgt at power"  # packed as if it were a channel
_SERIES = [field.name for field in fields(Trend) if field.type is Floats]


@dataclass(frozen=True)
class PackedEngine:
    engine: Engine  # with no flights, trends, sources or profile
    channels: list[str]  # of the trends, which are packed beside it
    sources: list[tuple[Signal, Source]]


_PACKED_ENGINE = Codec(PackedEngine, None, DamagedCacheError)


def pack(engine: Engine) -> tuple[bytes, bytes]:
    """What the fleet's list needs of an engine: its JSON without its history, and the ends of its main trends."""
    engine = _with_recent_alerts(engine)
    wanted = {"tgt"}
    for alert in engine.open_alerts:  # the list may draw the trend of either of its two leading channels
        wanted.update([*alert.channels[:1], *alert.shifts][:2])
    trends = {channel: trend for channel, trend in engine.trends.items() if channel in wanted}
    trends |= {_AT_POWER: engine.tgt_at_power} if engine.tgt_at_power else {}
    recent = np.array(
        [[getattr(trend, name)[-RECENT_FLIGHTS:] for name in _SERIES] for trend in trends.values()], "<f8"
    )
    own = engine.baseline_margin
    margin = replace(own, by_flight=own.by_flight[-RECENT_FLIGHTS:]) if own else engine.margin
    wear = engine.wear and replace(engine.wear, recoveries=engine.wear.recoveries[-RECENT_RECOVERIES:])
    sources = [
        (signal, source) for signal, source in engine.sources.items() if signal.engine in (engine.position, None)
    ]
    light = replace(
        engine,
        flights=[],
        trends={},
        tgt_at_power=None,
        regimes=[],
        sources={},
        profile=cast(Profile, None),
        usage=None,
        oil=None,
        mechanical=[replace(series, points=[]) for series in engine.mechanical if not series.recorded],
        margin=margin,
        chart=engine.chart and replace(engine.chart, series={}, queried=[]),
        wear=wear,
    )
    return _PACKED_ENGINE.dump(PackedEngine(light, list(trends), sources)), recent.tobytes()


def _with_recent_alerts(engine: Engine) -> Engine:
    """Keep only an engine's open alerts and, for the morning brief, those that ended last."""
    ends = {place: alert.ended.hours for place, alert in enumerate(engine.alerts) if alert.ended}
    kept = sorted({*engine.open_places, *sorted(ends, key=ends.__getitem__)[-RECENT_ENDED:]})
    new_place = {place: new for new, place in enumerate(kept)}
    return replace(
        engine,
        alerts=[engine.alerts[place] for place in kept],
        open_places=[new_place[place] for place in engine.open_places],
        unreviewed_places=[new_place[place] for place in engine.unreviewed_places],
    )


def ranked(store: Store, today: datetime, aircraft: str | None = None) -> list[Standing]:
    own = [StoredEngine.aircraft == store.aircraft(aircraft).name] if aircraft else []
    rows, unsettled = store.session.scalars(select(StoredEngine).where(*own)).all(), unsettled_at_removal(store)
    found = {}
    for row, brief in zip(rows, _PACKED_ENGINE.load_all([row.brief for row in rows]), strict=True):
        recent = np.frombuffer(row.recent, "<f8").reshape(len(brief.channels), len(_SERIES), -1 if row.recent else 0)
        trends = {channel: Trend(*series) for channel, series in zip(brief.channels, recent, strict=True)}
        at_power = trends.pop(_AT_POWER, None)
        engine = replace(
            brief.engine,
            trends=trends,
            tgt_at_power=at_power,
            sources=dict(brief.sources),
            profile=store.profile_of(row.aircraft),
        )
        brought = unsettled.get(row.serial or "", [])
        engine = as_of(today, engine, row.last_flight, brought)
        deviations = trends["tgt"].deviation.tolist() if "tgt" in trends else []
        found[engine.id] = Standing(
            id=engine.id,
            aircraft=engine.aircraft,
            position=engine.position,
            serial=row.serial,
            status=engine.status,
            headline=engine.headline,
            hours=engine.hours,
            last_flight=row.last_flight,
            margin=engine.margin.margin if engine.margin else None,
            wear=engine.wear.tgt_at_power if engine.wear else None,
            wash_gain=engine.wear.wash_gain if engine.wear else None,
            hours_left=engine.baseline_margin.forecast.hours if engine.baseline_margin else None,
            open_alerts=len(engine.open_places) + len(brought),
            unreviewed=row.unreviewed + sum(not case.reviews for case in brought),
            recent=[None if math.isnan(value) else value for value in deviations],
            stale=engine.stale,
            engine=engine,
        )
    return [found[engine.id] for engine in rank(line.engine for line in found.values())]


def as_of(today: datetime, engine: Engine, last_flight: datetime, brought: list[Case]) -> Engine:
    """How an engine stands today. `brought` are the alerts that were unsettled when it left its last position."""
    unsettled = [AlertOnRecord(case.alert, case.id, came_from=case.engine) for case in brought]
    return standing.as_of(today, engine, last_flight, unsettled, engine.profile)
