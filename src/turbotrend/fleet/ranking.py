"""The fleet's list. Each engine's line is written when its aircraft changes, so reading it runs no monitor."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import select

from turbotrend.core.channels import Signal
from turbotrend.core.findings import Status
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.expert import states
from turbotrend.expert.states_record import Tally
from turbotrend.fleet import saving
from turbotrend.fleet.results import Standing
from turbotrend.fleet.store import Store
from turbotrend.fleet.tables import Review, StoredEngine, Verdict
from turbotrend.ingest.files import natural_order
from turbotrend.monitor.results import Engine, Trend

RECENT_FLIGHTS = 40
_SERIES = [field.name for field in fields(Trend)]


@dataclass(frozen=True)
class Brief:
    engine: Engine  # with no flights, trends or sources
    channels: list[str]  # of the trends, which are packed beside it
    sources: list[tuple[Signal, Source]]


def pack(engine: Engine) -> tuple[bytes, bytes]:
    wanted = {"tgt", *(channel for alert in engine.alerts for channel in [*alert.channels[:1], *alert.shifts][:2])}
    trends = {channel: trend for channel, trend in engine.trends.items() if channel in wanted}
    recent = np.array(
        [[getattr(trend, name)[-RECENT_FLIGHTS:] for name in _SERIES] for trend in trends.values()], "<f8"
    )
    margin = engine.margin and replace(engine.margin, by_flight=engine.margin.by_flight[-RECENT_FLIGHTS:])
    sources = [
        (signal, source) for signal, source in engine.sources.items() if signal.engine in (engine.position, None)
    ]
    light = replace(engine, flights=[], trends={}, regimes=[], sources={}, usage=None, oil=None, margin=margin)
    return saving.dump(Brief, Brief(light, list(trends), sources)), recent.tobytes()


def ranked(store: Store, today: datetime) -> list[Standing]:
    """The gravest first; among equals, those with alerts that nobody has looked at."""
    rows = store.session.scalars(select(StoredEngine)).all()
    found = []
    for row, brief in zip(rows, saving.load_all(Brief, [row.brief for row in rows]), strict=True):
        recent = np.frombuffer(row.recent, "<f8").reshape(len(brief.channels), len(_SERIES), -1 if row.recent else 0)
        trends = {channel: Trend(*series) for channel, series in zip(brief.channels, recent, strict=True)}
        engine = replace(brief.engine, trends=trends, sources=dict(brief.sources))
        engine, stale = aged(engine, row.last_flight, today, store.profile)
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
                open_alerts=len(engine.alerts),
                unreviewed=row.unreviewed,
                recent=[value if value == value else None for value in deviations],
                stale=stale,
                engine=engine,
            )
        )
    return sorted(found, key=lambda e: (-e.status.rank, not e.unreviewed, natural_order(e.aircraft), e.position))


def aged(engine: Engine, last_flight: datetime, today: datetime, profile: Profile) -> tuple[Engine, bool]:
    """The engine as of today, and whether it is stale. An alert still outranks that."""
    days = (today - last_flight).total_seconds() / 86_400
    if days <= profile.stale_days:
        return engine, False
    said = f"No usable data for {days:.0f} days, since {last_flight:%Y-%m-%d}."
    if engine.status.rank > Status.UNCHECKED.rank:
        return replace(engine, not_checked=[said, *engine.not_checked]), True
    return replace(engine, status=Status.UNCHECKED, headline=said), True


def outlook(store: Store, hours: int) -> states.Outlook:
    """One Markov chain from all the engines, their reviews and their maintenance."""
    states.check_horizon(hours)
    tallies = [Tally(), *saving.load_all(Tally, list(store.session.scalars(select(StoredEngine.tally))))]
    sums: list[Any] = [sum(getattr(tally, field.name) for tally in tallies) for field in fields(Tally)]
    decided = select(Review.id).where(Review.verdict.in_((Verdict.CONFIRMED, Verdict.DISMISSED))).limit(1)
    if not hasattr(states, "estimate"):
        return states.outlook([], hours)
    return states.estimate(Tally(*sums), store.session.scalar(decided) is not None, hours)
