"""Remaining life on C-MAPSS beside gradient boosting, and how often the time to a limit holds the truth.

python benchmarks/forecasts.py [--shared ../shared] [--runs 400] [--aircraft 60] [--seed 0] [life|decay|monitor ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.analyze import analyze
from turbotrend.api.forecast import forecast
from turbotrend.api.simulate import table_of
from turbotrend.expert.prognosis.time_to_limit import time_to_limit
from turbotrend.sim.fleet import Fault, simulate_aircraft

HORIZON = 125
SETTINGS = ["altitude", "mach", "throttle"]
SENSORS = [f"s{number}" for number in range(1, 22)]
LIMIT = 30.0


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
    """A row for pairs of a forecast and the true hours."""
    given = [(one.low, one.hours, one.high, truth) for one, truth in pairs if not one.declined]
    low, hours, high, truth = np.array(given).T
    shares = [len(given) / len(pairs), np.mean((low <= truth) & (truth <= high)), np.mean(truth < low)]
    shares += [np.median(abs(hours / truth - 1)), np.median((high - low) / truth)]
    print(f"| {label} | {len(pairs)} | " + " | ".join(f"{share:.0%}" for share in shares) + " |", flush=True)


HEADING = "| {} | Cases | Forecast | Inside | Sooner than `low` | Median error | Median width |\n" + "|---" * 7 + "|"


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
    return time_to_limit(hours, deviations, sd * rng.lognormal(0, 0.18), LIMIT), onset + length - hours[-1]


def decay(options):
    print(HEADING.format("Synthetic decay"))
    rng, every = np.random.default_rng(options.seed), []
    for kind in ("linear", "late", "power", "exponential"):
        pairs = [one_decay(kind, rng) for _ in range(options.runs)]
        report(kind, pairs)
        every += pairs
    report("all", every)


def one_engine(number, accelerating, seed):
    """`analyze`, early and late in the decay of a simulated left engine. The truth comes from its healthy twin."""
    rng = np.random.default_rng([seed, number])
    cause, onset, length = (
        rng.choice(["compressor", "gas_generator_turbine"]),
        rng.integers(16, 36),
        rng.integers(25, 60),
    )
    # Ramps that begin one after another add up to a parabola.
    delays = range(0, length, 3) if accelerating else [0]
    sizes = np.array([length - delay for delay in delays]) / sum(length - delay for delay in delays)
    form, growth = rng.random(), 3.0  # each ramp goes on until well past the limit
    faults = [
        Fault(str(cause), 1, int(onset + delay), 900, growth * (length - delay) * 3000.0, growth * 1.5 * size, form)
        for delay, size in zip(delays, sizes, strict=True)
    ]
    flights = int(onset + 2 * length)
    worn, healthy = simulate_aircraft(number, flights, faults, seed), simulate_aircraft(number, flights, [], seed)
    rise, running = np.array([true_rise(*twins) for twins in zip(worn, healthy, strict=True)]).T
    ends = np.cumsum(running)
    middles = ends - running / 2
    rise = np.polynomial.Polynomial.fit(middles[onset:], rise[onset:], 3)(middles[onset:])
    if rise[-1] < LIMIT:
        return []
    frames, pairs = [table_of(log) for log in worn], []
    for share in rng.uniform([0.3, 0.6], [0.6, 0.85]):
        seen = onset + int(np.argmax(rise >= share * LIMIT)) + 1
        engine = analyze(frames[:seen], learn=15, aircraft="A").engines[0]
        pairs.append((engine.margin.forecast, np.interp(LIMIT, rise, middles[onset:]) - middles[seen - 1]))
    return pairs


def true_rise(worn, healthy):
    """A flight's rise of gas temperature at equal speed, and its running hours."""
    ng, tgt, healthy_ng, healthy_tgt = (log.values[name, 1] for log in (worn, healthy) for name in ("ng", "tgt"))
    flying = (healthy_ng > 82) & np.isfinite(ng + tgt + healthy_tgt)
    air = healthy.values["oat", None]
    flying &= np.isfinite(air)
    slope = np.linalg.lstsq(np.column_stack([healthy_ng, air, np.ones(len(air))])[flying], healthy_tgt[flying])[0][0]
    return np.mean((tgt - healthy_tgt - slope * (ng - healthy_ng))[flying]), np.sum(ng >= 50) / 3600


def monitor(options):
    print(HEADING.format("Simulator, through `analyze`"))
    every = []
    for first, label in enumerate(("straight", "accelerating")):
        numbers = range(1 + first, options.aircraft + 1, 2)
        pairs = [pair for number in numbers for pair in one_engine(number, first, options.seed)]
        report(label, pairs)
        every += pairs
    report("all", every)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (life, decay, monitor)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--runs", type=int, default=400, help="of each kind of synthetic decay")
    parser.add_argument("--aircraft", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)
        print()
