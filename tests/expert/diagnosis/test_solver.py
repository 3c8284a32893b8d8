import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.expert.diagnosis.evidence import TRENDED, simulated, written
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.precedents import confirm
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.ingest.profiles import load_profile
from turbotrend.sim.faults import CAUSES

TURBOSHAFT = load_profile("turboshaft")
STEADY = dict.fromkeys(TRENDED, 0)


def profile(**tables):
    return Profile(name="test", engine_type="turboshaft", **tables)


def chance(diagnosis, name):
    return sum(cause.probability for cause in diagnosis.causes if cause.name == name)


def says(diagnosis, words):
    return any(words in caveat for caveat in diagnosis.caveats)


@pytest.mark.parametrize("cause", CAUSES)
def test_each_simulated_fault_is_named_and_placed(cause):
    diagnosis = diagnose(simulated((cause, 2), number=2, engine=2), TURBOSHAFT)
    assert diagnosis.causes[0].name == cause
    assert diagnosis.suspect == (None if cause in ("sensor_oat", "sensor_pressure_altitude") else 2)


@pytest.mark.parametrize("cause", ["sensor_tgt", "sensor_fuel_flow", "sensor_p3", "sensor_ng", "sensor_oat"])
def test_sensors_that_read_low_are_named_too(cause):
    assert diagnose(simulated((cause, 1, -1)), TURBOSHAFT).causes[0].name == cause


def test_the_place_does_not_depend_on_which_engine_is_asked_about():
    diagnosis = diagnose(simulated(("bleed_leak", 2), engine=1), TURBOSHAFT)
    assert diagnosis.suspect == 2
    assert says(diagnosis, "that it is engine 2")


def test_fouling_of_both_compressors_is_said_to_look_like_the_air_sensor():
    diagnosis = diagnose(simulated(("compressor", None, 1.5, 0.41)), TURBOSHAFT)
    assert {cause.name for cause in diagnosis.causes[:2]} == {"compressor", "sensor_oat"}
    assert says(diagnosis, "look the same")
    assert "thermometer" in diagnosis.checks[0]


def test_erosion_of_both_compressors_is_no_sensor():
    diagnosis = diagnose(simulated(("compressor", None, 1.5, 0.64)), TURBOSHAFT)
    assert (diagnosis.causes[0].name, diagnosis.suspect) == ("compressor", None)
    assert "on all engines" in diagnosis.summary


def test_a_siblings_own_fault_does_not_spoil_the_answer():
    diagnosis = diagnose(simulated(("gas_generator_turbine", 1), ("oil_system", 2)), TURBOSHAFT)
    assert diagnosis.causes[0].name == "gas_generator_turbine"
    assert says(diagnosis, "Another engine has moved too")


def test_low_torque_alone_has_two_causes_and_the_cheaper_check_first():
    diagnosis = diagnose(written(**STEADY | {"torque": -3}), TURBOSHAFT)
    assert [cause.name for cause in diagnosis.causes[:2]] == ["power_turbine", "sensor_torque"]
    assert says(diagnosis, "look the same")
    assert "torque meter" in diagnosis.checks[0]
    assert "turbine's blades" in diagnosis.checks[1]


def test_a_check_that_finds_every_candidate_does_not_separate_them():
    both = {"do": "Ask the pilot.", "minutes": 1, "finds": ["power_turbine", "sensor_torque"]}
    diagnosis = diagnose(written(**STEADY | {"torque": -3}), profile(checks={"ask": both}))
    assert "torque meter" in diagnosis.checks[0]


@pytest.mark.parametrize("cause", ["gas_generator_turbine", "oil_system", "sensor_p3", "sensor_oat"])
def test_a_kind_left_out_comes_out_unknown(cause):
    diagnosis = diagnose(simulated(cause), profile(without=[cause]))
    assert diagnosis.causes[0].name == "unknown"
    assert says(diagnosis, f"leaves out of the knowledge base: {cause}")


