"""Long tables, typed readings, and what comes off avionics cards."""

from datetime import datetime

import numpy as np
import pytest

from tests.ingest.samples import ROWS, TGT, assert_is_clean, text
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError

LONG = ["time", "Engine", "Ng (%)", "TGT (°C)", "Oil Press (kPa)", "OAT (°C)", "PALT (m)"]
LEFT = [[row[0], "L", *row[1:4], *row[6:]] for row in ROWS]
RIGHT = [[row[0], "R", *row[4:6], "", *row[6:]] for row in ROWS]
GARMIN = """#airframe_info, log_version="1.00", airframe_name="Turboprop", aircraft_ident="N208AB", mode=NORMAL,
#yyy-mm-dd, hh:mm:ss,   hh:mm, ft Baro,  inch, deg C,      gph,     %,  deg C,   ft-lb
  Lcl Date, Lcl Time, UTCOfst,    AltB, BaroA,   OAT, E1 FFlow, E1 NG, E1 ITT, E1 Torq
          ,         ,        ,  1000.0, 30.42,  15.0,    50.00,  0.90,  650.0,    1200
2026-05-14, 07:00:01,  -05:00,  1000.0, 30.42,  15.0,    50.00,  0.91,  651.0,    1200
2026-05-14, 07:00:02,  -05:00,  1000.0, 29.92,  15.0,    50.00,  0.92,  652.0,    1200
2026-05-14, 07:00:03,  -05:00,  1000.0,      ,  15.0,    50.00,  0.93,  653.0,    1200
2026-05-14, 07:00:04,  -05:00,  10"""
AVIDYNE = (
    'Avidyne Engine Data Log\n9/11/05 23:59:57\n"TIME","E1","OILT","RPM","OAT"\n'
    "23:59:54, 915, 212,1100,25\n00:00:00, 925, 212,1110,25\n00:00:06, 925, 230,1110,25\n"
)


@pytest.mark.parametrize(
    "rows",
    [
        LEFT + RIGHT,
        [row for pair in zip(LEFT, RIGHT, strict=True) for row in pair],
        [row for left, right in zip(LEFT, RIGHT, strict=True) for row in (left, ["", *right[1:]])],
    ],
    ids=["engine by engine", "in turn", "time written once"],
)
def test_a_row_for_each_engine(read, rows):
    assert_is_clean(read(text([LONG, *rows])))


def test_an_engine_column_must_hold_positions(read):
    with pytest.raises(InputError, match="'PCE-1'"):
        read(text([LONG, *LEFT, *RIGHT]).replace(",R,", ",PCE-1,"))


def test_typed_readings(read):
    log = read(
        "Date;Tail;Engine hours;Ng;TGT, °C;Oil added (qt);Remarks\n"
        "16.03.2026;N412AB;1 210,0;95,0;711;1;wash done\n"
        "11.03.2026;N412AB;1 204,5;95,1;712;;\n"
        "12.03.2026;;1 206,1;95,4;715;-;rain\n"
    )
    assert (log.start, log.tail, (log.seconds / 86_400).tolist()) == (datetime(2026, 3, 11), "N412AB", [0, 1, 5])
    assert log.values[TGT].tolist() == [712, 715, 711]
    assert log.values[Signal("engine_hours", 1)].tolist() == [1204.5, 1206.1, 1210]
    np.testing.assert_allclose(log.values[Signal("oil_added", 1)], [np.nan, np.nan, 0.94635], rtol=1e-5)


def test_a_mistyped_date_is_not_taken_for_the_day_before(read):
    with pytest.raises(InputError, match="2026-03-1x"):
        read("Date,Ng\n2026-03-11,95\n2026-03-12,95\n2026-03-1x,96\n2026-03-14,95\n")
    with pytest.raises(InputError, match="no such date"):
        read("Date,Ng\n2026-02-27,95\n2026-02-28,95\n2026-02-30,96\n")


def test_garmin(read):
    log = read(GARMIN)
    assert (log.tail, log.start, log.seconds.tolist()) == ("N208AB", datetime(2026, 5, 14, 12), [0, 1, 2, 3])
    assert log.values[Signal("ng", 1)] == pytest.approx([90, 91, 92, 93])
    assert log.values[Signal("fuel_flow", 1)][0] == pytest.approx(151.4, abs=0.1)
    # Pilots' tables give -458 ft for a setting of 30.42 inHg.
    assert log.values[Signal("pressure_altitude")] / 0.3048 == pytest.approx([542, 542, 1000, 1000], abs=3)


def test_avidyne(read):
    log = read(AVIDYNE)
    assert (log.start, log.seconds.tolist()) == (datetime(2005, 9, 11, 23, 59, 54), [0, 6, 12])
    assert {signal.channel: round(values[-1]) for signal, values in log.values.items()} == {"oil_temp": 110, "oat": 25}
