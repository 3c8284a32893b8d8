"""What all results can do: give a data frame, print briefly, and show themselves in a notebook.

A result is a dataclass that derives from `BaseResult`. Each of its fields that is a list of dataclasses becomes a
`ResultTable`, which is still a list.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, get_args, get_origin

from turbotrend.core.presenter import presenter

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Row = TypeVar("Row")


class Tabular:
    def to_polars(self) -> "pl.DataFrame":
        """Its table as a polars frame. Values are in canonical units, and times are datetimes."""
        return presenter().to_polars(self)

    def to_pandas(self) -> "pd.DataFrame":
        """Its table as a pandas frame. Values are in canonical units, and times are datetimes."""
        return presenter().to_pandas(self)

    def __repr__(self) -> str:
        return presenter().as_text(self)

    def _repr_html_(self) -> str:
        return presenter().as_html(self)


class ResultTable(Tabular, list[Row]):
    """A list of rows, with `to_polars()` and `to_pandas()`. A slice of it is a table too.

    `kind` is the rows' class, which gives an empty table its columns. `shared` is what holds for all the rows and none
    of them knows, such as whose alerts they are.
    """

    def __init__(
        self, rows: Iterable[Row] = (), kind: type[Row] | None = None, shared: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(rows)
        self.kind, self.shared = kind, shared or {}

    def __repr__(self) -> str:
        return super().__repr__() if self.kind else list.__repr__(self)  # `dataclasses.asdict` makes one of dicts

    def __getitem__(self, place: Any) -> Any:
        found = list.__getitem__(self, place)
        return ResultTable(found, self.kind, self.shared) if isinstance(place, slice) else found


class BaseResult(Tabular):
    _SHARED: ClassVar[tuple[str, ...]] = ()  # the fields that become its tables' `shared`

    def __init_subclass__(cls) -> None:
        # `dataclass` would write one that prints every field, unless the class itself has one.
        cls.__repr__ = Tabular.__repr__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        for name, kind in table_fields(self).items():
            object.__setattr__(self, name, self._table(getattr(self, name), kind))  # results are frozen

    def _table(self, rows: Iterable[Row], kind: type[Row]) -> ResultTable[Row]:
        return ResultTable(rows, kind, {name: getattr(self, name) for name in self._SHARED})


class PlottedResult(BaseResult):
    def plot(self, *names: str) -> Any:
        """Draw it, as a plotly figure.

        Args:
            names: What to draw: an analysis's engines, an engine's channels, or a table's columns. By default, those
                that matter most.

        Returns:
            A `plotly.graph_objects.Figure`. It shows in a notebook with no network; elsewhere, call its `show()`.
        """
        return presenter().plot(self, *names)


def table_fields(result: Any) -> dict[str, type]:
    """A result's public fields that are lists of dataclasses, each with the class of its rows."""
    return _table_fields(result.__class__)


@cache
def _table_fields(kind: Any) -> dict[str, type]:
    lists = {field.name: get_args(field.type)[0] for field in fields(kind) if get_origin(field.type) is list}
    return {name: row for name, row in lists.items() if isinstance(row, type) and is_dataclass(row) and name[0] != "_"}
