import pytest

from turbotrend.core.units import UNITS, conversion, find_unit


@pytest.mark.parametrize(
    ("value", "written", "wanted", "expected"),
    [
        (212, "deg F", "degC", 100),
        (-40, "°С", "°F", -40),
        (288.15, "K", "degC", 15),
        (518.67, "°R", "K", 288.15),
        (14.6959, "PSI", "kPa", 101.325),
        (1.03323, "кгс/см²", "kPa", 101.325),
        (29.9213, "inHg", "hPa", 1013.25),
        (760, "мм рт. ст.", "bar", 1.01325),
        (2204.62, "lbs per hour", "kg/h", 1000),
        (36_089.2, "ft", "м", 11_000),
        (100, "kts", "км/ч", 185.2),
        (1, "ips", "mm/s", 25.4),
        (7200, "с", "h", 2),
        (3, "V", "v", 3),
    ],
)
def test_known_values(value, written, wanted, expected):
    scale, offset = conversion(written, wanted)
    assert value * scale + offset == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("written", "wanted"), [("rpm", "%"), ("PS", "kPa"), ("gph", "kg/h"), ("ft", "degC"), ("mV", "V")]
)
def test_what_does_not_convert(written, wanted):
    assert conversion(written, wanted) is None


def test_every_spelling_finds_its_own_unit():
    for unit in UNITS:
        for spelling in (unit.symbol, *unit.spellings.split()):
            assert find_unit(spelling.upper(), unit.quantity) == unit
