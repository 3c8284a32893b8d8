"""Wear on the pages and the terminal. The figures are set here, so that no test rests on their estimation."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from tests.app.flights import LEARN, charts_of, words_of, write_logs
from turbotrend.api.analyze import analyze
from turbotrend.app import summary
from turbotrend.app.pages import trend_charts
from turbotrend.app.planning import Plan
from turbotrend.app.report.write import write_report
from turbotrend.assessment.margins import Basis
from turbotrend.assessment.sentences import of_margin
from turbotrend.core.findings import Alert, Cause, Kind, Moment, Recovery, Status
from turbotrend.core.maintenance import EventKind
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

MAIN_CHART = "Gas temperature: wear and margin"
WORK = [
    Recovery(1, EventKind.WASH, True, datetime(2026, 3, 9), 7.0, gain=5.0, sigma=1.0),
    Recovery(1, EventKind.WASH, False, datetime(2026, 3, 10), 8.0, gain=1.0, sigma=1.0),
    Recovery(1, EventKind.REPAIR, True, datetime(2026, 3, 11), 9.0, gain=-10.0, sigma=1.0),
]
SOON = TimeToLimit(2.0, 1.0, 4.0)


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    """Of a sound aircraft, whose gas temperature is logged in °F."""
    return analyze(write_logs(tmp_path_factory.mktemp("logs") / "A", faults=[]), learn=LEARN, aircraft="A")


def worn(engine, deviation=20.0, wear=20.0, gain=5.0, gain_sigma=1.0, forecast=SOON):
    margin = replace(engine.margin, deviation=deviation, margin=30 - deviation, sigma=1, ng_rise=0.4, forecast=forecast)
    figures = {"tgt_at_power": wear, "sigma": 1, "wash_gain": gain, "wash_gain_sigma": gain_sigma, "recoveries": WORK}
    return replace(engine, margin=margin, wear=replace(engine.wear, **figures))


def alert(kind, cause="compressor", **more):
    moments = Moment("log", 0, 9.0, datetime(2026, 3, 11)), Moment("log", 0, 6.0, datetime(2026, 3, 8))
    return Alert(1, kind, ["tgt"], *moments, "It has moved.", Status.ACTION, causes=[Cause(cause, 0.9)], **more)


def pages(analysis, engines, folder):
    index = write_report(replace(analysis, engines=engines), folder)
    return index.read_text("utf-8"), (folder / "index_files/engine-a-1.html").read_text("utf-8")


def plain(told):
    return " ".join(": ".join(told).split())


def test_an_engine_with_no_alert_shows_its_wear_in_the_users_units(analysis, tmp_path):
    words = words_of(pages(analysis, [worn(analysis.engines[0], wear=15)], tmp_path)[1])
    for expected in (
        "Margin left 18.0 °F Of 54 °F, at equal torque",
        "+36.0 °F Ordinary wear is +27.0 °F; +9.0 °F is not wear",
        "+0.40 points At equal torque",
        "A wash now would give back 9.0 °F From 6.0 °F to 12.0 °F",
        "Until the margin is gone 2.0 h 1.0–4.0 h, with no wash or repair",
        "Repair 2026-03-11 at 9.0 h −18.0 °F give or take 3.0 °F: a loss",
        "Wash Not recorded by 2026-03-10 at 8.0 h 1.8 °F give or take 3.0 °F, so it may be nothing",
        "Wash 2026-03-09 at 7.0 h 9.0 °F give or take 3.0 °F",
    ):
        assert expected in words


def test_the_main_chart_has_the_wear_the_thresholds_the_work_and_the_forecast(analysis, tmp_path):
    engine = worn(analysis.engines[0])
    wear = np.linspace(0, 20, len(engine.flights))
    trends = {"tgt": replace(engine.trends["tgt"], wear=wear / 2)}
    engine = replace(engine, tgt_at_power=replace(engine.tgt_at_power, wear=wear), trends=trends)
    charts = charts_of(pages(analysis, [engine], tmp_path)[1])
    flights, line, work, way, arrival = charts[MAIN_CHART]["data"]
    layout = charts[MAIN_CHART]["layout"]
    assert flights["y"] == pytest.approx(1.8 * engine.tgt_at_power.deviation, abs=1e-3)
    assert line["y"] == pytest.approx(1.8 * wear, abs=1e-3)
    assert [shape["y0"] for shape in layout["shapes"] if shape.get("xref") == "paper"] == pytest.approx([36, 54])
    assert (work["x"], [colour == "#fff" for colour in work["marker"]["color"]]) == ([7, 8, 9], [False, True, False])
    assert [*way["x"], *way["y"]] == pytest.approx([engine.hours, engine.hours + 2, 36, 54])
    assert arrival["error_x"]["array"] == [2]
    assert layout["xaxis"]["range"][1] > engine.hours + 4
    assert charts["Gas temperature: deviation from its baseline"]["data"][-1]["y"][-1] == pytest.approx(18)


def test_a_far_forecast_is_named_and_does_not_squeeze_the_history(analysis, tmp_path):
    engine = worn(analysis.engines[0], forecast=TimeToLimit(900, 400, 3000))
    layout = charts_of(pages(analysis, [engine], tmp_path)[1])[MAIN_CHART]["layout"]
    assert layout["xaxis"]["range"][1] < 1.2 * engine.hours
    assert any("in about 900 h" in each["text"] for each in layout["annotations"])


@pytest.mark.parametrize(
    ("figures", "name", "expected"),
    [
        ({"gain": 0.5, "gain_sigma": 0.0}, "wash", "Little: 0.9 °F at most"),
        ({"gain": 2.0, "gain_sigma": 2.0}, "wash", "Unsure: Perhaps 3.6 °F; from nothing to 9.5 °F"),
        ({"deviation": 0.4, "wear": 0.4}, "rise", "+0.7 °F: No wear shows yet"),
        ({"deviation": 10.5, "wear": 10}, "rise", "+18.9 °F: Ordinary wear is +18.0 °F, give or take 3.0 °F"),
        ({"forecast": TimeToLimit(declined="it is steady")}, "time_left", "No forecast: It is steady"),
        ({"deviation": 31, "forecast": TimeToLimit(declined="no hours")}, "time_left", "Gone already:"),
    ],
)
def test_what_is_small_unsure_or_unknown_is_said_to_be(analysis, figures, name, expected):
    assert plain(getattr(Plan.of(worn(analysis.engines[0], **figures)), name)) == expected


def test_a_margin_by_a_blamed_probe_is_not_passed_off_as_sound(analysis):
    engine = worn(analysis.engines[0])
    engine = replace(engine, margin=replace(engine.margin, basis=Basis.ESTIMATED))
    assert Plan.of(engine).row[1].endswith("(estimated)")


def test_the_fleet_plans_for_wear_and_ranks_the_washes(analysis, tmp_path, capsys):
    first = replace(worn(analysis.engines[0]), status=Status.ACTION, alerts=[alert(Kind.WEAR)])
    first = replace(first, open_places=[0], is_only_worn=True, instruction="Wash it.")
    second = worn(analysis.engines[1], deviation=10, gain=8)
    engines = [first, second, replace(worn(second, deviation=0, gain=0.2), id="B/2", aircraft="B")]
    words = words_of(pages(analysis, engines, tmp_path)[0])
    assert "No open faults: 1 of 3 engines has wear to plan for" in words
    assert "Needs attention" not in words
    assert "Wear to plan for A/1 Action Wear: a fouled or damaged compressor (90 %)" in words
    washes = words.partition("by what they would gain")[2].partition("The other engines")[0]
    assert washes.index("A/2 14.4 °F") < washes.index("A/1 9.0 °F") < washes.index("On 1 other engine")

    summary.print_engines(engines)
    said = " ".join(capsys.readouterr().out.split())
    assert "Likely part: A fouled or damaged compressor (90 %)." in said
    assert "A/1 18.0 °F 36.0 °F 2.0 h (1.0–4.0 h) 9.0 °F (from 6.0 °F to 12.0 °F) A/2 36.0 °F" in said


def test_ended_alerts_are_folded_away(analysis, tmp_path):
    ended = alert(Kind.TREND, ended=Moment("log", 0, 9.5, datetime(2026, 3, 12)))
    page = pages(analysis, [replace(analysis.engines[0], alerts=[ended] * 20)], tmp_path)[1]
    in_view, _, _ = page.partition("Earlier alerts")[2].partition("<summary>15 more")
    assert in_view.count('<details class="folded') == in_view.count("<article") == 5
    assert page.count("<details") == page.count("</details>")


@pytest.mark.parametrize(("place", "is_shown"), [(500, False), (-1, True)])
def test_a_wild_reading_does_not_flatten_a_long_history_unless_it_is_recent(place, is_shown):
    wear = np.linspace(0, 40, 2000)
    values = wear.copy()
    values[place] = -300
    bottom, top = trend_charts.heights(trend_charts.FlightSeries(wear, values, np.ones(2000), wear), [30])
    assert (bottom < -300, bottom < 0, top > 40) == (is_shown, True, True)


def test_a_large_fleets_table_is_in_order_of_margin_and_says_what_the_rest_have(analysis, capsys):
    """The less an engine has worn, the more a wash gives back, so that those left out are not the best."""
    engines = [
        replace(worn(analysis.engines[0], deviation=25 - n, gain=1 + n), id=f"E{n}/1", aircraft=f"E{n}")
        for n in range(23)
    ]
    summary.print_engines(engines)
    table = capsys.readouterr().out.partition("A wash gives back")[2]
    assert [int(n) for n in re.findall(r"^  E(\d+)/1  ", table, re.MULTILINE)] == [*range(10), *range(13, 23)]
    assert "And 3 more engines, with at least 27.0 °F left." in table


def test_a_margin_larger_than_the_whole_is_not_called_a_part_of_it(analysis):
    plan = Plan.of(worn(analysis.engines[0], deviation=-5, gain=1))
    assert " ".join(" ".join(plan.margin_left).split()).startswith("63.0 °F More than its baseline's 54 °F")
    said = " ".join(of_margin(plan.margin, plan.gauge, plan.profile).split())
    assert re.fullmatch(r"In all, it has all of its 54 °F margin at equal [a-z ]+, and 9.0 °F more.", said)
