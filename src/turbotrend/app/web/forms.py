"""What the dashboard's forms and lists are made from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from turbotrend.core.channels import Role, Signal
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.units import common_units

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
UNMARKED = (EventKind.INSTALLED, EventKind.NOTE)  # on charts
UNTYPED = (Role.SAMPLED, Role.GOVERNED, Role.CONDITION, Role.FLAG)
OF_OTHER_TYPE = {
    "turboshaft": ("fan_speed", "tat", "mach"),
    "turboprop": ("fan_speed", "tat", "mach"),
    "turbofan": ("torque",),
}


class Paged:
    """One page of a long list. The pages count from 1."""

    def __init__(self, everything: Sequence[Any], number: int, size: int) -> None:
        self.total, self.pages = len(everything), max(-(-len(everything) // size), 1)
        self.number = min(number, self.pages)
        self.rows = everything[(self.number - 1) * size : self.number * size]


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


class Argument(NamedTuple):
    name: str
    place: str
    required: bool
    description: str


class Operation(NamedTuple):
    method: str
    path: str
    description: str
    arguments: list[Argument]


def operations(openapi: Mapping[str, Any]) -> Iterator[Operation]:
    """The API as its OpenAPI document has it, so that the page about it can't fall behind."""

    def resolved(schema: dict[str, Any]) -> Any:
        return openapi["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)

    def argument(name: str, place: str, required: bool, schema: dict[str, Any]) -> Argument:
        choices = resolved(schema).get("enum")
        return Argument(
            name, place, required, f"One of {', '.join(choices)}." if choices else schema.get("description", "")
        )

    for path, methods in openapi["paths"].items():
        for method, found in methods.items():
            arguments = [argument(p["name"], p["in"], p["required"], p["schema"]) for p in found.get("parameters", [])]
            for media, content in found.get("requestBody", {}).get("content", {}).items():
                body, place = resolved(content["schema"]), "JSON" if media.endswith("json") else "multipart form"
                arguments += [
                    argument(n, place, n in body.get("required", ()), s) for n, s in body["properties"].items()
                ]
            yield Operation(method.upper(), path, found["description"], arguments)
