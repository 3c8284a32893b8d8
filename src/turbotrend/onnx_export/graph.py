"""Building a step's graph by writing arithmetic, with operators that every runtime has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from turbotrend.core.arrays import Floats
from turbotrend.networks.matrix import Block, MatrixNetwork

OPSET, IR_VERSION = 13, 7
WILDEST_INPUT = 1e6  # once scaled. No reading comes near it, and its square is still far from overflowing


@dataclass(frozen=True)
class Port:
    """One element of a step's input or output. Inside the graph, an input becomes (value − centre) / scale."""

    name: str
    unit: str = ""
    meaning: str = ""
    centre: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class OnnxStep:
    name: str
    about: str
    graph: onnx.ModelProto
    inputs: list[Port]
    outputs: list[Port]
    initial_state: Floats
    check_inputs: Floats  # steps × inputs, from the initial state
    check_outputs: Floats  # what turbotrend itself gives for them; NaN where it gives nothing


@dataclass(frozen=True)
class Tensor:
    graph: "Graph"
    name: str

    def apply(self, operator: str, *others: "Tensor | ArrayLike", **attributes: Any) -> "Tensor":
        return self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self.apply("Add", other)

    def __sub__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self.apply("Sub", other)

    def __mul__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self.apply("Mul", other)

    def __truediv__(self, other: "Tensor | ArrayLike") -> "Tensor":
        return self.apply("Div", other)

    def take(self, places: ArrayLike, axis: int = 0) -> "Tensor":
        return self.apply("Gather", self.graph.integers(places), axis=axis)

    def reshape(self, *shape: int) -> "Tensor":
        return self.apply("Reshape", self.graph.integers(shape))

    def sum(self, axis: int) -> "Tensor":
        return self.apply("ReduceSum", self.graph.integers([axis]), keepdims=0)


class Graph:
    """From `input` and `state` to `output` and `next_state`, which are all vectors of float32."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self.input, self.state = Tensor(self, "input"), Tensor(self, "state")

    def integers(self, numbers: ArrayLike) -> Tensor:
        return self.constant(numbers, np.int64)

    def constant(self, numbers: ArrayLike, kind: type = np.float32) -> Tensor:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(numbers, kind), name))
        return Tensor(self, name)

    def node(self, operator: str, *operands: Tensor | ArrayLike, **attributes: Any) -> Tensor:
        """The operator's first result."""
        names = [(each if isinstance(each, Tensor) else self.constant(each)).name for each in operands]
        name = f"{operator.lower()}_{len(self._nodes)}"
        results = [name, f"{name}_places"] if operator == "TopK" else [name]
        self._nodes.append(helper.make_node(operator, names, results, name, **attributes))
        return Tensor(self, name)

    def join(self, *parts: Tensor | ArrayLike, axis: int = 0) -> Tensor:
        return self.node("Concat", *parts, axis=axis)

    def scaled_input(self, ports: Sequence[Port]) -> Tensor:
        return (self.input - [port.centre for port in ports]) / [port.scale for port in ports]

    def finish(
        self, name: str, output: Tensor, next_state: Tensor, inputs: Sequence[Port], outputs: int, states: int
    ) -> onnx.ModelProto:
        """A step with an input that is NaN, infinite or wild gives NaN, and leaves the state as it was."""
        is_usable = self.scaled_input(inputs).apply("Abs").apply("Less", WILDEST_INPUT)  # false for NaN
        all_usable = is_usable.apply("Cast", to=TensorProto.FLOAT).apply("ReduceMin").apply("Greater", 0.5)
        output = all_usable.apply("Where", output.reshape(outputs), np.full(outputs, np.nan))
        next_state = all_usable.apply("Where", next_state.reshape(states), self.state)
        for result, tensor in (("output", output), ("next_state", next_state)):
            self._nodes.append(helper.make_node("Identity", [tensor.name], [result], result))
        sizes = {"input": len(inputs), "state": states, "output": outputs, "next_state": states}
        ends = [helper.make_tensor_value_info(end, TensorProto.FLOAT, [size]) for end, size in sizes.items()]
        graph = helper.make_graph(self._nodes, name, ends[:2], ends[2:], self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, producer_name="turbotrend", opset_imports=opsets, ir_version=IR_VERSION)
        onnx.checker.check_model(model, full_check=True)
        return model


def fire(networks: Sequence[MatrixNetwork], external: Tensor, state: Tensor) -> Tensor:
    """One step of matrix networks of one size, side by side. `state` is networks × neurons, and so is the result."""
    blocks, dt = np.array([network.blocks for network in networks]), np.array([[network.dt] for network in networks])
    sent = (state + external).reshape(len(networks), -1, 1)
    total = (sent * np.array([network.weights for network in networks])).sum(axis=1)
    is_tanh = blocks == Block.TANH
    linear: Tensor = state * np.where(blocks == Block.LAG, 1 - dt, blocks == Block.INTEGRATOR) - total * (dt * ~is_tanh)
    result: Tensor = linear + total.apply("Tanh") * is_tanh if is_tanh.any() else linear
    return result
