import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from turbotrend.api.analyze import analyze
from turbotrend.core.errors import InputError


def cruise(days, hot_from=999):
    """One engine's daily readings."""
    rng = np.random.default_rng(1)
    ng, oat, noise = rng.uniform(92, 96, 40), rng.uniform(5, 20, 40), rng.normal(0, 1.5, 40)
    tgt = 700 + 12 * (ng - 94) + 1.5 * oat + noise + 35 * (np.arange(40) >= hot_from)
    time = [datetime(2026, 3, 1, 9) + timedelta(days=day) for day in range(40)]
    return pl.DataFrame({"time": time, "ng 1": ng.round(1), "tgt 1": tgt.round(), "oat": oat.round()}).head(days)


def test_typed_one_at_a_time_they_give_what_their_table_gives(empty):
    table = cruise(37, hot_from=33)
    for row in table.iter_rows(named=True):
        empty.add_reading("H1", row.pop("time"), row | {"oil_temp 1": " "}, by="me")
    (typed,), (whole,) = empty.status().engines, analyze(table).engines
    assert [alert.raised.time for alert in typed.alerts] == [alert.raised.time for alert in whole.alerts] != []
    np.testing.assert_allclose(typed.trends["tgt"].deviation, whole.trends["tgt"].deviation)


def test_units_and_a_decimal_comma_are_understood(empty):
    empty.add_reading("H1", "2026-03-01", {"ng1": "95,5", "ITT 1 (°F)": "1400", "oat": "−4"}, by="me")
    measured = empty.flight("H1/1", 0).measured
    assert [measured[name][0] for name in ("ng", "tgt", "oat")] == pytest.approx([95.5, 760, -4])


def test_two_aircraft_may_read_alike_but_one_reading_counts_once(empty):
    found = [empty.add_reading(name, "2026-03-01", {"ng 1": 95, "tgt 1": 760}, by="me") for name in "ABA"]
    assert [added.files[0].outcome for added in found] == ["accepted", "accepted", "duplicate"]
    assert (
        "another check that day" in empty.add_reading("A", "2026-03-01", {"ng 1": 95, "tgt 1": 670}, by="me").notes[0]
    )
    empty.add_reading("A", "2026-03-02 10:20", {"ng 1": 95, "tgt 1": 760}, by="me")
    with pytest.raises(InputError, match="reading 4 has other values"):
        empty.add_reading("A", "2026-03-02 10:20", {"ng 1": 95, "tgt 1": 670}, by="me")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tgt 1": "7600"}, "can't be"),
        ({"tgt 1": "76O"}, "not a number"),
        ({"tgt 1": "nan"}, "not a number"),
        ({"tgt 1 (°F)": "1,400"}, "could be 1400 or 1.400"),
        ({"tgt 1": 760, "tourqe 1": 60}, "'tourqe 1' is not understood"),
        ({"ng 1": ""}, "no values"),
    ],
)
def test_a_slip_is_refused(empty, values, message):
    with pytest.raises(InputError, match=message):
        empty.add_reading("H1", "2026-03-01", {"ng 1": 95} | values, by="me")
    assert empty.logs() == []


def test_a_value_must_name_its_engine_where_the_aircraft_has_several(empty):
    empty.add_reading("Twin", "2026-03-01", {"ng 1": 95, "tgt 1": 760, "ng 2": 94, "tgt 2": 750}, by="me")
    with pytest.raises(InputError, match="say which 'ng' is of"):
        empty.add_reading("twin", "2026-03-02", {"ng": 94, "tgt": 790, "oat": 12}, by="me")
    for day in ("2026-03-01", "2026-03-02"):
        assert empty.add_reading("Single", day, {"ng": 94, "tgt": 790}, by="me").files[0].outcome == "accepted"


def test_a_spreadsheet_that_grows_is_added_again_and_so_is_one_that_was_edited(empty):
    def add(table):
        return empty.add(table, aircraft="H1").files[0].outcome, len(empty.engine("H1/1").engine.flights)

    assert [add(cruise(days)) for days in (5, 6, 20, 22, 7)] == [
        *(("accepted", days) for days in (5, 6, 20, 22)),
        ("duplicate", 22),
    ]
    assert add(cruise(30, hot_from=19)) == ("accepted", 30)


def test_a_spreadsheet_that_grows_keeps_its_baseline_and_its_alerts_reviews(empty):
    (case,) = empty.add(cruise(36, hot_from=33), aircraft="H1").raised
    empty.review(case.id, "acknowledged", by="me")
    added = empty.add(cruise(38, hot_from=33), aircraft="H1")
    assert (added.notes, added.raised, empty.events()) == (["frame 2: 2 new readings."], [], [])
    assert [(each.id, each.state) for each in empty.cases()] == [(case.id, "acknowledged")]


def test_a_reading_with_only_a_date_is_named_with_no_hour(empty):
    for when in "2026-03-01", "2026-03-02 10:20":
        empty.add_reading("H1", when, {"ng 1": 95, "tgt 1": 760}, by="me")
    assert sorted(log.name for log in empty.logs()) == ["2026-03-01 typed by me", "2026-03-02 10:20 typed by me"]


def test_a_note_on_an_alert_of_dated_readings_has_no_hour(empty):
    for row in cruise(40, hot_from=33).iter_rows(named=True):
        empty.add_reading("H1", f"{row.pop('time') - timedelta(days=20):%Y-%m-%d}", row, by="me")
    (case,) = empty.cases()
    empty.remove_log(next(log.id for log in empty.logs() if log.name == case.alert.raised.log), by="me", why="a slip")
    (note,) = empty.case(case.id).notes
    assert re.search(r"it is raised at 2026-03-\d\d, not 2026-03-\d\d[.;]", note.text)
