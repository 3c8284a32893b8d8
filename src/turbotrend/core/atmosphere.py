"""The standard atmosphere (ISO 2533), and the air at an engine's inlet."""

from typing import TypeVar

import numpy as np

from turbotrend.core.arrays import Floats

Numbers = TypeVar("Numbers", float, Floats)

ZERO_C_K = 273.15
STANDARD_TEMP_K = 288.15
STANDARD_PRESSURE_KPA = 101.325
LAPSE_K_PER_M = 0.0065
TROPOPAUSE_M = 11_000.0
SOUND_SPEED_KMH = 1225.06  # at the standard day
BAROMETRIC_EXPONENT = 5.25588  # g / (R · lapse rate)
SCALE_HEIGHT_M = 6341.62  # R · T / g above the tropopause, where the temperature is constant


def standard_oat(pressure_altitude: Numbers) -> Numbers:
    """Air temperature in °C on a standard day, at an altitude in m."""
    oat: Numbers = STANDARD_TEMP_K - ZERO_C_K - LAPSE_K_PER_M * np.minimum(pressure_altitude, TROPOPAUSE_M)
    return oat


def pressure_ratio(pressure_altitude: Numbers) -> Numbers:
    """δ, static pressure over the standard day's at sea level, at an altitude in m."""
    troposphere = ((standard_oat(pressure_altitude) + ZERO_C_K) / STANDARD_TEMP_K) ** BAROMETRIC_EXPONENT
    delta: Numbers = troposphere * np.exp(-np.maximum(pressure_altitude - TROPOPAUSE_M, 0) / SCALE_HEIGHT_M)
    return delta


def mach_number(ias: Numbers, delta: Numbers) -> Numbers:
    """Subsonic Mach number, from calibrated airspeed in km/h and the static pressure ratio δ.

    These are the isentropic relations for air, with γ = 1.4. `impact` is the impact pressure over sea-level pressure.
    """
    impact = (1 + 0.2 * (ias / SOUND_SPEED_KMH) ** 2) ** 3.5 - 1
    mach: Numbers = np.sqrt(5 * ((impact / delta + 1) ** (2 / 7) - 1))
    return mach
