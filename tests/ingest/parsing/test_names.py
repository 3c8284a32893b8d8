import numpy as np
import polars as pl
import pytest

from tests.ingest.samples import CLEAN, TGT, VALUES, read_log, text
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.errors import InputError
from turbotrend.ingest.parsing.names import get_vocabulary
from turbotrend.ingest.profiles import load_profile

HEADERS = {
    "E1 tgt (degC)": ("tgt", 1, "degC"),
    "ITT L": ("tgt", 1, ""),
    "ITT (L) [°F]": ("tgt", 1, "°F"),
    "ITT (R)": ("tgt", 2, ""),
    "RH ITT °C": ("tgt", 2, "°C"),
    "itt_2_degf": ("tgt", 2, "degf"),
    "Eng 3 Oil Temperature, deg C": ("oil_temp", 3, "deg C"),
    "Engine Oil Pressure #4 (psi)": ("oil_pressure", 4, "psi"),
    "No. 2 Engine Torque %": ("torque", 2, "%"),
    "%Q1": ("torque", 1, "%"),
    "Eng1FuelFlow": ("fuel_flow", 1, ""),
    "FF L l/h": ("fuel_flow", 1, "l/h"),
    "fuel_flow_2_kg_h": ("fuel_flow", 2, "kg_h"),
    "T45": ("tgt", None, ""),
    "T4.5 (C)": ("tgt", None, "C"),
    "T4_1": ("tgt", 1, ""),
    "T45_2": ("tgt", 2, ""),
    "N1_2 (%)": ("n1", 2, "%"),
    "N2L": ("n2", 1, ""),
    "P3": ("p3", None, ""),
    "PA": ("pressure_altitude", None, ""),
    "P3 (Pa)": ("p3", None, "Pa"),
    "KIAS": ("ias", None, "kt"),
    "OAT 2": ("oat", None, ""),
    "Engine hours": ("engine_hours", None, ""),
    "Oil added (L)": ("oil_added", None, "L"),
    "nтк прав, %": ("ng", 2, "%"),
    "NTK лев": ("ng", 1, ""),
    "Tг2": ("tgt", 2, ""),
    "Pм дв.1, кгс/см²": ("oil_pressure", 1, "кгс/см2"),
    "Температура газів правий двигун, °С": ("tgt", 2, "°С"),
    "Витрата палива лів, кг/год": ("fuel_flow", 1, "кг/год"),
    "Hбар": ("pressure_altitude", None, ""),
    "Vпр, км/ч": ("ias", None, "км/ч"),
}


@pytest.mark.parametrize("header", HEADERS)
def test_headers_in_any_case(header):
    name, engine, unit = HEADERS[header]
    assert get_vocabulary().meaning(header)[:3] == (name, engine, unit)
    for cased in (header.upper(), header.lower()):
        assert get_vocabulary().meaning(cased)[:2] == (name, engine)


@pytest.mark.parametrize(
    "header",
    [
        "nтк пр",
        "nтк пр, %",
        "RPM",
        "RALT",
        "R ALT",
        "ALTR",
        "AltGPS",
        "TGT limit",
        "Fuel Qty",
        "XMSN Oil Temp",
        "E1",
        "FQtyL",
    ],
)
def test_near_misses_are_not_channels(header):
    assert get_vocabulary().meaning(header) is None


def test_no_spelling_is_lost_to_another_channel():
    for channel in CHANNELS.values():
        for spelling in (channel.name, channel.label, *channel.spellings):
            assert get_vocabulary().meaning(spelling).name == channel.name


def table(**columns):
    return text([["t", *columns], *([n, *row] for n, row in enumerate(zip(*columns.values(), strict=True)))])


def test_engines_without_a_number(read):
    log = read(
        table(**{"Ng (%)": [90, 91], "TGT (C)": [700, 701], "Anti-ice": ["OFF", "on"], "Chip": ["false", "TRUE"]})
    )
    assert set(log.values) == {Signal("ng", 1), TGT, Signal("anti_ice"), Signal("chip")}
    assert log.values[Signal("anti_ice")].tolist() == log.values[Signal("chip")].tolist() == [0, 1]
    twin = read(table(**{"Ng 1": [90, 91], "Ng 2": [90, 91], "Fuel flow (kg/h)": [600, 610]}))
    assert set(twin.values) == {Signal("ng", 1), Signal("ng", 2)}