def test_two_faults_at_once_are_unknown_and_then_explained():
    diagnosis = diagnose(simulated("gas_generator_turbine", "oil_system"), TURBOSHAFT)
    assert diagnosis.causes[0].name == "unknown"
    (note,) = (caveat for caveat in diagnosis.caveats if "together" in caveat)
    assert "gas generator turbine" in note
    assert "oil system" in note


def test_less_to_go_by_gives_less_certainty_and_says_why():
    full, few, lone = (
        diagnose(simulated("bleed_leak", **lost), TURBOSHAFT) for lost in ({}, {"channels": ["tgt"]}, {"engines": [1]})
    )
    assert chance(few, "bleed_leak") < 0.4 < 0.7 < chance(full, "bleed_leak")
    assert chance(lone, "bleed_leak") < chance(full, "bleed_leak")
    assert says(few, "With no fuel flow, compressor pressure or torque")
    assert says(lone, "With only this engine's readings")
    assert not says(full, "With no")


def test_with_gas_temperature_alone_the_hotter_engine_is_suspected():
    evidence = replace(written(tgt=0), shift=np.array([-10.0, 10.0]), covariance=np.array([[99.0, 97], [97, 99]]))
    assert 0.6 < diagnose(evidence, TURBOSHAFT).engines[2] < 0.95


def test_an_air_sensor_that_is_not_recorded_is_not_blamed():
    evidence = replace(simulated("sensor_oat"), operating_point={"ng": 88.0})
    assert chance(diagnose(evidence, TURBOSHAFT), "sensor_oat") == 0


def test_a_turbofan_is_judged_by_signs():
    turbofan = load_profile("turbofan")
    hot = diagnose(written(tgt=25, fuel_flow=12, fan_speed=0.6), turbofan)
    assert hot.causes[0].name == "gas_generator_turbine"
    assert says(hot, "no model of a turbofan")
    assert diagnose(written(tgt=40, fuel_flow=0, fan_speed=0), turbofan).causes[0].name == "sensor_tgt"


@pytest.mark.parametrize("count", [1, 4])
def test_any_number_of_engines(count):
    diagnosis = diagnose(written(engines=range(1, count + 1), **STEADY | {"p3": 25}), TURBOSHAFT)
    assert (diagnosis.causes[0].name, diagnosis.suspect, len(diagnosis.engines)) == ("sensor_p3", 1, count)


@pytest.mark.parametrize(("shift", "status"), [(12, Status.WATCH), (22, Status.ACTION), (35, Status.IMMEDIATE)])
def test_the_profiles_sizes_set_the_status(shift, status):
    assert diagnose(written(**STEADY | {"tgt": shift}), TURBOSHAFT).status is status


def test_a_probe_that_reads_low_calls_for_action_while_still_small():
    diagnosis = diagnose(written(**STEADY | {"tgt": -12}), TURBOSHAFT)
    assert diagnosis.status is Status.ACTION
    assert says(diagnosis, "hides real overheating")


def test_the_summary_is_in_the_logs_units():
    sources = {Signal("tgt", 1): Source("ITT", "°F", 5 / 9, -160 / 9)}
    diagnosis = diagnose(written(tgt=20, fuel_flow=-9, p3=0), TURBOSHAFT, sources=sources)
    assert diagnosis.summary.startswith("Gas temperature is up 36 °F and fuel flow down 3.0 %")
    assert diagnosis.channels == ["tgt", "fuel_flow"]


def test_bleed_that_both_engines_show_is_taken_out_of_the_shift():
    evidence = replace(written(tgt=0), shift=np.array([35.0, 15.0]), covariance=np.array([[100.0, 99], [99, 100]]))
    assert diagnose(evidence, TURBOSHAFT).shifts["tgt"] == pytest.approx(35 - 0.99 * 15, abs=0.05)


def test_a_precedent_raises_its_cause_for_similar_cases_only():
    past = diagnose(written(**STEADY | {"torque": -4}), TURBOSHAFT)
    alert = Alert(1, Kind.TREND, past.channels, Moment("a", 0), Moment("a", 0), past.summary, shifts=past.shifts)
    kept = Precedent.model_validate_json(confirm(alert, "sensor_torque", "AC07/2 in May").model_dump_json())
    similar, other = written(**STEADY | {"torque": -2.5}), written(**STEADY | {"p3": -25})
    none, one, three = (diagnose(similar, TURBOSHAFT, [kept] * count) for count in (0, 1, 3))
    assert chance(none, "sensor_torque") + 0.1 < chance(one, "sensor_torque") < chance(three, "sensor_torque")
    assert says(one, "AC07/2 in May")
    assert diagnose(other, TURBOSHAFT, [kept]) == diagnose(other, TURBOSHAFT)


