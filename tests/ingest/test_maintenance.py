from collections import Counter
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.maintenance_logs import read_maintenance
from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.ingest import limits
from turbotrend.ingest.maintenance.log import Flown, MaintenanceLog

FLEET = ["AC01", "RA-22345"]
HEADER = "date,aircraft,engine,event\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, aircraft=FLEET, encoding="utf-8", **options):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return read_maintenance(tmp_path / "log.csv", aircraft, **options)

    return from_text


def entry(event="wash", **cells):
    return read_maintenance(pl.DataFrame([{"date": "2026-05-14", "event": event, **cells}]), ["AC01"])


MEANINGS = {
    ("wash", "compressor"): "compressor wash|Water Wash|rinsed|desalination rinse|Промывка ГВТ|компрессор промыли|"
    "промивка двигуна|мойка компрессора|плановая промывка|"
    "Compressor wash carried out IAW EMM 71-00-00|both engines washed",
    ("repair", None): "repair|engine overhaul|капитальный ремонт|отремонтирован|bleed valve replaced",
    ("repair", "gas_generator_turbine"): "turbine repair|hot section|compressor turbine repair|"
    "ремонт турбины компрессора",
    ("repair", "power_turbine"): "repaired: power turbine|ремонт свободной турбины",
    ("repair", "compressor"): "compressor repair|compressor blade replaced",
    ("repair", "oil_system"): "oil pump replaced|engine oil leak repaired|замена маслорадиатора",
    ("engine_change", None): "engine change|engine_change|замена двигателя|заменён двигатель|заміна двигуна|"
    "engine removed and replaced|engine replaced with overhauled engine",
    ("module_change", "gas_generator_turbine"): "hot section replaced|замена турбины",
    ("module_change", None): "module change",
    ("sensor_change", "sensor_tgt"): "replaced thermocouple|engine ITT probe replaced|замена термопар",
    ("sensor_change", "sensor_oil_pressure"): "замена датчика давления масла|oil pressure sensor replaced",
    ("sensor_change", "sensor_torque"): "torque sensor calibrated",
    ("rebaseline", None): "rebaseline|new baseline",
    ("inspection", None): "borescope, no defects found|100 h inspection|осмотр без замечаний",
    ("inspection", "gas_generator_turbine"): "hot section inspection",
    ("note", None): "oil change|engine oil and filter change|замена масла в двигателе|aircraft wash|мойка вертолёта|"
    "engine cowling wash|external engine wash|промывка фильтра|tail rotor blade replaced|torque check|"
    "note: no wash yet",
}  # fmt: skip


@pytest.mark.parametrize(("meaning", "texts"), MEANINGS.items())
def test_plain_words_are_understood(meaning, texts):
    found = {text: [(each.kind, each.part) for each in entry(text)] for text in texts.split("|")}
    assert found == {text: [meaning] for text in found}


@pytest.mark.parametrize(
    ("text", "work"),
    [
        ("engine wash and borescope", [("wash", None), ("inspection", None)]),
        ("compressor wash and oil change", [("wash", None), ("note", None)]),
        ("engine 1 wash; engine 2 replaced", [("wash", 1), ("engine_change", 2)]),
        ("engines 1 and 2 washed", [("wash", 1), ("wash", 2)]),
        ("engine 2: oil change", [("note", 2)]),
        ("compressor wash (engine 2)", [("wash", 2)]),
        ("No. 2 engine replaced", [("engine_change", 2)]),
        ("замена дв. №1", [("engine_change", 1)]),
        ("промыт компрессор правого двигателя", [("wash", 2)]),
    ],
)
def test_a_row_may_hold_several_jobs_and_name_its_engines(text, work):
    assert [(each.kind, each.position) for each in entry(text)] == work


DOUBTFUL = (
    "no wash done|wash due|wash?|wasn't washed|wash tomorrow|промывка не выполнена|промыть двигатель|"
    "промити двигун|мойка|APU wash|wash and oil change|filter inspected and washed|engine change (oil leak)|"
    "engine and gearbox change|engine, oil change|inspection after wash|engine change inspection|changed|engine|"
    "engine removed|blade replaced|wash 2|engine 12 wash|промывка форсунок|compressor and turbine repair|ITT replaced"
)


