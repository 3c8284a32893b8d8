"""Slips in the plain arguments, and numbers that were taken from a data frame."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from turbotrend import InputError
from turbotrend.api.arguments import checked


@checked
def given(*ids: int, learn: int | None = None, out: str | Path = "", columns: str | Sequence[str] = ()):
    return ids, learn, out, columns


def test_a_frames_numbers_and_labels_become_pythons_own():
    found = given(np.int64(3), learn=np.float64(9), columns=pd.Index([0, "tgt", ("E1", "ng")], tupleize_cols=False))
    assert repr(found) == "((3,), 9, '', ['0', 'tgt', 'E1 ng'])"


def test_none_names_no_column():
    assert given(columns=None)[-1] == []


def test_a_frames_times_become_pythons_own():
    @checked
    def at(when: datetime | date | str):
        return when

    found = [at(np.datetime64("2026-03-14")), at(np.datetime64("2026-03-14T09", "ns")), at(pd.Timestamp(2026, 3, 14))]
    assert repr(found) == repr([date(2026, 3, 14), datetime(2026, 3, 14, 9), datetime(2026, 3, 14)])
    with pytest.raises(InputError, match="`when` must be a date or a time"):
        at(pd.NaT)


@pytest.mark.parametrize(
    ("name", "value"),
    [("learn", "9"), ("learn", 0.25), ("learn", np.nan), ("learn", True), ("out", None), ("columns", pd.Series([1.5]))],
    ids=str,
)
def test_a_slip_is_named(name, value):
    with pytest.raises(InputError, match=f"`{name}` must be"):
        given(**{name: value})
