"""The compiled step from a flight's levels to the figures that the logbook keeps of each engine."""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import bare_piece, brief_kernel
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.matrices import quadratic_form

VALUE, SIGMA, WEAR, FROM_SIBLINGS = range(4)  # the table's columns; the last begins the same three again


@brief_kernel
def tabulate(figures: Floats, level: Gaussian, wear: Floats) -> Floats:
    """Engines × figures × (value, σ, wear; and the same three less the mean of the siblings that have that figure).

    `figures` is engines × figures × S: the weights that turn levels into each. What is not known is NaN.
    """
    engines, count, signals = figures.shape
    table, apart = np.full((engines, count, 2 * FROM_SIBLINGS), np.nan), np.empty(signals)
    for figure in range(count):
        known = 0
        for engine in range(engines):
            _evaluate(figures[engine, figure], level, wear, table[engine, figure, :FROM_SIBLINGS])
            known += not np.isnan(table[engine, figure, VALUE])
        for engine in range(engines):
            if known < 2 or np.isnan(table[engine, figure, VALUE]):
                continue
            for s in range(signals):
                apart[s] = figures[engine, figure, s]
                for sibling in range(engines):
                    if sibling != engine and not np.isnan(table[sibling, figure, VALUE]):
                        apart[s] -= figures[sibling, figure, s] / (known - 1)
            _evaluate(apart, level, wear, table[engine, figure, FROM_SIBLINGS:])
    return table


@bare_piece
def _evaluate(weights: Floats, level: Gaussian, wear: Floats, found: Floats) -> None:
    """Set `found` to the value, σ and wear of one weighted sum of the signals. With no weights it is left as it is."""
    value = worn = 0.0
    terms = 0
    for s in range(len(weights)):
        if weights[s] != 0:
            terms += 1
            value += weights[s] * level.mean[s]
            worn += weights[s] * wear[s]
    if terms:
        found[VALUE], found[WEAR] = value, worn
        found[SIGMA] = math.sqrt(abs(quadratic_form(weights, level.covariance)))