def test_precedents_teach_a_new_cause():
    case = Precedent(cause="stuck_vanes", shifts={"tgt": -20, "fuel_flow": 10, "p3": -30})
    diagnosis = diagnose(written(tgt=-22, fuel_flow=12, p3=-30, torque=0), TURBOSHAFT, [case] * 3)
    assert diagnosis.causes[0].name == "stuck_vanes"
    assert "Inspect the engine for stuck vanes." in diagnosis.checks


def test_a_channel_that_nothing_is_known_of_is_not_put_down_to_its_sensor():
    own = profile(channels={"bearing_temp": {"unit": "degC"}})
    diagnosis = diagnose(written(**STEADY, bearing_temp=20), own)
    assert [cause.name for cause in diagnosis.causes[:2]] == ["unknown", "sensor_bearing_temp"]


def test_a_profiles_cause_is_found_by_its_links():
    own = profile(
        channels={"bearing_temp": {"unit": "degC"}},
        causes={"bearing": {"leads_to": {"bearing_temp": 1, "oil_heat": 0.4}}},
    )
    assert diagnose(written(**STEADY | {"oil_temp": 5}, bearing_temp=20), own).causes[0].name == "bearing"


def test_a_profiles_rule_is_heard():
    rule = {"when": {"p3": "down"}, "then": "cracked_line", "certainty": 0.8, "check": "Soap the line."}
    own = profile(causes={"cracked_line": {}}, rules={"p3_line": rule | {"status": "immediate"}})
    diagnosis = diagnose(written(**STEADY | {"p3": -15}), own)
    assert diagnosis.causes[0].name == "cracked_line"
    assert diagnosis.causes[0].probability == pytest.approx(0.8, abs=0.01)
    assert (diagnosis.status, diagnosis.checks[0]) == (Status.IMMEDIATE, "Soap the line.")
    assert says(diagnosis, "rule p3_line applies")
    assert chance(diagnose(written(**STEADY | {"p3": 15}), own), "cracked_line") == 0


def test_nothing_to_go_by_is_unknown():
    assert diagnose(written(tgt=np.nan), TURBOSHAFT).causes[0].name == "unknown"


@given(
    st.dictionaries(st.sampled_from([*TRENDED, "vibration"]), st.floats(-2000, 2000), min_size=1),
    st.sampled_from([0, 0.003, 1]),
)
def test_any_evidence_gets_a_sound_answer(shifts, noise):
    diagnosis = diagnose(written(noise, **dict(sorted(shifts.items()))), TURBOSHAFT)
    probabilities = [cause.probability for cause in diagnosis.causes]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0.95 < sum(probabilities) < 1.005
    assert "unknown" in [cause.name for cause in diagnosis.causes]
    assert sum(diagnosis.engines.values()) + diagnosis.shared == pytest.approx(1)
    assert diagnosis.checks


def test_diagnosis_needs_nothing_compiled():
    code = "import sys, turbotrend.expert.diagnosis.solver; sys.exit(bool({'numba', 'scipy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_long_chain_of_strong_links_keeps_its_direction():
    effects = {f"e{step}": {f"e{step + 1}" if step < 199 else "vibration": 100} for step in range(200)}
    own = profile(causes={"chain": {"leads_to": {"e0": 1}, "frequency": 10}}, effects=effects)
    assert diagnose(written(**STEADY, vibration=50), own).causes[0].name == "chain"


@pytest.mark.parametrize("form", [0, 0.25, 0.75, 1])
def test_a_compressor_is_named_whether_it_lost_flow_or_efficiency(form):
    assert diagnose(simulated(("compressor", 1, 1, form)), TURBOSHAFT).causes[0].name == "compressor"
