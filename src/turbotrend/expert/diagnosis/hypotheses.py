"""Every way in which an aircraft's sensors could have come to move, and how likely each is.

A hypothesis is a signature at a location: one engine, or all of them. At size a it predicts shifts that are normal,
with mean a·μ and covariance C + a²·Σ, where C is what healthy flights vary by and Σ is the signature's own uncertainty.
The size is unknown, so it is summed out. `unknown` has μ = 0 and a wide Σ: it fits anything, but nothing well, and so
it wins only where every known cause fits badly.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.knowledge import SENSOR, UNKNOWN, KnownCause
from turbotrend.expert.diagnosis.signatures import KnowledgeBase, is_gas_path

ALL_ENGINES = -1  # a location, besides each engine's position

# Sizes, as the length of a shift in its channels' scales: mostly near 1, with long tails. Each stands for a band.
SIZES = 0.09 * 1.6 ** np.arange(14)
SIZE_BAND = 0.25
SIZE_ODDS = (1 + np.log(SIZES) ** 2 / 3) ** -3
# Now and then the noise, or the signature's error, is far larger than stated: by these factors, and so often.
NOISE_FACTORS, ERROR_FACTORS, FACTOR_ODDS = (1.0, 2.0, 1.0), (1.0, 1.0, 2.0), (0.85, 0.1, 0.05)
# A case is one of those with one of the sizes. Its noise and error are factors of variance.
CASE_SIZES = np.tile(SIZES, len(FACTOR_ODDS))
CASE_NOISES, CASE_ERRORS = (np.repeat(factors, len(SIZES)) ** 2 for factors in (NOISE_FACTORS, ERROR_FACTORS))
CASE_ODDS = np.outer(FACTOR_ODDS, SIZE_ODDS).ravel()
LOWEST_LOG = -300  # of a likelihood, against the highest: no hypothesis is rounded to nothing

UNEVEN_WEAR = 0.2  # between engines that one cause strikes together
CROSSTALK = 0.02  # of any shift into the other channels, since the engine then runs at another speed
UNMAPPED_SPREAD = 0.2  # of a real fault into a channel that the knowledge never mentions
UNKNOWN_CAUSE = KnownCause(frequency=0.3, together=0.1)
IN_GAS_PATH, ELSEWHERE, ANYWHERE = 0.6, 0.15, 0.25  # the shares of its cases, by the channels that they move
UNRELATED = 0.3  # the frequency of separate faults on several engines at one time
UNMAPPED_SHARE = 10.0  # enough to outweigh such a channel's sensor
RANK = 6  # directions of uncertainty kept for a known cause


class UnitSignature(NamedTuple):
    """A signature of unit length in the channels at hand, with `spread`·`spread`ᵀ as its covariance."""

    cause: str
    known: KnownCause
    share: float
    mean: Floats
    spread: Floats


@dataclass(frozen=True, eq=False)
class Hypotheses:
    causes: list[str]
    cause: Ints  # of each hypothesis, as an index into `causes`
    location: Ints  # an engine's position, or ALL_ENGINES
    prior: Floats  # [hypothesis, sign], for the signature as it is and reversed
    mean: Floats  # [hypothesis, signal]
    spread: Floats  # [hypothesis, signal, direction]

    def weigh(self, shift: Floats, covariance: Floats) -> tuple[Floats, bool]:
        """Each hypothesis's probability, given shifts and their covariance in the channels' scales.

        The flag is set where unrelated faults, one on each engine, explain the shifts better than all of these do.
        """
        # Whiten everything by the noise C, so that its covariance is I.
        noise_variance, noise_axes = np.linalg.eigh(covariance)
        whiten = (noise_axes / np.sqrt(noise_variance)).T
        seen, mean, spread = whiten @ shift, self.mean @ whiten.T, whiten @ self.spread

        log_likelihood = _log_likelihoods(seen, mean, spread)
        log_likelihood[self.prior == 0] = -np.inf
        highest = log_likelihood.max()
        likelihood = np.exp(np.maximum(log_likelihood - highest, LOWEST_LOG))
        posterior: Floats = (likelihood @ CASE_ODDS * self.prior).sum(axis=1)
        total = float(posterior.sum())

        # Unrelated faults may move every signal by itself, so each size adds to every variance alike.
        variances = 1 + SIZES[:, None] ** 2 / len(seen) / noise_variance
        log_unrelated = -0.5 * (seen**2 / variances + np.log(variances)).sum(axis=1) + np.log(UNRELATED * SIZE_ODDS)
        return posterior / total, bool(np.logaddexp.reduce(log_unrelated) > np.log(total) + highest)


def _log_likelihoods(seen: Floats, mean: Floats, spread: Floats) -> Floats:
    """[hypothesis, sign, case]: ln N(x; ±a μ, n I + a² e Σ) less a constant, for a case's size a, noise n, error e.

    All is whitened: x is `seen`, μ is `mean`, and Σ is `spread` · `spread`ᵀ.
    Along the principal axes of Σ, of variances λ, that covariance is diagonal in every case: n (1 + s), where
    s = a² e λ / n. So for any two vectors, n · uᵀ covariance⁻¹ v = uᵀ v − Σ uᵢ vᵢ sᵢ / (1 + sᵢ), over those axes.
    """
    variance, axes = np.linalg.eigh(spread.mT @ spread)
    variance = np.maximum(variance, 1e-9)
    axes = spread @ axes / np.sqrt(variance)[:, None]
    seen_along, mean_along = seen @ axes, (mean[:, None] @ axes)[:, 0]

    stretch = variance[:, None] * (CASE_SIZES**2 * CASE_ERRORS / CASE_NOISES)[:, None]  # s: [hypothesis, case, axis]
    products = np.stack([seen_along**2, seen_along * mean_along, mean_along**2], axis=-1)
    of_seen, of_both, of_mean = np.moveaxis((stretch / (1 + stretch)) @ products, -1, 0)
    seen_seen = seen @ seen - of_seen
    seen_mean = (mean @ seen)[:, None] - of_both
    mean_mean = (mean**2).sum(axis=1)[:, None] - of_mean

    log_determinant = np.log((1 + stretch).prod(axis=-1)) + len(seen) * np.log(CASE_NOISES)
    of_either_sign = log_determinant + (seen_seen + CASE_SIZES**2 * mean_mean) / CASE_NOISES
    by_sign = 2 * CASE_SIZES * seen_mean / CASE_NOISES
    log_likelihoods: Floats = -0.5 * np.stack([of_either_sign - by_sign, of_either_sign + by_sign], axis=1)
    return log_likelihoods


class _Row(NamedTuple):
    """One of `Hypotheses`."""

    cause: str
    location: int
    prior: Floats
    mean: Floats
    spread: Floats


@lru_cache(maxsize=64)
def hypotheses(base: KnowledgeBase, signals: tuple[Signal, ...], unrecorded: frozenset[str]) -> Hypotheses:
    """All that could explain shifts in `signals`. A sensor among the `unrecorded` channels can't be to blame."""
    channels = list(dict.fromkeys(signal.channel for signal in signals))
    column = np.array([channels.index(signal.channel) for signal in signals])
    engine = np.array([signal.engine for signal in signals])
    engines = sorted(set(engine.tolist()))

    rows: list[_Row] = []
    for cause, known, share, mean, spread in _unit_signatures(base, channels):
        if cause.startswith(SENSOR) and cause.removeprefix(SENSOR) in unrecorded:
            continue
        prior = known.frequency * share * np.array([0.5, 0.5] if known.either_way else [1.0, 0.0])
        mean, spread = mean[column], spread[column]
        # A lone engine's faults are its own, whatever they would have done to a sibling.
        together = known.together if len(engines) > 1 or known.together == 1 else 0
        for position in engines if together < 1 else ():
            is_its = engine == position
            rows.append(_Row(cause, position, prior * (1 - together), mean * is_its, spread * is_its[:, None]))
        if together:
            uneven = (UNEVEN_WEAR if together < 1 else CROSSTALK) * mean[:, None] * (engine[:, None] == engines)
            rows.append(_Row(cause, ALL_ENGINES, prior * together, mean, np.hstack([spread, uneven])))
    causes = list(dict.fromkeys(row.cause for row in rows))
    width = min(len(signals), max(RANK, len(channels)))
    return Hypotheses(
        causes,
        np.array([causes.index(row.cause) for row in rows]),
        np.array([row.location for row in rows]),
        np.array([row.prior for row in rows]),
        np.array([row.mean for row in rows]),
        np.array([_principal(row.spread, width) for row in rows]),
    )


