"""Sensor checks: stuck, erratic, dropping out, impossible. They need no baseline, so they run from the first block.

A suspect sample is left out at once, before it can pass for a trend. A fault is declared only once it has lasted.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S, COUNT, MEAN, RISE, SPREAD
from turbotrend.baseline.blocks import IMPOSSIBLE as IMPOSSIBLE_COUNT
from turbotrend.baseline.regimes import TURNING_NG
from turbotrend.core.arrays import Floats, Ints, Records, Singles
from turbotrend.core.compiled import kernel


class FailureMode(IntEnum):
    NONE = 0
    STUCK = 1
    ERRATIC = 2
    DROPPING_OUT = 3
    IMPOSSIBLE = 4


ERRATIC_RATIO = 4.0  # of a block's spread to the usual one, beyond what the engine's own motion explains
ERRATIC_SHARE = 0.4  # of the last two minutes' blocks
LOST_SHARE = 0.2  # of the last five minutes' samples
STUCK_BLOCKS, LONG_STUCK_BLOCKS = 12, 90
JUMP_SCATTERS = 5.0
CLEAR_BLOCKS = 30  # good ones in a row, after which a sensor is trusted again
SETTLED_BLOCKS = 6  # the same, for one that was only suspect
LIVELY = 0.98  # a sensor that changes within this share of its blocks has no business standing still
FROZEN_CHANCE = 1e-3  # that working sensors all stand still for a block: below this, the recorder has frozen
USUAL_BLOCKS = 2000  # the memory of what is usual

# What is usual for a sensor, kept from flight to flight; then what starts each flight at zero, and what as unknown.
_USUAL = ("blocks", "spread", "lively", "peak", "dropouts", "fault", "good_blocks", "last_s")
_COUNTED = ("share", "lost", "erratic", "still", "jumped")
_SEEN = ("last", "recent", "step", "gap_s", "witness_low", "witness_high", "suspect_s")
MEMORY = np.dtype([(name, "f8") for name in _USUAL + _COUNTED + _SEEN])


def begin_flight(memory: Records, seconds: float) -> None:
    """Forget the last flight's recent past: rates differ between recorders, and the engine has stood."""
    table = memory.view(np.float64).reshape(len(memory), len(_USUAL + _COUNTED + _SEEN))
    table[:, len(_USUAL) :] = [0.0] * len(_COUNTED) + [np.nan] * len(_SEEN)
    memory["last_s"] = seconds
    memory["good_blocks"] = CLEAR_BLOCKS - SETTLED_BLOCKS  # it may have been mended


@kernel
def check_sensors(
    seconds: Floats, rows: Ints, stats: Singles, ng: Floats, checks: Records, memory: Records
) -> tuple[Floats, Ints, Floats]:
    """Each blocks × signals: the means that can be trusted, the faults that show, and when each began to show.

    `seconds` and `rows` are by block, `stats` is as in `Blocks`, and `ng` is blocks × engines, in %. `checks` and
    `memory` have a record for each signal, and `memory` is moved on.

    A sensor that has begun to behave shows no fault, though it is not yet trusted.
    While an engine's speed is not known, only its tachometer is judged.
    """
    shape = stats.shape[:2]
    trusted, faults, since = np.empty(shape), np.zeros(shape, np.int64), np.empty(shape)
    for block in range(len(stats)):
        fastest = 0.0
        for speed in ng[block]:
            fastest = speed if speed > fastest else fastest
        frozen = _is_frozen(stats[block], fastest, checks, memory)
        for index in range(len(checks)):
            check, past, own = checks[index], memory[index], stats[block, index]
            witness = stats[block, check.witness, MEAN] if check.witness >= 0 else np.nan
            unwitnessed = check.witness >= 0 and memory[check.witness].fault > 0
            speed = ng[block, check.engine] if check.engine >= 0 else fastest
            contradicted = check.is_speed and not unwitnessed and _tachometer_is_contradicted(check, speed, witness)
            if check.is_speed and np.isnan(speed):
                # Some recorders write nothing for an engine that stands.
                judged = own[IMPOSSIBLE_COUNT] > 0 or past.last >= check.power_ng or witness > check.witness_working
            else:
                judged = contradicted or (
                    speed >= check.min_ng and not (unwitnessed and check.engine >= 0 and not check.is_speed)
                )
            suspect = frozen
            if judged and not frozen:
                lost = _lost(past, own, rows[block], seconds[block], contradicted)
                still = _still(past, check, own, witness)
                wild = _wild(past, check, own, stats[block, check.witness, SPREAD] if check.witness >= 0 else 0.0)
                suspect = still or wild or contradicted
                _judge(
                    past,
                    check,
                    still,
                    contradicted or own[IMPOSSIBLE_COUNT] > 0,
                    suspect or lost,
                    own[COUNT] > 0,
                    seconds[block],
                )
            else:
                past.last_s, past.still = seconds[block], 0.0
            past.dropouts += own[IMPOSSIBLE_COUNT]
            trusted[block, index] = np.nan if suspect or past.fault else own[MEAN]
            faults[block, index], since[block, index] = past.fault * (past.good_blocks == 0), past.suspect_s
    return trusted, faults, since


@kernel
def _is_frozen(stats: Singles, fastest: float, checks: Records, memory: Records) -> bool:
    """Whether all the engines' sensors stand still in a block, though they are usually too lively for that.

    The reader leaves such rows out, but it can't know them where a log begins with them. `stats` is the block's.
    """
    chance = 1.0
    for index in range(len(checks)):
        check, own = checks[index], stats[index]
        if check.engine >= 0 and fastest >= check.min_ng and own[COUNT] > 1:
            if own[SPREAD] >= 0:
                return False
            chance *= max(1 - memory[index].lively, 0.02)  # so that one sensor alone never decides
    return chance < FROZEN_CHANCE


