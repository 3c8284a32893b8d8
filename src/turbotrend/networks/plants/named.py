"""An identified plant with the names of its columns, and the file that holds it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.networks.plants.model import PlantModel

FORMAT, VERSION = "turbotrend plant model", 1
LARGEST_FILE = 20_000_000  # bytes. The largest committee takes 3 MB


@dataclass(frozen=True)
class NamedModel:
    """A plant's model, with the names of its columns."""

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
            return [f"the model is unstable: it diverges, doubling every {math.log(2) / math.log(growth):,.0f} rows"]
        return ["the model never settles: like an integrator, it can diverge under a steady input"]

    def save(self, path: Path) -> None:
        names = {"inputs": self.inputs, "outputs": self.outputs, "input_ranges": self.input_ranges.tolist()}
        saved = {"format": FORMAT, "version": VERSION, **names, "stable": self.stable, "plant": self.plant.to_json()}
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, json.dumps(saved, allow_nan=False).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise ValueError("it is too large")
            saved = json.loads(path.read_bytes())
            if saved["format"] != FORMAT:
                raise ValueError("it holds something else")
            if saved["version"] != VERSION:
                raise ValueError(f"its version is {saved['version']}, and this turbotrend reads {VERSION}")
            plant = PlantModel.from_json(saved["plant"])
            inputs, outputs = ([str(name) for name in saved[side]] for side in ("inputs", "outputs"))
            if (len(inputs), len(set(outputs))) != (plant.topology.inputs, plant.topology.outputs):
                raise ValueError("its names do not match its network")
            ranges = np.array(saved["input_ranges"], dtype=np.float64).reshape(2, len(inputs))
            return cls(inputs, outputs, plant, ranges, bool(saved["stable"]))
        except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
            cause = error if type(error) is ValueError else "it is damaged, or another kind of file"
            raise InputError(f"{path} is not a model that `turbotrend identify` saved: {cause}") from error


def check_destination(path: Path) -> None:
    """A model may replace a model. It must not replace a recording that was named by a slip."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to save the model in")
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(200)
        if head and FORMAT.encode() not in head:
            raise InputError(f"{path} exists and is not a model, so it was left alone: save under another name")
