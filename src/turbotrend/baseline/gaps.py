"""After a gap in a log, nobody knows what the engine did, and so how warm its metal and its oil are."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Bools, Floats

SHORTEST_GAP_S = 60.0
GAP_RATIO = 3.0  # to the time between the blocks before it: a slow recorder's silences are no gaps
LONGEST_SETTLING_S = 300.0  # the oil takes about so long to forget


@dataclass
class Gaps:
    """Of one flight."""

    last_s: float = np.nan  # of the last block
    last_step_s: float = np.nan  # from the one before
    settled_s: float = -np.inf

    def unsettled(self, seconds: Floats) -> Bools:
        """Which of the next blocks follow a gap so closely that the baseline's dynamics can't be trusted in them."""
        steps = np.diff(seconds, prepend=self.last_s)
        is_gap = (steps > SHORTEST_GAP_S) & (steps > GAP_RATIO * np.append(self.last_step_s, steps[:-1]))
        ends = np.where(is_gap, seconds + np.minimum(steps, LONGEST_SETTLING_S), self.settled_s)
        settled = np.maximum.accumulate(ends)
        self.last_s, self.last_step_s, self.settled_s = float(seconds[-1]), float(steps[-1]), float(settled[-1])
        return seconds < settled
