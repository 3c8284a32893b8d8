"""What a column's header says: "ITT L (°F)" is the gas temperature of engine 1, in °F."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.channels import CHANNELS, Channel, Role
from turbotrend.core.spelling import fold
from turbotrend.core.units import conversion, find_unit
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.cells import without_point_zero

# Columns that are read, but are not channels. Of two that could serve, the one spelled earlier does.
TIME, DATE, UTC_OFFSET, TAIL, ENGINE, ALTIMETER = "time", "date", "utc_offset", "tail", "engine", "altimeter"
NOT_CHANNELS = (UTC_OFFSET, TAIL, ENGINE, ALTIMETER)
INDICATED_ALTITUDE = "altb"  # as the altimeter shows it, with its setting applied
INDICATED_ALTITUDES = (INDICATED_ALTITUDE, "baroalt", "altbaro", "altind")  # its spellings
# A date or a time of day may be given in parts, which are known by each other: see `calendar_parts`.
YEAR, MONTH, DAY = DATE_PARTS = ("date_year", "date_month", "date_day")
HOUR, MINUTE, SECOND = CLOCK_PARTS = ("clock_hour", "clock_minute", "clock_second")
MILLISECOND = "clock_millisecond"
PARTS = (*DATE_PARTS, *CLOCK_PARTS, MILLISECOND)
N1, N2 = "n1", "n2"  # shaft speeds, whose channels depend on the engine type
_OTHER_COLUMNS = {
    TIME: "timestamp, date time, date and time, datetime utc, timestamp utc, utc time, time utc, utc, gmt, gmt time, "
    "zulu, lcl time, local time, time local, time of day, gps time, unix time, unix, epoch, epoch time, "
    "unix timestamp, elapsed time, time elapsed, elapsed, rel time, relative time, session time, seconds, secs, sec, "
    "seconds of day, seconds since midnight, rtc, wall clock, datum zeit, "
    "ts, t, время, дата время, дата и время, время utc, час, дата час, дата і час, дата та час, час utc",
    DATE: "utc date, date utc, lcl date, local date, flight date, gps date, day, дата, дата полёта, дата польоту",
    UTC_OFFSET: "utcofst, utc offset",
    TAIL: "tail number, tail no, tail num, registration, reg, aircraft, aircraft id, aircraft ident, aircraft reg, "
    "aircraft registration, a/c, a/c reg, helicopter, борт, бортовой номер, бортовий номер, номер борта, "
    "aircraft no, aircraft number, a/c no, acft reg, reg no, registration no, registration number, rego, ship, "
    "ship no, ship number",
    ENGINE: "eng, engine no, eng no, engine number, engine position, engine pos, engine id, двигатель, двигун, дв",
    ALTIMETER: "baroa, baro setting, altimeter setting, qnh",
    N1: "n1 speed, n1 rpm",
    N2: "n2 speed, n2 rpm",
}
_PART_SPELLINGS = (
    "year yr yyyy yy год рік",
    "month mon mo mm месяц місяць",
    "day dd день число",
    "hour hours hr hh час часы година",
    "minute minutes min mi mm мин минута минуты хв хвилина",
    "second seconds sec secs ss сек секунда секунды",
    "millisecond milliseconds msec ms мс",
)
# These could be other things, and count only where all of the six parts are there.
_LOOSE_PART_SPELLINGS = (
    "years y jahr année annee año ano",
    "months mth m monat mois mes мес",
    "days dy d dayofmonth tag jour día dia",
    "hrs h stunde heure hora ч",
    "mins mn m minuto",
    "sc s sekunde seconde segundo с",
    "",
)
_BESIDE_A_PART = re.compile("^(?:utc|gmt|zulu|gps|date|time|clock)+")
# Words that may stand beside a name and leave its meaning alone. "Selected" and "corrected" don't.
_PLAIN_WORDS = frozenset(
    fold(
        "actual act indicated ind measured meas computed comp calibrated value val filtered filt average avg mean "
        "sensor signal reading raw tach fadec eec ecu факт фактическая фактический фактические изм измеренная"
    ).split()
)
_WORDS_OF_A_LIGHT = _PLAIN_WORDS | frozenset(
    fold(
        "det detect detected detector light lt lamp warn warning caution alarm alert status flag discrete "
        "табло сигнал лампа"
    ).split()
)
_SHAFT_NAMES = {N1: ("ng", "fan_speed"), N2: ("ng", "np")}  # the channels that each may be
UTC_WORDS = frozenset(("utc", "gmt", "zulu", "gps"))
_CLOCK_WORDS = UTC_WORDS | frozenset(fold("lcl local system sys rtc recorder log and of местное системное").split())
# Of two columns for one signal, the lower rank wins. These are added to a spelling's rank:
INDIRECT = 50  # its channel follows only from its unit or from the engine type
_EACH_PROBE = 100  # times its number, for one of several probes
_QUALIFIED = 2000  # it has other words beside it
_DOUBTFUL = 10_000  # it may well mean something else
_ABBREVIATIONS = {
    "temperature": "temp",
    "pressure": "press",
    "pres": "press",
    "altitude": "alt",
    fold("темп"): fold("температура"),
}
_LEFT = fold("left|lh|l|port|левый|левого|левая|лев|лівий|лівого|лів|л")
_RIGHT = fold("right|rh|r|stbd|правый|правого|правая|правий|прав|п")  # not "пр", which means corrected
_ENGINE_WORD = fold("engine|eng|двигатель|двигателя|двигуна|двигун|двиг|дв")
_MARK = (
    rf"(?:(?:{_ENGINE_WORD}|e) ?)?(?:no ?)?(?:(?P<left>{_LEFT})|(?P<right>{_RIGHT})|0?(?P<number>[1-{limits.ENGINES}]))"
    rf"(?: ?(?:{_ENGINE_WORD}))?"
)
_MARK_ALONE = re.compile(_MARK)
_MARK_PLACES = [re.compile(pattern) for pattern in (rf"\b{_MARK}$", rf"^{_MARK}\b", rf"\b{_MARK}\b")]
# A mark may be joined to a name, as in ITT2 or LFF, but "RPM" is not the right engine's "Рм".
_MARK_JOINED = [
    re.compile(pattern) for pattern in (rf"(?:(?<=\w\w)|(?<=^q)(?=\d)){_MARK}$", rf"^(?!rpm){_MARK}(?=\w\w)")
]
_SAYS_ENGINE = re.compile(rf"\b(?:(?:{_ENGINE_WORD})(?:\d|\b)|e\d\d?\b)")
_CYRILLIC = re.compile("[а-я]", re.IGNORECASE)
_MISREAD_RUSSIAN = re.compile("[À-ÿ]")
_BARE_ENGINE_WORD = re.compile(rf"^(?:{_ENGINE_WORD})|(?:{_ENGINE_WORD})$")
_FUEL = re.compile(fold("fuel(?: burn| consumption| cons)?|топливо|расход|паливо|витрата"))
_NO_UNIT = {fold(text) for text in ("", "-", "--", "deg", "degrees", "°", "град")}


class Meaning(NamedTuple):
    name: str  # a channel's, or one of the other columns' above
    engine: int | None = None
    unit: str = ""  # as written
    rank: int = 0  # the spelling's place among those of its name
    spelling: str = ""

    @property
    def name_in_map(self) -> str:
        """A map must tell an indicated altitude from a pressure altitude, though both give one channel."""
        return INDICATED_ALTITUDE if self.spelling in INDICATED_ALTITUDES else self.name

    @property
    def is_doubtful(self) -> bool:
        """Whether it may mean something else: "TH" may be "tн" or a heading, and "OIPL" "OIP L" or a light."""
        return self.rank >= _DOUBTFUL


def words_of(text: str) -> str:
    return " ".join(_ABBREVIATIONS.get(word, word) for word in re.findall(r"[^\W_]+", fold(text)))


def letters_of(text: str) -> str:
    """Only its letters and digits, folded."""
    return re.sub(r"[\W_]", "", fold(text))


def before_brackets(header: str) -> str:
    """A header without the unit or the hint that it has in brackets."""
    return re.sub(r"[(\[].*", "", header[: limits.HEADER_LETTERS])


def with_any_endings(spellings: str) -> str:
    """A regular expression for folded text, from one in which a star stands for any ending of a word."""
    return fold(spellings).replace("*", r"\w*")


def _spelling_key(text: str) -> str:
    return words_of(text).replace(" ", "")


@lru_cache(maxsize=1024)
def engine_position(text: str) -> int | None:
    """The engine that a mark such as "2", "Eng 2" or "RH" stands for."""
    mark = _MARK_ALONE.fullmatch(words_of(without_point_zero(text)))
    return _position(mark) if mark else None


def engine_in(header: str) -> int | None:
    """The engine that is marked in a header whose name is not known."""
    words = words_of(header[: limits.HEADER_LETTERS].removesuffix(f"({unit_in(header)})"))
    return next((_position(mark) for place in _MARK_PLACES if (mark := place.search(words))), None)


def says_engine(words: str) -> bool:
    return _SAYS_ENGINE.search(words) is not None


def calendar_parts(headers: Sequence[str]) -> dict[int, str]:
    """By place, the columns that together give a date, or a time of day. "Hours" by itself is an engine's."""
    bare = (words_of(before_brackets(header)).split() for header in headers)
    beside = (*_CLOCK_WORDS, "date", "time")
    names = [_BESIDE_A_PART.sub("", "".join(word for word in words if word not in beside)) for words in bare]
    places = _places_of_parts(names, _PART_SPELLINGS)
    if not places.keys() >= (six := {*DATE_PARTS, *CLOCK_PARTS}):
        loosely = _places_of_parts(names, map(" ".join, zip(_PART_SPELLINGS, _LOOSE_PART_SPELLINGS, strict=True)))
        places = loosely if loosely.keys() >= six else places
    if YEAR not in places and words_of(headers[places.get(MONTH, 0)]) == "mm":
        places.setdefault(MINUTE, places.get(MONTH, 0))
    usable: list[str] = []
    if places.keys() >= {YEAR, MONTH, DAY}:
        usable += DATE_PARTS
    if places.keys() >= {HOUR, MINUTE}:
        usable += (*CLOCK_PARTS, MILLISECOND)
    return {places[part]: part for part in usable if part in places}


