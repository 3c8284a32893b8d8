"""After a gap in a log, nobody knows what the engine did, and so how warm its metal and its oil are."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Bools, Floats

SHORTEST_GAP_S = 60.0
GAP_RATIO = 3.0  # to the time between the blocks before it: a slow recorder's silences are no gaps
LONGEST_SETTLING_S = 300.0  # the oil takes about so long to forget
WARM_UP_S = 900.0  # from a flight's start; the maps follow the oil through it only if they see how it began
EARLY_S = 400.0  # a gap that begins sooner than this has hidden that


@dataclass
class Gaps:
    """Of one flight."""

    first_s: float = np.nan  # of the first block
    last_s: float = np.nan  # of the last block
    last_step_s: float = np.nan  # from the one before
    settled_s: float = -np.inf
    missed_start_s: float = np.inf  # the end of an early gap

    def unsettled(self, seconds: Floats) -> Bools:
        """Which of the next blocks follow a gap so closely that the baseline's dynamics can't be trusted in them."""
        steps = np.diff(seconds, prepend=self.last_s)
        is_gap = (steps > SHORTEST_GAP_S) & (steps > GAP_RATIO * np.append(self.last_step_s, steps[:-1]))
        ends = np.where(is_gap, seconds + np.minimum(steps, LONGEST_SETTLING_S), self.settled_s)
        settled = np.maximum.accumulate(ends)
        self.first_s = float(np.fmin(self.first_s, seconds[0]))
        early = seconds[is_gap & (seconds - steps < self.first_s + EARLY_S)]
        self.missed_start_s = float(early.min(initial=self.missed_start_s))
        self.last_s, self.last_step_s, self.settled_s = float(seconds[-1]), float(steps[-1]), float(settled[-1])
        return seconds < settled

    def warming_up(self, seconds: Floats) -> Bools:
        """Which of the blocks last given are of the oil's warm-up."""
        return seconds < self.first_s + WARM_UP_S
