"""Sensor checks: stuck, erratic, dropping out, impossible. They need no baseline, so they run from the first block.

A suspect reading is left out at once, before it can pass for a trend. A fault is declared only once it has lasted.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S, COUNT, MEAN, SPREAD
from turbotrend.baseline.blocks import IMPOSSIBLE as IMPOSSIBLE_COUNT
from turbotrend.core.arrays import Floats, Ints, Records, Singles
from turbotrend.core.atmosphere import ZERO_C_K
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.compiled import kernel
from turbotrend.core.limits import Regimes


class Fault(IntEnum):
    NONE = 0
    STUCK = 1
    ERRATIC = 2
    DROPPING_OUT = 3
    IMPOSSIBLE = 4


ERRATIC_RATIO = 4.0  # of a block's spread to the usual one, beyond what the engine's own motion explains
ERRATIC_SHARE = 0.4  # of the last two minutes' blocks
LOST_SHARE = 0.2  # of the last five minutes' readings
STUCK_BLOCKS, LONG_STUCK_BLOCKS = 12, 90
CLEAR_BLOCKS = 30  # good ones in a row, after which a sensor is trusted again
SETTLED_BLOCKS = 6  # the same, for one that was only suspect
LIVELY = 0.98  # a sensor that changes within this share of its blocks has no business standing still
USUAL_BLOCKS = 2000  # the memory of what is usual

# How a signal is checked. Its witness is another signal that moves when it does, or -1.
CHECK = np.dtype(
    [
        ("min_ng", "f8"),  # %, below which it is not judged
        ("is_speed", "?"),
        ("engine", "i8"),
        ("scatter", "f8"),  # as a share of the reading, counted from `zero`
        ("zero", "f8"),
        ("witness", "i8"),
        ("witness_travel", "f8"),  # after which a still reading is suspect
        ("follows", "?"),  # physics says that it must follow its witness
        ("sympathy", "f8"),  # the most scatters that it moves for one unit of its witness
    ]
)
# What is usual for a sensor, kept from flight to flight, and how it has behaved of late.
_USUAL = ("blocks", "spread", "lively", "peak", "dropouts", "fault", "good_blocks")
_OF_LATE = ("last", "last_s", "gap_s", "share", "lost", "erratic", "still", "witness_low", "witness_high", "suspect_s")
MEMORY = np.dtype([(name, "f8") for name in _USUAL + _OF_LATE])


def plan_checks(
    signals: tuple[Signal, ...], channels: dict[str, Channel], engines: list[int], regimes: Regimes
) -> Records:
    checks = np.zeros(len(signals), CHECK)
    min_ng = dict.fromkeys((Role.POWER, Role.RESPONSE, Role.AMBIENT), regimes.running_ng)
    min_ng[Role.GOVERNED] = regimes.power_ng  # a rotor winds up and down at idle
    for index, signal in enumerate(signals):
        channel = channels[signal.channel]
        witness, travel = _witness(signal, channel, signals, channels)
        checks[index] = (
            min_ng.get(channel.role, np.inf),
            channel.role is Role.POWER,
            engines.index(signal.engine) if signal.engine in engines else -1,
            # Height and airspeed change as fast as the pilot likes, so nothing in them counts as erratic.
            1e6 if channel.role is Role.AMBIENT and channel.unit != "degC" else channel.scatter / 100,
            ZERO_C_K if channel.unit == "degC" and (channel.correction or not channel.of_engine) else 0.0,
            signals.index(witness) if witness in signals else -1,
            travel,
            channel.correction is not None or not channel.of_engine,
            (40 if channel.role is Role.POWER else 16) / travel,
        )
    return checks


def _witness(
    signal: Signal, channel: Channel, signals: tuple[Signal, ...], channels: dict[str, Channel]
) -> tuple[Signal | None, float]:
    """A signal's witness, and how far it must travel before a still reading is suspect."""
    if channel.role is Role.POWER:
        for name, travel in (("fan_speed", 5.0), ("torque", 12.0), ("tgt", 40.0)):
            if Signal(name, signal.engine) in signals:
                return Signal(name, signal.engine), travel
    elif channel.of_engine:
        return Signal("ng", signal.engine), 2.0 if channel.correction else 10.0
    elif channel.unit == "degC":
        return Signal("pressure_altitude"), 1500.0
    return None, np.inf


def begin_flight(memory: Records, seconds: float) -> None:
    """Forget the last flight's recent past: rates differ between recorders, and the engine has stood."""
    for name in ("share", "lost", "erratic", "still"):
        memory[name] = 0.0
    for name in ("last", "gap_s", "suspect_s"):
        memory[name] = np.nan
    memory["last_s"] = seconds
    memory["good_blocks"] = CLEAR_BLOCKS - SETTLED_BLOCKS  # it may have been mended


