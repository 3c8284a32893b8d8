"""What the names of folders and files say: whose logs they hold, and in what order."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from turbotrend.core.spelling import fold
from turbotrend.ingest.identity.tails import is_registration
from turbotrend.ingest.sources.files import natural_order

UNNAMED = "aircraft"
_MONTHS = (
    "jan(?:uary)?|январь|січень",
    "feb(?:ruary)?|февраль|лютий",
    "mar(?:ch)?|март|березень",
    "apr(?:il)?|апрель|квітень",
    "may|май|травень",
    "june?|июнь|червень",
    "july?|июль|липень",
    "aug(?:ust)?|август|серпень",
    "sep(?:t|tember)?|сентябрь|вересень",
    "oct(?:ober)?|октябрь|жовтень",
    "nov(?:ember)?|ноябрь|листопад",
    "dec(?:ember)?|декабрь|грудень",
)
_MONTH = "|".join(_MONTHS)
_YEAR, _PART = r"(19[89]\d|20\d\d)", rf"(\d\d?|q[1-4]|w\d\d|{_MONTH})"
_DATE = re.compile(
    rf"({_YEAR}([-_. ]{_PART}){{0,2}}|({_PART}[-_. ]){{1,2}}{_YEAR}|\d\d?([-_.]\d\d?){{2}}"
    rf"|(\d\d?[-_ ]?)?({_MONTH})([-_ ]?{_YEAR})?"
    rf"|{_YEAR}(0[1-9]|1[0-2])([0-3]\d)?|{_YEAR}q[1-4])([-_ t]\d\d([-_.:]?\d\d){{1,2}})?",
    re.IGNORECASE,
)
_PLAIN_WORD = (
    "logs?|data|csv|excel|parquet|raw|exports?|flights?|downloads?|fdr|hums|engines?|recorder|files|old|new|archive|"
    "backup|данные|полёты|полеты|выгрузк[аи]|архив|дані|польоти|архів"
)
_PLAIN_FOLDER = re.compile(rf"({_PLAIN_WORD})([-_ ]?({_PLAIN_WORD})){{0,3}}([-_ ]({_DATE.pattern}))?", re.IGNORECASE)
_MONTH_NAME = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(f'({month})' for month in _MONTHS)})(?![^\W\d_])", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(?<!\d)(?:(\d\d?)([-_. ]))?(\d\d?)[-_. ]{_YEAR}(?!\d)")


@lru_cache(maxsize=4096)
def aircraft_key(name: str) -> str:
    """A key that is the same for G-ABCD, GABCD and g abcd. Between two numbers a dash or a space does count."""
    return re.sub(r"(?<=\D)[-_ ]|[-_ ](?=\D)", "", fold(name.strip()))


def is_plain(name: str) -> bool:
    """Whether it holds nothing but dates, and words such as "logs" that could be any aircraft's."""
    name = name.strip(" -_.")
    return not name or name == UNNAMED or bool(_PLAIN_FOLDER.fullmatch(name) or _DATE.fullmatch(name))


def name_order(paths: Sequence[str]) -> list[int]:
    """The natural order of paths, in which a date goes by the calendar: 31.03.2026 is before 01.04.2026."""
    numbered = ["".join(map(_with_months_numbered, path.rpartition(os.sep))) for path in paths]
    if 2 * sum(bool(_YEAR_LAST.search(path)) for path in numbered) <= len(paths):  # a stray 2015 is a time of day
        return _in_order(numbered)
    pairs = [date for path in numbered for date in _YEAR_LAST.findall(path) if date[0]]
    day_first = any(mark == "." or int(first) > 12 for first, mark, _, _ in pairs)
    day_first &= all(int(second) <= 12 for _, _, second, _ in pairs)
    return _in_order([_YEAR_LAST.sub(r"\4-\3-\1" if day_first else r"\4-\1-\3", path) for path in numbered])


@lru_cache(maxsize=64)
def _with_months_numbered(text: str) -> str:
    """Remembered, since many paths share their folders."""
    return _MONTH_NAME.sub(lambda month: str(month.lastindex), text)


def _in_order(names: Sequence[str]) -> list[int]:
    return sorted(range(len(names)), key=lambda number: natural_order(names[number]))


def aircraft_of_folders(folders: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """The aircraft that each folder stands for: its name, passing over those named for a date.

    A name such as "logs" is passed over too where several folders have it, since those are different aircraft's, and
    where it lies in a folder named for a registration.
    """
    undated = {folder: _without_dates(folder) for folder in folders}
    parents = defaultdict(set)
    for names in filter(None, undated.values()):
        parents[names[-1]].add(_without_dates(names[:-1]))
    named = {}
    for folder, names in undated.items():
        above = names
        while above and _PLAIN_FOLDER.fullmatch(above[-1]):
            above = _without_dates(above[:-1])
        if names and (len(parents[names[-1]]) > 1 or (above and is_registration(above[-1]))):
            names = above
        named[folder] = names[-1] if names else UNNAMED
    return named


def _without_dates(folder: tuple[str, ...]) -> tuple[str, ...]:
    while folder:
        # A bare 03 is a month or a day only under a year: helicopters are numbered so too.
        numbers = next((count for count in (0, 1, 2) if not re.fullmatch(r"[0-3]?\d", folder[-1 - count :][0])), 0)
        if len(folder) <= numbers or not _DATE.fullmatch(folder[-1 - numbers]):
            break
        folder = folder[: -1 - numbers]
    return folder
