"""The kernels' small matrix routines, against numpy's."""

import numpy as np
import pytest

from turbotrend.core import matrices
from turbotrend.core.fitting import without_each

SIZES = (1, 6, 12)  # the signals of one, two and four engines


def covariance_and_measured(size):
    rng = np.random.default_rng(size)
    root, measured = rng.normal(size=(size, size + 2)), rng.normal(size=size)
    measured[1::4] = np.nan
    return root @ root.T, measured


@pytest.mark.parametrize("size", SIZES)
def test_information_and_score_are_those_of_the_measured_signals(size):
    covariance, measured = covariance_and_measured(size)
    known = ~np.isnan(measured)
    expected = np.zeros((size, size))
    expected[np.ix_(known, known)] = np.linalg.inv(covariance[np.ix_(known, known)])

    information, score = matrices.information_of(covariance, measured), np.empty(size)
    distance = matrices.find_score(information, measured, score)

    filled = np.nan_to_num(measured)
    assert information == pytest.approx(expected)
    assert score == pytest.approx(expected @ filled)
    assert distance == pytest.approx(filled @ expected @ filled)


@pytest.mark.parametrize("size", SIZES)
def test_whitening_solves_by_choleskys_factor(size):
    covariance, _ = covariance_and_measured(size)
    lower, columns = np.linalg.cholesky(covariance), np.random.default_rng(0).normal(size=(size, 3))
    factor, whitened, vector = covariance.copy(), columns.copy(), columns[:, 0].copy()

    assert matrices.factorise(factor, 0.0) == size
    matrices.whiten_columns(factor, whitened)
    length = matrices.whiten(factor, vector)

    expected = np.linalg.solve(lower, columns)
    assert np.tril(factor) == pytest.approx(lower)
    assert whitened == pytest.approx(expected)
    assert (vector, length) == (pytest.approx(expected[:, 0]), pytest.approx(expected[:, 0] @ expected[:, 0]))


def test_a_singular_matrix_has_its_rank_and_a_true_factor():
    root = np.random.default_rng(0).normal(size=(6, 2))
    factor = root @ root.T
    assert matrices.factorise(factor, matrices.NEGLIGIBLE) == 2
    assert np.tril(factor) @ np.tril(factor).T == pytest.approx(root @ root.T)


@pytest.mark.parametrize("terms", [1, 4, 5])
def test_products_and_sums(terms):
    rng = np.random.default_rng(terms)
    left, right, weights = rng.normal(size=(terms, 3)), rng.normal(size=(terms, 3)), rng.normal(size=terms)
    weights[1:2] = 0.0
    total, rows = np.ones((3, 3)), np.empty(3)

    matrices.add_product(total, -1.0, left, right)
    matrices.sum_rows(weights, left, rows)

    assert total == pytest.approx(1 - left.T @ right)
    assert rows == pytest.approx(weights @ left)
    assert matrices.quadratic_form(weights, left @ right.T) == pytest.approx(weights @ left @ right.T @ weights)


@pytest.mark.parametrize(("shape", "axis"), [((4,), 0), ((4, 2), 0), ((2, 4, 3), 1)])
def test_leave_one_out_totals(shape, axis):
    sums = np.random.default_rng(0).normal(size=shape)
    expected = [np.delete(sums, part, axis).sum(axis) for part in range(4)] + [sums.sum(axis)]
    assert without_each(sums, axis) == pytest.approx(np.stack(expected, axis))
