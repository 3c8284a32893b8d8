"""The experiments of the 2021 paper. An error is the largest in a free run, as a share of the output's peak."""

import time
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.expert import states_simulation
from turbotrend.expert.states import outlook, propagate
from turbotrend.expert.states_record import MarkovState
from turbotrend.networks.evolution import evolve
from turbotrend.networks.levenberg import train
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.paper import (
    PLANTS,
    ROWS,
    Plant,
    fully_connected,
    recorded,
    training_inputs,
    unseen_input,
)
from turbotrend.papers.experiments import Agreement, Experiment, Figures, Line, LineChart

TITLE = "Matrix networks and a Markov model of the TV3-117's states"
CITATION = "S. Vladov, Yu. Shmelov and R. Yakovliev, CMIS-2021 (CC BY 4.0)"
PAPERS_ERROR, PAPERS_POPULATION = 1e-4, 800
PAPERS_MATRICES = (
    [[0.356, 0.158], [-0.832, 1.093]],
    [[1.089, -0.235, 0.031], [0.426, 0.633, -1.225], [-0.144, 0.282, -0.399]],
    [
        [-0.171, -0.188, 0.375, 0.031],
        [-0.127, 0.554, 0.193, 0.623],
        [0.833, 1.119, 0.745, 1.251],
        [1.613, 0.674, -0.841, -0.113],
    ],
)
FAILED = 0.1  # an error beyond this is no model of the plant
SIZES = (2, 3, 4)  # neurons
HEIGHTS = (0.5, 1.0, 2.0)  # of steps
OSCILLATING = "21, Ti = 3 s"  # the plant that is used where one will do
QUICK_POPULATION, QUICK_GENERATIONS = 40, 5


def _scaled(plant: Plant, peak: float) -> Plant:
    """The plant with its gain changed, so that its training outputs reach `peak`."""
    gain = peak / max(np.abs(plant(u)).max() for u in training_inputs())
    return lambda u: gain * plant(u)


@cache
def _trained(plant: Plant, neurons: int = 4, block: Block = Block.LAG, output: int = 1) -> MatrixNetwork:
    return train(fully_connected(recorded(plant), neurons, block, output))


def _response(network: MatrixNetwork, u: Floats) -> Floats:
    return np.append(0.0, network.run(u[:-1, None])[:, network.outputs[0]])


def _error(network: MatrixNetwork, plant: Plant, u: Floats | None = None) -> float:
    u = unseen_input() if u is None else u
    return float(np.abs(_response(network, u) - plant(u)).max() / np.abs(plant(u)).max())


def _by_plant(title: str, header: Iterable[str], errors: Callable[[Plant], list[float]]) -> tuple[Figures, Floats]:
    """The table, and the worst plant's error in each column."""
    by_name = {name: errors(plant) for name, plant in PLANTS.items()}
    rows = [[name, *(f"{each:.0e}" for each in by_column)] for name, by_column in by_name.items()]
    return Figures(title, ["Plant", *header], rows), np.max(list(by_name.values()), axis=0)


def _step_chart(name: str, networks: dict[str, tuple[MatrixNetwork, float]]) -> LineChart:
    """Each network's answer to a step of the given height, and the plant's."""
    rows, plant = np.arange(float(ROWS)), PLANTS[name]
    steps = {height: np.full(ROWS, height) for _, height in networks.values()}
    curves = [Line("plant", rows, plant(step), is_reference=True) for step in steps.values()]
    curves += [Line(label, rows, _response(network, steps[height])) for label, (network, height) in networks.items()]
    return LineChart(f"Plant {name}", "Time, s" if name != "22" else "Steps of 0.05 s", "Output", curves)


