"""Engine records drawn from a Markov chain that is known, to check the estimates against."""

import numpy as np

from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.core.regime import Regime
from turbotrend.expert.states_record import EngineRecord, Repair

# Chances of a change in one second: about 20 minutes at idle, 2 hours at work, and a fault in 130 hours.
CHANGES = np.array([[0, 8e-4, 0, 1e-6], [1.4e-4, 0, 0, 2.3e-6], [2e-4, 1e-4, 0, 3e-5], [0, 0, 3e-5, 0]])
CHAIN = CHANGES + np.diag(1 - CHANGES.sum(axis=1))


def engine(rng, hours):
    leaving, total = CHANGES.sum(axis=1), hours * 3600
    onward = np.cumsum(CHANGES / leaving[:, None], axis=1)
    regimes, alerts, repairs, state, now = [], [], [], 1, 0
    while now < total:
        stay = min(rng.geometric(leaving[state]), total - now)
        regimes.append((Regime.IDLE if state == 0 else Regime.STEADY, stay))
        if state == 2:
            repairs.append(Repair(now / 3600, stay / 3600))
        if state == 3:
            moment = Moment("log", 0, now / 3600)
            alerts.append(Alert(1, Kind.TREND, ["tgt"], moment, moment, ""))
        state, now = np.searchsorted(onward[state], rng.random()), now + stay
    return EngineRecord(regimes, alerts, dict.fromkeys(range(len(alerts)), True), repairs)


def long_run():
    values, vectors = np.linalg.eig(CHAIN.T)
    shares = vectors[:, np.argmax(values.real)].real
    return shares / shares.sum()


def chance(hours):
    """Of a first fault, for an engine that is at idle or at work in the long run's proportion."""
    start = long_run()[:2] / long_run()[:2].sum()
    return 1 - (start @ np.linalg.matrix_power(CHAIN[:2, :2], hours * 3600)).sum()
