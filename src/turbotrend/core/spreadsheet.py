"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from turbotrend.core.channels import Signal
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile

DECIMALS = 4
# Where a spreadsheet would begin a formula. One that splits at semicolons or tabs begins a cell after those too.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    """The byte order mark makes Excel read the text as UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
    return "\ufeff" + text.getvalue()


def column_gauge(channel: str, position: int | None, sources: Mapping[Signal, Source], profile: Profile) -> Gauge:
    """The gauge for a column of a CSV. A canonical unit keeps the spelling that the JSON has, such as "degC"."""
    gauge = Gauge.of(channel, position, sources, profile)
    return replace(gauge, unit=profile.channels[channel].unit) if (gauge.scale, gauge.offset) == (1, 0) else gauge


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return FORMULA.sub(r"\1'", value)
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, DECIMALS)
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else value
