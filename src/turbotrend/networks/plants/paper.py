"""The plants of the 2021 paper, as it prints them, and the inputs that it trains on. All start at rest."""

from collections.abc import Callable

import numpy as np
from scipy.signal import cont2discrete, lfilter

from turbotrend.core.arrays import Floats
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.problem import Problem, Recording

Plant = Callable[[Floats], Floats]  # from an input to its output, a value a row
Response = tuple[Floats, Floats]  # an input, and a plant's output for it


def three_lags(u: Floats, lag_s: float = 10.0, gain: float = 3.0) -> Floats:
    """Equation 20, at a step of 1 s."""
    y = np.concatenate([[0.0], u[:-1]])
    for _ in range(3):
        y = lfilter([gain / lag_s], [1, 1 / lag_s - 1], y)
    return y


def loop(u: Floats, integral_s: float, lag_s: float = 10.0) -> Floats:
    """Equation 21, at a step of 1 s and a loop gain of 1."""
    y, integral = np.zeros(len(u)), 0.0
    for k in range(1, len(u)):
        integral += (u[k - 1] - y[k - 1]) / integral_s
        y[k] = (1 - 1 / lag_s) * y[k - 1] + integral / lag_s
    return y


def pump_regulator(u: Floats, t_k: float = 0.25, t_d: float = 0.15, gain: float = 1.0) -> Floats:
    """Equation 22, solved exactly for an input that is held over each step of 0.05 s."""
    numerator, denominator, _ = cont2discrete(([gain], [t_k**2, t_d, 1]), 0.05)
    return np.asarray(lfilter(numerator[0], denominator, u))


# By the numbers of their equations.
PLANTS: dict[str, Plant] = {
    "20": three_lags,
    "21, Ti = 50 s": lambda u: loop(u, 50.0),
    "21, Ti = 3 s": lambda u: loop(u, 3.0),
    "22": pump_regulator,
}
ROWS = 200


def training_inputs() -> list[Floats]:
    """A step, and sines of the same height at three frequencies."""
    return [np.ones(ROWS)] + [np.sin(2 * np.pi * np.arange(ROWS) / period) for period in (100, 40, 15)]


def unseen_input(seed: int = 0) -> Floats:
    """Random levels, each held for 20 rows."""
    return np.repeat(np.random.default_rng(seed).uniform(-2, 2, 30), 20)


def fully_connected(responses: list[Response], neurons: int = 4, block: Block = Block.LAG, output: int = 1) -> Problem:
    """A fully connected network, fed at its first neuron. As in the paper, an input shows in the next row's output."""
    network = MatrixNetwork.of(np.zeros((neurons, neurons)), block, inputs=[0], outputs=[output])
    return Problem.fully_connected(network, [Recording(u[:-1, None], y[1:, None]) for u, y in responses])


def recorded(plant: Plant, noise: float = 0.0, seed: int = 0) -> list[Response]:
    """The training inputs with their outputs. `noise` is a share of the outputs' standard deviation."""
    outputs = np.array([plant(u) for u in training_inputs()])
    outputs += noise * outputs.std() * np.random.default_rng(seed).normal(size=outputs.shape)
    return list(zip(training_inputs(), outputs, strict=True))
