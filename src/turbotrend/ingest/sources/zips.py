"""Zip archives, which workbooks are too."""

import io
import re
import zipfile
from contextlib import suppress

_ENCRYPTED, _SAYS_UTF8 = 0x1, 0x800  # flags of a member
_RUSSIAN_WORD = re.compile(rb"[\x80-\xff]{3}|(?<![A-Za-z\x80-\xff])[\x80-\xff]+(?![A-Za-z\x80-\xff])")


def open_zip(data: bytes) -> zipfile.ZipFile:
    """An archive that has lost bytes says that members lie before its start, and zipfile would seek them there."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(entry.header_offset < 0 for entry in archive.infolist()):
        raise zipfile.BadZipFile("a part of it is missing")
    return archive


def has_password(entry: zipfile.ZipInfo) -> bool:
    return bool(entry.flag_bits & _ENCRYPTED)


def member_name(entry: zipfile.ZipInfo) -> str:
    """Windows writes a name in its own country's code page, and doesn't say which.

    A Western name's odd letters stand singly among Latin ones, and a Russian name's make whole words.
    """
    if entry.flag_bits & _SAYS_UTF8 or entry.filename.isascii():
        return entry.filename
    with suppress(UnicodeError):
        written = entry.filename.encode("cp437")  # which zipfile took it for
        with suppress(UnicodeError):
            return written.decode()  # as Macs write it
        pages = ("cp866", "cp1251") if _RUSSIAN_WORD.search(written) else ("cp850",)
        return max((written.decode(page, "replace") for page in pages), key=lambda name: sum(map(str.isalpha, name)))
    return entry.filename
