"""Tail numbers, as they stand in a column, a title or a name."""

import re
from functools import lru_cache

from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.cells import is_missing

_AIRCRAFT_TYPE = re.compile(
    r".* .*|(mi|ми|мі|ka|ка|aw|ec|as|sa|bo|bk|md|uh|ch|pc|tbm|bell)-?\d.*|[hb]\d{3}\D*|s-?\d\d\D*|[a-zа-я]{6,}",
    re.IGNORECASE,
)
_REGISTRATION = re.compile(r"[A-Z]-[A-Z]{4}|[A-Z\d][A-Z]-[A-Z]{3}|[A-Z]{2}-\d{5}|N\d{3,5}|N\d{1,4}[A-Z]{1,2}")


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
            meaning, tail = names.get_vocabulary().meaning(key), value.strip()
            if meaning and meaning.name == names.TAIL and re.fullmatch(r"[\w-]{2,12}", tail) and is_tail(meaning, tail):
                found.append((meaning.rank, tail))
    return min(found)[1] if found else None
