"""What the pages about logs are made from: the choices for a column, and outcomes with like files together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turbotrend.core.channels import Channel, Role
from turbotrend.core.units import UNITS, find_unit
from turbotrend.core.wording import capital
from turbotrend.fleet.imports.look import Recorder, kind_of_reason
from turbotrend.ingest.column_guide import ColumnReading
from turbotrend.ingest.intake import FileOutcome, Outcome
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.names import INDICATED_ALTITUDE

FEW_COLUMNS = 12  # that are not understood. More are folded away, unless the files can't be read without them
_TIME_UNITS = ["s", "ms", "min", "h", "mm:ss", "hh:mm", "hhmmss"]
_OTHER_QUANTITIES = {"fuel_flow": ("volume flow",), "torque": ("moment", "pressure")}


class MeaningChoice(NamedTuple):
    label: str
    units: Sequence[str] = ()
    of_engine: bool = False

    @property
    def is_share(self) -> bool:
        """Whether it is a percentage. Then any other unit needs the value that is 100 %."""
        return "%" in self.units


def meaning_choices(channels: Mapping[str, Channel]) -> dict[str, dict[str, MeaningChoice]]:
    """What a column may be said to be: by heading, and then by the name that a map gives it."""
    recorded = {name: each for name, each in channels.items() if each.role is not Role.SAMPLED}
    choices = {
        name: MeaningChoice(capital(each.label), _units(each), each.of_engine) for name, each in recorded.items()
    }
    altitude = choices["pressure_altitude"]
    return {
        "Of the row": {
            names.TIME: MeaningChoice("Time, or date and time", _TIME_UNITS),
            names.DATE: MeaningChoice("Date"),
            **{part: MeaningChoice(f"{part.partition('_')[2].capitalize()} alone") for part in names.PARTS},
            names.UTC_OFFSET: MeaningChoice("Offset from UTC"),
            names.TAIL: MeaningChoice("Tail number"),
            names.ENGINE: MeaningChoice("Which engine"),
        },
        "Of an engine": {name: each for name, each in choices.items() if each.of_engine}
        | {name: MeaningChoice(f"{name.upper()}, by engine type", ["%", "rpm"], True) for name in (names.N1, names.N2)},
        "Of the aircraft": {name: each for name, each in choices.items() if not each.of_engine}
        | {
            INDICATED_ALTITUDE: altitude._replace(label="Altitude on the altimeter"),
            names.ALTIMETER: MeaningChoice("Altimeter setting"),
        },
    }


def _units(channel: Channel) -> list[str]:
    own = find_unit(channel.unit)
    if own is None:
        return [channel.unit] if channel.unit else []
    others = _OTHER_QUANTITIES.get(channel.name, ("rotation",) if own.symbol == "%" else ())
    return [unit.symbol for unit in UNITS if unit.quantity in (own.quantity, *others)]


def shown_and_folded(recorder: Recorder) -> tuple[list[ColumnReading], list[ColumnReading]]:
    unknown = [
        column
        for column in recorder.columns
        if not (column.meaning or column.is_read or column.header in recorder.unread)
    ]
    is_stuck = recorder.problems and not any(column.meaning for column in recorder.columns[2:])
    if len(unknown) <= FEW_COLUMNS or is_stuck:
        return recorder.columns, []
    folded = {column.column for column in unknown}
    return [column for column in recorder.columns if column.column not in folded], unknown


def range_of(column: ColumnReading) -> str:
    """Its values as they are read, by which a wrong unit or meaning shows."""
    if column.low is None or column.high is None:
        return ""
    unit = known.symbol if (known := find_unit(column.channel_unit)) else column.channel_unit
    low, high = (
        f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2) + 0:.3g}" for value in (column.low, column.high)
    )
    return f"{low} to {high} {unit}" if low != high else f"Always {low} {unit}"


def like_outcomes(files: Sequence[FileOutcome]) -> list[list[FileOutcome]]:
    """Group the files that fared alike. The refused come first, since they need something done."""
    order, groups = (Outcome.REFUSED, Outcome.ACCEPTED, Outcome.DUPLICATE), defaultdict(list)
    for file in sorted(files, key=lambda file: order.index(file.outcome)):
        groups[file.outcome, tuple(file.aircraft), kind_of_reason(file.reason or "")].append(file)
    return list(groups.values())
