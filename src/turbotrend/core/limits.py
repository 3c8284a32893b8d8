"""The figures that a profile takes from an engine's manual: in canonical units, unless a limit names its own."""

from enum import StrEnum
from typing import Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from turbotrend.core.channels import Channel
from turbotrend.core.chart import Chart
from turbotrend.core.findings import Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.settings import Settings
from turbotrend.core.units import conversion
from turbotrend.core.wording import with_unit

UNCONFIRMED = "unconfirmed: check it against your engine's manual"
LIMIT_FIGURES = 5  # as many as a manual gives
CONVERSION_ERROR = 1e-9  # a value exactly at a limit must not pass it by the rounding of a change of units


class LimitRegime(StrEnum):
    """The regime in which a limit applies."""

    ALWAYS = "always"
    START = "start"
    RUNNING = "running"  # `idle` or `power`
    IDLE = "idle"
    POWER = "power"


_REGIME_IN_WORDS = {LimitRegime.START: "during a start", LimitRegime.IDLE: "at idle", LimitRegime.POWER: "under power"}


class Regimes(Settings):
    """The gas generator speeds, in %, that divide the regimes."""

    running_ng: float = Field(gt=15)  # somewhat under the slowest idle: a start ends here
    power_ng: float  # somewhat over ground idle

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.power_ng <= self.running_ng:
            raise ValueError("power_ng must be greater than running_ng")
        return self


class Limit(Settings):
    """A value that a channel may pass for no longer than `allowed_s` at a stretch."""

    channel: str
    above: float | None = None
    below: float | None = None
    unit: str | None = None  # of `above` and `below`
    allowed_s: NonNegativeFloat = 0
    when: LimitRegime | None = None
    ng_between: tuple[float, float] | None = None  # narrows `when`
    status: Literal["watch", "action", "immediate"] = "immediate"
    confirmed: bool = True

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give `above` (the highest value allowed) or `below` (the lowest)")
        if self.above is not None and self.below is not None and self.below >= self.above:
            raise ValueError("`above` is the highest value allowed, so it must be greater than `below`")
        if self.ng_between and self.ng_between[0] >= self.ng_between[1]:
            raise ValueError("ng_between must give the lower speed first")
        return self

    def bounds(self, channel: Channel) -> dict[bool, float]:
        """Its values in the channel's unit: the upper one under True, and the lower one under False."""
        scale, offset = conversion(self.unit or channel.unit, channel.unit) or (1, 0)
        allowance = 0.0 if self.unit is None else CONVERSION_ERROR
        bounds = {}
        if self.above is not None:
            bounds[True] = self.above * scale + offset + allowance
        if self.below is not None:
            bounds[False] = self.below * scale + offset - allowance
        return bounds

    def stated_bound(self, channel: Channel, upper: bool) -> float:
        """One of its `bounds`, without the allowance for rounding."""
        return round(self.bounds(channel)[upper], 6)

    def regime(self, upper: bool) -> LimitRegime:
        """A stopped engine is under every lower limit, so those apply by default only while it runs."""
        return self.when or (LimitRegime.ALWAYS if upper else LimitRegime.RUNNING)

    def describe(self, channel: Channel, upper: bool, gauge: Gauge) -> str:
        bound = self.stated_bound(channel, upper)
        words = [channel.label, "above" if upper else "below", gauge.say_exactly(bound, LIMIT_FIGURES)]
        if self.allowed_s:
            time = (self.allowed_s, "s") if self.allowed_s % 60 else (self.allowed_s / 60, "min")
            words.append(f"for more than {with_unit(*time)}")
        words.append(_REGIME_IN_WORDS.get(self.regime(upper), ""))
        if self.ng_between:
            words.append("with ng at {:g}–{:g} %".format(*self.ng_between))
        if not self.confirmed:
            words.append(f"({UNCONFIRMED})")
        return " ".join(filter(None, words))


class Rating(Settings):
    """A power setting. An engine is at the lowest rating whose ceilings it keeps; one with none is the highest."""

    up_to: dict[str, float] = Field(default_factory=dict)  # by channel
    confirmed: bool = True


class SizeAmounts(NamedTuple):
    """The shifts, in a channel's own unit, that call for each status."""

    action: float
    immediate: float


class Size(Settings):
    """How far a trend must have moved, either way, to call for more than watching."""

    action: PositiveFloat
    immediate: PositiveFloat
    percent: bool = False  # of the expected value, and not in the channel's unit

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.immediate < self.action:
            raise ValueError("`immediate` must be at least `action`")
        return self

    def amounts(self, expected: float) -> SizeAmounts:
        """`action` and `immediate` in the channel's unit."""
        scale = abs(expected) / 100 if self.percent else 1
        return SizeAmounts(self.action * scale, self.immediate * scale)

    def status(self, shift: float, expected: float) -> Status:
        action, immediate = self.amounts(expected)
        return Status.IMMEDIATE if abs(shift) >= immediate else Status.ACTION if abs(shift) >= action else Status.WATCH


class ChartNote(Settings):
    """An engine with less than this left to the maker's chart is pointed out, before it fails."""

    tgt: NonNegativeFloat = 10  # °C
    ng: NonNegativeFloat = 0.4  # %


class PowerAssurance(Settings):
    """How far, in °C, gas temperature may stand over its baseline. The margin is used up at `investigate`."""

    note: PositiveFloat = 20
    investigate: PositiveFloat = 30
    chart: Chart | None = None  # the maker's; in a profile's file, the name of the file that holds it
    chart_note: ChartNote = Field(default_factory=ChartNote)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.investigate < self.note:
            raise ValueError("`investigate` must be at least `note`")
        return self


class UsualWear(Settings):
    """How an engine of this type usually wears, in the large shifts of `scales`. Each engine's own pace is learned."""

    fouling: PositiveFloat = 0.5  # at which the compressor's fouling levels off, if it is never washed
    fouling_hours: float = Field(default=35, ge=1)  # engine hours in which fouling goes 63 % of the way to that
    decay: PositiveFloat = 0.7  # of each part in 1,000 engine hours, which only a repair takes back
