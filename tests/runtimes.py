"""Run an export's check vectors as a program on board would, knowing only the folder."""

import json
import os
import sys

import numpy as np
import polars as pl

# Neither runtime may report on its use. OpenVINO's converter does so on import, and reading ONNX needs none.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino.tools.ovc"] = sys.modules["openvino_telemetry"] = None


def with_onnxruntime(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda feeds: session.run(["output", "next_state"], feeds)


def with_openvino(path):
    import openvino

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})
    return lambda feeds: ((found := model(feeds))["output"], found["next_state"])


def errors(manifest, runtime):
    """For each network, the largest error of any output, as a share of that output's range."""
    worst = {}
    for network in json.loads(manifest.read_text())["networks"]:
        step, state = runtime(manifest.parent / network["file"]), np.float32(network["initial_state"])
        check = pl.read_csv(manifest.parent / network["check"], infer_schema_length=None).to_numpy()
        inputs, expected = np.hsplit(check, [len(network["inputs"])])
        outputs = []
        for row in inputs:
            output, state = step({"input": np.float32(row), "state": state})
            outputs.append(output)
        assert np.isfinite(outputs).all() and np.isfinite(expected).all(axis=1).sum() > 150
        ranges = np.nanmax(expected, axis=0) - np.nanmin(expected, axis=0)
        worst[network["name"]] = float(np.nanmax(np.abs(outputs - expected) / ranges))
    return worst
