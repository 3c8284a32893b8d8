"""An engine's regime in each block, from its gas generator speed alone."""

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import piece
from turbotrend.core.regime import Regime

TURNING_NG = 10.0  # %; windmilling and a tachometer's offset stay below this, and no engine lights there
STEADY_NG = 1.5  # %; the most that a steady engine's speed moves in a block
SETTLING = 0.5  # the share of a speed change that still disturbs the next block
LAST_NG, ACTIVITY, LAST_REGIME = range(3)  # places in an engine's memory


def regime_memory(engines: int) -> Floats:
    """Room for what `find_regimes` carries from block to block."""
    return np.zeros((engines, LAST_REGIME + 1))


@piece
def begin_regimes(memory: Floats) -> None:
    """Clear the `memory`, at a flight's start."""
    for past in memory:
        past[LAST_NG], past[ACTIVITY], past[LAST_REGIME] = np.nan, 0.0, Regime.UNKNOWN.value


@piece
def find_regimes(ng: Floats, spread: Floats, running_ng: float, power_ng: float, memory: Floats) -> tuple[Ints, Floats]:
    """Regimes and activity, each blocks × engines, as `ng` and its `spread` within the block are. All speeds are in %.

        activity[k] = max(|ng[k] − ng[k−1]|, spread[k], SETTLING · activity[k−1])

    `memory` is engines × (LAST_NG … LAST_REGIME), and is moved on.
    """
    regimes = np.empty(ng.shape, np.int64)
    activity = np.empty(ng.shape)
    for block in range(len(ng)):
        for engine in range(ng.shape[1]):
            speed, past = ng[block, engine], memory[engine]
            change = 0.0 if np.isnan(speed - past[LAST_NG]) else speed - past[LAST_NG]
            moved = 0.0 if np.isnan(speed) else max(abs(change), spread[block, engine])
            past[ACTIVITY] = max(moved, SETTLING * past[ACTIVITY])
            starting = past[LAST_REGIME] == Regime.OFF.value or past[LAST_REGIME] == Regime.START.value
            if np.isnan(speed):
                regime = Regime.UNKNOWN.value
            elif speed >= power_ng:
                regime = Regime.STEADY.value if past[ACTIVITY] <= STEADY_NG else Regime.TRANSIENT.value
            elif speed >= running_ng:
                regime = Regime.START.value if starting and change > STEADY_NG else Regime.IDLE.value
            else:
                regime = Regime.START.value if starting and speed >= TURNING_NG and change > 0 else Regime.OFF.value
            past[LAST_NG], past[LAST_REGIME] = speed, regime
            regimes[block, engine], activity[block, engine] = regime, past[ACTIVITY]
    return regimes, activity
