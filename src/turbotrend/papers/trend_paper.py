"""The experiments of the 2022 paper. It gives no rate of false alarms, so all methods are given the same one."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from turbotrend.core.arrays import Floats
from turbotrend.detect.detector import Detector
from turbotrend.detect.method import loops
from turbotrend.detect.noise import SeriesNoise
from turbotrend.detect.registry import DEFAULT_METHOD, find_method
from turbotrend.detect.synthetic import COMMON
from turbotrend.networks.jordan import training
from turbotrend.networks.jordan.committee import NETWORKS
from turbotrend.networks.jordan.trainers import TRAINERS, untrained
from turbotrend.papers.experiments import Agreement, Experiment, Figures, Line, LineChart
from turbotrend.papers.trend_trials import BUDGET, FindAlarms, alarms_of, false_alarm_ratio, mean_delay

TITLE = "Trends in a turboshaft's readings, by a Jordan network with stack memory"
CITATION = "Published in 2022"
SEED = 2022
PAPERS_ACCURACY, PAPERS_LOWER_ACCURACY, PAPERS_ERROR = 0.999, 0.995, 0.056
PAPERS_EPOCH_MS = {"hybrid": "140", "genetic": "200"}
RECORD_BUDGET = 1_000_000
RECORD_ROWS, RECORD_LEARN = 1000, 500  # of a record, and the healthy ones that it begins with
HEADLINE = (DEFAULT_METHOD, "jordan")
CLASSICAL = ("moving-sum", "abbe", "abbe-baseline", "two-sample")
FILTERS = ("kalman", "polynomial")  # these estimate the slope themselves, as the networks do
SLOPES, NOISES = (0.001, 0.01, 0.1, 1.0), ("white", "AR(1) 0.9", "spiky")
DELAY_TOLERANCE, ERROR_TOLERANCE = 0.1, 0.03  # of a ratio of two mean delays, and of two trainers' errors
PAPERS_SLOPES = slice(1, None)  # of SLOPES: those that the paper tries


def _final_slope(name: str, noise: SeriesNoise, watched: Floats, last_alarms: float) -> float:
    method = find_method(name)
    if not (method.committee or name in FILTERS):
        return last_alarms
    states = np.repeat(method.start(0.0), 2)
    loops(method.step).simulate(states, (watched - noise.centre) / noise.spread, np.inf)
    return float(states["slope"][0] * noise.spread)


def _try_one_record(random: Generator, has_ramp: bool, names: Sequence[str]) -> Iterator[tuple[str, bool, float]]:
    """One record, of 500 healthy samples and 500 to watch: whether each method was right, and its slope's error."""
    slope, variance = np.exp(random.uniform(np.log([0.01, 0.001]), 0))
    start = RECORD_LEARN + random.integers(200)
    series = random.normal(0, variance**0.5, RECORD_ROWS) + has_ramp * slope * np.maximum(
        np.arange(RECORD_ROWS) - start, 0
    )
    noise = SeriesNoise.learn(series[:RECORD_LEARN])
    for name in names:
        alarms = Detector.learn(noise, name, RECORD_BUDGET).update_many(series[RECORD_LEARN:])
        if has_ramp:
            found = _final_slope(name, noise, series[RECORD_LEARN:], alarms[-1].slope if alarms else 0.0)
            yield name, bool(alarms and alarms[0].row > start), abs(found / slope - 1)
        else:
            yield name, not alarms, np.nan