def _places_of_parts(names: Sequence[str], spellings: Iterable[str]) -> dict[str, int]:
    """A name that two parts share, as "mm" is, goes first to the month."""
    spelled = {part: fold(own).split() for part, own in zip(PARTS, spellings, strict=True)}
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if part := next((part for part in PARTS if name in spelled[part] and part not in places), None):
            places[part] = place
    return places


def _position(mark: re.Match[str]) -> int:
    return 1 if mark["left"] else 2 if mark["right"] else int(mark["number"])


class Vocabulary:
    """The spellings of a set of channels."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self.channels = {channel.name: channel for channel in channels if channel.role is not Role.SAMPLED}
        spellings = {name: [name, *others.split(", ")] for name, others in _OTHER_COLUMNS.items()}
        spellings |= {part: [part] for part in PARTS}
        for channel in self.channels.values():
            spellings[channel.name] = [channel.name, channel.label, *channel.spellings]
        self._spelled: dict[str, Meaning] = {}
        for name, texts in spellings.items():
            for rank, text in enumerate(texts):
                for key in (_spelling_key(text), letters_of(text)):
                    self._spelled[key] = Meaning(name, rank=rank, spelling=_spelling_key(text))
        everywhere = [text for texts in spellings.values() for text in texts]
        self._look_alikes = {_spelling_key(text) for text in everywhere if len(text) == 2 and not text.isascii()}
        self._look_alikes -= {_spelling_key(text) for text in everywhere if text.isascii()}
        self.meaning = lru_cache(maxsize=4 * limits.COLUMNS)(self._meaning)

    def __reduce__(self) -> tuple[object, ...]:
        """Sent to another process, it is that process's own, so that the caches keyed by it still serve."""
        return get_vocabulary, (tuple(self.channels.values()),)

    def _meaning(self, header: str) -> Meaning | None:
        """What the header names, if anything."""
        if len(header) > limits.HEADER_LETTERS:
            return None
        found = self._read(header, self._named) or self._read(header, self._named_among_other_words)
        if not found or (found.unit and not find_unit(found.unit)):  # the "TQ" in "Torque (TQ) %" is no unit
            found = self._read(header, self._named_twice) or found
        if found and found.spelling in self._look_alikes and not _CYRILLIC.search(header):
            return found._replace(rank=found.rank + _DOUBTFUL)
        # One short Russian name among English ones is too little to tell a file's encoding by.
        if not found and _MISREAD_RUSSIAN.search(header):
            return self._read(header.encode("cp1252", "replace").decode("cp1251", "replace"), self._named)
        return found

    def _read(self, header: str, named: Callable[[str], Meaning | None]) -> Meaning | None:
        for name, unit in _name_and_unit(unicodedata.normalize("NFKC", header.replace("º", "°")).strip()):
            found = named(words_of(name)) or self._fuel_flow(name, unit)
            if found and self._is_its_unit(unit, found.name):
                knots = "kt" if found.spelling in ("kias", "kcas") else ""
                return found._replace(unit=knots if fold(unit).strip() in _NO_UNIT else unit.strip())
        return None

    def _fuel_flow(self, name: str, unit: str) -> Meaning | None:
        """Only its unit tells "Fuel PPH" from the fuel on board."""
        if not (find_unit(unit, "mass flow") or find_unit(unit, "volume flow")):
            return None
        found = self._named(_FUEL.sub("fuel flow", words_of(name)))
        return found._replace(rank=found.rank + INDIRECT) if found and found.name == "fuel_flow" else None

    def _is_its_unit(self, unit: str, name: str) -> bool:
        """Whether the text is a unit here. It is none in "Engine hours", nor in "ITT L", which is not in litres."""
        if name in (TAIL, ENGINE):
            return not find_unit(unit)
        return not engine_position(unit) or (name in self.channels and bool(conversion(unit, self.channels[name].unit)))

    def _named(self, words: str) -> Meaning | None:
        # "T4 5" would be engine 5 but for this: digits that stand apart are joined only as a last resort.
        if not re.search(r"\d \d", words) and (found := self._look_up(words)):
            return found
        for place in (*_MARK_PLACES, *_MARK_JOINED):
            for mark in place.finditer(words):
                found = self._look_up(words[: mark.start()] + words[mark.end() :])
                if found is None or (found.spelling, mark[0]) == ("t4", "5"):
                    continue
                if self.is_of_engine(found.name):
                    is_doubtful = place in _MARK_JOINED and mark[0] in ("l", "r")
                    return found._replace(engine=_position(mark), rank=found.rank + _DOUBTFUL * is_doubtful)
                if found.name in self.channels and mark[0].isdigit():
                    # One of several probes. A side would not do: "R ALT" is the radio altimeter.
                    return found._replace(
                        rank=found.rank + _EACH_PROBE * _position(mark) + _DOUBTFUL * (place in _MARK_JOINED)
                    )
        return self._look_up(words)

    def _named_among_other_words(self, words: str) -> Meaning | None:
        """As in "N2 Actual" and "GPS Date & Time"."""
        signals, speeds = (*self.channels, N1, N2), ("ng", "np", "nr", "fan_speed", N1, N2)
        for others, names in (
            (_PLAIN_WORDS, signals),
            (_PLAIN_WORDS | {"speed", "rpm"}, speeds),
            (_CLOCK_WORDS, (TIME, DATE)),
            (_WORDS_OF_A_LIGHT, [name for name, channel in self.channels.items() if channel.role is Role.FLAG]),
        ):
            rest = " ".join(word for word in words.split() if word not in others)
            if rest != words and (found := self._named(rest)) and found.name in names:
                return found._replace(rank=found.rank + _QUALIFIED)
        return None

    def _named_twice(self, words: str) -> Meaning | None:
        """As in "Gas generator speed Ng", and in "N2 Core", which says what N2 is."""

        def named(part: str) -> Meaning | None:
            return self._named(part) or self._named_among_other_words(part) or self._named(f"{part} speed")

        for gap in re.finditer(" ", words):
            if (first := named(words[: gap.start()])) and (second := named(words[gap.end() :])):
                other, found = sorted((first, second), key=lambda each: each.name in self.channels)
                is_one = other.name == found.name or found.name in _SHAFT_NAMES.get(other.name, ())
                if is_one and found.name in self.channels and not (first.engine and second.engine):
                    return found._replace(engine=first.engine or second.engine, rank=found.rank + _QUALIFIED)
        return None

    def _look_up(self, words: str) -> Meaning | None:
        key = words.replace(" ", "")
        if key in self._spelled:
            return self._spelled[key]
        found = self._spelled.get(_BARE_ENGINE_WORD.sub("", key))
        return found if found and self.is_of_engine(found.name) else None

    def is_of_engine(self, name: str) -> bool:
        return name in (N1, N2) or (name in self.channels and self.channels[name].of_engine)


