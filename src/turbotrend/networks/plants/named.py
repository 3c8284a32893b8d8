"""An identified plant with the names of its columns."""

import math
from dataclasses import dataclass

from turbotrend.core.arrays import Floats
from turbotrend.networks.plants.model import PlantModel


@dataclass(frozen=True)
class NamedModel:
    inputs: list[str]
    outputs: list[str]
    plant: PlantModel
    input_ranges: Floats  # the least and the greatest in training: 2 × inputs
    stable: bool

    def instability(self) -> list[str]:
        """The warning that an unstable model always comes with."""
        if self.stable:
            return []
        growth = self.plant.members[0].network.growth()
        if self.plant.topology.tanhs:
            return ["the model is unstable: it diverges under long steps of its inputs"]
        if growth > 1 + 1e-9:
            return [f"the model is unstable: it diverges, {doubling(growth)}"]
        return ["the model never settles: like an integrator, it can diverge under a steady input"]


def doubling(growth: float) -> str:
    """How fast something grows, in words, from the factor by which it does in a row."""
    return f"doubling every {math.log(2) / math.log(growth):,.0f} rows"
