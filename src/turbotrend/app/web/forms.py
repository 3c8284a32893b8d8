"""What the dashboard's forms and lists are made from."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from turbotrend.core.channels import Role, Signal
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.units import common_units

PAGE_ROWS = 100
KINDS = {
    EventKind.WASH: "Wash",
    EventKind.INSPECTION: "Inspection",
    EventKind.REPAIR: "Repair",
    EventKind.ENGINE_CHANGE: "Engine change",
    EventKind.MODULE_CHANGE: "Module change",
    EventKind.SENSOR_CHANGE: "Sensor change",
    EventKind.REBASELINE: "New baseline",
    EventKind.INSTALLED: "Serial number",
    EventKind.NOTE: "Note",
}
UNMARKED = (EventKind.INSTALLED, EventKind.NOTE)  # the events that charts don't mark
UNTYPED = (Role.SAMPLED, Role.GOVERNED, Role.CONDITION, Role.FLAG)  # not offered for a typed reading
# The channels that are not offered for each engine type either, unless the aircraft has recorded them.
OF_OTHER_TYPE = {
    "turboshaft": ("fan_speed", "tat", "mach"),
    "turboprop": ("fan_speed", "tat", "mach"),
    "turbofan": ("torque",),
}


class Paged:
    """One page of a long list. The pages count from 1."""

    def __init__(self, everything: Sequence[Any], number: int) -> None:
        self.total, self.pages = len(everything), max(math.ceil(len(everything) / PAGE_ROWS), 1)
        self.number = min(number, self.pages)
        self.rows = everything[(self.number - 1) * PAGE_ROWS : self.number * PAGE_ROWS]


class ReadingRow(NamedTuple):
    channel: str
    label: str
    of_engine: bool
    units: list[str]  # the aircraft's own first


def reading_rows(profile: Profile, sources: Mapping[Signal, Source]) -> list[ReadingRow]:
    recorded = {signal.channel: signal.engine or 1 for signal in sources}
    rows = []
    for name, channel in profile.channels.items():
        is_typed = channel.role not in UNTYPED or (name, profile.engine_type) == ("np", "turboprop")
        if is_typed and (name in recorded or name not in OF_OTHER_TYPE[profile.engine_type]):
            gauge = Gauge.of(name, recorded.get(name, 1), sources, profile)
            units = list(dict.fromkeys([gauge.unit, *common_units(channel.unit)]))
            rows.append(ReadingRow(name, gauge.label, channel.of_engine, units))
    return rows
