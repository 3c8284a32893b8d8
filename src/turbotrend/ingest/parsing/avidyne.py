"""What an Avidyne log leaves out of its table: the units, and the date."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np

from turbotrend.ingest.parsing.header import Preamble, TableHeader
from turbotrend.ingest.time.times import DAY_S, EPOCH, TimeKind, Times

_AVIDYNE_UNITS = {"OILT": "degF", "OILP": "psi", "OAT": "degC", "FF": "gph", "TIT": "degF", "PALT": "ft"}
_AVIDYNE_START = re.compile(r"(\d\d?/\d\d?/\d\d)\s+(\d\d?:\d\d:\d\d)")


def _is_avidyne(preamble: Preamble) -> bool:
    return bool(preamble.title) and preamble.title[0].lower().startswith("avidyne")


def full_header(preamble: Preamble) -> TableHeader:
    """The header, with the units that an Avidyne log doesn't write."""
    header = preamble.header
    if _is_avidyne(preamble) and not header.units:
        return replace(header, units=tuple(_AVIDYNE_UNITS.get(name.upper(), "") for name in header.names))
    return header


def dated_by_title(times: Times, preamble: Preamble) -> Times:
    """An Avidyne log has times of day, and gives its date once, month first, above the header."""
    found = _AVIDYNE_START.search(" ".join(preamble.title)) if _is_avidyne(preamble) else None
    if found is None or times.kind is not TimeKind.CLOCK:
        return times
    try:
        opened = (datetime.strptime(" ".join(found.groups()), "%m/%d/%y %H:%M:%S") - EPOCH).total_seconds()
    except ValueError:
        return times
    clock = times.seconds
    known = ~np.isnan(clock)
    clock[known] = np.unwrap(clock[known], period=DAY_S)
    return Times(clock + DAY_S * round((opened - clock[known][0]) / DAY_S), TimeKind.MOMENT)
