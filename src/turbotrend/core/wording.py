"""Lists, sentences and times, worded alike everywhere."""

from collections.abc import Sequence
from datetime import datetime

from turbotrend.core.findings import Moment
from turbotrend.core.log import Source
from turbotrend.core.maintenance import END_OF_DAY
from turbotrend.core.units import shown_unit


def listed(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    """Such as "1 flight" or "1,200 flights"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(words: Sequence[str], most: int) -> str:
    """A list that stays short: "a, b and 7 more"."""
    return listed(words if len(words) <= most + 1 else [*words[:most], f"{len(words) - most:,} more"])


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def lower_first(text: str) -> str:
    """For a sentence that becomes part of another."""
    return text[:1].lower() + text[1:]


def with_unit(value: float, unit: str) -> str:
    return f"{value:g} {shown_unit(unit)}".strip()


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as lines of text, with its columns aligned on the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def when(moment: Moment) -> str:
    """Such as "2026-03-14 16:30" or, in an undated log, "90 s into a.csv"."""
    return dated(moment.time) if moment.time else f"{moment.seconds:,.0f} s into {moment.log}"


def on(moment: Moment) -> str:
    """Such as "on 2026-03-14 16:30" or, in an undated log, "in a.csv"."""
    return f"on {dated(moment.time)}" if moment.time else f"in {moment.log}"


def dated(time: datetime) -> str:
    """A time to the minute. One that was given as a bare date is stored as that day's start or end, and shows bare."""
    return f"{time:%Y-%m-%d}" if time.time() == END_OF_DAY else f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def degrees(difference: float, source: Source | None = None) -> str:
    """A difference of temperatures in °C, to a whole degree of the unit that the `source` is written in."""
    source = source or Source("", "°C")
    return f"{difference / source.scale:.0f} {shown_unit(source.unit)}"
