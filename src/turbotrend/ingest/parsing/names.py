"""What a column's header says: "ITT L (°F)" is the gas temperature of engine 1, in °F."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.channels import CHANNELS, Channel, Role
from turbotrend.core.spelling import fold
from turbotrend.core.units import conversion, find_unit
from turbotrend.ingest import limits

# Columns that are read, but are not channels. Of two that could serve, the one spelled earlier does.
TIME, DATE, UTC_OFFSET, TAIL, ENGINE, ALTIMETER = "time", "date", "utc_offset", "tail", "engine", "altimeter"
NOT_CHANNELS = (UTC_OFFSET, TAIL, ENGINE, ALTIMETER)
INDICATED_ALTITUDES = ("altb", "baroalt", "altbaro", "altind")  # as the altimeter shows them, with its setting applied
N1, N2 = "n1", "n2"  # shaft speeds, whose channels depend on the engine type
_OTHER_COLUMNS = {
    TIME: "timestamp, date time, date and time, datetime utc, timestamp utc, utc time, time utc, utc, gmt, gmt time, "
    "zulu, lcl time, local time, time local, time of day, gps time, unix time, unix, epoch, epoch time, "
    "unix timestamp, elapsed time, time elapsed, elapsed, rel time, relative time, session time, seconds, secs, sec, "
    "ts, t, время, дата время, дата и время, время utc, час, дата час, дата і час, дата та час, час utc",
    DATE: "utc date, date utc, lcl date, local date, flight date, gps date, day, дата, дата полёта, дата польоту",
    UTC_OFFSET: "utcofst",
    TAIL: "tail number, tail no, tail num, registration, reg, aircraft, aircraft id, aircraft ident, aircraft reg, "
    "aircraft registration, a/c, a/c reg, helicopter, борт, бортовой номер, бортовий номер, номер борта, "
    "aircraft no, aircraft number, a/c no, acft reg, reg no, registration no, registration number, rego, ship, "
    "ship no, ship number",
    ENGINE: "eng, engine no, eng no, engine number, engine position, engine pos, engine id, двигатель, двигун, дв",
    ALTIMETER: "baroa, baro setting, altimeter setting, qnh",
    N1: "n1 speed, n1 rpm",
    N2: "n2 speed, n2 rpm",
}
_SHORT = {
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
_BARE_ENGINE_WORD = re.compile(rf"^(?:{_ENGINE_WORD})|(?:{_ENGINE_WORD})$")
_FUEL = re.compile(fold("fuel(?: burn| consumption| cons)?|топливо|расход|паливо|витрата"))
_NO_UNIT = {fold(text) for text in ("", "-", "--", "deg", "degrees", "°", "град")}


class Meaning(NamedTuple):
    name: str  # a channel's, or one of the other columns' above
    engine: int | None = None
    unit: str = ""  # as written
    rank: int = 0  # the spelling's place among those of its name
    spelling: str = ""


def _words(text: str) -> str:
    return " ".join(_SHORT.get(word, word) for word in re.findall(r"[^\W_]+", fold(text)))


def _joined(text: str) -> str:
    return _words(text).replace(" ", "")


def engine_position(text: str) -> int | None:
    """The engine that a mark such as "2", "Eng 2" or "RH" stands for."""
    mark = _MARK_ALONE.fullmatch(_words(text.removesuffix(".0")))
    return _position(mark) if mark else None


def _position(mark: re.Match[str]) -> int:
    return 1 if mark["left"] else 2 if mark["right"] else int(mark["number"])


class Vocabulary:
    """The spellings of a set of channels."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self.channels = {channel.name: channel for channel in channels if channel.role is not Role.SAMPLED}
        spellings = {name: [name, *others.split(", ")] for name, others in _OTHER_COLUMNS.items()}
        for channel in self.channels.values():
            spellings[channel.name] = [channel.name, channel.label, *channel.spellings]
        self._spelled: dict[str, Meaning] = {}
        for name, texts in spellings.items():
            for rank, text in enumerate(texts):
                for key in (_joined(text), re.sub(r"[\W_]", "", fold(text))):
                    self._spelled[key] = Meaning(name, rank=rank, spelling=_joined(text))
        self.meaning = lru_cache(maxsize=4 * limits.COLUMNS)(self._meaning)

    def __reduce__(self) -> tuple[object, ...]:
        """Sent to another process, it is that process's own, so that the caches keyed by it still serve."""
        return vocabulary, (tuple(self.channels.values()),)

    def _meaning(self, header: str) -> Meaning | None:
        """What the header names, if anything."""
        if len(header) > 200:
            return None
        for name, unit in _name_and_unit(unicodedata.normalize("NFKC", header.replace("º", "°")).strip()):
            found = self._named(_words(name)) or self._fuel_flow(name, unit)
            if found and self._is_its_unit(unit, found.name):
                knots = "kt" if found.spelling in ("kias", "kcas") else ""
                return found._replace(unit=knots if fold(unit).strip() in _NO_UNIT else unit.strip())
        return None

    def _fuel_flow(self, name: str, unit: str) -> Meaning | None:
        """Only its unit tells "Fuel PPH" from the fuel on board."""
        if not (find_unit(unit, "mass flow") or find_unit(unit, "volume flow")):
            return None
        found = self._named(_FUEL.sub("fuel flow", _words(name)))
        return found._replace(rank=found.rank + 50) if found and found.name == "fuel_flow" else None

    def _is_its_unit(self, unit: str, name: str) -> bool:
        """Not in "Engine hours", nor in "ITT L", which is the left engine's and not in litres."""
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
                if self._is_of_engine(found.name):
                    return found._replace(engine=_position(mark))
                if found.name in self.channels and mark[0].isdigit() and place in _MARK_PLACES:
                    # One of several probes. A side would not do: "R ALT" is the radio altimeter.
                    return found._replace(rank=found.rank + 100 * _position(mark))
        return self._look_up(words)

    def _look_up(self, words: str) -> Meaning | None:
        key = words.replace(" ", "")
        if key in self._spelled:
            return self._spelled[key]
        found = self._spelled.get(_BARE_ENGINE_WORD.sub("", key))
        return found if found and self._is_of_engine(found.name) else None

    def _is_of_engine(self, name: str) -> bool:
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
        (unit.strip() for _, unit in _name_and_unit(header[:200]) if find_unit(unit) and unit != header[-1]), ""
    )


@lru_cache(maxsize=16)
def vocabulary(channels: tuple[Channel, ...] = tuple(CHANNELS.values())) -> Vocabulary:
    return Vocabulary(channels)