@pytest.mark.parametrize("text", DOUBTFUL.split("|"))
def test_doubtful_words_are_refused(text):
    with pytest.raises(InputError, match="Row 2: in the event"):
        entry(text)


@given(
    st.sampled_from([text for meaning, texts in MEANINGS.items() if meaning[0] != "note" for text in texts.split("|")]),
    st.sampled_from(["no {}", "{} due", "{} - not done", "{} (cancelled)", "требуется {}", "{} zzz"]),
)
def test_nothing_that_was_not_done_is_taken_for_done(text, pattern):
    with pytest.raises(InputError):
        entry(pattern.format(text))


@given(st.text("wash engine 12,:()-.#?промывка\n", max_size=25), st.text("12lr&.eоба ", max_size=5))
def test_any_text_is_read_or_refused(text, engine):
    try:
        found = entry(text, engine=engine)
    except InputError as refusal:
        found = None
        assert "Row 2" in str(refusal)
    assert found != []


@pytest.mark.parametrize(
    ("cells", "positions"),
    [
        (["1", 1.0, "E1", "left", "L", "лев.", "Eng. 1"], [1]),
        (["#2", "№2", "RH", "правый двигатель"], [2]),
        (["both", "ALL", "оба", "", "-", None], [None]),
        (["1,2", "1 & 2", "L/R"], [1, 2]),
    ],
)
def test_engines(cells, positions):
    assert [[each.position for each in entry(engine=cell)] for cell in cells] == [positions] * len(cells)


@pytest.mark.parametrize(("event", "engine"), [("wash", "12"), ("wash", "?"), ("wash", "1.5"), ("engine 2 wash", "1")])
def test_a_doubtful_engine_is_refused(event, engine):
    with pytest.raises(InputError, match="the engine"):
        entry(event, engine=engine)


def test_a_russian_export_with_a_title_and_a_signature(read):
    text = (
        "Журнал работ за 2026 год\n\n№;Выполненные работы;Время;Дата;Борт;Двигатель;Исполнитель\n"
        "1;Замена двигателя;7:30;02.04.2026;ра 22345;прав;бригада 2\n"
        "2;Промывка;;01.04.2026;АС-01;оба;\n\nПроверил: инженер\n"
    )
    assert read(text, ["AC01", "PA-22345"], "cp1251") == [
        Maintenance(datetime(2026, 4, 1), "AC01", None, EventKind.WASH, "compressor", "Промывка", has_hour=False),
        Maintenance(datetime(2026, 4, 2, 7, 30), "PA-22345", 2, EventKind.ENGINE_CHANGE, None, "Замена двигателя"),
    ]


def test_a_workbook_and_a_frame_keep_which_rows_had_an_hour(tmp_path):
    frame = pl.DataFrame({"Date": [datetime(2026, 5, 1), datetime(2026, 5, 2, 6)], "Eng": [1, 2], "Work": "wash"})
    frame.write_excel(tmp_path / "log.xlsx")
    frame.write_parquet(tmp_path / "log.parquet")
    for source in frame, tmp_path / "log.xlsx", tmp_path / "log.parquet":
        found = [(each.time, each.has_hour, each.position) for each in read_maintenance(source, ["007"])]
        assert found == [(datetime(2026, 5, 1), False, 1), (datetime(2026, 5, 2, 6), True, 2)]
    assert not entry(date=date(2026, 5, 1))[0].has_hour


def test_day_and_month_are_never_guessed(read):
    text = HEADER + "03/04/2026,AC01,,wash\n"
    with pytest.raises(InputError, match="day and month"):
        read(text)
    assert read(text, day_first=True)[0].time == datetime(2026, 4, 3)
    assert read(text + "04/23/2026,AC01,,wash\n")[0].time == datetime(2026, 3, 4)
    with pytest.raises(InputError, match="day and month"):
        read(text + "04/23/2026,AC01,,wash\n23/04/2026,AC01,,wash\n", day_first=True)


@pytest.mark.parametrize(
    ("cells", "time"),
    [
        ({"date": 46156}, datetime(2026, 5, 14)),
        ({"date": "46156,3125"}, datetime(2026, 5, 14, 7, 30)),
        ({"date": 46156.2916666667}, datetime(2026, 5, 14, 7)),
        ({"date": 46156, "time": 0.3125}, datetime(2026, 5, 14, 7, 30)),
        ({"date": 46156, "time": "07:30"}, datetime(2026, 5, 14, 7, 30)),
    ],
)
def test_a_spreadsheets_serial_date(cells, time):
    (found,) = entry(**cells)
    assert (found.time, found.has_hour) == (time, time.hour > 0)


