"""Remaining life, learned from units that ran to failure.

There are two forecasts, one from a unit's readings and one from its age alone. The readings count for as much as they
earned on held-out units that stood to the rest as this unit stands to the history: with a record about as long, and on
an engine that the rest included, or did not.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.expert.prognosis.life_age import Lifetimes, ages_at_last_row
from turbotrend.expert.prognosis.life_engines import EngineNumbers, engines_by_likeness
from turbotrend.expert.prognosis.life_features import EARLY, Histories, features, standardised, trends
from turbotrend.expert.prognosis.life_readings import folds_of, learn_readings

FEWEST_HISTORIES = 3
MOST_EXAMPLES = 12_000
LATE = 0.1  # a record that begins this share of a life after any in the history has missed its unit's early days
STAGES = np.array([EARLY / 4, EARLY, 2 * EARLY])  # the spans, as shares of a life, that part records into stages
SHORT_STAGES = 2  # the first so many stages are those of short records
# By stage, the share of its held-out errors that bound a forecast. The early stages have few, and so use them all.
BOUNDING_SHARES = (1.0, 1.0, 0.5, 0.06)
DOUBT_SIGMAS = 2.0  # standard errors, by which the readings' weight may be high or low by luck
LEAST_WEIGHT = 0.15  # of either forecast, if it is used at all


class Lives(NamedTuple):
    """A value for each unit, in cycles."""

    remaining: Floats
    low: Floats  # `low` and `high` bound a 90 % interval
    high: Floats
    unfamiliar: Bools  # unlike anything in the history, so that its interval spans every life
    weight: Floats  # of the readings, against age alone: 0 to 1
    unproven: Bools  # on another engine than the history's only one, so that nothing shows what readings are worth
    held_out_rmse: float
    age_rmse: float  # the same, by age alone


def remaining_lives(
    history: Histories, current: Histories, horizon: float | None = None, engines: EngineNumbers | None = None
) -> Lives:
    """The lives left to the `current` units after their last rows. Those beyond `horizon` are given as the horizon.

    Without `engines`, units whose readings begin alike are taken for lives of one engine.
    """
    life = float(np.median(history.ages[history.lasts]))
    past, now = standardised(history, current)
    is_late = current.cycles[current.starts[:-1]] > history.cycles[history.starts[:-1]].max() + LATE * life
    if engines is None:
        engines = engines_by_likeness(history, past, current, now, life)
        if not np.ptp(engines.past):  # a late record begins worn, so its unlikeness is no sign of another engine
            engines.now[is_late] = engines.past[0]
    count, units = len(np.unique(engines.past)), np.arange(len(history.lasts))
    is_new = ~np.isin(engines.now, engines.past) & (count < len(units))

    lifetimes, ages = ages_at_last_row(history, current)
    forecaster = _LifeForecaster(history, current, *trends(history, past, now), lifetimes, ages, life, horizon)
    figures, errors = np.empty((5, len(is_new))), []
    for new, late in product((False, True), repeat=2):
        if (asked := (is_new == new) & (is_late == late)).any():
            figures[:, asked], *rmses = forecaster.forecast(asked, engines.past if new else units, late)
            errors.append(rmses)
    remaining, low, high, weight, unfamiliar = figures
    return Lives(remaining, low, high, unfamiliar > 0, weight, is_new & (count == 1), *max(errors))


@dataclass(frozen=True)
class _LifeForecaster:
    history: Histories
    current: Histories
    past: Floats  # the history's rows × trends
    now: Floats  # the current units' rows × trends
    lifetimes: Floats  # by history unit
    ages: Floats  # by current unit
    life: float  # a typical one
    horizon: float | None

    def forecast(self, asked: Bools, engines: Ints, late: bool) -> tuple[Floats, float, float]:
        """For the units `asked`, five rows: remaining, low, high, weight and unfamiliar; then the two held-out errors.

        History units with the same number in `engines` are held out together.
        """
        history, rng, count = self.history, np.random.default_rng(0), len(np.unique(engines))
        rows = np.sort(rng.permutation(len(self.past))[:MOST_EXAMPLES])
        units, spans = history.units[rows], self.current.ages[self.current.lasts][asked]
        left = history.cycles[history.lasts][units] - history.cycles[rows]
        lives = np.minimum(left, self.horizon or np.inf)
        # For records that begin late, learn from the histories as seen through windows of the same lengths.
        seen = np.minimum(self._windows(spans, len(rows), rng), history.ages[rows]) if late else history.ages[rows]
        held_together = engines if count > 1 else np.arange(len(engines))
        learned = features(history, self.past, rows, seen, self.life)
        model, errors = learn_readings(learned, lives, held_together[units], rng)
        examples = features(self.current, self.now, self.current.lasts[asked], spans, self.life)
        age_errors = lives - self._held_out_by_age(held_together, units, left)

        stages, example_stages = self._stages(spans), self._stages(seen)
        held_out = _HeldOut(errors, age_errors, engines[units])
        overall = held_out.proven_weight(np.ones(len(rows), bool)) if count > 1 else 0.0
        by_readings, weights = np.empty((3, len(spans))), np.zeros(len(BOUNDING_SHARES))
        for stage, share in enumerate(BOUNDING_SHARES):
            peers = example_stages == stage
            if len(np.unique(held_together[units[peers]])) < np.clip(count, 2, FEWEST_HISTORIES):
                peers = np.ones_like(peers)
            # A short record shows only how its unit began, and that must prove its worth by itself.
            limit = held_out.proven_weight(peers) if stage < SHORT_STAGES else held_out.greatest_weight(peers)
            weights[stage] = _rounded_to_the_ends(min(overall, limit))
            if (at_stage := stages == stage).any():
                by_readings[:, at_stage] = model.forecast(examples[at_stage], peers, share)

        unfamiliar = model.is_unfamiliar(examples) & (weights[-1] > 0)
        used = np.where(unfamiliar, 0, weights[stages])
        remaining, low, high = used * by_readings + (1 - used) * self._by_age(asked, count)
        low = np.minimum(low, by_readings[0])  # readings that say "soon" are heeded, however little they have earned
        low[unfamiliar], high[unfamiliar] = 0, np.maximum(high[unfamiliar], lives.max())
        errors = age_errors + weights[example_stages] * (errors - age_errors)
        figures = np.array([remaining, low, high.clip(0, self.horizon), used, unfamiliar])
        return figures, float(np.sqrt(np.mean(errors**2))), float(np.sqrt(np.mean(age_errors**2)))

    def _stages(self, spans: Floats) -> Ints:
        return np.searchsorted(STAGES * self.life, spans)

    def _windows(self, spans: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Lengths drawn from the `spans`, each stage as often as any other, so that one short record has peers."""
        stages = self._stages(spans)
        chances = 1 / np.bincount(stages)[stages]
        return rng.choice(spans, count, p=chances / chances.sum())

    def _by_age(self, asked: Bools, engines: int) -> Floats:
        """Three rows: the remaining life, and its bounds."""
        remaining = Lifetimes.likeliest(self.lifetimes).remaining(self.ages[asked], self.horizon)
        low, high = Lifetimes.possible(self.lifetimes, engines).interval(self.ages[asked])
        return np.array([remaining, np.minimum(low, remaining), np.maximum(high, remaining)]).clip(0, self.horizon)

    def _held_out_by_age(self, engines: Ints, units: Ints, left: Floats) -> Floats:
        """For examples from these `units`, with so many cycles `left`: their forecasts by the other engines' lives."""
        forecasts = np.empty(len(units))
        for fold in folds_of(engines):
            others, held = Lifetimes.likeliest(self.lifetimes[~fold]), fold[units]
            forecasts[held] = others.remaining(self.lifetimes[units[held]] - left[held], self.horizon)
        return forecasts


