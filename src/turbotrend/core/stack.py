"""Columns of numbers by name, and the same columns as one array, so that one call can work on them all."""

from collections.abc import Iterable, Mapping
from operator import is_
from typing import Any, TypeVar

import numpy as np

from turbotrend.core.arrays import Floats, Ints

K = TypeVar("K")
Name = TypeVar("Name")


class Stack(dict[K, Floats]):
    """A dict whose columns lie in one array, columns × rows. Once a key is set or removed, it is as any other dict."""

    def __init__(self, keys: Iterable[K], array: Floats) -> None:
        self._array, self._columns = array, list(array)
        super().__init__(zip(keys, self._columns, strict=True))

    @property
    def array(self) -> Floats | None:
        """The array, as long as it still holds just these columns; else None."""
        is_whole = len(self) == len(self._columns) and all(map(is_, self.values(), self._columns))
        return self._array if is_whole else None

    def __reduce__(self) -> tuple[Any, ...]:
        """In a copy, the columns would no longer be parts of the array."""
        return dict, (dict(self),)


def stacked(columns: Mapping[K, Floats], rows: slice | Ints = slice(None)) -> Floats:
    """Some rows of all the columns, as columns × rows. A slice of a `Stack` is no copy, so it is only to be read."""
    if isinstance(columns, Stack) and (array := columns.array) is not None:
        return array[:, rows] if isinstance(rows, slice) else array.take(rows, axis=1)
    return np.array([column[rows] for column in columns.values()])


def renamed(columns: Mapping[K, Floats], names: Mapping[K, Name]) -> dict[Name, Floats]:
    """The columns that `names` has, under their new names. A whole `Stack`, in its own order, stays a `Stack`."""
    if isinstance(columns, Stack) and (array := columns.array) is not None and list(columns) == list(names):
        return Stack(names.values(), array)
    return {name: columns[key] for key, name in names.items()}


def for_kernels(array: Floats) -> Floats:
    """The one form of array that kernels are compiled for: any other would have them compiled once more."""
    array = np.ascontiguousarray(array, np.float64)
    return array if array.flags.writeable else array.copy()
