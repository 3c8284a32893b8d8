import numpy as np

from turbotrend.baseline import regression, ridge, terms

FOLDS, OF_TYPE, OF_ENGINE = 3, np.array([[50.0, 10, 10]] * 2), np.array([5.0, 0.5, 0.01])


def flights(rng, truth):
    """The second term varies within a flight, the third only between flights."""
    for _ in range(12):
        x = np.column_stack([np.ones(200), rng.normal(size=200), np.full(200, rng.normal())])
        y = (x @ truth + rng.normal(0, 0.2) + rng.normal(0, 0.3, 200))[:, None] * [1, 1]
        y[rng.random(200) < 0.3, 1] = np.nan
        yield x, y, rng.uniform(0.5, 1, 200)


def moments_of(engines, channels=2):
    moments = regression.empty_moments(len(engines), FOLDS, channels, 3)
    for engine, own in enumerate(engines):
        for number, (x, y, weights) in enumerate(own):
            regression.add_flight(moments, engine, number % FOLDS, x.T[None].copy(), y.T[None].copy(), weights)
    return moments


def test_moments_are_those_of_each_channels_own_rows():
    x, y, weights = next(flights(np.random.default_rng(0), np.ones(3)))
    y = np.repeat(y, 2, axis=1) * [1, 2, 3, 4]  # channels with the same gaps share their products of terms
    moments = moments_of([[(x, y, weights)]], channels=4)
    for channel in range(4):
        rows = ~np.isnan(y[:, channel])
        table = np.column_stack([x, y[:, channel]])[rows]
        mean = np.average(table, axis=0, weights=weights[rows])
        within = np.cov(table.T, aweights=weights[rows], bias=True) * weights[rows].sum()
        np.testing.assert_allclose(moments.within[0, 0, channel], within, atol=1e-8)
        np.testing.assert_allclose(moments.between[0, 0, channel], np.outer(mean, mean))


def test_each_engines_weights_are_recovered():
    rng = np.random.default_rng(1)
    truths = np.array([3.0, -2, 1]) + rng.normal(size=(6, 3)) * [2, 0.3, 0]
    weights = regression.fit(moments_of([list(flights(rng, t)) for t in truths]), OF_TYPE, OF_ENGINE, np.ones(2), 1)
    assert (np.abs(weights[:, -1] - truths[:, None]) < [0.2, 0.03, 0.07]).all()


def test_a_lag_neuron_follows_a_step_as_a_first_order_lag_does():
    given = np.zeros((1, len(terms.SCALED), 40))
    given[0, terms.POWER, 1:] = 1
    seconds, regimes = np.arange(40) * 10.0, np.full((40, 1), 3)
    found = terms.find_terms(seconds, given, regimes, terms.neurons_at_rest(1), terms.FIXED_ARCS)
    lag = [term.factors for term in terms.TERMS].index("power_lag_130")
    np.testing.assert_allclose(found[0, lag, 1:], -np.exp(-np.arange(1, 40) * 10 / 130))


def test_ridge_regressions_are_those_of_a_general_solver():
    rng = np.random.default_rng(2)
    tables = rng.normal(size=(4, 30, 20)) * rng.uniform(0.1, 100, 20)
    tables[1, :, 3], tables[2, :, 5], tables[3] = 0, tables[2, :, 4], 0  # a term that is nothing, a twin, and no data
    products, stiffness = tables.transpose(0, 2, 1) @ tables, rng.uniform(0.1, 10, 19)
    compliances = np.linalg.inv(products[:, :-1, :-1] + np.diag(stiffness))
    weights = (compliances @ products[:, :-1, -1:])[..., 0]
    np.testing.assert_allclose(ridge.find_compliances(products, stiffness), compliances, atol=1e-9)
    np.testing.assert_allclose(ridge.find_weights(products, stiffness), weights, atol=1e-7)
