"""Mending the lines of a text table, so that each has as many cells as the table is wide."""

import math
import re
from collections.abc import Sequence

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.sources.separators import split_lines

LINES_TO_JUDGE_BY = 5  # above a last line that may be cut short
_RARE = 0.05  # of the lines: fewer ragged ones are accidents, and more are the way that the file is written


def even_lines(text: bytes, separator: str, width: int, named: int, every_row: bool, losses: list[Loss]) -> bytes:
    """`text` without blank lines and comments, and with its ragged lines filled out or left out.

    A line that is short by accident may end in half a number, so it goes, unless `every_row` is a step.
    """
    mark = separator.encode()
    codes = np.frombuffer(text, np.uint8)
    is_end, is_mark = codes == 10, codes == mark[0]
    if b'"' in text:
        outside = ~np.logical_xor.accumulate(codes == ord('"'))
        is_end, is_mark = is_end & outside, is_mark & outside
    ends = np.flatnonzero(is_end) + 1
    starts = np.concatenate(([0], ends[:-1]))
    cells = np.diff(np.searchsorted(np.flatnonzero(is_mark), ends), prepend=0) + 1
    short = (cells < named) & (cells > 1)
    keep_short = every_row or short.sum() > max(2, _RARE * len(ends))
    pieces, done, cut, overfull = [], 0, 0, []
    for place in np.flatnonzero(cells != width).tolist():
        pieces.append(text[done : starts[place]])
        line, done, count = text[starts[place] : ends[place]].rstrip(b"\r\n"), ends[place], int(cells[place])
        if (
            not line.strip()
            or line.lstrip().startswith((b"# ", b"//"))
            or (count == 1 and not re.match(rb" *-?\d", line))
        ):
            continue
        if count > width and line.rsplit(mark, count - width)[0].rstrip(mark + b" ") == line.rstrip(mark + b" "):
            pieces.append(line.rsplit(mark, count - width)[0] + b"\n")
        elif count > width:
            has_number = any(re.match(rb'[ "]*-?\d', cell) for cell in line.split(mark))
            if (has_number or every_row) and not line.startswith(b"#"):
                overfull.append(line)
        elif count >= named or (keep_short and (every_row or done < len(text) or count in cells[-20:-1])):
            pieces.append(line + mark * (width - count) + b"\n")
        else:
            cut += 1
    if len(overfull) > (0 if every_row else max(2, _RARE * len(ends))):
        example = overfull[0][:80].decode(errors="replace")
        raise InputError(f"{len(overfull)} of its rows have more cells than there are names, such as {example!r}")
    if cut or overfull:
        what = "Rows that were cut short or run together are left out"
        losses.append(Loss(LossKind.DROPPED_ROWS, what, count=cut + len(overfull)))
    return b"".join([*pieces, text[done:]])


def without_cut_cell(text: bytes, separator: str, losses: list[Loss]) -> bytes:
    """`text`, which has no final line end, without its last cell if that is the stump of a number."""
    *above, last = text[-65536:].decode(errors="replace").split("\n")[-LINES_TO_JUDGE_BY - 1 :]
    if stump := stump_of(last, above, separator):
        losses.append(Loss(LossKind.UNREAD_CELLS, "The last cell was cut short, and is left out"))
        return text.removesuffix(stump.encode()).removesuffix(b'"')
    return text


def stump_of(line: str, above: Sequence[str], separator: str) -> str:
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
