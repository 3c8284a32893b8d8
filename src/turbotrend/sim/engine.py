"""The gas path of a free-turbine turboshaft: compressor, burner, gas generator turbine and power turbine.

Stations are numbered as usual: 2 inlet, 3 compressor exit, 4 burner exit, 45 between the turbines, 5 exhaust.
Temperatures are in K, pressures in kPa, flows in kg/s and powers in kW.

Everything here is plain arithmetic. So the flight simulator can compile it for single numbers, while diagnosis runs
the very same lines on arrays, over many engine designs at once, with nothing to compile.
"""

from typing import Any, NamedTuple

from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, STANDARD_TEMP_K

Number = Any  # a float, or an array of them

CP_AIR, CP_GAS = 1.02, 1.18  # kJ/(kg·K), means over the compressor and over the turbines
GAS_CONSTANT = 0.287  # kJ/(kg·K)
AIR_EXPONENT, GAS_EXPONENT = GAS_CONSTANT / CP_AIR, GAS_CONSTANT / CP_GAS  # (γ − 1)/γ
FUEL_HEAT = 0.985 * 43_000.0  # kJ/kg of kerosene, less what leaves unburnt
BURNER_RECOVERY, EXHAUST_PRESSURE = 0.955, 1.03  # p4 over p3; p5 over ambient
SHAFT_EFFICIENCY = 0.985


class EngineDesign(NamedTuple):
    """An engine type at take-off on a standard day, and the shape of its maps. The defaults are of TV3-117 size."""

    ng: Number = 98.0  # %
    air_flow: Number = 8.8
    pressure_ratio: Number = 9.4
    t4: Number = 1170.0
    cooling: Number = 0.05  # share of the air that passes round the burner, and rejoins behind the first turbine
    compressor_efficiency: Number = 0.82
    turbine_efficiency: Number = 0.87
    power_turbine_efficiency: Number = 0.88
    flow_exponent: Number = 2.5  # air flow goes as speed to this power, along the running line
    throttling: Number = 0.2  # flow lost per pressure ratio gained at one speed; 0 is a vertical speed line
    efficiency_tilt: Number = 0.0  # efficiency gained per pressure ratio gained at one speed
    part_speed_loss: Number = 0.8  # efficiency lost per squared distance from the best speed
    choking: Number = 0.5  # of the gas generator turbine: 0 follows Stodola's ellipse, 1 is fully choked


class Health(NamedTuple):
    """Relative changes from the design: −0.02 is two per cent less. `bleed` is the share of the air taken off."""

    compressor_flow: Number = 0.0
    compressor_efficiency: Number = 0.0
    turbine_flow: Number = 0.0
    turbine_efficiency: Number = 0.0
    power_turbine_flow: Number = 0.0
    power_turbine_efficiency: Number = 0.0
    bleed: Number = 0.0


class Throats(NamedTuple):
    """The turbines' flow capacities, which make the design point a solution."""

    turbine: Number
    power_turbine: Number
    power_turbine_work: Number  # ideal, kJ/kg: its blades are cut for this


class Point(NamedTuple):
    """What is asked of the engine."""

    ng: Number  # %
    t2: Number
    p2: Number
    ambient: Number  # static pressure
    rotor: Number = 1.0  # power turbine speed over its governed value
    surplus: Number = 0.0  # power that accelerates the spool
    soak: Number = 0.0  # heat that the metal takes from the gas, kJ/kg


class Gas(NamedTuple):
    """The state of the gas path. The defaults are a first guess."""

    loading: Number = 1.0  # pressure ratio over that of the nominal running line
    expansion: Number = 0.78  # ideal temperature ratio across the gas generator turbine
    t4: Number = 1000.0
    t45: Number = 800.0
    p3: Number = 0.0
    fuel: Number = 0.0
    power: Number = 0.0