@kernel
def check_sensors(
    seconds: Floats, rows: Ints, stats: Singles, ng: Floats, checks: Records, memory: Records
) -> tuple[Floats, Ints, Floats]:
    """Each blocks × signals: the means that can be trusted, the standing faults, and when each began to show.

    `ng` is blocks × engines. While an engine's speed is not known, only its tachometer is judged.
    """
    shape = stats.shape[:2]
    trusted, faults, since = np.empty(shape), np.zeros(shape, np.int64), np.empty(shape)
    for block in range(len(stats)):
        fastest = 0.0
        for speed in ng[block]:
            fastest = speed if speed > fastest else fastest
        for index in range(len(checks)):
            check, past, own = checks[index], memory[index], stats[block, index]
            suspect = False
            speed = ng[block, check.engine] if check.engine >= 0 else fastest
            if check.is_speed:
                judged = not speed < check.min_ng
            else:
                judged = speed >= check.min_ng and not (check.witness >= 0 and memory[check.witness].fault)
            if judged:
                witness = stats[block, check.witness]
                lost = _lost(past, own, rows[block], seconds[block])
                still = _still(past, check, own, witness[MEAN] if check.witness >= 0 else np.nan)
                wild = _wild(past, check, own, witness[SPREAD] if check.witness >= 0 else 0.0)
                suspect = still or wild
                _judge(past, check, own, still, suspect or lost, seconds[block])
            else:
                past.last_s, past.still = seconds[block], 0.0
            past.dropouts += own[IMPOSSIBLE_COUNT]
            trusted[block, index] = np.nan if suspect or past.fault else own[MEAN]
            faults[block, index], since[block, index] = past.fault, past.suspect_s
    return trusted, faults, since


@kernel
def _lost(past: Any, own: Singles, rows: int, seconds: float) -> bool:
    """Whether readings are missing, at the rate at which this signal is recorded."""
    silent_s = seconds - past.last_s
    if own[COUNT]:
        share = own[COUNT] / rows
        lost = 1 - share / past.share if past.share * rows >= 4 and share < 0.75 * past.share else 0.0
        if lost == 0:
            past.share += (share - past.share) * (0.1 if past.share else 1.0)
        if not np.isnan(past.last):
            past.gap_s = silent_s if np.isnan(past.gap_s) else past.gap_s + 0.05 * (silent_s - past.gap_s)
        past.last_s = seconds
    else:
        patience_s = 30 * BLOCK_S if np.isnan(past.gap_s) else 2.5 * past.gap_s
        lost = 1.0 if past.share * rows >= 4 or (past.blocks and silent_s > patience_s) else 0.0
    if own[IMPOSSIBLE_COUNT]:
        lost = max(lost, own[IMPOSSIBLE_COUNT] / (own[IMPOSSIBLE_COUNT] + own[COUNT]))
    past.lost += (lost - past.lost) / 30
    return bool(lost > 0)


@kernel
def _still(past: Any, check: Any, own: Singles, witness: float) -> bool:
    """Whether the reading stands still when it should not."""
    if not own[COUNT]:
        return False
    unchanged = own[SPREAD] < 0 and own[MEAN] == past.last
    past.last = own[MEAN]
    if not unchanged:
        past.still, past.witness_low, past.witness_high = 0.0, witness, witness
    else:
        past.still += 1
        past.witness_low = witness if not witness >= past.witness_low else past.witness_low
        past.witness_high = witness if not witness <= past.witness_high else past.witness_high
    travelled = past.witness_high - past.witness_low > check.witness_travel
    lively = past.lively > LIVELY and past.blocks > CLEAR_BLOCKS and check.engine >= 0
    suspect = past.still >= 2 and (lively or (travelled and (check.follows or past.lively > 0.5)))
    if not suspect and not past.fault:
        past.lively += ((0.0 if unchanged else 1.0) - past.lively) / min(past.blocks + 1, USUAL_BLOCKS)
    return bool(suspect)


@kernel
def _wild(past: Any, check: Any, own: Singles, witness_spread: float) -> bool:
    """Whether the reading swings far more than it usually does, and than its witness's motion explains."""
    if not own[COUNT]:
        return False
    spread, size = max(own[SPREAD], 0.0), abs(own[MEAN] + check.zero)
    scatter = check.scatter * max(size, 0.5 * past.peak)
    # Until a sensor has shown what is usual for it, a generous figure for its kind stands in.
    usual = past.spread + 2 * scatter * 5 / (past.blocks + 5)
    explained = check.sympathy * scatter * (witness_spread if witness_spread > 0 else 0.0)
    wild = spread > max(ERRATIC_RATIO * usual, 2 * scatter) + explained
    past.erratic += ((1.0 if wild else 0.0) - past.erratic) / 12
    if not wild and not past.fault:
        past.blocks += 1
        past.peak = max(past.peak, size) if past.blocks < USUAL_BLOCKS else past.peak
        calm = min(spread, 2 * past.spread + scatter)  # so that transients hardly count
        past.spread += (calm - past.spread) / min(past.blocks, USUAL_BLOCKS)
    return bool(wild)


@kernel
def _judge(past: Any, check: Any, own: Singles, still: bool, suspect: bool, seconds: float) -> None:
    """Declare a fault that has lasted, and clear one that has gone."""
    past.good_blocks = 0.0 if suspect else past.good_blocks + (1.0 if own[COUNT] else 0.0)
    if suspect and np.isnan(past.suspect_s):
        past.suspect_s = min(seconds - past.still * BLOCK_S, past.last_s)
    elif past.good_blocks >= (CLEAR_BLOCKS if past.fault else SETTLED_BLOCKS):
        past.fault, past.suspect_s = Fault.NONE.value, np.nan
    if past.fault or not suspect:
        return
    # A fine steady cruise can hold a coarse reading still for minutes, so stillness alone is no proof.
    travelled = past.witness_high - past.witness_low > check.witness_travel
    if still and past.still >= (
        STUCK_BLOCKS if travelled and (check.follows or past.lively > LIVELY) else LONG_STUCK_BLOCKS
    ):
        past.fault = Fault.STUCK.value
    elif past.erratic > ERRATIC_SHARE:
        past.fault = Fault.ERRATIC.value
    elif past.lost > LOST_SHARE:
        past.fault = Fault.IMPOSSIBLE.value if own[IMPOSSIBLE_COUNT] else Fault.DROPPING_OUT.value
