import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.regime import Regime
from turbotrend.expert import states_simulation
from turbotrend.expert.states import outlook, poisson_interval, propagate
from turbotrend.expert.states_record import EngineRecord, Repair, Tally

FLIGHT = [(Regime.OFF, 99), (Regime.IDLE, 180), (Regime.TRANSIENT, 40), (Regime.STEADY, 3200), (Regime.IDLE, 180)]
FORBIDDEN = ([0, 1, 3, 3], [2, 2, 0, 1])


def alert(raised, ended=None, kind=Kind.TREND, status=Status.WATCH):
    at = Moment("a.csv", 0, raised)
    return Alert(1, kind, ["tgt"], at, at, "", status, None if ended is None else Moment("a.csv", 0, ended))


def hundred_hours(**record):
    return outlook([EngineRecord(FLIGHT * 100, **record)], hours=10)


def test_a_known_chain_lies_within_the_intervals_nine_times_in_ten():
    rng, inside = np.random.default_rng(0), []
    for _ in range(60):
        found = outlook([states_simulation.engine(rng, 400) for _ in range(6)], hours=50)
        truth = np.r_[states_simulation.CHAIN.ravel(), states_simulation.long_run(), states_simulation.chance(50)]
        low = np.r_[found.transitions_low.ravel(), found.long_run_low, found.chance.low]
        high = np.r_[found.transitions_high.ravel(), found.long_run_high, found.chance.high]
        inside.append((low <= truth) & (truth <= high))
    assert np.mean(inside, axis=0).min() >= 0.8
    assert found.chance.high - found.chance.low < 0.25


def test_the_network_settles_on_the_linear_solution():
    found = outlook([states_simulation.engine(np.random.default_rng(1), 3000)])
    settled = propagate(found.transitions, np.eye(4)[0], 1_000_000)[-1]
    assert settled == pytest.approx(found.long_run, abs=1e-9)


def test_a_fleet_with_no_failure_gets_the_rule_of_three():
    found = hundred_hours()
    assert (found.chance.estimate, found.chance.low) == (0, 0)
    assert found.chance.high == pytest.approx(1 - 0.05**0.1, rel=1e-3)
    assert "at most 26 %" in found.summary
    assert found.transitions[0, 1] == pytest.approx(1 / 360, rel=1e-3)
    assert found.state_hours == pytest.approx([10, 90, 0, 0], abs=1e-3)


@pytest.mark.parametrize("alerts", [[], [alert(1.4)]])
def test_no_chance_is_given_for_longer_than_was_watched(alerts):
    record = EngineRecord(FLIGHT * 2, alerts)
    found = outlook([record], hours=100)
    assert found.chance is None
    assert f"{1.4 if alerts else 2.0} engine hours have been watched" in found.chance_declined
    assert found.chance_declined in found.summary
    assert "%" not in found.summary
    assert outlook([record], hours=1).chance_declined is None


def test_an_unreviewed_alert_gives_the_chance_of_an_alert_and_no_long_run():
    found = hundred_hours(alerts=[alert(50.5)])
    assert found.chance.name == "chance of an alert"
    assert found.chance.estimate == pytest.approx(1 - math.exp(-10 / 50.5), rel=1e-2)
    assert found.long_run is None
    assert "no repair" in found.long_run_declined


def test_a_confirmed_and_repaired_fault_gives_the_chance_of_a_fault_and_the_long_run():
    found = hundred_hours(alerts=[alert(50.5, 56)], reviews={0: True}, repairs=[Repair(55)])
    assert found.chance.name == "chance of a fault"
    assert found.state_hours[2:] == pytest.approx([1, 4.5])
    assert found.long_run[2:] == pytest.approx([0.01, 0.045], rel=1e-2)


@pytest.mark.parametrize(
    "record",
    [
        {"alerts": [alert(50)], "reviews": {0: False}},
        {"alerts": [alert(50, 50, Kind.EXCEEDANCE, Status.IMMEDIATE)], "reviews": {0: False}},
        {"alerts": [alert(50, 50, Kind.EXCEEDANCE, Status.WATCH)]},
        {"alerts": [alert(50, 61)], "washes": [60]},
        {"alerts": [alert(50, 61)], "washes": [60], "reviews": {0: True}},
        {"washes": [60]},
        {"repairs": [Repair(60)]},
    ],
)
def test_what_is_no_transition(record):
    assert np.array_equal(hundred_hours(**record).transitions, hundred_hours().transitions)


def test_a_serious_exceedance_needs_no_review_and_outlasts_its_seconds_and_a_wash():
    found = hundred_hours(alerts=[alert(80, 80.01, Kind.EXCEEDANCE, Status.IMMEDIATE)], washes=[80.005])
    assert (found.chance.name, found.confirmed) == ("chance of a fault", 1)
    assert found.state_hours[3] == pytest.approx(20, abs=1e-3)


def test_an_alert_that_ends_by_itself_is_no_repair():
    found = hundred_hours(alerts=[alert(10, 12), alert(50)], repairs=[Repair(55)])
    assert (found.unconfirmed, found.long_run) == (2, None)
    assert found.transitions[3, 2] == pytest.approx(1 / (7 * 3600))


def test_an_engine_that_never_idles_has_a_long_run_without_idle():
    found = outlook([EngineRecord([(Regime.STEADY, 360_000)], [alert(50)], {0: True}, [Repair(55)])])
    assert found.long_run == pytest.approx([0, 0.94, 0.01, 0.05], abs=1e-4)


def test_learning_flights_do_not_dilute_the_chance():
    found = hundred_hours(alerts=[alert(70.5)], watched_from=50)
    assert found.chance.estimate == pytest.approx(1 - math.exp(-10 / 20.5), rel=1e-2)
    assert hundred_hours(watched_from=math.inf).chance is None


@given(
    st.lists(st.tuples(st.sampled_from(Regime), st.floats(0, 3000)), max_size=12),
    st.lists(st.tuples(st.integers(0, 12), st.none() | st.integers(0, 4), st.none() | st.booleans()), max_size=5),
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), max_size=4),
)
def test_any_record_gives_a_chain_without_forbidden_transitions(regimes, episodes, repairs):
    alerts = [alert(at / 4, None if lasts is None else (at + lasts) / 4) for at, lasts, _ in episodes]
    reviews = {place: review for place, (_, _, review) in enumerate(episodes) if review is not None}
    record = EngineRecord(regimes, alerts, reviews, [Repair(at / 4, lasts / 4) for at, lasts in repairs])
    found, tally = outlook([record]), Tally()
    tally.add(record)
    assert found.transitions.sum(axis=1) == pytest.approx(1)
    assert found.transitions.min() >= 0
    assert not found.transitions[FORBIDDEN].any()
    assert tally.changes[:, 3].sum() == found.confirmed + found.unconfirmed
    assert found.chance is None or found.chance.low <= found.chance.estimate <= found.chance.high + 1e-9


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 30, 150, 5000, 2_000_000])
def test_the_interval_of_a_count_is_exact(count):
    expected = (stats.gamma.ppf(0.05, count) if count else 0, stats.gamma.ppf(0.95, count + 1))
    assert poisson_interval(count) == pytest.approx(expected, rel=1e-7)


def test_an_absurd_horizon_is_refused():
    with pytest.raises(InputError, match="1 to 100,000 hours"):
        outlook([], hours=10**9)
