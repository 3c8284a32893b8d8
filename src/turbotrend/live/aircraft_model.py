"""The file that `learn` saves, and that `watch` and `export` read."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, TypeAdapter

from turbotrend.baseline.screening import Readings
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.core.profile import Profile
from turbotrend.core.saving import is_of_format
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.monitor.baselines import Baseline
from turbotrend.monitor.state import State

FORMAT, VERSION = "turbotrend aircraft model", 1
LARGEST_FILE = 100_000_000  # bytes. Fifteen flights take 0.3 MB, and each further one 5 kB


@dataclass(frozen=True)
class AircraftModel:
    """All that is needed to watch one aircraft."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    aircraft: str
    profile: Profile
    mapping: ColumnMap
    flight: Readings  # one of the learning flights, for check vectors and for loading the kernels
    monitor: str  # its state at the end of learning

    def state(self) -> State:
        """A copy of one's own."""
        return State.from_json(self.monitor)

    @property
    def baseline(self) -> Baseline:
        baseline = self.state().baseline
        if baseline is None:
            raise InputError("the model has no baseline: make it again with `turbotrend learn`")
        return baseline

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(_adapter().dump_json(self)).hexdigest()[:16]

    def save(self, path: Path) -> None:
        opening = json.dumps({"format": FORMAT, "version": VERSION}).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, opening[:-1] + b", " + _adapter().dump_json(self, by_alias=True)[1:] + b"\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"there is no model at {path}: make one with `turbotrend learn LOGS --save {path}`")
        if not is_of_format(path, FORMAT) or path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is not a model that `turbotrend learn` saved")
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] != VERSION:
                raise InputError(f"its version is {saved['version']}, and this turbotrend reads {VERSION}")
            model = _adapter().validate_python(saved)
            model.baseline  # noqa: B018 - a damaged monitor is refused now
        except (InputError, EOFError, LookupError, RecursionError, TypeError, ValueError) as error:
            cause = error if isinstance(error, InputError) else "it is damaged"
            raise InputError(f"{path} can't be used: {cause}. `turbotrend learn` makes a new one") from error
        return cls(**vars(model))


@cache
def _adapter() -> TypeAdapter[AircraftModel]:
    return TypeAdapter(AircraftModel)
