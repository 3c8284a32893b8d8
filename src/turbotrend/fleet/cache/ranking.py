"""The fleet's list. Each engine's line is written when its aircraft changes, so reading it runs no monitor."""

from dataclasses import dataclass, fields, replace
from datetime import datetime

import numpy as np
from sqlalchemy import select

from turbotrend.assessment.results import Engine, Trend
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Status
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.saving import Codec
from turbotrend.fleet.cache import UNREADABLE
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEngine
from turbotrend.fleet.records.cases import travelling
from turbotrend.fleet.results import Case, Standing
from turbotrend.ingest.sources.files import natural_order

RECENT_FLIGHTS = 40
RECENT_RECOVERIES = 5
_AT_POWER = "tgt at power"  # packed as if it were a channel
_SERIES = [field.name for field in fields(Trend)]


@dataclass(frozen=True)
class Brief:
    engine: Engine  # with no flights, trends or sources
    channels: list[str]  # of the trends, which are packed beside it
    sources: list[tuple[Signal, Source]]


_BRIEF = Codec(Brief, None, UNREADABLE)


def pack(engine: Engine) -> tuple[bytes, bytes]:
    wanted = {"tgt", *(channel for alert in engine.alerts for channel in [*alert.channels[:1], *alert.shifts][:2])}
    trends = {channel: trend for channel, trend in engine.trends.items() if channel in wanted}
    trends |= {_AT_POWER: engine.tgt_at_power} if engine.tgt_at_power else {}
    recent = np.array(
        [[getattr(trend, name)[-RECENT_FLIGHTS:] for name in _SERIES] for trend in trends.values()], "<f8"
    )
    margin = engine.margin and replace(engine.margin, by_flight=engine.margin.by_flight[-RECENT_FLIGHTS:])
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
        usage=None,
        oil=None,
        margin=margin,
        wear=wear,
    )
    return _BRIEF.dump(Brief(light, list(trends), sources)), recent.tobytes()


def ranked(store: Store, today: datetime, aircraft: str | None = None) -> list[Standing]:
    """The gravest first; among equals, those with alerts that nobody has looked at."""
    own = [StoredEngine.aircraft == store.aircraft(aircraft).name] if aircraft else []
    rows, unsettled = store.session.scalars(select(StoredEngine).where(*own)).all(), travelling(store)
    found = []
    for row, brief in zip(rows, _BRIEF.load_all([row.brief for row in rows]), strict=True):
        recent = np.frombuffer(row.recent, "<f8").reshape(len(brief.channels), len(_SERIES), -1 if row.recent else 0)
        trends = {channel: Trend(*series) for channel, series in zip(brief.channels, recent, strict=True)}
        at_power = trends.pop(_AT_POWER, None)
        engine = replace(brief.engine, trends=trends, tgt_at_power=at_power, sources=dict(brief.sources))
        brought = unsettled.get(row.serial or "", [])
        engine, stale = as_of(today, engine, row.last_flight, brought, store.profile)
        deviations = trends["tgt"].deviation.tolist() if "tgt" in trends else []
        found.append(
            Standing(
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
                hours_left=engine.margin.forecast.hours if engine.margin else None,
                open_alerts=len(engine.alerts) + len(brought),
                unreviewed=row.unreviewed + sum(not case.reviews for case in brought),
                recent=[value if value == value else None for value in deviations],
                stale=stale,
                engine=engine,
            )
        )
    return sorted(found, key=lambda e: (-e.status.rank, not e.unreviewed, natural_order(e.aircraft), e.position))


def as_of(
    today: datetime, engine: Engine, last_flight: datetime, brought: list[Case], profile: Profile
) -> tuple[Engine, bool]:
    """The engine with what its own monitor can't know, and whether it is stale.

    An alert that it `brought` from its last position still counts, since its new baseline takes that fault for normal.
    """
    days = (today - last_flight).total_seconds() / 86_400
    if stale := days > profile.stale_days:
        said = f"No usable data for {days:.0f} days, since {last_flight:%Y-%m-%d}."
        if engine.status.rank > Status.UNCHECKED.rank:
            engine = replace(engine, not_checked=[said, *engine.not_checked])
        else:
            engine = replace(engine, status=Status.UNCHECKED, headline=said)
    if days < -1:
        said = f"Its last flight is dated {last_flight:%Y-%m-%d}, so it can't go stale: check the recorder's clock."
        engine = replace(engine, not_checked=[*engine.not_checked, said])
    for case in brought:
        said = f"It came from {case.engine} with alert {case.id}, which nobody has settled. {case.alert.summary}"
        engine = replace(engine, notes=[*engine.notes, said])
        if case.alert.status.rank > engine.status.rank:
            engine = replace(engine, status=case.alert.status, headline=said)
    return engine, stale
