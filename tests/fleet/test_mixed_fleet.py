"""Several engine types in one sheet, one run and one store."""

import numpy as np
import polars as pl
import pytest

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.api.inspect import inspect
from turbotrend.core.errors import InputError
from turbotrend.ingest.intake import take_in
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import learn_baselines
from turbotrend.sim.sheet import simulate_sheet

TORQUE, TOT = "Torque (%)", "TOT (°C)"


def sheet(tail, checks=3, **columns):
    """With `TOT` at 1,000 °C, it is over the TV3-117's limit."""
    table = simulate_sheet(checks=checks, wear=0).table.with_columns(Tail=pl.lit(tail))
    return table.with_columns(pl.Series(name, np.broadcast_to(v, checks), pl.Float64) for name, v in columns.items())


def hot(tail):
    return sheet(tail, **{TOT: [998, 1000, 1002]})


def in_unit(table, header, full_scale):
    return table.with_columns((pl.col(TORQUE) * full_scale / 100).alias(header)).drop(TORQUE)


def over_a_limit(engines):
    return [engine.aircraft for engine in engines if any(alert.kind == "exceedance" for alert in engine.alerts)]


@pytest.fixture
def store(tmp_path):
    with Fleet(tmp_path / "store", create=True) as fleet:
        yield fleet


def test_one_sheet_holds_every_type_and_each_aircrafts_data_tells_its_own():
    n1 = np.array([80.0, 86, 92])
    jet = sheet("JET", **{"N1 (%)": n1, "N2 (%)": 45 + n1 / 2}).drop(TORQUE)
    prop = in_unit(sheet("PROP", **{"Np (rpm)": 1900}), "Torque (ft-lb)", 2200)
    table = pl.concat([sheet("MI8"), in_unit(sheet("BELL"), "Torque (psi)", 90), jet, prop], how="diagonal")
    files = {file.aircraft: file for file in inspect(table).files}
    found = {name: {c.name: (c.unit, c.source) for c in file.channels if c.count} for name, file in files.items()}
    assert {name: (files[name].profile, own.get("torque", "-")[0], own["ng"][1]) for name, own in found.items()} == {
        "MI8": ("turboshaft", "%", "N1 (%)"),
        "BELL": ("turboshaft", "psi", "N1 (%)"),
        "JET": ("turbofan", "-", "N2 (%)"),
        "PROP": ("turboprop", "lbf·ft", "N1 (%)"),
    }
    assert [loss for name in ("MI8", "BELL") for loss in files[name].losses if loss.kind == "unread_column"] == []


def test_a_name_counts_before_a_pattern_and_one_that_fits_nothing_is_a_slip(cli, tmp_path):
    pl.concat(map(hot, ("RA-1", "RA-2", "N206A"))).write_csv(path := tmp_path / "sheet.csv")
    assert over_a_limit(analyze(path, profile={"RA-*": "tv3-117", "ra2": "turboshaft"}).engines) == ["RA-1"]
    run = cli("analyze", path, "--profile", "RA-11=tv3-117", "--json")
    assert (run.status, "RA-11, which is none" in run.err) == (2, True)


def test_a_profile_is_for_the_aircraft_in_those_files_and_a_new_one_is_told_what_it_got(store):
    store.add(hot("RA-1"), profile="tv3-117")
    notes = " ".join(store.add(hot("N206A").with_columns(pl.col(TOT) + 7)).notes)
    assert ("N206A: read as turboshafts" in notes, "tv3-117. That does not apply to N206A" in notes) == (True, True)
    assert over_a_limit(store.status().engines) == ["RA-1"]
    store.set_profile("tv3-117", aircraft="n206a")
    store.add(hot("RA-1"), profile="turboshaft")  # a file that it has
    assert over_a_limit(store.status().engines) == ["N206A"]


def test_the_whole_fleets_profile_goes_to_new_aircraft_until_the_fleet_is_mixed(store):
    store.set_profile("tv3-117")
    assert "RA-1: given the whole fleet's profile, tv3-117." in store.add(sheet("RA-1")).notes
    store.add(sheet("N206A", **{TOT: 640}), profile="turboshaft")
    store.add(sheet("N206B", **{TOT: 660}))
    assert {each.name: each.aircraft for each in store.profiles()} == {
        "tv3-117": ["RA-1"],
        "turboshaft": ["N206A", "N206B"],
    }


def test_torque_is_limited_in_the_gauges_unit_whichever_the_limit_is_in(store, tmp_path):
    def limited(above, unit):
        lines = f'extends = "turboshaft"\n[limits.q]\nchannel = "torque"\nabove = {above}\nunit = "{unit}"'
        (path := tmp_path / "own.toml").write_text(lines, "utf-8")
        return path

    store.add(sheet("A", **{"Torque (ft-lb)": [1490, 1500, 1500]}).drop(TORQUE), profile=limited(2040, "N·m"))
    assert store.cases() == []  # 1,500 lbf·ft is 2,034 N·m
    store.set_profile(limited(2030, "N·m"))
    assert all("1,500 lbf·ft" in " ".join(case.alert.summary.split()) for case in store.cases() or [None])
    with pytest.raises(InputError, match="holds A's torque in N·m"):
        store.set_profile(limited(100, "%"))


def test_the_unit_of_torque_and_a_change_of_propeller_speed_leave_the_margin_as_it_is():
    table = sheet("A", 50)
    rpm = pl.Series("Prop RPM", np.where(np.arange(50) < 35, 1900.0, 1700.0))
    turboprop = in_unit(table, "TQ (ft-lb)", 2200).with_columns(pl.col("TQ (ft-lb)") * 1900 / rpm, rpm)
    percent, psi, propeller = (analyze(each).engines[0] for each in (table, in_unit(table, "TQ psi", 90), turboprop))
    assert (psi.margin.held_equal, psi.margin.deviation) == ("torque", pytest.approx(percent.margin.deviation))
    assert (propeller.alerts, propeller.margin.held_equal) == ([], "torque")
    assert np.isfinite(propeller.trends["torque"].deviation[35:]).all()
    assert propeller.margin.deviation == pytest.approx(percent.margin.deviation, abs=2)


def test_types_that_share_a_profile_and_read_at_like_levels_still_learn_apart():
    def steeper(table):
        tot, n1 = pl.col(TOT), pl.col("N1 (%)")
        return table.with_columns((tot - tot.mean()) * 1.3 + tot.mean(), (n1 - n1.mean()) / 1.3 + n1.mean())

    tables = [simulate_sheet(number, 30).table for number in (1, 2, 3, 4)]
    intake = take_in(pl.concat([*tables[:2], *map(steeper, tables[2:])]), keep=digest)
    due = {}
    for name, (segments,) in intake.aircraft.items():
        (monitor := Monitor(intake.profiles[name])).gather(segments)
        due[name] = monitor.training_flights()
    outcomes = learn_baselines(due, intake.profiles["AC01"])
    assert outcomes["AC01"].pool == ("AC01", "AC02")