def neurons(full: bool) -> Experiment:
    table, worst = _by_plant(
        "Error", (f"{n} neurons" for n in SIZES), lambda plant: [_error(_trained(plant, n), plant) for n in SIZES]
    )
    return Experiment(
        "How many neurons",
        "Figures 4 and 6 to 8",
        "Four neurons bring the error down to 1e-4.",
        f"The worst error is {worst[2]:.0e} with four, {worst[1]:.0e} with three and {worst[0]:.0e} with two.",
        Agreement.of(worst[2] <= PAPERS_ERROR),
        "Plants go by the numbers of their equations: 20 is three lags, 21 an integrator and a lag in a loop, and 22 "
        "the pump-regulator. Networks learn a step and three sines, and are tested on random levels. An error is the "
        "largest in a free run, as a share of the output's peak; about 1e-15 is rounding. The time steps are ours, "
        "and so is plant 21's loop gain of 1: as printed, Ti = 50 s is not the steady rise that the paper describes.",
        [table],
        [
            _step_chart(name, {f"{n} neurons": (_trained(plant, n), 1.0) for n in SIZES})
            for name, plant in PLANTS.items()
        ],
    )


def weights(full: bool) -> Experiment:
    tables = []
    for size, printed in zip(SIZES, PAPERS_MATRICES, strict=True):
        for whose, matrix in (("The paper's", printed), ("Ours", _trained(PLANTS["20"], size).weights.tolist())):
            rows = [[f"From {i + 1}", *(f"{weight:.3f}" for weight in row)] for i, row in enumerate(matrix)]
            tables.append(Figures(f"{whose}, {size} neurons", ["", *(f"To {j + 1}" for j in range(size))], rows))
    return Experiment(
        "The trained weights",
        "Figure 5",
        "Three matrices, for two, three and four neurons.",
        "Three matrices for plant 20.",
        Agreement.UNKNOWN,
        "Many matrices give the same response, and the paper does not say which plant or step its own are for. So "
        "they need not be alike, and the paper's can't be run.",
        tables,
    )


def output_neuron(full: bool) -> Experiment:
    header = (f"Neuron {k + 1}" for k in range(4))
    table, worst = _by_plant("Error", header, lambda p: [_error(_trained(p, output=k), p) for k in range(4)])
    network = _trained(PLANTS[OSCILLATING])
    signals = enumerate(network.run(np.ones((ROWS, 1))).T, start=1)
    curves = [Line(f"neuron {k}", np.arange(1.0, ROWS + 1), signal) for k, signal in signals]
    return Experiment(
        "Which neuron is the output",
        "Figures 9, 10 and 12",
        "Any neuron can be read, even the one that takes the input.",
        f"Whichever is read, the error is at most {worst.max():.0e}.",
        Agreement.of(worst.max() <= PAPERS_ERROR),
        "The chart and the graph are of a network that is fed at neuron 1 and read at neuron 2. Its other neurons "
        "carry virtual signals.",
        [table],
        [LineChart(f"Every neuron after a step, plant {OSCILLATING}", "Time, s", "Signal", curves)],
        network,
    )


def blocks(full: bool) -> Experiment:
    def errors(plant: Plant) -> list[float]:
        small = _scaled(plant, 0.01)
        found = [_error(_trained(plant, block=block), plant) for block in Block]
        return [*found, _error(_trained(small, block=Block.TANH), small)]

    table, worst = _by_plant("Error", [*(block.name.lower() for block in Block), "tanh, output scaled to 0.01"], errors)
    return Experiment(
        "The three kinds of block",
        "Equations 17 to 19",
        "The integrator and the lag do about equally well, and tanh could not be trained.",
        f"The worst errors are {worst[0]:.0e}, {worst[1]:.0e} and, with tanh, {worst[2]:.0e}.",
        Agreement.of(worst[:2].max() <= PAPERS_ERROR and worst[2] > FAILED),
        "A tanh neuron can't pass ±1, and it bends where these plants are straight. The last column scales the "
        "plant's output down to where it hardly does.",
        [table],
    )


def steps(full: bool) -> Experiment:
    header = (f"Step of {height}" for height in HEIGHTS)
    table, worst = _by_plant("Error", header, lambda p: [_error(_trained(p), p, np.full(600, h)) for h in HEIGHTS])
    return Experiment(
        "Steps of other heights",
        "Figure 11",
        "The network follows steps of 0.5, 1 and 2 closely. It gives no number.",
        f"The error is at most {worst.max():.0e}.",
        Agreement.of(worst.max() <= PAPERS_ERROR),
        "Only the step of 1 was trained on.",
        [table],
        [_step_chart(OSCILLATING, {f"step of {h}": (_trained(PLANTS[OSCILLATING]), h) for h in HEIGHTS})],
    )


