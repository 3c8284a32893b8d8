"""What the reader could not use is never passed off as normal, nor blamed on a sensor."""

from dataclasses import replace

import numpy as np
import pytest

from tests.ingest.samples import text
from tests.ingest.twin import LENGTH, parse, table
from tests.monitor.aircraft import LEARN, alerts_of, engines, fly, only, rows, run
from turbotrend.api.analyze import analyze
from turbotrend.core.channels import Signal
from turbotrend.core.log import UnreadColumn

TORQUE, RENAMED = Signal("torque", 1), UnreadColumn("E1 Drehmoment (%)", 1, True)


def without_torque(logs, **fields):
    return [replace(only(log, lambda signal: signal != TORQUE), **fields) for log in logs]


def test_an_engine_with_an_unread_column_says_so():
    first, second = engines(without_torque(fly(), unread=(RENAMED,)))
    assert (first.status, second.status) == ("normal", "normal")
    assert ["was read" in engine.headline for engine in (first, second)] == [True, False]
    assert "Drehmoment" in first.not_checked[0]


@pytest.mark.parametrize("column", [RENAMED, UnreadColumn("AIN7", None, False)])
def test_a_watched_column_that_is_now_unread_is_a_question(column):
    first, second = engines(fly()[: LEARN + 2] + without_torque(fly()[LEARN + 2 :], unread=(column,)))
    assert (first.status, second.status, first.alerts) == ("unchecked", "normal", [])
    assert "torque: has the header changed?" in first.headline and column.header in first.not_checked[0]


def test_an_empty_column_is_its_sensors_fault_whatever_else_is_unread():
    monitor = run(fly()[: LEARN + 2] + without_torque(fly()[LEARN + 2 :], unread=(RENAMED,), blank=(TORQUE,)))
    assert [(alert.kind, alert.channels) for alert in alerts_of(monitor)] == [("sensor", ["torque"])]


@pytest.mark.parametrize("seconds", [200, 100_000])
def test_a_log_that_is_frozen_from_its_first_row_has_no_stuck_sensor(seconds):
    logs = list(fly())
    log = logs[LEARN + 2]
    held = {signal: np.where(log.seconds < seconds, values[900], values) for signal, values in log.values.items()}
    logs[LEARN + 2] = replace(log, values=held)
    assert alerts_of(run(logs)) == []


@pytest.mark.parametrize("step", [1, 10])
@pytest.mark.parametrize("coarse", [False, True])
def test_a_frozen_log_is_no_checked_flight(step, coarse):
    logs = [rows(log, slice(None, None, step)) for log in fly()]
    if coarse:  # such sensors often stand still
        logs = [only(log, lambda signal: signal.channel in ("ng", "tgt", "oat", "pressure_altitude")) for log in logs]
        logs = [replace(log, values={s: v.round(-(s.channel == "tgt")) for s, v in log.values.items()}) for log in logs]
    logs[-5:] = [
        replace(log, values={s: np.full_like(v, v[900 // step]) for s, v in log.values.items()}) for log in logs[-5:]
    ]
    for engine in engines(logs):
        assert (engine.status, engine.alerts) == ("unchecked", [])
        assert "There was nothing to check in its last 5 flights." in engine.not_checked


def test_the_reader_tells_an_empty_column_from_an_unread_one():
    rows = [[*row[:3], "", *row[4:]] for row in table()]
    rows[0][3], rows[0][6] = "E1 torque (%)", "E2 Drehmoment (%)"
    log = parse(rows).log
    assert (log.blank, log.unread) == ((TORQUE,), (UnreadColumn("E2 Drehmoment (%)", 2, True),))


@pytest.mark.parametrize(("width", "on", "off"), [(4, "1", "0"), (7, "CHIP", "ok")])
def test_a_chip_light_with_no_engine_number_counts_for_every_engine(tmp_path, width, on, off):
    lights = ["Chip", *np.where(np.arange(LENGTH) == 100, on, off)]
    (tmp_path / "a.csv").write_text(text([*row[:width], light] for row, light in zip(table(), lights, strict=True)))
    found = analyze(tmp_path / "a.csv").engines
    assert [engine.status for engine in found] == ["immediate"] * (width // 3)
    assert all(bool(engine.alerts[0].caveats) == (len(found) > 1) for engine in found)
