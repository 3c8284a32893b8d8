"""What one cell holds, as people and recorders write it. Files and streams both go by this."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.units import find_unit

POINT, COMMA = ".", ","
# A number whose one mark could be a decimal mark, or could part thousands: 1.250 or 1,250.
AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"

_ON = (
    "on, true, yes, y, t, open, active, lit, set, chip, chips, detected, warn, warning, caution, alarm, fault, "
    "ja, oui, si, sí, вкл, да, истина, есть, горит, стружка, увімк, так, істина"
)
_OFF = (
    "off, false, no, n, f, closed, inactive, ok, norm, normal, clear, clr, no chip, no chips, not detected, no fault, "
    "nein, non, норма, выкл, откл, нет, ложь, не горит, вимк, ні, хибність"
)
_SWITCH = dict.fromkeys(_ON.split(", "), 1.0) | dict.fromkeys(_OFF.split(", "), 0.0)

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_PLAIN_NUMBER = re.compile(rf"[-+]?(?=[.,]?[0-9])[0-9]*(?:(?P<mark>[.,])[0-9]+|[.,])?{_EXPONENT}")
_GROUPED_NUMBERS = {  # by decimal mark
    POINT: re.compile(rf"[-+]?[0-9]+(,[0-9]{{3}})+(\.[0-9]*)?{_EXPONENT}"),
    COMMA: re.compile(rf"[-+]?[0-9]+(\.[0-9]{{3}})+(,[0-9]*)?{_EXPONENT}"),
}
_NUMBER_AND_UNIT = re.compile(rf"([-+]?[0-9.,]*[0-9][.,]?{_EXPONENT})\s*(\D.{{0,11}})?")
_MINUS_AS_IN_ACCOUNTS = re.compile(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$")  # (12.5) and 12.5-
_GAP_BETWEEN_THOUSANDS = re.compile(r"(?<=[0-9])[\s'’](?=[0-9]{3})")

# A recorder marks a value that is past a limit, or past its gauge's range: 1030*, !1030, 1030 HI, 1030E, >999.
_FLAG_WORD = r"hi|high|lo|low|over(?: ?(?:limit|range|temp))?|ovr|max|exc(?:eed\w*)?|alarm|warn(?:ing)?|red|прев\w*"
_FLAG = rf"(?:[(\[]?(?:[*!^~?†@↑↓▲▼]{{1,3}}|{_FLAG_WORD})[)\]]?)"
# Only after the number, since E12 is an error's code.
_FLAG_LETTERS = r"\(?(?:e|ex|o/?[lt])\)?"
_FLAGGED = re.compile(
    rf"(?P<bound>[<>≤≥]=?)?\s*{_FLAG}?\s*(?P<number>[-+−]?[.,]?[0-9].*?)\s*(?P<plus>\+)?(?:{_FLAG}|#|{_FLAG_LETTERS})?",
    re.IGNORECASE,
)
_JUST_PAST = 1e-7  # so that >999 is over a limit of 999

_is_overflow = re.compile(r"\*{2,}|#{2,}|[-+]?inf(inity)?", re.IGNORECASE).fullmatch  # a number too large to write
_is_cut_at_exponent = re.compile(r"[-+]?[0-9][.,][0-9]+[eE][-+]?").fullmatch  # what is left of 1.030E+03
_is_ambiguous = re.compile(AMBIGUOUS).match
_is_missing = re.compile(
    r"[-–—−_*?.\s]*|#?n/?a|[-+]?nan|null|none|nil|[-+]?inf(inity)?|#[a-zа-я/0]+[!?]|#+|#?н/?д", re.IGNORECASE
).fullmatch
_is_value = re.compile(
    r"""["'=\s]*[-+−–(]?[.,]?\d[-+\d\s.,:/'’TZeE]*(\s*([ap]\.?m\.?|utc|gmt|%|°[CFС]?))?[)"\s]*"""
    r"|\s*(\d{1,2}[- ]\w{3,9}\.?[- ,]+\d{2,4}|\w{3,9}\.? \d{1,2},? \d{4}).{0,24}",
    re.IGNORECASE,
).fullmatch


class Cell(NamedTuple):
    value: float = math.nan  # NaN if it is no number
    mark: str = ""  # the decimal mark that `value` was read with: "," for 91,5 and for 1.250.000
    ambiguous: bool = False  # the mark could part thousands instead, so other cells must show which it does
    unit: str = ""  # as in "780 °C"
    unreadable: bool = False  # neither a number nor a usual way to say "missing"
    flagged: bool = False  # it has a mark besides its number, as 1030* and >999 have

    @property
    def shown_mark(self) -> str:
        """The decimal mark that this cell proves its table to have, if any."""
        return "" if self.ambiguous else self.mark

    def value_with(self, decimal_mark: str) -> float:
        return float(round(1000 * self.value)) if self.ambiguous and self.mark != decimal_mark else self.value


@lru_cache(maxsize=8192)
def parse_cell(text: str, is_switch: bool = False) -> Cell:
    """Only in the column of a switch is "OFF" a zero: a sensor that says so has no value."""
    if cell := _number(text.strip()):
        return cell
    bare = unicodedata.normalize("NFKC", text).strip().strip("'\"=")
    if is_switch and (switch := switch_value(bare)) is not None:
        return Cell(switch)
    if cell := _number_as_people_write_it(bare):
        return cell
    if (
        not _is_cut_at_exponent(bare)
        and (parts := _FLAGGED.fullmatch(bare))
        and (cell := _number_as_people_write_it(parts["number"]))
    ):
        past = {">": 1, "+": 1, "<": -1}.get(parts["bound"] or parts["plus"], 0)
        return cell._replace(value=cell.value + past * _JUST_PAST, flagged=True)
    return Cell(unreadable=not is_missing(bare) or _is_overflow(bare) is not None)


def _number_as_people_write_it(text: str) -> Cell | None:
    """A number with gaps in it, an odd minus or a unit."""
    signed = _MINUS_AS_IN_ACCOUNTS.sub(r"-\1\2", re.sub("^[−–]", "-", text))
    if parts := _NUMBER_AND_UNIT.fullmatch(_GAP_BETWEEN_THOUSANDS.sub("", signed)):
        number, unit = parts[1], (parts[2] or "").strip()
        is_unit = find_unit(unit) and not unit.endswith(("*", "^", "?"))
        if (not unit or is_unit) and (cell := _number(number)):
            return cell._replace(unit=unit)
    return None


def _number(text: str) -> Cell | None:
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return Cell(float(text.replace(COMMA, POINT)), plain["mark"] or "", _is_ambiguous(text) is not None)
    for mark, form in _GROUPED_NUMBERS.items():
        if form.fullmatch(text):
            return Cell(float(text.replace(other_mark(mark), "").replace(COMMA, POINT)), mark)
    return None


def unambiguous(number: str) -> str:
    """A number whose point is known to be decimal, written so as to show it: 1.2500 does, and 1.250 doesn't."""
    return number + "0" if _is_ambiguous(number) else number


def passes_a_thousand(before: Floats | float, after: Floats | float) -> Bools | bool:
    """Whether two times in a row, read as decimals, fall as 999 and 1.000 do. The mark then parts thousands."""
    return (after >= 1) & (100 * after <= before) & (before < 1000)


def without_point_zero(cell: str) -> str:
    """A spreadsheet may write a label, such as the tail number 22301, as 22301.0."""
    return cell.removesuffix(".0")


def other_mark(mark: str) -> str:
    return COMMA if mark == POINT else POINT


@lru_cache(maxsize=4096)
def is_missing(cell: str) -> bool:
    return _is_missing(cell.strip()) is not None


def switch_value(cell: str) -> float | None:
    """1 for a word such as "ON", and 0 for one such as "OFF"."""
    return _SWITCH.get(cell.strip(" .").lower())


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time, and so like no part of a header."""
    return cell.replace(".", "", 1).isdigit() or (len(cell) < 64 and _is_value(cell) is not None)
