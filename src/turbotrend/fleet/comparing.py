"""Engines that are still learning are compared when they are read, since any aircraft's new log may change that."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from turbotrend.assessment.comparison import Peers, is_compared
from turbotrend.assessment.results import Engine
from turbotrend.fleet.cache import ranking
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.results import Standing


def compared(store: Store, engines: Sequence[Engine], today: datetime) -> list[Engine]:
    """The engines, each compared with the fleet's others if it is learning. Only then is the fleet read."""
    if not any(map(is_compared, engines)):
        return list(engines)
    return list(map(Peers(line.engine for line in ranking.ranked(store, today)).compared, engines))


def ranked(store: Store, today: datetime, aircraft: str | None) -> list[Standing]:
    """The fleet's list, with its comparisons."""
    lines = ranking.ranked(store, today, aircraft)
    own = [line.engine for line in lines]
    engines = compared(store, own, today) if aircraft else map(Peers(own).compared, own)
    return [
        replace(line, engine=engine) if engine.comparison else line for line, engine in zip(lines, engines, strict=True)
    ]
