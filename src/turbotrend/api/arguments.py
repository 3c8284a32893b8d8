"""The plain arguments of the public functions, checked by their annotations.

A slip gets an `InputError` that names the argument, and a number that was taken from a data frame becomes Python's own.
Tables are converted in `ingest/sources/frames.py`.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache, wraps
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.ingest.sources.frames import column_name, described, is_frame

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Check = Callable[[Any], Any]  # gives the value to use, or None to refuse it


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Check the arguments that are annotated as numbers, text, times, paths or columns' names."""

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
        signature = _signature(function)
        try:
            given = signature.bind(*arguments, **options)
        except TypeError as error:
            raise TypeError(f"{function.__qualname__}(): {error}") from None
        for name, value in given.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                given.arguments[name] = [_checked(name, parameter.annotation, each) for each in value]
            else:
                given.arguments[name] = _checked(name, parameter.annotation, value)
        return function(*given.args, **given.kwargs)

    return run


def for_public_methods(decorator: Callable[[Any], Any]) -> Callable[[type[Returned]], type[Returned]]:
    """A class decorator, which puts `decorator` on each of its public methods, the inherited ones too."""

    def decorate(kind: type[Returned]) -> type[Returned]:
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_"):
                setattr(kind, name, decorator(method))
        return kind

    return decorate


_signature = cache(inspect.signature)


def _checked(name: str, annotation: Any, value: Any) -> Any:
    kinds = frozenset(get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation])
    if (known := _CHECKS.get(kinds - {NoneType})) is None or (value is None and NoneType in kinds):
        return value
    wanted, check = known
    if (usable := check(value)) is None:
        raise InputError(f"`{name}` must be {wanted}, not {repr(value) if _is_label(value) else described(value)}")
    return usable


def _is_label(value: Any) -> bool:
    return isinstance(value, str | Real)


def _whole_number(value: Any) -> int | None:
    return int(value) if _number(value) is not None and value % 1 == 0 else None


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else None


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _path(value: Any) -> str | Path | None:
    return Path(value) if isinstance(value, os.PathLike) else _text(value)


def _time(value: Any) -> datetime | date | str | None:
    """numpy and pandas have times of their own, and a "not a time" that differs from itself."""
    if isinstance(value, np.datetime64):
        value = value.item() if value.dtype == "M8[D]" else value.astype("M8[us]").item()
    if not isinstance(value, date | str) or value != value:
        return None
    return datetime.combine(value.date(), value.timetz()) if isinstance(value, datetime) else value


def _names(value: Any) -> list[str] | None:
    """A frame's columns may be labelled by numbers, or by tuples."""
    if value is None:
        return []
    if _is_label(value):
        return [column_name(value)]
    if not isinstance(value, Iterable) or is_frame(value):
        return None
    labels = list(value)
    return (
        list(map(column_name, labels)) if all(_is_label(each) or isinstance(each, tuple) for each in labels) else None
    )


_CHECKS: dict[frozenset[Any], tuple[str, Check]] = {
    frozenset({int}): ("a whole number", _whole_number),
    frozenset({float}): ("a number", _number),
    frozenset({str}): ("text", _text),
    frozenset({str, Path}): ("a path or a name", _path),
    frozenset({datetime, date, str}): ("a date or a time", _time),
    frozenset({str, Sequence[str]}): ("a name, or a list of names", _names),
}
