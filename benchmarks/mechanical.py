"""False alerts and detection in the measures of mechanical health, on simulated engines.

    python benchmarks/mechanical.py [--engines 300] [--seed 1000]

Seeds under 1000 were used to choose the constants. Each engine runs for 1,000 h, and has its own rates, laboratory,
intervals and way of keeping records. One entry in a hundred is mistyped, or is of a dirty bottle.
"""

import argparse
import math
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from turbotrend.assessment.mechanical import examine_samples
from turbotrend.assessment.sample_watch import FlightHours
from turbotrend.core.findings import Kind, Moment, Status
from turbotrend.core.log import Source
from turbotrend.core.mechanical import MEASURES, Sample
from turbotrend.expert.mechanical.advice import family_of
from turbotrend.expert.mechanical.levels import LevelWatch
from turbotrend.ingest.profiles import load_profile

HOURS, SLIPS = 1000, 0.01
# In ppm an hour, of a middling engine.
RATES = {
    "iron": 0.012,
    "copper": 0.003,
    "chromium": 0.001,
    "nickel": 0.001,
    "aluminium": 0.003,
    "magnesium": 0.003,
    "silver": 0.0006,
    "titanium": 0.001,
    "silicon": 0.008,
}
PROFILE = load_profile("turboshaft")
NO_FLIGHTS = FlightHours([], lambda _: None, False)


class Fault(NamedTuple):
    name: str
    table: str
    sizes: dict[str, float]  # ppm an hour more of a metal; °C more of a peak; else a factor
    cause: tuple[str, ...]
    hours: float = 0.0  # that it takes to grow


FAULTS = (
    Fault("Iron +0.15 ppm/h, with chromium", "oil", {"iron": 0.15, "chromium": 0.02}, ("bearing_or_gear",)),
    Fault("Iron +0.05 ppm/h", "oil", {"iron": 0.05}, ("bearing_or_gear",)),
    Fault("Copper +0.05 ppm/h, with silver", "oil", {"copper": 0.05, "silver": 0.015}, ("bearing_cage",)),
    Fault("Silicon +0.1 ppm/h", "oil", {"silicon": 0.1}, ("dirt_in_oil",)),
    Fault("Run-down −25 %", "daily", {"run_down_time": 0.75}, ("rotor_rub", "dragging_bearing")),
    Fault("Run-down −35 % over 100 h", "daily", {"run_down_time": 0.65}, ("rotor_rub", "dragging_bearing"), 100),
    Fault("Start +40 %, +70 °C", "daily", {"start_time": 1.4, "start_peak": 70}, ("battery", "starter", "fuel_nozzle")),
    Fault("Vibration doubled", "surveys", {"vibration_survey": 2.0}, ("imbalance", "mounts_or_shaft")),
)


class Life:
    """One engine's calendar, and the fault that it gets at `onset` hours."""

    def __init__(self, seed: int, fault: Fault | None = None) -> None:
        self.rng, self.fault = np.random.default_rng(seed), fault
        self.first_day = datetime(2024, 1, 1) + timedelta(days=int(self.rng.integers(365)))
        self.hours_a_day, self.onset = self.rng.uniform(1, 3.5), self.rng.uniform(300, 600)

    def time(self, hours: float) -> datetime:
        return self.first_day + timedelta(days=int(hours / self.hours_a_day))

    def summer(self, hours: float) -> float:
        return -math.cos(2 * math.pi * (self.time(hours).timetuple().tm_yday - 15) / 365)

    def grown(self, measure: str, hours: float) -> float:
        if not (self.fault and measure in self.fault.sizes and hours >= self.onset):
            return 0.0
        return min((hours - self.onset) / self.fault.hours, 1.0) if self.fault.hours else 1.0

    def size(self, measure: str) -> float:
        return self.fault.sizes.get(measure, 1.0) if self.fault else 1.0

    def sample(self, hours: float, values: dict[str, float], below: list[str] | None = None) -> Sample:
        sources = {name: Source(name, MEASURES[name].unit) for name in values if name in MEASURES}
        meter = round(3000 + hours, 1) * (10 if self.rng.random() < SLIPS else 1)
        return Sample(self.time(hours), "table", values | {"engine_hours": meter}, sources, below or [], position=1)

    def slipped(self, value: float, by: float) -> float:
        if self.rng.random() >= SLIPS:
            return value
        return abs(float(self.rng.choice([value * 10, value / 10, value + by, value - by])))


def oil(life: Life) -> list[Sample]:
    rng = life.rng
    rates = {name: rate * rng.lognormal(0, 0.6) for name, rate in RATES.items()}
    every, oil_life = rng.choice([25, 25, 50, 50, 100]), rng.choice([100, 200, 300, 600, math.inf])
    lost_an_hour, scatter = rng.uniform(0.001, 0.012), rng.uniform(0.04, 0.15)  # the share that top-ups replace
    step, kept = rng.choice([0.1, 0.1, 0.1, 1.0]), rng.choice(["oil_hours", "oil_changed", "nothing"])
    on_oil = rng.uniform(0, min(oil_life, 300))
    ppm = {name: rate * (1 - math.exp(-lost_an_hour * on_oil)) / lost_an_hour for name, rate in rates.items()}
    samples, hours = [], 0.0
    while hours < HOURS:
        batch = rng.lognormal(0, 0.05)
        read = {n: life.slipped(c * batch * rng.lognormal(0, scatter) + rng.normal(0, 0.06), 5) for n, c in ppm.items()}
        if rng.random() < SLIPS:  # a dirty bottle, or another engine's
            read = {name: value * rng.choice([0.2, 4]) for name, value in read.items()}
        values = {name: max(round(round(value / step) * step, 1), step) for name, value in read.items()}
        is_due = on_oil >= oil_life
        record = {"oil_hours": {"oil_hours": round(on_oil)}, "oil_changed": {"oil_changed": 1.0} if is_due else {}}
        samples.append(life.sample(hours, values | record.get(kept, {}), [n for n, c in read.items() if c < step / 2]))
        if is_due:
            ppm, on_oil = {name: value * rng.uniform(0.05, 0.25) for name, value in ppm.items()}, 0.0
        work = rng.lognormal(0, 0.15)
        for _ in range(round(every * rng.uniform(0.85, 1.15) / 5)):
            hours, on_oil = hours + 5, on_oil + 5
            for name, rate in rates.items():
                season = 1 + (0.5 if name == "silicon" else 0.15) * life.summer(hours)
                shed = rate * season * work + life.size(name) * life.grown(name, hours)
                ppm[name] += 5 * (shed - lost_an_hour * ppm[name])
    return samples


