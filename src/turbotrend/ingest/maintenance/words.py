"""What an entry's words say was done, and to what.

An entry is one or more clauses, each an action and perhaps the thing that it was done to. Every word must be known:
one that is not could be the "tomorrow" or the "cowling" that changes the sense, and a misread entry would hide a fault.

>>> [(work.kind.value, work.part) for work in understand("Engine wash and borescope")]
[('wash', 'compressor'), ('inspection', None)]
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.spelling import fold
from turbotrend.core.wording import listed
from turbotrend.ingest import limits
from turbotrend.ingest.maintenance.lexicon import Action, Level, Mark, Thing, Word, words_of
from turbotrend.ingest.parsing.names import engine_position

Positions = tuple[int | None, ...]  # None is every engine; empty if nothing was said

_NOTE = re.compile(fold("(notes?|remarks?|comments?|примечание|заметка|примітка) ?(:|-|—|$)"))
_SIGNATURE = re.compile(r"\b(?:by|выполнила?|викона(?:в|ла))((?:[ .'’-]+[^\W\d_]+){1,4})\.?(?=\s*(?:$|[,;)]))", re.I)
_DEADLINE = re.compile(  # what else may follow "by"
    r"\b(?:\w+day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|tomorrow|tonight|noon|midnight|morning|evening|end|eod|week\w*|"
    r"month|year|spring|summer|autumn|fall|winter|mistake|error|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|"
    r"june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b",
    re.I,
)
_PART_NUMBER = re.compile(r"\b(?:[sp]/n|esn)[ :#]*[\w-]*\d[\w-]*", re.I)  # a part's number may look like any words
_NEW = re.compile(r"\b(?:new|replacement|нов(?:ый|ая|ые|ий|а|і))\b", re.I)
_FITTED = re.compile(r"\b(?:installed|fitted|установлен[аы]?|встановлен\w*)\b", re.I)
_THE_ENGINE = Thing(Level.ENGINE)
_UNCLEAR = "it is unclear what was done to what: give each piece of work a row of its own"

# What an action is, by the thing that it was done to. A pair that is not here is refused.
_KINDS: dict[Action, dict[Level | None, EventKind]] = {
    Action.WASH: dict.fromkeys((None, Level.ENGINE, Level.MODULE, Level.PIECE), EventKind.WASH),
    Action.CLEAN: {Level.MODULE: EventKind.WASH},
    Action.REPAIR: dict.fromkeys((None, *set(Level) - {Level.CHANNEL}), EventKind.REPAIR),
    Action.CHANGE: {
        Level.ENGINE: EventKind.ENGINE_CHANGE,
        Level.MODULE: EventKind.MODULE_CHANGE,
        Level.PIECE: EventKind.REPAIR,
        Level.ACCESSORY: EventKind.REPAIR,
        Level.SENSOR: EventKind.SENSOR_CHANGE,
    },
    Action.CALIBRATE: dict.fromkeys((Level.CHANNEL, Level.SENSOR), EventKind.SENSOR_CHANGE),
    Action.REBASELINE: dict.fromkeys((None, Level.ENGINE), EventKind.REBASELINE),
    Action.INSPECT: dict.fromkeys((None, *Level), EventKind.INSPECTION),
    Action.ROUTINE: dict.fromkeys((None, *Level), EventKind.NOTE),
}


class WorkDone(NamedTuple):
    kind: EventKind
    part: str | None = None
    positions: Positions = ()


@dataclass
class _Clause:
    actions: set[Action] = field(default_factory=set)
    things: list[Thing] = field(default_factory=list)
    positions: Positions = ()

    @property
    def level(self) -> Level | None:
        return max((thing.level for thing in self.things), default=None)

    def add(self, word: Word) -> None:
        if isinstance(word.sense, Action):
            self.actions.add(word.sense)
        elif isinstance(word.sense, Thing):
            self.things.append(word.sense)
        elif word.sense is Mark.BOTH:
            self.positions += (None,)
        elif word.sense is Mark.POSITION:
            self.positions += _positions(word)
            if re.search(r"\d", word.text):  # "engine 2" names the engine too, as "left" does not
                self.things.append(_THE_ENGINE)


@lru_cache(maxsize=4096)
def understand(text: str) -> tuple[WorkDone, ...]:
    """The work that an entry tells of. An `InputError` says what was not understood."""
    if _NOTE.match(fold(text)):
        return (WorkDone(EventKind.NOTE),)
    if len(text) > limits.EVENT_LETTERS:
        raise InputError(f"it has over {limits.EVENT_LETTERS} letters, which is the limit")
    words = list(words_of(_simplified(text)))
    if doubts := [repr(word.text) for word in words if word.sense is Mark.NOT_DONE]:
        raise InputError(f"{listed(doubts)} may mean that it was not done")
    if unknown := [repr(word.text) for word in words if word.sense is Mark.UNKNOWN]:
        raise InputError(f"{listed(unknown)} {'is' if len(unknown) == 1 else 'are'} not known")

    if [word.text for word in words if isinstance(word.sense, Action | Thing)] == ["hot section"]:
        words.append(Word("", Action.REPAIR))  # the trade's short name for that shop visit
    if not any(isinstance(word.sense, Action) for word in words):
        raise InputError("it does not say what was done")

    clauses = _clauses(words)
    named = {clause.positions for clause in clauses} - {()}
    if len(named) > 1 and not all(clause.positions for clause in clauses):
        raise InputError(_UNCLEAR)
    done = (_work(clause, clauses)._replace(positions=clause.positions or min(named, default=())) for clause in clauses)
    return tuple(dict.fromkeys(done))


def _simplified(text: str) -> str:
    """The text less a signature and parts' numbers. To fit a part is to change it only if it is new."""

    def unless_a_name(signature: re.Match[str]) -> str:
        names = (word for word in words_of(signature[1]) if len(word.text) > 1)  # initials aside
        return (
            ""
            if all(word.sense is Mark.UNKNOWN for word in names) and not _DEADLINE.search(signature[1])
            else signature[0]
        )

    text = _PART_NUMBER.sub("", _SIGNATURE.sub(unless_a_name, text))
    clauses = re.split(r"([,;.]|\band\b)", text)
    return "".join(_FITTED.sub("replaced", clause) if _NEW.search(clause) else clause for clause in clauses)


