"""Columns of a history that were worked out from each unit's failure, as in data that was labelled for learning.

They would forecast the history perfectly, and say nothing of a unit in service, whose failure nobody knows.
"""

import re

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.expert.prognosis.life_features import Histories

EXACT = 1e-4  # of a column's spread: no sensor follows anything so closely
FEW_CLASSES = 4  # as in "fails within 30 cycles"
_NAMED = re.compile(
    r"\b(rul|ttf|(remaining|residual) (useful )?(life|cycles|hours|time|flights)|life ?(time|span|fraction|left|used)"
    r"|(cycles|hours|time|flights|life) (to|until|till) (failure|fail|eol|end)"
    r"|(cycles|flights|life) (left|remaining))\b"
)


def is_label(name: str, column: int, history: Histories) -> bool:
    """By its name, or by being the remaining life, capped or not, or the whole life, or a class of remaining life."""
    if _NAMED.search(" ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))):
        return True
    values = history.measurements[:, column]
    known = ~np.isnan(values)
    life = np.repeat(history.cycles[history.lasts], np.diff(history.starts))
    values, life, remaining = values[known], life[known], (life - history.cycles)[known]
    if len(np.unique(values)) <= FEW_CLASSES and np.ptp(life):
        in_order = values[np.argsort(remaining, kind="stable")]
        return int(np.count_nonzero(np.diff(in_order))) < len(np.unique(values)) or _is_straight_in(life, values)
    uncapped = values < values.max()
    return _is_straight_in(life, values) or _counts_down(remaining[uncapped], values[uncapped])


def _counts_down(remaining: Floats, values: Floats) -> bool:
    """In any unit and of either sign, to nothing at the failure or a cycle after it."""
    if not _is_straight_in(remaining, values):
        return False
    slope, at_failure = np.polyfit(remaining, values, 1)
    return bool(abs(at_failure) <= 1.5 * abs(slope))


def _is_straight_in(x: Floats, values: Floats) -> bool:
    if len(np.unique(x)) < 3 or not np.ptp(values):
        return False
    return bool(np.std(values - np.polyval(np.polyfit(x, values, 1), x)) <= EXACT * np.std(values))
