"""The file of a detector: an npz of a JSON header, the tracker, and the method's two states."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.errors import InputError
from turbotrend.core.files import check_replaceable, has_mark, replace_file
from turbotrend.core.saving import Codec
from turbotrend.core.schemas import parse_stored_names
from turbotrend.detect import committee_file
from turbotrend.detect.method import Method
from turbotrend.detect.methods import neural
from turbotrend.detect.registry import METHODS
from turbotrend.detect.scoring import TRACKER
from turbotrend.detect.thresholds import thresholds_of

LABEL = "turbotrend-detector/1"
REMEDY = "Put back a copy of it, or learn a new one from healthy rows."
# As in `core.saving`: a field that the code renames keeps its name here, as `stored=new`.
TRACKER_NAMES = """
    healthy centre unit order lag_weights slow_weight slow_rate slow_reach bound scores threshold
    row count slow_mean suspect run alarm_count episode_count fitted_row onset slope height values changes rows
"""


@dataclass(frozen=True)
class _DetectorHeader:
    label: str
    method: str
    committee: str | None  # its whole file, so that the detector needs no other


HEADER = Codec(_DetectorHeader, {_DetectorHeader: "format=label method committee"})


def save(path: Path, method: Method, tracker: Records, states: Records) -> None:
    check_replaceable(path, "a turbotrend detector", _is_detector)
    committee = committee_file.dumps(method.committee, thresholds_of(method)).decode() if method.committee else None
    content = io.BytesIO()
    np.savez_compressed(
        content,
        header=HEADER.dump(_DetectorHeader(LABEL, method.name, committee)),
        stream=tracker.view(_stored_type(TRACKER, TRACKER_NAMES)),
        states=states.view(_stored_type(states.dtype, method.stored_names)),
    )
    replace_file(path, content.getvalue())


def _is_detector(path: Path) -> bool:
    """Or what is left of one that was damaged, and so begins as one does."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist() == ["header.npy", "stream.npy", "states.npy"]
    except zipfile.BadZipFile:
        return has_mark(path, "PK\x03\x04") and has_mark(path, "header.npy")


def load(path: Path) -> tuple[Method, Records, Records]:
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            header, tracker, states = HEADER.load(saved["header"].item()), saved["stream"], saved["states"]
        if header.label != LABEL or (tracker.shape, states.shape) != ((1,), (2,)):
            raise ValueError("another format")
        if header.committee:
            method = neural.as_method(*committee_file.loads(header.committee))
        else:
            method = METHODS[header.method]()
        fresh = method.start(0.0)
        tracker, states = (
            _restored(tracker, TRACKER, TRACKER_NAMES),
            _restored(states, fresh.dtype, method.stored_names),
        )
    except OSError as error:
        raise InputError(f"{path} can't be used: {error.strerror}. {REMEDY}") from error
    except (ValueError, KeyError, TypeError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it is damaged, or is not a detector that this version of turbotrend saved"
        raise InputError(f"{path} can't be used: {cause}. {REMEDY}") from error
    if method.committee:
        states["sources"] = fresh["sources"]  # compiled code indexes by these, unchecked
    return method, tracker, states


def _stored_type(kind: np.dtype[np.void], names: str) -> np.dtype[np.void]:
    """The same type of record, with its fields under their stored names."""
    if not names:
        return kind
    stored = parse_stored_names(names)
    return np.dtype([(stored[field], kind[field]) for field in kind.names or ()], align=kind.isalignedstruct)


def _restored(saved: Records, kind: np.dtype[np.void], names: str) -> Records:
    """Saved records as the code's own `kind`. Fields are matched by their stored names, in whatever order."""
    stored = _stored_type(kind, names)
    ordered = saved[list(stored.names or ())]
    if any(ordered.dtype[name] != stored[name] for name in stored.names or ()):
        raise ValueError("a field has another type or size")
    return ordered.astype(kind)  # field by field, in order
