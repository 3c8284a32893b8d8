"""Typed readings, under the names and in the units that they were entered with."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np

from turbotrend.core.gauge import Gauge
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog
from turbotrend.fleet.results import TypedReading, TypedValue

TYPED_APART_S = 60.0  # rows that are mostly closer than this are a recorder's
DECIMALS = 8  # more than anyone types, and fewer than a change of units and back leaves exact


def typed_readings(store: Store, stored: StoredLog, position: int) -> Iterator[TypedReading]:
    """One engine's, in time order. A recorder's log has none."""
    profile = store.profile_of(stored.aircraft)
    log = store.files.read_log(stored.samples, profile)
    gaps = np.diff(np.unique(log.seconds))
    if gaps.size and np.median(gaps) < TYPED_APART_S:
        return
    own = [signal for signal in log.values if signal.engine in (position, None)]
    gauges = {signal: Gauge.of(signal.channel, position, log.sources, profile) for signal in own}
    names = {signal: log.sources[signal].header if signal in log.sources else signal.channel for signal in own}
    for row, seconds in enumerate(log.seconds.tolist()):
        given = {s: gauges[s].value(log.values[s].item(row)) for s in own if not np.isnan(log.values[s][row])}
        if any(signal.engine for signal in given):
            values = [TypedValue(names[s], round(value, DECIMALS), gauges[s].unit) for s, value in given.items()]
            yield TypedReading(log.start and log.start + timedelta(seconds=seconds), values, stored.id, stored.removed)
