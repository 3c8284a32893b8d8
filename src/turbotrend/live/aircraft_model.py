"""The file that `learn` saves, and that `watch` and `export` read."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic_core import from_json, to_json

from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile
from turbotrend.core.saving import Codec, Format
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.names import Meaning
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.formats import NAMES
from turbotrend.monitor.monitor import Monitor


@dataclass(frozen=True)
class AircraftModel:
    """All that is needed to watch one aircraft."""

    aircraft: str
    profile: Profile
    mapping: ColumnMap
    flight: ScreenedBlocks  # one of the training flights, for check vectors and for loading the kernels
    saved_monitor: str  # at the end of learning. It has a version of its own
    fingerprint: str = ""  # of the file that it was loaded from

    def monitor(self) -> Monitor:
        """A new one each time."""
        return Monitor.restore(self.profile, self.saved_monitor)

    @property
    def baseline(self) -> Baseline:
        baseline = self.monitor().view.baseline
        if baseline is None:
            raise InputError("it has no baseline")
        return baseline

    def save(self, path: Path) -> None:
        FORMAT.save(path, self)

    @staticmethod
    def load(path: Path) -> "AircraftModel":
        if not path.is_file():
            raise InputError(f"there is no model at {path}: `turbotrend learn` makes one")
        with FORMAT.opened(path) as saved:
            model = FORMAT.loads(saved)
            model.baseline  # noqa: B018 - a damaged monitor is refused now
        return replace(model, fingerprint=_fingerprint(saved))


FORMAT = Format(
    "turbotrend aircraft model",
    Codec(
        AircraftModel,
        NAMES
        | {
            AircraftModel: "aircraft profile mapping flight monitor=saved_monitor -fingerprint",
            ColumnMap: "columns units full_scale day_first fuel_density -recorders",
            Meaning: "name engine unit rank spelling",
        },
    ),
    remedy="`turbotrend learn` makes a new one",
    largest_bytes=100_000_000,  # fifteen flights take 0.3 MB, and each further one 5 kB
)


def _fingerprint(saved: bytes) -> str:
    """A checksum of a model as it is stored, before any migration, so that no upgrade changes it.

    Each state of `watch` holds its model's, so the recipe is part of that format, down to the two renamed keys.
    """
    model = {key: part for key, part in from_json(saved).items() if key not in ("format", "version")}
    renamed = {"channels": "extra_channels", "regimes": "own_regimes"}
    model["profile"] = {renamed.get(key, key): part for key, part in model["profile"].items()}
    return hashlib.sha256(to_json(model)).hexdigest()[:16]
