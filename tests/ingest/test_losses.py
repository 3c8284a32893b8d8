"""Whatever is done to a log, its values are the clean log's, or the user is told what was lost."""

import json
import os
import random

import numpy as np
import pytest

from tests.ingest.samples import text
from tests.ingest.twin import COLUMNS, LENGTH, START, TGT, VALUES, assert_is_whole, parse, table, with_cells
from turbotrend.core.errors import InputError
from turbotrend.ingest.losses import Loss, LossKind, sentences_for_files
from turbotrend.ingest.parsing.cells import parse_cell

RUNS = int(os.environ.get("FUZZ_RUNS", "150"))
OF_ROWS = (LossKind.DROPPED_ROWS, LossKind.MENDED_ROWS)


def some_rows(rows, rng):
    """One, a few, all from some row on or up to it, or all."""
    first, end = rng.randrange(1, len(rows)), len(rows)
    spans = [(first, first + 1), (first, first + 7), (first, end), (1, first + 1), (1, end), (end - 2, end), (1, 3)]
    return rows[slice(*rng.choice(spans))]


def spoil_cells(rows, rng):
    place = rng.choice([rows[0].index(header) for header in COLUMNS])
    form = rng.choice(["{}*", "!{}", ">{}", "{} HI", "{}x", "O{}", "ERR", "****", "-9999", "65535", "1e38"])
    for row in some_rows(rows, rng):
        row[place] = form.format(row[place])


def spoil_stamps(rows, rng):
    date = rng.choice(["2036-03-17", "2006-08-01", "2026-03-18", "2025-03-17", "1970-01-01", "2026-13-45", "none"])
    for row in some_rows(rows, rng)[:12]:
        row[0] = date + row[0][10:]


def add_a_cell(rows, rng):
    place, cell = rng.randrange(1, len(rows[0]) + 1), rng.choice(["48", "0", "", "ok", "3000"])
    for row in some_rows(rows, rng):
        row.insert(place, cell)


def take_a_cell(rows, rng):
    place = rng.randrange(1, len(rows[0]))
    for row in some_rows(rows, rng):
        del row[place]


def cut_rows(rows, rng):
    for row in some_rows(rows, rng)[:3]:
        del row[rng.randrange(2, 8) :]


def repeat_rows(rows, rng):
    rows += some_rows(rows, rng)


def freeze(rows, rng):
    first = rng.randrange(40, LENGTH - 30)
    for row in rows[first : first + rng.choice([30, 100])]:
        row[1:] = rows[first][1:]


def rename(rows, rng):
    place = rng.choice([rows[0].index(header) for header in COLUMNS])
    rows[0][place] = rng.choice(["Drehmoment", "E1 Fühler (%)", "", "x" + rows[0][place], "AIN 7 (V)"])


def add_a_name(rows, rng):
    rows[0].insert(rng.randrange(1, len(rows[0]) + 1), "Spare")


def take_a_name(rows, rng):
    del rows[0][rng.randrange(1, len(rows[0]))]


HARMS = [
    spoil_cells,
    spoil_stamps,
    add_a_cell,
    take_a_cell,
    cut_rows,
    repeat_rows,
    freeze,
    rename,
    add_a_name,
    take_a_name,
]


def harmed(seed):
    """Some logs have a column that is not read, and some an empty last one, which hides a row's true width."""
    rng, rows = random.Random(seed), table()
    for name, cell, place in [("Batt (V)", "27.5", 1), ("Note", "", 99)]:
        if rng.random() < 0.5:
            for row in rows:
                row.insert(place, name if row is rows[0] else cell)
    harm = HARMS[seed % len(HARMS)]
    harm(rows, rng)
    return harm, rows, rng.choice(",;\t|")


def test_values_are_the_clean_logs_or_the_loss_is_told():
    read = 0
    for seed in range(RUNS):
        harm, rows, separator = harmed(seed)
        try:
            parsed = parse(rows, separator)
        except InputError:
            continue
        read += 1
        log, case = parsed.log, f"seed {seed}, {harm.__name__}"
        kept = np.round((log.start - START).total_seconds() + log.seconds).astype(int)
        assert 0 <= kept[0] <= kept[-1] < LENGTH, case
        of_rows = any(loss.kind in OF_ROWS for loss in parsed.losses)
        assert len(set(kept)) == LENGTH or of_rows, case
        told = {loss.column for loss in parsed.losses} - {"Batt (V)"}
        for header, (signal, _) in COLUMNS.items():
            values = log.values.get(signal, np.full(len(kept), np.nan))
            is_missing, is_wrong = np.isnan(values), np.abs(values - VALUES[signal][kept]) > 1e-6
            assert is_wrong.sum() <= (8 if harm is freeze else 0), case  # a freeze takes a few rows to show
            assert not is_missing.any() or of_rows or header in told or (header not in rows[0] and told), case
    assert read > RUNS / 2


