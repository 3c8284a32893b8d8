"""Small normal distributions with missing parts, for use inside kernels.

Evidence of a shift θ is kept in information form. If θ̂ ~ N(θ, Σ) was measured, then

    information = Σ⁻¹        score = Σ⁻¹ θ̂        log-likelihood(θ) = scoreᵀ θ − ½ θᵀ · information · θ + constant

So independent evidence adds up, and a signal that was not measured is a row of zeros.
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel

NEGLIGIBLE = 1e-9  # of a variance or an information, in itself or as a share of what it was


@kernel
def factorise(matrix: Floats) -> int:
    """Put Cholesky's factor L, with L Lᵀ = `matrix`, in its lower triangle, and return the rank.

    A row that adds nothing to those above it gets a zero on the diagonal.
    """
    rank = 0
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j] if matrix[j, j] > 0 else 0.0
            elif total > NEGLIGIBLE * matrix[i, i] and total > NEGLIGIBLE:
                matrix[i, i] = math.sqrt(total)
                rank += 1
            else:
                matrix[i, i] = 0.0
    return rank


@kernel
def whiten(factor: Floats, vector: Floats) -> float:
    """Replace `vector` with L⁻¹ · vector, and return its squared length."""
    total = 0.0
    for i in range(len(vector)):
        for k in range(i):
            vector[i] -= factor[i, k] * vector[k]
        vector[i] = vector[i] / factor[i, i] if factor[i, i] > 0 else 0.0
        total += vector[i] * vector[i]
    return total


@kernel
def information_of(covariance: Floats, measured: Floats) -> Floats:
    """The inverse of `covariance` among the signals that are not NaN in `measured`, and zero for the others."""
    size = len(measured)
    factor = covariance.copy()
    for i in range(size):
        if np.isnan(measured[i]):
            for j in range(size):
                factor[i, j] = factor[j, i] = 0.0
    factorise(factor)
    columns, information = np.zeros((size, size)), np.zeros((size, size))  # of L⁻¹; and L⁻ᵀ L⁻¹
    for i in range(size):
        columns[i, i] = 1.0
        whiten(factor, columns[i])
        for j in range(i + 1):
            total = 0.0
            for k in range(i, size):
                total += columns[i, k] * columns[j, k]
            information[i, j] = information[j, i] = total
    return information


@kernel
def find_score(information: Floats, measured: Floats, score: Floats) -> float:
    """Set `score` to information · measured, and return the squared Mahalanobis distance, measuredᵀ · score."""
    distance = 0.0
    for i in range(len(score)):
        score[i] = 0.0
        if information[i, i] > 0:
            for j in range(len(score)):
                score[i] += information[i, j] * measured[j] if information[j, j] > 0 else 0.0
            distance += score[i] * measured[i]
    return distance
