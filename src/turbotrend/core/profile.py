"""Engine profiles: what turbotrend is told about an engine type, in TOML."""

import tomllib
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from turbotrend.core.channels import CHANNELS, Channel
from turbotrend.core.errors import InputError

BUILT_IN = Path(__file__).with_name("profiles")


class EngineType(StrEnum):
    TURBOSHAFT = "turboshaft"
    TURBOFAN = "turbofan"


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    engine_type: EngineType
    false_alert_hours: PositiveFloat = 1000  # mean healthy engine-hours between false trend alerts
    stale_days: PositiveFloat = 30  # an engine with no usable data for this long is `unchecked`

    @cached_property
    def channels(self) -> dict[str, Channel]:
        """The built-in channels, and any that the profile adds."""
        return CHANNELS


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile by its name, or the user's own from a file."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.toml")}
    path = built_in.get(str(name_or_path), Path(name_or_path))
    try:
        return Profile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise InputError(f"{path}: {error}") from error
