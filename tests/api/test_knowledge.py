import json

import pytest

from turbotrend.api.knowledge import check_knowledge, show_fault
from turbotrend.sim.engine import EngineDesign, Health, Point, settle


@pytest.fixture
def profile(tmp_path):
    def write(text):
        path = tmp_path / "mine.toml"
        path.write_text(f'extends = "turboshaft"\n{text}')
        return path

    return write


def rule(name, when, then, certainty=0.7):
    return f'[rules.{name}]\nwhen = {{ {when} }}\nthen = "{then}"\ncertainty = {certainty}\n'


@pytest.mark.parametrize("name", ["turboshaft", "turbofan", "tv3-117"])
def test_the_built_in_knowledge_is_sound(cli, name):
    run = cli("knowledge", "check", "--profile", name)
    assert run.status == 0
    assert "Problems: none" in run.out


@pytest.mark.parametrize(
    ("text", "kind", "key"),
    [
        (
            rule("a", 'p3 = "down"', "bleed_leak") + rule("b", 'p3 = "far_down"', "bleed_leak", -0.5),
            "contradiction",
            "rules.b",
        ),
        (rule("a", 'p3 = "down"', "bleed_leak") + rule("b", 'p3 = "down"', "compressor"), "contradiction", "rules.b"),
        (
            rule("a", 'p3 = "changed"', "compressor") + rule("b", 'p3 = "down", tgt = "up"', "compressor", 0.5),
            "redundancy",
            "rules.b",
        ),
        ("[causes.idle]", "redundancy", "causes.idle"),
        ("[causes.again]\nleads_to = { air_taken_off = 2.5 }", "redundancy", "causes.again"),
        ("[effects]\nidle = { tgt = 1 }", "redundancy", "effects.idle"),
        ("[effects]\nair_taken_off = { heat_needed = -0.4 }", "disagreement", "effects.air_taken_off"),
        (
            "[effects]\npower_turbine_efficiency = { torque = 1, tgt = -1 }",
            "disagreement",
            "effects.power_turbine_efficiency",
        ),
        (rule("a", 'tgt = "down"', "bleed_leak"), "disagreement", "rules.a"),
        (rule("a", 'tgt = "up"', "gas_generator_turbine", -0.5), "disagreement", "rules.a"),
    ],
)
def test_each_kind_of_flaw_is_found(cli, profile, text, kind, key):
    run = cli("knowledge", "check", "--profile", profile(text), "--json")
    assert run.status == 1
    assert (kind, key) in [(problem["kind"], problem["key"]) for problem in json.loads(run.out)["problems"]]


def test_a_sound_addition_passes(profile):
    text = rule("a", 'tgt = "up", p3 = "down"', "bleed_leak", 0.4) + rule("b", 'vibration = "up"', "compressor", 0.4)
    assert check_knowledge(profile(text)).problems == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (rule("a", 'tgt = "up"', "compresor"), ["rules.a.then", "did you mean 'compressor'"]),
        (rule("a", 'tgtt = "up"', "compressor"), ["rules.a.when", "did you mean 'tgt'"]),
        (rule("a", 'tgt = "high"', "compressor"), ["rules.a.when.tgt", "'far_up'"]),
        (rule("a", 'tgt = "up"', "compressor", 80), ["rules.a.certainty", "80"]),
        ('[rules.a]\nwhen = { tgt = "up" }', ["rules.a", "conclusion"]),
        ("[causes.a]\nleads_to = { oil_heet = 1 }", ["causes.a.leads_to", "did you mean 'oil_heat'"]),
        ("[causes.unknown]", ["causes.unknown", "kept"]),
        ("[effects]\na = { b = 1 }\nb = { a = 1 }", ["effects", "circle"]),
        ("[effects]\ntgt = { p3 = 1 }", ["effects.tgt", "a channel has this name"]),
        ('[checks.a]\ndo = "Look."\nminutes = 5\nfinds = "rust"', ["checks.a.finds", "'rust'"]),
        ('[[precedents]]\ncause = "compressor"\nshifts = { ng = 1 }', ["precedents[1].shifts", "'ng'"]),
        ('without = ["bleed"]\n[scales]\ntgt = 0', ["scales.tgt"]),
    ],
)
def test_a_mistake_gets_its_file_key_and_cause(cli, profile, text, words):
    run = cli("knowledge", "check", "--profile", profile(text))
    assert run.status == 2
    assert all(word in run.err for word in ["mine.toml", *words])


def test_what_a_fault_would_show_holds_the_simulators_engine():
    point = Point(90, 288.15, 101.325, 101.325)
    before, after = (settle(EngineDesign(), health, point) for health in (Health(), Health(bleed=0.025)))
    (form,) = show_fault("bleed_leak").forms
    shown = {shift.channel: shift for shift in form.shifts}
    assert shown["tgt"].low < after.t4 - before.t4 < shown["tgt"].high
    assert shown["p3"].low < 100 * (after.p3 / before.p3 - 1) < shown["p3"].high < 0


def test_show_and_explain_print_for_a_person(cli):
    assert "fan_speed" in cli("knowledge", "show", "power_turbine", "--profile", "turbofan").out
    first = cli("knowledge", "explain", "tgt=0", "fuel_flow=0", "p3=-3", "torque=0").out.splitlines()[0]
    assert "sensor_p3: p3 -2.9" in first


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "compresor"], "did you mean 'compressor'"),
        (["show", "compressor", "--ng", "nan"], "from 50 to 110"),
        (["explain", "tgt=hot"], "CHANNEL=SHIFT"),
        (["explain", "tgt=nan"], "a shift is a number"),
        (["explain", "tgt=1", "tgt=2"], "twice"),
        (["explain", "tgt=0"], "Nothing has moved"),
        (["explain", "ng=1"], "unknown trended channel"),
    ],
)
def test_a_bad_question_is_refused(cli, arguments, words):
    run = cli("knowledge", *arguments)
    assert run.status == 2
    assert words in run.err
