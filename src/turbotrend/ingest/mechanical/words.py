"""What people write of chips, of oil changes and of where a sample is from."""

import math
import re
from functools import lru_cache

from turbotrend.core.mechanical import Debris
from turbotrend.core.spelling import fold
from turbotrend.ingest.limits import EVENT_LETTERS
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.parsing.names import with_any_endings


def _any_of(words: str) -> re.Pattern[str]:
    """A star stands for any ending."""
    return re.compile(rf"\b(?:{with_any_endings(words)})\b")


_CLAUSE = re.compile(fold(r"[,;.]|\b(?:but|except|however|но|кроме)\b"))
_NOTHING = _any_of(
    "no|nil|none|nothing|without|free|negative|nff|(?<!not )(?:clean|clear|ok)|not found|okay|normal|"
    "sat|satisfactory|serviceable|good|"
    "нет|без|не обнаруж*|чист*|норм*|отсутств*|немає"
)
_FUZZ = _any_of("fuzz|paste|sludge|dust|powder|carbon|lint|налёт|паст*|пыл*|шлам|нагар|кокс")
_METAL = _any_of(
    "chips?|flakes?|slivers?|particles?|splinters?|shavings?|swarf|debris|metal*|chunks?|fragments?|pieces?|"
    "steel|bronze|стружк*|частиц*|чешу*|металл*|блёст*"
)
_SOLID = _any_of("chips?|стружк*|flakes?|slivers?|splinters?|shavings?|swarf|chunks?|fragments?|pieces?|чешу*|частиц*")
_THINGS = rf"(?:(?:{_METAL.pattern}|{_FUZZ.pattern})(?: (?:or|nor|{fold('или|и')}))? ?)+"
_DENIED = re.compile(
    _any_of("no|nil|without|free of|free from|clear of|без|нет|не обнаружен*").pattern
    + rf"(?: [^\W\d]+){{0,2}}? {_THINGS}"
    rf"|{_THINGS}[-: ]*"
    + _any_of("none|nil|free|no$|not (?:found|present|seen|detected)|нет|немає|не (?:обнаруж|выявл)*|отсутств*").pattern
)
_HEAVY = _any_of("heavy|large|many|numerous|chunks?|bearing|m50|spall*|крупн*|много|обильн*|подшипник*")
_DETECTOR = _any_of("chip (?:detector|plug|light|check)s?|сигнализатор* стружки")
_LIGHT = _any_of("chip light|light on|illuminated|табло|сработал*")
_WHERE_CHIPS_ARE = _any_of(
    "chip (?:det|plug|light|warning|caution)*|mag(?:netic)? plugs?|mcd|(?:in|on) (?:the )?(?:engine )?(?:oil|filter)|"
    "стружк*|магнитн* пробк*"
)
_NO_FINDING = _any_of(
    "test*|bulb|lamp|inop*|wir(?:e|es|ing)|connector|spurious|false|(?:check|inspect|monitor|watch)* for|"
    "chip light (?:check|replac|chang|repair)*|samples?|analysis|soap|ppm|lab|провер*|ложн*|проб[аы]|анализ*"
)
_OIL_CHANGE = _any_of(
    "oil(?: (?:and|&) filters?| filter and oil| was| system)? (?:chang*|replac*|drain*|renew*|flush*)|"
    "(?:chang|replac|drain|renew)*(?: the| of)?(?: engine)? oil(?! (?:filter|pump|cooler|press|temp|seal|line)*)|"
    "(?:new|fresh) oil(?! (?:filter|pump|cooler)*)|(?:замен|смен|замін)* (?:масл[ао]|оливи)|масло (?:замен|смен|слит)*"
)
_NOT_DONE = _any_of("no|not|due|next|recommend*|defer*|before|should|не|рекоменд*|перед")
_NOT_THE_ENGINE = _any_of(
    "[mtir]gb|mrgb|trgb|xmsn|transmission|main gear ?box|tail|intermediate|rotor|hydraulic*|apu|"
    "главн*|хвостов*|промежуточн*|редуктор*|вр|гидро*|всу"
)


def debris_in(finding: str) -> Debris | None:
    """The worst that any clause says. None where its words are not known."""
    count = parse_cell(finding, is_switch=True).value
    if not math.isnan(count):
        return Debris.CHIPS if count > 0 else Debris.NONE
    text = re.sub(r"\bno\.? ?(?=\d)", " ", fold(finding[:EVENT_LETTERS]))  # "No. 2 plug" denies nothing
    return max((found for clause in _CLAUSE.split(text) if (found := _in_clause(clause)) is not None), default=None)


def _in_clause(clause: str) -> Debris | None:
    """Metal counts unless the words right beside it deny it, so "flakes not magnetic" is a finding."""
    words = _DENIED.sub(" none ", _DETECTOR.sub(" ", clause))
    if _FUZZ.search(words) and not _SOLID.search(words):
        return Debris.FUZZ
    if _METAL.search(words):
        return Debris.HEAVY if _HEAVY.search(words) else Debris.CHIPS
    if _NOTHING.search(words):
        return Debris.NONE
    return Debris.CHIPS if _LIGHT.search(clause) else None


@lru_cache(maxsize=4096)
def tells_of_chips(remark: str) -> bool:
    """Metal in an engine's oil, or its chip light. A remark may be of anything, so it must say where."""
    text = fold(remark[:EVENT_LETTERS])
    if not _WHERE_CHIPS_ARE.search(text):
        return False
    clauses = [each for each in _CLAUSE.split(text) if not _NO_FINDING.search(each)]
    places = [each for each in _CLAUSE.split(text) if _WHERE_CHIPS_ARE.search(each)]
    return not all(map(_NOT_THE_ENGINE.search, places)) and (debris_in(",".join(clauses)) or 0) >= Debris.CHIPS


@lru_cache(maxsize=4096)
def tells_of_oil_change(remark: str) -> bool:
    return any(_OIL_CHANGE.search(clause) and not _NOT_DONE.search(clause) for clause in _CLAUSE.split(fold(remark)))


@lru_cache(maxsize=256)
def is_other_component(name: str) -> bool:
    """A laboratory's table has the gearboxes' samples too."""
    return bool(_NOT_THE_ENGINE.search(fold(name)))