def records(full: bool, names: Sequence[str] = (*HEADLINE, *list(NETWORKS)[1:], *CLASSICAL)) -> Experiment:
    count, right, errors = 20_000 if full else 2000, defaultdict(list), defaultdict(list)
    for record, random in enumerate(np.random.default_rng(SEED).spawn(count)):
        for name, correct, error in _try_one_record(
            random, bool(record % 2), names if record < count // 10 else HEADLINE
        ):
            right[name].append(correct)
            errors[name].append(error)
    scores = {name: (float(np.mean(right[name])), float(np.nanmean(errors[name]))) for name in names}
    rows = [[name, f"{len(right[name]):,}", f"{each[0]:.5f}", f"{each[1]:.4f}"] for name, each in scores.items()]
    accuracy, error = scores["jordan"]
    header = ["Method", "Records", "Accuracy", "Error of the slope"]
    return Experiment(
        "Accuracy and error",
        "Abstract and conclusions",
        f"Accuracy {PAPERS_ACCURACY} ({PAPERS_LOWER_ACCURACY} in its conclusions) and an error of {PAPERS_ERROR}.",
        f"An accuracy of {accuracy:.4f} on {count:,} records, and an error of {error:.3f}.",
        Agreement.of(accuracy >= PAPERS_LOWER_ACCURACY and error <= PAPERS_ERROR),
        "The definitions are ours. Records have 500 healthy samples and 500 to watch. Half get a ramp, with "
        "slopes of 0.01 to 1 and variances of 0.001 to 1. Accuracy is the share called right, and error is the mean "
        f"relative error of the slope at the end. {DEFAULT_METHOD} is the default of turbotrend trend.",
        [
            Figures(
                f"At one false alarm in {RECORD_BUDGET:,}",
                header,
                [["jordan, in the paper", "", f"{PAPERS_ACCURACY}", f"{PAPERS_ERROR}"], *rows],
            )
        ],
    )


def filters(full: bool) -> Experiment:
    onset, slope, rows = 600, 0.02, np.arange(1000.0)
    random, committee = np.random.default_rng(SEED), find_method("jordan").committee
    assert committee
    truth = slope * np.maximum(rows - onset, 0)
    healthy, series = random.normal(size=BUDGET), truth + random.normal(size=len(rows))
    level, found = committee.filter(series)
    alarms = alarms_of("jordan")(np.append(healthy, series), len(healthy), RECORD_BUDGET)
    is_found = bool(alarms) and alarms[0] > onset
    levels = [Line("trend", rows, truth, True), Line("readings", rows, series), Line("low-pass filter", rows, level)]
    slopes = [Line("trend", rows, np.where(rows > onset, slope, 0.0), True), Line("high-pass filter", rows, found)]
    return Experiment(
        "What the two filters give",
        "Figures 8 to 10",
        "The filters recover a trend in gas temperature from under added noise.",
        f"The α rule first alarms {alarms[0] - onset} samples after the trend begins, when it has risen "
        f"{truth[alarms[0]]:.1f} σ."
        if is_found
        else "The α rule alarms before the trend begins, or not at all.",
        Agreement.of(is_found),
        f"We lack the paper's readings. This is white noise, with a ramp of {slope} σ a sample from {onset} on. "
        f"The threshold is for one false alarm in {RECORD_BUDGET:,}.",
        charts=[LineChart("Level", "Sample", "σ", levels), LineChart("Slope", "Sample", "σ a sample", slopes)],
    )


def delay_table(finders: Mapping[str, FindAlarms], full: bool) -> tuple[Figures, dict[str, Floats]]:
    """The table of mean delays, and each method's delays as an array by SLOPES."""
    random, rows, delays = np.random.default_rng(SEED), [], {}
    for name, find in finders.items():
        scale = 20 if full and name == DEFAULT_METHOD else 1
        rates = [false_alarm_ratio(find, COMMON[kind], random, 15 * scale, 20_000) for kind in NOISES if full]
        delays[name] = np.array([mean_delay(find, slope, random, 60 * scale) for slope in SLOPES])
        means = (f"{mean:.1f}".replace("inf", "misses") for mean in delays[name])
        rows.append([name, *(f"{rate:.2f}" for rate in rates), *means])
    header = ["Method", *(f"False alarms, {kind}" for kind in NOISES if full), *(f"{slope:g}" for slope in SLOPES)]
    return Figures("Mean delay in samples, by slope in σ a sample", header, rows), delays


