"""The two public identification benchmarks, as tables with an input `u` and an output `y`."""

from typing import NamedTuple

import numpy as np
import polars as pl


class Plant(NamedTuple):
    name: str
    unit: str
    train: list[pl.DataFrame]
    test: list[pl.DataFrame]
    warmup: int  # rows of a test recording that may be seen, and are not scored

    def rmse(self, predictions):
        """Over the scored rows of all test recordings together."""
        errors = [
            (np.ravel(run) - t["y"].to_numpy())[self.warmup :] for run, t in zip(predictions, self.test, strict=True)
        ]
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def cascaded_tanks(shared):
    """Schoukens and Noël's two water tanks: pump voltage to the lower tank's level."""
    table = pl.read_csv(shared / "data/cascaded_tanks/dataBenchmark.csv").drop_nulls("uEst")
    return Plant("Cascaded tanks", "V", [table.select(u="uEst", y="yEst")], [table.select(u="uVal", y="yVal")], 50)


def micro_turbine(shared):
    """A 3 kW gas turbine from the UCI repository: control voltage to power, in means of 10 rows."""

    def means(path):
        rows = pl.read_csv(path, infer_schema_length=None).select("input_voltage", "el_power").to_numpy()
        return pl.DataFrame(rows[: len(rows) // 10 * 10].reshape(-1, 10, 2).mean(axis=1), schema=["u", "y"])

    folder = shared / "data/micro_turbine"
    train, test = ([means(path) for path in sorted((folder / part).glob("*.csv"))] for part in ("train", "test"))
    return Plant("Micro turbine", "W", train, test, 10)
