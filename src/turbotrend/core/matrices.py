"""Small matrices and normal distributions with missing parts, for use inside kernels.

They are plain loops. A library's routines would cost more to call than to run at this size, and more to load.

Evidence of a shift θ is kept in information form. If θ̂ ~ N(θ, Σ) was measured, then

    information = Σ⁻¹        score = Σ⁻¹ θ̂        log-likelihood(θ) = scoreᵀ θ − ½ θᵀ · information · θ + constant

So independent evidence adds up, and a signal that was not measured is a row of zeros.
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import bare_piece, brief_kernel, piece

NEGLIGIBLE = 1e-9  # a variance or an information is taken as zero below this, or below this share of what it was


@piece
def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@piece
def quadratic_form(vector: Floats, matrix: Floats) -> float:
    """vectorᵀ · matrix · vector. A row whose weight in the vector is zero costs nothing."""
    total = 0.0
    for i in range(len(vector)):
        if vector[i] != 0:
            for j in range(len(vector)):
                total += vector[i] * matrix[i, j] * vector[j]
    return total


@bare_piece
def have_same_gaps(one: Floats, other: Floats) -> bool:
    """Whether two vectors are NaN in just the same places."""
    is_same = True
    for i in range(len(one)):
        is_same &= np.isnan(one[i]) == np.isnan(other[i])
    return is_same


@piece
def add_scaled(total: Floats, weight: float, matrix: Floats) -> None:
    """total += weight · matrix"""
    for i in range(total.shape[0]):
        for j in range(total.shape[1]):
            total[i, j] += weight * matrix[i, j]


@piece
def add_outer(total: Floats, weight: float, vector: Floats) -> None:
    """total += weight · vector vectorᵀ"""
    for i in range(len(vector)):
        for j in range(len(vector)):
            total[i, j] += weight * (vector[i] * vector[j])


@piece
def add_product(total: Floats, sign: float, left: Floats, right: Floats) -> None:
    """total += sign · leftᵀ right. It takes two terms at a time, which halves the traffic to `total`."""
    terms = len(left)
    for i in range(total.shape[0]):
        for k in range(0, terms - 1, 2):
            first, second = sign * left[k, i], sign * left[k + 1, i]
            for j in range(total.shape[1]):
                total[i, j] += first * right[k, j] + second * right[k + 1, j]
        if terms % 2:
            last = sign * left[terms - 1, i]
            for j in range(total.shape[1]):
                total[i, j] += last * right[terms - 1, j]


@piece
def sum_rows(weights: Floats, matrix: Floats, total: Floats) -> None:
    """Set `total` to weightsᵀ · matrix. A row whose weight is zero costs nothing."""
    for j in range(len(total)):
        total[j] = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        if weight != 0:
            for j in range(len(total)):
                total[j] += weight * matrix[i, j]


@piece
def factorise(matrix: Floats, least_pivot: float) -> int:
    """Put Cholesky's factor L, with L Lᵀ = `matrix`, in its lower triangle, and return the rank.

    A row that adds next to nothing to those above it, or no more than `least_pivot`, gets a zero on the diagonal.
    """
    rank = 0
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j] if matrix[j, j] > 0 else 0.0
            elif total > NEGLIGIBLE * matrix[i, i] and total > least_pivot:
                matrix[i, i] = math.sqrt(total)
                rank += 1
            else:
                matrix[i, i] = 0.0
    return rank


@piece
def factor_among(covariance: Floats, measured: Floats, least_pivot: float) -> Floats:
    """Cholesky's factor of a `covariance`, among the signals that are not NaN in `measured`; zero for the others."""
    factor = covariance.copy()
    for i in range(len(measured)):
        if np.isnan(measured[i]):
            for j in range(len(measured)):
                factor[i, j] = factor[j, i] = 0.0
    factorise(factor, least_pivot)
    return factor


@piece
def whiten(factor: Floats, vector: Floats) -> float:
    """Replace `vector` with L⁻¹ · vector, for Cholesky's `factor` L, and return its squared length."""
    total = 0.0
    for i in range(len(vector)):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest / factor[i, i] if factor[i, i] > 0 else 0.0
        total += vector[i] * vector[i]
    return total


@piece
def whiten_columns(factor: Floats, matrix: Floats) -> None:
    """Replace `matrix` with L⁻¹ · matrix."""
    rest = np.empty(matrix.shape[1])
    for i in range(len(matrix)):
        sum_rows(factor[i, :i], matrix, rest)
        scale = 1 / factor[i, i] if factor[i, i] > 0 else 0.0
        for j in range(len(rest)):
            matrix[i, j] = scale * (matrix[i, j] - rest[j])


@brief_kernel
def information_of(covariance: Floats, measured: Floats) -> Floats:
    """The inverse of `covariance` among the signals that are not NaN in `measured`, and zero for the others."""
    size = len(measured)
    inverse, information = np.zeros((size, size)), np.zeros((size, size))  # L⁻¹, and L⁻ᵀ L⁻¹
    for i in range(size):
        inverse[i, i] = 1.0
    whiten_columns(factor_among(covariance, measured, NEGLIGIBLE), inverse)
    add_product(information, 1.0, inverse, inverse)
    return information


@brief_kernel
def find_score(information: Floats, measured: Floats, score: Floats) -> float:
    """Set `score` to information · measured, and return the squared Mahalanobis distance, measuredᵀ · score."""
    for i in range(len(score)):
        score[i] = 0.0
    for j in range(len(score)):
        if information[j, j] > 0:
            value = measured[j]
            for i in range(len(score)):
                score[i] += information[j, i] * value
    distance = 0.0
    for i in range(len(score)):
        if information[i, i] > 0:
            distance += score[i] * measured[i]
    return distance
