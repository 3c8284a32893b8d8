"""Results as frames, text, HTML and plots. Most are those of the example notebook, which is run once."""

import ast
import json
import pickle
import sys
import tempfile
from dataclasses import asdict, fields, is_dataclass
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import turbotrend
from turbotrend import InputError
from turbotrend.app.terminal import plain
from turbotrend.core.results import PlottedResult, ResultTable, Tabular

NOTEBOOK = json.loads((Path(__file__).parents[3] / "examples/tour.ipynb").read_text(encoding="utf-8"))
CELLS = [cell for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code"]
AWKWARD = "<img src=x onerror=alert(1)> R&D"


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """The notebook's variables; and under "shown", the value of each cell."""
    names = {"shown": []}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("tour")))
        for cell in CELLS:
            *statements, last = ast.parse("".join(cell["source"])).body
            exec(compile(ast.Module(statements, []), "cell", "exec"), names)
            names["shown"].append(eval(ast.unparse(last), names))
    return names


def within(value):
    """Every result and table that can be reached from this one."""
    if isinstance(value, Tabular):
        yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from within(part)


def test_the_notebook_runs_and_finds_what_was_simulated(tour):
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CELLS)
    assert all(shown._repr_html_() for shown in tour["shown"])
    alerts = tour["analysis"].alerts.to_pandas()
    assert dict(zip(alerts.engine, alerts.cause, strict=True)) == {
        engine: fault.cause for engine, fault in tour["fleet"].faults.items()
    }
    assert abs(tour["trends"].to_pandas().onset_time[0] - datetime(2026, 9, 1)).days < 21


def test_every_result_and_table_gives_frames_prints_briefly_and_plots(tour):
    analysis, logs = tour["analysis"], sorted(tour["fleet"].logs.glob("AC01/*"))[:2]
    others = [turbotrend.flights(logs), turbotrend.states(logs), turbotrend.inspect(logs), turbotrend.analyze([])]
    reached = within([*tour["shown"], *others, analysis.alerts, *analysis.traces.values()])
    kinds = {(type(each), each.kind if isinstance(each, list) else None): each for each in reversed([*reached])}
    assert len(kinds) > 20
    for each in kinds.values():
        frame = each.to_pandas()
        assert list(frame) == each.to_polars().columns != []
        assert not isinstance(each, list) or len(frame) == len(each)
        assert len(repr(each)) < 2500
        assert not isinstance(each, PlottedResult) or each.plot().data


def test_tables_are_still_lists_and_their_json_is_the_same(tour):
    worst = tour["worst"]
    assert worst.alerts == list(worst.alerts) and isinstance(worst.alerts, list)
    assert plain(worst.alerts) == [plain(alert) for alert in worst.alerts]
    assert asdict(worst.alerts[0])["causes"][0] == vars(worst.alerts[0].causes[0])
    assert pickle.loads(pickle.dumps(worst.flights))[2:5].to_polars().equals(worst.flights.to_polars()[2:5])


def test_frames_have_dates_and_the_results_own_values(tour):
    worst, alert = tour["worst"], tour["worst"].alerts[0]
    row = worst.alerts.to_pandas().iloc[0]
    assert (row.engine, row.raised, row.onset_log) == (worst.id, alert.raised.time, alert.onset.log)
    assert pd.isna(row.ended) and row.probability == alert.causes[0].probability

    trend = worst.trends["tgt"].to_pandas()
    logs = sorted(tour["fleet"].logs.glob(f"{worst.aircraft}/*"))
    assert list(trend.time.dt.strftime("%Y%m%d_%H%M")) == [log.stem for log in logs]
    np.testing.assert_array_equal(trend.deviation, worst.trends["tgt"].deviation)
    assert worst.alerts[:0].to_pandas().raised.dtype.kind == "M"


def test_alarms_are_dated_as_the_table_was(tour):
    series = tour["vibration"]
    row = tour["trends"].alarms[0].index
    zoned = series.tz_localize("Asia/Tokyo")
    assert str(turbotrend.trend(zoned, learn=180).to_pandas().time[0]) == str(zoned.index[row])
    typed = series.set_axis(series.index.strftime("%d.%m.%Y"))
    assert turbotrend.trend(typed, learn=180).columns[0].episodes.to_polars()["first_time"][0] == series.index[row]


def test_names_stay_text_and_no_script_is_fetched(tour):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag != "img" and "src" not in dict(attributes)

    trends = turbotrend.trend(tour["vibration"].rename(AWKWARD), learn=180)
    for result in (trends, trends.alarms, turbotrend.analyze(AWKWARD)):
        Tags().feed(html := result._repr_html_())
        assert "&lt;img src=x onerror=alert(1)&gt; R&amp;D" in html
    figure = trends.plot()
    assert "<img" not in json.dumps(figure.layout.to_plotly_json())
    Tags().feed(figure._repr_html_())


