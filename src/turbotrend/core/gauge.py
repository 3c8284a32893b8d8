"""Channels as the user's own logs write them. Every sentence and chart gets its figures and units from a `Gauge`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.log import Source
from turbotrend.core.numbers import to_figures
from turbotrend.core.units import find_unit, shown_unit
from turbotrend.core.wording import capital

if TYPE_CHECKING:
    from turbotrend.core.profile import Profile

Amount = TypeVar("Amount", float, Floats)


@dataclass(frozen=True)
class Gauge:
    """Turns a channel's canonical values back into those of its column."""

    label: str
    unit: str
    scale: float
    offset: float

    @staticmethod
    def of(channel: str, position: int | None, sources: Mapping[Signal, Source], profile: "Profile") -> "Gauge":
        """The gauge of a channel of the engine at this position, or else of the aircraft."""
        source = sources.get(Signal(channel, position)) or sources.get(Signal(channel))
        known = profile.channels[channel]
        return Gauge.showing(source or Source("", known.unit), capital(known.label))

    @staticmethod
    def showing(source: Source, label: str = "") -> "Gauge":
        """The gauge of one column."""
        return Gauge(label, shown_unit(source.unit), source.scale, source.offset)

    @property
    def change_unit(self) -> str:
        """The unit of a difference. That of % is "points", since "2 %" could also mean a share of the reading."""
        return "points" if self.unit == "%" else self.unit

    def value(self, canonical: Amount) -> Amount:
        """A canonical value, in this gauge's unit."""
        return (canonical - self.offset) / self.scale

    def change(self, difference: Amount) -> Amount:
        """A difference of canonical values, in this gauge's unit."""
        return difference / self.scale

    def say_value(self, value: float) -> str:
        return self._say(self.value(value), self.unit, figures=3)

    def say_exactly(self, value: float, figures: int = 4) -> str:
        """A value to so many figures, with no trailing zeros: for a limit, or a value that is only just past one."""
        rounded = to_figures(self.value(value), figures)
        return f"{rounded:z,.10g} {self.unit}".replace("-", "−").strip()

    def say_about(self, value: float) -> str:
        """An estimate: in whole degrees, or else to three figures and one decimal at most."""
        rounded = round(self.value(value), 0 if self._is_temperature else 1)
        return self.say_exactly(rounded * self.scale + self.offset, 3)

    def say_change(self, difference: float, signed: bool = True, decimals: int | None = None) -> str:
        return self._say(
            self.change(difference), self.change_unit, figures=2, sign="+" if signed else "", decimals=decimals
        )

    def say_size(self, difference: float) -> str:
        """A difference with no sign, in whole degrees if it is of temperatures: the "18 °C" of "up 18 °C"."""
        return self.say_change(abs(difference), signed=False, decimals=0 if self._is_temperature else None)

    def say_tenths(self, difference: float, signed: bool = False) -> str:
        """A difference to one decimal, as margins and wear are given."""
        return self.say_change(difference, signed, decimals=1)

    @property
    def _is_temperature(self) -> bool:
        return find_unit(self.unit, "temperature") is not None

    def _say(self, amount: float, unit: str, figures: int, sign: str = "", decimals: int | None = None) -> str:
        if not math.isfinite(amount):
            return "–"
        if decimals is None:
            most = 1 if self._is_temperature else 3
            decimals = min(max(figures - 1 - math.floor(math.log10(abs(amount) or 1)), 0), most)
        digits = f"{amount:{sign}z,.{decimals}f}".replace("-", "−")
        return f"{digits}\N{NO-BREAK SPACE}{unit}".strip()
