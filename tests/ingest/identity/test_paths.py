import pytest

from turbotrend.ingest.identity.paths import aircraft_of_folders, name_order


@pytest.mark.parametrize(
    "expected",
    [
        {"f/A/2026/March": "A", "f/A/14.05.2026": "A", "f/A/20260514_1200": "A", "f/B/2026/05/14": "B"},
        {"2025/A": "A", "2026/A": "A", "fleet/07": "07", "fleet/25432": "25432", "2026": "aircraft"},
        {"f/A/data_log": "A", "f/B/data_log": "B"},
        {"f/A/Engine data": "A", "f/B/Engine data": "B", "f/A/old": "A", "f/B/old": "B"},
        {"f/D-HXYZ/old": "D-HXYZ", "f/D-HXYZ/new": "D-HXYZ", "f/N412EM/Downloads Mar 2026/csv": "N412EM"},
        {"Mi-8/RA-22301/Выгрузка": "RA-22301", "G-ABCD/07": "07", "f/old": "old", "f/new": "new"},
        {"f/logs": "logs", "f/logs/2026": "logs"},
    ],
)
def test_folders(expected):
    assert list(aircraft_of_folders([tuple(path.split("/")) for path in expected]).values()) == list(expected.values())


@pytest.mark.parametrize(
    "paths",
    [
        ["31.12.2025.csv", "02.01.2026 a.csv", "02.01.2026 b.csv", "01.02.2026.csv"],
        ["A/31-03-2026/log.csv", "A/01-04-2026/log.csv"],
        ["12-30-2025.csv", "01-02-2026.csv", "01-15-2026.csv", "02-01-2026.csv"],
        ["2026/March/f9.csv", "2026/March/f10.csv", "2026/April/f1.csv", "2027/Январь/f1.csv"],
        ["Dec 2025/f.csv", "Feb 2026/f.csv", "Apr 2026/f.csv"],
        ["2026-03-01_2015.csv", "2026-03-02_0600.csv", "2026-03-02_2010.csv", "2026-03-13_0700.csv"],
        ["flight_1_2030.csv", "flight_2_0700.csv", "flight_3_2010.csv", "flight_4_0900.csv"],
        ["decay_9.csv", "decay_10.csv"],
    ],
)
def test_dates_in_names_go_by_the_calendar(paths):
    assert name_order(paths[::-1]) == list(range(len(paths)))[::-1]
