"""What particular recorders leave unsaid, and what the lines above a table say."""

import re
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, STANDARD_TEMP_K
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.cells import is_missing
from turbotrend.ingest.parsing.layout import Header, Layout
from turbotrend.ingest.time.times import DAY_S, EPOCH, Kind, Times

_AVIDYNE_UNITS = {"OILT": "degF", "OILP": "psi", "OAT": "degC", "FF": "gph", "TIT": "degF", "PALT": "ft"}
_AIRCRAFT_TYPE = re.compile(
    r".* .*|(mi|ми|мі|ka|ка|aw|ec|as|sa|bo|bk|md|uh|ch|pc|tbm|bell)-?\d.*|[hb]\d{3}\D*|s-?\d\d\D*|[a-zа-я]{6,}",
    re.IGNORECASE,
)
_REGISTRATION = re.compile(r"[A-Z]-[A-Z]{4}|[A-Z\d][A-Z]-[A-Z]{3}|[A-Z]{2}-\d{5}|N\d{3,5}|N\d{1,4}[A-Z]{1,2}")
_AVIDYNE_START = re.compile(r"(\d\d?/\d\d?/\d\d)\s+(\d\d?:\d\d:\d\d)")


def _is_avidyne(layout: Layout) -> bool:
    return bool(layout.title) and layout.title[0].lower().startswith("avidyne")


def full_header(layout: Layout) -> Header:
    """The header, with the units that an Avidyne log doesn't write."""
    header = layout.header
    if _is_avidyne(layout) and not header.units:
        return replace(header, units=tuple(_AVIDYNE_UNITS.get(name.upper(), "") for name in header.names))
    return header


def dated_by_title(times: Times, layout: Layout) -> Times:
    """An Avidyne log has times of day, and gives its date once, month first, above the header."""
    found = _AVIDYNE_START.search(" ".join(layout.title)) if _is_avidyne(layout) else None
    if found is None or times.kind is not Kind.CLOCK:
        return times
    try:
        opened = (datetime.strptime(" ".join(found.groups()), "%m/%d/%y %H:%M:%S") - EPOCH).total_seconds()
    except ValueError:
        return times
    clock = times.seconds
    known = ~np.isnan(clock)
    clock[known] = np.unwrap(clock[known], period=DAY_S)
    return Times(clock + DAY_S * round((opened - clock[known][0]) / DAY_S), Kind.MOMENT)


def is_tail(key: names.Meaning, text: str) -> bool:
    """Under "Aircraft" stands as often the type, which would make a whole fleet one aircraft."""
    is_vague = key.spelling in ("aircraft", "helicopter", "ac", "ship")
    return not is_missing(text) and not (is_vague and _AIRCRAFT_TYPE.fullmatch(text))


def is_registration(name: str) -> bool:
    """Whether a sheet's or a folder's name is surely an aircraft's, as G-ABCD, RA-22301 and N412EM are."""
    return bool(_REGISTRATION.fullmatch(name.strip()))


@lru_cache(maxsize=256)
def tail_in_title(title: tuple[str, ...]) -> str | None:
    """A tail number given as "Tail: N123AB", aircraft_ident="N123AB", or in two cells."""
    found = []
    for line in title:
        for key, mark, value in re.findall(r'([^\W\d][\w /.]{0,30}?)\s*([:=,№])[\s,]*(?="?([^,;"]*))', line[:2000]):
            if mark == "," and not re.search(r"[-\d]", value):  # in "Tail,Pilot" both are headings
                continue
            meaning, tail = names.vocabulary().meaning(key), value.strip()
            if meaning and meaning.name == names.TAIL and re.fullmatch(r"[\w-]{2,12}", tail) and is_tail(meaning, tail):
                found.append((meaning.rank, tail))
    return min(found)[1] if found else None


def undo_altimeter_setting(altitude: Floats, setting: Floats) -> bool:
    """Make an altimeter's readings, in m, into pressure altitudes, in place. False if no setting can be used.

    The setting may be in inHg, hPa or mmHg: their ranges don't meet.
    """
    ratio = np.full_like(setting, np.nan)
    for kpa in (3.386389, 0.1, 0.133322):
        share = setting * (kpa / STANDARD_PRESSURE_KPA)
        np.copyto(ratio, share, where=np.abs(share - 1) < 0.09)
    known = np.flatnonzero(~np.isnan(ratio))
    if not len(known):
        return False
    held = ratio[known[np.maximum(np.searchsorted(known, np.arange(len(ratio)), side="right") - 1, 0)]]
    altitude += STANDARD_TEMP_K / LAPSE_K_PER_M * (1 - held**0.190263)
    return True
