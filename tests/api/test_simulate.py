import json

import polars as pl
import pytest

from tests.ingest.maintenance_logs import read_maintenance
from turbotrend.api.simulate import simulate, simulate_year


def test_the_truth_describes_the_files(cli, tmp_path):
    run = cli("simulate", tmp_path, "--aircraft", 4, "--flights", 3)
    assert run.status == 0
    assert "--learn 1" in run.out
    truth = json.loads((tmp_path / "truth.json").read_text())
    rows = {
        folder.name: {path.stem: pl.read_parquet(path).height for path in folder.iterdir()}
        for folder in (tmp_path / "logs").iterdir()
    }
    assert rows == truth["logs"]
    assert len(truth["faults"]) == 3
    for engine, fault in truth["faults"].items():
        assert fault["seconds"] < rows[engine.split("/")[0]][fault["log"]]


def test_the_layout_is_the_reference_fleets(shared, tmp_path):
    folders = simulate(tmp_path, 2, 2).logs.parent, shared / "data/reference_fleet"
    ours, theirs = (pl.read_parquet_schema(next(folder.glob("logs/*/*"))) for folder in folders)
    assert list(ours.items()) == list(theirs.items())
    ours, theirs = (json.loads((folder / "truth.json").read_text()) for folder in folders)
    assert ours.keys() == theirs.keys()
    assert next(iter(ours["faults"].values())).keys() == next(iter(theirs["faults"].values())).keys()


def test_csv_holds_the_same_values(tmp_path):
    parquet, csv = (next(simulate(tmp_path / str(csv), 1, 1, csv=csv).logs.glob("*/*")) for csv in (False, True))
    assert pl.read_csv(csv, try_parse_dates=True).equals(pl.read_parquet(parquet))


@pytest.mark.parametrize(("faults", "engines"), [("none", 0), ("sensors", 3), ("shared", 6)])
def test_other_mixes(cli, tmp_path, faults, engines):
    run = cli("simulate", tmp_path, "--aircraft", 4, "--flights", 2, "--faults", faults, "--json")
    assert len(json.loads(run.out)["faults"]) == engines


def test_logs_that_are_there_are_left_alone(cli, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/mine.csv").write_text("precious")
    run = cli("simulate", tmp_path)
    assert run.status == 2
    assert "already holds logs" in run.err
    assert [path.name for path in tmp_path.rglob("*.*")] == ["mine.csv"]


@pytest.mark.parametrize("option", [("--aircraft", 0), ("--flights", 10**9)])
def test_a_size_out_of_range_is_refused(cli, tmp_path, option):
    run = cli("simulate", tmp_path, *option)
    assert run.status == 2
    assert "A fleet has 1 to" in run.err


def test_a_years_files_agree_with_its_truth(cli, tmp_path):
    run = cli("simulate", tmp_path, "--year", "--aircraft", 1, "--flights", 60)
    assert "--events" in run.out
    truth = json.loads((tmp_path / "truth.json").read_text())["aircraft"]["AC01"]
    logs = {path.stem: pl.read_parquet(path) for path in sorted(tmp_path.glob("logs/AC01/*"))}
    assert {name: 4 * log.height - 3 for name, log in logs.items()} == truth["logs"]
    assert [len(rise) for rise in truth["wear_degC"].values()] == [60, 60]

    work = [(fault["repaired"], "repair") for fault in truth["faults"]]
    work += [(wash["flight"], "wash") for wash in truth["washes"] if wash["recorded"]]
    starts = [log["time"][0] for log in logs.values()]
    entries = read_maintenance(tmp_path / "maintenance.csv", ["AC01"])
    assert [(sum(start < each.time for start in starts), each.kind) for each in entries] == sorted(work) != []

    readings = pl.read_csv(tmp_path / "readings.csv", try_parse_dates=True)
    assert readings["date"].to_list() == starts
    assert readings["ias (km/h)"].min() >= 110
    for typed, log in zip(readings["E1 tgt (degC)"], logs.values(), strict=True):
        assert typed % 5 == 0
        assert (log["E1 tgt (degC)"] - typed).abs().min() < 3


def test_a_year_has_the_public_years_layout(shared, tmp_path):
    folders = simulate_year(tmp_path, 1, 2).logs.parent, shared / "data/service_year"
    for name in ("maintenance.csv", "readings.csv"):
        ours, theirs = (set(pl.read_csv(folder / name).columns) for folder in folders)
        assert ours == theirs
    ours, theirs = (json.loads((folder / "truth.json").read_text())["aircraft"]["AC01"] for folder in folders)
    assert ours.keys() == theirs.keys() - {"engine_change"}


def test_a_year_leaves_a_maintenance_log_alone(cli, tmp_path):
    (tmp_path / "maintenance.csv").write_text("precious")
    assert "already holds maintenance.csv" in cli("simulate", tmp_path, "--year").err
    assert (tmp_path / "maintenance.csv").read_text() == "precious"
