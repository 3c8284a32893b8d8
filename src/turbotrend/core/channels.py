"""Every quantity that turbotrend knows. A new channel is one more row of `CHANNELS`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    """What the monitor does with a channel."""

    POWER = auto()  # says how hard the engine works; the others are compared at equal power
    RESPONSE = auto()  # has a baseline, and is watched for trends
    GOVERNED = auto()  # held near a set value by the governor
    AMBIENT = auto()  # the air that the aircraft flies in
    CONDITION = auto()  # a switch that changes what is normal: 1 when on
    FLAG = auto()  # a warning light: 1 is an exceedance


class Correction(NamedTuple):
    """A reading at the standard day is (reading + `zero`) / (θ^`theta` · δ^`delta`)."""

    theta: float
    delta: float
    zero: float = 0.0


@dataclass(frozen=True)
class Channel:
    name: str
    label: str
    unit: str  # canonical
    role: Role
    possible: tuple[float, float]  # no working sensor reads outside this range, in `unit`
    spellings: tuple[str, ...] = ()  # how headers write it, besides `name`
    correction: Correction | None = None  # gas-path channels have one
    of_engine: bool = True

    def is_possible(self, value: float) -> bool:
        return self.possible[0] <= value <= self.possible[1]


class Signal(NamedTuple):
    """One sensor: a channel of an engine (left is 1), or of the aircraft (`engine` is None)."""

    channel: str
    engine: int | None = None


_SPEED = Correction(theta=0.5, delta=0)
_SWITCH = (0.0, 1.0)

# N1 and N2 are not spelled here: what they mean depends on the engine type.
_ENGINE = (
    Channel("ng", "gas generator speed", "%", Role.POWER, (-1, 130), ("nтк",), _SPEED),
    Channel("np", "power turbine speed", "%", Role.GOVERNED, (-1, 150), ("nf", "nст")),
    Channel("fan_speed", "fan speed", "%", Role.RESPONSE, (-1, 130), (), _SPEED),
    Channel(
        "tgt",
        "gas temperature",
        "degC",
        Role.RESPONSE,
        (-70, 1400),
        ("itt", "egt", "tot", "mgt", "tit", "t4", "t45", "t5", "тг"),
        Correction(theta=1, delta=0, zero=273.15),
    ),
    Channel(
        "fuel_flow", "fuel flow", "kg/h", Role.RESPONSE, (-5, 20_000), ("ff", "fflow", "wf", "gт"), Correction(0.5, 1)
    ),
    Channel("p3", "compressor pressure", "kPa", Role.RESPONSE, (-20, 7000), ("ps3", "cdp", "рк"), Correction(0, 1)),
    Channel("torque", "torque", "%", Role.RESPONSE, (-20, 200), ("tq", "trq", "q", "мкр"), Correction(0.5, 1)),
    Channel("oil_temp", "oil temperature", "degC", Role.RESPONSE, (-70, 250), ("oilt", "oit", "eot", "тм")),
    Channel("oil_pressure", "oil pressure", "kPa", Role.RESPONSE, (-50, 3000), ("oilp", "oip", "eop", "рм")),
    Channel("vibration", "vibration", "mm/s", Role.RESPONSE, (0, 500), ("vib",)),
    Channel("anti_ice", "anti-ice", "", Role.CONDITION, _SWITCH),
    Channel("bleed", "bleed air", "", Role.CONDITION, _SWITCH),
    Channel("particle_separator", "particle separator", "", Role.CONDITION, _SWITCH),
    Channel("chip", "chip detector", "", Role.FLAG, _SWITCH),
)
_AIRCRAFT = (
    Channel("nr", "rotor speed", "%", Role.GOVERNED, (-1, 150), ("nнв",), of_engine=False),
    Channel("oat", "air temperature", "degC", Role.AMBIENT, (-95, 70), ("sat", "fat", "tнв"), of_engine=False),
    Channel("tat", "total air temperature", "degC", Role.AMBIENT, (-95, 130), of_engine=False),
    Channel(
        "pressure_altitude",
        "pressure altitude",
        "m",
        Role.AMBIENT,
        (-900, 20_000),
        ("pa", "palt", "alt", "hp", "нбар"),
        of_engine=False,
    ),
    Channel("ias", "airspeed", "km/h", Role.AMBIENT, (-100, 1300), ("cas", "kias", "vпр"), of_engine=False),
    Channel("mach", "Mach number", "", Role.AMBIENT, (-0.1, 2.5), of_engine=False),
)
CHANNELS: dict[str, Channel] = {channel.name: channel for channel in (*_ENGINE, *_AIRCRAFT)}
