"""What recorders and their software really write: odd widths, clocks, names and formats."""

import io
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
import xlsxwriter
from scipy.io import savemat

from tests.ingest.samples import read_log, text
from tests.ingest.twin import (
    LENGTH,
    MOMENTS,
    NG,
    START,
    TGT,
    VALUES,
    assert_is_whole,
    parse,
    table,
    with_cells,
    with_times,
)
from turbotrend.api.inspect import inspect
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.losses import LossKind
from turbotrend.ingest.options import Options
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import find_files
from turbotrend.ingest.time.future import last_believable


def columns(**named):
    return [["t", *named], *([n, *row] for n, row in enumerate(zip(*named.values(), strict=True)))]


def workbook(path, rows, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


# Widths


@pytest.mark.parametrize("changed", [slice(1, None), slice(150, None), slice(1, 200)], ids=["all", "later", "earlier"])
@pytest.mark.parametrize("cells", [["27.5", "48"], []], ids=["one more", "one fewer"])
def test_rows_whose_values_are_under_other_names_are_refused(changed, cells):
    rows = [[row[0], "27.5", *row[1:], ""] for row in table()]
    rows[0][1], rows[0][-1] = "Batt (V)", "Note"
    for row in rows[changed]:
        row[1:2] = cells
    with pytest.raises(InputError, match=f"have {10 + len(cells)} cells under 11 names"):
        parse(rows, ";")


def test_a_wide_row_and_a_narrow_one_do_not_cancel():
    rows = [[*row, "1"] for row in table()]
    rows[0][-1] = "Event marker"
    rows[100].insert(1, "48")
    del rows[200][1]
    parsed = parse(rows)
    np.testing.assert_array_equal(parsed.log.values[TGT], np.delete(VALUES[TGT], [99, 199]))
    assert [loss.count for loss in parsed.losses if loss.kind is LossKind.DROPPED_ROWS] == [2]


def test_a_workbook_whose_header_lacks_a_name_is_refused(tmp_path):
    header, *rows = table()[:30]
    with pytest.raises(InputError, match="10 cells under 9 names"):
        read_log(workbook(tmp_path / "a.xlsx", [header, *([row[0], "27.5", *row[1:]] for row in rows)]))


def padded(rows):
    """As a spreadsheet saves them."""
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


@pytest.mark.parametrize("cells", [["27.5", "48"], ["27.5", ""], ["27.5", "1", "2"], []], ids=str)
def test_padding_does_not_hide_that_values_have_moved(cells):
    def with_moved(changed):
        rows = [[row[0], "27.5", *row[1:]] for row in table()]
        rows[0][1] = "Batt (V)"
        for row in rows[changed]:
            row[1:2] = cells
        return padded(rows)

    with pytest.raises(InputError, match=r"at row 100 of its data the values move|cells under"):
        parse(with_moved(slice(100, 140)))
    parsed, wanted = parse(with_moved(slice(100, 103))), VALUES[TGT].copy()
    wanted[99:102] = np.nan
    np.testing.assert_array_equal(parsed.log.values[TGT], wanted)
    assert [loss.count for loss in parsed.losses if loss.kind is LossKind.DROPPED_ROWS] == [3]


@pytest.mark.parametrize("unread", [[], ["Heading"], ["Heading", "Latitude"]], ids=len)
@pytest.mark.parametrize(("place", "cells"), [(7, ["48"]), (7, []), (8, ["48"])], ids=str)
def test_a_padded_row_whose_last_columns_alone_have_moved_is_left_out(unread, place, cells):
    header, *rows = table()
    rows = [header + unread, *(row + ["271", "63.2"][: len(unread)] for row in rows)]
    rows[100][place : place + 1] = [*cells, rows[100][place]] if cells else []
    log = parse(padded(rows)).log
    for signal, values in VALUES.items():
        np.testing.assert_array_equal(np.delete(log.values[signal], 99), np.delete(values, 99))
        assert np.isnan(log.values[signal][99])


def test_a_slow_channels_blanks_are_no_shift():
    rows = [[row[place] for place in (0, 1, 4, 2, 5)] for row in table()]  # the two gas temperatures come last
    for row in rows[2::2]:
        row[-1] = ""
    rows[101][-2] = "-9999"
    parsed = parse(rows)
    assert np.count_nonzero(np.isnan(parsed.log.values[TGT])) == 1


def test_a_spike_beside_a_blank_is_no_shift():
    rows = table()
    rows[100][7:] = ["48", ""]
    assert parse(rows).log.values[Signal("oat")][99] == 48


def test_a_workbook_whose_rows_all_lack_a_cell_is_refused(tmp_path):
    header, *rows = table()[:30]
    with pytest.raises(InputError, match="8 cells under 9 names"):
        read_log(workbook(tmp_path / "a.xlsx", [header, *([row[0], *row[2:]] for row in rows)]))


def test_engines_that_change_places_have_not_moved_columns():
    high, low = [95, 800, 90], [65, 500, 8]
    names = ["Ng 1", "Ng 2", "TGT 1 (C)", "TGT 2 (C)", "Q 1 (%)", "Q 2 (%)"]
    rows = [[n, *np.transpose([high, low] if n < 3 else [low, high]).ravel()] for n in range(6)]
    assert parse([["t", *names], *rows]).log.values[TGT].tolist() == [800] * 3 + [500] * 3


# Clocks


@pytest.mark.parametrize(
    "places", [[150, 151], [0, 1, 2], [LENGTH - 2, LENGTH - 1], range(100, 160), range(7, LENGTH, 9)]
)
@pytest.mark.parametrize("days", [3653, -365, 1, -7168])
def test_wild_stamps_do_not_move_the_flight(places, days):
    parsed = parse(with_cells("time", {n: MOMENTS[n] + timedelta(days) for n in places}))
    assert_is_whole(parsed.log)
    assert [loss.count for loss in parsed.losses] == [len(places)]


@pytest.mark.parametrize("places", [range(30), range(LENGTH - 30, LENGTH)])
@pytest.mark.parametrize("stamp", ["1970-01-01 00:00:00", "2036-02-07 06:28:16"])
def test_nor_does_one_wild_stamp_that_is_repeated(places, stamp):
    assert_is_whole(parse(with_cells("time", dict.fromkeys(places, stamp))).log)


def test_nor_do_wild_hours_from_the_first_row_on():
    assert_is_whole(parse(with_cells("time", {n: MOMENTS[n] + timedelta(hours=3) for n in range(0, LENGTH, 17)})).log)


def test_a_gps_that_rolls_over_in_flight():
    assert_is_whole(parse(with_cells("time", {n: MOMENTS[n] - timedelta(weeks=1024) for n in range(90, LENGTH)})).log)


def test_a_gps_that_rolls_over_between_two_flights_of_one_log():
    log = parse(with_cells("time", {n: MOMENTS[n] + timedelta(days=2, weeks=-1024) for n in range(90, LENGTH)})).log
    assert (log.start, log.seconds[90]) == (START, 2 * 86_400 + 90)


CLOCKS = {
    "Month,Day,Year,Hour,Minute,Second": lambda n, m: f"{m:%m,%d,%Y,%H,%M,%S}",
    "YY,MM,DD,hh,mm,ss,ms": lambda n, m: f"{m:%y,%m,%d,%H,%M,%S},0",
    "Год,Месяц,День,Час,Мин,Сек": lambda n, m: f"{m:%Y,%m,%d,%H,%M,%S}",
    "Yr,Mth,Day,Hrs,Mins,Secs": lambda n, m: f"{m:%Y,%m,%d,%H,%M,%S}",
    "Y,M,D,h,m,s": lambda n, m: f"{m:%Y,%m,%d,%H,%M,%S}",
    "Tag,Monat,Jahr,Stunde,Minute,Sekunde": lambda n, m: f"{m:%d,%m,%Y,%H,%M,%S}",
    "DateYear,DateMonth,DateDay,Clock_Hour,Clock_Min,Clock_Sec": lambda n, m: f"{m:%Y,%m,%d,%H,%M,%S}",
    "Rec #,UTC_Day,UTC_Month,UTC_Year,UTC_Time": lambda n, m: f"{n},{m:%d,%b,%Y,%X}",
    "Date,GMT Hours,GMT Minutes,GMT Seconds": lambda n, m: f"{m:%F,%H,%M,%S}",
    "Session Time,GPS Date & Time": lambda n, m: f"{n + 0.25},{m if n > 30 else 'UNKNOWN_DATE_TIME'}",
    "Timestamp,GPS Time": lambda n, m: f"{datetime(2000, 1, 1) + timedelta(seconds=n)},{m}",
    "UTC Time,System Time,Date": lambda n, m: f",{m:%X,%F}",
    "Lcl Date,Lcl Time,UTC Time,UTCOfst": lambda n, m: f"{m - timedelta(hours=11):%F,%X},{m:%X},-11:00",
}


@pytest.mark.parametrize("names", CLOCKS)
def test_dates_in_parts_and_several_clocks(names):
    assert_is_whole(parse(with_times([names], lambda n, m: [CLOCKS[names](n, m)])).log)


@pytest.mark.parametrize("formats", [("dd/mm/yy", "hh:mm:ss"), ("0", "hh:mm:ss")], ids=["dates", "plain numbers"])
def test_a_workbook_that_counts_from_1904(tmp_path, formats):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        date, clock, hours = (book.add_format({"num_format": form}) for form in (*formats, "[h]:mm"))
        sheet.write_row(0, 0, ["Date", "Time", "Engine hours", "Ng (%)"])
        for day in range(3):
            sheet.write_datetime(1 + day, 0, START.date() + timedelta(day), date)
            sheet.write_number(1 + day, 1, (9 + 52 / 60) / 24, clock)
            sheet.write_number(1 + day, 2, (4201.5 + day) / 24, hours)
            sheet.write_number(1 + day, 3, 95)
    log = read_log(tmp_path / "a.xlsx")
    assert (log.start, log.values[Signal("engine_hours", 1)].tolist()) == (START, [4201.5, 4202.5, 4203.5])


# Names

FAN, CORE = np.r_[[26.0] * 25, np.linspace(26, 95, 25)], np.r_[[58.0] * 25, np.linspace(58, 99, 25)]


@pytest.mark.parametrize(
    "core", ["Eng1 N2 Actual (%RPM)", "N2 indicated, %", "Core speed avg [%]", "N2 (Core) %", "Core N2"]
)
def test_a_name_among_other_words(core):
    log = parse(
        columns(**{"Airspeed Comp (kts)": [140] * 50, "N1": FAN, core: CORE, "Press_Alt1 (m)": [9] * 50}), ";"
    ).log
    assert {signal.channel: values[-1] for signal, values in log.values.items()} == pytest.approx(
        {"ias": 259.28, "fan_speed": 95, "ng": 99, "pressure_altitude": 9}
    )


@pytest.mark.parametrize(
    ("header", "signal"),
    [
        ("E2 Gas Generator Speed Ng (%)", ("ng", 2)),
        ("Torque (TQ) %", ("torque", None)),
        ("N1 Fan 2 (%)", ("fan_speed", 2)),
        ("N2 Power Turbine (%)", ("np", None)),
        ("CHIP_DET_1", ("chip", 1)),
        ("Eng Chip Warn", ("chip", None)),
        *((header, None) for header in ("N2 Vib", "N2 Fan", "N1 N2", "Bleed warning", "MGB Chip light", "Ng 1 Ng 2")),
    ],
)
def test_a_name_that_is_said_twice_or_is_a_lights(header, signal):
    meaning = Options().vocabulary.meaning(header)
    assert (meaning and meaning[:2]) == signal


@pytest.mark.parametrize(("on", "off"), [("CHIP", "NO CHIP"), ("Fault", "OK"), ("есть", "нет")])
def test_a_light_in_words(on, off):
    assert parse(columns(Ng=[90, 91], Chip=[off, on])).log.values[Signal("chip")].tolist() == [0, 1]


def test_a_light_in_unknown_words_is_not_taken_to_be_checked():
    (column,) = parse(columns(Ng=[90, 91], Chip=["OK", "Späne"])).log.unread
    assert (column.header, column.looks_like_an_engines) == ("Chip", True)


@pytest.mark.parametrize("header", ["", "Ch 2", "AIN 7 (V)"])
def test_an_inputs_number_is_not_an_engines(header):
    rows = table()
    rows[0][2] = header
    assert [column.engine for column in parse(rows).log.unread] == [None]


@pytest.mark.parametrize("core", ["N2 Kern", "HP spool (%)"])
def test_a_fan_is_not_taken_for_the_core(core):
    with pytest.raises(InputError, match="is not understood, and without it N1 could be a fan's"):
        parse(columns(**{"N1": FAN[30:], core: CORE[30:]}))
    assert NG not in parse(columns(**{"N1": FAN, "EGT (C)": [500] * 50})).log.values


@pytest.mark.parametrize("nothing", ["", "0", "-9999", "-1", "999"])
@pytest.mark.parametrize("profile", [None, "turbofan"])
def test_an_empty_column_never_hides_a_full_one(nothing, profile):
    rows = columns(**{"NG": [nothing] * 50, "N1": FAN, "N2": CORE, "ITT (C)": [nothing] * 50, "EGT (C)": [500] * 50})
    log = parse(rows, options=Options.of(profile and load_profile(profile), None)).log
    assert (log.values[NG][-1], log.values[TGT][-1]) == (99, 500)


def test_a_gas_generator_beside_an_empty_column_is_no_fan():
    assert parse(columns(NG=[""] * 20, N1=CORE[30:])).log.values[NG][-1] == 99


@pytest.mark.parametrize(
    "other",
    [
        {"TH (deg)": [-45, 10]},
        {"TH (°)": [-45, 10]},
        {"TH": [20, 21]},
        {"OIPL": [0, 15]},
        {"OIPL": [0, 1], "OIPR": [1, 0]},
        {"OIPL": [0, 0], "OIPR": [0, 0]},
        {"OilP": [1, 0]},
    ],
)
def test_headings_and_lights_are_not_measurements(other):
    parsed = parse(columns(**{"Ng 1": [90, 91], "Ng 2": [90, 91]}, **other))
    assert {signal.channel for signal in parsed.log.values} == {"ng"}
    assert {loss.column for loss in parsed.losses} == other.keys()


def test_with_their_units_they_are():
    log = parse(columns(**{"Ng L": [90, 91], "TH (°C)": [20, 21], "OIPL (kPa)": [400, 410]})).log
    assert (log.values[Signal("oat")][0], log.values[Signal("oil_pressure", 1)][0]) == (20, 400)


@pytest.mark.parametrize(
    ("header", "is_an_engines"),
    [
        *((header, True) for header in ("E1 Drehmoment", "Couple (%)", "Fühler [°C]", "Torque xyz", "MGB Chip")),
        *((header, False) for header in ("Heading", "Batt 1 (V)", "Cabin temp (°C)", "Collective (%)")),
    ],
)
def test_which_unknown_columns_look_like_an_engines(header, is_an_engines):
    (column,) = parse(columns(**{"Ng": [90, 91], header: [5, 6]})).log.unread
    assert (column.header, column.looks_like_an_engines) == (header, is_an_engines)


@pytest.mark.parametrize(
    ("others", "may_be"),
    [([], True), (["TGT 1 (C)", "TGT 2 (C)"], False), (["TGT 1 (C)", "TGT 2 (C)", "Torque 2 (%)"], True)],
)
def test_a_header_that_says_nothing_may_be_the_signal_that_is_lacking(others, may_be):
    (column,) = parse(columns(**{name: [90, 91] for name in ("Ng 1", "Ng 2", "Drehmoment", *others)})).log.unread
    assert column.looks_like_an_engines == may_be


@pytest.mark.parametrize("form", ["E{} ng (%)", "N1_{}", "Engine {} TGT (C)"])
def test_more_than_eight_engines_are_refused_aloud(form):
    with pytest.raises(InputError, match="engine 9, and the limit is 8"):
        parse(columns(**{form.format(number): [90, 91] for number in range(1, 11)}))


@pytest.mark.parametrize("name", ["Тг", "Tг"])
def test_one_russian_name_among_english_ones(read, name):
    assert read(f"time;Ng (%);{name} (degC)\n0;90;700\n1;91;701\n".encode("cp1251")).values[TGT][0] == 700


# Formats


def test_a_sheet_that_is_not_read_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name, header in [("Left", "Ng (%)"), ("Right", "Drehzahl (%)")]:
            sheet = book.add_worksheet(name)
            for number, row in enumerate(columns(**{header: [90, 91, 92]})):
                sheet.write_row(number, 0, row)
    (loss,) = inspect(tmp_path / "a.xlsx").files[0].losses
    assert (loss.kind, loss.column) == (LossKind.UNREAD_SHEET, "Right")


def test_a_table_of_two_aircraft_counts_a_loss_once_and_may_end_in_totals(save):
    rows = [
        [f"2026-03-{day}", tail, engine, 95]
        for day in range(11, 15)
        for tail in ("G-ABCD", "G-EFGH")
        for engine in (1, 2)
    ]
    rows[5][-1] = "9O"
    path = save(text([["Date", "Tail", "Engine", "Ng (%)"], *rows, ["Total", "", 24, ""]]))
    assert [loss.count for loss in take_in(path, keep=lambda log, profile: None).files[0].losses] == [1]


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        ("Борт 1/полёт.csv", "cp866"),
        ("Борт 1/полёт.csv", "cp1251"),
        ("Борт/п.csv", "utf-8"),
        ("Köln/Flüge.csv", "cp850"),
    ],
)
def test_names_in_a_zip_that_does_not_say_its_code_page(save, name, code_page):
    written = name.encode(code_page)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("x" * len(written), "t,Ng\n0,90\n")
    (file,) = find_files(save(packed.getvalue().replace(b"x" * len(written), written), "a.zip"))
    assert file.path.endswith(f"a.zip/{name}")


