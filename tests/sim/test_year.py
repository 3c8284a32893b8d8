import numpy as np
import pytest

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.sim.flight import CONDITION
from turbotrend.sim.schedule import flying_days, plan_jobs, plan_year_faults
from turbotrend.sim.sensors import SENSORS, measure
from turbotrend.sim.wear import Dirt, EngineWear
from turbotrend.sim.year import Fault, MaintenanceJob, simulate_aircraft_year

CRUISE = slice(200, 550)


def short(flights=12, faults=(), jobs=(), **options):
    return simulate_aircraft_year(2, flights, 1, faults=faults, jobs=jobs, **options)


def difference(year, twin, channel, position):
    """Each flight's mean, in cruise."""
    signal = Signal(channel, position)
    return np.array(
        [np.nanmean((a.values[signal] - b.values[signal])[CRUISE]) for a, b in zip(year.logs, twin.logs, strict=True)]
    )


@pytest.fixture(scope="module")
def year():
    return simulate_aircraft_year(1, faults=())


def test_the_true_rise_is_what_the_logs_show_at_equal_torque(year):
    new = simulate_aircraft_year(1, faults=(), wear=0)
    assert not new.tgt_rise.any()
    for position in (1, 2):
        rise, shown = year.tgt_rise[:, position - 1], difference(year, new, "tgt", position)
        assert 2 < rise.max() < 20
        assert np.sqrt(np.mean((shown - rise) ** 2)) < 1.5  # the probe ages too, and the power differs
        assert np.corrcoef(shown, rise)[0, 1] > 0.9
        assert abs(difference(year, new, "torque", position).mean()) < 0.3


def test_a_year_has_seasons_and_days_off(year):
    days = np.array([log.start.toordinal() for log in year.logs])
    assert 320 < np.ptp(days) < 430
    assert np.diff(days).min() == 1
    ground = np.array([np.nanmean(log.values[Signal("oat")][:10]) for log in year.logs])
    phase = 2 * np.pi * days / 365.25
    terms = np.column_stack([np.cos(phase), np.sin(phase), phase**0, np.isin(range(240), year.deployment)])
    assert 23 < 2 * np.hypot(*np.linalg.lstsq(terms, ground)[0][:2]) < 37
    assert 350 < np.mean([flying_days(240, np.random.default_rng(seed))[-1] for seed in range(30)]) < 380


def test_fouling_saturates_while_decay_goes_on():
    engine, fouling, turbine = EngineWear(Dirt(1, 0.5), 1, np.random.default_rng(0)), [], []
    for _ in range(300):
        engine.fly(dust=1, heat=1)
        fouling.append(engine.fouling)
        turbine.append(engine.condition[CONDITION.index("turbine_efficiency")])
    assert fouling[44] / fouling[-1] == pytest.approx(1 - 1 / np.e, abs=0.01)
    assert turbine[-1] == pytest.approx(2 * turbine[149])
    assert turbine[-1] < 0


def test_a_wash_takes_back_most_of_its_own_engines_fouling_and_nothing_else():
    washed, dirty = short(jobs=[MaintenanceJob(EventKind.WASH, 8, position=2)]), short()
    flow, turbine = CONDITION.index("compressor_flow"), CONDITION.index("turbine_efficiency")
    assert 0.03 < washed.fouling[8, 1] / dirty.fouling[8, 1] < 0.35
    assert washed.wear[8, 1, flow] > dirty.wear[8, 1, flow]
    np.testing.assert_equal(washed.wear[:, :, turbine], dirty.wear[:, :, turbine])
    np.testing.assert_equal(washed.wear[:, 0], dirty.wear[:, 0])
    (entry,) = washed.maintenance
    assert washed.logs[7].start < entry.time < washed.logs[8].start
    assert entry.position == 2
    assert short(jobs=washed.jobs, washes_recorded=False).maintenance == []


def test_a_fault_lasts_until_its_repair_which_is_logged():
    faulty = short(faults=[Fault("sensor_tgt", 2, flight=3, seconds=100, repaired=7)])
    np.testing.assert_allclose(difference(faulty, short(), "tgt", 2), [0] * 3 + [25] * 4 + [0] * 5, atol=0.1)
    assert [(entry.kind, entry.position, entry.time.date()) for entry in faulty.maintenance] == [
        ("repair", 2, faulty.logs[7].start.date())
    ]


def test_a_repair_takes_back_its_own_parts_decay():
    repaired, worn = short(jobs=[MaintenanceJob(EventKind.REPAIR, 8, 1, part="power_turbine")]), short()
    ratio = dict(zip(CONDITION, repaired.wear[8, 0] / np.where(worn.wear[8, 0], worn.wear[8, 0], np.nan), strict=True))
    assert ratio["power_turbine_efficiency"] <= 0.4
    assert ratio["turbine_efficiency"] == ratio["compressor_flow"] == 1


def test_a_changed_engine_is_new_and_another_build():
    changed, kept = short(jobs=[MaintenanceJob(EventKind.ENGINE_CHANGE, 8, 1)], wear=0), short(wear=0)
    assert not difference(changed, kept, "oil_pressure", 1)[:8].any()
    assert abs(difference(changed, kept, "oil_pressure", 1)[8:]).min() > 1
    rise = short(jobs=changed.jobs).tgt_rise
    assert rise[8, 0] == 0 < min(rise[7, 0], rise[8, 1])


def test_the_plans_keep_their_promises():
    washes, changes, counts = [], 0, []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        jobs = plan_jobs(240, rng)
        faults = plan_year_faults(240, jobs, rng)
        washes += [job.recorded for job in jobs if job.kind == "wash"]
        changes += sum(job.kind == "engine_change" for job in jobs)
        counts.append(len(faults))
        assert all(25 <= fault.flight <= fault.repaired - 16 <= 240 - 24 for fault in faults)
        for position in (1, 2):
            ill = [flight for f in faults if position in f.engines for flight in range(f.flight, f.repaired + 5)]
            assert len(ill) == len(set(ill))
    assert np.mean(washes) == pytest.approx(0.75, abs=0.05)
    assert changes / 200 == pytest.approx(1 / 6, abs=0.07)
    assert np.mean(counts) == pytest.approx(2, abs=0.15)


def test_a_slow_recorder_sees_the_same_lag():
    truth, quiet = np.repeat([500.0, 700.0], 50), SENSORS["tgt"]._replace(offset=0, wander=0, white=0)
    fast, slow = (measure(truth, quiet, 0, np.random.default_rng(0), step_s) for step_s in (1, 4))
    np.testing.assert_equal(slow, fast[::4])


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: short(wear=-1),
        lambda: short(flights=0),
        lambda: MaintenanceJob(EventKind.NOTE, 1),
        lambda: Fault("compressor", flight=5, repaired=5),
    ],
)
def test_what_cannot_be_is_refused(wrong):
    with pytest.raises(InputError):
        wrong()
