"""The columns that are not understood, and which of them look like an engine's."""

import re
from collections.abc import Iterable
from functools import lru_cache

from turbotrend.core.channels import Role, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import UnreadColumn
from turbotrend.core.spelling import fold
from turbotrend.core.units import find_unit
from turbotrend.ingest import limits
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.names import Vocabulary

MAY_BE_AN_ENGINES = "Not understood, and so not checked, though it may be an engine's"
NOT_UNDERSTOOD = "Other columns that are not read"

_WATCHED = (Role.POWER, Role.RESPONSE)
_ENGINE_QUANTITIES = ("share", "temperature", "mass flow", "volume flow", "pressure", "vibration", "rotation", "moment")
_is_of_airframe = re.compile(
    fold(
        r"\b(cabin|xmsn|[mit]gb|gearbox|transmission|hyd\w*|brake|collective|coll|cyclic|pedals?|stick|flaps?|trim|qty"
        r"|quantity|tank|level|batt\w*|static|baro\w*|humidity|attack|cdi|glideslope|limit|target"
        r"|heading|hdg|track|lat|latitude|lon|long|longitude|pitch|roll|yaw|wind|gps|pilot|crew|notes?|event|rec|record"
        r"|редуктор\w*|гидро\w*|кабин\w*|бак\w*|шаг)\b"
    )
).search
_is_numbered_input = re.compile(  # "Ch 2" need not be the second engine's
    fold(r"(ch|chan|channel|col|column|ain?|adc|analog|input|param|parameter|probe|sensor|tc|word|канал|датчик) \d")
).match
_HIGH_NUMBER = re.compile(r"(?<![\d.])(9|[1-9]\d)(?![\d.])")


def lacks_a_signal(signals: Iterable[Signal], vocabulary: Vocabulary) -> bool:
    """Whether an engine has no gas temperature, which every recorder takes, or lacks a sensor that its sibling has."""
    engine_signals = {
        s for s in signals if s.channel in (names.N1, names.N2) or vocabulary.channels[s.channel].role in _WATCHED
    }
    channels = {"tgt", *(signal.channel for signal in engine_signals)}
    return len(engine_signals) < len(channels) * len({signal.engine for signal in engine_signals})


def unknown_column(label: str, vocabulary: Vocabulary, is_one_lacking: bool) -> Loss:
    """Where the log `lacks_a_signal`, a header that says nothing of what it is may be that one's."""
    _refuse_too_many_engines(label, vocabulary)
    if _looks_like_an_engines(label, vocabulary, is_one_lacking):
        return Loss(LossKind.UNREAD_COLUMN, MAY_BE_AN_ENGINES, label)
    return Loss(LossKind.UNKNOWN_COLUMN, NOT_UNDERSTOOD, label)


def unread_columns(losses: Iterable[Loss]) -> tuple[UnreadColumn, ...]:
    """The columns that were not read, as the monitor must know of them."""
    return tuple(
        UnreadColumn(loss.column, _engine_of(loss.column), loss.kind is LossKind.UNREAD_COLUMN)
        for loss in losses
        if loss.kind in (LossKind.UNREAD_COLUMN, LossKind.UNKNOWN_COLUMN)
    )


@lru_cache(maxsize=4096)
def _engine_of(label: str) -> int | None:
    return None if _is_numbered_input(names.words_of(label)) else names.engine_in(label)


def _looks_like_an_engines(label: str, vocabulary: Vocabulary, is_one_lacking: bool) -> bool:
    text = names.words_of(label)
    meanings = [meaning for word in text.split() if len(word) > 1 and (meaning := vocabulary.meaning(word))]
    channels = {
        meaning.name for meaning in meanings if vocabulary.is_of_engine(meaning.name) and not meaning.is_doubtful
    }
    if names.says_engine(text) or "chip" in channels:
        return True
    if _is_of_airframe(text):
        return False
    if unit := find_unit(names.unit_in(label)):
        return unit.quantity in _ENGINE_QUANTITIES
    has_other_unit = label.endswith((")", "]"))
    return bool(channels) or ((is_one_lacking or _engine_of(label) is not None) and not has_other_unit)


def _refuse_too_many_engines(label: str, vocabulary: Vocabulary) -> None:
    """A gas temperature may be of probe 12, but a speed, or what follows the word "engine", is of an engine."""
    for number in _HIGH_NUMBER.finditer(label[: limits.HEADER_LETTERS]):
        as_first = label[: number.start()] + "1" + label[number.end() :]
        meaning = vocabulary.meaning(as_first)
        if meaning is None or meaning.engine != 1 or names.engine_in(label) is not None:
            continue
        if meaning.name in ("ng", names.N1, names.N2) or names.says_engine(names.words_of(as_first)):
            raise InputError(
                f"{label!r} is of engine {number[0]}, and the limit is {limits.ENGINES} engines: "
                "put the others in a file of their own, numbered from 1"
            )
