"""Remaining life on C-MAPSS beside gradient boosting, and how often the time to a limit holds the truth.

python benchmarks/forecasts.py [--shared ../shared] [--runs 300] [--aircraft 80] [--seed 200] [life|decay|monitor|cut]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.analyze import analyze
from turbotrend.api.forecast import forecast
from turbotrend.api.simulate import table_of
from turbotrend.core.findings import Status
from turbotrend.expert.prognosis.time_to_limit import time_to_limit
from turbotrend.sim.readings import typed_reading
from turbotrend.sim.year import STEP_S, Fault, simulate_aircraft_year

HORIZON = 125
SETTINGS = ["altitude", "mach", "throttle"]
SENSORS = [f"s{number}" for number in range(1, 22)]
LIMIT = 30.0
LEARN = 15
LATER_FLIGHTS = {"step": 100, "wear": 360}  # flown after the onset, to find the truth
KINDS = ("step", "straight", "accelerating", "wear")
CHANNELS = ("tgt", "fuel_flow", "p3", "torque")


def cmapss(shared, name):
    """The history, the test units, and their capped lives."""
    folder, columns = shared / "data" / "cmapss", ["unit", "cycle", *SETTINGS, *SENSORS]
    history, test = (pl.DataFrame(np.loadtxt(folder / f"{part}_{name}.txt"), columns) for part in ("train", "test"))
    return history, test, np.minimum(np.loadtxt(folder / f"RUL_{name}.txt"), HORIZON)


def boosted(history, test):
    """The usual recipe: standardise by operating point, take rolling means, and boost a mean and two quantiles."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    point = pl.col("altitude").round().abs().alias("point")
    usual = history.group_by(point).agg(
        pl.col(SENSORS).mean().name.suffix("_m"), pl.col(SENSORS).std().name.suffix("_s")
    )

    def features(rows):
        rows = rows.with_columns(point).join(usual, "point", maintain_order="left")
        rows = rows.with_columns((pl.col(s) - pl.col(f"{s}_m")) / (pl.col(f"{s}_s") + 1e-6) for s in SENSORS)
        early = pl.col(SENSORS).head(20).mean()
        means = [
            (pl.col(SENSORS).rolling_mean(n, min_samples=1) - early).over("unit").name.suffix(f"_{n}") for n in (10, 40)
        ]
        return rows.select("cycle", *means).to_numpy()

    lives = history.select((pl.col("cycle").max().over("unit") - pl.col("cycle")).clip(0, HORIZON)).to_series()
    known, asked = features(history), features(test)[test["unit"].is_last_distinct().to_numpy()]
    losses = [{}, {"loss": "quantile", "quantile": 0.05}, {"loss": "quantile", "quantile": 0.95}]
    models = [HistGradientBoostingRegressor(random_state=0, **loss).fit(known, lives) for loss in losses]
    return [model.predict(asked).clip(0, HORIZON).round(1) for model in models]


def ours(history, test):
    return np.array([(u.remaining, u.low, u.high) for u in forecast(test, history, SETTINGS, HORIZON).units]).T


def command(history, test):
    with tempfile.TemporaryDirectory() as folder:
        history.write_csv(f"{folder}/history.csv")
        test.write_csv(f"{folder}/test.csv")
        words = ["forecast", "test.csv", "--history=history.csv", f"--horizon={HORIZON}", "--json"]
        words += [f"--condition={name}" for name in SETTINGS]
        done = subprocess.run([sys.executable, "-m", "turbotrend", *words], cwd=folder, capture_output=True, check=True)
    return np.array([(u["remaining"], u["low"], u["high"]) for u in json.loads(done.stdout)["units"]]).T


def life(options):
    print("| C-MAPSS | Method | RMSE | Inside the interval | Mean width | Time |\n|---|---|---|---|---|---|")
    for name in ("FD001", "FD002"):
        history, test, truth = cmapss(options.shared, name)
        few = history.filter(pl.col("unit") <= 10)
        methods = {"command": command, "function": ours, "gradient boosting": boosted}
        runs = [(label, method, history) for label, method in methods.items()]
        for label, method, known in [*runs, ("function, 10 histories", ours, few)]:
            start = time.perf_counter()
            remaining, low, high = method(known, test)
            rmse, inside = np.sqrt(np.mean((remaining - truth) ** 2)), np.mean((low <= truth) & (truth <= high))
            figures = f"{rmse:.2f} | {inside:.0%} | {np.mean(high - low):.0f} | {time.perf_counter() - start:.1f} s"
            print(f"| {name} | {label} | {figures} |", flush=True)


