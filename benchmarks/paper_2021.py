"""The experiments of the 2021 paper, repeated on simulated plants. The tables are those of docs/paper-2021.md.

    python benchmarks/paper_2021.py [--long]

Errors are the largest in a free run on inputs that were not trained on, as a share of the output's peak. The
evolutionary trainer takes half a minute or more for a plant, so it is run on one; `--long` runs it on all four.
"""

import argparse
import time

import numpy as np
import polars as pl

from turbotrend.api.identify import identify
from turbotrend.api.predict import predict
from turbotrend.expert import states_simulation
from turbotrend.expert.states import outlook, propagate
from turbotrend.networks.evolution import evolve
from turbotrend.networks.levenberg import train
from turbotrend.networks.matrix import Block
from turbotrend.networks.plants.paper import (
    PLANTS,
    fully_connected,
    loop,
    pump_regulator,
    recorded,
    three_lags,
    training_inputs,
    unseen_input,
)


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.0e}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def scaled(plant, peak):
    """The plant with its gain changed, so that its training outputs reach `peak`."""
    gain = peak / max(np.abs(plant(u)).max() for u in training_inputs())
    return lambda u: gain * plant(u)


def network_error(network, plant, u):
    y = plant(u)
    return float(np.abs(network.run(u[:-1, None])[:, network.outputs[0]] - y[1:]).max() / np.abs(y).max())


def trained_error(plant, **graph):
    return network_error(train(fully_connected(recorded(plant), **graph)), plant, unseen_input())


def networks():
    def by(title, columns):
        rows = ([name, *(cell(plant) for cell in columns.values())] for name, plant in PLANTS.items())
        table(title, ["Plant", *columns], rows)

    by("Neurons", {f"{n} neurons": lambda plant, n=n: trained_error(plant, neurons=n) for n in (2, 3, 4)})
    by("Output neuron", {f"Neuron {k + 1}": lambda plant, k=k: trained_error(plant, output=k) for k in range(4)})
    blocks = {block.name.lower(): lambda plant, block=block: trained_error(plant, block=block) for block in Block}
    by("Blocks", blocks | {"tanh, output scaled to 0.01": lambda p: trained_error(scaled(p, 0.01), block=Block.TANH)})

    def step_error(plant, height):
        return network_error(train(fully_connected(recorded(plant))), plant, np.full(600, height))

    by("Steps", {f"Step of {h}": lambda plant, h=h: step_error(plant, h) for h in (0.5, 1.0, 2.0)})


def trainers(names):
    def row(name):
        plant = scaled(PLANTS[name], 1.0)  # the paper's tolerance of 0.001 is absolute
        problem, cells, times = fully_connected(recorded(plant)), [name], []
        evolve(problem, population=2, generations=1)  # compiled, as `train` is by now
        for trainer, seeds in ((evolve, 1), (train, 5)):
            start = time.process_time()
            found = [trainer(problem, seed) for seed in range(seeds)]
            times.append((time.process_time() - start) / seeds)
            cells += [f"{times[-1]:.3g} s", max(network_error(network, plant, unseen_input()) for network in found)]
        return [*cells, f"{times[0] / times[1]:,.0f}"]

    header = ["Plant", "Evolutionary", "Its error", "Levenberg–Marquardt", "Its error", "Ratio of times"]
    table("Trainers, with four neurons: CPU time, which both spread over all cores", header, map(row, names))


def commands():
    def error(plant, inputs):
        model = identify([pl.DataFrame({"u": u, "y": plant(u)}) for u in inputs], "u", "y").model
        u = unseen_input()
        return float(
            np.abs(predict(model, pl.DataFrame({"u": u})).table["y"].to_numpy() - plant(u)).max()
            / np.abs(plant(u)).max()
        )

    def others(plant, low, high):
        draws = np.exp(np.random.default_rng(0).uniform(np.log(low), np.log(high), (30, len(low))))
        return [lambda u, constants=constants: plant(u, *constants) for constants in draws]

    kinds = {name: [plant] for name, plant in PLANTS.items()} | {
        "30 like 20: T 2–60 s, gain 0.1–20": others(three_lags, [2, 0.1], [60, 20]),
        "30 like 21: Ti 2–200 s, T 2–50 s": others(loop, [2, 2], [200, 50]),
        "30 like 22: T_K, T_D 0.05–2 s, k 0.01–100": others(pump_regulator, [0.05, 0.05, 0.01], [2, 2, 100]),
    }
    trainings = (training_inputs(), training_inputs()[:1])
    rows = ([name, *(max(error(p, inputs) for p in plants) for inputs in trainings)] for name, plants in kinds.items())
    table("`identify` and `predict`, default options", ["Plants (worst)", "From a step and sines", "From a step"], rows)


def chain(fleets=1000):
    rng, inside, gaps = np.random.default_rng(0), [], []
    moves = states_simulation.CHANGES > 0
    truth = np.r_[states_simulation.CHAIN[moves], states_simulation.long_run(), states_simulation.chance(50)]
    for fleet in range(fleets):
        found = outlook([states_simulation.engine(rng, 400) for _ in range(6)], hours=50)
        low = np.r_[found.transitions_low[moves], found.long_run_low, found.chance.low]
        high = np.r_[found.transitions_high[moves], found.long_run_high, found.chance.high]
        inside.append((low <= truth) & (truth <= high))
        if fleet < 20:
            gaps.append(np.abs(propagate(found.transitions, np.eye(4)[0], 2_000_000)[-1] - found.long_run).max())
    shares = np.split(100 * np.mean(inside, axis=0), [8, 12])
    names = ("The eight transitions", "The four long-run shares", "The chance of S3 within 50 h")
    rows = [[name, f"{share.min():.0f} %", f"{share.max():.0f} %"] for name, share in zip(names, shares, strict=True)]
    table(f"Truth within the 90 % interval, in {fleets} fleets of 6 engines × 400 h", ["Figure", "Least", "Most"], rows)
    print(f"\nThe network's long run differs from the linear solution by at most {max(gaps):.0e}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--long", action="store_true")
    long = parser.parse_args().long
    networks()
    commands()
    chain()
    trainers(PLANTS if long else ["21, Ti = 3 s"])
