"""The compiled steps at a flight's end, against plain numpy."""

import numpy as np
import pytest

from turbotrend.core.gaussian import Gaussian
from turbotrend.monitor.deviation_table import tabulate
from turbotrend.monitor.wash_hint import HINT_SIGMAS, LEAST_FOULING, hints_at_a_wash

CHANNELS = 3


@pytest.mark.parametrize("engines", [1, 2, 4])
def test_each_figure_is_a_weighted_sum_alone_and_less_the_siblings_that_have_it(engines):
    rng, signals = np.random.default_rng(engines), engines * CHANNELS
    root, mean, wear = rng.normal(size=(signals, signals)), rng.normal(size=signals), rng.normal(size=signals)
    mean[-1] = np.nan
    level = Gaussian(mean, root @ root.T)
    figures = np.zeros((engines, CHANNELS + 1, signals))
    figures[:, :CHANNELS] = np.diag(rng.uniform(1, 9, signals)).reshape(engines, CHANNELS, signals)
    figures[1:, -1] = figures[1:, 0] - 0.5 * figures[1:, 1]  # the first engine has no figure at equal power

    def summed(weights):
        return [weights @ np.nan_to_num(mean), np.sqrt(weights @ level.covariance @ weights), weights @ wear]

    table = tabulate(figures, level, wear)

    is_known = figures.any(axis=2) & (figures[..., -1] == 0)
    assert np.isnan(table[~is_known][:, [0, 3]]).all()
    for engine, figure in np.argwhere(is_known):
        weights = figures[engine, figure]
        siblings = [figures[other, figure] for other in range(engines) if other != engine and is_known[other, figure]]
        apart = summed(weights - np.mean(siblings, axis=0)) if siblings else [np.nan] * 3
        assert table[engine, figure] == pytest.approx([*summed(weights), *apart], nan_ok=True)


@pytest.mark.parametrize("engines", [1, 2, 4])
def test_a_wash_is_hinted_at_by_a_step_against_the_fouling_of_one_engine_or_all(engines):
    rng, signals, hints = np.random.default_rng(engines), engines * CHANNELS, []
    on_engines = [*np.repeat(np.eye(engines), CHANNELS, axis=1), np.ones(signals)]
    for _ in range(40):
        root, steps = rng.normal(size=(3, signals, signals)), np.array([True, False, True])
        root[:, -1] = 0.0  # a signal that is missing
        information, score = root @ root.mT, 3 * (root @ rng.normal(size=signals))
        fouling, limit = rng.normal(size=(2, signals))
        washes = [-(fouling + LEAST_FOULING * limit) * on for on in on_engines]
        sigmas = [w @ score[trial] / np.sqrt(w @ information[trial] @ w) for w in washes for trial in (0, 2)]

        hints.append(hints_at_a_wash(score, information, steps, fouling, limit, engines))

        assert hints[-1] == (max(sigmas) > HINT_SIGMAS)
    assert set(hints) == {True, False}
