import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.core.channels import Signal
from turbotrend.core.findings import Status
from turbotrend.core.profile import Profile
from turbotrend.core.saving import Codec
from turbotrend.expert.exceedances.watch import LimitMemory, LimitWatch
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.formats import NAMES
from turbotrend.sim.fleet import simulate_aircraft

DAY = 86_400.0
HOT = {"channel": "tgt", "above": 900}
TEMPLATE = load_profile("tv3-117")


def profile(**limits):
    return Profile(name="test", engine_type="turboshaft", limits=limits)


def steps(*pieces):
    return np.concatenate([np.full(rows, float(value)) for value, rows in pieces])


def watch(profile, step=1.0, **channels):
    watch = LimitWatch(profile, tuple(Signal(name, None if name == "nr" else 1) for name in channels))
    values = np.array(np.broadcast_arrays(*channels.values()), float)
    raised = watch.feed(step * np.arange(values.shape[1]), values) + watch.finish()
    assert raised == watch.exceedances
    return watch


def test_an_exceedance_has_its_times_peak_and_duration():
    (found,) = watch(profile(hot=HOT), tgt=steps((800, 100), (910, 5), (925, 7), (800, 100))).exceedances
    assert (found.onset_s, found.raised_s, found.ended_s, found.peak, found.duration_s) == (100, 101, 111, 925, 12)
    assert found.summary == "Gas temperature above 900 °C. It reached 925 °C and lasted 12 s."


@pytest.mark.parametrize(("rows", "raised"), [(10, []), (11, [30])])
def test_a_value_is_allowed_for_its_time_and_no_longer(rows, raised):
    tgt = steps((800, 20), (950, rows), (800, 5), (950, 9), (800, 20))
    assert [found.raised_s for found in watch(profile(hot=HOT | {"allowed_s": 10}), tgt=tgt).exceedances] == raised


@pytest.mark.parametrize("place", [0, 1, 25, 49])
@pytest.mark.parametrize(("step", "count"), [(0.1, 0), (1, 0), (DAY, 1)])
def test_one_sample_is_a_spike_in_a_recording_but_counts_as_a_typed_reading(step, count, place):
    tgt = np.where(np.arange(50) == place, 950, 800)
    found = watch(profile(hot=HOT), step, tgt=tgt).exceedances
    assert [(one.raised_s, one.peak) for one in found] == [(place * step, 950)] * count


@pytest.mark.parametrize(("allowed_s", "count"), [(0, 1), (10, 1), (360, 0)])
@pytest.mark.parametrize("tgt", [[950], [800, 950, 950, 800]])
def test_a_typed_reading_outlasts_a_transient_but_not_a_rating(tgt, allowed_s, count):
    assert len(watch(profile(hot=HOT | {"allowed_s": allowed_s}), DAY, tgt=tgt).exceedances) == count


def test_chatter_is_one_exceedance_and_a_later_episode_is_another():
    tgt = steps((898, 3000), (800, 200), (920, 20)) + np.random.default_rng(0).normal(0, 2, 3220)
    assert [found.onset_s >= 3200 for found in watch(profile(hot=HOT), tgt=tgt).exceedances] == [False, True]


def test_missing_and_impossible_values_are_passed_over():
    tgt = steps((800, 40), (9999, 40), (800, 400), (950, 40), (800, 40))
    tgt[np.arange(len(tgt)) % 4 > 0] = np.nan  # 1 Hz, in a log at 4 Hz
    (found,) = watch(profile(hot=HOT), 0.25, tgt=tgt).exceedances
    assert (found.onset_s, found.duration_s, found.peak) == (120, 10, 950)


def test_the_bands_of_one_signal_escalate_one_exceedance():
    (found,) = watch(TEMPLATE, ng=95, tgt=steps((800, 10), (960, 400), (1000, 8), (960, 50), (800, 90))).exceedances
    assert (found.status, found.peak, found.duration_s) == (Status.IMMEDIATE, 1000, 8)
    assert (found.onset_s, found.raised_s, found.ended_s) == (10, 370, 467)
    assert "unconfirmed" in found.summary
    assert not found.confirmed


def test_a_chip_light_counts_at_once_with_any_profile():
    (found,) = watch(load_profile("turbofan"), chip=steps((0, 9), (1, 1), (0, 9))).exceedances
    assert (found.raised_s, found.status, found.limit) == (9, Status.IMMEDIATE, "chip detector on")


def sortie():
    """Stopped, a start, idle, 300 s of cruise, idle, and a shutdown."""
    ng = np.interp(np.arange(700), [20, 55, 150, 156, 456, 462, 600, 606, 640], [0, 70, 70, 92, 92, 70, 70, 45, 0])
    return ng, np.interp(np.arange(700), [25, 45, 60, 150, 156, 456, 462], [20, 760, 550, 550, 850, 850, 550])


