"""Identify a plant from recordings of its inputs and outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from turbotrend.api.arguments import checked
from turbotrend.api.tables import TableInput, read_steps, table_name
from turbotrend.core.errors import InputError
from turbotrend.core.results import PlottedResult
from turbotrend.core.wording import counted, listed
from turbotrend.core.work import Progress, silent
from turbotrend.ingest.intake import FileOutcome, Outcome
from turbotrend.ingest.sources.frames import PathOrFrame, as_tables
from turbotrend.networks.plants.feedback import find_feedback
from turbotrend.networks.plants.linear import supported_lags
from turbotrend.networks.plants.named import NamedModel, doubling
from turbotrend.networks.plants.recordings import LONGEST_BRIDGE, SHORTEST, joined, segments
from turbotrend.networks.plants.saving import PLANT_FORMAT, save_model
from turbotrend.networks.plants.selection import MOST_RECORDINGS, Selection, select, select_by_evolution
from turbotrend.networks.problem import Recording

FEWEST_ROWS = 20
MOST_ROWS = 500_000
MOST_INPUTS, MOST_OUTPUTS = 16, 8
MOST_NEURONS = 24  # of each kind
PAPER_NEURONS = 4
POOR_FIT = 50.0  # %


@dataclass(frozen=True)
class OutputFit:
    """Errors in free run, in the output's own unit."""

    name: str
    rmse: float  # on the rows trained on
    validation_rmse: float | None  # on held-out rows. None for an exact fit, and for the evolutionary trainer
    fit_percent: float  # 100 × (1 − error / standard deviation), held out where there is such an error


@dataclass(frozen=True)
class Identification(PlottedResult):
    inputs: list[str]
    outputs: list[OutputFit]
    neurons: int  # lag neurons, which hold the state
    tanh_neurons: int  # 0 for a linear model
    members: int
    stable: bool
    warnings: list[str]
    files: list[FileOutcome]
    model: NamedModel = field(repr=False)
    selection: Selection = field(repr=False)  # the runs, and the sizes that were tried
    labels: dict[str, str] = field(repr=False)  # by column: its heading, with the unit if the table gives one

    @property
    def description(self) -> str:
        lags = counted(self.neurons, "lag neuron")
        if self.tanh_neurons:
            return f"The median of {self.members} networks, each with {lags} and {self.tanh_neurons} of tanh."
        return f"A linear network with {lags}."