def _unit_signatures(base: KnowledgeBase, channels: list[str]) -> list[UnitSignature]:
    """The signatures that would show in `channels`, and those of `unknown`."""
    columns, unit = [base.channels.index(name) for name in channels], np.eye(len(channels))
    real = [signature for signature in base.signatures if not signature.known.either_way]
    unmapped = np.array([not any(signature.draws[:, column].any() for signature in real) for column in columns])
    found = []
    for signature in base.signatures:
        draws = signature.draws[:, columns]
        lengths = np.linalg.norm(draws, axis=1, keepdims=True)
        if not lengths.all():
            continue
        # A fault that shows mostly in channels that we lack must be larger, and so rarer, to be seen at all.
        visible = min(1.0, 2 * float(np.mean(lengths[:, 0] / np.linalg.norm(signature.draws, axis=1)))) ** 2
        draws = draws / lengths
        mean = draws.mean(axis=0)
        floor = CROSSTALK + UNMAPPED_SPREAD * unmapped * (not signature.known.either_way)
        spread = np.column_stack([(draws - mean).T / np.sqrt(len(draws)), SIZE_BAND * mean, unit * floor])
        share, spread = signature.share * visible, _principal(spread, len(channels))
        found.append(UnitSignature(signature.cause, signature.known, share, mean, spread))

    gas_path = np.array([is_gas_path(name) for name in channels])
    groups = [(gas_path, IN_GAS_PATH), (~gas_path, ELSEWHERE), (np.ones_like(gas_path), ANYWHERE)]
    # Where nothing is known of a channel, a shift in it alone is no reason to blame its sensor.
    groups += [(alone > 0, UNMAPPED_SHARE) for alone in unit[unmapped]]
    for group, share in groups:
        if group.any():
            spread = unit * (group / np.sqrt(group.sum()) + CROSSTALK)
            found.append(UnitSignature(UNKNOWN, UNKNOWN_CAUSE, share, np.zeros(len(channels)), spread))
    return found


def _principal(spread: Floats, width: int) -> Floats:
    """The same covariance, or the most of it that `width` columns can hold."""
    axes, lengths, _ = np.linalg.svd(spread, full_matrices=False)
    kept: Floats = (axes * lengths)[:, :width]
    return np.pad(kept, ((0, 0), (0, width - kept.shape[1])))
