"""Thousands of small ridge regressions, each from its sums of products.

With X the terms, y the target and S the diagonal matrix of each weight's stiffness, one over its expected size squared,

    weights = C Xᵀy        where the compliance C = (XᵀX + S)⁻¹ = L⁻ᵀ L⁻¹        and `products` = [X y]ᵀ [X y]

Cholesky's factor L serves for both. At this size LAPACK's general routines take four times as long.
`core.matrices.factorise` allows for singular matrices, which the stiffness rules out here; this one is quicker.
"""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import bare_piece, vectorised_kernel
from turbotrend.core.matrices import dot


@vectorised_kernel
def find_weights(products: Floats, stiffness: Floats) -> Floats:
    """The weights, as regressions × terms. `products` is regressions × (terms + 1) × (terms + 1)."""
    terms = len(stiffness)
    weights, factor = np.empty((len(products), terms)), np.empty((terms + 1, terms))
    for regression in range(len(products)):
        _factorise(products[regression], stiffness, factor)
        for i in range(terms - 1, -1, -1):
            weight = weights[regression, i] = factor[terms, i] / factor[i, i]
            for k in range(i):
                factor[terms, k] -= weight * factor[i, k]
    return weights


@vectorised_kernel
def find_compliances(products: Floats, stiffness: Floats) -> Floats:
    """C for each regression, as regressions × terms × terms."""
    terms = len(stiffness)
    compliances = np.empty((len(products), terms, terms))
    factor = np.empty((terms + 1, terms))
    inverse = np.empty((terms, terms))
    for regression in range(len(products)):
        _factorise(products[regression], stiffness, factor)
        _invert(factor, inverse, compliances[regression])
    return compliances


@bare_piece
def _factorise(products: Floats, stiffness: Floats, factor: Floats) -> None:
    """Put L in the lower triangle of `factor`, and L⁻¹ Xᵀy in its last row."""
    for j in range(len(stiffness)):
        # What the earlier terms leave of this one's square can be negative only by rounding.
        left = max(products[j, j] - dot(factor[j, :j], factor[j, :j]), 0.0)
        factor[j, j] = np.sqrt(left + stiffness[j])
        scale = 1 / factor[j, j]
        for i in range(j + 1, len(factor)):
            factor[i, j] = scale * (products[j, i] - dot(factor[i, :j], factor[j, :j]))


@bare_piece
def _invert(factor: Floats, inverse: Floats, compliance: Floats) -> None:
    """Put L⁻ᵀ in the upper triangle of `inverse`, and fill `compliance`."""
    for j in range(len(inverse)):
        inverse[j, j] = scale = 1 / factor[j, j]
        for i in range(j):
            inverse[i, j] = -scale * dot(inverse[i, i:j], factor[j, i:j])
    for j in range(len(inverse)):
        for i in range(j + 1):
            compliance[i, j] = compliance[j, i] = dot(inverse[i, j:], inverse[j, j:])
