"""Dataclasses as the columns of a flat table, by the types of their fields."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import polars as pl
from sqlalchemy.orm import Mapped

from turbotrend.core.findings import Moment

_PLAIN = {bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64(), datetime: pl.Datetime("us")}


def flattened(rows: Sequence[Any], kind: Any) -> pl.DataFrame:
    """A column for each field that the JSON has.

    A nested dataclass or dict gives a column for each of its parts, such as `wear_sigma`. A moment gives its time, and
    then `_log`, `_seconds` and `_hours`. A list of words is joined; of any other list, its length is given.
    """
    return pl.DataFrame({column.name: column for column in _columns("", kind, rows)})


def _columns(name: str, annotation: Any, values: Sequence[Any]) -> Iterator[pl.Series]:
    kind = _kind(annotation, values)
    origin, prefix = get_origin(kind) or kind, f"{name}_" if name else ""
    if is_dataclass(origin):
        parts = {field.name: (prefix + field.name, field.type) for field in fields(origin) if field.repr}
        if origin is Moment:
            parts = {"time": (name, parts.pop("time")[1])} | parts
        for part, (column, its_type) in parts.items():
            yield from _columns(column, its_type, [getattr(value, part, None) for value in values])
    elif origin is dict:
        for key in dict.fromkeys(key for value in values for key in value or ()):
            under_key = [(value or {}).get(key) for value in values]
            yield from _columns(f"{prefix}{key}", (get_args(kind) or [Any])[-1], under_key)
    elif origin in (list, Sequence):
        yield _of_lists(name, get_args(kind), values)
    elif origin in _PLAIN:
        yield pl.Series(name, values, _PLAIN[origin], strict=False)
    elif not hasattr(origin, "shape"):  # an array is no cell
        yield pl.Series(name, [None if value is None else _text(value) for value in values], pl.String)


def _kind(annotation: Any, values: Sequence[Any]) -> Any:
    """Without wrappers and None. Where it leaves a choice, the values decide."""
    if get_origin(annotation) in (Annotated, Mapped):
        return _kind(get_args(annotation)[0], values)
    if get_origin(annotation) in (Union, UnionType):
        choices = [choice for choice in get_args(annotation) if choice is not NoneType]
        if len(choices) == 1 or is_dataclass(choices[0]):
            return _kind(choices[0], values)
    elif annotation is not Any:
        return annotation
    found = {type(value) for value in values} - {NoneType}
    return found.pop() if len(found) == 1 else float if found == {int, float} else str


def _of_lists(name: str, item: tuple[Any, ...], lists: Sequence[Any]) -> pl.Series:
    if item not in ((str,), (int,)):
        return pl.Series(name, [None if each is None else len(each) for each in lists], pl.Int64)
    return pl.Series(name, [None if each is None else _joined(list(map(_text, each))) for each in lists], pl.String)


def _joined(words: list[str]) -> str:
    return (" " if all(word.endswith(".") for word in words) else ", ").join(words)


def _text(value: object) -> str:
    """A file's name need not be valid Unicode."""
    return str(value).encode(errors="backslashreplace").decode()
