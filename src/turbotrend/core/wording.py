"""Lists, sentences and times, worded alike everywhere."""

from collections.abc import Sequence
from datetime import datetime

from turbotrend.core.findings import Moment
from turbotrend.core.log import Source
from turbotrend.core.maintenance import END_OF_DAY


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(words: Sequence[str], most: int) -> str:
    """A list that stays short: "a, b and 7 more"."""
    return listed(words if len(words) <= most + 1 else [*words[:most], f"{len(words) - most:,} more"])


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def when(moment: Moment) -> str:
    return dated(moment.time) if moment.time else f"{moment.seconds:,.0f} s into {moment.log}"


def on(moment: Moment) -> str:
    return f"on {dated(moment.time)}" if moment.time else f"in {moment.log}"


def dated(time: datetime) -> str:
    """What was given only a date is kept at the start or the end of that day, which nobody said."""
    return f"{time:%Y-%m-%d}" if time.time() == END_OF_DAY else f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def degrees(difference: float, source: Source | None = None) -> str:
    """A difference of temperatures in °C, to a whole degree of the unit that the `source` is written in."""
    source = source or Source("", "°C")
    return f"{difference / source.scale:.0f} {source.unit.replace('degC', '°C')}"
