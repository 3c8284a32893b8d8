"""Uploads that wait while a person looks at them. Only a few wait, and not for long."""

import re
import secrets
import shutil
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from starlette.datastructures import UploadFile

from turbotrend.api.fleet_logs import STAND_INS, STOOD_FOR
from turbotrend.core.errors import InputError
from turbotrend.core.files import portable_name, scratch_folder
from turbotrend.fleet.db.store import NotFoundError
from turbotrend.fleet.imports.look import Preview
from turbotrend.fleet.records.recorders import Answers

MOST_WAITING = 4  # uploads
WAIT_S = 2 * 3600
DEEPEST = 8  # folders in a file's name


@dataclass
class Upload:
    """Files in a scratch folder, and what has been said of them so far. See `Fleet.add`."""

    id: str
    root: Path
    paths: list[Path]
    aircraft: str | None = None
    learn: int | None = None
    profile: str | None = None
    aircraft_of: dict[str, str] = field(default_factory=dict)
    answers: dict[str, Answers] = field(default_factory=dict)
    preview: Preview = field(default_factory=lambda: Preview([], [], 0, [], []))

    @property
    def first_name(self) -> str:
        return self.paths[0].name.translate(STOOD_FOR)


@dataclass
class _Waiting:
    upload: Upload
    delete: "weakref.finalize[[], Upload]"  # its files; also when the program ends
    expiry: threading.Timer
    lock: threading.RLock = field(default_factory=threading.RLock)


class WaitingUploads:
    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}  # the oldest first

    def receive(self, files: Sequence[UploadFile]) -> Upload:
        """Save files as a new upload. The oldest that are waiting are discarded to make room."""
        for oldest in list(self._waiting)[: 1 - MOST_WAITING]:
            self.discard(oldest)
        with ExitStack() as stack:
            root = stack.enter_context(scratch_folder())
            upload = Upload(secrets.token_hex(8), root, [save(file, root) for file in files])
            delete = weakref.finalize(upload, stack.pop_all().close)
        expiry = threading.Timer(WAIT_S, self.discard, [upload.id])
        expiry.daemon = True
        self._waiting[upload.id] = _Waiting(upload, delete, expiry)
        expiry.start()
        return upload

    def uploads(self) -> list[Upload]:
        return [each.upload for each in list(self._waiting.values())]

    @contextmanager
    def locked(self, upload_id: str) -> Iterator[Upload]:
        """Hold an upload, so that its files stay and no other request has it."""
        if waiting := self._waiting.get(upload_id):
            with waiting.lock:
                if waiting.delete.alive:
                    yield waiting.upload
                    return
        raise NotFoundError("these files are no longer waiting. Unless they were added, drop them again")

    def discard(self, upload_id: str) -> None:
        if waiting := self._waiting.pop(upload_id, None):
            waiting.expiry.cancel()
            with waiting.lock:
                waiting.delete()

    def close(self) -> None:
        for upload_id in list(self._waiting):
            self.discard(upload_id)


def save(file: UploadFile, root: Path) -> Path:
    """Save a file under its own name and folders, which may tell its aircraft and order, but never outside `root`."""
    name = (file.filename or "").translate(STAND_INS)
    parts = [portable_name(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
    path = first = root.joinpath(*parts[-DEEPEST:] or ["log"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        copies = 1
        while path.exists():
            copies += 1
            stem, dot, ending = first.name.partition(".")
            path = first.with_name(f"{stem} ({copies}){dot}{ending}")
        target = path.open("xb")
    except OSError as error:
        raise InputError(f"{file.filename} can't be taken under that name: {error.strerror}") from error
    with target:
        shutil.copyfileobj(file.file, target)
    return path