def test_a_workbook_that_has_lost_its_middle(save, tmp_path):
    whole = workbook(tmp_path / "a.xlsx", table()[:5]).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read_log(save(whole[:500] + whole[530:], "b.xlsx"))


def test_a_far_cell_in_a_workbook_that_says_it_is_small(tmp_path):
    with (
        zipfile.ZipFile(workbook(tmp_path / "a.xlsx", table()[:5])) as small,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as far,
    ):
        stray = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
        for name in small.namelist():
            far.writestr(name, small.read(name).replace(b"</sheetData>", stray))
    with pytest.raises(InputError, match="far from its table"):
        read_log(tmp_path / "b.xlsx")


def test_a_matlab_file_with_several_rates_and_a_clock_that_fails(tmp_path):
    def parameter(samples, rate, unit="", description=""):
        return {"data": np.array(samples)[:, None], "Rate": rate, "Units": unit, "Description": description}

    clock = {"DATE_YEAR": 2026, "DATE_MONTH": 3, "DATE_DAY": 17, "GMT_HOUR": 9, "GMT_MINUTE": 52}
    variables = {name: parameter([value] * 10 + [165], 0.25) for name, value in clock.items()} | {
        "GMT_SEC": parameter([*(np.arange(40) // 6 * 6), 90, 90, 90, 90], 1),
        "N2_1": parameter(np.linspace(60, 90, 176), 4, "%RPM"),
        "EGT_1": parameter(np.arange(44.0) + 500, 1, "DEG", "EXHAUST GAS TEMPERATURE 1"),
        "ACID": parameter([666] * 11, 0.25),
    }
    savemat(tmp_path / "a.mat", variables, do_compression=True)
    log = read_log(tmp_path / "a.mat")
    assert (log.start, log.tail, log.seconds[-1], log.values[NG][-1]) == (START, "666", 43.75, 90)
    np.testing.assert_array_equal(log.values[TGT][:5], [500, np.nan, np.nan, np.nan, 501])
    (tmp_path / "a.mat").write_bytes((tmp_path / "a.mat").read_bytes()[:-60])
    with pytest.raises(InputError, match="damaged"):
        read_log(tmp_path / "a.mat")


def test_dashlinks_own_file_has_the_values_of_its_csv(shared):
    published, csv = (read_log(shared / "data" / folder) for folder in ("dashlink_mat", "dashlink"))
    assert (published.engines, f"{published.start:%Y%m%d %H:%M}") == ([1, 2, 3, 4], "20040202 06:30")
    np.testing.assert_array_equal(published.seconds, csv.seconds)
    for signal, values in csv.values.items():  # which has three decimals of its own units
        np.testing.assert_allclose(published.values[signal], values, atol=0.0006 * csv.sources[signal].scale)


# Frozen rows


def frozen(first, end, width=9):
    rows = table()
    for row in rows[1 + first : 1 + end]:
        row[1:width] = rows[1 + first][1:width]
    return rows


@pytest.mark.parametrize(("first", "end", "width"), [(100, 162, 9), (200, LENGTH, 9), (100, 162, 7)])
def test_columns_that_freeze_together_are_a_gap(first, end, width):
    parsed = parse(frozen(first, end, width))
    assert parsed.log.seconds.tolist() == [*range(first + 8), *range(end, LENGTH)]
    assert [loss.count for loss in parsed.losses] == [end - first - 8]


@pytest.mark.parametrize("end", [100, LENGTH])
def test_a_log_that_begins_frozen_is_kept_and_told_of(end):
    parsed = parse(frozen(0, end))
    assert len(parsed.log.seconds) == LENGTH
    assert [(loss.kind, loss.count) for loss in parsed.losses] == [(LossKind.STILL_ROWS, end)]


def test_what_else_stands_still_is_kept():
    one_engine, leap = frozen(100, 200, width=4), frozen(100, 200)
    for row in leap[101:201]:
        row[2] = "990"
    no_noise = columns(**{name: np.minimum(np.arange(200), 90) for name in ("Ng 1", "Ng 2", "Q1 (%)", "Q2 (%)")})
    assert [len(parse(rows).log.seconds) for rows in (one_engine, leap, no_noise)] == [LENGTH, LENGTH, 200]


def test_an_aircrafts_other_logs_show_that_its_gps_has_rolled_over(save):
    early = timedelta(weeks=1024)
    for name, days, error in [
        ("A/1", 0, timedelta()),
        ("A/2", 1, early),
        ("B/1", 2, early),
        ("C/1", 3, timedelta()),
        ("C/2", 4, -early),
    ]:
        rows = with_cells("time", {n: moment + timedelta(days) - error for n, moment in enumerate(MOMENTS)})
        folder = save(text(rows[: 50 + 20 * days]), f"{name}.csv").parents[1]
    files = inspect(folder).files
    assert [file.start and (file.start - START).days for file in files] == [0, 1, 2 - early.days, 3, None]
    assert "far in the future" in " ".join(files[-1].notes)
    assert ["1,024 weeks" in " ".join(file.notes) for file in files] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("days", "believed"), [([-5, -1, 364], 2), ([-5, 100, 200, 300, 400, 3000], 5), ([400, 401, 3000], 3)]
)
def test_dates_in_the_future_are_believed_only_if_our_own_clock_may_be_wrong(days, believed):
    starts = [START + timedelta(each) for each in days]
    assert sum(start <= last_believable(starts, now=START) for start in starts) == believed


def test_another_aircrafts_fan_makes_no_turbofan_of_a_log_with_no_n1(save):
    save(text(columns(N1=FAN, N2=CORE)), "fleet/JET/a.csv")
    save(text(columns(N1=CORE[30:])), "fleet/OTHER/a.csv")
    folder = save(text(columns(Ng=CORE)), "fleet/SHAFT/a.csv").parents[1]
    assert [file.profile for file in inspect(folder).files] == ["turbofan", "turbofan", "turboshaft"]