def size_throats(design: EngineDesign) -> Throats:
    """Work through the cycle at the design point, and size each turbine to pass its flow there."""
    rise = STANDARD_TEMP_K * (design.pressure_ratio**AIR_EXPONENT - 1) / design.compressor_efficiency
    cooling = design.air_flow * design.cooling
    flow = (design.air_flow - cooling) * 1.015  # with the fuel
    drop = design.air_flow * CP_AIR * rise / (SHAFT_EFFICIENCY * flow * CP_GAS)
    p4 = STANDARD_PRESSURE_KPA * design.pressure_ratio * BURNER_RECOVERY
    p45 = p4 * (1 - drop / (design.turbine_efficiency * design.t4)) ** (1 / GAS_EXPONENT)
    p5 = STANDARD_PRESSURE_KPA * EXHAUST_PRESSURE
    t45 = (flow * (design.t4 - drop) + cooling * (STANDARD_TEMP_K + rise)) / (flow + cooling)
    return Throats(
        flow * (design.t4 / (p4**2 - (1 - design.choking) * p45**2)) ** 0.5,
        (flow + cooling) * (t45 / (p45**2 - p5**2)) ** 0.5,
        CP_GAS * t45 * (1 - (p5 / p45) ** GAS_EXPONENT),
    )


def balance(design: EngineDesign, throats: Throats, health: Health, point: Point, gas: Gas) -> Gas:
    """One pass through the engine. Repeated, it settles where the flows and the spool's powers balance.

    It is plain Python, which sim/flight.py also compiles.
    """
    theta, delta = point.t2 / STANDARD_TEMP_K, point.p2 / STANDARD_PRESSURE_KPA
    speed = point.ng / design.ng / theta**0.5
    nominal = speed**design.flow_exponent
    nominal_ratio = (1 + (design.pressure_ratio**AIR_EXPONENT - 1) * nominal) ** (1 / AIR_EXPONENT)

    # Compressor. Thin air costs a little efficiency, through the Reynolds number.
    excess_loading = gas.loading - 1
    air = design.air_flow * nominal * (1 - design.throttling * excess_loading) * (1 + health.compressor_flow)
    air = air * delta / theta**0.5
    shape = 1 + design.efficiency_tilt * excess_loading - design.part_speed_loss * (speed - 1) * (speed - 0.92)
    efficiency = design.compressor_efficiency * (shape - 0.015 * (1 - delta)) * (1 + health.compressor_efficiency)
    t3 = point.t2 * (1 + ((gas.loading * nominal_ratio) ** AIR_EXPONENT - 1) / efficiency)

    # Burner: as hot as the turbine needs to drive the compressor. The gas's heat capacity rises with temperature.
    burnt = air * (1 - health.bleed - design.cooling)
    flow = burnt + gas.fuel
    drop = (air * CP_AIR * (t3 - point.t2) / SHAFT_EFFICIENCY + point.surplus) / (flow * CP_GAS)
    t4 = drop / (design.turbine_efficiency * (1 + health.turbine_efficiency) * (1 - gas.expansion))
    t4 = gas.t4 + 0.8 * (t4 - gas.t4)  # a full step overshoots near idle
    heat_capacity = 0.92 + 0.00011 * (t4 + t3)  # kJ/(kg·K), the mean over the burner
    fuel = burnt * (heat_capacity * (t4 - t3) + point.soak) / (FUEL_HEAT - CP_GAS * (t4 - STANDARD_TEMP_K))

    # Turbines: from the exhaust forwards, the pressures that push this flow through each throat.
    mixed, p5 = flow + air * design.cooling, point.ambient * EXHAUST_PRESSURE
    t45 = t3 + (t4 - drop - t3) * flow / mixed
    p45 = (p5**2 + t45 * (mixed / (throats.power_turbine * (1 + health.power_turbine_flow))) ** 2) ** 0.5
    p4 = ((1 - design.choking) * p45**2 + t4 * (flow / (throats.turbine * (1 + health.turbine_flow))) ** 2) ** 0.5
    work = CP_GAS * t45 * (1 - (p5 / p45) ** GAS_EXPONENT)
    blade_speed = point.rotor * (throats.power_turbine_work / work) ** 0.5  # over the best, for this jet speed
    blade_efficiency = 2 * blade_speed / (1 + blade_speed**2)
    power = mixed * work * blade_efficiency * design.power_turbine_efficiency * (1 + health.power_turbine_efficiency)

    p3 = p4 / BURNER_RECOVERY
    return Gas(p3 / point.p2 / nominal_ratio, (p45 / p4) ** GAS_EXPONENT, t4, t45, p3, fuel, power)


def settle(design: EngineDesign, health: Health, point: Point, passes: int = 30) -> Gas:
    """The gas path in equilibrium, from idle to the highest power."""
    throats, gas = size_throats(design), Gas()
    for _ in range(passes):
        gas = balance(design, throats, health, point, gas)
    return gas
