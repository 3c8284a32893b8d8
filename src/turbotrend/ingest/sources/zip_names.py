"""The names in a zip. Windows writes them in its own country's code page, and doesn't say which."""

import re
import zipfile
from contextlib import suppress

_SAYS_UTF8 = 0x800  # a flag
_RUSSIAN_WORD = re.compile(rb"[\x80-\xff]{3}|(?<![A-Za-z\x80-\xff])[\x80-\xff]+(?![A-Za-z\x80-\xff])")


def member_name(entry: zipfile.ZipInfo) -> str:
    """A Western name's odd letters stand singly among Latin ones, and a Russian name's make whole words."""
    if entry.flag_bits & _SAYS_UTF8 or entry.filename.isascii():
        return entry.filename
    with suppress(UnicodeError):
        written = entry.filename.encode("cp437")  # which zipfile took it for
        with suppress(UnicodeError):
            return written.decode()  # as Macs write it
        pages = ("cp866", "cp1251") if _RUSSIAN_WORD.search(written) else ("cp850",)
        return max((written.decode(page, "replace") for page in pages), key=lambda name: sum(map(str.isalpha, name)))
    return entry.filename
