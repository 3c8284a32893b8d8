"""Whatever the fault, the words fit the aircraft."""

import itertools
import re

import pytest

from tests.expert.diagnosis.evidence import written
from turbotrend.core.findings import Cause
from turbotrend.expert.diagnosis.advice import plan_checks
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.ingest.profiles import load_profile

OF_OTHER_ENGINES = "swap|between the engines|all engines|other engine|engine 2"
OF_A_RECORDER = "record(ed|er)|totalled|samples"
OF_A_TURBOSHAFT = "power turbine|generator turbine"
SHIFTS = {"tgt": 20, "fuel_flow": 20, "p3": 30, "torque": 4, "fan_speed": 1.5, "oil_temp": 12, "oil_pressure": 50}
NAMED_BY = {"fuel_flow": "flow readings", "torque": "torque", "p3": "compressor pressure", "fan_speed": "fan speed"}


def advice_for(kind, channels, engines):
    """For each channel's shift alone, up and down, and for all at once."""
    for moved, sign in itertools.product([*([name] for name in channels), channels], (1, -1)):
        shifts = {name: sign * SHIFTS[name] * (name in moved) for name in channels}
        yield diagnose(written(engines=engines, **shifts), load_profile(kind))


@pytest.mark.parametrize("kind", ["turboshaft", "turboprop", "turbofan"])
def test_no_check_of_any_cause_assumes_a_second_engine_or_a_recorder(kind):
    base = knowledge_base(load_profile(kind))
    for cause in [*base.knowledge.causes, "unknown"]:
        said = " ".join([base.label(cause), *plan_checks(base, [Cause(cause, 1.0)])])
        assert not re.search(f"{OF_OTHER_ENGINES}|{OF_A_RECORDER}", said)
        assert not (kind == "turbofan" and re.search(OF_A_TURBOSHAFT, said))


@pytest.mark.parametrize(
    ("kind", "channels"),
    [
        ("turboshaft", ["tgt"]),
        ("turboshaft", ["tgt", "torque", "oil_pressure"]),
        ("turboshaft", ["tgt", "fuel_flow", "p3", "oil_temp"]),
        ("turbofan", ["tgt", "fuel_flow", "fan_speed"]),
    ],
)
def test_a_single_hears_of_no_other_engine_and_checks_no_gauge_that_it_lacks(kind, channels):
    for diagnosis in advice_for(kind, channels, engines=(1,)):
        assert not re.search(OF_OTHER_ENGINES, " ".join([diagnosis.summary, *diagnosis.checks, *diagnosis.caveats]))
        assert not [
            words for name, words in NAMED_BY.items() if name not in channels and words in str(diagnosis.checks)
        ]


def test_a_twin_is_told_to_swap_only_a_sensor_that_its_other_engine_has():
    base, torque = knowledge_base(load_profile("turboshaft")), [Cause("sensor_torque", 1.0)]
    assert "swap the transmitters" in plan_checks(base, torque, ["tgt", "torque"])[0]
    assert "swap" not in plan_checks(base, torque, ["tgt"])[0]
    assert "swap the transmitters" in str(diagnose(written(tgt=0, torque=4), base.profile).checks)


def test_a_fault_of_the_oil_has_no_caveats_about_the_gas_path():
    caveats = diagnose(written(engines=(1,), tgt=0, oil_temp=12), load_profile("turboshaft")).caveats
    assert not re.search("gas path|bleed", str(caveats))
