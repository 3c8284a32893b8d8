"""A table of samples that comes again, with more rows or with corrected ones. Its rows are paired as a sheet's are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from turbotrend.core.channels import Signal
from turbotrend.core.mechanical import CHIPS, MEASURES, Sample
from turbotrend.ingest.sheets.pairing import pair_copies, pair_others, same_cell, time_spans
from turbotrend.ingest.sheets.table import Cell, Row, TableHeading

_NO_HEADING = TableHeading("", datetime.min, {}, (), ())


@dataclass
class Merger:
    """What one table does to the samples that were there. Those are given by their places."""

    added: list[Sample] = field(default_factory=list)
    corrected: dict[int, Sample] = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.corrected or self.removed)

    def applied_to(self, old: Sequence[Sample]) -> list[Sample]:
        gone = set(self.removed)
        return [self.corrected.get(place, each) for place, each in enumerate(old) if place not in gone] + self.added


def merge(old: Sequence[Sample], new: Sequence[Sample], takes_away: bool = True) -> Merger:
    """What the `new` table does to the `old` samples.

    If it `takes_away`, a file of the same name removes the cells that it lacks, and such rows among its dates.
    """
    name, measures = new[0].file, {measure for each in new for measure in each.sources}
    same_measures = [_row(each, place) for place, each in enumerate(old) if not measures.isdisjoint(each.sources)]
    same_file = [row for row in same_measures if takes_away and old[row.id].file == name]
    new_rows, copied = [_row(each, place) for place, each in enumerate(new)], set(same_file)
    pairs = pair_copies(same_file, new_rows)
    pairs |= pair_others(
        [row for row in same_measures if row not in copied], [row for row in new_rows if row not in pairs]
    )
    merger = Merger([new[row.id] for row in new_rows if row not in pairs])
    for row, was in pairs.items():
        before, after = old[was.id], new[row.id]
        after = replace(after if was in copied else _overlaid(before, after), file=before.file)
        if differences(before, after):
            merger.corrected[was.id] = after
    spans, paired = time_spans(new_rows), set(pairs.values())
    within = (
        row for row in same_file if row.aircraft in spans and spans[row.aircraft][0] < row.time < spans[row.aircraft][1]
    )
    merger.removed = [row.id for row in within if row not in paired]
    return merger


def _overlaid(before: Sample, after: Sample) -> Sample:
    return replace(
        after,
        values=before.values | after.values,
        sources=before.sources | after.sources,
        below=[*(name for name in before.below if name not in after.values), *after.below],
        debris=after.debris or before.debris,
        serial=after.serial or before.serial,
    )


def _row(sample: Sample, place: int) -> Row:
    cells: dict[Signal, Cell] = {Signal(name, 1): value for name, value in sample.values.items()}
    return Row(f"{sample.aircraft}/{sample.position}", sample.time, cells, _NO_HEADING, place)


def differences(before: Sample, after: Sample) -> list[str]:
    """Each difference in words, with the old value and the new."""
    was, now = as_written(before), as_written(after)
    changed = [name for name in was | now if not same_cell(was.get(name), now.get(name))]
    return [f"{name} from {was.get(name, 'blank')} to {now.get(name, 'blank')}" for name in changed]


def as_written(sample: Sample) -> dict[str, str]:
    """A sample's cells by label. They are in metric units, and so the same whatever the table's are."""
    cells = {
        "date": f"{sample.time:%Y-%m-%d %H:%M}".removesuffix(" 00:00"),
        "engine": f"{sample.aircraft}/{sample.position}",
    }
    for name, value in sample.values.items():
        label = MEASURES[name].label if name in MEASURES else name.replace("_", " ")
        cells[label] = sample.debris if name == CHIPS else f"{'<' * (name in sample.below)}{value:.6g}"
    return cells | ({"serial number": sample.serial} if sample.serial else {})
