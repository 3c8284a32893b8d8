"""Finding the files in what the user named: folders are walked, and archives opened."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NoReturn, TypeAlias

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.problems import refusing_damage
from turbotrend.ingest.sources.clutter import OUR_PAGE, is_clutter
from turbotrend.ingest.sources.frames import InMemory, as_logs
from turbotrend.ingest.sources.sheet import Sheet
from turbotrend.ingest.sources.zips import has_password, member_name, open_zip

Input: TypeAlias = Path | str | InMemory

WEB_SUFFIXES = (".html", ".css", ".js")
_DOCUMENTS = (*WEB_SUFFIXES, ".pdf", ".doc", ".docx", ".md", ".json", ".toml", ".png", ".jpg", ".jpeg", ".svg")
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz")
_MOST_MEMBERS_REOPENED = 50
_NUMBER = re.compile(r"([0-9]{1,30})")


@dataclass(frozen=True)
class File:
    """Something to read: a file on disk or in an archive, or a data frame."""

    path: str  # as the user would write it
    content: Callable[[], IO[bytes]] | pl.DataFrame
    folder: tuple[str, ...] = ()  # the names from the root down
    size: int = 0  # in bytes
    named: bool = True  # by the user, rather than found in a folder
    sheet: Sheet | None = None  # its table, while it is being read together with others

    @cached_property
    def name(self) -> str:
        return self.path.rpartition(os.sep)[2].rpartition("/")[2]

    @property
    def is_on_disk(self) -> bool:
        """Whether it is a file of its own, which any process could open."""
        return isinstance(self.content, partial) and self.content.func is _open

    @cached_property
    def suffix(self) -> str:
        return "." + self.name.lower().removesuffix(".gz").rpartition(".")[2]


def natural_order(name: str) -> list[str | int]:
    """A sort key by which flight_2 comes before flight_10, and a file before its copy, "a (1).csv"."""
    parts = _NUMBER.split(name.casefold().replace(".", "\0"))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def find_files(sources: Input | Iterable[Input]) -> list[File]:
    """Every file but clutter, once. One that can't be opened is listed too, and gives its reason when it is read."""
    files: dict[tuple[str, ...], File] = {}
    for place, source in enumerate(as_logs(sources), start=1):
        if isinstance(source, pl.DataFrame):
            found: Iterable[File] = [File(f"frame {place}", source)]
        else:
            found = _on_disk(Path(source))
        for file in found:
            within_archive = file.path.lower().partition(".zip/")[2]
            files.setdefault((*file.folder, file.name, within_archive), file)
    return [file for file in files.values() if not (is_clutter((*file.folder, file.name)) or _is_our_page(file))]


def is_document(file: File) -> bool:
    return file.suffix in _DOCUMENTS


def _is_our_page(file: File) -> bool:
    if file.suffix in WEB_SUFFIXES and callable(file.content):
        with suppress(InputError), refusing_damage(), file.content() as page:
            return OUR_PAGE in page.read(200)
    return False


def _on_disk(path: Path) -> Iterator[File]:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps the name that the user gave it
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where permission is lacking
        yield from _walk(str(path), absolute.parts[1:], set())
    else:
        yield from _one_on_disk(str(path), absolute.parent.parts[1:], named=True)


def _walk(path: str, folder: tuple[str, ...], ancestors: set[str]) -> Iterator[File]:
    real = os.path.realpath(path)
    if real in ancestors:  # a link back to a folder that holds it
        return
    try:
        with refusing_damage(), os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: natural_order(entry.name))
            visible = [(entry, entry.is_dir()) for entry in entries if not _is_hidden(entry.name)]
    except InputError as error:
        yield File(path, partial(_refuse, error), folder)
        return
    for entry, is_folder in visible:
        if is_folder:
            yield from _walk(entry.path, (*folder, entry.name), ancestors | {real})
        elif entry.is_file() or not Path(entry.path).exists():  # a broken link is reported
            yield from _one_on_disk(entry.path, folder, named=False)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or is_clutter([name])


def _one_on_disk(path: str, folder: tuple[str, ...], named: bool) -> list[File]:
    try:
        with refusing_damage():
            status = os.stat(path)  # noqa: PTH116 - as in `_open`
            content: Callable[[], IO[bytes]] = partial(_open, path)
            size = status.st_size
            if stat.S_ISFIFO(status.st_mode):  # a pipe can be read only once
                with content() as pipe:
                    data = pipe.read(limits.FILE_BYTES + 1)
                content, size = partial(io.BytesIO, data), len(data)
    except InputError as error:
        return [File(path, partial(_refuse, error), folder, named=named)]
    return _unpacked(File(path, content, folder, size, named), depth=0)


def _unpacked(file: File, depth: int) -> list[File]:
    try:
        with refusing_damage():
            if file.name.lower().endswith(".zip"):
                return _members(file, depth)
            if file.suffix in _OTHER_ARCHIVES:
                raise InputError("only zip and gzip archives are opened: unpack it first")
            limits.check_size(file.size, limits.FILE_BYTES, "the file")
            return [file]
    except InputError as error:
        return [replace(file, content=partial(_refuse, error), named=True)]


def _members(file: File, depth: int) -> list[File]:
    assert callable(file.content)
    if depth >= limits.ARCHIVE_DEPTH:
        raise InputError(f"archives are opened only {limits.ARCHIVE_DEPTH} deep: unpack it first")
    if depth:
        limits.check_size(file.size, limits.WORKBOOK_BYTES, "an archive inside an archive")
        with file.content() as inner:
            archive = open_zip(inner.read())
    else:
        archive = zipfile.ZipFile(file.path)
    listed = [(entry, _parts(entry)) for entry in archive.infolist() if not entry.is_dir()]
    entries = [entry for entry, parts in listed if parts and not (any(map(_is_hidden, parts)) or is_clutter(parts))]
    if listed and not entries:  # such as a store's backup
        return []
    if not 0 < len(entries) <= limits.ARCHIVE_FILES:
        raise InputError(f"the archive holds {len(entries):,} files, and must hold 1 to {limits.ARCHIVE_FILES:,}")
    unpacked = sum(entry.file_size for entry in entries)
    limits.check_size(unpacked, limits.ARCHIVE_BYTES, "the unpacked archive")
    limits.check_packing(min(unpacked, limits.FILE_BYTES), file.size)
    if any(map(has_password, entries)):
        raise InputError("the archive has a password: unpack it first")
    # An archive of several files is a folder. One file, packed to save room, still lies where its archive does.
    folder = (*file.folder, file.name[: -len(".zip")]) if len(entries) > 1 else file.folder
    # A folder may hold more small archives than can be open at once, so only a large one stays open.
    opened = archive.open if depth or len(entries) > _MOST_MEMBERS_REOPENED else partial(_open_member, file.path)
    members: list[File] = []
    for entry in sorted(entries, key=lambda entry: natural_order(entry.filename)):
        parts = _parts(entry)
        path, alone = "/".join([file.path, *parts]), file.named and len(entries) == 1
        member = File(path, partial(opened, entry), (*folder, *parts[:-1]), entry.file_size, alone)
        members += _unpacked(member, depth + 1)
    return members


def _parts(entry: zipfile.ZipInfo) -> list[str]:
    return [part for part in re.split(r"[/\\]", member_name(entry)) if part not in ("", ".", "..")]


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")  # noqa: PTH123 - to make a Path costs more than to open it


def _open_member(path: str, entry: zipfile.ZipInfo) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # the member stays readable
        return archive.open(entry)


def _refuse(error: InputError) -> NoReturn:
    raise error
