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


CLEAR_BLOCKS = 30  # good ones in a row, after which a failed sensor is trusted again
SETTLED_BLOCKS = 6  # the same, for one that was only suspect
USUAL_BLOCKS = 2000  # what is usual for a sensor is a mean over the last so many

# Dropping out
LOST_SHARE, LOST_BLOCKS = 0.2, 30  # a fault, once this share of the samples is missing over about so many blocks
FEWEST_SAMPLES = 4  # in a usual block, for missing ones to be counted
FULL_BLOCK = 0.75  # a block with this share of its usual samples has lost none
SILENT_GAPS = 2.5  # a slower sensor is lost after so many of its usual gaps ...
SILENT_S = 300.0  # ... or after this long, until that gap is known
SHARE_SMOOTHING, GAP_SMOOTHING = 0.1, 0.05  # the weight of the newest block in the usual share and the usual gap

# Stuck
SUSPECT_BLOCKS = 2  # without a change, after which a sensor may be suspect
STUCK_BLOCKS, LONG_STUCK_BLOCKS = 12, 90  # and after which it is stuck: with other proof, and without
ALWAYS_CHANGING, MOSTLY_CHANGING = 0.98, 0.5  # the share of its blocks in which a sensor usually changes
JUMP_SCATTERS = 5.0  # a change by so many from the recent level is a jump
LEVEL_SMOOTHING = 0.3  # the weight of the newest block in that level
FROZEN_CHANCE = 1e-3  # that working sensors all stand still for a block: below this, the recorder has frozen
LEAST_STILL_CHANCE = 0.02  # that one sensor does, so that no single one decides

# Erratic
ERRATIC_SHARE, ERRATIC_BLOCKS = 0.4, 12  # a fault, once it swings in this share of about so many blocks
ERRATIC_RATIO = 4.0  # of a block's spread to the usual one, beyond what the engine's own motion explains
SWING_SCATTERS, SWING_STEPS = 2.0, 2.5  # a swing is also more than so many scatters, and steps of the recorder
PEAK_SHARE = 0.5  # a scatter is a share of the value, but of no less than this share of the sensor's peak
PRIOR_BLOCKS = 5  # what the figure for its kind is worth, against the sensor's own blocks

