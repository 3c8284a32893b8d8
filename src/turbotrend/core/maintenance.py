"""Work done on an aircraft."""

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
