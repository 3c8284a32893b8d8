import io
import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from tests.app.flights import charts_of
from turbotrend.app.pages.signal_graph import signal_graph
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.paper import three_lags, unseen_input

SPEED = "<b>speed</b>, %"


@pytest.fixture
def identify(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["run.csv", "new.csv"]):
        pl.DataFrame({"fuel": unseen_input(seed), SPEED: three_lags(unseen_input(seed))}).write_csv(name)
    return lambda *more: cli("identify", "run.csv", "--input", "fuel", "--output", SPEED, "--save", "m.json", *more)


def test_identify_then_predict(identify, cli, tmp_path):
    run = identify("--json")
    assert (run.status, json.loads(run.out)["neurons"]) == (0, 3)
    assert not list(tmp_path.glob("*.html"))
    found = pl.read_csv(io.StringIO(cli("predict", "m.json", "new.csv").out))
    assert found.columns == [SPEED]
    assert found[SPEED].to_numpy() == pytest.approx(three_lags(unseen_input(1)), abs=1e-10)


def test_the_report_shows_names_as_text(identify, tmp_path):
    assert "m.report.html" in identify().out
    page = (tmp_path / "m.report.html").read_text(encoding="utf-8")
    assert "Fit to &lt;b&gt;speed" in page
    assert SPEED not in page
    assert "Virtual signals" in page


def test_a_bad_file_is_refused_and_a_copy_is_passed_over(identify):
    run = identify("run.csv", "absent.csv", "--json")
    assert [file["outcome"] for file in json.loads(run.out)["files"]] == ["accepted", "duplicate", "refused"]
    assert (run.status, "absent.csv" in run.err) == (1, True)


def test_a_table_given_as_the_model_is_named(identify, cli):
    run = cli("predict", "run.csv", "new.csv")
    assert (run.status, run.out) == (2, "")
    assert "run.csv can't be used: it is not a turbotrend plant model" in run.err


def test_the_picture_has_each_neuron_and_each_arc():
    weights = np.array([[0, 1.5, 0], [-2, 0.3, 0], [0, 1, 0]])
    picture = ElementTree.fromstring(signal_graph(MatrixNetwork.of(weights, list(Block), inputs=[2], outputs=[0])))
    assert [title.text for title in picture.findall("{*}path/{*}title")] == [
        "0 → 1: 1.5",
        "1 → 0: -2",
        "1 → 1: 0.3",
        "2 → 1: 1",
    ]
    assert len(picture.findall(".//{*}circle")) == 3


def test_every_axis_has_a_title_with_the_unit_that_the_table_gives(cli, tmp_path):
    rows = "".join(f"{u},{y}\n" for u, y in zip(unseen_input(0), three_lags(unseen_input(0)), strict=True))
    (tmp_path / "run.csv").write_text("fuel,speed\nkg/h,rpm\n" + rows)
    cli("identify", tmp_path / "run.csv", "--input", "fuel", "--output", "speed", "--save", tmp_path / "m.json")
    charts = charts_of((tmp_path / "m.report.html").read_text(encoding="utf-8")).values()
    titles = {chart["layout"]["yaxis"]["title"]["text"] for chart in charts}
    assert titles == {"speed (rpm)", "Error in speed (rpm)", "fuel (kg/h)", "Signal (no unit)"}
