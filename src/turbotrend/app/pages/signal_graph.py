"""A picture of any matrix network's signal graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from turbotrend.app.pages.render import environment
from turbotrend.networks.matrix import Block, MatrixNetwork

NEURON = 17  # radius, in pixels
FAINTEST = 1e-9  # of the largest weight: what is below is rounding, and no arc


@dataclass(frozen=True)
class Neuron:
    label: str
    role: str  # input, output or virtual
    block: str
    at: complex
    outward: complex


def signal_graph(network: MatrixNetwork, labels: Sequence[str] | None = None) -> Markup:
    """A standalone SVG: the neurons on a circle, and each arc as wide as its weight is large."""
    radius = max(90, 13 * network.size)
    neurons = []
    for k, block in enumerate(network.blocks):
        outward = -complex(np.exp(2j * math.pi * (k - min(network.inputs, default=0)) / network.size))
        role = "output" if k in network.outputs else "input" if k in network.inputs else "virtual"
        neurons.append(
            Neuron(labels[k] if labels else str(k), role, Block(block).name.lower(), radius * outward, outward)
        )
    largest = np.abs(network.weights).max()
    arcs = [
        (neurons[i], neurons[j], _path(neurons[i], neurons[j]), float(weight), math.sqrt(abs(weight) / largest))
        for (i, j), weight in np.ndenumerate(network.weights)
        if abs(weight) > FAINTEST * largest
    ]
    template = environment.get_template("signal_graph.svg")
    return Markup(template.render(neurons=neurons, arcs=arcs, radius=radius, size=NEURON))


def _path(donor: Neuron, acceptor: Neuron) -> str:
    """An arc bends to its own side, clear of the one that comes back. A loop hangs outside the circle."""
    if donor is acceptor:
        left, right = donor.outward * (0.87 + 0.5j), donor.outward * (0.87 - 0.5j)
        points = [donor.at + reach * NEURON * side for reach, side in ((1, left), (3, left), (3, right), (1.1, right))]
    else:
        bend = (donor.at + acceptor.at) / 2 + 0.1j * (acceptor.at - donor.at)
        first, last = (end.at + (NEURON + 2) * (bend - end.at) / abs(bend - end.at) for end in (donor, acceptor))
        points = [first, (first + 2 * bend) / 3, (last + 2 * bend) / 3, last]
    return "M{} C{} {} {}".format(*(f"{point.real:.1f},{point.imag:.1f}" for point in points))