def _by_delay(title: str, source: str, claim: str, rivals: Sequence[str], full: bool, *others: str) -> Experiment:
    """The paper is borne out if no rival is quicker, over the slopes that it tries."""
    table, delays = delay_table({name: alarms_of(name) for name in ("jordan", *rivals, *others)}, full)
    ratios = {
        name: float(np.exp(np.log(by_slope[PAPERS_SLOPES] / delays["jordan"][PAPERS_SLOPES]).mean()))
        for name, by_slope in delays.items()
    }
    best = min(rivals, key=ratios.__getitem__)
    ours = f"The quickest rival, {best}, takes {ratios[best]:.2f} times as long as the Jordan network."
    ours += "".join(f" {name}, our default, takes {ratios[name]:.2f} times." for name in others)
    curves = [Line(name, np.array(SLOPES), by_slope) for name, by_slope in delays.items()]
    return Experiment(
        title,
        source,
        claim,
        ours,
        Agreement.of_lead(ratios[best], DELAY_TOLERANCE),
        f"Ramps in white noise, at one false alarm in {BUDGET:,}. Times are compared over slopes of 0.01 to 1, and are "
        "good to about 10 %. A method misses if any ramp is still unfound after 2,000 samples. Our copy of the paper "
        "lacks this table's numbers and the criteria's formulas, so the criteria are textbook ones.",
        [table],
        [LineChart("Delay", "Slope, σ a sample", "Mean delay, samples", curves, is_logarithmic=True)],
    )


def criteria(full: bool) -> Experiment:
    claim = "It sets the network above the classical criteria, by how soon a trend is found."
    return _by_delay("Against the classical criteria", "Figure 11, table 7", claim, CLASSICAL, full, DEFAULT_METHOD)


def networks(full: bool) -> Experiment:
    claim = "It prefers the Jordan network with stack memory to the other networks."
    return _by_delay("Against other networks", "Table 8", claim, list(NETWORKS)[1:], full)


def trainers(full: bool) -> Experiment:
    random, (members, epochs) = np.random.default_rng(SEED), (2, 100) if full else (1, 40)
    shown, unseen = (training.low_pass_set("jordan", training.examples(random), members) for _ in range(2))
    start, rows, curves, errors = untrained(members, random), [], [], {}
    # The kernels are compiled before they are timed.
    next(TRAINERS["hybrid"](shown, start, 1, random))
    shown.error(start)
    for name, trainer in TRAINERS.items():
        began = time.process_time()
        history = list(trainer(shown, start, epochs, random))
        pace = 1000 * (time.process_time() - began) / len(history) / members
        course = np.array([shown.error(weights).mean() for weights in history])
        errors[name] = float(unseen.error(history[-1]).mean())
        rows.append([name, f"{course[-1]:.3f}", f"{errors[name]:.3f}", f"{pace:.0f}", PAPERS_EPOCH_MS.get(name, "")])
        curves.append(Line(name, np.arange(1.0, len(course) + 1), course))
    header = ["Trainer", "Training series", "Unseen series", "ms an epoch, a member", "ms in the paper"]
    return Experiment(
        "The trainers",
        "Tables 3 and 4",
        "Gradients and then a genetic search do better than either alone.",
        "On unseen series the errors are " + ", ".join(f"{error:.3f} ({name})" for name, error in errors.items()) + ".",
        Agreement.of_lead(min(errors["gradient"], errors["genetic"]) / errors["hybrid"], ERROR_TOLERANCE),
        f"The low-pass filter, for {epochs} epochs. The error is the RMS miss of the level, in σ. The paper's "
        "0.001 can't be reached on noisy series, so the hybrid turns genetic for the last tenth of its epochs.",
        [Figures("Trainers", header, rows)],
        [LineChart("Error in training", "Epoch", "RMS error, σ", curves)],
    )


EXPERIMENTS = (records, filters, criteria, networks, trainers)
