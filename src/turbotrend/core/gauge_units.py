"""Torque and propeller speed, which stay in their gauge's unit where the cockpit does not show them in %.

No full scale is needed for that: a baseline takes every deviation as a share of the expected value.
"""

from dataclasses import replace

from turbotrend.core.channels import CHANNELS, Channel
from turbotrend.core.numbers import to_figures
from turbotrend.core.units import conversion, find_unit

# The most that any such gauge reads, in one unit of each quantity that it may show. A torquemeter shows a moment, or
# the oil pressure that balances it; `np` is then a propeller's speed.
HIGHEST_READINGS = {"torque": {"kPa": 15_000, "N·m": 60_000}, "np": {"rpm": 4000}}
BELOW_ZERO = 0.05  # of the highest reading: a windmilling propeller drives its engine


def in_gauge_unit(name: str, unit: str) -> Channel | None:
    """The channel as a gauge in this unit shows it; None if it has no such gauge."""
    for known, highest in HIGHEST_READINGS.get(name, {}).items():
        if (factors := conversion(known, unit)) and (found := find_unit(unit)):
            scale, _ = factors
            top = to_figures(highest * scale, 2)
            return replace(CHANNELS[name], unit=found.symbol, possible=(-BELOW_ZERO * top, top), usual=(0, top))
    return None
