"""A small simulated fleet. AC01/2's compressor fails in flight 10; AC02 is healthy."""

from datetime import datetime, timedelta
from functools import cache

from turbotrend.api.simulate import table_of
from turbotrend.sim.fleet import Fault, simulate_aircraft

LEARN, FLIGHTS, FAULTY = 8, 14, 10
TODAY = datetime(2026, 4, 5)
FAULT = Fault("compressor", engine=2, flight=FAULTY, seconds=600, size=1.5)


@cache
def flights(number, *faults, count=24):
    """More of them than the fleet has flown. Fewer are the first of the same."""
    return simulate_aircraft(number, count, list(faults))


def write(folder, logs, aircraft=None):
    paths = [folder / (aircraft or log.tail) / f"{log.name}.parquet" for log in logs]
    for path, log in zip(paths, logs, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        table_of(log).write_parquet(path)
    return paths


def before(log):
    return log.start - timedelta(minutes=5)


def findings(engines):
    """All that should come out the same, however the logs arrived."""
    return {
        engine.id: (engine.alerts, engine.hours, [flight.engines[engine.position] for flight in engine.flights])
        for engine in engines
    }


def line(fleet, engine):
    return next(each for each in fleet.ranked() if each.id == engine)