@pytest.mark.parametrize(
    "cell",
    [
        "2026",
        "46156 h",
        "79000",
        "2026-02-30",
        "0226-05-14",
        "2026-05-14 25:00",
        "2026-05-14 07:75",
        "07:30",
        "May",
        "",
    ],
)
def test_a_date_that_cannot_be_is_refused(cell):
    with pytest.raises(InputError, match="can't be read"):
        entry(date=cell)


def test_a_refusal_names_every_row_and_what_would_be_understood(read):
    rows = "2026-05-01,AC01,1,wash\n\n2026-05-02,AC02,3rd,polish\nsoon,AC02,1,wash\n2026-05-03,,1,wash\n"
    with pytest.raises(InputError) as refusal:
        read(HEADER + rows)
    for words in (
        "log.csv: 3 of its rows",
        "Rows 4 and 5: the aircraft 'AC02' is not known: there are AC01 and RA-22345",
        "Row 4: the engine '3rd'",
        "Row 4: in the event 'polish'",
        "Row 5: the date 'soon'",
        "Row 6: no aircraft is named",
        "compressor wash",
    ):
        assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (HEADER + "2026-05-01,AC01,1,wash, not done\n", "more cells"),
        (HEADER + "2026-05-01;AC01;1;wash\n", "Row 2"),
        ('date,event,by\n2026-05-01,wash,"J\n2026-05-02,repair,K\n', "quotation mark"),
        ("date,event,status\n2026-05-01,wash,planned\n", "'planned'"),
        ("date,motor,event\n2026-05-01,2,wash\n", "seems to name engines"),
        ("date,machine,event\n2026-05-01,AC01,wash\n2026-05-01,AC09,wash\n", "seems to name the aircraft"),
        ("date,event,event\n2026-05-01,wash,repair\n", "two columns"),
        ("", "head its columns"),
    ],
)
def test_nothing_is_lost_or_misplaced_in_silence(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(text, ["AC01"])


def test_a_component_column_says_what_was_worked_on():
    assert entry("replaced", component="thermocouple", status="done")[0].part == "sensor_tgt"
    assert entry("wash", component="cabin")[0].kind == "note"
    assert entry("compressor wash", component="engine")[0].kind == "wash"


def test_the_aircraft_may_be_left_out_only_if_there_is_one(read):
    assert read("date,event\n2026-05-01,wash\n", ["AC01"])[0].aircraft == "AC01"
    with pytest.raises(InputError, match="no column says which"):
        read("date,event\n2026-05-01,wash\n")


def test_a_log_may_be_empty_but_not_endless(read, monkeypatch):
    assert read(HEADER) == []
    monkeypatch.setattr(limits, "MAINTENANCE_ROWS", 2)
    with pytest.raises(InputError, match="limit"):
        read(HEADER + "2026-05-01,AC01,1,wash\n" * 3)


def test_the_public_logs(shared):
    year = read_maintenance(shared / "data/service_year/maintenance.csv", [f"AC{n:02}" for n in range(1, 13)])
    assert Counter(each.kind for each in year) == {"wash": 30, "repair": 24, "engine_change": 2}
    turbofans = read_maintenance(shared / "data/phm2025/maintenance.csv", ["ESN-101", "ESN-103"])
    assert Counter((each.kind, each.part) for each in turbofans) == {
        ("wash", "compressor"): 40,
        ("repair", "gas_generator_turbine"): 10,
        ("repair", "compressor"): 4,
    }


def test_work_on_the_engine_that_a_serial_number_names_does_not_go_to_its_sibling():
    log = MaintenanceLog.read(pl.DataFrame({"date": ["2026-03-01"], "ESN": "CAE-100", "event": "engine change"}))
    assert [entry.position for entry in log.place({"A": Flown([1], is_dated=True)})["A"]] == [1]
    with pytest.raises(InputError, match="only the column 'ESN' says which"):
        log.place({"A": Flown([1, 2], is_dated=True)})
