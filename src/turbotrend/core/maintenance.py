"""Work done on an aircraft."""

from dataclasses import dataclass
from datetime import datetime, time
from enum import StrEnum

END_OF_DAY = time(23, 59, 59)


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
    def changes_engine(self) -> bool:
        """Whether the engine may read differently afterwards, so that its monitor must know."""
        return self.starts_baseline or self in (EventKind.WASH, EventKind.REPAIR)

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

    @property
    def takes_effect(self) -> datetime:
        """With no hour a new baseline waits for the day's end, so as to learn no flight from before the work."""
        return datetime.combine(self.time, END_OF_DAY) if self.kind.starts_baseline and not self.has_hour else self.time
