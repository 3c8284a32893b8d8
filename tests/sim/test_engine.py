import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.sim.engine import EngineDesign, Health, Point, balance, settle, size_throats

HP_KW = 0.7457


def standard(ng):
    return Point(ng, 288.15, 101.325, 101.325)


def test_take_off_matches_the_published_tv3_117():
    gas = settle(EngineDesign(), Health(), standard(98))
    assert gas.power / HP_KW == pytest.approx(2000, rel=0.02)
    assert gas.p3 / 101.325 == pytest.approx(9.4, rel=0.01)
    assert 3600 * gas.fuel / (gas.power / HP_KW) == pytest.approx(0.22, rel=0.07)


@pytest.mark.parametrize("ng", [75, 88, 100])
def test_the_fuel_pays_for_the_shaft_power_and_the_exhaust(ng):
    gas = settle(EngineDesign(), Health(), standard(ng))
    air = 8.8 * (ng / 98) ** 2.5 * (1 - 0.2 * (gas.loading - 1))
    exhaust_k = gas.t45 - gas.power / ((air + gas.fuel) * 1.18)
    heat_lost = (air + gas.fuel) * 1.06 * (exhaust_k - 288.15)  # with the mean heat capacity from 288 to 650 K
    assert gas.power + heat_lost == pytest.approx(43_000 * gas.fuel, rel=0.06)


@given(st.floats(73, 101), st.floats(235, 320), st.floats(55, 104))
def test_it_settles_anywhere_in_the_envelope(corrected, t2, p2):
    point = Point(corrected * np.sqrt(t2 / 288.15), t2, p2, p2)
    gas = settle(EngineDesign(), Health(), point)
    assert balance(EngineDesign(), size_throats(EngineDesign()), Health(), point, gas) == pytest.approx(gas, rel=1e-6)
    assert gas.t4 > gas.t45 > t2
    assert gas.power > 0


def test_corrected_readings_nearly_collapse():
    theta, delta = 310 / 288.15, 0.8
    hot_and_high = settle(EngineDesign(), Health(), Point(90 * theta**0.5, 310, 101.325 * delta, 101.325 * delta))
    sea_level = settle(EngineDesign(), Health(), standard(90))
    assert hot_and_high.t4 / theta == pytest.approx(sea_level.t4, rel=0.01)
    assert hot_and_high.p3 / delta == pytest.approx(sea_level.p3, rel=0.01)
    assert hot_and_high.fuel / delta / theta**0.5 == pytest.approx(sea_level.fuel, rel=0.03)


@pytest.mark.parametrize(
    "fault", [{"compressor_efficiency": -0.02}, {"turbine_efficiency": -0.02}, {"bleed": 0.02}], ids=str
)
def test_a_loss_in_the_gas_generator_takes_heat_and_fuel(fault):
    healthy, worn = (settle(EngineDesign(), health, standard(90)) for health in (Health(), Health(**fault)))
    assert worn.t4 > healthy.t4 + 10
    assert worn.fuel > healthy.fuel * 1.01


def test_the_power_turbines_efficiency_shows_in_power_alone():
    healthy = settle(EngineDesign(), Health(), standard(90))
    worn = settle(EngineDesign(), Health(power_turbine_efficiency=-0.05), standard(90))
    assert worn == pytest.approx(healthy._replace(power=0.95 * healthy.power))