MEMORY = np.dtype(
    [
        # What is usual for a sensor, kept from flight to flight:
        ("blocks", "f8"),  # how many it has been learned from
        ("spread", "f8"),
        ("lively", "f8"),  # the share of its blocks in which the sensor changes
        ("peak", "f8"),
        ("dropouts", "f8"),  # impossible samples
        ("fault", "f8"),  # the FailureMode that has been declared
        ("good_blocks", "f8"),  # in a row
        ("last_s", "f8"),  # when it last gave a sample, or was not expected to
        # What starts each flight at zero:
        ("share", "f8"),  # of the rows that hold a sample
        ("lost", "f8"),  # the recent share of its samples that are missing
        ("erratic", "f8"),  # the recent share of its blocks in which it swings
        ("still", "f8"),  # blocks in a row without a change
        ("jumped", "f8"),  # 1 if its last change was a jump
        # And what starts it unknown:
        ("last", "f8"),  # its mean in the last block
        ("recent", "f8"),  # its level of late, smoothed
        ("step", "f8"),  # the least change seen
        ("gap_s", "f8"),  # between its samples
        ("witness_low", "f8"),  # the range of its witness while it has stood still
        ("witness_high", "f8"),
        ("suspect_s", "f8"),  # since when it has been suspect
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
    """Fill `trusted`, blocks × signals, with the means that can be trusted and else NaN; and note the `failures`.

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
            check, past, samples = checks[index], memory[index], stats[block, index]
            witness, witness_spread, witness_failed = np.nan, 0.0, False
            if check.witness >= 0:
                witness, witness_spread = stats[block, check.witness].mean, stats[block, check.witness].spread
                witness_failed = memory[check.witness].fault > 0
            speed = ng[block, check.engine] if check.engine >= 0 else fastest
            contradicted = check.is_speed and not witness_failed and _tachometer_is_contradicted(check, speed, witness)
            suspect = frozen
            if not frozen and (contradicted or _is_judged(past, check, samples, speed, witness, witness_failed)):
                lost = _has_lost_samples(past, samples, rows[block], now, contradicted)
                still = _stands_still(past, check, samples, witness)
                suspect = _swings(past, check, samples, witness_spread) or still or contradicted
                impossible = contradicted or samples.impossible > 0
                _declare_or_clear(past, check, still, impossible, suspect or lost, samples.count > 0, now)
            else:
                past.last_s, past.still = now, 0.0
            past.dropouts += samples.impossible
            trusted[block, index] = np.nan if suspect or past.fault else samples.mean
            if past.fault and past.good_blocks == 0:
                _note_failure(failures[index], past, index, block, now)


@piece
def _note_failure(failure: Any, past: Any, signal: int, block: int, seconds: float) -> None:
    if not failure.mode:
        failure.signal, failure.mode, failure.first_block = signal, past.fault, block
        failure.since_s = past.suspect_s if past.suspect_s < seconds else seconds
    failure.last_block = block


@piece
def _is_frozen(stats: Records, fastest: float, checks: Records, memory: Records) -> bool:
    """Whether all the engines' sensors stand still in a block, though that is too unlikely, or none has yet moved.

    The reader leaves such rows out, but it can't know them where a log begins with them. `stats` is the block's.
    """
    chance, still, has_moved = 1.0, 0, False
    for index in range(len(checks)):
        check, samples, past = checks[index], stats[index], memory[index]
        if check.engine >= 0 and fastest >= check.min_ng and samples.count:
            if samples.spread >= 0 or (samples.count == 1 and samples.mean != past.last):
                return False
            still += 1
            chance *= max(1 - past.lively, LEAST_STILL_CHANCE)
            # `recent` follows `last` slowly, so the two are equal only while it has never changed.
            has_moved |= not (np.isnan(past.last) or past.recent == past.last == samples.mean)
    return chance < FROZEN_CHANCE or (still > 1 and not has_moved)


@piece
def _is_judged(past: Any, check: Any, samples: Any, speed: float, witness: float, witness_failed: bool) -> bool:
    """Whether the sensor's engine is known to run. While its `speed` is not known, only its tachometer is judged."""
    if check.is_speed and np.isnan(speed):  # some recorders write nothing for an engine that stands
        return bool(samples.impossible > 0 or past.last >= check.power_ng or witness > check.witness_working)
    tachometer_failed = witness_failed and check.engine >= 0 and not check.is_speed
    return bool(speed >= check.min_ng and not tachometer_failed)


@piece
def _tachometer_is_contradicted(check: Any, speed: float, witness: float) -> bool:
    """Whether a tachometer says that its engine stands or idles, while the engine plainly works."""
    stands = speed < TURNING_NG and witness > check.witness_working
    return bool(stands or (speed < check.power_ng and witness > 2 * check.witness_working))


@piece
def _has_lost_samples(past: Any, samples: Any, rows: int, seconds: float, contradicted: bool) -> bool:
    """Whether samples are missing, at the rate at which this signal is recorded.

    `past.share` is the usual share of rows that hold a sample. `past.lost` averages 1 − share / usual over LOST_BLOCKS.
    """
    silent_s = seconds - past.last_s
    is_countable = past.share * rows >= FEWEST_SAMPLES
    if samples.count:
        share = samples.count / rows
        lost = 1 - share / past.share if is_countable and share < FULL_BLOCK * past.share else 0.0
        if lost == 0:
            past.share += (share - past.share) * (SHARE_SMOOTHING if past.share else 1.0)
        if not np.isnan(past.last):
            past.gap_s = silent_s if np.isnan(past.gap_s) else past.gap_s + GAP_SMOOTHING * (silent_s - past.gap_s)
        past.last_s = seconds
    else:
        patience_s = SILENT_S if np.isnan(past.gap_s) else SILENT_GAPS * past.gap_s
        lost = 1.0 if is_countable or (past.blocks and silent_s > patience_s) else 0.0
    if samples.impossible or contradicted:
        lost = 1.0 if contradicted else max(lost, samples.impossible / (samples.impossible + samples.count))
    past.lost += (lost - past.lost) / LOST_BLOCKS
    return bool(lost > 0)


@piece
def _stands_still(past: Any, check: Any, samples: Any, witness: float) -> bool:
    """Whether the sensor stands still when it should not."""
    if not samples.count:
        return False
    unchanged = samples.spread < 0 and samples.mean == past.last
    past.last = samples.mean
    if not unchanged:
        past.still, past.witness_low, past.witness_high = 0.0, witness, witness
        jump = JUMP_SCATTERS * check.scatter * abs(past.recent + check.zero)
        past.jumped = abs(samples.mean - past.recent) > jump
        smoothed = past.recent + LEVEL_SMOOTHING * (samples.mean - past.recent)
        past.recent = samples.mean if np.isnan(past.recent) else smoothed
    else:
        past.still += 1
        past.witness_low = witness if not witness >= past.witness_low else past.witness_low
        past.witness_high = witness if not witness <= past.witness_high else past.witness_high
    always_changes = past.lively > ALWAYS_CHANGING and past.blocks > CLEAR_BLOCKS
    suspect = past.still >= SUSPECT_BLOCKS and (always_changes or _should_have_moved(past, check, MOSTLY_CHANGING))
    if not suspect and not past.fault:
        past.lively += ((0.0 if unchanged else 1.0) - past.lively) / min(past.blocks + 1, USUAL_BLOCKS)
    # Oil pressure that falls to nothing stands still too. What may really do that is left for the detector to see.
    return bool(suspect and (check.follows or not past.jumped))


@piece
def _should_have_moved(past: Any, check: Any, changing: float) -> bool:
    """Whether a still sensor's witness has moved far, and it must follow that, or usually changes this often."""
    witness_has_moved = past.witness_high - past.witness_low > check.witness_travel
    return bool(witness_has_moved and (check.follows or past.lively > changing))


@piece
def _swings(past: Any, check: Any, samples: Any, witness_spread: float) -> bool:
    """Whether the sensor swings far more than it usually does, and than its witness's motion explains.

        swings = spread > max(ERRATIC_RATIO · usual spread, SWING_SCATTERS · scatter, SWING_STEPS · step) + explained

    All are in the channel's unit. `past.erratic` averages `swings` over ERRATIC_BLOCKS.
    """
    if not samples.count:
        return False
    spread, size = max(samples.spread, 0.0), abs(samples.mean + check.zero)
    for change in (spread, np.float64(abs(samples.rise))):
        past.step = change if change > 0 and not change >= past.step else past.step  # the recorder's resolution
    scatter = check.scatter * max(size, PEAK_SHARE * past.peak)
    # Until a sensor has shown what is usual for it, a generous figure for its kind stands in.
    usual = past.spread + SWING_SCATTERS * scatter * PRIOR_BLOCKS / (past.blocks + PRIOR_BLOCKS)
    explained = check.sympathy * scatter * (witness_spread if witness_spread > 0 else 0.0)
    if check.is_speed:  # a real move is one-way
        explained = max(explained, abs(samples.rise) if witness_spread > 0 else 2 * abs(samples.rise))
    # Outside the gas path no such figure can be trusted, so whatever a sensor shows at first is usual for it.
    is_new = not check.follows and past.blocks < CLEAR_BLOCKS
    allowed = max(ERRATIC_RATIO * usual, SWING_SCATTERS * scatter, SWING_STEPS * past.step) + explained
    swings = not is_new and spread > allowed
    past.erratic += ((1.0 if swings else 0.0) - past.erratic) / ERRATIC_BLOCKS
    if not swings and not past.fault:
        past.blocks += 1
        past.peak = max(past.peak, size) if past.blocks < USUAL_BLOCKS else past.peak
        calm = spread if is_new and not explained > scatter else min(spread, 2 * past.spread + scatter)
        past.spread += (calm - past.spread) / min(past.blocks, USUAL_BLOCKS)
    return bool(swings)


@piece
def _declare_or_clear(
    past: Any, check: Any, still: bool, impossible: bool, suspect: bool, has_samples: bool, seconds: float
) -> None:
    """Declare a fault that has lasted, and clear one that has gone."""
    past.good_blocks = 0.0 if suspect else past.good_blocks + has_samples
    if suspect and np.isnan(past.suspect_s):
        past.suspect_s = min(seconds - past.still * BLOCK_S, past.last_s)
    elif past.good_blocks >= (CLEAR_BLOCKS if past.fault else SETTLED_BLOCKS):
        past.fault, past.suspect_s = FailureMode.NONE.value, np.nan
    if past.fault or not suspect:
        return
    # A fine steady cruise can hold a coarse sensor still for minutes, so stillness alone is no proof.
    proven = past.jumped or _should_have_moved(past, check, ALWAYS_CHANGING)
    if past.lost > LOST_SHARE:
        past.fault = FailureMode.IMPOSSIBLE.value if impossible else FailureMode.DROPPING_OUT.value
    elif still and past.still >= (STUCK_BLOCKS if proven else LONG_STUCK_BLOCKS):
        past.fault = FailureMode.STUCK.value
    elif past.erratic > ERRATIC_SHARE:
        past.fault = FailureMode.ERRATIC.value
