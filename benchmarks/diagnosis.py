"""How often the monitor's alerts name the true cause, and whether their probabilities mean what they say.

    python benchmarks/diagnosis.py [--fleets N] [--seed N] [--shared FOLDER]

Seeds below 100 were used to set the knowledge base's frequencies; the default is not one of them.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from turbotrend.api.analyze import analyze
from turbotrend.assessment.standing import standing
from turbotrend.core.findings import Cause, Evidence, Kind
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.faults import CAUSES, FORMS
from turbotrend.sim.fleet import Fault, simulate_fleet

PROFILE = load_profile("turboshaft")
FLIGHTS, LEARN = 22, 15
RECORDERS = {
    "all channels, two engines": lambda signal: True,
    "engine 1 alone": lambda signal: signal.engine != 2,
    "no torque or p3": lambda signal: signal.channel not in ("torque", "p3"),
    "only ng, tgt and the air": lambda signal: signal.channel in ("ng", "tgt", "oat", "pressure_altitude"),
}
FULL = next(iter(RECORDERS))


class Case(NamedTuple):
    recorder: str
    truth: str
    raised: list[Cause]  # when the alert was raised
    causes: list[Cause]  # at the end of the logs
    evidence: Evidence


def plan(rng):
    """Two aircraft for each cause, with a fault on engine 1 from half the typical size up."""
    faults = []
    for cause in CAUSES:
        for growth_s in (600, 15_000):
            size = rng.uniform(0.5, 1.3) * (1 if cause in FORMS else rng.choice([-1, 1]))
            faults.append([Fault(cause, 1, LEARN + 1, rng.uniform(600, 1500), growth_s, size, rng.random())])
    return faults


def simulated_cases(seed):
    fleet = list(simulate_fleet(plan(np.random.default_rng(seed)), FLIGHTS, seed))
    for recorder, records in RECORDERS.items():
        segments = {
            tail: [
                segment
                for log in logs
                for segment in digest(replace(log, values={s: v for s, v in log.values.items() if records(s)}), PROFILE)
            ]
            for tail, logs, _ in fleet
        }
        monitors = {tail: Monitor(PROFILE, LEARN) for tail in segments}
        for tail, rest in learn_together(monitors, segments, PROFILE).items():
            monitors[tail].watch(rest)
        for tail, logs, (fault,) in fleet:
            view, onset = monitors[tail].view, (logs[fault.flight].name, fault.seconds)
            final = {
                (alert.engine, alert.raised): alert for one in standing(tail, view, PROFILE) for alert in one.alerts
            }
            for alert_id, alert in view.alerts.items():
                evidence = view.evidence(alert_id)
                if evidence and alert.engine == 1 and (alert.raised.log, alert.raised.seconds) >= onset:
                    yield Case(recorder, fault.cause, alert.causes, final[1, alert.raised].causes, evidence)
                    break


def rank(truth, causes):
    names = [cause.name for cause in causes]
    return names.index(truth) if truth in names else len(CAUSES)


def share(flags):
    flags = list(flags)
    return f"{100 * np.mean(flags):.0f} %" if flags else "-"


def table(*rows):
    print(
        "", *("| " + " | ".join(map(str, row)) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])), sep="\n"
    )


def accuracy(cases):
    rows = []
    for recorder in RECORDERS:
        own = [case for case in cases if case.recorder == recorder]
        early, late = ([rank(case.truth, getattr(case, when)) for case in own] for when in ("raised", "causes"))
        rows.append([recorder, len(own), *(share(r < top for r in ranks) for ranks in (early, late) for top in (1, 2))])
    table(["Recorded", "Alerts", "First, when raised", "In top two", "First, at the end", "In top two"], *rows)


def calibration(cases):
    claims = np.array(
        [
            (cause.probability, cause.name == case.truth)
            for case in cases
            for cause in case.raised + case.causes
            if cause.name != "unknown"
        ]
    )
    rows = []
    for low, high in pairwise([0.1, 0.3, 0.5, 0.7, 0.9, 1.001]):
        given, right = claims[(claims[:, 0] >= low) & (claims[:, 0] < high)].T
        rows.append([f"{100 * low:.0f}–{100 * high:.0f} %", len(given), share(given), share(right)])
    table(["Probability given", "Causes", "Mean given", "Right"], *rows)


def left_out(cases):
    named = defaultdict(list)
    for case in cases:
        if case.recorder == FULL:
            without = PROFILE.model_copy(update={"without": [case.truth]})
            named[case.truth].append((case.causes[0].name, diagnose(case.evidence, without).causes[0].name))
    named["all"] = [pair for pairs in named.values() for pair in pairs]
    rows = []
    for truth, pairs in named.items():
        others = Counter(name for _, name in pairs if name != "unknown").most_common(1)
        right = share(name == truth for name, _ in pairs) if truth != "all" else ""
        unknown = share(name == "unknown" for _, name in pairs)
        rows.append([truth, len(pairs), right, unknown, others[0][0] if others and truth != "all" else ""])
    table(["Fault", "Alerts", "First", "`unknown` when left out", "Else mostly"], *rows)


def reference(folder):
    truth = json.loads((folder / "truth.json").read_text())
    engines = {engine.id: engine for engine in analyze(folder / "logs", learn=truth["learn"]).engines}
    ranks = []
    print()
    for name, fault in truth["faults"].items():
        after = (
            alert
            for alert in engines[name].alerts
            if alert.kind is Kind.TREND
            and (Path(alert.raised.log).stem, alert.raised.seconds) >= (fault["log"], fault["seconds"])
        )
        causes = next((alert.causes for alert in after), [])
        ranks.append(rank(fault["cause"], causes))
        if ranks[-1]:
            print(f"{name}, {fault['cause']}:", ", ".join(f"{one.name} {one.probability:.2f}" for one in causes[:3]))
    print(
        f"Reference fleet: first for {ranks.count(0)} of {len(ranks)}, in the top two for {sum(r < 2 for r in ranks)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fleets", type=int, default=8)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    options = parser.parse_args()

    cases = [case for fleet in range(options.fleets) for case in simulated_cases(options.seed + fleet)]
    accuracy(cases)
    calibration(cases)
    left_out(cases)

    full = [case.evidence for case in cases if case.recorder == FULL]
    for _ in range(2):  # the first pass works out the signatures
        seconds = []
        for evidence in full:
            start = time.process_time()
            diagnose(evidence, PROFILE)
            seconds.append(time.process_time() - start)
    print(f"\nOne diagnosis: {1000 * np.median(seconds):.1f} ms at the median, {1000 * max(seconds):.1f} ms at most")

    if (folder := options.shared / "data/reference_fleet").is_dir():
        reference(folder)


if __name__ == "__main__":
    main()
