"""Hands numba the functions that `core/compiled.py` has marked."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from turbotrend.core.kernel_cache import KernelCache, NoCache

LOCK = global_compiler_lock  # numba's own: a second lock could deadlock with it


def register_piece(function: Callable[..., Any], options: dict[str, Any]) -> None:
    decorate = register_jitable(**options) if options else register_jitable
    decorate(function)


def dispatcher(function: Callable[..., Any], options: dict[str, Any], before_compiling: Callable[[bool], None]) -> Any:
    """`before_compiling` is told whether the result can be kept."""
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        compiled._cache = KernelCache(function, lambda: before_compiling(True))  # where `cache=True` puts numba's own
    except RuntimeError:  # no folder can be written
        compiled._cache = NoCache(lambda: before_compiling(False))
    return compiled
