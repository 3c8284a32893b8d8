"""Signs that a plant was recorded in closed loop, where a controller set its input from its output.

A free run fitted to such rows may follow the controller backwards, and not the plant. A fit of one step at a time does
not, since what disturbs the output in this row can't have moved an earlier input:

    y[t] = Σ aᵢ · y[t − i] + Σ bᵢ · u[t − i] + c + e[t],    i = 1 … order
"""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.problem import Recording

MOST_ORDER = 6
MOST_ROWS, ROWS_A_WEIGHT = 20_000, 10
ENOUGH_ORDER = 1.5  # times the least error variance: a higher order only adds poles that fit the noise
PREDICTABLE = 1e-4  # of a column's variance: if its own past explains all but this, it follows nothing else
MOST_UNEXPLAINED = 0.1  # of the outputs' variance, by a fit whose poles are to be believed
LEAST_GROWTH = 1.005  # a row
GROWTH_IN_ALL = 10.0  # the least natural logarithm of the growth over all the rows
LEAST_ACTIVITY = 0.5  # to hold an unstable plant, an input must move in this share of the rows in which outputs do
INTEGRATOR_ERROR_RATIO = 1.05  # a plain integrator must fit this much worse, for the growth to be clear
LEAST_CORRELATION, CORRELATION_SIGMAS = 0.25, 6.0  # of an input's move with the disturbance before it


class Feedback(NamedTuple):
    growth: float | None  # a row, of a plant that is unstable by itself
    is_clear: bool  # that growth fits clearly better than none
    answering: list[int]  # the inputs that follow the outputs' disturbances


def find_feedback(recordings: list[Recording]) -> Feedback:
    windows = _windows(recordings)
    inputs = recordings[0].inputs.shape[1]
    if len(windows) < 2 * ROWS_A_WEIGHT * MOST_ORDER * windows.shape[2]:
        return Feedback(None, False, [])
    u, y = windows[..., :inputs], windows[..., inputs:]
    moves = _fit(u[:, 0], u[:, 1:])[1]
    is_unpredictable = moves.var(axis=0) > PREDICTABLE
    if not is_unpredictable.any():
        return Feedback(None, False, [])
    # Twice, on rows of their own, since an unstable pole may be chance.
    growth = min(_growth(half, inputs) for half in (windows[::2], windows[1::2]))
    least = max(LEAST_GROWTH, 1 + GROWTH_IN_ALL / max(len(recording.inputs) for recording in recordings))
    # A slow response to steps, which gathers pace at first, passes for unstable too.
    is_busy = (u[:, 0] != u[:, 1]).any(axis=1).sum() >= LEAST_ACTIVITY * (y[:, 0] != y[:, 1]).any(axis=1).sum()
    is_unstable = growth > least and is_busy

    disturbances = _fit(y[:, 1], np.hstack([_flat(windows[:, 2:]), u[:, 1]]))[1]  # in the row before
    disturbances = disturbances[:, disturbances.var(axis=0) > PREDICTABLE**2]
    answers = np.abs(_ranks(moves).T @ _ranks(disturbances) / len(moves)).max(axis=1, initial=0)
    is_answering = is_unpredictable & (answers > max(LEAST_CORRELATION, CORRELATION_SIGMAS / np.sqrt(len(moves))))
    answering = np.flatnonzero(is_answering).tolist()
    return Feedback(growth if is_unstable else None, bool(is_unstable and _beats_an_integrator(u, y)), answering)


def _beats_an_integrator(u: Floats, y: Floats) -> bool:
    rises = y[:, :-1] - y[:, 1:]
    held = _fit(rises[:, 0], np.hstack([_flat(rises[:, 1:]), _flat(u[:, 1:])]))[1]
    free = _fit(y[:, 0], np.hstack([_flat(y[:, 1:]), _flat(u[:, 1:])]))[1]
    return bool(np.mean(held**2) > INTEGRATOR_ERROR_RATIO * np.mean(free**2))


def _windows(recordings: list[Recording]) -> Floats:
    """Rows × (now, and each row before) × (inputs, outputs), in standard deviations. None has a gap."""
    length, tables = MOST_ORDER + 2, [np.hstack(recording)[:MOST_ROWS] for recording in recordings]
    whole = np.vstack(tables)
    centre, spread = np.nanmean(whole, axis=0), np.nanstd(whole, axis=0) + 1e-300
    parts = [np.zeros((0, length, whole.shape[1]))]
    for table in tables:
        if len(table) >= length and sum(map(len, parts)) < MOST_ROWS:
            views = np.lib.stride_tricks.sliding_window_view((table - centre) / spread, length, axis=0)
            parts.append(views.transpose(0, 2, 1)[:, ::-1])
    windows = np.concatenate(parts)
    return windows[np.isfinite(windows).all(axis=(1, 2))]


def _growth(windows: Floats, inputs: int) -> float:
    """The largest pole of the simplest fit that will do; 0 if none follows the outputs."""
    y = windows[:, 0, inputs:]
    fits = [_fit(y, windows[:, 1 : order + 1]) for order in range(1, MOST_ORDER + 1)]
    errors = np.array([np.mean(left**2) for _, left in fits])
    order = int(np.argmax(errors <= ENOUGH_ORDER * errors.min() + 1e-20)) + 1
    if errors[order - 1] > MOST_UNEXPLAINED:
        return 0.0
    outputs = y.shape[1]
    companion = np.eye(order * outputs, k=-outputs)
    companion[:outputs] = fits[order - 1][0].reshape(order, -1, outputs)[:, inputs:].reshape(-1, outputs).T
    return float(np.abs(np.linalg.eigvals(companion)).max())


def _fit(targets: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """By least squares, with a constant: the weights, as terms × targets, and what is left."""
    terms, targets = _flat(terms) - _flat(terms).mean(axis=0), targets - targets.mean(axis=0)
    weights = np.linalg.lstsq(terms, targets, rcond=1e-9)[0]
    return weights, targets - terms @ weights


def _flat(windows: Floats) -> Floats:
    return windows.reshape(len(windows), -1)


def _ranks(columns: Floats) -> Floats:
    """With mean 0 and variance 1. By ranks, a few steps of the set point don't drown the controller's small moves."""
    ranks = columns.argsort(axis=0).argsort(axis=0)
    scaled: Floats = (ranks - (len(ranks) - 1) / 2) / np.sqrt((len(ranks) ** 2 - 1) / 12)
    return scaled
