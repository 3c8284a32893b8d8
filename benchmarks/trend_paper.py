"""The 2022 paper's comparison of all methods and trainers, at equal false-alarm rates, with river beside them.

python benchmarks/trend_paper.py [--long] [--only records|delays|trainers]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from trend_trials import RIVER, false_alarms, mean_delay, print_row

from turbotrend.detect.detector import Detector
from turbotrend.detect.method import loops
from turbotrend.detect.noise import SeriesNoise
from turbotrend.detect.registry import DEFAULT_METHOD, METHODS, find_method
from turbotrend.detect.synthetic import COMMON
from turbotrend.networks.jordan import training
from turbotrend.networks.jordan.trainers import TRAINERS, untrained

RECORDS, RECORD_BUDGET = 20_000, 1_000_000
HEADLINE = (DEFAULT_METHOD, "jordan")
FILTERS = ("kalman", "polynomial")  # these estimate the slope themselves, as the networks do
SLOPES = (0.001, 0.01, 0.1, 1)
ORDERED = [*HEADLINE, *(name for name in METHODS if name not in HEADLINE)]


def final_slope(name, noise, watched, alarms):
    method = find_method(name)
    if not (method.committee or name in FILTERS):
        return alarms[-1].slope if alarms else 0.0
    states = np.repeat(method.start(0.0), 2)
    loops(method.step).simulate(states, (watched - noise.centre) / noise.spread, np.inf)
    return states["slope"][0] * noise.spread


def judge(random, has_ramp, names):
    """One record, of 500 healthy samples and 500 to watch: whether each method was right, and its slope's error."""
    slope, variance = np.exp(random.uniform(np.log([0.01, 0.001]), 0))
    start = 500 + random.integers(200)
    series = random.normal(0, variance**0.5, 1000) + has_ramp * slope * np.maximum(np.arange(1000) - start, 0)
    noise = SeriesNoise.learn(series[:500])
    for name in names:
        alarms = Detector.learn(noise, name, RECORD_BUDGET).update_many(series[500:])
        if has_ramp:
            error = abs(final_slope(name, noise, series[500:], alarms) / slope - 1)
            yield name, bool(alarms) and alarms[0].row > start, error
        else:
            yield name, not alarms, np.nan


def records(random, long):
    right, errors = defaultdict(list), defaultdict(list)
    for record, its_random in enumerate(random.spawn(RECORDS)):
        names = ORDERED if long or record < RECORDS // 10 else HEADLINE
        for name, correct, error in judge(its_random, record % 2, names):
            right[name].append(correct)
            errors[name].append(error)
    print(f"\nThe paper's experiment, at one false alarm in {RECORD_BUDGET:,}")
    print_row("Method", "Records", "Accuracy", "Error of the slope")
    for name in ORDERED:
        print_row(name, f"{len(right[name]):,}", f"{np.mean(right[name]):.5f}", f"{np.nanmean(errors[name]):.4f}")


def delays(random, long):
    print("\nAt one false alarm in 5,000: false alarms over those asked for, and mean delay by slope in σ a sample")
    print_row("Method", "White", "AR(1) 0.9", "Spiky", *SLOPES)
    for name in [*ORDERED, *RIVER]:
        scale = (4 if long else 1) * (20 if name == DEFAULT_METHOD else 1)
        rates = [
            false_alarms(name, COMMON[kind], random, 15 * scale, 20_000) for kind in ("white", "AR(1) 0.9", "spiky")
        ]
        means = [mean_delay(name, slope, random, 60 * scale) for slope in SLOPES]
        print_row(name, *(f"{rate:.2f}" for rate in rates), *(f"{mean:.1f}".replace("inf", "misses") for mean in means))


def trainers(random, long):
    members, epochs = (4, 300) if long else (2, 100)
    shown, unseen = (training.low_pass_set("jordan", training.examples(random), members) for _ in range(2))
    start = untrained(members, random)
    next(TRAINERS["hybrid"](shown, start, 1, random)), shown.error(start)  # compile before timing
    print(f"\nTrainers: the Jordan low-pass filter, {members} members, {epochs} epochs. RMS error of the level in σ")
    print_row("Trainer", "Training series", "Unseen series", "ms an epoch, a member")
    for name, trainer in TRAINERS.items():
        began = time.process_time()
        history = list(trainer(shown, start, epochs, random))
        pace = 1000 * (time.process_time() - began) / len(history) / members
        print_row(
            name, *(f"{training_set.error(history[-1]).mean():.3f}" for training_set in (shown, unseen)), f"{pace:.0f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (records, delays, trainers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="all 20,000 records for every method, and more trials")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=2022)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](np.random.default_rng(arguments.seed), arguments.long)
