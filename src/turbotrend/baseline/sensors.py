"""Sensor checks: stuck, erratic, dropping out, impossible. They need no baseline, so they run from the first block.

A suspect sample is left out at once, before it can pass for a trend. A fault is declared only once it has lasted.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.regimes import TURNING_NG
from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.compiled import bare_piece, piece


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

MEMORY = np.dtype(
    [
        # What is usual for a sensor, kept from flight to flight:
        ("blocks", "f8"),  # that it rests on
        ("spread", "f8"),
        ("lively", "f8"),  # the share of its blocks in which the sensor changes
        ("peak", "f8"),
        ("dropouts", "f8"),  # impossible samples
        ("fault", "f8"),  # the FailureMode that has been declared
        ("good_blocks", "f8"),  # in a row
        ("last_s", "f8"),  # when it last gave a sample, or was not expected to
        # What starts each flight at zero:
        ("share", "f8"),  # of the rows that hold a sample
        ("lost", "f8"),
        ("erratic", "f8"),
        ("still", "f8"),  # blocks in a row
        ("jumped", "f8"),  # 1 if its last change was a jump
        # And what starts it unknown:
        ("last", "f8"),  # block's mean
        ("recent", "f8"),  # level
        ("step", "f8"),  # the least change seen
        ("gap_s", "f8"),  # between its samples
        ("witness_low", "f8"),  # the range of its witness while it has stood still
        ("witness_high", "f8"),
        ("suspect_s", "f8"),  # since when
    ]
)
# Where a declared fault shows within some blocks, and when it began to. `signal` is a place among them.
FAILURE = np.dtype([("signal", "i8"), ("mode", "i8"), ("since_s", "f8"), ("first_block", "i8"), ("last_block", "i8")])


@piece
def begin_checks(memory: Records, seconds: float) -> None:
    """Forget the last flight's recent past: rates differ between recorders, and the engine has stood."""
    for past in memory:
        past.share = past.lost = past.erratic = past.still = past.jumped = 0.0
        past.last = past.recent = past.step = past.gap_s = np.nan
        past.witness_low = past.witness_high = past.suspect_s = np.nan
        past.last_s, past.good_blocks = seconds, CLEAR_BLOCKS - SETTLED_BLOCKS  # it may have been mended


@bare_piece
def check_sensors(
    seconds: Floats,
    rows: Ints,
    stats: Records,
    ng: Floats,
    checks: Records,
    memory: Records,
    trusted: Floats,
    failures: Records,
) -> None:
    """Fill `trusted`, blocks × signals, with the means that can be, and NaN elsewhere; and note the `failures`.

    `seconds`, `rows` and `stats` are as in `Blocks`, and `ng` is blocks × engines, in %. `checks`, `memory` and
    `failures` have a record for each signal. `memory` is moved on, and `failures` is given as zeros.

    A sensor that has begun to behave shows no failure, though it is not yet trusted.
    """
    for block in range(len(stats)):
        now, fastest = seconds[block], 0.0
        for speed in ng[block]:
            fastest = speed if speed > fastest else fastest
        frozen = _is_frozen(stats[block], fastest, checks, memory)
        for index in range(len(checks)):
            check, past, own = checks[index], memory[index], stats[block, index]
            witness, witness_spread, witness_failed = np.nan, 0.0, False
            if check.witness >= 0:
                witness, witness_spread = stats[block, check.witness].mean, stats[block, check.witness].spread
                witness_failed = memory[check.witness].fault > 0
            speed = ng[block, check.engine] if check.engine >= 0 else fastest
            contradicted = check.is_speed and not witness_failed and _tachometer_is_contradicted(check, speed, witness)
            suspect = frozen
            if not frozen and (contradicted or _is_judged(past, check, own, speed, witness, witness_failed)):
                lost = _lost(past, own, rows[block], now, contradicted)
                still = _still(past, check, own, witness)
                suspect = _wild(past, check, own, witness_spread) or still or contradicted
                _judge(past, check, still, contradicted or own.impossible > 0, suspect or lost, own.count > 0, now)
            else:
                past.last_s, past.still = now, 0.0
            past.dropouts += own.impossible
            trusted[block, index] = np.nan if suspect or past.fault else own.mean
            if past.fault and past.good_blocks == 0:
                _note(failures[index], past, index, block, now)


@piece
def _note(failure: Any, past: Any, signal: int, block: int, seconds: float) -> None:
    if not failure.mode:
        failure.signal, failure.mode, failure.first_block = signal, past.fault, block
        failure.since_s = past.suspect_s if past.suspect_s < seconds else seconds
    failure.last_block = block


