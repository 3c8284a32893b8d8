"""Mending the lines of a text table, so that each has as many cells as the table is wide."""

import re

import numpy as np

from turbotrend.core.errors import InputError

_RARE = 0.05  # of the lines: fewer ragged ones are accidents, and more are the way that the file is written


def even_lines(text: bytes, separator: str, width: int, named: int, every_row: bool, notes: list[str]) -> bytes:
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
            overfull += [line] * bool(re.match(rb'[ "]*-?\d', line))
        elif count >= named or (keep_short and (every_row or done < len(text) or count in cells[-20:-1])):
            pieces.append(line + mark * (width - count) + b"\n")
        else:
            cut += 1
    if len(overfull) > (0 if every_row else max(2, _RARE * len(ends))):
        example = overfull[0][:80].decode(errors="replace")
        raise InputError(f"{len(overfull)} of its rows have more cells than there are names, such as {example!r}")
    if cut or overfull:
        notes.append(f"Rows that were cut short or run together, and left out: {cut + len(overfull)}.")
    return b"".join([*pieces, text[done:]])


def without_cut_cell(text: bytes, separator: str, notes: list[str]) -> bytes:
    """`text`, which has no final line end, without its last cell if that is the stump of a number: 71 after 718."""
    lines = [line.split(separator.encode()) for line in text[-65536:].split(b"\n")[-6:]]
    *before, last = (cells[-1].strip() for cells in lines if len(cells) == len(lines[-1]))
    whole_parts = [re.match(rb"-?\d*", cell) for cell in before]
    if last.lstrip(b"-").isdigit() and before and all(part and len(part[0]) > len(last) for part in whole_parts):
        previous = whole_parts[-1]
        if previous and abs(int(previous[0][:18])) > 5 * abs(int(last[:18])):
            notes.append("The last cell was cut short, and is left out.")
            return text.rstrip()[: -len(last)]
    return text
