"""Engine records drawn from a Markov chain that is known, to check the estimates against."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.core.regime import Regime
from turbotrend.expert.states_record import HOUR, EngineRecord, MarkovState, Repair

# Chances of a change in one second: about 20 minutes at idle, 2 hours at work, and a fault in 130 hours.
CHANGES = np.array([[0, 8e-4, 0, 1e-6], [1.4e-4, 0, 0, 2.3e-6], [2e-4, 1e-4, 0, 3e-5], [0, 0, 3e-5, 0]])
CHAIN = CHANGES + np.diag(1 - CHANGES.sum(axis=1))


def engine(rng: np.random.Generator, hours: int) -> EngineRecord:
    """An engine that starts at work and runs for `hours`. Each of its faults is a confirmed alert."""
    leaving, total = CHANGES.sum(axis=1), hours * HOUR
    onward = np.cumsum(CHANGES / leaving[:, None], axis=1)
    regimes: list[tuple[Regime, float]] = []
    alerts, repairs, state, now = [], [], MarkovState.WORKING, 0
    while now < total:
        stay = min(rng.geometric(leaving[state]), total - now)
        regimes.append((Regime.IDLE if state is MarkovState.IDLE else Regime.STEADY, stay))
        if state is MarkovState.READJUSTING:
            repairs.append(Repair(now / HOUR, stay / HOUR))
        if state is MarkovState.FAULTY:
            moment = Moment("log", 0, now / HOUR)
            alerts.append(Alert(1, Kind.TREND, ["tgt"], moment, moment, ""))
        state, now = MarkovState(int(np.searchsorted(onward[state], rng.random()))), now + stay
    return EngineRecord(regimes, alerts, dict.fromkeys(range(len(alerts)), True), repairs)


def long_run() -> Floats:
    """Each state's share of the running time: the eigenvector of the chain whose eigenvalue is 1."""
    values, vectors = np.linalg.eig(CHAIN.T)
    shares = vectors[:, np.argmax(values.real)].real
    return np.asarray(shares / shares.sum())


def chance(hours: int) -> float:
    """The true chance of a fault within `hours`, for an engine at idle or at work in the long run's proportion."""
    start = long_run()[:2] / long_run()[:2].sum()
    return float(1 - (start @ np.linalg.matrix_power(CHAIN[:2, :2], hours * HOUR)).sum())
