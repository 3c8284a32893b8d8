"""What a handful of samples says."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from turbotrend.assessment.standing import standing
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.mechanical import MEASURES, Sample
from turbotrend.core.profile import Profile
from turbotrend.monitor.monitor import Monitor

FIRST = datetime(2025, 1, 1)


def engine_of(days=20, work=(), profile=None, serials=None, **columns):
    """A sample every `days`, with 2 engine hours a day."""
    profile = Profile.model_validate({"name": "test", "engine_type": "turboshaft"} | (profile or {}))
    samples = []
    for number, row in enumerate(zip(*columns.values(), strict=True)):
        values = {"engine_hours": 1000.0 + 2 * days * number} | {
            n: v for n, v in zip(columns, row, strict=True) if v is not None
        }
        sources = {name: Source(name, MEASURES[name].unit) for name in values if name in MEASURES}
        time, serial = FIRST + timedelta(days=days * number), serials and serials[number]
        samples.append(Sample(time, "lab.csv", values, sources, aircraft="A", position=1, serial=serial))
    (engine,) = standing("A", Monitor(profile).view, profile, None, samples, work)
    return engine


def done(day, kind, words=""):
    return Maintenance(FIRST + timedelta(days=day), "A", 1, kind, None, words)


def test_sound_samples_say_nothing_of_the_gas_path():
    engine = engine_of(iron=[1.0, 1.2, 1.4, 1.6, 1.8])
    assert (engine.status, engine.alerts, engine.queries, engine.hours) == ("unchecked", [], [], 1160)
    assert engine.mechanical[0].latest.rate == pytest.approx(0.2 / 40)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"iron": [1, 1.2, 1.4, 5, 11], "chromium": [0.1, 0.1, 0.1, 0.9, 2]}, "bearing_or_gear"),
        (
            {"iron": [1, 1.2, 1.4, 1.5, 1.7], "copper": [0.3, 0.3, 0.4, 2, 4], "silver": [0, 0, 0, 0.6, 1.1]},
            "bearing_cage",
        ),
        ({"iron": [1, 1.2, 1.4, 1.5, 1.7], "silicon": [2, 2, 3, 11, 17]}, "dirt_in_oil"),
        ({"run_down_time": [45, 46, 44, 33, 31]}, "rotor_rub"),
        ({"start_time": [25, 26, 24, 40, 41], "start_peak": [740, 750, 735, 850, 860]}, "battery"),
        ({"start_time": [25, 26, 24, 25, 26], "start_peak": [740, 750, 735, 850, 860]}, "fuel_nozzle"),
        ({"vibration_survey": [5, 5.5, 5.2, 10, 12]}, "imbalance"),
    ],
)
def test_five_samples_give_one_alert_with_its_cause(columns, cause):
    engine = engine_of(**columns)
    (alert,) = engine.alerts
    assert (alert.kind, engine.status, alert.causes[0].name) == ("trend", "action", cause)
    assert (alert.onset.time, alert.raised.time) == (FIRST + timedelta(days=60), FIRST + timedelta(days=80))
    assert "equal" not in engine.headline
    assert not engine.queries


@pytest.mark.parametrize(
    ("name", "values"), [("iron", [1, 1.2, 1.4, 16, 1.8]), ("run_down_time", [45, 46, 44, 15, 45])]
)
def test_one_wild_sample_is_asked_about_until_the_next(name, values):
    waiting, later = engine_of(**{name: values[:4]}), engine_of(**{name: values})
    assert (waiting.status, waiting.alerts) == ("watch", [])
    assert (later.status, later.alerts) == ("unchecked", [])
    assert [(query.column, query.value) for query in later.queries] == [(name, values[3])]


@pytest.mark.parametrize(
    "record",
    [
        {},
        {"oil_hours": [40, 80, 120, 160, 40, 80]},
        {"oil_changed": [None, None, None, 1, None, None]},
        {"oil_changed": [None, None, None, None, 1, None]},
        {"work": [done(61, EventKind.NOTE, "oil changed")]},
    ],
)
def test_an_oil_change_is_no_fault_and_no_negative_rate(record):
    engine = engine_of(iron=[2, 4, 6, 8, 3.2, 5.2], copper=[0.5, 1, 1.5, 2, 0.8, 1.3], **record)
    assert not engine.alerts
    assert [point.rate for point in engine.mechanical[0].points[1:]] == pytest.approx([0.05] * 5)


def test_an_oil_change_hides_no_fault():
    engine = engine_of(iron=[0.5, 1, 1.5, 2, 2.5, 7, 6], oil_hours=[40, 80, 120, 160, 200, 240, 40])
    assert [alert.channels for alert in engine.open_alerts] == [["iron"]]


def test_top_ups_are_allowed_for():
    # Half of the oil is replaced between samples, so a level 4 ppm takes 4 · (1 − exp(−0.5)) in 40 h.
    engine = engine_of(iron=[4, 4, 4], oil_added=[2, 2, 2], profile={"mechanical": {"oil_litres": 4}})
    assert engine.mechanical[0].latest.rate == pytest.approx(4 * (1 - np.exp(-0.5)) / 40)


@pytest.mark.parametrize("change", [{"work": [done(90, EventKind.ENGINE_CHANGE)]}, {"serials": "aaaaabbb"}])
def test_another_engine_starts_afresh(change):
    engine = engine_of(iron=[1, 1.2, 1.4, 5, 11, 20, 20.5, 21], **change)
    assert [alert.ended is not None for alert in engine.alerts] == [True]
    assert (engine.status, engine.mechanical[0].samples) == ("unchecked", 3)


def test_a_limit_holds_for_one_sample_unless_the_next_shows_it_wrong():
    profile = {"limits": {"iron": {"channel": "iron", "above": 8}, "fast": {"channel": "copper_rate", "above": 0.02}}}
    hot = engine_of(iron=[1, 1.2, 1.4, 16], profile=profile)
    assert (hot.status, hot.alerts[0].kind, hot.alerts[0].peak) == ("immediate", "exceedance", 16)
    assert "another oil sample" in hot.instruction
    assert engine_of(iron=[1, 1.2, 1.4, 16, 1.8], profile=profile).status == "unchecked"
    assert engine_of(iron=[9, 9.5, 2], profile=profile).status == "immediate"  # an oil change mends nothing
    assert [alert.channels for alert in engine_of(copper=[1, 2], profile=profile).alerts] == [["copper_rate"]]


def test_a_profile_adds_causes_and_sizes():
    cause = {"label": "the no. 8 seal", "shows": ["tungsten"], "check": "Pull the no. 8 seal."}
    profile = {"mechanical": {"causes": {"seal_8": cause}}, "sizes": {"tungsten": {"action": 1, "immediate": 3}}}
    engine = engine_of(tungsten=[0.1, 0.1, 0.1, 3, 6], profile=profile)
    assert engine.instruction == "Before the next flight: pull the no. 8 seal."


@pytest.mark.parametrize("seed", range(5))
def test_no_alert_depends_on_a_later_sample(seed):
    rng = np.random.default_rng(seed)
    iron = np.cumsum(rng.uniform(0.1, 0.3, 25) + 3 * (np.arange(25) >= rng.integers(4, 20))).round(1).tolist()
    raised = [[alert.raised for alert in engine_of(iron=iron[:count]).alerts] for count in (8, 16, 25)]
    assert raised[2]
    assert all(each == raised[2][: len(each)] for each in raised)
