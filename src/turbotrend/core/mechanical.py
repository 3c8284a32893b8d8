"""The measures of mechanical health, and the samples that hold them.

A measure is taken now and then, as an oil sample is, or once a flight, as a start's time is. It has no baseline at
equal speed, and is set only against its own past.
"""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from turbotrend.core.channels import Channel, Role
from turbotrend.core.knowledge import Name
from turbotrend.core.log import Source
from turbotrend.core.settings import Settings, unknown

# Each metal's symbol, and its other names.
METALS = {
    "iron": "Fe, железо, залізо",
    "copper": "Cu, медь, мідь",
    "chromium": "Cr, chrome, хром",
    "nickel": "Ni, никель, нікель",
    "aluminium": "Al, aluminum, алюминий, алюміній",
    "magnesium": "Mg, магний, магній",
    "silver": "Ag, серебро, срібло",
    "titanium": "Ti, титан",
    "silicon": "Si, кремний, кремній",
    "lead": "Pb, свинец, свинець",
    "tin": "Sn, олово",
    "molybdenum": "Mo, молибден, молібден",
    "vanadium": "V, ванадий, ванадій",
    "tungsten": "W, вольфрам",
    "cadmium": "Cd, кадмий, кадмій",
}
RATE = "_rate"  # after a metal's name: how fast it enters the oil
RUN_DOWN_TIME, START_TIME, START_PEAK, CHIPS = "run_down_time", "start_time", "start_peak", "chip_finding"
VIBRATION_SURVEY = "vibration_survey"
VIBRATION_POINTS = ("compressor", "turbine", "gearbox", "vertical", "lateral", "axial")
VIBRATIONS = (VIBRATION_SURVEY, *(f"vibration_{point}" for point in VIBRATION_POINTS))

# What a sample may say besides its measures.
ENGINE_HOURS, OIL_HOURS, OIL_ADDED, OIL_CHANGED = "engine_hours", "oil_hours", "oil_added", "oil_changed"


def _measure(name: str, label: str, unit: str, low: float, high: float) -> Channel:
    return Channel(name, label, unit, Role.SAMPLED, (low, high))


MEASURES: dict[str, Channel] = {
    measure.name: measure
    for measure in (
        *(_measure(metal, f"{metal} in the oil", "ppm", 0, 5000) for metal in METALS),
        *(_measure(metal + RATE, f"the rate of {metal} into the oil", "ppm/h", 0, 5000) for metal in METALS),
        _measure(RUN_DOWN_TIME, "run-down time", "s", 1, 600),
        _measure(START_TIME, "start time", "s", 3, 240),
        _measure(START_PEAK, "start peak", "degC", 200, 1400),
        _measure(VIBRATION_SURVEY, "surveyed vibration", "mm/s", 0, 1000),
        *(_measure(f"vibration_{point}", f"{point} vibration", "mm/s", 0, 1000) for point in VIBRATION_POINTS),
        _measure(CHIPS, "chip finding", "", 0, 3),
    )
}


class Debris(IntEnum):
    """The value of a chip finding."""

    NONE = 0
    FUZZ = 1  # paste or sludge, as ordinary wear leaves
    CHIPS = 2
    HEAVY = 3  # many or large ones, or a bearing's metal


@dataclass(frozen=True)
class Sample:
    """One row of a table: what was measured on one engine at one time."""

    time: datetime
    file: str
    values: dict[str, float]  # of measures, in canonical units; and its hours, top-up and oil change
    sources: dict[str, Source]  # of the measures
    below: list[str] = field(default_factory=list)  # the measures written as "<0.1", whose values are those bounds
    debris: str = ""  # a chip finding, as written
    aircraft: str | None = None  # these three are None where the table does not say
    position: int | None = None
    serial: str | None = None


class MechanicalCause(Settings):
    """Something that goes wrong, by the measures that it moves."""

    label: str | None = None
    shows: list[str] = Field(min_length=1)  # nearly always
    may_show: list[str] = Field(default_factory=list)
    check: str
    frequency: float = Field(default=1, ge=0.001, le=1000)  # against the other causes

    @model_validator(mode="after")
    def _names_measures(self) -> Self:
        for name in (*self.shows, *self.may_show):
            if name not in MEASURES:
                raise ValueError(unknown("measure", name, MEASURES))
        return self


class MechanicalSettings(Settings):
    oil_litres: PositiveFloat | None = None  # that the engine holds; with it, top-ups are allowed for
    causes: dict[Name, MechanicalCause] = Field(default_factory=dict, max_length=100)