class _HeldOut(NamedTuple):
    """For each example, the errors of its two forecasts, and its engine."""

    errors: Floats
    age_errors: Floats
    engines: Ints

    def proven_weight(self, among: Bools) -> float:
        """w − (DOUBT_SIGMAS · s)² / w: nearly w where the engines agree, and nothing if luck could explain it."""
        weight, error = self._best_weight(among)
        return weight - (DOUBT_SIGMAS * error) ** 2 / weight if weight > 0 else 0.0

    def greatest_weight(self, among: Bools) -> float:
        """w + DOUBT_SIGMAS · s: the most that the readings could be worth."""
        weight, error = self._best_weight(among)
        return weight + DOUBT_SIGMAS * error

    def _best_weight(self, among: Bools) -> tuple[float, float]:
        """The w that makes Σ (w·errors + (1 − w)·age_errors)² least, and its standard error s between engines."""
        engines, age_errors = self.engines[among], self.age_errors[among]
        gains = age_errors - self.errors[among]
        gained = np.bincount(engines, gains * age_errors)
        squares = np.bincount(engines, gains**2)
        total = float(squares.sum()) + 1e-12
        weight = float(gained.sum()) / total
        return weight, float(np.linalg.norm(gained - weight * squares)) / total


def _rounded_to_the_ends(weight: float) -> float:
    """A weight near 0 or 1 becomes that: so little of a forecast gains nothing, and hides which one was used."""
    return 0.0 if weight < LEAST_WEIGHT else 1.0 if weight > 1 - LEAST_WEIGHT else weight