def report(label, pairs):
    """A row for pairs of a forecast and the least and most hours that the truth can be."""
    given = [(one.low, one.hours, one.high, *truth) for one, truth in pairs if not one.declined]
    low, hours, high, least, most = np.array(given).reshape(-1, 5).T
    inside, known = (low <= most) & (least <= high), least == most
    bounds = [one.at_least <= truth[1] for one, truth in pairs if one.at_least]
    right = 1 - (np.sum(~inside) + bounds.count(False)) / len(pairs)
    cells = [f"{len(given) / len(pairs):.0%}", f"{inside.sum()} of {len(given)}", f"{np.sum(most < low)}"]
    cells += [median(abs(hours / least - 1)[known]), median(((high - low) / least)[known])]
    print(
        f"| {label} | {len(pairs)} | {' | '.join(cells)} | {sum(bounds)} of {len(bounds)} | {right:.0%} |", flush=True
    )


def median(shares):
    return f"{np.median(shares):.0%}" if len(shares) >= 5 else "–"


HEADING = "| {} | Cases | Range given | Inside | Sooner than `low` | Median error | Median width |"
HEADING += " `at_least` held | Not refuted |\n" + "|---" * 9 + "|"


def one_decay(kind, rng):
    """A forecast made when 30 to 85 % of the margin has gone, under white, correlated or heavy-tailed noise."""
    power, rate = rng.uniform(1.5, 3), rng.uniform(1, 4)
    course = {"power": lambda x: x**power, "exponential": lambda x: np.expm1(rate * x) / np.expm1(rate)}.get(kind, abs)
    length = np.exp(rng.uniform(np.log(20), np.log(400)))
    onset = length * rng.uniform(0.2, 2) * (kind == "late" or (kind != "linear" and rng.random() < 0.6))
    grid = np.linspace(0, 1, 999)
    hours = np.cumsum(rng.uniform(0.4, 1.6, 2000))
    hours = hours[hours < onset + length * np.interp(rng.uniform(0.3, 0.85), course(grid), grid)]
    count, sd = len(hours), rng.uniform(1, 4)
    correlated = np.convolve(rng.normal(size=count + 19), 0.866 * 0.5 ** np.arange(20), "valid")
    noise = [rng.normal(size=count), correlated, rng.standard_t(3, count) / np.sqrt(3)][rng.integers(3)]
    # The baseline has an error of its own, and so has the stated noise.
    deviations = LIMIT * course(np.maximum(hours - onset, 0) / length) + sd * (noise + rng.normal() / 4)
    return time_to_limit(hours, deviations, sd * rng.lognormal(0, 0.18), LIMIT), (onset + length - hours[-1],) * 2


def decay(options):
    print(HEADING.format("Synthetic decay"))
    rng, every = np.random.default_rng(options.seed), []
    for kind in ("linear", "late", "power", "exponential"):
        pairs = [one_decay(kind, rng) for _ in range(options.runs)]
        report(kind, pairs)
        every += pairs
    report("all", every)


def faults_of(kind, rng):
    """Of the left engine. A decay goes on until well past its limit; a step stops short of it."""
    cause = str(rng.choice(["compressor", "gas_generator_turbine", "power_turbine", "bleed_leak"]))
    onset, length, form = int(rng.integers(17, 36)), int(rng.integers(12, 50)), rng.random()
    if kind == "step":  # inside a flight, or between two
        seconds, growth_s = (rng.uniform(300, 2200), 600.0) if rng.random() < 0.7 else (0.0, 0.0)
        return [Fault(cause, 1, onset, seconds, growth_s, rng.uniform(0.4, 1.1), form)]
    # Ramps that begin one after another add up to a parabola.
    delays = np.arange(0, length, 3) if kind == "accelerating" else np.zeros(1, int)
    paces = 1.5 / (length - delays).sum()
    flights = 3 * length - delays
    return [
        Fault(cause, 1, onset + int(delay), 900, count * 3000.0, count * paces, form)
        for delay, count in zip(delays, flights, strict=True)
    ]


def true_shifts(log, twin):
    """From the same flight of an unworn engine: gas temperature at equal torque, and the rest at equal speed."""
    air, shifts = twin.values["oat", None], {}
    for channel in CHANNELS:
        held = "torque" if channel == "tgt" else "ng"
        own, new, own_held, new_held = (each.values[name, 1] for name in (channel, held) for each in (log, twin))
        flying = (twin.values["ng", 1] > 82) & np.isfinite(own + new + own_held + new_held + air)
        slope = np.linalg.lstsq(np.column_stack([new_held, air, np.ones(len(air))])[flying], new[flying])[0][0]
        shifts[channel] = np.mean((own - new - slope * (own_held - new_held))[flying])
    return shifts


def true_courses(logs, twins, middles, onset):
    """By channel, each flight's deviation from the learning flights: from the onset on, and smoothed."""
    shifts = pl.DataFrame([true_shifts(*pair) for pair in zip(logs, twins, strict=True)]).to_dict()
    return {
        channel: np.polynomial.Polynomial.fit(middles[onset:], shift[onset:], 3)(middles[onset:]) - shift[:LEARN].mean()
        for channel, shift in shifts.items()
    }


