"""Engine profiles: what turbotrend is told about an engine type. `ingest.profiles` reads their files."""

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from turbotrend.core.channels import CHANNELS, Channel, Role
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Status
from turbotrend.core.gauge_units import HIGHEST_READINGS, in_gauge_unit
from turbotrend.core.knowledge import Knowledge, Name
from turbotrend.core.limits import Limit, PowerAssurance, Rating, Regimes, Size, UsualWear
from turbotrend.core.mechanical import MEASURES, MechanicalSettings
from turbotrend.core.settings import Settings, unknown
from turbotrend.core.units import conversion
from turbotrend.core.wording import with_unit


class EngineType(StrEnum):
    TURBOSHAFT = "turboshaft"
    TURBOPROP = "turboprop"
    TURBOFAN = "turbofan"

    @property
    def has_fan(self) -> bool:
        """Then N1 is the fan's speed, and not the gas generator's."""
        return self is EngineType.TURBOFAN


class MonitorMethod(StrEnum):
    """Which parts the monitor is built from."""

    DEFAULT = "default"
    PAPER = "paper"  # a matrix network with trained arcs, Jordan filters and the α rule

    @classmethod
    def named(cls, name: object) -> Self | None:
        """The method that a user named, or None if they named none."""
        if name is None:
            return None
        if name not in list(cls):
            raise InputError(unknown("method", str(name), [each.value for each in cls]))
        return cls(str(name))


USUAL_REGIMES = {
    EngineType.TURBOSHAFT: {"running_ng": 50, "power_ng": 78},
    EngineType.TURBOPROP: {"running_ng": 45, "power_ng": 75},
    EngineType.TURBOFAN: {"running_ng": 40, "power_ng": 70},
}
# Action and immediate, in °C for a temperature and in % of the expected value for anything else.
USUAL_SIZES = {
    "ng": (1.5, 3),
    "fan_speed": (1.5, 3),
    "fuel_flow": (5, 10),
    "p3": (4, 8),
    "torque": (5, 10),
    "oil_temp": (10, 20),
    "oil_pressure": (10, 20),
    "vibration": (50, 100),
}
OTHER_SIZES = (15, 30)
# Roughly what switching on anti-ice or cabin air does at equal speed, in %: hotter, thirstier and weaker.
USUAL_BLEED = {"tgt": 1.5, "fuel_flow": 1.5, "p3": -0.9, "torque": -1.3, "fan_speed": -0.3}


class ExtraChannel(Settings):
    """A further quantity of each engine, such as a bearing's temperature, to be trended and limited."""

    unit: str
    label: str | None = None
    spellings: tuple[str, ...] = ()
    possible: tuple[float, float] | None = None

    def channel(self, name: str) -> Channel:
        unit = "degC" if conversion(self.unit, "degC") == (1, 0) else self.unit
        possible = self.possible or (CHANNELS["tgt"].possible if unit == "degC" else (-1e9, 1e9))
        spellings = tuple(spelling.lower() for spelling in self.spellings)
        return Channel(name, self.label or name.replace("_", " "), unit, Role.RESPONSE, possible, spellings)


