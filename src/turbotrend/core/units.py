"""The units that logs are written in. A new unit is one more row of `UNITS`."""

import re
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.spelling import fold

JET_FUEL_KG_PER_L = 0.80
_POUND_KG = 0.45359237
_GALLON_L = 3.785411784


class Unit(NamedTuple):
    """A value, times `scale`, plus `offset`, is in the first unit of its `quantity`."""

    symbol: str  # as reports show it
    quantity: str
    scale: float
    spellings: str  # with a space between them
    offset: float = 0.0
    common: bool = True  # a column with no unit may be in this one


UNITS = (
    Unit("%", "share", 1, "pct percent perc %rpm %n1 %n2 %ng проц"),
    Unit("°C", "temperature", 1, "c degc degreec degreesc celsius degreescelsius oc градc"),
    Unit("°F", "temperature", 5 / 9, "f degf degreef degreesf fahrenheit degreesfahrenheit", -160 / 9),
    Unit("K", "temperature", 1, "°k degk kelvin", -273.15),
    Unit("°R", "temperature", 5 / 9, "degr rankine", -273.15, common=False),
    Unit("kg/h", "mass flow", 1, "kg/hr kg/hour kgph kgh кг/ч кг/час кг/год"),
    Unit("lb/h", "mass flow", _POUND_KG, "lb/hr lbs/h lbs/hr lb/hour lbs/hour lbm/h lbm/hr pph"),
    Unit("kg/min", "mass flow", 60, "кг/мин кг/хв", common=False),
    Unit("lb/min", "mass flow", 60 * _POUND_KG, "lbs/min", common=False),
    Unit("kg/s", "mass flow", 3600, "kg/sec кг/с", common=False),
    Unit("g/s", "mass flow", 3.6, "г/с", common=False),
    Unit("lb/s", "mass flow", 3600 * _POUND_KG, "lbm/s pps", common=False),
    Unit("l/h", "volume flow", 1, "l/hr lph л/ч л/час л/год"),
    Unit("l/min", "volume flow", 60, "lpm л/мин л/хв"),
    Unit("gal/h", "volume flow", _GALLON_L, "gph gal/hr gals/hr gal/hour usg/h"),
    Unit("kPa", "pressure", 1, "кпа"),
    Unit("psi", "pressure", 6.894757293, "psia psig psid lb/in2"),
    Unit("bar", "pressure", 100, "bara barg бар"),
    Unit("kgf/cm²", "pressure", 98.0665, "kg/cm2 кгс/см2 кг/см2 ат"),
    Unit("MPa", "pressure", 1000, "мпа"),
    Unit("Pa", "pressure", 0.001, "па", common=False),
    Unit("hPa", "pressure", 0.1, "mbar mb гпа мбар", common=False),
    Unit("atm", "pressure", 101.325, "атм", common=False),
    Unit("inHg", "pressure", 3.386389, "hg inch", common=False),
    Unit("mmHg", "pressure", 0.133322, "ммртст", common=False),
    Unit("m", "length", 1, "mt metre metres meter meters"),
    Unit("ft", "length", 0.3048, "feet foot ftbaro ftmsl фут"),
    Unit("km", "length", 1000, "", common=False),
    Unit("km/h", "speed", 1, "km/hr kph kmh kmph км/ч км/час км/год"),
    Unit("kt", "speed", 1.852, "kts kn knot knots kias kcas уз вуз"),
    Unit("mph", "speed", 1.609344, "mi/h"),
    Unit("m/s", "speed", 3.6, "mps", common=False),
    Unit("mm/s", "vibration", 1, "mm/sec мм/с"),
    Unit("in/s", "vibration", 25.4, "ips in/sec"),
    Unit("s", "time", 1, "sec secs second seconds с сек", common=False),
    Unit("ms", "time", 1e-3, "msec millis milliseconds мс", common=False),
    Unit("µs", "time", 1e-6, "us usec microseconds мкс", common=False),
    Unit("min", "time", 60, "mins minutes мин хв", common=False),
    Unit("h", "time", 3600, "hr hrs hour hours ч час год"),
    Unit("l", "volume", 1, "litre litres liter liters л"),
    Unit("qt", "volume", _GALLON_L / 4, "qts quart quarts"),
    Unit("ml", "volume", 0.001, "мл"),
    Unit("gal", "volume", _GALLON_L, "gals", common=False),
    Unit("rpm", "rotation", 1, "r/min rev/min 1/min об/мин об/хв"),
    Unit("N·m", "moment", 1, "nm нм"),
    Unit("lbf·ft", "moment", 1.3558179483, "ftlb ftlbs ftlbf lbft lbsft ft/lb ft/lbs"),
    Unit("kgf·m", "moment", 9.80665, "kgm кгсм"),
    Unit("daN·m", "moment", 10, "mdan", common=False),
    Unit("kN·m", "moment", 1000, "кнм", common=False),
    Unit("lbf·in", "moment", 1.3558179483 / 12, "inlb inlbs inlbf lbin lbsin", common=False),
    Unit("g", "acceleration", 1, ""),
)


def _normalised(text: str) -> str:
    return re.sub(r"[\s.·*^_/()\[\]-]|\bper\b", "", fold(text).replace("_", " "))


_SPELLED: dict[str, list[Unit]] = {}
for _unit in UNITS:
    for _spelling in {_normalised(text) for text in (_unit.symbol, *_unit.spellings.split())}:
        _SPELLED.setdefault(_spelling, []).append(_unit)


@lru_cache(maxsize=4096)
def find_unit(text: str, quantity: str | None = None) -> Unit | None:
    """The unit so spelled. `quantity` chooses where a spelling has two meanings, as "C" has: °C, or Russian seconds."""
    # A degree sign that went through the wrong encoding arrives as a question mark, or with a letter before it.
    meanings = _SPELLED.get(_normalised(re.sub("[ÂВ]°|[?\ufffd]+", "°", text)), [])
    return next((unit for unit in meanings if quantity in (None, unit.quantity)), None)


def conversion(written: str, wanted: str) -> tuple[float, float] | None:
    """The scale and offset that take values from one unit to another, or None if they measure different things."""
    target = find_unit(wanted)
    if target is None:
        return (1.0, 0.0) if _normalised(written) == _normalised(wanted) else None
    unit = find_unit(written, target.quantity)
    return unit and (unit.scale / target.scale, (unit.offset - target.offset) / target.scale)


def shown_unit(unit: str) -> str:
    """A canonical unit as people write it."""
    return unit.replace("degC", "°C")


def common_units(like: str) -> list[str]:
    """The units that a column may be in, if it names none and measures what the unit `like` does."""
    target = find_unit(like)
    if target is None:
        return [like]
    return [unit.symbol for unit in UNITS if unit.quantity == target.quantity and (unit.common or unit == target)]
