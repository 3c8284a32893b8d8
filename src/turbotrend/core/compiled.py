"""The decorator for compiled kernels."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
import numba.extending

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use and keep the result on disk. Kernels release the GIL, so threads can share the cores."""
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def callable_from_kernels(*functions: Callable[..., object]) -> None:
    """Let kernels call these plain functions, which stay plain for everyone else."""
    for function in functions:
        numba.extending.register_jitable(function)