@checked
def identify(
    recordings: TableInput | Sequence[TableInput],
    inputs: str | Sequence[str],
    outputs: str | Sequence[str],
    save: Path | str | None = None,
    *,
    neurons: int | None = None,
    tanh_neurons: int | None = None,
    seed: int = 0,
    trainer: Literal["levenberg", "evolutionary"] = "levenberg",
    progress: Progress = silent,
) -> Identification:
    """Train a matrix network that predicts the `outputs` columns from the `inputs` columns alone.

    Args:
        recordings: A path, a pandas or polars frame, or an array of rows × columns; or a list of them. Each is a
            separate recording, with one row a step.
        inputs: The columns that drive the plant. An array's columns go by their numbers, from 0.
        outputs: The columns to predict.
        save: A file to write the model to.
        neurons: How many lag neurons, which hold the state. By default validation chooses.
        tanh_neurons: How many nonlinear ones; 0 for a linear model. By default validation chooses.
        seed: Of the training's random starts.
        trainer: "evolutionary" is the 2021 paper's: slow, and for linear plants recorded from rest.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        An `Identification`: the `model` for `predict`, any `warnings`, and for each of the `outputs` its errors in free
        run, in its own unit.

    Example:
        >>> import numpy as np, polars as pl, scipy.signal, turbotrend
        >>> fuel = np.repeat([0.0, 1.0, 0.4, 1.5, 0.8], 20)
        >>> run = pl.DataFrame({"fuel": fuel, "speed": scipy.signal.lfilter([0.3], [1, -0.9], fuel)})
        >>> turbotrend.identify(run, "fuel", "speed").description
        'A linear network with 1 lag neuron.'

    Method:
        The matrix network of S. Vladov, Yu. Shmelov and R. Yakovliev, CMIS-2021, trained by Levenberg–Marquardt on
        exact sensitivities. See docs/methods/tables.md.
    """
    tables = as_tables(recordings)
    inputs, outputs = ([names] if isinstance(names, str) else list(names) for names in (inputs, outputs))
    _check_options(inputs, outputs, neurons, tanh_neurons, trainer)
    if save is not None:
        PLANT_FORMAT.check_replaceable(Path(save))
    usable, files, labels = _read(tables, inputs, outputs)
    if trainer == "evolutionary":
        neurons = neurons or PAPER_NEURONS
    _check_recordings(usable, inputs, outputs, neurons)
    if neurons and trainer == "evolutionary":
        selection = select_by_evolution(usable, neurons, seed)
    else:
        selection = select(usable, neurons, tanh_neurons, seed, progress)
    closed_loop = _closed_loop(usable, inputs, selection)
    seen = joined(selection.recordings).inputs
    ranges = np.array([seen.min(axis=0), seen.max(axis=0)])
    model = NamedModel(inputs, outputs, selection.model, ranges, selection.bounded)
    if save is not None:
        save_model(Path(save), model)
    fits, topology = _fits(selection, outputs), selection.model.topology
    notes = [f"{file.path}: {note}" for file in files for note in file.notes]
    warnings = [*notes, *model.instability(), *closed_loop, *_warnings(usable, inputs, fits)]
    return Identification(
        inputs=inputs,
        outputs=fits,
        neurons=topology.lags,
        tanh_neurons=topology.tanhs,
        members=len(selection.model.members),
        stable=selection.bounded,
        warnings=warnings,
        files=files,
        model=model,
        selection=selection,
        labels=labels,
    )


def _check_options(inputs: list[str], outputs: list[str], neurons: int | None, tanhs: int | None, trainer: str) -> None:
    if not (1 <= len(inputs) <= MOST_INPUTS and 1 <= len(outputs) <= MOST_OUTPUTS):
        raise InputError(f"name 1 to {MOST_INPUTS} input columns and 1 to {MOST_OUTPUTS} output columns")
    names = inputs + outputs
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the column {twice[0]!r} is named twice: each can be one input or one output")
    if not (neurons is None or 1 <= neurons <= MOST_NEURONS) or not 0 <= (tanhs or 0) <= MOST_NEURONS:
        raise InputError(f"a network can have 1 to {MOST_NEURONS} lag neurons, and up to {MOST_NEURONS} tanh neurons")
    if trainer not in ("levenberg", "evolutionary"):
        raise InputError(f"there is no trainer {trainer!r}: choose levenberg or evolutionary")
    if trainer == "evolutionary" and tanhs:
        raise InputError("the evolutionary trainer is for linear networks: leave out the tanh neurons")


def _read(
    tables: list[PathOrFrame], inputs: list[str], outputs: list[str]
) -> tuple[list[Recording], list[FileOutcome], dict[str, str]]:
    if not 1 <= len(tables) <= MOST_RECORDINGS:
        raise InputError(f"give 1 to {MOST_RECORDINGS} recordings")
    recordings: dict[bytes, Recording] = {}
    files, labels = [], dict[str, str]()
    for table in tables:
        name = table_name(table)
        try:
            steps = read_steps(table)
            columns = steps.numbers(inputs + outputs)
            recording = Recording(columns[:, : len(inputs)], columns[:, len(inputs) :])
            if not segments([recording]):
                needed = f"{SHORTEST} rows in a stretch with the inputs and an output, and {FEWEST_ROWS} in all"
                raise InputError(f"{name}: it is too short: a model needs {needed}")
        except (InputError, OSError) as error:
            files.append(FileOutcome(name, Outcome.REFUSED, 0, str(error)))
            continue
        labels = labels or {column: steps.label(column) for column in inputs + outputs}
        # A copy would let validation see its held-out rows.
        is_new = recordings.setdefault(columns.tobytes(), recording) is recording
        files.append(
            FileOutcome(name, Outcome.ACCEPTED if is_new else Outcome.DUPLICATE, len(columns), notes=steps.notes)
        )
        if sum(len(recording.inputs) for recording in recordings.values()) > MOST_ROWS:
            raise InputError(f"the recordings have over {MOST_ROWS:,} rows: average them to a longer step")
    if not recordings:
        raise InputError("\n".join(str(file.reason) for file in files))
    return list(recordings.values()), files, labels