def test_a_lower_limit_spares_starts_and_shutdowns():
    ng, _ = sortie()
    low_oil = profile(oil={"channel": "oil_pressure", "below": 260})
    assert watch(low_oil, ng=ng, oil_pressure=4 * ng).exceedances == []
    leaking = np.where(abs(np.arange(700) - 300) < 5, 200, 4 * ng)
    (found,) = watch(low_oil, ng=ng, oil_pressure=leaking).exceedances
    assert (found.peak, found.duration_s) == (200, 9)


@pytest.mark.parametrize(
    ("where", "peaks"),
    [({"when": "start"}, [760]), ({"when": "idle"}, []), ({"when": "power"}, [850]), ({"ng_between": (95, 99)}, [])],
)
def test_a_limit_applies_in_its_regime(where, peaks):
    ng, tgt = sortie()
    found = watch(profile(hot={"channel": "tgt", "above": 700} | where), ng=ng, tgt=tgt).exceedances
    assert [one.peak for one in found] == peaks


def test_a_channel_of_the_aircraft_follows_its_engines():
    ng, _ = sortie()
    (found,) = watch(profile(droop={"channel": "nr", "below": 90, "when": "power"}), ng=ng, nr=85).exceedances
    assert found.signal == Signal("nr")
    assert found.duration_s == (ng >= 78).sum()


def test_usage_counts_hours_ratings_and_starts_but_no_dropout():
    ng, tgt = (np.tile(series, 2) for series in sortie())
    ng[300:305], tgt[1000:1040] = 0, 930
    usage = watch(TEMPLATE, ng=ng, tgt=tgt).usage[1]
    assert (usage.starts, usage.start_peaks, usage.running_s) == (2, [760, 760], (ng >= 50).sum())
    assert usage.rating_s == {
        "idle": ((ng >= 50) & (ng < 78)).sum(),
        "cruise_2": (ng >= 78).sum() - 40,
        "cruise_1": 0,
        "nominal": 40,
        "take_off": 0,
        "emergency": 0,
    }


def test_a_limit_that_cannot_be_checked_is_named():
    limits = profile(hot=HOT, start=HOT | {"when": "start"}, torque={"channel": "torque", "above": 100})
    assert watch(limits, tgt=[800]).unchecked == [
        "Limit start was not checked on engine 1 in the last log: gas generator speed is not recorded.",
        "Limit torque was not checked on engine 1 in the last log: torque is not recorded.",
    ]


def test_simulated_flights_have_one_start_each():
    (log,) = simulate_aircraft(flights=1)
    flight = LimitWatch(load_profile("turboshaft"), tuple(log.values))
    assert flight.feed(log.seconds, np.array(list(log.values.values()))) == []
    assert [usage.starts for usage in flight.usage.values()] == [1, 1]


MEMORY = Codec(LimitMemory, NAMES)


@given(st.integers(0, 999), st.lists(st.integers(0, 1400), max_size=8))
def test_any_chunks_with_a_restart_between_give_the_same(seed, cuts):
    rng = np.random.default_rng(seed)
    values = np.tile(sortie(), 2) + [[2], [110]] * np.repeat(rng.normal(0.5, 1, (2, 70)), 20, axis=1)
    values[rng.random(values.shape) < 0.1] = np.nan
    seconds, signals = np.cumsum(rng.choice([0, 1, 1, 1, 2], 1400)), (Signal("ng", 1), Signal("tgt", 1))
    whole, parts = LimitWatch(TEMPLATE, signals), LimitWatch(TEMPLATE, signals)
    whole.feed(seconds, values)
    for rows in np.split(np.arange(1400), sorted(cuts)):
        parts = LimitWatch(TEMPLATE, signals, MEMORY.load(MEMORY.dump(parts.memory)))
        parts.feed(seconds[rows], values[:, rows])
    assert whole.exceedances
    assert (parts.exceedances, parts.usage, MEMORY.dump(parts.memory)) == (
        whole.exceedances,
        whole.usage,
        MEMORY.dump(whole.memory),
    )


def test_a_limit_may_be_written_in_the_manuals_unit():
    low_oil = profile(oil={"channel": "oil_pressure", "below": 3, "unit": "bar"})
    (found,) = watch(low_oil, ng=90, oil_pressure=steps((300, 20), (250, 4), (350, 20))).exceedances
    assert (found.peak, found.summary) == (250, "Oil pressure below 3 bar. It reached 2.5 bar and lasted 4 s.")