def daily(life: Life, every: float | None = None, slips: bool = True) -> list[Sample]:
    """The scatter has a part that lasts for days, as weather does, and some starts are from ground power."""
    rng, samples = life.rng, []
    usual = {"run_down_time": rng.uniform(25, 90), "start_time": rng.uniform(18, 45)}
    scatter = {"run_down_time": rng.uniform(0.02, 0.06), "start_time": rng.uniform(0.03, 0.08)}
    season = {"run_down_time": rng.uniform(0, 0.06), "start_time": rng.uniform(-0.08, 0.08)}
    peak, peak_scatter, peak_season, weather = rng.uniform(680, 800), rng.uniform(8, 28), rng.uniform(0, 45), 0.0
    worn = rng.uniform(0, 60) / HOURS  # °C an hour
    for hours in np.arange(0, HOURS, every or life.hours_a_day * rng.choice([1, 1, 7])).tolist():
        weather, on_ground_power = 0.8 * weather + 0.6 * rng.normal(), rng.random() < 0.15
        values = {}
        for name, value in usual.items():
            value *= math.exp(season[name] * life.summer(hours) + scatter[name] * (0.5 * weather + 0.87 * rng.normal()))
            value *= life.size(name) ** life.grown(name, hours) * (
                0.88 if on_ground_power and name == "start_time" else 1
            )
            values[name] = round(life.slipped(value, 10) if slips else value)
        value = peak + peak_season * life.summer(hours) + peak_scatter * (0.5 * weather + 0.87 * rng.normal())
        value += life.size("start_peak") * life.grown("start_peak", hours) - 25 * on_ground_power + worn * hours
        values["start_peak"] = 5 * round((life.slipped(value, 100) if slips else value) / 5)
        samples.append(life.sample(hours, values))
    return samples


def surveys(life: Life) -> list[Sample]:
    rng, name = life.rng, "vibration_survey"
    usual, scatter = rng.uniform(4, 15), rng.uniform(0.05, 0.18)
    return [
        life.sample(hours, {name: round(life.slipped(level * rng.lognormal(0, scatter), 10), 1)})
        for hours in np.arange(0, HOURS, rng.choice([50.0, 100.0])).tolist()
        for level in [usual * life.size(name) ** life.grown(name, hours)]
    ]


TABLES = {"oil": oil, "daily": daily, "surveys": surveys}


def alerts_in(samples: list[Sample]) -> list:
    found = examine_samples(1, samples, [], NO_FLIGHTS, PROFILE)
    return [alert for alert in found.alerts.values() if alert.kind is Kind.TREND]


def recorded_excursions(life: Life) -> int:
    """A start and a run-down every 0.8 h, none mistyped."""
    count, watches = 0, {name: LevelWatch(name, True) for name in ("run_down_time", "start_time", "start_peak")}
    for sample in daily(life, every=0.8, slips=False):
        for name, watch in watches.items():
            was_off = watch.excursion is not None
            watch.take(sample.values[name], Moment("log", 0.0, 0.0, sample.time))
            count += watch.excursion is not None and not was_off
    return count


def false_alerts(seeds: range) -> None:
    found = [alert for table in TABLES.values() for seed in seeds for alert in alerts_in(table(Life(seed)))]
    counts, thousands = Counter(family_of(alert.channels[0]) for alert in found), len(seeds) * HOURS / 1000
    print(f"False alerts in 1,000 h, over {len(seeds) * HOURS:,} h: {len(found) / thousands:.3f}")
    for family, count in counts.most_common():
        print(f"  {family}: {count / thousands:.3f}")
    print(f"  by status: {dict(Counter(alert.status.value for alert in found))}")
    print(f"  starts and run-downs from a recorder: {sum(recorded_excursions(Life(s)) for s in seeds) / thousands:.3f}")


def detection(seeds: range) -> None:
    print("\n| Fault | Found | Samples to the alert, median | Right cause first | At action or more |")
    print("|---" * 5 + "|")
    for fault in FAULTS:
        delays, right, grave = [], 0, 0
        for seed in seeds:
            life = Life(seed, fault)
            samples, onset = TABLES[fault.table](life), life.time(life.onset)
            own = (
                each for each in alerts_in(samples) if each.raised.time >= onset and {*each.channels} & {*fault.sizes}
            )
            if alert := next(own, None):
                delays.append(sum(onset <= each.time <= alert.raised.time for each in samples))
                right += alert.causes[0].name in fault.cause
                grave += alert.status is not Status.WATCH
        count = max(len(delays), 1)
        shares = f"{right / count:.0%} | {grave / count:.0%}"
        print(f"| {fault.name} | {len(delays) / len(seeds):.0%} | {np.median(delays):.0f} | {shares} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1000)
    given = parser.parse_args()
    false_alerts(range(given.seed, given.seed + given.engines))
    detection(range(given.seed, given.seed + given.engines // 3))
