import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.app.flights import LEARN, words_of, write_logs
from turbotrend.app.report.demo import simulated_logs


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_logs(tmp_path_factory.mktemp("logs") / "AC01")[0].parent


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_person_gets_the_answer_first_and_a_report(cli, logs):
    run = cli("analyze", logs, "--learn", LEARN)
    assert run.status == 0
    assert run.out.startswith("1 of 2 engines needs attention")
    assert "Likely cause: A drifting gas temperature sensor" in run.out
    assert "AC01/1: Unchanged since 2026-03-08." in run.out
    assert Path(run.out.splitlines()[-1].removeprefix("Report: ")).samefile("turbotrend-report/index.html")
    assert "Read as turboshafts" in run.err


def test_json_stands_alone_on_standard_output(cli, logs):
    Path("bad\x1b[2J.csv").touch()
    run = cli("analyze", logs, "bad\x1b[2J.csv", logs.parent, "--json", "--out", "made/here")
    assert run.status == 1
    assert [engine["id"] for engine in json.loads(run.out)["engines"]] == ["AC01/1", "AC01/2"]
    assert "Refused: bad?[2J.csv" in run.err
    assert Path("made/here/index.html").exists()


def test_json_alone_writes_nothing_and_loads_no_templates(logs):
    command = [sys.executable, "-X", "importtime", "-m", "turbotrend", "analyze", next(logs.iterdir()), "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"jinja2", "plotly", "fastapi", "turbotrend.app.report", "turbotrend.app.pages"}
    assert not any(Path().iterdir())


def test_a_duplicate_is_no_refusal(cli, logs):
    first = next(logs.iterdir())
    Path("copy.parquet").write_bytes(first.read_bytes())
    run = cli("analyze", first, "copy.parquet", "--aircraft", "A")
    assert (run.status, "1 accepted, 1 duplicate" in run.out) == (0, True)


@pytest.mark.parametrize(("path", "reason"), [("missing.csv", "none of the files"), (".", "no logs")])
def test_with_nothing_to_analyse_there_is_no_report(cli, path, reason):
    run = cli("analyze", path)
    assert (run.status, run.out, reason in run.err) == (2, "", True)
    assert not any(Path().iterdir())


def test_a_report_among_the_logs_is_not_taken_for_one(cli, logs):
    shutil.copy(next(logs.iterdir()), ".")
    assert [cli("analyze", ".").status for _ in range(2)] == [0, 0]


def test_a_users_page_is_not_overwritten(cli, logs):
    Path("index.html").write_text("mine")
    assert cli("analyze", logs, "--out", ".").status == 2
    assert Path("index.html").read_text() == "mine"


def test_the_demo_finds_the_faults_that_it_planted_and_keeps_its_logs(cli):
    first = cli("demo")
    assert first.status == 0
    assert re.match(
        r"4 of 12 engines need attention, 1 before the next flight; . more ha\w+ wear to plan for", first.out
    )
    planted = {"AC01/2": "gas generator turbine", "AC02/2": "Likely part", "AC03/2": "sensor", "AC04/1": "leak"}
    for engine, cause in planted.items():
        assert cause in first.out.partition(f"  {engine}\n")[2].splitlines()[1]
    mended = words_of(Path("turbotrend-demo/index_files/engine-ac01-1.html").read_text("utf-8"))
    assert "Earlier alerts An air leak" in mended
    assert "Open alert" not in mended
    assert "Wash Not recorded" in words_of(Path("turbotrend-demo/index_files/engine-ac02-1.html").read_text("utf-8"))

    written = {path: path.stat().st_mtime_ns for path in Path("turbotrend-demo/simulated-logs").rglob("*")}
    logs = simulated_logs(Path("turbotrend-demo"))
    assert {path: path.stat().st_mtime_ns for path in logs.rglob("*")} == written
    assert "Simulated fleet" in Path("turbotrend-demo/index.html").read_text("utf-8")


def test_the_demo_leaves_other_logs_alone(cli):
    Path("simulated-logs").mkdir()
    assert cli("demo", "--out", ".").status == 2
    assert [path.name for path in Path().rglob("*")] == ["simulated-logs"]
