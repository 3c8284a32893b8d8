"""Does the false-alarm rate hold, whatever the noise, the budget and the learning sample? And how fast is the test?

python benchmarks/trend_alarms.py [--long] [--method NAME] [--only noises|budgets|short|given|speed]
"""

import argparse
import time

import numpy as np
import polars as pl
from river import drift
from trend_trials import false_alarms, finder, print_row

from turbotrend.api.trend import trend
from turbotrend.detect.detector import Detector
from turbotrend.detect.registry import DEFAULT_METHOD
from turbotrend.detect.synthetic import AWKWARD, COMMON, EFFECTS, plant_conditions, plant_like

# Rows learned from, budget, and rows watched.
SAMPLES = [(5000, 5000, 20_000), (500, 5000, 10_000), (100, 1000, 2000), (30, 1000, 2000)]


def noises(method, random, scale):
    print("\nFalse alarms over those asked for, by rows learned from and budget")
    print_row("SeriesNoise", *(f"{learn:,}; {budget:,}" for learn, budget, _ in SAMPLES))
    for name, noise in (COMMON | AWKWARD).items():
        rates = [false_alarms(method, noise, random, 300 * scale, watch, *sample) for *sample, watch in SAMPLES]
        print_row(name, *(f"{rate:.2f}" for rate in rates))


def budgets(method, random, scale):
    print("\nFalse alarms over those asked for, on white noise, by budget")
    asked = (10, 100, 10_000, 1_000_000)
    print_row("Rows learned from", *(f"{budget:,}" for budget in asked))
    for learn in (10, 50, 500, 50_000):
        series = (100 if learn > 500 else 2000) * scale
        trials = ((series, max(200 * budget // series, 1000), learn, budget) for budget in asked)
        print_row(f"{learn:,}", *(f"{false_alarms(method, COMMON['white'], random, *trial):.2f}" for trial in trials))


def short(method, random, scale):
    print("\nMedian delay in rows, on white noise and on AR(1) 0.9, by rows learned from and budget")
    print_row("Trend", *(f"{learn:,}; {budget:,}" for learn, budget, _ in SAMPLES))
    rows = np.arange(1, 2001)

    def delay(noise, course, learn, budget):
        series = COMMON[noise](random, learn + len(course))
        series[learn:] += course * (1 if noise == "white" else (1 - 0.9**2) ** -0.5)
        return next(iter(finder(method)(series, learn, budget)), np.inf) + 1

    for noise in ("white", "AR(1) 0.9"):
        for name, course in {"0.01 σ a row": 0.01 * rows, "0.1 σ a row": 0.1 * rows[:500]}.items():
            delays = [[delay(noise, course, *sample) for _ in range(100 * scale)] for *sample, _ in SAMPLES]
            print_row(f"{noise}, {name}", *(f"{median:.0f}" for median in np.median(delays, axis=1)))


def given(method, random, scale):
    print("\nA year of a plant's hourly rows, with air and load given, at one false alarm in 10,000")
    print_row("Effect, noise", "Rows learned from", "Tested", "False alarms over those asked for", "Delay", "If steady")
    year, names = 8760, ["air", "pressure", "load"]
    cases = [(name, "white", learn) for name in EFFECTS for learn in (2000, year)] + [
        ("curved", "plant_like", 2 * year)
    ]
    for name, kind, learn in cases:
        found, tested, delays = 0, [], []
        for _ in range(40 * scale):
            conditions = plant_conditions(random, learn + year)
            noise = (plant_like if kind == "plant_like" else COMMON[kind])(random, learn + year)
            healthy, step = EFFECTS[name](*conditions.T) + noise, 1.5 * (np.arange(learn + year) >= learn)
            rows = pl.DataFrame(conditions, names, orient="row").with_columns(healthy=healthy, worn=healthy - step)
            result = trend(rows, learn=learn, method=method, given=names)
            steady = trend(pl.DataFrame({"worn": noise - step}), learn=learn, method=method)
            found += sum(alarm.column == "healthy" for alarm in result.alarms)
            tested.append(result.columns[0].watched)
            delays.append([first_alarm(each) - learn + 1 for each in (result, steady)])
        figures = f"{np.mean(tested) / year:.0%}", f"{10_000 * found / sum(tested):.2f}"
        print_row(f"{name}, {kind}", f"{learn:,}", *figures, *(f"{median:.0f}" for median in np.median(delays, axis=0)))


def first_alarm(result):
    return next((alarm.index for alarm in result.alarms if alarm.column == "worn"), np.inf)


def speed(method, random, scale):
    series = random.normal(size=1_000_000)
    values = series[:200_000].tolist()

    def learned():
        return Detector.learn(series[:5000], method, 5000)

    def singly(update):
        for value in values:
            update(value)

    ours, theirs = learned(), drift.PageHinkley()
    jobs = {
        "river PageHinkley": (lambda: singly(theirs.update), len(values)),
        f"{method}, update": (lambda: singly(ours.update), len(values)),
        f"{method}, update_many": (lambda: ours.update_many(series), len(series)),
        "learning": (learned, 1),
    }
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(7 * scale):
        for name, (job, samples) in jobs.items():
            began = time.process_time()
            job()
            best[name] = min(best[name], (time.process_time() - began) / samples)
    print(f"\nLearning from 5,000 rows, with calibration: {1000 * best.pop('learning'):.1f} ms")
    print_row("Detector", "Million samples a second", "Times river")
    for name, seconds in best.items():
        print_row(name, f"{1e-6 / seconds:.1f}", f"{best['river PageHinkley'] / seconds:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (noises, budgets, short, given, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="five times as many series")
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=2022)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.method, np.random.default_rng(arguments.seed), 5 if arguments.long else 1)
