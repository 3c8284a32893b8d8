"""What a caller in Python may give as a table, and its one conversion: to a path, or to a polars frame.

pandas is never imported here: whoever holds one of its frames has imported it. Columns cross as numpy arrays or as
Python's own values, so pyarrow is not needed either.
"""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import polars as pl
from numpy.typing import NDArray

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.time.row_order import holds_stamps

if TYPE_CHECKING:
    import pandas as pd

InMemory: TypeAlias = Union[pl.DataFrame, pl.LazyFrame, pl.Series, NDArray[Any], "pd.DataFrame", "pd.Series"]
PathOrFrame = Path | str | pl.DataFrame

_GIVE_A_TABLE = "give a path, a pandas or polars data frame or series, or a numpy array"
_GIVE_LOGS = "give a path, a pandas or polars data frame, a numpy array with named fields, or a list of those"
_UNNAMED = "value"  # the column of a series that has no name
_TIME_NAMES = ("time", "date", "timestamp")  # for an index of times that has no name: the first that is free


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def is_frame(given: object) -> bool:
    """Whether it is a table in memory, of any kind that is taken."""
    return isinstance(given, pl.DataFrame | pl.LazyFrame | pl.Series | np.ndarray) or _is_pandas(given)


def as_table(given: object, names: Sequence[str] = ()) -> PathOrFrame:
    """One table. Columns that have no names take the first of `names`, if there are enough; or else their numbers."""
    if isinstance(given, str | os.PathLike):
        return given if isinstance(given, str) else Path(given)
    if not is_frame(given):
        raise InputError(f"{described(given)} is not a table: {_GIVE_A_TABLE}")
    frame = _frame(given)
    if not frame.width:
        raise InputError("the data frame has no columns")
    unnamed = [] if _has_names(given) else [_UNNAMED] if _is_series(given) else frame.columns
    if 0 < len(unnamed) <= len(names):
        frame = frame.rename(dict(zip(unnamed, names, strict=False)))
    return frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))


def as_tables(given: object) -> list[PathOrFrame]:
    """One table, or several."""
    return [as_table(each) for each in _as_list(given)]


def as_logs(given: object) -> list[PathOrFrame]:
    """One log, or several. A log's channels are known by their headers, so a bare array or one series won't do."""
    logs = _as_list(given)
    for log in logs:
        if not (is_path(log) or (is_frame(log) and _has_names(log) and not _is_series(log))):
            whole = "" if log is given else f", in {described(given)},"
            raise InputError(f"{described(log)}{whole} can't be read as a log: {_GIVE_LOGS}")
    return [as_table(log) for log in logs]


def durations_in_seconds(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.Duration).dt.total_microseconds() / 1e6)


def column_name(label: object) -> str:
    """A pandas label as a header. The levels of `("E1", "tgt")` are joined, less those that were blank in a file."""
    if not isinstance(label, tuple):
        return str(label)
    return " ".join(part for part in map(str, label) if part not in ("", "nan") and not part.startswith("Unnamed: "))


def described(given: object) -> str:
    """For a message: "a dict", "a pandas Series"."""
    if given is None:
        return "None"
    library = type(given).__module__.partition(".")[0].lstrip("_")
    name = f"{'' if library in ('builtins', '__main__') else library} {type(given).__name__}".strip()
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def _as_list(given: Any) -> list[Any]:
    """One input or several, as a list. A file, a dict or another library's table is one, though it can be iterated."""
    if _is_series(given) and len(given) and all(map(is_path, given)):
        return list(given)  # a column of paths
    is_one = is_path(given) or is_frame(given) or isinstance(given, bytes | Mapping | io.IOBase)
    return [given] if is_one or hasattr(given, "columns") or not isinstance(given, Iterable) else list(given)


def _is_pandas(given: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.DataFrame | pandas.Series)


