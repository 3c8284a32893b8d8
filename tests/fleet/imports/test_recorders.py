from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from tests.fleet.small import FAULT, FAULTY, FLIGHTS, LEARN, findings, flights
from tests.fleet.small import write as write_plain
from tests.ingest.sheets.daily import edited, sheet
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import restore
from turbotrend.api.simulate import table_of
from turbotrend.core.errors import InputError

PROBES = {flights(1)[0].sources["tgt", engine].header: f"Probe {letter}" for engine, letter in ((1, "A"), (2, "B"))}
RIGHT = {"columns": {"Probe A": "E1 tgt (°C)", "Probe B": "E2 tgt (°C)"}}
SWAPPED = {"columns": {"Probe A": "E2 tgt (°C)", "Probe B": "E1 tgt (°C)"}}


def write(folder, logs):
    folder.mkdir(parents=True)
    for log in logs:
        table_of(log).rename(PROBES).write_parquet(folder / f"{log.name}.parquet")
    return folder


def test_a_look_stores_nothing_and_shows_like_files_once(empty, tmp_path):
    folder = write(tmp_path / "AC01", flights(1)[:3])
    look = empty.look(folder)
    ((group,), (recorder,)) = look.groups, look.recorders
    assert (group.aircraft, len(group.logs), group.is_new, recorder.files) == ("AC01", 3, True, 3)
    assert [column.header for column in recorder.columns if not column.is_read] == ["Probe A", "Probe B"]
    (answered,) = empty.look(folder, answers={recorder.key: RIGHT}).recorders
    probe = next(column for column in answered.columns if column.header == "Probe B")
    assert (probe.meaning, probe.engine, probe.unit, probe.is_read) == ("tgt", 2, "°C", True)
    assert all(probe.low <= float(cell) <= probe.high for cell in probe.cells) and probe.cells
    assert (empty.logs(), empty.recorders(), empty.imports()) == ([], [], [])


def test_a_look_sets_the_files_against_the_stored_flights(empty, tmp_path):
    first, second, third = (table_of(log) for log in flights(1)[:3])
    empty.add([first, second], aircraft="AC01")
    hot = [name for name in third.columns if "tgt" in name]
    first.write_csv(tmp_path / "copy.csv")
    table_of(flights(2)[0]).head(600).with_columns(second["time"].head(600)).write_csv(tmp_path / "other.csv")
    third.with_columns(pl.col(hot) * 1.8 + 32).write_csv(tmp_path / "fahrenheit.csv")
    files = sorted(tmp_path.glob("*.csv"))
    look = empty.look(files, aircraft="AC01")
    assert [(file.path[-8:], file.outcome) for file in look.others] == [("copy.csv", "duplicate")]
    assert "same time as 1 of them" in look.groups[0].doubt
    assert ["would match them in" in problem.reason for problem in look.recorders[0].problems] == [True]
    assert [file.outcome for file in empty.add(files, aircraft="AC01").files] == ["duplicate", "refused", "refused"]


def test_changed_answers_read_the_stored_logs_again(empty, logs, tmp_path):
    folder = write(tmp_path / "AC01", flights(1, FAULT)[:FLIGHTS])
    (recorder,) = empty.look(folder).recorders
    empty.add(folder, learn=LEARN, answers={recorder.key: SWAPPED})
    wanted = findings(analyze(logs / "AC01", learn=LEARN).engines)
    assert findings(empty.status().engines) != wanted
    last = empty.logs()[0]
    empty.remove_log(last.id, by="planner", why="a slip")
    notes = empty.set_answers(empty.recorders()[0].id, RIGHT, by="planner")
    assert notes[0] == "AC01: 13 stored logs were read again."
    empty.let_back(last.id, by="planner", why="a slip")
    assert findings(empty.status().engines) == wanted
    assert {file.outcome for file in empty.add(folder).files} == {"duplicate"}


def test_logs_whose_gps_had_rolled_over_are_moved_on_when_true_dates_come(empty, logs, tmp_path):
    flown = flights(1, FAULT)[:FLIGHTS]
    rolled = [replace(log, start=log.start - timedelta(weeks=1024)) for log in flown[FAULTY:]]
    empty.add(write_plain(tmp_path, rolled), learn=LEARN)
    added = empty.add(write_plain(tmp_path, flown[:FAULTY]))
    assert [case.engine for case in added.raised] == ["AC01/2"]
    assert "1,024 weeks" in " ".join(added.notes)
    assert findings(empty.status().engines) == findings(analyze(logs / "AC01", learn=LEARN).engines)


def test_answers_serve_their_own_header_only_and_are_in_a_backup(empty, tmp_path):
    first = write(tmp_path / "day 1/AC01", flights(1)[:1])
    added = empty.add(first, answers={empty.look(first).recorders[0].key: RIGHT})
    empty.backup(tmp_path / "backup.zip")
    other = table_of(flights(2)[0]).rename(PROBES).with_columns(pl.lit(1).alias("Spare"))
    with restore(tmp_path / "backup.zip", tmp_path / "restored") as fleet:
        fleet.add(write(tmp_path / "day 2/AC01", flights(1)[1:2]))
        fleet.add(other, aircraft="AC02")
        assert ["tgt" in fleet.flight(*flight).measured for flight in (("AC01/1", 1), ("AC02/1", 0))] == [True, False]
        assert fleet.outcomes(added.id).files[0].aircraft == ["AC01"]


def test_answers_that_would_lose_a_stored_log_change_nothing(empty, tmp_path):
    empty.add(write(tmp_path / "AC01", flights(1)[:2]))
    (recorder,) = empty.recorders()
    with pytest.raises(InputError, match=r"nothing was changed.*and 1 more"):
        empty.set_answers(recorder.id, {"columns": {"Probe A": "E1 tgt", "Probe B": "E1 tgt"}}, by="planner")
    assert (empty.recorders(), [log.removed for log in empty.logs()]) == ([recorder], [None, None])


def test_columns_with_one_header_are_told_apart_and_the_date_order_is_asked_for(empty, tmp_path):
    rows = "".join(
        f"03/04/2026 10:00:{second:02},{90 + second % 3},{700 + second},{750 + second}\n" for second in range(40)
    )
    (path := tmp_path / "G-ABCD.csv").write_text("Time,E1 Ng (%),ITT (C),ITT (C)\n" + rows)
    (recorder,) = empty.look(path).recorders
    answers = {"columns": {column.column: f"E{engine} tgt" for engine, column in enumerate(recorder.columns[2:], 1)}}
    assert empty.look(path, answers={recorder.key: answers}).recorders[0].asks_date_order
    look = empty.look(path, answers={recorder.key: answers | {"dates": "month-first"}})
    assert [(column.engine, column.low) for column in look.recorders[0].columns[2:]] == [(1, 700), (2, 750)]
    assert look.groups[0].first.month == 3


def test_a_look_at_a_mixed_sheet_is_of_all_its_aircraft(empty, tmp_path):
    single = edited(sheet(4), 1, "OAT (C)", 170.0).with_columns(Engine=1)
    other = sheet(6, "C-FPTA").rename({"Torque (%)": "Torque (psi)"}).with_columns(Engine=1)
    pl.concat([single, other], how="diagonal").write_csv(tmp_path / "checks.csv")
    preview = empty.look(tmp_path / "checks.csv")
    (recorder,) = preview.recorders
    assert all(each.is_read and each.engine is None for each in recorder.columns)  # or an answer would fix the engine
    assert "1 in 'OAT (C)'" in " ".join(recorder.notes)
    assert [(group.last - group.first).days for group in preview.groups] == [5, 3]
