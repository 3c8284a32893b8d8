"""Work done on an aircraft."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class EventKind(StrEnum):
    INSTALLED = "installed"  # names the serial number of the engine that is there
    ENGINE_CHANGE = "engine_change"
    MODULE_CHANGE = "module_change"
    SENSOR_CHANGE = "sensor_change"
    REBASELINE = "rebaseline"
    WASH = "wash"
    REPAIR = "repair"
    INSPECTION = "inspection"
    NOTE = "note"

    @property
    def replaces_parts(self) -> bool:
        return self in (EventKind.ENGINE_CHANGE, EventKind.MODULE_CHANGE, EventKind.SENSOR_CHANGE)

    @property
    def starts_baseline(self) -> bool:
        return self.replaces_parts or self is EventKind.REBASELINE

    @property
    def repairs(self) -> bool:
        return self.replaces_parts or self is EventKind.REPAIR


@dataclass(frozen=True)
class Maintenance:
    """One entry of a maintenance log."""

    time: datetime  # without a zone, as a `Log`'s start
    aircraft: str
    position: int | None  # None for every engine
    kind: EventKind
    part: str | None  # the cause that the words point to, such as "compressor" or "sensor_tgt"
    words: str  # as written
    has_hour: bool = True  # without one, `time` is the day's start, and the work came at any time of that day
