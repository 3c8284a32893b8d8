import numpy as np
import pytest

from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, mach_number, pressure_ratio, standard_oat


@pytest.mark.parametrize(("altitude", "oat", "kpa"), [(0, 15, 101.325), (5000, -17.5, 54.020), (15000, -56.5, 12.045)])
def test_matches_the_published_table(altitude, oat, kpa):
    assert standard_oat(np.float64(altitude)) == pytest.approx(oat)
    assert pressure_ratio(np.float64(altitude)) * STANDARD_PRESSURE_KPA == pytest.approx(kpa, abs=2e-3)


def test_250_knots_at_30000_feet_is_mach_0_668():
    assert mach_number(np.float64(463), pressure_ratio(np.float64(9144))) == pytest.approx(0.668, abs=1e-3)
