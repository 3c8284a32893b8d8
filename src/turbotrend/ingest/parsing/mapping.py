"""The map file, in which the user says what the reader can't guess."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat

from turbotrend.core.errors import InputError
from turbotrend.core.settings import Settings, read_toml, unknown, validated
from turbotrend.core.spelling import fold
from turbotrend.core.units import find_unit
from turbotrend.ingest.parsing.names import Meaning, Vocabulary

IGNORE = "ignore"


class _MapFile(Settings):
    dates: Literal["day-first", "month-first"] | None = None
    fuel_density: Annotated[float, Field(ge=0.6, le=1.0)] | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    full_scale: dict[str, PositiveFloat] = Field(default_factory=dict)


@dataclass(frozen=True)
class ColumnMap:
    """A map file, checked. It is hashable, so that a header is resolved once for all the files that share it."""

    columns: tuple[tuple[str, Meaning | None], ...] = ()  # by `header_key`; None is "ignore"
    units: tuple[tuple[str, str], ...] = ()  # by channel, for columns that name none
    full_scale: tuple[tuple[str, float], ...] = ()  # by channel: the value that is 100 %
    day_first: bool | None = None
    fuel_density: float | None = None  # kg/l
    recorders: tuple[tuple[str, "ColumnMap"], ...] = ()  # by `recorder_key`: what holds for one header only

    @property
    def knows_density(self) -> bool:
        return self.fuel_density is not None or any(own.knows_density for _, own in self.recorders)

    def of_recorder(self, key: str) -> "ColumnMap":
        """What is said of that recorder comes before what is said of all."""
        if not self.recorders:
            return self
        own = dict(self.recorders).get(key, ColumnMap())
        return ColumnMap(
            tuple(dict(self.columns + own.columns).items()),
            tuple(dict(self.units + own.units).items()),
            tuple(dict(self.full_scale + own.full_scale).items()),
            self.day_first if own.day_first is None else own.day_first,
            own.fuel_density or self.fuel_density,
        )


@lru_cache(maxsize=256)
def recorder_key(labels: tuple[str, ...]) -> str:
    """A recorder is known by its header, whatever the order, case and spacing of the columns. Stores keep this."""
    return hashlib.sha256(
        "\n".join(sorted(filter(None, map(header_key, labels)))).encode(errors="replace")
    ).hexdigest()[:16]


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """How a map names each column: by its label, or as "column 3" where that is blank or is another's too."""
    counts = Counter(map(header_key, labels))
    return [
        label if label and counts[header_key(label)] == 1 else f"column {place}"
        for place, label in enumerate(labels, start=1)
    ]


def header_key(header: str) -> str:
    return "".join(fold(header).split())


def load_map(path: Path | None, vocabulary: Vocabulary) -> ColumnMap:
    return ColumnMap() if path is None else map_of(read_toml(path), vocabulary, path)


def map_of(tables: dict[str, Any], vocabulary: Vocabulary, path: Path) -> ColumnMap:
    """`tables` are those of a map file, and `path` is what a message calls it."""
    written = validated(_MapFile, tables, path)
    columns = {}
    for header, text in written.columns.items():
        meaning = vocabulary.meaning(text)
        if meaning is None and text.strip().lower() not in (IGNORE, ""):
            cause = unknown("channel", text, [*vocabulary.channels, "time", "date", "tail", "engine", IGNORE])
            raise InputError(f'{path}: columns."{header}": {cause} (write it as in "E1 tgt (degC)")')
        columns[header_key(header)] = meaning
    for table, names in (("units", written.units), ("full_scale", written.full_scale)):
        for name in sorted(names.keys() - {*vocabulary.channels, "time"}):
            raise InputError(f"{path}: {table}: {unknown('channel', name, vocabulary.channels)}")
    own_units = {channel.unit for channel in vocabulary.channels.values()}
    for unit in (*written.units.values(), *(meaning.unit for meaning in columns.values() if meaning)):
        if unit and not find_unit(unit) and unit not in own_units and ":" not in unit and unit != "hhmmss":
            raise InputError(f"{path}: unknown unit {unit!r}; write it as in degC, degF, lb/h, psi, ft or kt")
    return ColumnMap(
        tuple(columns.items()),
        tuple(written.units.items()),
        tuple(written.full_scale.items()),
        None if written.dates is None else written.dates == "day-first",
        written.fuel_density,
    )


def map_text(columns: Mapping[str, str], questions: Mapping[str, str], settings: ColumnMap) -> str:
    """A map file that says what `columns` does, with a comment on each header in `questions`."""
    order = "month-first" if settings.day_first is False else "day-first"
    lines = [
        "# How turbotrend reads these logs. Correct what is wrong, then give this file as the column map.",
        "",
        f'{"# " * (settings.day_first is None)}dates = "{order}"  # "day-first" or "month-first", for 01/02/2026',
        f"{'# ' * (settings.fuel_density is None)}fuel_density = {settings.fuel_density or 0.8}  # kg/l",
        "",
        '# A column is "time", "date", "tail", "engine", "ignore", or a channel, as in "E1 tgt (degC)".',
        "[columns]",
    ]
    for header, meaning in columns.items():
        question = f"  # {questions[header]}" if header in questions else ""
        lines.append(f"{_quoted(header)} = {_quoted(meaning)}{question}")
    lines += ["", '# The unit of columns that name none, as in tgt = "degF".', "[units]"]
    lines += [f"{_quoted(name)} = {_quoted(unit)}" for name, unit in settings.units]
    lines += [
        "",
        "# The value that is 100 %, for a speed in rpm or a torque in psi, as in ng = 19500.",
        "[full_scale]",
    ]
    lines += [f"{_quoted(name)} = {value}" for name, value in settings.full_scale]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
