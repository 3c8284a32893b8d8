"""What became of a stream's rows, and whether the watch has gone blind: rows come, but none can be checked."""

from collections import Counter
from dataclasses import dataclass, field

from turbotrend.core.arrays import Floats

BLIND_ROWS = 60  # so many unusable rows in succession are more than passing noise
MOST_ROWS_A_STAMP = 100  # rows that may share a time stamp, as a fast recorder's do if its stamps have no fractions
_CAUSES = {
    "late": "they keep coming late, with times that were watched already. If the clock was set back, send UTC",
    "repeated": "they all have the same time. Check the recorder's clock",
    "malformed": "they can't be read",
    "foreign": "they are of another aircraft",
    "blank": "they have no engine's speed or gas temperature",
}


def has_stopped_clock(seconds: Floats) -> bool:
    """Whether more of these rows have one time than any recorder's pace explains."""
    return len(seconds) > MOST_ROWS_A_STAMP and bool(
        (seconds[MOST_ROWS_A_STAMP:] == seconds[:-MOST_ROWS_A_STAMP]).any()
    )


@dataclass
class RowCounts:
    checked: int = 0  # the watched rows that had readings
    duplicates: int = 0
    was_blind: bool = False
    _watched: int = 0
    _total: int = 0
    _wasted: int = 0  # since the last row that was checked
    _before: Counter[str] = field(default_factory=Counter)  # the counts when the waste began

    @property
    def is_blind(self) -> bool:
        return self._wasted >= BLIND_ROWS

    def update(self, counts: Counter[str], blank: int, duplicates: int) -> list[str]:
        """Returns notices. `blank` and `duplicates` are of the watched and the repeated rows since the last call."""
        watched, total = counts["watched"], sum(counts.values())
        checked = watched - self._watched - blank
        useful = checked + duplicates
        wasted = total - self._total - useful
        self.checked, self.duplicates = self.checked + checked, self.duplicates + duplicates
        self._watched, self._total = watched, total
        if not (self._wasted or wasted or duplicates):
            return []
        began_blind = self.is_blind
        if not useful:
            self._wasted += wasted
        else:
            self._wasted = max(wasted - MOST_ROWS_A_STAMP * useful, 0)
            self._before = self._before if self._wasted else counts.copy()
        if self.is_blind == began_blind:
            return []
        if began_blind:
            return ["Rows can be checked again."]
        self.was_blind = True
        since = counts - self._before + Counter(blank=self._wasted if blank else 0)
        return [f"NOTHING IS BEING CHECKED. Rows come, but {_CAUSES[max(_CAUSES, key=since.__getitem__)]}."]

    def refused_many(self, counts: Counter[str]) -> bool:
        return self.was_blind or counts["late"] + counts["malformed"] + counts["foreign"] >= BLIND_ROWS