def mentions_a_thing(text: str) -> bool:
    return any(isinstance(sense, Thing) for _, sense in words_of(text[: limits.EVENT_LETTERS]))


def mentions_work(text: str) -> bool:
    idle = (Action.INSPECT, Action.ROUTINE)  # "checked by" is a signature
    senses = [word.sense for word in words_of(text[: limits.EVENT_LETTERS])]
    may_be_a_change = _THE_ENGINE in senses and any(each.search(text) for each in (_NEW, _FITTED))
    return may_be_a_change or any(isinstance(sense, Action) and sense not in idle for sense in senses)


def positions_in(text: str) -> Positions:
    """The engines that free words name."""
    named = (word for word in words_of(text[: limits.EVENT_LETTERS]) if word.sense is Mark.POSITION)
    return tuple(dict.fromkeys(position for word in named for position in _positions(word)))


@lru_cache(maxsize=256)
def read_positions(cell: str) -> Positions:
    """The engines in a cell such as "2", "RH", "1 & 2" or "both"."""
    if position := engine_position(cell):
        return (position,)
    positions: list[int | None] = []
    for word in words_of(cell[: limits.EVENT_LETTERS]):
        if word.sense is Mark.BOTH:
            positions.append(None)
        elif word.sense is Mark.POSITION:
            positions += _positions(word)
        elif position := engine_position(word.text):
            positions.append(position)
        elif word.sense not in (Mark.BREAK, _THE_ENGINE) or word.text == "-":
            positions = []
            break
    if not positions or (None in positions and len(positions) > 1) or re.search(r"\d\.\d", cell):
        raise InputError(f"the engine {cell[:40]!r} is not known: write 1, 2, left, right or both, or leave it blank")
    return tuple(dict.fromkeys(positions))


def _positions(word: Word) -> Positions:
    """The engines that a word names, which is a `Mark.POSITION`."""
    numbers = tuple(map(int, re.findall("[1-9]", word.text)))
    return numbers or ((1,) if word.text.startswith(("l", "port", "л")) else (2,))


def _clauses(words: list[Word]) -> list[_Clause]:
    """The words between breaks.

    But "engine 2: oil change", "wash (engine 2)" and "repair, turbine" are one clause each.
    """
    if len(words) > 1 and words[0].sense is Mark.POSITION and words[1].text in (":", "-"):
        words = [words[0], *words[2:]]
    words = words[:-1] if words[-1].text == ")" else words
    if len(words) > 1 and words[-1].sense is Mark.POSITION and words[-2].text in (",", "(", "-", ":"):
        words = [*words[:-2], words[-1]]
    clauses = [_Clause()]
    for word in words:
        if word.sense is Mark.BREAK:
            clauses.append(_Clause())
        else:
            clauses[-1].add(word)
    clauses = [clause for clause in clauses if clause != _Clause()]
    if sum(bool(clause.actions) for clause in clauses) > 1 or sum(bool(clause.things) for clause in clauses) > 1:
        return clauses
    whole = _Clause()
    for word in words:
        whole.add(word)
    return [whole]


def _work(clause: _Clause, entry: list[_Clause]) -> WorkDone:
    level = clause.level
    if level is Level.OTHER and any(Level.ENGINE < thing.level < Level.OTHER for thing in clause.things):
        raise InputError(_UNCLEAR)
    if level is Level.OTHER or (level is Level.AIRCRAFT and clause.actions):
        return WorkDone(EventKind.NOTE)
    if len(clause.actions) != 1:
        raise InputError(_UNCLEAR)
    (action,) = clause.actions
    # In "filter inspected and washed", or "wash and oil change", the wash may or may not be the other clause's.
    elsewhere = {thing for other in entry for thing in other.things} - {_THE_ENGINE, Thing(Level.MODULE, "compressor")}
    parts = {thing.part for thing in clause.things} - {None}
    if len(parts) > 1 or (level is None and elsewhere and action in (Action.WASH, Action.REPAIR)):
        raise InputError(_UNCLEAR)
    kind, part = _KINDS[action].get(level), parts.pop() if parts else None
    if kind is None or (level is Level.PIECE and part is None):
        raise InputError("it does not say which part: name one, such as the engine, the compressor or a sensor")
    if kind is EventKind.NOTE:
        return WorkDone(kind)
    return WorkDone(kind, part or ("compressor" if kind is EventKind.WASH else None))
