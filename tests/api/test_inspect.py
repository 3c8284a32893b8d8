import json
import subprocess
import sys

import pytest

from tests.ingest.parsing.test_table_shapes import GARMIN
from tests.ingest.samples import CLEAN, INPUTS
from turbotrend.api.inspect import inspect

EXPECTED = json.loads((INPUTS / "expected.json").read_text())


def channel(file, name, engine=1):
    return next(channel for channel in file.channels if (channel.name, channel.engine) == (name, engine))


@pytest.mark.parametrize("name", EXPECTED)
def test_awkward_files(cli, name):
    run, expected = cli("inspect", INPUTS / name, "--json"), EXPECTED[name]
    (file,) = json.loads(run.out)["files"]
    assert (file["outcome"], run.status) == (expected["outcome"], 2 * (expected["outcome"] == "refused"))
    assert bool(file["reason"]) == (expected["outcome"] == "refused")
    for key in expected.keys() - {"channels"}:
        assert file[key] == expected[key]
    found = {(channel["name"], channel["engine"]): channel for channel in file["channels"]}
    for wanted in expected.get("channels", []):
        assert {key: found[wanted["name"], wanted["engine"]][key] for key in wanted} == pytest.approx(wanted, abs=0.1)


def test_exit_status(cli, tmp_path):
    assert cli("inspect", INPUTS / "clean.csv", INPUTS / "russian.csv").status == 0
    assert cli("inspect", INPUTS / "clean.csv", INPUTS / "empty.csv").status == 1
    assert cli("inspect", tmp_path).status == cli("inspect", tmp_path / "absent.csv").status == 2


def test_for_a_person(cli, tmp_path):
    (tmp_path / "a.csv").write_text(GARMIN.replace("OAT", "[red]\x1b[2Jx"))
    out = cli("inspect", tmp_path).out
    assert all(words in out for words in ("N208AB", "E1 tgt", "fractions", "E1 torque", "[red]?[2Jx"))


@pytest.mark.parametrize(
    "content", [CLEAN, GARMIN, 't,EGT (F),ITT (F),"a""\\b",OAT 1 (C),OAT 2 (C)\n0,900,1400,1,5,6\n']
)
def test_a_written_map_changes_nothing(tmp_path, content):
    (log := tmp_path / "a.csv").write_text(content, "utf-8")
    before = inspect(log, write_map=tmp_path / "map.toml").files[0]
    assert before.channels
    assert inspect(log, map_file=tmp_path / "map.toml").files[0].channels == before.channels


def test_a_refused_log_is_mended_by_correcting_its_map(cli, tmp_path):
    log, mapped = tmp_path / "a.csv", tmp_path / "map.toml"
    log.write_text("Uhr,Ng,TGT\n0,90,932\n1,91,950\n")
    assert cli("inspect", log, "--write-map", mapped).status == 2
    corrected = mapped.read_text().replace('"Uhr" = "ignore"', '"Uhr" = "time"').replace('= "tgt"', '= "tgt (degF)"')
    mapped.write_text(corrected)
    assert channel(inspect(log, map_file=mapped).files[0], "tgt").max == 510
    assert "exists already" in cli("inspect", log, "--write-map", mapped).err
    assert mapped.read_text() == corrected


def test_inspect_needs_no_compiler():
    code = f"from turbotrend.api.inspect import *; import sys; inspect({str(INPUTS)!r}); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_real_avionics_logs(shared):
    avidyne, garmin = inspect(shared / "data/avionics").files
    assert (avidyne.flights, avidyne.duration_s) == (1, 6456)  # 23:35:06 to 01:22:42
    assert channel(avidyne, "oil_temp").max == pytest.approx((190 - 32) / 1.8)
    assert (garmin.flights, garmin.duration_s) == (2, 1010)  # its middle is cut out
    assert channel(garmin, "oil_temp").min == pytest.approx((117.97 - 32) / 1.8)


def test_real_dropouts(shared):
    oil = channel(inspect(shared / "data/dashlink").files[0], "oil_temp")
    assert (oil.dropouts, oil.count) == (20, 6540)
    assert oil.min > 20
