"""The 2021 paper's plants, and others like them, through `identify` and `predict`. `turbotrend reproduce` has the rest.

    python benchmarks/paper_2021.py

Errors are the largest in a free run on inputs that were not trained on, as a share of the output's peak.
"""

import numpy as np
import polars as pl

from turbotrend.api.identify import identify
from turbotrend.api.predict import predict
from turbotrend.networks.plants.paper import PLANTS, loop, pump_regulator, three_lags, training_inputs, unseen_input
from turbotrend.papers.experiments import Figures


def commands():
    def error(plant, inputs):
        model = identify([pl.DataFrame({"u": u, "y": plant(u)}) for u in inputs], "u", "y").model
        u = unseen_input()
        return float(
            np.abs(predict(model, pl.DataFrame({"u": u})).table["y"].to_numpy() - plant(u)).max()
            / np.abs(plant(u)).max()
        )

    def others(plant, low, high):
        draws = np.exp(np.random.default_rng(0).uniform(np.log(low), np.log(high), (30, len(low))))
        return [lambda u, constants=constants: plant(u, *constants) for constants in draws]

    kinds = {name: [plant] for name, plant in PLANTS.items()} | {
        "30 like 20: T 2–60 s, gain 0.1–20": others(three_lags, [2, 0.1], [60, 20]),
        "30 like 21: Ti 2–200 s, T 2–50 s": others(loop, [2, 2], [200, 50]),
        "30 like 22: T_K, T_D 0.05–2 s, k 0.01–100": others(pump_regulator, [0.05, 0.05, 0.01], [2, 2, 100]),
    }
    trainings = (training_inputs(), training_inputs()[:1])
    rows = [
        [name, *(f"{max(error(p, inputs) for p in own):.0e}" for inputs in trainings)] for name, own in kinds.items()
    ]
    return Figures("With default options", ["Plants (worst)", "From a step and sines", "From a step"], rows)


if __name__ == "__main__":
    print(commands().markdown())
