"""The file of an identified plant. Its arrays are plain lists, so that a person or any program can read them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.saving import DAMAGED, Codec, Format
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.model import Member, PlantModel
from turbotrend.networks.plants.named import NamedModel
from turbotrend.networks.plants.recordings import Scaling
from turbotrend.networks.plants.topology import Topology

Matrix = list[list[float]]


@dataclass(frozen=True)
class _SavedNetwork:
    weights: Matrix
    blocks: list[str]
    dt: float
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True)
class _SavedMember:
    network: _SavedNetwork
    usual: list[float]
    covariance: Matrix


@dataclass(frozen=True)
class _SavedPlant:
    topology: Topology
    members: list[_SavedMember]
    inputs: Matrix  # their centres, and their spreads
    outputs: Matrix
    noise: float


@dataclass(frozen=True)
class _SavedModel:
    inputs: list[str]
    outputs: list[str]
    input_ranges: Matrix
    stable: bool
    plant: _SavedPlant


STORED_NAMES = {
    _SavedModel: "inputs outputs input_ranges stable plant",
    _SavedPlant: "layout=topology members inputs outputs noise",
    Topology: "inputs outputs lags tanhs at_rest offsets",
    _SavedMember: "network usual covariance",
    _SavedNetwork: "weights blocks dt inputs outputs",
}
STORED_BLOCKS = {"integrator": Block.INTEGRATOR, "lag": Block.LAG, "tanh": Block.TANH}
PLANT_FORMAT = Format(
    "turbotrend plant model",
    Codec(_SavedModel, STORED_NAMES),
    remedy="`turbotrend identify` makes one.",
    largest_bytes=20_000_000,  # the largest committee takes 3 MB
)


def save_model(path: Path, model: NamedModel) -> None:
    plant = model.plant
    members = [
        _SavedMember(_saved_network(member.network), member.usual.tolist(), member.covariance.tolist())
        for member in plant.members
    ]
    inputs, outputs = ([scaling.centre.tolist(), scaling.spread.tolist()] for scaling in (plant.inputs, plant.outputs))
    saved = _SavedPlant(plant.topology, members, inputs, outputs, plant.noise)
    PLANT_FORMAT.save(path, _SavedModel(model.inputs, model.outputs, model.input_ranges.tolist(), model.stable, saved))


def load_model(path: Path) -> NamedModel:
    with PLANT_FORMAT.opened(path) as content:
        saved = PLANT_FORMAT.loads(content)
        try:
            plant = _plant(saved.plant)
            if (len(saved.inputs), len(set(saved.outputs))) != (plant.topology.inputs, plant.topology.outputs):
                raise ValueError("the names do not match the topology")
            ranges = _numbers(saved.input_ranges, 2, len(saved.inputs))
        except (KeyError, ValueError) as error:
            raise InputError(DAMAGED) from error
    return NamedModel(saved.inputs, saved.outputs, plant, ranges, saved.stable)


def _saved_network(network: MatrixNetwork) -> _SavedNetwork:
    names = {block: name for name, block in STORED_BLOCKS.items()}
    blocks = [names[block] for block in network.blocks.tolist()]
    return _SavedNetwork(network.weights.tolist(), blocks, network.dt, network.inputs, network.outputs)


def _network(saved: _SavedNetwork) -> MatrixNetwork:
    blocks = [STORED_BLOCKS[name] for name in saved.blocks]
    return MatrixNetwork.of(saved.weights, blocks, saved.dt, saved.inputs, saved.outputs)


def _plant(saved: _SavedPlant) -> PlantModel:
    topology, networks = saved.topology, [_network(member.network) for member in saved.members]
    # The counts come first, as a blank network of any size that the file claims could fill the memory.
    counts = (topology.inputs, topology.outputs, topology.lags, topology.tanhs + 1)
    if not networks or not all(0 < count <= networks[0].size for count in counts):
        raise ValueError("the topology does not match the networks")
    blank, states = topology.network(topology.blank()), len(topology.neurons("lag", "offset"))
    if any((n.size, n.inputs, n.outputs) != (blank.size, blank.inputs, blank.outputs) for n in networks):
        raise ValueError("the topology does not match the networks")
    members = [
        Member(network, _numbers(member.usual, states), _numbers(member.covariance, states, states))
        for network, member in zip(networks, saved.members, strict=True)
    ]
    inputs = Scaling(*_numbers(saved.inputs, 2, topology.inputs))
    outputs = Scaling(*_numbers(saved.outputs, 2, topology.outputs))
    return PlantModel(topology, members, inputs, outputs, float(_numbers(saved.noise)))


def _numbers(saved: Any, *shape: int) -> Floats:
    numbers = np.array(saved, dtype=np.float64).reshape(shape)
    if not np.isfinite(numbers).all():
        raise ValueError("a number is missing")
    return numbers