class Profile(Knowledge):
    name: str
    engine_type: EngineType
    false_alert_hours: PositiveFloat = 1000  # mean healthy engine-hours between false trend alerts
    method: MonitorMethod = MonitorMethod.DEFAULT
    stale_days: PositiveFloat = 30  # an engine with no usable data for this long is `unchecked`
    extra_channels: dict[Name, ExtraChannel] = Field(default_factory=dict, alias="channels")
    log_units: dict[str, str] = Field(default_factory=dict)  # by channel, for columns whose header names none
    gauge_units: dict[str, str] = Field(default_factory=dict)  # of `torque` and `np`, where they are not in %
    own_regimes: Regimes | None = Field(default=None, alias="regimes")
    limits: dict[str, Limit] = Field(default_factory=dict, max_length=200)
    ratings: dict[str, Rating] = Field(default_factory=dict, max_length=20)
    sizes: dict[str, Size] = Field(default_factory=dict)
    power_assurance: PowerAssurance = Field(default_factory=PowerAssurance)
    wear: UsualWear = Field(default_factory=UsualWear)
    mechanical: MechanicalSettings = Field(default_factory=MechanicalSettings)
    bleed: dict[str, float] = Field(default_factory=USUAL_BLEED.copy)  # by channel, in %; of kelvins for `tgt`

    @cached_property
    def channels(self) -> dict[str, Channel]:
        """The built-in channels and measures, and any that the profile adds."""
        return (
            CHANNELS
            | self._changed_channels()
            | MEASURES
            | {name: extra.channel(name) for name, extra in self.extra_channels.items()}
        )

    @cached_property
    def _in_gauge_units(self) -> dict[str, Channel]:
        """The channels that are in their gauge's own unit, as stated, or else as a limit gives it."""
        written = [(limit.channel, limit.unit) for limit in self.limits.values()] + list(self.gauge_units.items())
        return {name: channel for name, unit in written if unit and (channel := in_gauge_unit(name, unit))}

    def _changed_channels(self) -> dict[str, Channel]:
        """The built-in channels that this engine type, or its gauges' units, define differently."""
        if self.engine_type is not EngineType.TURBOPROP:
            return self._in_gauge_units
        torque, speed = (self._in_gauge_units.get(name, CHANNELS[name]) for name in ("torque", "np"))
        return {
            "torque": replace(torque, correction=torque.correction and torque.correction._replace(by_propeller=True)),
            "np": replace(speed, label="propeller speed", spellings=(*speed.spellings, speed.label)),
        }

    def in_units(self, units: Mapping[str, str]) -> "Profile":
        """This profile for an aircraft whose gauges show these units, by channel, so far as its figures allow."""
        taken = {name: unit for name, unit in units.items() if self._allows_unit(name, unit)}
        return _with_gauge_units(self.key, tuple(sorted(taken.items()))) if taken else self

    def with_method(self, method: MonitorMethod | None) -> "Profile":
        """This profile with another method; with None, unchanged."""
        return self if method in (None, self.method) else self.model_copy(update={"method": method})

    def _allows_unit(self, name: str, unit: str) -> bool:
        """Whether a channel may stay in a gauge's unit: every figure that is given of it must convert to that."""
        if unit in ("%", self.channels[name].unit) or name in self.gauge_units:
            return False
        if name == "np" and self.engine_type is not EngineType.TURBOPROP:
            return False
        limits_convert = all(
            conversion(each.unit or "%", unit) for each in self.limits.values() if each.channel == name
        )
        is_rated = any(name in rating.up_to for rating in self.ratings.values())
        return limits_convert and not is_rated and (name not in self.sizes or self.sizes[name].percent)

    def __hash__(self) -> int:
        """By its name alone, so that what follows from a profile can be cached, and looked up for every log."""
        return hash(self.name)

    @property
    def key(self) -> str:
        """The same for profiles that say the same."""
        return self.model_dump_json()

    @cached_property
    def regimes(self) -> Regimes:
        return self.own_regimes or Regimes(**USUAL_REGIMES[self.engine_type])

    @property
    def confirmed(self) -> bool:
        """False while any limit or rating is still a template's, unchecked against the engine's manual."""
        return all(limit.confirmed for limit in self.limits.values()) and all(
            rating.confirmed for rating in self.ratings.values()
        )

    def size(self, channel: str) -> Size:
        if channel in self.sizes:
            return self.sizes[channel]
        if channel == "tgt":
            return Size(action=self.power_assurance.note, immediate=self.power_assurance.investigate)
        action, immediate = USUAL_SIZES.get(channel, OTHER_SIZES)
        if degrees := conversion("degC", self.channels[channel].unit):
            scale, _ = degrees
            return Size(action=action * scale, immediate=immediate * scale)
        return Size(action=action, immediate=immediate, percent=True)

    def size_status(self, channel: str, shift: float, expected: float) -> Status:
        """The status of a trend that has moved a channel by `shift` from `expected`, both in canonical units."""
        return self.size(channel).status(shift, expected)

    @model_validator(mode="after")
    def _gauge_units_are_known(self) -> Self:
        for name, unit in self.gauge_units.items():
            if name not in HIGHEST_READINGS:
                raise ValueError(f"gauge_units.{name}: only {' and '.join(HIGHEST_READINGS)} can have a unit here")
            if not in_gauge_unit(name, unit):
                raise ValueError(f"gauge_units.{name}: {unit!r} is no unit like {' or '.join(HIGHEST_READINGS[name])}")
        if "np" in self._in_gauge_units and self.engine_type is not EngineType.TURBOPROP:
            raise ValueError("np is in rpm only on a turboprop: give it in %, and its full scale in a map file")
        return self

    @model_validator(mode="after")
    def _fits_its_channels(self) -> Self:
        for name in self.extra_channels:
            low, high = self.channels[name].possible
            if name in CHANNELS:
                raise ValueError(f"channels.{name}: this channel is built in; a map file names its column")
            if low >= high:
                raise ValueError(f"channels.{name}.possible: give the lower value first")
        for name, limit in self.limits.items():
            self._check_channel(f"limits.{name}.channel", limit.channel)
            self._check_unit(f"limits.{name}.unit", limit.channel, limit.unit)
            for upper, value in limit.bounds(self.channels[limit.channel]).items():
                self._check_channel(f"limits.{name}.{'above' if upper else 'below'}", limit.channel, value)
        for name, rating in self.ratings.items():
            for channel, ceiling in rating.up_to.items():
                self._check_channel(f"ratings.{name}.up_to.{channel}", channel, ceiling)
        for channel in self.sizes:
            self._check_channel(f"sizes.{channel}", channel)
        for channel in self.bleed:
            self._check_channel(f"bleed.{channel}", channel)
        for channel, unit in self.log_units.items():
            self._check_channel(f"log_units.{channel}", channel)
            self._check_unit(f"log_units.{channel}", channel, unit)
        return self

    def _check_unit(self, key: str, name: str, unit: str | None) -> None:
        channel = self.channels[name]
        if unit is not None and not conversion(unit, channel.unit):
            raise ValueError(f"{key}: {unit!r} can't be converted to {channel.unit}, the unit of {channel.label}")

    def _check_channel(self, key: str, name: str, value: float | None = None) -> None:
        if name not in self.channels:
            spelt = [channel.name for channel in self.channels.values() if name.lower() in channel.spellings]
            raise ValueError(f"{key}: {unknown('channel', name, spelt or self.channels)}")
        channel = self.channels[name]
        if value is not None and not channel.is_possible(value):
            low, high = channel.possible
            raise ValueError(
                f"{key}: {channel.label} reads from {low:g} to {with_unit(high, channel.unit)}, not {value:g}"
            )


@lru_cache(maxsize=64)
def _with_gauge_units(profile_json: str, units: tuple[tuple[str, str], ...]) -> Profile:
    tables = Profile.model_validate_json(profile_json).model_dump()
    return Profile.model_validate(tables | {"gauge_units": tables["gauge_units"] | dict(units)})
