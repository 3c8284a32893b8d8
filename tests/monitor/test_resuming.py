"""A year's results don't depend on how its rows come, nor on where the monitor was saved and restored."""

import numpy as np

from tests.monitor.aircraft import PROFILE, rows
from tests.monitor.years import LEARN, alerts_in, engines_of, watched, year
from turbotrend.core.maintenance import EventKind
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.year import Fault, MaintenanceJob

FAULTS = (Fault("bleed_leak", 1, 18, repaired=27), Fault("oil_system", 2, 21, growth_s=12_000))
JOBS = (
    MaintenanceJob(EventKind.WASH, 6),
    MaintenanceJob(EventKind.WASH, 33),
    MaintenanceJob(EventKind.ENGINE_CHANGE, 38, 2),
)


def outcome(monitor):
    return alerts_in(monitor), monitor.view.recoveries, [engine.wear for engine in engines_of(monitor)]


def test_an_eventful_year_comes_out_the_same():
    rng, flown = np.random.default_rng(0), year(58, faults=FAULTS, jobs=JOBS, wear=3.0)
    entries = [entry for entry in flown.maintenance if entry.kind is not EventKind.REPAIR]
    whole = watched(flown.logs, entries)
    assert len(alerts_in(whole)) >= 2
    assert {recovery.recorded for recovery in whole.view.recoveries} == {True, False}

    monitor = Monitor(PROFILE, LEARN)
    monitor.schedule(entries, LEARN)
    for log in flown.logs:
        for chunk in np.split(np.arange(len(log.seconds)), np.unique(rng.integers(1, len(log.seconds), 2))):
            monitor.feed(rows(log, chunk))
            if rng.random() < 0.4:
                monitor = Monitor.restore(PROFILE, monitor.save())
    monitor.end_log()
    assert outcome(monitor) == outcome(whole)
