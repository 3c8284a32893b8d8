import html
import json
from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.app.report.write import write_report
from turbotrend.core.findings import Status
from turbotrend.sim.sheet import simulate_sheet

AIR = {"OAT (°C)": 15, "Pressure altitude (ft)": 1000}
TGT = "TOT (°C)"


def twin(first_tgts, torque=60, **more):
    """Engine 2 reads 700 °C at 60 % torque."""
    own = {"Eng 1 N1 (%)": 91.0, f"Eng 1 {TGT}": first_tgts, "Eng 1 Torque (%)": torque}
    other = {"Eng 2 N1 (%)": 91.0, f"Eng 2 {TGT}": 700, "Eng 2 Torque (%)": 60}
    dates = [datetime(2026, 3, day + 1) for day in range(len(first_tgts))]
    return pl.DataFrame({"Date": dates, "Tail": "A", **AIR, **own, **other, **more})


def remarks(engines):
    return {each.id: each.comparison.remarks for each in engines if each.comparison and each.comparison.remarks}


@pytest.fixture(scope="module")
def singles():
    """Sound engines in different air and at different powers, but for AC01, which reads 70 °C hot."""
    first, *others = (simulate_sheet(number, 2, seed=3).table for number in range(1, 8))
    return pl.concat([first.with_columns(pl.col(TGT) + 70), *others])


def test_a_hot_sibling_is_pointed_out_once_and_raises_no_alert():
    hot, cool = analyze(twin([765])).engines
    assert (hot.status, hot.alerts, hot.comparison.is_trend) == (Status.LEARNING, [], False)
    (said,) = hot.comparison.remarks
    assert said == "Gas temperature is 65\xa0°C above engine 2's, at equal torque."
    assert [(each.channel, each.difference) for each in cool.comparison.siblings] == [("ng", 0), ("tgt", -65)]
    assert cool.comparison.remarks == []


@pytest.mark.parametrize(
    "sheet",
    [
        twin([725]),
        twin([755], torque=80).with_columns(pl.lit(94.5).alias("Eng 1 N1 (%)")),
        twin([705, 805]),
        twin([705], **{"Eng 1 Vib (mm/s)": 1.5, "Eng 2 Vib (mm/s)": 0.4}),
        twin([765], **{"Eng 1 Anti-ice": 1, "Eng 2 Anti-ice": 0}),
    ],
    ids=["build", "more power", "one slip", "both smooth", "anti-ice"],
)
def test_what_sound_engines_show_is_not_remarked_on(sheet):
    engines = analyze(sheet).engines
    assert all(engine.comparison for engine in engines)
    assert remarks(engines) == {}


def test_an_engine_stands_out_among_others_in_other_air(singles):
    engines = analyze(singles).engines
    assert list(remarks(engines)) == ["AC01/1"]
    found = {each.channel: each for each in engines[0].comparison.fleet}
    assert (found["tgt"].difference, found["tgt"].engines) == (pytest.approx(70, abs=20), 6)


def test_oil_that_is_as_much_warmer_as_its_air_is_not_remarked_on():
    def fleet(oat):
        air = {"OAT (°C)": [oat, 0, 0, 0], "Pressure altitude (ft)": 0, "Oil temp (°C)": [95, 70, 71, 69]}
        own = {"Ng (%)": 91 * ((273 + pl.col("OAT (°C)")) / 273) ** 0.5, "Torque (%)": pl.lit(60)}
        return pl.DataFrame({"Date": "2026-03-01", "Tail": list("ABCD"), **air}).with_columns(**own)

    assert (list(remarks(analyze(fleet(0)).engines)), remarks(analyze(fleet(35)).engines)) == (["A/1"], {})


def test_the_fleet_tells_which_of_two_siblings_is_odd():
    first, *others = (simulate_sheet(number, 1, seed=3, engines=2).table for number in range(1, 5))
    cold = first.with_columns(pl.col(f"Eng 2 {TGT}") - 80)
    assert list(remarks(analyze(cold).engines)) == ["AC01/1"]
    assert list(remarks(analyze([cold, *others]).engines)) == ["AC01/2"]


def test_engines_of_another_profile_or_in_unknown_air_are_not_compared(singles):
    apart = analyze(singles, profile={"AC01": "tv3-117"}).engines[0].comparison
    assert (apart.fleet, "no other of its type" in apart.not_compared[0]) == ([], True)
    blind = analyze(singles.drop("OAT (°C)")).engines[0].comparison
    assert (blind.fleet, "needs its air temperature" in blind.not_compared[0]) == ([], True)


def test_a_new_engine_is_not_judged_by_the_one_that_came_off():
    sheet = twin([770, 770, 770, 705])
    change = pl.DataFrame({"date": ["2026-03-03 18:00"], "aircraft": "A", "engine": "1", "event": "engine change"})
    assert list(remarks(analyze(sheet).engines)) == ["A/1"]
    new = analyze(sheet, events=change).engines[0].comparison
    assert (new.points, new.siblings[1].difference, new.remarks) == (1, 5, [])


def test_the_store_the_terminal_and_the_report_say_the_same(cli, singles, tmp_path):
    singles.write_csv(sheet := tmp_path / "sheet.csv")
    analysis = analyze(sheet)
    expected = {engine.id: engine.comparison for engine in analysis.engines}
    with Fleet(tmp_path / "store", create=True) as fleet:
        fleet.add(sheet)
        assert {line.id: line.engine.comparison for line in fleet.ranked()} == expected
        for engine in (fleet.engine("AC01/1").engine, fleet.status("AC01").engines[0], fleet.ranked("AC01")[0].engine):
            assert engine.comparison == expected["AC01/1"]
    (said,) = expected["AC01/1"].remarks
    status = ("fleet", "status", "--store", tmp_path / "store")
    assert json.loads(cli(*status, "--json").out)["engines"][0]["comparison"]["remarks"] == [said]
    assert said.replace("\xa0", " ") in cli(*status).out
    report = write_report(replace(analysis, engines=analysis.engines[:1]), tmp_path / "report")
    pages = [page.read_text(encoding="utf-8") for page in report.parent.rglob("*.html")]
    assert [said in html.unescape(page) and "no trend" in page for page in pages] == [True, True]


def test_the_rough_engine_of_the_dashlink_flight_is_named(shared):
    ((engine, (said,)),) = remarks(analyze(shared / "data" / "dashlink_mat").engines).items()
    assert (engine, said.startswith("Vibration"), "3.3 times engine 1's" in said) == ("666/3", True, True)