def _check_recordings(recordings: list[Recording], inputs: list[str], outputs: list[str], neurons: int | None) -> None:
    pieces = segments(recordings)
    if len(pieces) > MOST_RECORDINGS:
        raise InputError(f"gaps in the inputs cut the recordings into over {MOST_RECORDINGS} pieces: use fewer rows")
    u, y = joined(pieces)
    for name, values in zip(outputs, y.T, strict=True):
        known = values[np.isfinite(values)]
        if len(known) < FEWEST_ROWS:
            raise InputError(
                f"the data is too short: {name!r} has {len(known)} values, and a model needs {FEWEST_ROWS}"
            )
        if np.ptp(known) <= 1e-13 * np.abs(known).max():
            raise InputError(f"the output {name!r} never varies: record the plant while its input changes")
    if not u.any():
        raise InputError(f"the input never varies from zero ({', '.join(map(repr, inputs))}): record a step, at least")
    if (neurons or 1) > (supported := supported_lags(pieces)):
        raise InputError(f"the data is too short for {neurons or 1} lag neurons: it has rows enough for {supported}")


def _closed_loop(recordings: list[Recording], inputs: list[str], selection: Selection) -> list[str]:
    """Warnings of a closed loop. A stable model of an unstable plant is refused: it has learned the controller."""
    growth, is_clear, answering = find_feedback(recordings)
    signs = [f"the input {inputs[column]!r} answers the output" for column in answering]
    remedy = "Name the controller's set point as the input, and the model is of the whole loop"
    if growth and selection.bounded:
        pace = doubling(growth)
        if is_clear:
            raise InputError(
                f"the plant was recorded in closed loop: from row to row it is unstable, {pace}, so no free run "
                f"from its input can follow it. {remedy}"
            )
        signs.append(f"from row to row the plant seems unstable, {pace}")
    doubt = "as in a closed loop, so the model may be in part of the controller"
    return [f"{listed(signs)}, {doubt}. {remedy}"] if signs else []


def _fits(selection: Selection, names: list[str]) -> list[OutputFit]:
    measured = joined(selection.recordings).outputs
    runs = (selection.fitted, selection.fitted if selection.held_out is None else selection.held_out)
    trained, held_out = (np.sqrt(np.nanmean((run - measured) ** 2, axis=0)).tolist() for run in runs)
    return [
        OutputFit(name, rmse, None if selection.held_out is None else unseen, 100 * (1 - unseen / spread))
        for name, rmse, unseen, spread in zip(names, trained, held_out, np.nanstd(measured, 0).tolist(), strict=True)
    ]


def _warnings(recordings: list[Recording], inputs: list[str], fits: list[OutputFit]) -> list[str]:
    u = joined(recordings).inputs
    constant = np.nanmax(u, axis=0) == np.nanmin(u, axis=0)
    warnings = [
        f"the input {name!r} is constant, so it was taken as a step from rest just before the first row"
        if constant.all() and u[:, column].any()
        else f"the input {name!r} never varies, so the model cannot know its effect"
        for column, name in enumerate(inputs)
        if constant[column]
    ]
    if missing := int(np.isnan(u).any(axis=1).sum()):
        handling = f"gaps of up to {LONGEST_BRIDGE} rows are bridged, and a longer one starts a new recording"
        warnings.append(f"an input is missing in {missing:,} of {len(u):,} rows: {handling}")
    advice = "an input may be missing, or the recordings too short"
    poor = [fit for fit in fits if not fit.fit_percent >= POOR_FIT]
    return warnings + [f"the fit to {fit.name!r} is poor ({fit.fit_percent:z.0f} %): {advice}" for fit in poor]
