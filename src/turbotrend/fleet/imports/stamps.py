"""What each of an import's files is called in the store, without reading again those that it has read before.

A file's stamp is a checksum of its place, its size, its times and its first bytes. Those bytes count because a recorder
with a dead clock may write files of one size and time, under the same names.
"""

import hashlib
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import insert, select

from turbotrend.core.errors import InputError
from turbotrend.core.work import THREADS
from turbotrend.fleet.db.files import ORIGINALS, content_name
from turbotrend.fleet.db.store import Store, in_batches
from turbotrend.fleet.db.tables import FileStamp
from turbotrend.fleet.imports.arrivals import open_file
from turbotrend.ingest.problems import refusing_damage
from turbotrend.ingest.sources.files import File

FIRST_BYTES = 4096
# A clock that was never set starts in 1970, 1980, 2000 or 2001, and gives a rewritten file the time that it had before.
UNSET_CLOCK_S = datetime(2002, 1, 1, tzinfo=UTC).timestamp()
SETTLED_S = 3.0  # a file that is newer could change again within one tick of its drive's clock, and so unseen


class Originals(NamedTuple):
    names: dict[str, str | None]  # by path; None for a file that can't be read, which the reader will explain
    new_stamps: dict[str, bytes]  # by name, of the files that had to be read


def name_originals(store: Store, files: Sequence[File]) -> Originals:
    stamps = {file.path: stamp for file in files if (stamp := _stamp(file))}  # before any is read
    known: dict[bytes | None, str] = {}
    for batch in in_batches(list(stamps.values())):
        query = select(FileStamp.stamp, FileStamp.original).where(FileStamp.stamp.in_(batch))
        known |= dict(store.session.execute(query).all())
    unknown = [file for file in files if stamps.get(file.path) not in known]
    with ThreadPoolExecutor(THREADS) as pool:
        read = dict(zip((file.path for file in unknown), pool.map(_name, unknown), strict=True))
    names = {path: known[stamp] for path, stamp in stamps.items() if stamp in known} | read
    return Originals(names, {name: stamps[path] for path, name in read.items() if name and path in stamps})


def keep_stamps(store: Store, originals: Originals) -> None:
    if rows := [{"original": name, "stamp": stamp} for name, stamp in originals.new_stamps.items()]:
        store.session.connection().execute(insert(FileStamp).prefix_with("OR REPLACE"), rows)


def _stamp(file: File) -> bytes | None:
    """None for a file that is always read: it was named by the user, is in an archive, or has doubtful times."""
    if file.named or not file.is_on_disk:
        return None
    with suppress(InputError), refusing_damage(), open_file(file) as content:
        found = os.fstat(content.fileno())
        has_settled = max(found.st_mtime, found.st_ctime) < time.time() - SETTLED_S
        if has_settled and found.st_mtime > UNSET_CLOCK_S:
            facts = ascii((file.folder, file.name, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
            return hashlib.sha256(facts.encode() + content.read(FIRST_BYTES)).digest()
    return None


def _name(file: File) -> str | None:
    with suppress(InputError), refusing_damage(), open_file(file) as content:
        return content_name(ORIGINALS, content)
    return None