def test_the_order_of_rival_columns_does_not_decide(read):
    columns = {"EGT (C)": [500, 501], "ITT (C)": [700, 701], "Ng (rpm)": [19_000, 19_100], "Ng (%)": [90, 91]}
    for ordered in (columns, dict(reversed(columns.items()))):
        assert {signal: v[0] for signal, v in read(table(**ordered)).values.items()} == {TGT: 700, Signal("ng", 1): 90}
    with pytest.raises(InputError, match="same signal"):
        read("t,TGT (C),TGT (C)\n0,700,710\n1,701,711\n")


def test_a_missing_unit_is_taken_only_where_one_is_possible(read):
    log = read(table(Ng=[0.91, 0.92], TGT=[1436, 1454], OilP=[50, 60]))
    np.testing.assert_allclose([v[0] for v in log.values.values()], [91, 780, 344.738], rtol=1e-5)
    for unsure in ({"TGT": [780, 781]}, {"OAT": [12, 13]}, {"OilP": [3.5, 3.6]}, {"ALT": [600, 601]}):
        with pytest.raises(InputError, match=f"'{next(iter(unsure))}' could be .* or .*say what they are"):
            read(table(Ng=[91, 92], **unsure))


def test_a_missing_unit_from_a_sibling_the_map_or_the_profile(read, save):
    assert read(table(**{"TGT 1": [932, 950], "TGT 2 (F)": [932, 950]})).values[TGT] == pytest.approx([500, 510])
    assert read(table(TGT=[932, 950]), '[units]\ntgt = "degF"').values[TGT] == pytest.approx([500, 510])
    profile = load_profile(save('extends = "turboshaft"\n[log_units]\ntgt = "degF"', "p.toml"))
    assert read(table(TGT=[932, 950]), profile=profile).values[TGT] == pytest.approx([500, 510])


def test_a_frame_with_our_own_names_is_in_our_own_units():
    log = read_log(pl.DataFrame({"time": [0, 1], "tgt_1": [700, 701], "oat": [12, 13]}))
    assert (log.values[TGT][0], log.values[Signal("oat")][0]) == (700, 12)


def test_a_stopped_engine_is_not_read_as_fractions(read):
    assert read(table(**{"Ng (%)": [1.1, 1.2], "TGT (C)": [20, 21]})).values[Signal("ng", 1)].tolist() == [1.1, 1.2]


def test_a_unit_that_the_values_contradict(read):
    with pytest.raises(InputError, match="looks like °F"):
        read(table(**{"TGT (C)": [1436, 1454]}))


def test_speeds_in_rpm_need_their_full_scale(read):
    content = table(**{"Ng (rpm)": [17_550, 19_500], "TGT (C)": [700, 701]})
    with pytest.raises(InputError, match="full_scale"):
        read(content)
    assert read(content, "[full_scale]\nng = 19500").values[Signal("ng", 1)] == pytest.approx([90, 100])


def test_a_map_names_and_ignores_columns(read):
    content = CLEAN.replace("time", "Uhr").replace("E1 TGT (°C)", "Fühler A [°C]")
    log = read(content, '[columns]\nuhr = "time"\n"Fühler A [°C]" = "E1 tgt"\n"OAT (°C)" = "ignore"')
    np.testing.assert_array_equal(log.values[TGT], VALUES[TGT])
    assert Signal("oat") not in log.values


@pytest.mark.parametrize(
    ("mapped", "cause"),
    [
        ('[columns]\nA = "tgtt"', "did you mean 'tgt'"),
        ('[units]\ntgt = "warm"', "unknown unit"),
        ('date = "x"', "dates"),
    ],
)
def test_mistakes_in_a_map(read, mapped, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, mapped)


def test_a_profiles_own_channel(read, save):
    profile = load_profile(
        save('extends = "turboshaft"\n[channels.bearing]\nunit = "degC"\nspellings = ["BRG"]', "p.toml")
    )
    log = read(table(**{"Ng R": [90, 91], "Brg R (°F)": [212, 230]}), profile=profile)
    assert log.values[Signal("bearing", 2)] == pytest.approx([100, 110])


def test_what_n1_is_depends_on_how_n2_moves(read):
    power = np.linspace(0, 1, 50)
    shaft = read(table(N1=80 + 18 * power, N2=100 - 0.3 * power))
    fan = read(table(N1=30 + 65 * power, N2=60 + 35 * power))
    assert [signal.channel for signal in shaft.values] == ["ng", "np"]
    assert [signal.channel for signal in fan.values] == ["fan_speed", "ng"]
