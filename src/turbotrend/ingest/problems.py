"""The ways in which reading one file can fail."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from turbotrend.core.errors import Cure, CureKind, InputError, with_cure

NAME_THE_TIME = Cure(CureKind.MAP, '"Clock" = "time"', "columns")
_DAMAGE = (
    EOFError,
    UnicodeError,
    csv.Error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    NotImplementedError,  # zipfile's word for a packing method that it lacks
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


class NotALogError(InputError):
    """The file is something else, rather than a log with a flaw."""


class ShiftedRowsError(InputError):
    """The rows' values stand under other columns' names."""


class UnknownColumnsError(NotALogError):
    """It is a table, and none of its columns is known to be an engine's."""


class DateOrderError(InputError):
    """Day and month could be swapped. Other logs may yet settle it."""


class ReadAloneError(Exception):
    """A query that files share can't give what one of them needs. Nothing need be wrong with that file."""


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn what the libraries raise for a damaged or unreadable file into a reason for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"it can't be read: {error.strerror or error}. Check that it is there, and that you may open it"
        ) from error
    except _DAMAGE as error:
        raise InputError(f"it is damaged or cut short ({first_line(error)}): export or copy it again") from error


@contextmanager
def refusals_naming(what: object) -> Iterator[None]:
    """Begin the message of any `InputError` with what it is about, such as a file's path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error


def of_a_stream(problem: InputError) -> str:
    """The problem and its cure, with no full stop. A stream is read by the map that its model was learned with."""
    return with_cure(str(problem), problem.cure, {CureKind.MAP: "Learn the model with a column map{example}"})


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:160]
