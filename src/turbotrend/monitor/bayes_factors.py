"""How much better each of many supposed shifts explains each of a few pieces of evidence than no shift does."""

import math

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.compiled import bare_piece, kernel
from turbotrend.core.matrices import NEGLIGIBLE, dot, factorise, sum_rows, whiten


@kernel
def log_bayes_factors(
    means: Floats, covariances: Floats, ends: Ints, sizes: Floats, tried: Bools, scores: Floats, informations: Floats
) -> Floats:
    """Shifts × evidence: ln p(data | θ ~ N(a m, a² Q)) − ln p(data | θ = 0); −∞ for a pair that is not `tried`.

    There are F forms, with `means` m (F × S) and `covariances` Q (F × S × S). Each comes in several `sizes` a: those of
    form f end at `ends`[f]. The T pieces of evidence have `scores` u (T × S) and `informations` J (T × S × S), and
    `tried` is F × T. With Q = R Rᵀ and L Lᵀ = I + a² Rᵀ J R, the factor is

        a mᵀ u − a² mᵀ J m / 2 + ‖L⁻¹ a Rᵀ (u − a J m)‖² / 2 − ln det L

    R has only as many columns as Q has rank, which for most forms is one or two, and all sizes share Rᵀ J R.
    """
    signals = means.shape[1]
    factors = np.full((len(sizes), len(scores)), -np.inf)
    for form in range(len(means)):
        root = covariances[form].copy()
        rank = factorise(root, NEGLIGIBLE)
        rows, row = np.zeros((rank + 1, signals)), 0  # the columns of R, and then m
        for column in range(signals):
            rows[rank, column] = means[form, column]
            if root[column, column] > 0:
                for i in range(column, signals):
                    rows[row, i] = root[i, column]
                row += 1
        projected, products = np.zeros(rank + 1), np.zeros((rank + 1, rank + 1))
        widened, rest, weighted = np.zeros((rank, rank)), np.zeros(rank), np.zeros(signals)
        for trial in range(len(scores)):
            if not tried[form, trial]:
                continue
            _project(rows, scores[trial], informations[trial], weighted, projected, products)
            for shift in range(ends[form - 1] if form else 0, ends[form]):
                size = sizes[shift]
                for i in range(rank):
                    rest[i] = size * (projected[i] - size * products[rank, i])
                    for j in range(i + 1):
                        widened[i, j] = size * size * products[i, j] + (i == j)
                factorise(widened, NEGLIGIBLE)
                determinant = 1.0
                for i in range(rank):
                    determinant *= widened[i, i]
                at_the_mean = size * projected[rank] - size * size * products[rank, rank] / 2
                factors[shift, trial] = at_the_mean + whiten(widened, rest) / 2 - math.log(determinant)
    return factors


@bare_piece
def _project(
    rows: Floats, score: Floats, information: Floats, weighted: Floats, projected: Floats, products: Floats
) -> None:
    """Set `projected` to rows · score, and the lower triangle of `products` to rows · information · rowsᵀ."""
    for row in range(len(rows)):
        projected[row] = dot(rows[row], score)
        sum_rows(rows[row], information, weighted)
        for other in range(row + 1):
            products[row, other] = dot(weighted, rows[other])
