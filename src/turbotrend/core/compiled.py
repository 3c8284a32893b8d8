"""Decorators for compiled kernels, and for the plain functions that they call."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

from turbotrend.core.kernel_cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from turbotrend\.([\w.]+) import ([\w ,]*)", re.MULTILINE)


@cache
def _source(module: str) -> bytes:
    """The source of a module of this package, such as "core.regime"; empty if there is none of that name."""
    path = _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.is_file() else b""


@cache
def _with_imports(module: str) -> frozenset[str]:
    """A module and all that it imports from this package, directly or not."""
    found = {module}
    for parent, names in _IMPORT.findall(_source(module)):
        for imported in (parent, *(parent + b"." + name for name in names.split(b", "))):
            found |= _with_imports(imported.decode())
    return frozenset(found)


@cache
def _checksum(*modules: str) -> int:
    sources = sorted({each for module in modules for each in _with_imports(module.removeprefix("turbotrend."))})
    return zlib.crc32(b"".join(map(_source, sources)))


def compile_as(name: str, function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """Compile on first use, and keep the result on disk under `name`.

    Numba notices a change only in a kernel's own file, not in what it calls. So the name holds a checksum of every
    module that its code can come from: its own, those of the functions that it closes over, and all that they import.
    """
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [each.__module__ for each in (function, *enclosed) if callable(each)]
    function.__qualname__ = f"{name}_{_checksum(*modules):x}"
    compiled = numba.njit(error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles for itself
        compiled._cache = KernelCache(function)  # where `cache=True` would put numba's own
    return cast(Callable[P, R], compiled)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function. It releases the GIL, so threads can share the cores."""
    return compile_as(function.__qualname__, function, nogil=True)


def piece(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a piece of a kernel: it stays a plain function, and is also compiled into each kernel that calls it."""
    return cast(Callable[P, R], register_jitable(function))


def inline_piece(function: Callable[P, R]) -> Callable[P, R]:
    """A `piece` for the innermost loops, where a call would cost more than the work. It takes longer to compile."""
    return cast(Callable[P, R], register_jitable(inline="always")(function))
