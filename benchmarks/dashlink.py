"""Alerts on real flights: those of one airliner, as NASA's DASHlink publishes them.

    python benchmarks/dashlink.py Tail_666_1.zip Tail_666_2.zip

Give it zips or folders of .mat files from DASHlink's "Sample Flight Data". The flights have no fault labels, so an
alert may be true: the count is an upper bound on the false ones. Hours count from the end of the learning flights.
"""

import argparse
from collections import Counter
from pathlib import Path

from turbotrend.api.analyze import analyze
from turbotrend.core.findings import Kind
from turbotrend.core.wording import when


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--learn", type=int, help="how many of the first logs are healthy; by default, as in analyze")
    given = parser.parse_args()
    analysis = analyze(given.paths, learn=given.learn, profile="turbofan")

    outcomes = Counter(file.outcome for file in analysis.files)
    print("Files:", ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()) or "none")
    for reason, count in Counter(file.reason for file in analysis.files if file.outcome == "refused").most_common(5):
        print(f"  {count:,} refused: {reason}")

    print(f"\n| Engine | Flights | Hours watched | {' | '.join(Kind)} | Status |\n|{'---|' * (4 + len(Kind))}")
    in_all, hours = Counter(), 0.0
    for engine in analysis.engines:
        watched = engine.position_hours - engine.baseline_from.hours if engine.baseline_from else 0.0
        counts = Counter(alert.kind for alert in engine.alerts)
        in_all, hours = in_all + counts, hours + watched
        by_kind = " | ".join(str(counts[kind]) for kind in Kind)
        print(f"| {engine.id} | {len(engine.flights):,} | {watched:,.0f} | {by_kind} | {engine.status} |")

    if hours:
        print(f"\n{1000 * in_all[Kind.TREND] / hours:.1f} trend alerts in 1,000 engine hours, over {hours:,.0f} hours.")
    else:
        print("\nNo flight was watched for trends: there are too few to learn a baseline and go on.")
    for engine in analysis.engines:
        for alert in engine.alerts:
            print(f"{engine.id}, {when(alert.raised)}, {alert.kind}: {alert.summary}")


if __name__ == "__main__":
    main()