@piece
def _is_frozen(stats: Records, fastest: float, checks: Records, memory: Records) -> bool:
    """Whether all the engines' sensors stand still in a block, though they are usually too lively for that, or
    though none has moved since the flight began.

    The reader leaves such rows out, but it can't know them where a log begins with them. `stats` is the block's.
    """
    chance, still, has_moved = 1.0, 0, False
    for index in range(len(checks)):
        check, own, past = checks[index], stats[index], memory[index]
        if check.engine >= 0 and fastest >= check.min_ng and own.count:
            if own.spread >= 0 or (own.count == 1 and own.mean != past.last):
                return False
            still += 1
            chance *= max(1 - past.lively, 0.02)  # so that one sensor alone never decides
            # `recent` follows `last` slowly, so the two are equal only while it has never changed.
            has_moved |= not (np.isnan(past.last) or past.recent == past.last == own.mean)
    return chance < FROZEN_CHANCE or (still > 1 and not has_moved)


@piece
def _is_judged(past: Any, check: Any, own: Any, speed: float, witness: float, witness_failed: bool) -> bool:
    """Whether the sensor's engine is known to run. While its `speed` is not known, only its tachometer is judged."""
    if check.is_speed and np.isnan(speed):  # some recorders write nothing for an engine that stands
        return bool(own.impossible > 0 or past.last >= check.power_ng or witness > check.witness_working)
    tachometer_failed = witness_failed and check.engine >= 0 and not check.is_speed
    return bool(speed >= check.min_ng and not tachometer_failed)


@piece
def _tachometer_is_contradicted(check: Any, speed: float, witness: float) -> bool:
    """Whether a tachometer says that its engine stands or idles, while the engine plainly works."""
    stands = speed < TURNING_NG and witness > check.witness_working
    return bool(stands or (speed < check.power_ng and witness > 2 * check.witness_working))


@piece
def _lost(past: Any, own: Any, rows: int, seconds: float, contradicted: bool) -> bool:
    """Whether samples are missing, at the rate at which this signal is recorded.

    `past.share` is the usual share of rows that hold a sample. `past.lost` averages 1 − share / usual over 30 blocks.
    """
    silent_s = seconds - past.last_s
    if own.count:
        share = own.count / rows
        lost = 1 - share / past.share if past.share * rows >= 4 and share < 0.75 * past.share else 0.0
        if lost == 0:
            past.share += (share - past.share) * (0.1 if past.share else 1.0)
        if not np.isnan(past.last):
            past.gap_s = silent_s if np.isnan(past.gap_s) else past.gap_s + 0.05 * (silent_s - past.gap_s)
        past.last_s = seconds
    else:
        patience_s = 30 * BLOCK_S if np.isnan(past.gap_s) else 2.5 * past.gap_s
        lost = 1.0 if past.share * rows >= 4 or (past.blocks and silent_s > patience_s) else 0.0
    if own.impossible or contradicted:
        lost = 1.0 if contradicted else max(lost, own.impossible / (own.impossible + own.count))
    past.lost += (lost - past.lost) / 30
    return bool(lost > 0)


@piece
def _still(past: Any, check: Any, own: Any, witness: float) -> bool:
    """Whether the sensor stands still when it should not."""
    if not own.count:
        return False
    unchanged = own.spread < 0 and own.mean == past.last
    past.last = own.mean
    if not unchanged:
        past.still, past.witness_low, past.witness_high = 0.0, witness, witness
        past.jumped = abs(own.mean - past.recent) > JUMP_SCATTERS * check.scatter * abs(past.recent + check.zero)
        past.recent = own.mean if np.isnan(past.recent) else past.recent + 0.3 * (own.mean - past.recent)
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


@piece
def _wild(past: Any, check: Any, own: Any, witness_spread: float) -> bool:
    """Whether the sensor swings far more than it usually does, and than its witness's motion explains.

        wild = spread > max(ERRATIC_RATIO · usual spread, 2 · scatter, 2.5 · resolution) + explained

    All are in the channel's unit. `past.erratic` averages `wild` over 12 blocks.
    """
    if not own.count:
        return False
    spread, size = max(own.spread, 0.0), abs(own.mean + check.zero)
    for change in (spread, np.float64(abs(own.rise))):
        past.step = change if change > 0 and not change >= past.step else past.step  # the recorder's resolution
    scatter = check.scatter * max(size, 0.5 * past.peak)
    # Until a sensor has shown what is usual for it, a generous figure for its kind stands in.
    usual = past.spread + 2 * scatter * 5 / (past.blocks + 5)
    explained = check.sympathy * scatter * (witness_spread if witness_spread > 0 else 0.0)
    if check.is_speed:  # a real move is one-way
        explained = max(explained, abs(own.rise) if witness_spread > 0 else 2 * abs(own.rise))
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


@piece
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
