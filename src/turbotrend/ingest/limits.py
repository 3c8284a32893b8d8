"""How much the reader takes. Past a limit it refuses at once, rather than run out of time or memory."""

from typing import IO

from turbotrend.core.errors import InputError
from turbotrend.ingest.problems import NotALogError

MB = 1_000_000

FILE_BYTES = 4000 * MB  # on disk, and unpacked
WORKBOOK_BYTES = 500 * MB  # unpacked: a workbook can only be read whole
WORKBOOK_CELLS = 100_000_000  # from each sheet's first cell to its furthest, empty ones too
MATLAB_BYTES = 500 * MB  # unpacked: it too is read whole
LOADING_MEMORY = 4000 * MB  # for one of these that is loaded in a process of its own
ARCHIVE_BYTES = 20_000 * MB  # all the files of one archive, unpacked
ARCHIVE_FILES = 100_000
ARCHIVE_DEPTH = 2  # a zip of zips
PACKING_RATIO = 200  # logs pack about 5 to 30 times
PACKED_FREELY = 100 * MB  # less may be packed at any ratio
COLUMNS = 5000
LINE_BYTES = 1 * MB
HEADER_LETTERS = 200  # of one column's header: a longer one names nothing
TITLE_ROWS = 500  # above the header
VALUES = 400_000_000  # kept from one file, at 8 bytes each
ENGINES = 8
MAINTENANCE_BYTES = 20 * MB
MAINTENANCE_ROWS = 100_000
EVENT_LETTERS = 500  # of one entry, unless it is a note


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit // MB:,} MB: split it into smaller files")


def read_whole(stream: IO[bytes], limit: int, what: str) -> bytes:
    data = stream.read(limit + 1)
    check_size(len(data), limit, what)
    return data


def check_packing(unpacked: int, packed: int) -> None:
    check_size(unpacked, FILE_BYTES, "the unpacked file")
    if unpacked > max(PACKED_FREELY, PACKING_RATIO * packed):
        raise InputError(f"it unpacks to over {PACKING_RATIO} times its size, which is the limit: unpack it first")


def check_line(size: int) -> None:
    if size > LINE_BYTES:
        raise NotALogError(f"a line of it is over the limit of {LINE_BYTES // MB} MB")


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(f"it has {count:,} columns, and the limit is {COLUMNS:,}: export fewer")


def check_values(count: int) -> None:
    if count > VALUES:
        raise InputError(f"it holds over {VALUES:,} values, which is the limit: split it into smaller files")
