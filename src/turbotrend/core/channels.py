"""Every quantity that turbotrend knows. A new channel is one more row of `CHANNELS`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from turbotrend.core.atmosphere import ZERO_C_K


class Role(Enum):
    """What the monitor does with a channel."""

    POWER = auto()  # says how hard the engine works; the others are compared at equal power
    RESPONSE = auto()  # has a baseline, and is watched for trends
    GOVERNED = auto()  # held near a set value by the governor
    AMBIENT = auto()  # the air that the aircraft flies in
    CONDITION = auto()  # a switch that changes what is normal: 1 when on
    FLAG = auto()  # a warning light: 1 is an exceedance
    RECORD = auto()  # kept by a person, such as hours run: never a sensor
    SAMPLED = auto()  # a measure of mechanical health, which no log holds as a signal: see `core.mechanical`


class Correction(NamedTuple):
    """A value at the standard day is (measured + `zero`) / (θ^`theta` · δ^`delta`)."""

    theta: float
    delta: float
    zero: float = 0.0
    by_propeller: bool = False  # also correct to the propeller's usual speed, since power is torque times speed


@dataclass(frozen=True)
class Channel:
    name: str
    label: str
    unit: str  # canonical
    role: Role
    possible: tuple[float, float]  # no working sensor reads outside this range, in `unit`
    spellings: tuple[str, ...] = ()  # how headers write it, besides `name`; of two columns, the earlier is read
    correction: Correction | None = None  # gas-path channels have one
    of_engine: bool = True
    usual: tuple[float, float] | None = None  # where a flight's high values lie; settles a unit that isn't written
    scatter: float = 3.0  # %: by how much healthy flights differ from a rough baseline; a prior, until flights tell

    def __hash__(self) -> int:
        """Hash the name alone: that is quicker than every field, and the reader looks channels up for every file."""
        return hash(self.name)

    @property
    def is_switch(self) -> bool:
        return self.role in (Role.CONDITION, Role.FLAG)

    def is_possible(self, value: float) -> bool:
        return self.possible[0] <= value <= self.possible[1]


class Signal(NamedTuple):
    """One sensor: a channel of an engine (left is 1), or of the aircraft (`engine` is None)."""

    channel: str
    engine: int | None = None


_SPEED = Correction(theta=0.5, delta=0)
_SWITCH = (0.0, 1.0)


def _spelled(spellings: str) -> tuple[str, ...]:
    return tuple(spellings.split(", "))


# Case, spaces and look-alike letters don't count in a spelling, and "temp", "press" and "alt" may be in full.
# N1 and N2 are not spelled here: what they mean depends on the engine type.
_ENGINE = (
    Channel(
        "ng",
        "gas generator speed",
        "%",
        Role.POWER,
        (-1, 130),
        spellings=_spelled(
            "ngg, nh, gas generator, gas gen, gas gen speed, gas producer, core speed, gg speed, "
            "nтк, обороты тк, оберти тк, обороты турбокомпрессора, оберти турбокомпресора"
        ),
        correction=_SPEED,
        usual=(0, 130),
        scatter=0.3,
    ),
    Channel(
        "np",
        "power turbine speed",
        "%",
        Role.GOVERNED,
        (-1, 150),
        spellings=_spelled(
            "nf, npt, power turbine, free turbine, free turbine speed, nст, nвт, обороты ст, оберти вт, "
            "prop, prop rpm, prop speed, propeller, propeller rpm, propeller speed, nвв, обороты вв"
        ),
        usual=(0, 150),
        scatter=1.0,
    ),
    Channel(
        "fan_speed",
        "fan speed",
        "%",
        Role.RESPONSE,
        (-1, 130),
        spellings=_spelled("fan, nfan, nвент, обороты вентилятора, оберти вентилятора"),
        correction=_SPEED,
        usual=(0, 130),
        scatter=0.5,
    ),
    Channel(
        "tgt",
        "gas temperature",
        "degC",
        Role.RESPONSE,
        (-70, 1400),
        spellings=_spelled(
            "itt, mgt, tot, t45, t4, tit, t48, t5, egt, ptit, gas temp, turbine temp, turbine gas temp, "
            "interturbine temp, interstage turbine temp, measured gas temp, turbine outlet temp, "
            "turbine inlet temp, exhaust gas temp, exhaust temp, "
            "тг, твг, t газов, t газа, t газів, температура газов, температура газа, "
            "температура газів, температура газу"
        ),
        correction=Correction(theta=1, delta=0, zero=ZERO_C_K),
        usual=(250, 1100),
        scatter=0.4,
    ),
    Channel(
        "fuel_flow",
        "fuel flow",
        "kg/h",
        Role.RESPONSE,
        (-5, 20_000),
        spellings=_spelled("ff, fflow, wf, fuel flow rate, fuel rate, gт, gп, расход топлива, витрата палива"),
        correction=Correction(theta=0.5, delta=1),
        usual=(20, 15_000),
        scatter=1.5,
    ),
    Channel(
        "p3",
        "compressor pressure",
        "kPa",
        Role.RESPONSE,
        (-20, 7000),
        spellings=_spelled(
            "ps3, cdp, pcd, compressor discharge press, compressor delivery press, "
            "рк, давление за компрессором, тиск за компресором"
        ),
        correction=Correction(theta=0, delta=1),
        usual=(200, 5000),
        scatter=1.0,
    ),
    Channel(
        "torque",
        "torque",
        "%",
        Role.RESPONSE,
        (-20, 200),
        spellings=_spelled("tq, trq, torq, q, мкр, крутящий момент, крутний момент"),
        correction=Correction(theta=0.5, delta=1),
        usual=(0, 160),
        scatter=1.5,
    ),
    Channel(
        "oil_temp",
        "oil temperature",
        "degC",
        Role.RESPONSE,
        (-70, 250),
        spellings=_spelled(
            "oilt, oit, eot, toil, тм, t масла, t оливи, температура масла, температура оливи, температура мастила"
        ),
        usual=(20, 160),
    ),
    Channel(
        "oil_pressure",
        "oil pressure",
        "kPa",
        Role.RESPONSE,
        (-50, 3000),
        spellings=_spelled(
            "oilp, oip, eop, poil, рм, р масла, р оливи, давление масла, тиск масла, тиск оливи, тиск мастила"
        ),
        usual=(100, 1500),
    ),
    Channel(
        "vibration",
        "vibration",
        "mm/s",
        Role.RESPONSE,
        (0, 500),
        spellings=_spelled("vib, vibe, vibr, вибрация, виброскорость, вібрація"),
        usual=(0, 100),
        scatter=15,
    ),
    Channel(
        "anti_ice",
        "anti-ice",
        "",
        Role.CONDITION,
        _SWITCH,
        spellings=_spelled("anti icing, eai, a/ice, пос"),
    ),
    Channel(
        "bleed",
        "bleed air",
        "",
        Role.CONDITION,
        _SWITCH,
        spellings=_spelled("bleed valve, customer bleed, отбор, отбор воздуха, відбір, відбір повітря"),
    ),
    Channel(
        "particle_separator",
        "particle separator",
        "",
        Role.CONDITION,
        _SWITCH,
        spellings=_spelled("eaps, ips, part sep, inertial separator, пзу, пзп"),
    ),
    Channel(
        "chip",
        "chip detector",
        "",
        Role.FLAG,
        _SWITCH,
        spellings=_spelled("chips, chip light, chip detect, стружка, стружка в масле"),
    ),
    Channel(
        "engine_hours",
        "engine hours",
        "h",
        Role.RECORD,
        (0, 200_000),
        spellings=_spelled(
            "hours, hrs, tsn, ttsn, total hours, total hrs, engine total time, eng total time, engine time, eng time, "
            "total time, time since new, ett, tt, hobbs, наработка, наработка снэ, снэ, напрацювання"
        ),
        usual=(0, 200_000),
    ),
    Channel(
        "cycles",
        "cycles",
        "",
        Role.RECORD,
        (0, 500_000),
        spellings=_spelled(
            "csn, tcsn, cycles since new, total cycles, ng cycles, n1 cycles, gg cycles, gas generator cycles, cyc, "
            "start cycles, starts, total starts, start count, циклы, циклов, наработка в циклах, цикли, запуски, "
            "запусков, количество запусков, число запусков"
        ),
    ),
    Channel(
        "oil_added",
        "oil added",
        "l",
        Role.RECORD,
        (0, 50),
        spellings=_spelled("oil uplift, oil top up, oil add, top up, долив масла, доливка масла, долив оливи"),
        usual=(0, 50),
    ),
)
_AIRCRAFT = (
    Channel(
        "nr",
        "rotor speed",
        "%",
        Role.GOVERNED,
        (-1, 150),
        spellings=_spelled("rotor, rotor rpm, main rotor, main rotor speed, nнв, nнг, обороты нв, оберти нг"),
        of_engine=False,
        usual=(0, 150),
        scatter=1.0,
    ),
    Channel(
        "oat",
        "air temperature",
        "degC",
        Role.AMBIENT,
        (-95, 70),
        spellings=_spelled(
            "sat, fat, ioat, outside air temp, static air temp, outside temp, ambient temp, tamb, "
            "tнв, tн, tзп, температура наружного воздуха, температура воздуха, "
            "температура зовнішнього повітря, температура повітря"
        ),
        of_engine=False,
        usual=(-75, 55),
        scatter=0.4,
    ),
    Channel(
        "tat",
        "total air temperature",
        "degC",
        Role.AMBIENT,
        (-95, 130),
        spellings=_spelled("total temp, температура торможения"),
        of_engine=False,
        usual=(-60, 70),
        scatter=0.4,
    ),
    Channel(
        "pressure_altitude",
        "pressure altitude",
        "m",
        Role.AMBIENT,
        (-900, 20_000),
        spellings=_spelled(
            "palt, pa, hp, zp, altp, alt press, alt std, altb, baro alt, alt baro, alt, alt ind, "
            "нбар, барометрическая высота, барометрична висота, высота, висота"
        ),
        of_engine=False,
        usual=(-500, 16_000),
    ),
    Channel(
        "ias",
        "airspeed",
        "km/h",
        Role.AMBIENT,
        (-100, 1300),
        spellings=_spelled(
            "cas, kcas, kias, indicated airspeed, calibrated airspeed, computed airspeed, "
            "vпр, приборная скорость, приладова швидкість, скорость, швидкість"
        ),
        of_engine=False,
        usual=(0, 750),
    ),
    Channel(
        "mach",
        "Mach number",
        "",
        Role.AMBIENT,
        (-0.1, 2.5),
        spellings=_spelled("mach no, число м, число маха"),
        of_engine=False,
    ),
)
CHANNELS: dict[str, Channel] = {channel.name: channel for channel in (*_ENGINE, *_AIRCRAFT)}
