"""Run an identified model on new inputs."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.api.tables import TableInput, read_steps, table_name
from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.results import PlottedResult
from turbotrend.ingest.sources.frames import as_table, described, is_path
from turbotrend.networks.plants.named import NamedModel
from turbotrend.networks.plants.recordings import interpolated
from turbotrend.networks.plants.saving import load_model

OVERSHOOT = 0.1  # of an input's range in training: how far beyond it a nonlinear model goes without a warning


@dataclass(frozen=True)
class Prediction(PlottedResult):
    table: pl.DataFrame  # the outputs under their own names, a row for each row, in the table's order
    warnings: list[str]
    dates: pl.Series | None = field(default=None, repr=False, compare=False)  # of those rows, if the table has them


@checked
def predict(model: NamedModel | Path | str, table: TableInput, warmup: int = 0, *, signals: bool = False) -> Prediction:
    """The outputs of a free run on the table's inputs.

    Args:
        model: The `model` of what `identify` gives, or the file that it saved.
        table: A path, a frame, a series or an array, with one row a step and in the units that the model learned from.
            Columns that have no names are taken for the model's inputs, in order, and then for its outputs.
        warmup: Measured outputs are read from this many first rows only, to set the state. With none the run starts at
            rest, as if input and output had been zero.
        signals: Add the virtual signals as further columns.

    Returns:
        A `Prediction`: a `table` of the outputs with a row for each row, and any `warnings`. Its `to_pandas()` and
        `to_polars()` have the rows' dates too.

    Example:
        >>> import numpy as np, polars as pl, scipy.signal, turbotrend
        >>> fuel = np.repeat([0.0, 1.0, 0.4, 1.5, 0.8], 20)
        >>> run = pl.DataFrame({"fuel": fuel, "speed": scipy.signal.lfilter([0.3], [1, -0.9], fuel)})
        >>> model = turbotrend.identify(run, "fuel", "speed", neurons=1).model
        >>> turbotrend.predict(model, np.ones(3)).table["speed"].round(3).to_list()
        [0.3, 0.57, 0.813]

    Method:
        See `identify`.
    """
    if not (isinstance(model, NamedModel) or is_path(model)):
        raise InputError(f"`model` must be the `model` of what `identify` gives, or its file, not {described(model)}")
    named = model if isinstance(model, NamedModel) else load_model(Path(model))
    if warmup < 0:
        raise InputError("the warm-up can't be fewer than 0 rows")
    steps = read_steps(as_table(table, named.inputs + named.outputs))
    columns = steps.numbers(named.inputs + (named.outputs if warmup else []))
    given, measured = columns[:, : len(named.inputs)], columns[:warmup, len(named.inputs) :] if warmup else None
    if measured is not None and np.isnan(measured).all():
        raise InputError(f"{table_name(table)}: its first {warmup} rows hold no measured output to warm up on")
    inputs = interpolated(given)
    outputs = named.plant.predict(inputs, measured)
    if not (finite := np.isfinite(outputs).all(axis=1)).all():
        raise InputError(
            f"the model is unstable, and on these inputs it diverges past all bounds at row {finite.argmin()}"
        )
    result = dict(zip(named.outputs, outputs.T, strict=True))
    if signals:
        topology, run = named.plant.topology, named.plant.signals(inputs, measured)
        for neuron in topology.neurons("lag", "tanh"):
            result[f"{' and '.join(named.outputs)}: {topology.label(neuron)}"] = run[:, neuron]
    rows, dates = pl.DataFrame(result), steps.dates
    if steps.was_newest_first:
        rows, dates = rows.reverse(), None if dates is None else dates.reverse()
    return Prediction(rows, steps.notes + named.instability() + _warnings(named, given, warmup), dates)


def _warnings(model: NamedModel, inputs: Floats, warmup: int) -> list[str]:
    warnings = []
    if missing := int(np.isnan(inputs).any(axis=1).sum()):
        warnings.append(f"an input is missing in {missing:,} of {len(inputs):,} rows, and was interpolated there")
    if not model.plant.topology.tanhs:
        return warnings
    low, high = model.input_ranges
    least, most = low - OVERSHOOT * (high - low), high + OVERSHOOT * (high - low)
    for column in np.flatnonzero(((inputs < least) | (inputs > most)).any(axis=0)):
        trained = f"{low[column]:.4g} to {high[column]:.4g}"
        warnings.append(
            f"{model.inputs[column]!r} goes well outside {trained}, where the model was trained: don't trust it there"
        )
    if not warmup and ((least > 0) | (most < 0)).any():
        warnings.append(
            "the run starts from zero inputs, which the model never saw: a warm-up would set its state better"
        )
    return warnings
