"""How fast the simulator runs, in memory and on every core.

python benchmarks/simulator.py [--hours N]
"""

import argparse
import time

from turbotrend.sim.fleet import plan_faults, simulate_aircraft, simulate_fleet

HOURS_AN_AIRCRAFT = 2 * 32 * 3000 / 3600


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, default=10_000, help="engine-hours to simulate")
    plan = plan_faults(max(1, round(parser.parse_args().hours / HOURS_AN_AIRCRAFT)))

    start = time.perf_counter()
    simulate_aircraft(flights=1)
    print(f"First flight, with any compilation: {time.perf_counter() - start:.1f} s")

    start, cpu = time.perf_counter(), time.process_time()
    hours = sum(2 * len(log.seconds) for aircraft in simulate_fleet(plan) for log in aircraft.logs) / 3600
    print(f"{hours:,.0f} engine-hours: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
