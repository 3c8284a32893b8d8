"""How commands talk: results on standard output; progress and warnings on standard error."""

import dataclasses
import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from pathlib import PurePath
from typing import Any, Protocol

from rich.console import Console

from turbotrend.core.compiled import before_compiling

# Markup is off, so that brackets in a file's or a column's name stay text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

SOME_REFUSED = 1  # exit status: done, but some input was refused
NOTHING_DONE = 2
AT_STATUS = 3  # done, and an engine is at the status that --fail-on names

PROGRESS_STEPS = 50  # in which a bar is drawn
COMPILING = "Compiling for this machine. That takes under a minute, and only on the first run."
COMPILING_EACH_RUN = (
    "Compiling for this machine. That takes under a minute, on every run until there is a folder to keep the result "
    "in: set NUMBA_CACHE_DIR to one that you can write to."
)


class _File(Protocol):
    @property
    def outcome(self) -> str: ...


def set_encodings() -> None:
    """No name may cost a run its output.

    Windows gives a file or a pipe the local code page, which lacks most letters. So those get UTF-8, unless
    PYTHONIOENCODING asks for something else. A letter that an encoding lacks is written as an escape.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=stream.encoding if is_chosen else "utf-8", errors="backslashreplace")


def exit_status(files: Sequence[_File]) -> int:
    refused = sum(file.outcome == "refused" for file in files)
    return NOTHING_DONE if refused == len(files) else SOME_REFUSED if refused else 0


def plain(value: Any) -> Any:
    """A result as JSON's own types. JSON has no NaN, so that becomes null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return {name: plain(getattr(value, name)) for name in _shown_fields(value.__class__)}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, PurePath) else value


@cache
def _shown_fields(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.repr]


def print_json(result: Any, **more: Any) -> None:
    """Print one JSON document on one line. Dataclass fields with `repr=False`, the bulky ones, are left out."""
    document = plain(result) | plain(more) if more else plain(result)
    print(json.dumps(document, allow_nan=False), flush=True)


def printable(text: str) -> str:
    """Without the control characters by which a file could command the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text.replace("\N{NO-BREAK SPACE}", " "))


def say(*lines: str, style: str | None = None) -> None:
    """Print lines of the answer. They are not wrapped, so that a path stays whole."""
    for line in lines:
        out.print(printable(line), style=style, soft_wrap=True)


def warn(line: str) -> None:
    err.print(printable(line), soft_wrap=True)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A progress bar for a person at a terminal. Yields `advance(step, done, total)`."""
    with telling_of_compilation():
        if not err.is_terminal:
            yield lambda step, done, total: None
            return
        from rich.progress import Progress

        # It is drawn here and not by a thread of its own, which would keep the work from being forked.
        with Progress(console=err, transient=True, auto_refresh=False) as bar:
            task = bar.add_task("Starting", total=None)

            def advance(step: str, done: int, total: int) -> None:
                is_due = done % max(total // PROGRESS_STEPS, 1) == 0
                bar.update(task, description=step, completed=done, total=total, refresh=is_due)

            yield advance


@contextmanager
def telling_of_compilation() -> Iterator[None]:
    """Explain the wait, once, if a kernel has to be compiled."""
    # Forks compile too. Whichever process draws the one byte from this pipe does the explaining.
    lot, filling = os.pipe()
    os.write(filling, b".")
    os.close(filling)

    def explain(can_be_kept: bool) -> None:
        if os.read(lot, 1):
            warn(COMPILING if can_be_kept else COMPILING_EACH_RUN)

    try:
        with before_compiling(explain):
            yield
    finally:
        os.close(lot)
