"""Remaining life by age alone: what is left of the lives that were longer than a unit's age."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.expert.prognosis.life_features import Histories

TAIL = 0.04  # not 0.05: lives beyond the horizon are easy to bound, and would leave the shorter ones under 90 %
CURVE_WEIGHT = 20  # engines; with more than this the lives themselves count for more than the curve through them
ENGINES_DIFFER = 0.15  # σ, as a share of a life, between engines: assumed as far as the history has too few to show it
_DEVIATES = np.linspace(-12, 12, 961)  # in σ: where the curve is evaluated


def ages_at_last_row(history: Histories, current: Histories) -> tuple[Floats, Floats]:
    """A unit's age is its cycle, unless the count runs on from one life to the next, as an engine's total does."""
    if history.ages[history.lasts].std() < history.cycles[history.lasts].std() / 2:
        return history.ages[history.lasts], current.ages[current.lasts]
    return history.cycles[history.lasts], current.cycles[current.lasts]


@dataclass(frozen=True)
class Lifetimes:
    """The distribution of a new unit's whole life: those of the history, mixed with a bell curve through them."""

    lives: Floats  # rising
    chances: Floats  # of each life or a longer one, and last a 0
    moments: Floats  # likewise, the sums of chance × life
    longest: float  # in the history

    @classmethod
    def likeliest(cls, lives: Floats) -> "Lifetimes":
        """The distribution for the forecast itself, in which the curve is normal."""
        return cls._mixed(lives, len(lives), float(lives.std()), np.exp(-(_DEVIATES**2) / 2))

    @classmethod
    def possible(cls, lives: Floats, engines: int) -> "Lifetimes":
        """The distribution for its bounds: the curve is Student's, and wider if the lives are of few `engines`."""
        measured = lives.var(ddof=1) * (1 + 1 / max(engines, 2))
        variance = measured + (ENGINES_DIFFER * lives.mean() / engines) ** 2
        freedom = (len(lives) - 1) * (variance / max(measured, variance / 10)) ** 2  # Satterthwaite's
        return cls._mixed(lives, engines, np.sqrt(variance), (1 + _DEVIATES**2 / freedom) ** (-(freedom + 1) / 2))

    @classmethod
    def _mixed(cls, lives: Floats, weight: int, scale: float, curve: Floats) -> "Lifetimes":
        possible = np.concatenate([lives, lives.mean() + scale * _DEVIATES])
        weights = np.concatenate([np.full(len(lives), weight / len(lives)), CURVE_WEIGHT * curve / curve.sum()])
        order = np.argsort(possible)
        possible, weights = possible[order], weights[order]
        chances, moments = (np.append(each[::-1].cumsum()[::-1], 0) for each in (weights, weights * possible))
        return cls(possible, chances, moments, float(lives.max()))

    def remaining(self, ages: Floats, horizon: float | None) -> Floats:
        """The mean of min(life − age, horizon), over the lives that reach each age."""
        ages = np.minimum(ages, self.longest)  # beyond it, the curve's tail would promise more the older a unit is
        beyond = self._excess(ages + horizon) if horizon else 0
        return np.asarray((self._excess(ages) - beyond) / self.chances[self.lives.searchsorted(ages)])

    def _excess(self, ages: Floats) -> Floats:
        """Σ chance × max(life − age, 0)."""
        first = self.lives.searchsorted(ages)
        return np.asarray(self.moments[first] - ages * self.chances[first])

    def interval(self, ages: Floats) -> tuple[Floats, Floats]:
        """The bounds of the remaining life."""
        capped = np.minimum(ages, self.longest)
        reached = self.chances[self.lives.searchsorted(capped)]
        low, high = (
            self.lives[np.searchsorted(-self.chances, -share * reached, "right") - 1] - capped
            for share in (1 - TAIL, TAIL)
        )
        return np.where(ages > self.longest, 0, low), high
