"""What an engine is doing."""

from enum import IntEnum


class Regime(IntEnum):
    UNKNOWN = -1  # no usable gas generator speed
    OFF = 0
    START = 1
    IDLE = 2
    STEADY = 3
    TRANSIENT = 4  # above idle, with the power changing