def _name_and_unit(header: str) -> Iterator[tuple[str, str]]:
    """The ways to part a header into a name and a unit, likeliest first."""
    brackets = list(re.finditer(r"[(\[{]([^()\[\]{}]*)[)\]}]", header))[::-1]
    bracketed = [(header[: found.start()] + " " + header[found.end() :], found[1]) for found in brackets]
    trailing = [(header[: gap.start()], header[gap.end() :]) for gap in re.finditer(r"[\s,_/.:-]+|(?=[%°])", header)]
    yield from (pair for pair in bracketed + trailing if find_unit(pair[1]))
    if "%" in header:
        yield header, "%"
    yield header, ""
    yield from (pair for pair in trailing if pair[1] and fold(pair[1]) in _NO_UNIT)
    # What is in brackets, or after a comma, is taken for a unit even if it is not known, so that it can be asked about.
    yield from bracketed
    if "," in header:
        yield header.rpartition(",")[0], header.rpartition(",")[2]


def unit_in(header: str) -> str:
    """The unit in a header whose name is not known."""
    return next(
        (
            unit.strip()
            for _, unit in _name_and_unit(header[: limits.HEADER_LETTERS])
            if find_unit(unit) and unit != header[-1]
        ),
        "",
    )


@lru_cache(maxsize=16)
def get_vocabulary(channels: tuple[Channel, ...] = tuple(CHANNELS.values())) -> Vocabulary:
    return Vocabulary(channels)
