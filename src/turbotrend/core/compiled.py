"""Decorators for compiled kernels, and for the plain functions that they call."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")

_LAYERS = ("core", "sim", "networks", "detect", "baseline", "expert")  # that hold kernels, or what goes into them


@cache
def _edition() -> int:
    sources = (path for layer in _LAYERS for path in sorted((Path(__file__).parents[1] / layer).rglob("*.py")))
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


def compile_as(name: str, function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """Compile on first use, and keep the result on disk under `name`.

    Numba notices a change only in a kernel's own file, not in what it calls. So the name holds a checksum of them all.
    """
    function.__qualname__ = f"{name}_{_edition():x}"
    return cast(Callable[P, R], numba.njit(cache=True, error_model="numpy", **options)(function))


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Kernels release the GIL, so threads can share the cores."""
    return compile_as(function.__qualname__, function, nogil=True)


def piece(function: Callable[P, R]) -> Callable[P, R]:
    """A piece stays a plain function, which kernels and cached closures may call too."""
    return cast(Callable[P, R], register_jitable(function))


def inline_piece(function: Callable[P, R]) -> Callable[P, R]:
    """For the innermost loops, where a call would cost more than the work. It takes longer to compile."""
    return cast(Callable[P, R], register_jitable(inline="always")(function))
