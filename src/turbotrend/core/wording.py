"""Lists, sentences and times, worded alike everywhere."""

from collections.abc import Sequence

from turbotrend.core.findings import Moment
from turbotrend.core.log import Source


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def when(moment: Moment) -> str:
    return f"{moment.time:%Y-%m-%d %H:%M}" if moment.time else f"{moment.seconds:,.0f} s into {moment.log}"


def degrees(difference: float, source: Source | None = None) -> str:
    """A difference of temperatures in °C, to a whole degree of the unit that the `source` is written in."""
    source = source or Source("", "°C")
    return f"{difference / source.scale:.0f} {source.unit.replace('degC', '°C')}"
