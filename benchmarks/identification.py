"""`identify` and `predict` with default options on two real plants, for five seeds.

python benchmarks/identification.py [SHARED]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from real_plants import cascaded_tanks, micro_turbine

from turbotrend.api.identify import identify
from turbotrend.api.predict import predict


def measured(plant, **options):
    """The test RMSE, the CPU seconds that training took, and the result."""
    start = time.process_time()
    result = identify(plant.train, "u", "y", **options)
    seconds = time.process_time() - start
    return plant.rmse([predict(result.model, table, plant.warmup).table["y"] for table in plant.test]), seconds, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    shared = parser.parse_args().shared
    print("| Plant | Median RMSE | Worst | Lag neurons chosen | CPU time in all |\n|---|---|---|---|---|")
    for plant in (cascaded_tanks(shared), micro_turbine(shared)):
        errors, seconds, results = zip(*(measured(plant, seed=seed) for seed in range(5)), strict=True)
        sizes = ", ".join(str(result.neurons) for result in results)
        cells = f"{np.median(errors):.3g} {plant.unit} | {max(errors):.3g} {plant.unit} | {sizes}"
        print(f"| {plant.name} | {cells} | {min(seconds):.1f}–{max(seconds):.1f} s |", flush=True)
