"""One engine's shifts, as rules, precedents and sentences take them."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Evidence
from turbotrend.expert.diagnosis.signatures import KnowledgeBase

NOISE_FLOOR = 0.01  # in scales: no baseline is better than this


class Symptom(NamedTuple):
    """A channel's shift and its standard deviation, in the channel's scale."""

    shift: float
    sd: float
    scale: float  # in canonical units
    expected: float


class ScaledEvidence(NamedTuple):
    """Evidence in the channels' scales, without the signals that have nothing to say."""

    signals: tuple[Signal, ...]
    shift: Floats
    covariance: Floats
    scale: Floats
    expected: Floats

    @classmethod
    def of(cls, evidence: Evidence, base: KnowledgeBase) -> "ScaledEvidence":
        pairs = zip(evidence.signals, evidence.expected, strict=True)
        scale = np.array([base.scale_of(signal.channel, expected) for signal, expected in pairs])
        usable = (scale > 0) & np.isfinite(scale + evidence.shift + np.diag(evidence.covariance))
        unscaled = cls(evidence.signals, evidence.shift, evidence.covariance, scale, evidence.expected)
        signals, shift, covariance, scale, expected = unscaled.only(usable)
        covariance = np.nan_to_num(covariance / np.outer(scale, scale)) + NOISE_FLOOR**2 * np.eye(len(scale))
        return cls(signals, shift / scale, covariance, scale, expected)

    def on(self, engine: int) -> Bools:
        """For each signal, whether it is of this engine."""
        return np.array([signal.engine == engine for signal in self.signals], dtype=bool)

    def only(self, kept: Bools) -> "ScaledEvidence":
        signals = tuple(signal for signal, keep in zip(self.signals, kept, strict=True) if keep)
        return ScaledEvidence(
            signals, self.shift[kept], self.covariance[kept][:, kept], self.scale[kept], self.expected[kept]
        )

    def symptoms(self, engine: int, siblings_healthy: bool) -> dict[str, Symptom]:
        """An engine's shifts. Healthy siblings show what weather and bleed did, and that part is taken out."""
        is_its = self.on(engine)
        signals, shift, covariance, scale, expected = self.only(is_its)
        if siblings_healthy and not is_its.all():
            cross = self.covariance[~is_its][:, is_its]
            gain = np.linalg.solve(self.covariance[~is_its][:, ~is_its], cross).T
            shift, covariance = shift - gain @ self.shift[~is_its], covariance - gain @ cross
        rows = np.column_stack([shift, np.sqrt(np.diag(covariance)), scale, expected]).tolist()
        return {signal.channel: Symptom(*row) for signal, row in zip(signals, rows, strict=True)}
