import numpy as np
import pytest

from turbotrend.core.errors import InputError
from turbotrend.networks.jordan import network, training
from turbotrend.networks.jordan.committee import NETWORKS
from turbotrend.networks.jordan.gradient import gradient
from turbotrend.networks.jordan.network import HIDDEN, INPUTS, follow
from turbotrend.networks.jordan.trainers import TRAINERS, untrained

LAYOUTS = [wirings[1] for wirings in NETWORKS.values()]


def plain_filter(weights, wiring, rate, series):
    """The same network from its equations, with a list for each kind of memory."""
    window = INPUTS - wiring.feedback - wiring.stack * HIDDEN
    errors, outputs, states = [0.0] * window, [0.0] * wiring.feedback, [0.0] * wiring.stack * HIDDEN
    estimate, estimates = 0.0, []
    for value in series:
        gain = np.hypot(1, (value - estimate) / network.KNEE)
        errors = [(value - estimate) / gain, *errors][:window]
        seen = np.array(errors + outputs + states)
        if wiring.radial:
            bumps = [np.exp(-((seen - side * weights[:-1].T) ** 2).sum(1) / 2 / network.BREADTH) for side in (1, -1)]
            hidden = network.HEIGHT * (bumps[0] - bumps[1])
        else:
            hidden = np.tanh(seen @ weights[:-1] / 2)
        outputs, states = [hidden @ weights[-1], *outputs][: len(outputs)], [*hidden, *states][: len(states)]
        estimate += rate * gain * (hidden @ weights[-1])
        estimates.append(estimate)
    return estimates


@pytest.mark.parametrize("wiring", LAYOUTS)
def test_each_lane_follows_the_equations(wiring):
    random = np.random.default_rng(0)
    weights, series = untrained(3, random), random.normal(2, 3, (60, 3))
    found = follow(weights, wiring.sources, wiring.radial, 0.1, series)
    for lane in range(3):
        assert found[:, lane] == pytest.approx(plain_filter(weights[..., lane], wiring, 0.1, series[:, lane]), abs=1e-6)


@pytest.mark.parametrize("wiring", LAYOUTS)
def test_the_gradient_matches_finite_differences(wiring):
    random = np.random.default_rng(1)
    weights, (series, target) = untrained(2, random), random.normal(0, 3, (2, 40, 2))
    tolerance, nudge = random.uniform(1, 2, (40, 2)), random.normal(0, 1e-6, weights.shape)
    settings = wiring.sources, wiring.radial, 0.1, series

    def loss(weights):
        return (((follow(weights, *settings) - target) / tolerance) ** 2).sum() / 2

    exact = (gradient(weights, *settings, target, tolerance) * nudge).sum()
    assert exact == pytest.approx((loss(weights + nudge) - loss(weights - nudge)) / 2, rel=1e-4)


@pytest.fixture
def few_series(monkeypatch):
    monkeypatch.setattr(training, "SERIES", 24)


@pytest.mark.parametrize("name", TRAINERS)
def test_training_lowers_the_error_on_unseen_series(name, few_series):
    random = np.random.default_rng(2)
    shown, unseen = (training.low_pass_set("jordan", training.examples(random), 2) for _ in range(2))
    start = untrained(2, random)
    history = list(TRAINERS[name](shown, start, 12, random))
    assert len(history) == 12
    assert (unseen.error(history[-1]) < unseen.error(start)).all()


def test_a_seed_fixes_the_committee(few_series):
    first, again, other = (training.train(members=1, epochs=2, seed=seed) for seed in (3, 3, 4))
    assert np.array_equal(first.low_pass, again.low_pass) and np.array_equal(first.high_pass, again.high_pass)
    assert not np.array_equal(first.low_pass, other.low_pass)


def test_examples_carry_the_users_noise():
    shown = training.examples(np.random.default_rng(0), np.tile([1.0, -1.0], 300))
    assert np.abs(np.diff(shown.values - shown.level, axis=0)) == pytest.approx(2)


@pytest.mark.parametrize("settings", [{"network": "lstm"}, {"trainer": "adam"}, {"members": 0}, {"epochs": 10**6}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        training.train(**settings)
