"""Channels as the user's own logs write them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital

Amount = TypeVar("Amount", float, Floats)


@dataclass(frozen=True)
class Gauge:
    """Turns a channel's canonical values back into those of its column."""

    label: str
    unit: str
    scale: float
    offset: float

    @staticmethod
    def of(channel: str, position: int, sources: Mapping[Signal, Source], profile: Profile) -> "Gauge":
        known = profile.channels[channel]
        source = sources.get(Signal(channel, position)) or sources.get(Signal(channel)) or Source("", known.unit)
        return Gauge(capital(known.label), source.unit.replace("degC", "°C"), source.scale, source.offset)

    @property
    def change_unit(self) -> str:
        """A change of 2 % could be of the full scale or of the reading; two points can't."""
        return "points" if self.unit == "%" else self.unit

    def value(self, canonical: Amount) -> Amount:
        return (canonical - self.offset) / self.scale

    def change(self, difference: Amount) -> Amount:
        return difference / self.scale

    def say_value(self, value: float) -> str:
        return self._say(self.value(value), self.unit, figures=3)

    def say_change(self, difference: float, signed: bool = True, decimals: int | None = None) -> str:
        return self._say(self.change(difference), self.change_unit, figures=2, sign="+" * signed, decimals=decimals)

    def _say(self, amount: float, unit: str, figures: int, sign: str = "", decimals: int | None = None) -> str:
        if not math.isfinite(amount):
            return "–"
        if decimals is None:
            most = 1 if "°" in self.unit else 3
            decimals = min(max(figures - 1 - math.floor(math.log10(abs(amount) or 1)), 0), most)
        digits = f"{amount:{sign}z,.{decimals}f}".replace("-", "−")
        return f"{digits}\N{NO-BREAK SPACE}{unit}".strip()
