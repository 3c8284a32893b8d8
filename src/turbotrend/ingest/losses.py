"""What the reader dropped, mended or did not understand. Each step writes it down, and the user is told it once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from turbotrend.core.wording import some_of

_NAMED = 6  # columns in one sentence
_EXAMPLE_LETTERS = 40


class LossKind(StrEnum):
    """The gravest first."""

    UNREAD_COLUMN = "unread_column"  # it may be an engine's
    UNREAD_SHEET = "unread_sheet"  # of a workbook; its name stands for the column
    UNREAD_CELLS = "unread_cells"
    DROPPED_ROWS = "dropped_rows"
    STILL_ROWS = "still_rows"  # kept, though they show no trend
    EMPTY_COLUMN = "empty_column"
    MENDED_CELLS = "mended_cells"
    MENDED_ROWS = "mended_rows"  # in their order, their times or their width
    SPARE_COLUMN = "spare_column"  # another gives its signal
    UNKNOWN_COLUMN = "unknown_column"  # nothing says that it is an engine's


@dataclass(frozen=True)
class Loss:
    """One way in which a file was not read as it is written."""

    kind: LossKind
    what: str  # a sentence with no full stop, and with nothing in it that differs from file to file
    column: str = ""  # its header
    count: int = 0  # of cells or rows; 0 for a whole column or file
    example: str = ""  # a cell, as written


def broken_rows(count: int) -> Loss:
    return Loss(LossKind.DROPPED_ROWS, "Rows with too few or too many cells are left out", count=count)


def unreadable_cells(column: str, count: int, example: str) -> Loss:
    what = "Cells that are not numbers count as missing"
    return Loss(LossKind.UNREAD_CELLS, what, column, count, example[:_EXAMPLE_LETTERS])


def flagged_cells(column: str, count: int, example: str) -> Loss:
    what = "Cells with a mark beside their number are read as that number"
    return Loss(LossKind.MENDED_CELLS, what, column, count, example[:_EXAMPLE_LETTERS])


def coded_cells(column: str, count: int, value: float) -> Loss:
    what = "Cells with a recorder's code for a lost value count as missing"
    return Loss(LossKind.UNREAD_CELLS, what, column, count, f"{value:.10g}")


def sentences(losses: Iterable[Loss]) -> list[str]:
    """One file's losses in words: a sentence for all that are alike."""
    return sentences_for_files({"": list(losses)})


def sentences_for_files(by_file: Mapping[str, Sequence[Loss]]) -> list[str]:
    """A sentence for all the losses that are alike, however many files have them, and the gravest first."""
    alike: dict[tuple[LossKind, str], list[tuple[str, Loss]]] = defaultdict(list)
    for path, losses in by_file.items():
        for loss in losses:
            alike[loss.kind, loss.what].append((path, loss))
    return [_sentence(alike[key], len(by_file)) for key in sorted(alike, key=lambda key: list(LossKind).index(key[0]))]


def _sentence(found: list[tuple[str, Loss]], files_read: int) -> str:
    counts: dict[str, int] = defaultdict(int)  # by column
    for _, loss in found:
        counts[loss.column] += loss.count
    amounts = [_amount(column, count) for column, count in counts.items() if column or count]
    said = found[0][1].what + f": {some_of(amounts, _NAMED)}" * bool(amounts)
    if example := next((loss.example for _, loss in found if loss.example), ""):
        said += f", such as {example.strip()[:_EXAMPLE_LETTERS]!r}"
    if files_read > 1:
        first, *others = dict.fromkeys(path for path, _ in found)
        said += f" ({len(others) + 1:,} files, from {first})" if others else f" ({first})"
    return said + "."


def _amount(column: str, count: int) -> str:
    return " in ".join([f"{count:,}"] * bool(count) + [repr(column)] * bool(column))
