"""The columns of a forecast's tables that describe the operating point, where nobody has named them."""

import polars as pl

from turbotrend.core.channels import CHANNELS, Role
from turbotrend.ingest.parsing.names import N1, get_vocabulary

_POWER_SETTINGS = ("torque", "fan_speed", N1, "ng")  # the first that is recorded says how hard the engine was run


def conditions_by_header(past: pl.DataFrame, now: pl.DataFrame) -> list[str]:
    """The air data, and with it one power setting. Taken for readings, they would hide wear behind weather and load.

    A row counts only if it has every condition, so a column with blanks in the units to forecast is not taken.
    """
    numeric = [name for name in past.columns if past.schema[name] == now.schema.get(name) == pl.Float64]
    whole = (name for name in numeric if not now[name].null_count() and 2 * past[name].null_count() < past.height)
    channels = {
        name: meaning.name for name in whole if (meaning := get_vocabulary().meaning(name)) and not meaning.is_doubtful
    }
    air = [name for name, channel in channels.items() if channel in CHANNELS and CHANNELS[channel].role is Role.AMBIENT]
    power = [name for setting in _POWER_SETTINGS for name, channel in channels.items() if channel == setting]
    found = air + power[:1] if air else []
    return found if set(numeric) - {"unit", "cycle", *found} else []
