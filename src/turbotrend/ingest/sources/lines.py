"""Mending the lines of a text table, so that each has as many cells as the table is wide."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from turbotrend.core.arrays import Ints
from turbotrend.core.errors import InputError
from turbotrend.ingest.long_arrays import neighbours
from turbotrend.ingest.losses import Loss, LossKind, broken_rows
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.parsing.header import Row
from turbotrend.ingest.sources.separators import TextTable, split_lines
from turbotrend.ingest.sources.widths import is_shifted, most_broken_rows

LINES_TO_JUDGE_BY = 5  # above a last line that may be cut short
_MOST_JUDGED = 40  # of the lines of one odd width


def are_of_one_width(text: bytes, separator: str, width: int) -> bool:
    """Whether every line has `width` cells. Separators are counted modulo 256, which is twice as quick."""
    codes = np.frombuffer(text, np.uint8)
    starts = np.flatnonzero(codes[:-1] == ord("\n")) + 1
    separators = np.add.reduceat((codes == ord(separator)).view(np.uint8), np.append(0, starts), dtype=np.uint8)
    return bool((separators == (width - 1) % 256).all())


def mend_widths(text: bytes, separator: str, table: TextTable, every_row: bool, losses: list[Loss]) -> bytes:
    """`text` without blank lines and comments, and with its ragged lines filled out or left out.

    A line that is short by accident may end in half a number, so it goes, unless `every_row` is a step.
    """
    delimiter, width, named = separator.encode(), table.width, len(table.preamble.header.names)
    starts, ends, cells = _find_lines(text, delimiter)
    short = (cells < named) & (cells > 1)
    most_broken = most_broken_rows(len(ends))
    keep_short = every_row or short.sum() > most_broken
    mended: dict[int, bytes] = {}  # each ragged line; empty if it is left out
    cut, overfull = 0, []
    for place in np.flatnonzero(cells != width).tolist():
        line, count = text[starts[place] : ends[place]].rstrip(b"\r\n"), int(cells[place])
        mended[place] = b""
        if _is_blank_or_remark(line, count):
            continue
        if count > width and line.rsplit(delimiter, count - width)[0].rstrip(delimiter + b" ") == line.rstrip(
            delimiter + b" "
        ):
            mended[place] = line.rsplit(delimiter, count - width)[0] + b"\n"
        elif count > width:
            has_number = any(re.match(rb'[ "]*-?\d', cell) for cell in line.split(delimiter))
            if (has_number or every_row) and not line.startswith(b"#"):
                overfull.append(line)
        elif count >= named or (keep_short and (every_row or ends[place] < len(text) or count in cells[-20:-1])):
            mended[place] = line + delimiter * (width - count) + b"\n"
        else:
            cut += 1
    if len(overfull) > (0 if every_row else most_broken):
        example = overfull[0][:80].decode(errors="replace")
        raise InputError(f"{len(overfull)} of its rows have more cells than there are names, such as {example!r}")

    def row_at(place: int) -> Row:
        return split_lines([text[starts[place] : ends[place]].decode(errors="replace")], separator)[0][0]

    is_kept = np.ones(len(ends), bool)
    is_kept[[place for place, line in mended.items() if not line]] = False
    shifted = _shifted_rows(np.flatnonzero(is_kept), cells, table, row_at)
    if len(shifted) > (0 if every_row else most_broken):
        raise InputError(
            f"{len(shifted)} of its rows have {cells[shifted[0]]} cells under {named} names, which puts their values "
            f"in other columns, from {separator.join(row_at(shifted[0]))[:80]!r}: split the file there, and give each "
            "part its own header"
        )
    mended |= dict.fromkeys(shifted, b"")
    if left_out := cut + len(overfull) + len(shifted):
        losses.append(broken_rows(left_out))
    is_kept[shifted] = False
    widths = cells[is_kept]
    is_only_padded = (widths == widths[:1]).all() and (widths >= table.least_width).all()
    if not is_only_padded:
        what = "Rows with more or fewer cells than the header are read, as their values fit their columns"
        losses.append(Loss(LossKind.MENDED_ROWS, what, count=int(np.count_nonzero(widths != named))))
    replaced = sorted(mended)
    between = zip([0, *ends[replaced]], [*starts[replaced], len(text)], strict=True)
    lines = [*(mended[place] for place in replaced), b""]
    return b"".join(text[first:end] + line for (first, end), line in zip(between, lines, strict=True))


def _is_blank_or_remark(line: bytes, cells: int) -> bool:
    is_comment = line.lstrip().startswith((b"# ", b"//"))
    return not line.strip() or is_comment or (cells == 1 and not re.match(rb" *-?\d", line))


def _find_lines(text: bytes, delimiter: bytes) -> tuple[Ints, Ints, Ints]:
    """Where each line starts and ends, and how many cells it has."""
    codes = np.frombuffer(text, np.uint8)
    is_end, is_delimiter = codes == ord("\n"), codes == delimiter[0]
    if b'"' in text:
        outside = ~np.logical_xor.accumulate(codes == ord('"'))
        is_end, is_delimiter = is_end & outside, is_delimiter & outside
    ends = np.flatnonzero(is_end) + 1
    cells = np.diff(np.searchsorted(np.flatnonzero(is_delimiter), ends), prepend=0) + 1
    return np.concatenate(([0], ends[:-1])), ends, cells


def _shifted_rows(rows: Ints, cells: Ints, table: TextTable, row_at: Callable[[int], Row]) -> list[int]:
    """Those of these lines whose values stand in other columns than their neighbours' do.

    The sound lines are as wide as the header or, if none is, as most lines are. Any other width is judged where its
    lines come nearest to sound ones, since an engine's values change little from one row to the next.
    """
    widths, named = cells[rows], len(table.preamble.header.names)
    is_sound = widths == (named if named in widths else np.bincount(widths, minlength=1).argmax())
    sound, shifted = rows[is_sound], list[int]()
    for width in np.unique(widths[~is_sound]).tolist():
        odd = rows[widths == width]
        above, below = neighbours(sound, odd)
        nearest = np.where(np.abs(below - odd) < np.abs(above - odd), below, above)
        distances = np.abs(nearest - odd)
        closest = np.flatnonzero(distances == distances.min())
        judged = closest[:: len(closest) // _MOST_JUDGED + 1].tolist()
        moved = [int(odd[each]) for each in judged if is_shifted(row_at(odd[each]), row_at(nearest[each]))]
        shifted += odd.tolist() if 2 * len(moved) >= len(judged) else moved
    return shifted


def without_cut_cell(text: bytes, separator: str, losses: list[Loss]) -> bytes:
    """`text`, which has no final line end, without its last cell if that is only the start of a number."""
    *above, last = text[-65536:].decode(errors="replace").split("\n")[-LINES_TO_JUDGE_BY - 1 :]
    if cut_cell := cut_last_cell(last, above, separator):
        losses.append(Loss(LossKind.UNREAD_CELLS, "The last cell was cut short, and is left out"))
        return text.removesuffix(cut_cell.encode()).removesuffix(b'"')
    return text


def cut_last_cell(line: str, above: Sequence[str], separator: str) -> str:
    """The last cell of a line that has no end, if it is only the start of a number, as 71 is below 718. Else empty.

    A number that is cut in its whole part has fewer digits than those above it, and is about a tenth of them or less.
    """
    *rows, last_row = (split_lines([each], separator)[0][0] for each in (*above, line))
    text, last = last_row[-1].strip(), parse_cell(last_row[-1])
    if math.isnan(last.value) or last.unit or not line.endswith(text):  # a unit, a quote or a space closes it
        return ""
    table = [list(map(parse_cell, row)) for row in rows if len(row) == len(last_row)]
    shown = {cell.shown_mark for row in table for cell in row} - {""}
    mark = shown.pop() if len(shown) == 1 else ""
    if last.mark and mark in ("", last.mark):  # it has come as far as its decimals
        return ""
    sizes = [abs(row[-1].value_with(mark or row[-1].mark)) for row in table if not math.isnan(row[-1].value)]
    size = abs(last.value_with(mark))
    next_power_of_ten = 10 ** len(f"{size // 1:.0f}")
    return text if sizes and min(sizes) >= next_power_of_ten and sizes[-1] > 5 * size else ""
