"""Decorators for compiled kernels, and for the plain functions that they call.

Numba is imported when the first kernel is called, so a command pays only for the kernels that it runs.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from turbotrend\.([\w.]+) import ([\w ,]*)", re.MULTILINE)

_new_pieces: list[tuple[Callable[..., Any], dict[str, Any]]] = []  # that numba has not been told of, with their options
_listeners: list[Callable[[bool], None]] = []


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls. It releases the GIL, so threads can share the cores."""
    return compile_as(function.__qualname__, function, nogil=True)


def brief_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel for calls of under about 30 µs. It keeps the GIL, since handing that over would take longer."""
    return compile_as(function.__qualname__, function)


def vectorised_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that may add in any order, as may its pieces. So its rounding depends on the processor."""
    return compile_as(function.__qualname__, function, nogil=True, fastmath={"reassoc", "contract"})


def compile_as(name: str, function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """Compile on first use, with these options of numba's, and keep the result on disk under `name`."""
    return cast(Callable[P, R], _Kernel(name, function, options))


def piece(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels may call. It is compiled as part of them, and stays plain for Python."""
    _new_pieces.append((function, {}))
    return function


def bare_piece(function: Callable[P, R]) -> Callable[P, R]:
    """A piece that only fills arrays that it is given: neither it nor the pieces that it calls may make one.

    Numba then counts no references. Otherwise each slice, and each array passed on, costs two atomic operations.
    """
    _new_pieces.append((function, {"_nrt": False, "forceinline": True}))
    return function


def inline_piece(function: Callable[P, R]) -> Callable[P, R]:
    """A `piece` for the innermost loops, where a call would cost more than the work. It takes longer to compile."""
    _new_pieces.append((function, {"inline": "always"}))
    return function


@contextmanager
def before_compiling(listener: Callable[[bool], None]) -> Iterator[None]:
    """Within this block, call `listener` before any kernel is compiled, with whether the result can be cached."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


class _Kernel:
    """Stands for numba's dispatcher, which is made on first use."""

    _dispatcher: Any = None

    def __init__(self, name: str, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._name, self._function, self._options = name, function, options

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._dispatcher or self._make_dispatcher())(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        """Pass on the dispatcher's attributes, such as `_numba_type_`, which lets another kernel call this one."""
        return getattr(self._dispatcher or self._make_dispatcher(), name)

    def _make_dispatcher(self) -> Any:
        from turbotrend.core import dispatchers

        with dispatchers.LOCK:
            while _new_pieces:
                dispatchers.register_piece(*_new_pieces.pop())
            if self._dispatcher is None:
                self._function.__qualname__ = f"{self._name}_{_checksum_of(self._function):x}"
                self._dispatcher = dispatchers.dispatcher(self._function, self._options, _tell_listeners)
        return self._dispatcher


def _tell_listeners(can_be_kept: bool) -> None:
    for listener in _listeners:
        listener(can_be_kept)


def _checksum_of(function: Callable[..., Any]) -> int:
    """Numba notices a change only in a kernel's own file, not in what it calls.

    So a kernel's name on disk holds a checksum of every module that its code can come from: its own, those of the
    functions that it closes over, those that compile and store it, and all that they import.
    """
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [each.__module__ for each in (function, *enclosed) if callable(each)]
    return _checksum(*modules, "core.dispatchers")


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