def test_what_was_refused_or_not_checked_is_printed(tour):
    assert "Refused: frame 1: no engine channel" in str(turbotrend.analyze(pd.DataFrame({"a": [1]})))
    assert "Not checked. All engines: Limits" in str(tour["analysis"])
    assert str(tour["analysis"]).splitlines()[0] == "2 of 4 engines need attention"


def test_plots_draw_what_is_named(tour):
    analysis = tour["analysis"]
    dots = next(trace for trace in analysis.engine("AC02/1").plot("p3").data if trace.meta == "flights")
    np.testing.assert_allclose(np.array(dots.y, float), analysis.engine("AC02/1").trends["p3"].deviation, rtol=1e-6)
    with pytest.raises(InputError, match="did you mean 'tgt'"):
        analysis.engines[0].plot("egt")
    with pytest.raises(InputError, match="unknown engine 'AC09/1'"):
        analysis.plot("AC09/1")


def test_flights_are_drawn_by_channel_or_by_column():
    sheet = pd.DataFrame({"Ng (%)": [96.4, 96.1], "TOT (°C)": [655, 651], "OAT (°C)": 15, "Oil temp (°C)": [80, 82]})
    sheet.index = pd.to_datetime(["2026-03-14", "2026-03-15"])
    rows = turbotrend.flights(sheet)
    for name, drawn in {"oil_temp": [80, 82], "cruise_ng": [96.4, 96.1], "tgt": [655, 651]}.items():
        (dots,) = rows.plot(name).data
        assert list(dots.y) == pytest.approx(drawn)
    with pytest.raises(InputError, match="no flight or reading was found"):
        turbotrend.flights(sheet[:0]).plot()


def test_a_plant_from_arrays():
    fuel, speed = np.repeat([0.0, 1.0, 0.4, 1.5], 20), [0.0]
    for step in fuel:
        speed.append(0.9 * speed[-1] + 0.3 * step)
    plant = turbotrend.identify(np.column_stack([fuel, speed[1:]]), 0, 1, neurons=1, tanh_neurons=0)
    times = pd.date_range("2026-01-01", periods=len(fuel), freq="s")
    run = turbotrend.predict(plant.model, pd.Series(fuel, times)[::-1])
    np.testing.assert_allclose(run.to_pandas().set_index("time")["1"][times], speed[1:], atol=1e-9)
    assert [len(plant.plot().data), len(run.plot().data)] == [3, 1]


def test_a_forecast_from_frames_that_are_indexed_by_unit_and_cycle():
    def unit(name, life, seen):
        return pd.DataFrame({"unit": name, "cycle": range(1, seen + 1), "egt": 30 * np.arange(1, seen + 1) / life})

    history = pd.concat(unit(life, life, life) for life in range(40, 60, 2)).set_index(["unit", "cycle"])
    found = turbotrend.forecast(pd.concat([unit("new", 51, 20), unit("old", 51, 40)]), history)
    assert list(found.to_pandas().remaining) == pytest.approx([31, 11], abs=3)
    assert str(found).index("\nold") < str(found).index("\nnew")
    assert found.plot().data[0].x == ("old", "new")


def test_a_store_takes_frames_and_gives_tables(tmp_path):
    sheet = pd.DataFrame({"tail": "G-ABCD", "Ng (%)": [96.4, 96.1], "TOT (°C)": [655, 651]})
    sheet.index = pd.to_datetime(["2026-03-14 09:00", "2026-03-15 09:00"])
    wash = pd.DataFrame({"date": sheet.index[:1], "aircraft": "G-ABCD", "event": "wash"})
    with turbotrend.Fleet(tmp_path, create=True) as fleet:
        assert str(fleet.add(sheet, events=wash)).startswith("1 file accepted")
        readings = fleet.readings().to_pandas()
        assert (list(readings.time), list(readings["TOT (°C)"])) == (list(sheet.index), [655, 651])
        assert fleet.reading(readings.id[1]).time == sheet.index[1]  # by numpy's integer
        assert list(fleet.events().to_pandas().kind) == ["wash"]
        assert list(fleet.ranked().to_pandas().id) == ["G-ABCD/1"]
        assert "raised" in fleet.cases().to_pandas()


def test_only_to_pandas_needs_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    files = turbotrend.inspect(np.array([(0, 95), (1, 96)], [("time", int), ("Ng (%)", int)])).files
    assert isinstance(files, ResultTable) and files.to_polars()["rows"][0] == 2
    with pytest.raises(InputError, match=r"turbotrend\[pandas\]"):
        files.to_pandas()
