"""How often the comparison of engines that are still learning speaks: on sound simulated fleets, and of a hot engine.

python benchmarks/first_flight.py [FIRST_SEED] [FLEETS]
"""

import sys
from dataclasses import replace

import numpy as np

from turbotrend.api.analyze import analyze
from turbotrend.assessment.comparison import Peers
from turbotrend.assessment.standing import standing
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.sheet import simulate_sheet
from turbotrend.sim.year import simulate_aircraft_year

AIRCRAFT = 10
HOTTER = (40, 60, 80)  # °C
PROFILE = load_profile("turboshaft")


def recorded(seed, flights):
    engines = []
    for number in range(1, AIRCRAFT + 1):
        monitor = Monitor(PROFILE)
        for log in simulate_aircraft_year(number, flights, seed, faults=[]).logs:
            monitor.watch(digest(log, PROFILE))
        engines += standing(f"AC{number}", monitor.view, PROFILE)
    return engines


def typed(seed, checks, engines):
    """Each aircraft's sheet begins at another stage of its wear."""
    sheets = [simulate_sheet(number, 30 * number, seed, engines=engines) for number in range(1, AIRCRAFT + 1)]
    return analyze([sheet.table.tail(checks) for sheet in sheets]).engines


def hotter(engine, degrees):
    points = [replace(p, values=p.values | {"tgt": p.values["tgt"] + degrees}) for p in engine.cruise.points]
    return replace(engine, cruise=replace(engine.cruise, points=points))


def remarks(engine, fleet):
    others = [each for each in fleet if each.id != engine.id]
    found = Peers([engine, *others]).compared(engine).comparison
    return found.remarks if found else []


def report(name, fleets):
    engines = [(engine, fleet) for fleet in fleets for engine in fleet]
    spoken = sum(bool(remarks(*each)) for each in engines)
    found = [np.mean([bool(remarks(hotter(engine, rise), fleet)) for engine, fleet in engines]) for rise in HOTTER]
    shares = ", ".join(f"{share:.0%} of those {rise} °C hotter" for rise, share in zip(HOTTER, found, strict=True))
    print(f"{name}: a remark on {spoken} of {len(engines)} sound engines; on {shares}", flush=True)


if __name__ == "__main__":
    first, count = map(int, [*sys.argv[1:], *("100", "20")[len(sys.argv) - 1 :]])
    seeds = range(first, first + count)
    report("Twins, one flight", [recorded(seed, 1) for seed in seeds])
    report("Twins, five flights", [recorded(seed, 5) for seed in seeds])
    report("Twins, one reading", [typed(seed, 1, 2) for seed in seeds])
    report("Singles, one reading", [typed(seed, 1, 1) for seed in seeds])
    report("Singles, five readings", [typed(seed, 5, 1) for seed in seeds])
