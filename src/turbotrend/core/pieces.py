"""Decorators for the pieces of compiled kernels. A piece stays a plain function, which a cached closure may call."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")


def piece(function: Callable[P, R]) -> Callable[P, R]:
    return cast(Callable[P, R], register_jitable(function))


def inline_piece(function: Callable[P, R]) -> Callable[P, R]:
    """For the innermost loops, where a call would cost more than the work. It takes longer to compile."""
    return cast(Callable[P, R], register_jitable(inline="always")(function))