@pytest.mark.parametrize("separator", ",;\t")
def test_a_clean_log_has_no_losses(separator):
    for rows in (table(), [[*row, ""] for row in table()], [table()[0], *([*row, ""] for row in table()[1:])]):
        parsed = parse(rows, separator)
        assert_is_whole(parsed.log)
        assert parsed.losses == []


@pytest.mark.parametrize(
    "cell",
    [
        "1030*",
        "*1030",
        "1030 !",
        "1030,0*",
        "1 030*",
        "1030 °C*",
        "1030 HI",
        "1030E",
        "1030 (E)",
        "1030 O/T",
        "≥1030",
        "1030#",
        "1030 (HI)",
        "1030↑",
        "1030 EXCEED",
    ],
)
def test_a_flagged_cell_is_its_number(cell):
    rows = with_cells("E1 tgt (degC)", {100: cell, 101: cell})
    parsed = parse([[each.replace(".", ",") for each in row] for row in rows], ";")
    assert parsed.log.values[TGT][100:102].tolist() == [1030, 1030]
    assert [(loss.kind, loss.count, loss.example) for loss in parsed.losses] == [(LossKind.MENDED_CELLS, 2, cell)]


def test_a_cell_past_its_gauges_range_is_past_that_number():
    values = parse(with_cells("E1 tgt (degC)", {0: ">999", 1: "999+", 2: "<100"})).log.values[TGT]
    assert values[:3] == pytest.approx([999, 999, 100]) and min(values[:2]) > 999 and values[2] < 100


@pytest.mark.parametrize(
    ("header", "word"), [("E1 tgt (degC)", 1023), ("E1 ng (%)", 127.875), ("E1 ng (%)", 127.9), ("E1 ng (%)", 127.99)]
)
@pytest.mark.parametrize("places", [[100, 101, 150], [0, 1], [LENGTH - 1], range(50, LENGTH, 2)])
def test_a_word_of_all_ones_is_a_dropout(header, word, places):
    parsed = parse(with_cells(header, dict.fromkeys(places, word)))
    assert np.flatnonzero(np.isnan(parsed.log.values[COLUMNS[header][0]])).tolist() == list(places)
    assert [(loss.column, loss.count) for loss in parsed.losses] == [(header, len(places))]


@pytest.mark.parametrize("climb", [[880, 940, 990], [850, 930], []])
def test_a_gauge_that_is_driven_to_its_stop_is_believed(climb):
    peak = 1023 if climb else 1020
    cells = dict(enumerate([*climb, peak, peak, peak], start=200))
    assert np.count_nonzero(parse(with_cells("E1 tgt (degC)", cells)).log.values[TGT] == peak) == 3


def test_a_typed_reading_of_all_ones_is_believed():
    rows = [
        ["Date", "Ng (%)", "TGT (C)"],
        *([f"2026-03-{day}", 95, 1023 if day == 15 else 800] for day in range(11, 19)),
    ]
    assert parse(rows).log.values[TGT][4] == 1023


def test_losses_are_said_once_for_many_files_and_the_gravest_first():
    mended, unread = Loss(LossKind.MENDED_ROWS, "Sorted"), Loss(LossKind.UNREAD_CELLS, "Unread", "TGT", 600, "1O30")
    said = sentences_for_files({"a.csv": [mended], "b.csv": [unread], "c.csv": [unread], "d.csv": []})
    assert said == ["Unread: 1,200 in 'TGT', such as '1O30' (2 files, from b.csv).", "Sorted (a.csv)."]


def test_losses_reach_the_terminal_the_json_and_the_report(cli, save, tmp_path):
    path = save(text(with_cells("E1 tgt (degC)", dict.fromkeys(range(100, 131), "1O30"))))
    run = cli("analyze", path, "--json", "--out", tmp_path / "report")
    (loss,) = json.loads(run.out)["files"][0]["losses"]
    assert (loss["kind"], loss["column"], loss["count"]) == ("unread_cells", "E1 tgt (degC)", 31)
    assert run.err.count("31 in 'E1 tgt (degC)', such as '1O30'") == 1
    assert "1O30" in (tmp_path / "report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("cell", ["E12", "1.030E", "1.03e+"])
def test_an_error_code_or_a_cut_exponent_is_no_flagged_number(cell):
    assert parse_cell(cell).unreadable