def _is_series(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim == 1 and not given.dtype.names
    return isinstance(given, pl.Series) or (_is_pandas(given) and given.ndim == 1)


def _has_names(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return bool(given.dtype.names)
    return given.name not in (None, "") if _is_series(given) else True


def _frame(given: Any) -> pl.DataFrame:
    if isinstance(given, pl.DataFrame):
        return given
    if isinstance(given, pl.LazyFrame):
        try:
            return given.collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"the lazy frame can't be collected: {str(error).splitlines()[0]}") from error
    if isinstance(given, pl.Series):
        return given.to_frame(given.name or _UNNAMED)
    if isinstance(given, np.ndarray):
        return _of_array(given)
    return _of_pandas(given if given.ndim == 2 else given.to_frame(given.name if _has_names(given) else _UNNAMED))


def _of_array(array: NDArray[Any]) -> pl.DataFrame:
    if array.ndim == 1:
        columns = {name: array[name] for name in array.dtype.names} if array.dtype.names else {_UNNAMED: array}
    elif array.ndim == 2:
        limits.check_columns(array.shape[1])
        columns = {str(place): array[:, place] for place in range(array.shape[1])}
    else:
        raise InputError(f"an array must be one column, or rows × columns, and this has the shape {array.shape}")
    return pl.DataFrame([_numpy_column(name, values) for name, values in columns.items()])


def _numpy_column(name: str, array: NDArray[Any]) -> pl.Series:
    values, kind = np.asarray(array), array.dtype.kind
    if kind not in "biufMmUSO" or values.size != len(values):
        raise InputError(f"the column {name!r} must hold one real number, time or text a row")
    values = values.ravel()
    if kind in "Mm":
        column = pl.Series(name, values.astype(f"{kind}8[us]"))
    elif kind in "US":
        column = pl.Series(name, np.strings.decode(values, errors="replace") if kind == "S" else values)
    elif kind == "O":
        column = pl.Series(name, [None if cell is None else str(cell) for cell in values], pl.String)
    else:  # in this machine's byte order, and in a precision that polars has
        native = np.float64 if kind == "f" and values.itemsize != 4 else values.dtype.newbyteorder("=")
        column = pl.Series(name, values.astype(native, copy=False), nan_to_null=True)
    return _blanked(column, np.ma.getmaskarray(array).ravel())


def _blanked(column: pl.Series, is_missing: NDArray[np.bool_]) -> pl.Series:
    return column.set(pl.Series(is_missing), None) if is_missing.any() else column


def _of_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """An index that has a name or holds times comes first. It replaces a column of its name, as it was made from it."""
    limits.check_columns(frame.shape[1])
    names = [column_name(label) or f"column {place}" for place, label in enumerate(frame.columns, start=1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns of the data frame are named {twice[0]!r}: rename one")
    columns = {name: _pandas_column(name, frame.iloc[:, place]) for place, name in enumerate(names)}
    index: dict[str, pl.Series] = {}
    for level, label in enumerate(frame.index.names):
        column = _pandas_column("", frame.index.get_level_values(level).to_series())
        if label is not None:
            index[column_name(label)] = column
        elif (column.dtype.is_temporal() or holds_stamps(column)) and not any(map(column.equals, columns.values())):
            taken = {name.casefold() for name in (*columns, *index)}
            index[next((name for name in _TIME_NAMES if name not in taken), f"index {level}")] = column
    return pl.DataFrame(index | {name: column for name, column in columns.items() if name not in index})


def _pandas_column(name: str, column: "pd.Series") -> pl.Series:
    pandas, dtype = sys.modules["pandas"], column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _pandas_column(name, dtype.categories.to_series()).gather(_blanked(pl.Series(codes), codes < 0))
    if isinstance(dtype, pandas.PeriodDtype):
        return _pandas_column(name, column.dt.start_time)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        in_utc = _numpy_column(name, column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        zone = getattr(dtype.tz, "key", None) or getattr(dtype.tz, "zone", None)  # zoneinfo's name, or pytz's
        return in_utc.dt.convert_time_zone(zone or "UTC")  # polars knows no bare offsets
    if isinstance(dtype, np.dtype) and dtype.kind not in "Oc":
        return _numpy_column(name, column.to_numpy())
    if dtype.kind in "biuf":  # nullable
        plain = {"b": bool, "f": float}.get(dtype.kind, int)
        return _blanked(_numpy_column(name, column.to_numpy(plain, na_value=plain())), column.isna().to_numpy())
    return _object_column(name, column.astype(object))


def _object_column(name: str, column: "pd.Series") -> pl.Series:
    """By what its cells are. A mixture becomes text, and is then read as a file's cells are."""
    pandas = sys.modules["pandas"]
    cells = column.where(column.notna(), None)
    match pandas.api.types.infer_dtype(cells, skipna=True):
        case "floating" | "mixed-integer-float" | "decimal":
            return _numpy_column(name, cells.to_numpy(float, na_value=np.nan))
        case "datetime" | "datetime64":
            in_utc = _pandas_column(name, pandas.to_datetime(cells, utc=True, errors="coerce"))
            return in_utc.dt.replace_time_zone(None)
        case "timedelta" | "timedelta64":
            return _pandas_column(name, pandas.to_timedelta(cells))
        case "string" | "boolean" | "time":
            return pl.Series(name, cells.tolist())
        case _:
            return _numpy_column(name, cells.to_numpy())
