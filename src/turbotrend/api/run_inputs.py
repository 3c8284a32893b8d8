"""The arguments that `analyze` and `learn` share, checked and loaded before any log is read."""

from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from turbotrend.core.errors import InputError
from turbotrend.core.first_kernel import start_numba
from turbotrend.core.forks import in_a_fork
from turbotrend.core.profile import MonitorMethod
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.profile_choice import Profiles, load_profiles
from turbotrend.ingest.sources.files import Input


class RunInputs(NamedTuple):
    profile: Profiles | None
    method: MonitorMethod | None
    map_file: Path | None
    maintenance: MaintenanceLog | None

    @classmethod
    def load(
        cls,
        learn: int | None,
        profile: Profiles | None,
        method: str | None,
        map_file: str | Path | None,
        events: Input | None,
    ) -> Self:
        if learn is not None and learn < 1:
            raise InputError(f"learn must be at least 1 log, not {learn}")
        profiles, named_method = load_profiles(profile), MonitorMethod.named(method)
        map_path = None if map_file is None else Path(map_file)
        maintenance = None
        if events is not None:
            maintenance = in_a_fork(partial(MaintenanceLog.read, events, map_path), meanwhile=start_numba)
        return cls(profiles, named_method, map_path, maintenance)
