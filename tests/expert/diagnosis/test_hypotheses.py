import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tests.expert.diagnosis.evidence import simulated
from turbotrend.expert.diagnosis.hypotheses import (
    ERROR_FACTORS,
    FACTOR_ODDS,
    NOISE_FACTORS,
    SIZE_ODDS,
    SIZES,
    hypotheses,
)
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.expert.diagnosis.symptoms import ScaledEvidence
from turbotrend.ingest.profiles import load_profile


def test_the_fast_sum_equals_the_plain_one():
    base = knowledge_base(load_profile("turboshaft"))
    observed = ScaledEvidence.of(simulated(("compressor", 1, 0.3), channels=["tgt", "p3"]), base)
    options = hypotheses(base, observed.signals, frozenset())
    plain = [
        sum(
            prior
            * odds
            * often
            * multivariate_normal.pdf(
                observed.shift,
                sign * size * mean,
                noise**2 * observed.covariance + (size * error) ** 2 * spread @ spread.T,
            )
            for sign, prior in zip((1, -1), priors, strict=True)
            for size, odds in zip(SIZES, SIZE_ODDS, strict=True)
            for noise, error, often in zip(NOISE_FACTORS, ERROR_FACTORS, FACTOR_ODDS, strict=True)
        )
        for priors, mean, spread in zip(options.prior, options.mean, options.spread, strict=True)
    ]
    posterior, _ = options.weigh(observed.shift, observed.covariance)
    assert posterior == pytest.approx(np.array(plain) / sum(plain), abs=1e-8)
