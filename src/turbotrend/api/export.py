"""Write trained networks as ONNX, for a computer that has no Python."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.api.extras import needs_extra
from turbotrend.core.errors import InputError
from turbotrend.core.files import remove, replace_file
from turbotrend.core.profile import MonitorMethod
from turbotrend.core.results import BaseResult
from turbotrend.core.saving import check_format_replaceable, is_of_format
from turbotrend.detect import committee_file
from turbotrend.faults.alpha import ALPHA_SAMPLES, SAMPLE_BLOCKS
from turbotrend.faults.alpha_detector import monitors_committee
from turbotrend.live import aircraft_model
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.networks.plants.saving import PLANT_FORMAT, load_model

if TYPE_CHECKING:
    from turbotrend.onnx_export.graph import OnnxStep

FORMAT, VERSION = "turbotrend export manifest", 1
TOLERANCE = 1e-4  # of each output's range over the check vectors
USE_OF_THE_COMMITTEE = {
    MonitorMethod.DEFAULT: "This model's own alerts don't use it.",
    MonitorMethod.PAPER: (
        f"This model runs it on each standardised residual, every {SAMPLE_BLOCKS} blocks and once a flight, and alerts "
        f"by α ← α + (slope² − α) / {ALPHA_SAMPLES:g}."
    ),
}


@dataclass(frozen=True)
class Exported(BaseResult):
    manifest: Path
    networks: dict[str, str]  # what each ONNX file does, by its name


@checked
def export(model: str | Path, out: str | Path) -> Exported:
    """Write each network as an ONNX step with explicit state, with check vectors and a manifest.

    Args:
        model: A file saved by `learn` (each engine's baseline, and the Jordan committee), by `identify` (the plant),
            or by `train-trend` (that committee).
        out: A folder. An earlier export in it is replaced.

    Returns:
        `Exported`: the `manifest`'s path, and what each of the `networks` does. See docs/reference/live.md.

    Example:
        >>> import numpy as np, polars as pl, scipy.signal, tempfile, turbotrend
        >>> fuel = np.repeat([0.0, 1.0, 0.4, 1.5, 0.8], 20)
        >>> run = pl.DataFrame({"fuel": fuel, "speed": scipy.signal.lfilter([0.3], [1, -0.9], fuel)})
        >>> folder = tempfile.mkdtemp()
        >>> plant = turbotrend.identify(run, "fuel", "speed", save=folder + "/model.json", neurons=1)
        >>> list(turbotrend.export(folder + "/model.json", folder + "/onnx").networks)
        ['plant.onnx']
    """
    manifest = Path(out, "manifest.json")
    check_format_replaceable(manifest, FORMAT)
    steps = _onnx_steps(Path(model))
    files = {name: Path(out, name) for step in steps for name in _file_names(step.name)}
    earlier = _earlier_files(manifest)
    if in_the_way := [path for name, path in files.items() if path.exists() and name not in earlier]:
        raise InputError(f"{in_the_way[0]} is not from an earlier export, so it was left alone: name another folder")
    manifest.parent.mkdir(parents=True, exist_ok=True)
    for name in earlier:
        remove(Path(out, name))
    described = {"format": FORMAT, "version": VERSION, "tolerance": TOLERANCE, "networks": list(map(_describe, steps))}
    replace_file(manifest, json.dumps(described, indent=1, allow_nan=False).encode() + b"\n")
    for step in steps:
        graph, check = (files[name] for name in _file_names(step.name))
        replace_file(graph, step.graph.SerializeToString())
        # Numbered, not named: a plant's columns have their user's names, which a spreadsheet might run as formulas.
        names = [f"input_{n}" for n in range(len(step.inputs))] + [f"output_{n}" for n in range(len(step.outputs))]
        vectors = pl.DataFrame(np.hstack([step.check_inputs, step.check_outputs]), names, orient="row")
        replace_file(check, vectors.fill_nan(None).write_csv().encode())
    return Exported(manifest, {_file_names(step.name)[0]: step.about for step in steps})


def _onnx_steps(path: Path) -> list["OnnxStep"]:
    with needs_extra("onnx", "export"):
        from turbotrend.onnx_export.baseline import baseline_step
        from turbotrend.onnx_export.jordan import committee_step
        from turbotrend.onnx_export.plant import plant_step
    if not path.is_file():
        raise InputError(f"there is no model at {path}: `turbotrend learn` or `turbotrend identify` makes one")
    if is_of_format(path, PLANT_FORMAT.name):
        return [plant_step(load_model(path))]
    if is_of_format(path, aircraft_model.FORMAT.name):
        model, trend = AircraftModel.load(path), committee_step(monitors_committee())
        maps = model.baseline.maps
        learned = [engine for engine, weights in enumerate(maps.weights) if not np.isnan(weights).all()]
        steps = [baseline_step(maps, engine, model.flight, model.profile) for engine in learned]
        return [*steps, replace(trend, about=f"{trend.about} {USE_OF_THE_COMMITTEE[model.profile.method]}")]
    if is_of_format(path, committee_file.FORMAT):
        return [committee_step(committee_file.load(path)[0])]
    raise InputError(f"{path} is damaged, or is not a model: `turbotrend learn`, `identify` or `train-trend` makes one")


def _file_names(step: str) -> tuple[str, str]:
    return f"{step}.onnx", f"{step}.check.csv"


def _earlier_files(manifest: Path) -> set[str]:
    """Only what an export itself could have written, whatever the manifest has been edited to say."""
    try:
        names = [network["name"] for network in json.loads(manifest.read_bytes())["networks"]]
        return {file for name in names if name.isidentifier() for file in _file_names(name)}
    except (AttributeError, FileNotFoundError, LookupError, TypeError, ValueError):
        return set()


def _describe(step: "OnnxStep") -> dict[str, object]:
    graph, check = _file_names(step.name)
    return {
        "name": step.name,
        "about": step.about,
        "file": graph,
        "check": check,
        "inputs": list(map(asdict, step.inputs)),
        "outputs": list(map(asdict, step.outputs)),
        "initial_state": step.initial_state.tolist(),
    }
