"""Run an export's check vectors as a program on board would, knowing only its folder. Install the runtime yourself."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.core.arrays import Singles

RunStep = Callable[[dict[str, Singles]], Sequence[Singles]]  # from `input` and `state` to `output` and `next_state`
Runtime = Callable[[Path], RunStep]  # loads an ONNX file


def with_onnxruntime(path: Path) -> RunStep:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda feeds: session.run(["output", "next_state"], feeds)


def with_openvino(path: Path) -> RunStep:
    # OpenVINO's converter reports on its use as soon as it is imported, and reading ONNX needs no converter.
    for module in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    import openvino

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})

    def step(feeds: dict[str, Singles]) -> Sequence[Singles]:
        found = model(feeds)
        return found["output"], found["next_state"]

    return step


def errors(manifest: Path, runtime: Runtime) -> dict[str, float]:
    """For each network, the largest error of any output, as a share of that output's range.

    It is infinite where the runtime gives anything but numbers.
    """
    worst = {}
    for network in json.loads(manifest.read_bytes())["networks"]:
        step, state = runtime(manifest.parent / network["file"]), np.array(network["initial_state"], np.float32)
        check = pl.read_csv(manifest.parent / network["check"], infer_schema_length=None).to_numpy()
        inputs, expected = np.hsplit(check, [len(network["inputs"])])
        outputs = np.empty(expected.shape)
        for row, values in enumerate(inputs.astype(np.float32, order="C")):
            outputs[row], state = step({"input": values, "state": state})
        ranges = np.nanmax(expected, axis=0) - np.nanmin(expected, axis=0)
        largest = float(np.nanmax(np.abs(outputs - expected) / ranges))
        worst[network["name"]] = largest if np.isfinite(outputs).all() else np.inf
    return worst
