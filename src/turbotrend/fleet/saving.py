"""Dataclasses to JSON and back, to the bit."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from turbotrend.core.errors import InputError

T = TypeVar("T")


def dump(kind: type[T], value: T) -> bytes:
    return _adapter(cast(Any, kind)).dump_json([value])[1:-1]


def load(kind: type[T], saved: bytes | str) -> T:
    return load_all(kind, [saved.encode() if isinstance(saved, str) else saved])[0]


def load_all(kind: type[T], saved: list[bytes]) -> list[T]:
    try:
        return _adapter(cast(Any, kind)).validate_json(b"[" + b",".join(saved) + b"]")
    except ValidationError as error:
        raise InputError("the store's analysis can't be read: `turbotrend fleet rebuild` makes it again") from error


@cache
def _adapter(kind: Any) -> TypeAdapter[list[Any]]:
    """Of a list, since a plain dataclass takes no settings of its own, and NaN must stay NaN."""
    return TypeAdapter(list[kind], config=ConfigDict(ser_json_inf_nan="constants"))


@contextmanager
def unswept() -> Iterator[None]:
    """Pause the garbage collector. A long logbook is so many objects that it sets off a sweep of the whole program,
    which takes longer than reading it does, and finds nothing: a logbook has no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
