"""The one error that users are meant to see, and its cure.

A message says what is wrong and what to do, in words that hold anywhere. Where to do it differs between the command,
Python and the browser, so that is data, which each of them words in its own way.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class CureKind(StrEnum):
    """What a user sets, or runs, to mend something."""

    MAP = "map"
    PROFILE = "profile"
    AIRCRAFT = "aircraft"
    OUT = "out"
    PORT = "port"
    STATE = "state"
    FRESH = "fresh"
    CHECK = "check"
    REBUILD = "rebuild"
    RESTORE = "restore"


@dataclass(frozen=True)
class Cure:
    kind: CureKind
    line: str = ""  # of a map file, as an example
    table: str = ""  # that the line belongs under


Directions = Mapping[CureKind, str]  # a sentence on where each is set, in which {example} stands for a cure's line

IN_PYTHON: Directions = {
    CureKind.MAP: "Give a `map_file`{example}. `inspect(write_map=...)` drafts one.",
    CureKind.PROFILE: "Give a `profile`.",
    CureKind.AIRCRAFT: "Give it as `aircraft`.",
    CureKind.STATE: "Give it as `state`.",
    CureKind.CHECK: "Call `turbotrend.api.upkeep.check`.",
    CureKind.REBUILD: "Call `Fleet.rebuild`.",
    CureKind.RESTORE: "`turbotrend.api.fleet.restore` restores a backup.",
}


class InputError(ValueError):
    """Something that the user gave can't be used. The message names the cause and, where there is one, the fix."""

    def __init__(self, message: str, cure: Cure | None = None) -> None:
        super().__init__(message)
        self.cure = cure
        if where := _direction(cure, IN_PYTHON):
            self.add_note(where)  # a traceback shows it, and `str` leaves it out


def with_cure(message: str, cure: Cure | None, directions: Directions) -> str:
    where = _direction(cure, directions)
    return f"{message.removesuffix('.')}. {where}" if where else message


def _direction(cure: Cure | None, directions: Directions) -> str:
    if cure is None:
        return ""
    example = f" that has {cure.line}" * bool(cure.line) + f" under [{cure.table}]" * bool(cure.table)
    return directions.get(cure.kind, "").format(example=example)