def trainers(full: bool) -> Experiment:
    plant = _scaled(PLANTS[OSCILLATING], 1.0)  # the paper's tolerance of 0.001 is absolute
    problem, size = fully_connected(recorded(plant)), PAPERS_POPULATION if full else QUICK_POPULATION
    # Both are compiled before they are timed.
    evolve(problem, population=2, generations=1)
    train(problem)
    ways: dict[str, Callable[[], MatrixNetwork]] = {
        f"Evolutionary, {size} starts": lambda: (
            evolve(problem) if full else evolve(problem, 0, size, generations=QUICK_GENERATIONS)
        ),
        "Levenberg–Marquardt": lambda: train(problem),
    }
    rows, errors = [], []
    for name, trainer in ways.items():
        began = time.process_time()
        errors.append(_error(trainer(), plant))
        rows.append([name, f"{time.process_time() - began:.2g} s", f"{errors[-1]:.0e}"])
    return Experiment(
        "The evolutionary trainer",
        "Section 6",
        f"With {PAPERS_POPULATION} starts it reaches 1e-4 in 10 to 20 s.",
        f"With {size} starts it reaches {errors[0]:.0e} in {rows[0][1]}. Our default trainer takes {rows[1][1]}.",
        Agreement.of(errors[0] <= PAPERS_ERROR),
        f"Four neurons, on plant {OSCILLATING}. Times are of this computer's processors, added up; the paper does not "
        "name its computer, so only the error is compared. Our local optimiser is the simplex."
        + ("" if full else f" This short run ends after {QUICK_GENERATIONS} generations."),
        [Figures("Trainers", ["Trainer", "Time", "Error"], rows)],
    )


def chain(full: bool) -> Experiment:
    random, fleets, inside = np.random.default_rng(0), 1000 if full else 100, []
    moves = states_simulation.CHANGES > 0
    truth = np.r_[states_simulation.CHAIN[moves], states_simulation.long_run(), states_simulation.chance(50)]
    for _ in range(fleets):
        found = outlook([states_simulation.engine(random, 400) for _ in range(6)], hours=50)
        assert found.chance
        low = np.r_[found.transitions_low[moves], found.long_run_low, found.chance.low]
        high = np.r_[found.transitions_high[moves], found.long_run_high, found.chance.high]
        inside.append((low <= truth) & (truth <= high))
    shares = np.split(100 * np.mean(inside, axis=0), [moves.sum(), moves.sum() + len(MarkovState)])
    names = ("The eight transitions", "The four long-run shares", "The chance of S3 within 50 h")
    rows = [[name, f"{share.min():.0f} %", f"{share.max():.0f} %"] for name, share in zip(names, shares, strict=True)]
    run = propagate(states_simulation.CHAIN, np.eye(len(MarkovState))[MarkovState.IDLE], 1_000_000)
    gap, seconds = float(np.abs(run[-1] - states_simulation.long_run()).max()), np.arange(0, 60 * 3600, 360)
    curves = [Line(state.label, seconds / 3600, run[seconds, state]) for state in MarkovState]
    return Experiment(
        "The chain of four states",
        "Equations 1 to 4",
        "The matrix network can stand for the Markov chain. It estimates no chain from data.",
        f"The network settles within {gap:.0e} of the chain's long-run shares.",
        Agreement.of(gap <= PAPERS_ERROR),
        f"We made the chain up. The table is of {fleets:,} fleets drawn from it, each of 6 engines × 400 h.",
        [Figures("How often the truth lies in the estimate's 90 % interval", ["Figure", "Least", "Most"], rows)],
        [LineChart("The network's neurons, from a start at idle", "Hours of running", "Probability", curves)],
    )


EXPERIMENTS = (neurons, output_neuron, blocks, steps, trainers, chain, weights)
