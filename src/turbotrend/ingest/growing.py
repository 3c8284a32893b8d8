"""A column that is gathered batch by batch, without ever being held twice."""

import numpy as np

from turbotrend.core.arrays import Floats


class Growing:
    def __init__(self) -> None:
        self.values: Floats = np.empty(0)

    def add(self, batch: Floats) -> None:
        held = len(self.values)
        if not held:
            self.values = np.array(batch, dtype=np.float64)
            return
        # The system grows a large block by mapping more pages to it, so this copies nothing.
        self.values.resize(held + len(batch), refcheck=False)
        self.values[held:] = batch
