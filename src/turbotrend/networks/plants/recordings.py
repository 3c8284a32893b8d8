"""Recordings made ready for training: gaps in the inputs closed, signals scaled, and rows held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.networks.problem import Recording

SHORTEST = 10  # rows with a measured output, for a recording to be of use
LONGEST_BRIDGE = 10  # rows of missing input that a straight line may stand in for
FOLDS = 4
FORGOTTEN = 0.2  # the autocorrelation at which the errors' memory is taken to end


def interpolated(columns: Floats) -> Floats:
    """Straight lines through each column's gaps, and level at its ends. An empty column becomes zeros."""
    rows, filled = np.arange(len(columns)), np.zeros(columns.shape)
    for column, values in enumerate(columns.T):
        if (known := np.isfinite(values)).any():
            filled[:, column] = np.interp(rows, rows[known], values[known])
    return filled


def gaps(inputs: Floats, longer_than: int) -> list[tuple[int, int]]:
    """The first row and the end of each run of rows in which one input is missing."""
    edges = np.diff(np.isnan(inputs), axis=0, prepend=False, append=False)
    runs = np.nonzero(edges.T)[1].reshape(-1, 2)
    return sorted((first, end) for first, end in runs.tolist() if end - first > longer_than)


def segments(recordings: list[Recording], bridge: int = LONGEST_BRIDGE) -> list[Recording]:
    """Recordings with no input missing: gaps up to `bridge` rows are interpolated, and longer ones start a new one."""
    pieces = []
    for inputs, outputs in recordings:
        filled, start = interpolated(inputs), 0
        for first, end in [*gaps(inputs, bridge), (len(inputs), len(inputs))]:
            if np.isfinite(outputs[start:first]).any(axis=1).sum() >= SHORTEST:
                pieces.append(Recording(filled[start:first], outputs[start:first]))
            start = max(start, end)
    return pieces


def joined(recordings: list[Recording]) -> Recording:
    return Recording(*(np.vstack(side) for side in zip(*recordings, strict=True)))


def autocorrelation(columns: Floats) -> Floats:
    """Of each column, at lags from 0. Missing values add nothing."""
    centred = np.nan_to_num(columns - np.nanmean(columns, axis=0))
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(columns), axis=0)) ** 2, axis=0)
    correlation: Floats = covariance / np.maximum(covariance[0], 1e-300)
    return correlation


@dataclass(frozen=True)
class Scaling:
    """Takes columns to the sizes that a network trains well on, and back."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, columns: Floats, centred: bool) -> Self:
        centre = np.nanmean(columns, axis=0) * centred
        spread = np.sqrt(np.nanmean((columns - centre) ** 2, axis=0))
        # What is left of a constant column once it is centred is rounding, and must not be blown up.
        return cls(centre, np.where(spread > 1e-13 * np.abs(centre), spread, np.abs(centre) + 1.0))

    def apply(self, columns: Floats) -> Floats:
        return (columns - self.centre) / self.spread

    def undo(self, columns: Floats) -> Floats:
        return columns * self.spread + self.centre


@dataclass(frozen=True)
class ScaledRecordings:
    recordings: list[Recording]
    inputs: Scaling
    outputs: Scaling

    @classmethod
    def of(cls, recordings: list[Recording], centred: bool) -> Self:
        inputs, outputs = (Scaling.of(side, centred) for side in joined(recordings))
        return cls([Recording(inputs.apply(u), outputs.apply(y)) for u, y in recordings], inputs, outputs)


@dataclass(frozen=True)
class Folds:
    """Deals runs of rows to the folds in turn. A fold's outputs are hidden from training, but the free run goes on."""

    run: int  # measured rows
    of_row: Ints  # the recordings end to end: rows × 1

    @classmethod
    def outlasting(cls, errors: Floats) -> Self:
        """Runs that outlast the errors' memory, so that fitting a run's neighbours says little about it."""
        measured = np.isfinite(errors).any(axis=1)
        memory = int(np.argmax(autocorrelation(errors[measured]).max(axis=1) <= FORGOTTEN))
        run = int(np.clip(4 * memory - 3, 1, max(1, measured.sum() // (3 * FOLDS))))
        return cls(run, ((np.cumsum(measured) - 1) // run % FOLDS)[:, None])

    def hide(self, recordings: list[Recording], fold: int) -> list[Recording]:
        hidden = np.split(self.of_row == fold, np.cumsum([len(recording.outputs) for recording in recordings])[:-1])
        return [Recording(u, np.where(rows, np.nan, y)) for (u, y), rows in zip(recordings, hidden, strict=True)]

    def held_out(self, predictions: list[Floats]) -> Floats:
        """From a prediction by each fold's model, the rows that it was not trained on."""
        return np.choose(self.of_row, predictions)
