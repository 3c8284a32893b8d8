"""Which of a stream's rows are of the aircraft that is watched."""

from collections.abc import Callable

from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.identity.tails import is_tail, tail_in_title
from turbotrend.ingest.parsing.columns import LogColumn
from turbotrend.ingest.parsing.header import Row
from turbotrend.ingest.parsing.long_table import label_in


class TailCheck:
    """As in a file, a row's aircraft is named in its column, or else further up that column, or else in the title.

    A row that names none is the watched aircraft's. `notice` is told of the 1st, 10th, 100th... row of any other.
    """

    def __init__(
        self, aircraft: str, column: LogColumn | None, title: tuple[str, ...], notice: Callable[[str], None]
    ) -> None:
        self._aircraft, self._column, self._notice = aircraft, column, notice
        self._type: str | None = None  # such as Mi-8, if the column opened with that; empty if it did not
        self._cell = ""  # in the row before
        self._other = self._unless_own(tail_in_title(title) or "")  # whose the latest row is, if another's
        self._passed_over, self._next_notice = 0, 1

    def admits(self, row: Row) -> bool:
        if self._column and row[self._column.place] != self._cell:
            self._cell = row[self._column.place]
            if label := label_in(self._cell):
                self._take_label(label, is_tail(self._column.meaning, label))
        if self._other:
            self._pass_over()
        return not self._other

    def _take_label(self, label: str, is_surely_tail: bool) -> None:
        """What looks like a type names no aircraft, until the column shows that it differs from row to row."""
        other = self._unless_own(label)
        if self._type is None:
            self._type = aircraft_key(label) if other and not is_surely_tail else ""
        if aircraft_key(label) != self._type:
            self._other, self._type = other, ""

    def _unless_own(self, tail: str) -> str:
        return "" if aircraft_key(tail) == aircraft_key(self._aircraft) else tail

    def _pass_over(self) -> None:
        self._passed_over += 1
        if self._passed_over == self._next_notice:
            self._next_notice *= 10
            self._notice(
                f"Rows of {self._other[:40]!r} are not checked, since this model is for {self._aircraft}. Rows of "
                f"other aircraft so far: {self._passed_over:,}. If the two are one aircraft, learn the model under "
                "that name."
            )