@kernel
def _tachometer_is_contradicted(check: Any, speed: float, witness: float) -> bool:
    """Whether a tachometer says that its engine stands or idles, while the engine plainly works."""
    stands = speed < TURNING_NG and witness > check.witness_working
    return bool(stands or (speed < check.power_ng and witness > 2 * check.witness_working))


@kernel
def _lost(past: Any, own: Singles, rows: int, seconds: float, contradicted: bool) -> bool:
    """Whether samples are missing, at the rate at which this signal is recorded.

    `past.share` is the usual share of rows that hold a sample. `past.lost` averages 1 − share / usual over 30 blocks.
    """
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
    if own[IMPOSSIBLE_COUNT] or contradicted:
        lost = 1.0 if contradicted else max(lost, own[IMPOSSIBLE_COUNT] / (own[IMPOSSIBLE_COUNT] + own[COUNT]))
    past.lost += (lost - past.lost) / 30
    return bool(lost > 0)


@kernel
def _still(past: Any, check: Any, own: Singles, witness: float) -> bool:
    """Whether the sensor stands still when it should not."""
    if not own[COUNT]:
        return False
    unchanged = own[SPREAD] < 0 and own[MEAN] == past.last
    past.last = own[MEAN]
    if not unchanged:
        past.still, past.witness_low, past.witness_high = 0.0, witness, witness
        past.jumped = abs(own[MEAN] - past.recent) > JUMP_SCATTERS * check.scatter * abs(past.recent + check.zero)
        past.recent = own[MEAN] if np.isnan(past.recent) else past.recent + 0.3 * (own[MEAN] - past.recent)
    else:
        past.still += 1
        past.witness_low = witness if not witness >= past.witness_low else past.witness_low
        past.witness_high = witness if not witness <= past.witness_high else past.witness_high
    travelled = past.witness_high - past.witness_low > check.witness_travel
    lively = past.lively > LIVELY and past.blocks > CLEAR_BLOCKS
    suspect = past.still >= 2 and (lively or (travelled and (check.follows or past.lively > 0.5)))
    if not suspect and not past.fault:
        past.lively += ((0.0 if unchanged else 1.0) - past.lively) / min(past.blocks + 1, USUAL_BLOCKS)
    # Oil pressure that falls to nothing stands still too. What may really do that is left for the detector to see.
    return bool(suspect and (check.follows or not past.jumped))


@kernel
def _wild(past: Any, check: Any, own: Singles, witness_spread: float) -> bool:
    """Whether the sensor swings far more than it usually does, and than its witness's motion explains.

        wild = spread > max(ERRATIC_RATIO · usual spread, 2 · scatter, 2.5 · resolution) + explained

    All are in the channel's unit. `past.erratic` averages `wild` over 12 blocks.
    """
    if not own[COUNT]:
        return False
    spread, size = max(own[SPREAD], 0.0), abs(own[MEAN] + check.zero)
    for change in (spread, np.float64(abs(own[RISE]))):
        past.step = change if change > 0 and not change >= past.step else past.step  # the recorder's resolution
    scatter = check.scatter * max(size, 0.5 * past.peak)
    # Until a sensor has shown what is usual for it, a generous figure for its kind stands in.
    usual = past.spread + 2 * scatter * 5 / (past.blocks + 5)
    explained = check.sympathy * scatter * (witness_spread if witness_spread > 0 else 0.0)
    if check.is_speed:
        explained = max(
            explained, abs(own[RISE]) if witness_spread > 0 else 2 * abs(own[RISE])
        )  # a real move is one-way
    # Outside the gas path no such figure can be trusted, so whatever a sensor shows at first is usual for it.
    unknown = not check.follows and past.blocks < CLEAR_BLOCKS
    wild = not unknown and spread > max(ERRATIC_RATIO * usual, 2 * scatter, 2.5 * past.step) + explained
    past.erratic += ((1.0 if wild else 0.0) - past.erratic) / 12
    if not wild and not past.fault:
        past.blocks += 1
        past.peak = max(past.peak, size) if past.blocks < USUAL_BLOCKS else past.peak
        calm = spread if unknown and not explained > scatter else min(spread, 2 * past.spread + scatter)
        past.spread += (calm - past.spread) / min(past.blocks, USUAL_BLOCKS)
    return bool(wild)


@kernel
def _judge(past: Any, check: Any, still: bool, impossible: bool, suspect: bool, read: bool, seconds: float) -> None:
    """Declare a fault that has lasted, and clear one that has gone."""
    past.good_blocks = 0.0 if suspect else past.good_blocks + read
    if suspect and np.isnan(past.suspect_s):
        past.suspect_s = min(seconds - past.still * BLOCK_S, past.last_s)
    elif past.good_blocks >= (CLEAR_BLOCKS if past.fault else SETTLED_BLOCKS):
        past.fault, past.suspect_s = FailureMode.NONE.value, np.nan
    if past.fault or not suspect:
        return
    # A fine steady cruise can hold a coarse sensor still for minutes, so stillness alone is no proof.
    travelled = past.witness_high - past.witness_low > check.witness_travel
    proven = past.jumped or (travelled and (check.follows or past.lively > LIVELY))
    if past.lost > LOST_SHARE:
        past.fault = FailureMode.IMPOSSIBLE.value if impossible else FailureMode.DROPPING_OUT.value
    elif still and past.still >= (STUCK_BLOCKS if proven else LONG_STUCK_BLOCKS):
        past.fault = FailureMode.STUCK.value
    elif past.erratic > ERRATIC_SHARE:
        past.fault = FailureMode.ERRATIC.value
