"""False alerts on sound simulated fleets that wear, against the budget of one in 1,000 engine-hours.

    python benchmarks/false_alerts.py [--fleets 3] [--method default|paper]

Each aircraft learns from 15 flights and is then watched for the rest of a year, through its seasons, washes and engine
changes. Trend and sensor alerts both count, those on the learning flights too. These seeds were not used in tuning.
"""

import argparse
from collections import Counter
from dataclasses import replace

from turbotrend.core.findings import Kind
from turbotrend.core.profile import MonitorMethod
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.year import simulate_aircraft_year

FIRST_SEED, AIRCRAFT, LEARN = 300, 12, 15
PROFILE = load_profile("turboshaft")
# Each case: the signals that are kept, and whether the aircraft learn together.
CASES = {
    "Twins, learning together": (lambda signal: True, True),
    "Each twin by itself": (lambda signal: True, False),
    "One engine": (lambda signal: signal.engine != 2, True),
    "ng, tgt, oat and altitude": (lambda signal: signal.channel in ("ng", "tgt", "oat", "pressure_altitude"), True),
}


def segments(logs, keep):
    kept = (replace(log, values={s: v for s, v in log.values.items() if keep(s)}) for log in logs)
    return [segment for log in kept for segment in digest(log, PROFILE)]


def watch(fleet, keep, together, profile):
    monitors = {tail: Monitor(profile, LEARN) for tail in fleet}
    for tail, year in fleet.items():
        engines = {signal.engine for signal in year.logs[0].values if keep(signal)}
        monitors[tail].schedule([entry for entry in year.maintenance if entry.position in {None, *engines}])
    for group in [monitors] if together else [{tail: monitor} for tail, monitor in monitors.items()]:
        flown = {tail: segments(fleet[tail].logs, keep) for tail in group}
        for tail, rest in learn_together(group, flown, profile).items():
            group[tail].watch(rest)
    for view in (monitor.view for monitor in monitors.values()):
        runs = [run for f in view.flights for engine, run in f.engines.items() if engine not in f.learning]
        alerts = [alert for alert in view.alerts_now().values() if alert.kind in (Kind.TREND, Kind.SENSOR)]
        yield Counter(alerts=len(alerts), hours=sum(run.hours - run.first_hours for run in runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fleets", type=int, default=3)
    parser.add_argument("--method", type=MonitorMethod, choices=list(MonitorMethod))
    options = parser.parse_args()
    totals = {name: Counter() for name in CASES}
    for seed in range(FIRST_SEED, FIRST_SEED + options.fleets):
        years = (simulate_aircraft_year(number, seed=seed, faults=()) for number in range(1, AIRCRAFT + 1))
        fleet = {year.tail: year for year in years}
        for name, case in CASES.items():
            totals[name] += sum(watch(fleet, *case, PROFILE.with_method(options.method)), Counter())
    print("| Sound fleets | Engine-hours watched | False alerts | Times the budget |\n|---|---|---|---|")
    for name, total in totals.items():
        share = total["alerts"] * PROFILE.false_alert_hours / total["hours"]
        print(f"| {name} | {total['hours']:,.0f} | {total['alerts']} | {share:.2f} |")
