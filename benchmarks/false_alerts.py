"""False alerts on healthy simulated fleets, against the budget of one in 1,000 engine-hours.

    python benchmarks/false_alerts.py [--fleets 4] [--flights 100]

Each aircraft learns from 15 flights and is then watched through the months that follow, with their change of season.
Trend and sensor alerts both count, those on the learning flights too. These seeds were not used in tuning.
"""

import argparse
from collections import Counter
from dataclasses import replace

from turbotrend.core.profile import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.fleet import simulate_fleet

FIRST_SEED, AIRCRAFT, LEARN = 300, 24, 15
PROFILE = load_profile("turboshaft")
# Each case: the signals that are kept, and whether the aircraft learn together.
CASES = {
    "Twins, learning together": (lambda signal: True, True),
    "Each twin by itself": (lambda signal: True, False),
    "One engine": (lambda signal: signal.engine != 2, True),
    "One engine, each aircraft by itself": (lambda signal: signal.engine != 2, False),
    "ng, tgt, oat and altitude": (lambda signal: signal.channel in ("ng", "tgt", "oat", "pressure_altitude"), True),
}


def segments(logs, keep):
    kept = (replace(log, values={s: v for s, v in log.values.items() if keep(s)}) for log in logs)
    return [segment for log in kept for segment in digest(log, PROFILE)]


def watch(fleet, keep, together):
    monitors = {tail: Monitor(PROFILE, LEARN) for tail in fleet}
    for group in [monitors] if together else [{tail: monitor} for tail, monitor in monitors.items()]:
        for tail, rest in learn_together(group, {tail: segments(fleet[tail], keep) for tail in group}, PROFILE).items():
            group[tail].watch(rest)
    for view in (monitor.view for monitor in monitors.values()):
        learned, flown = (sum(engine.hours for engine in view.flights[n].engines.values()) for n in (LEARN - 1, -1))
        yield Counter(alerts=len(view.alerts), hours=flown - learned)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fleets", type=int, default=4)
    parser.add_argument("--flights", type=int, default=100)
    options = parser.parse_args()
    totals = {name: Counter() for name in CASES}
    for seed in range(FIRST_SEED, FIRST_SEED + options.fleets):
        fleet = {tail: logs for tail, logs, _ in simulate_fleet([[]] * AIRCRAFT, options.flights, seed)}
        for name, case in CASES.items():
            totals[name] += sum(watch(fleet, *case), Counter())
    print("| Healthy fleets | Engine-hours watched | False alerts | Times the budget |\n|---|---|---|---|")
    for name, total in totals.items():
        share = total["alerts"] * PROFILE.false_alert_hours / total["hours"]
        print(f"| {name} | {total['hours']:,.0f} | {total['alerts']} | {share:.2f} |")