def one_engine(kind, number, seed):
    """`analyze`, three times in the life of a left engine, on its logs and on its typed readings.

    Yields the source, the name of the forecast, the forecast, and the least and most hours that the truth can be.
    """
    rng = np.random.default_rng([seed, number])
    faults = [] if kind == "wear" else faults_of(kind, rng)
    onset = faults[0].flight + (kind == "step") if faults else LEARN
    flights = onset + (LATER_FLIGHTS.get(kind) or int(faults[0].growth_s / 4500))
    wear = rng.uniform(1, 3) if kind == "wear" else 1.0
    logs, twins = (
        simulate_aircraft_year(number, flights, seed + number, faults=own, jobs=(), wear=pace).logs
        for own, pace in ((faults, wear), ((), 0.0))
    )
    running = np.array([np.sum(log.values["ng", 1] >= 50) * STEP_S / 3600 for log in logs])
    ends = np.cumsum(running)
    courses = true_courses(logs, twins, ends - running / 2, onset)
    if kind == "step":
        cuts = onset + np.array([1, rng.integers(2, 6), rng.integers(6, 25)])
    elif kind == "wear":
        cuts = rng.integers([25, 60, 120], [60, 120, 200])
    else:
        shares = rng.uniform([0.3, 0.5, 0.7], [0.5, 0.7, 0.85])
        cuts = [onset + np.argmax(courses["tgt"] >= each) + 1 for each in shares * LIMIT if courses["tgt"][-1] > each]
    frames = [table_of(log) for log in logs[: max(cuts, default=0)]]
    typed = pl.DataFrame([typed_reading(log) | {"engine_hours": end} for log, end in zip(logs, ends, strict=True)])
    for seen in cuts:
        ahead = (ends - running / 2)[onset:] - ends[seen - 1]
        for source, given in (("logs", frames[:seen]), ("readings", typed[:seen])):
            engine = analyze(given, learn=LEARN, aircraft="A").engines[0]
            if engine.status is Status.IMMEDIATE:  # no time is left to forecast
                continue
            for channel, made in (engine.forecasts | {"tgt": engine.margin.forecast}).items():
                if channel in courses and (truth := true_hours(ahead, courses[channel], made)):
                    yield source, "margin" if channel == "tgt" else "other", made, truth


def true_hours(ahead, course, made):
    """The least and the most: they differ if the flights end before the limit. None if it has been passed."""
    shares = np.maximum.accumulate(course / made.limit)
    if shares[-1] < 1:
        return ahead[-1], np.inf
    hours = np.interp(1, shares, ahead)
    return (hours, hours) if hours > 0 else None


def monitor(options):
    print(HEADING.format("Simulator, through `analyze`"))
    rows = defaultdict(list)
    for first, kind in enumerate(KINDS):
        for number in range(1 + first, options.aircraft + 1, len(KINDS)):
            for source, name, made, truth in one_engine(kind, number, options.seed):
                rows[f"margin, {source}: {kind}" if name == "margin" else f"other channels, {source}"] += [
                    (made, truth)
                ]
    for label in sorted(rows, key=lambda label: label.split(":")[0]):
        report(label, rows[label])


def cut(options):
    """The reference fleet's in-flight faults, one flight after their onset, against what the whole logs show."""
    folder, given, refuted = options.shared / "data" / "reference_fleet", [], []
    faults = json.loads((folder / "truth.json").read_text())["faults"]
    faults = {name: fault for name, fault in faults.items() if fault["pace"] == "in_flight"}
    last_logs = {name.split("/")[0]: fault["log"] for name, fault in faults.items()}
    logs, early = sorted(folder.glob("logs/*/*")), []
    for before, log in pairwise([logs[0], *logs]):
        if before.parent != log.parent or before.stem <= last_logs.get(log.parent.name, log.stem):
            early.append(log)
    then, now = ({engine.id: engine for engine in analyze(each, learn=LEARN).engines} for each in (early, logs))
    for name in faults:
        later, flown = now[name], now[name].hours - then[name].hours
        for channel, made in (then[name].forecasts | {"tgt": then[name].margin.forecast}).items():
            if made.hours:
                trend = later.tgt_at_power if channel == "tgt" else later.trends[channel]
                given.append(name)
                has_arrived = trend.level[-1] / made.limit >= 1
                if made.low > flown if has_arrived else made.high < flown:
                    refuted.append(name)
    print(f"Of {len(faults)} faults, {len(set(given))} get a range, and the later flights refute {len(set(refuted))}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (life, decay, monitor, cut)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--runs", type=int, default=300, help="of each kind of synthetic decay")
    parser.add_argument("--aircraft", type=int, default=80)
    parser.add_argument("--seed", type=int, default=200)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)
        print()
