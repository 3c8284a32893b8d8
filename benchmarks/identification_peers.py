"""Training time and error beside jax-sysid and a GRU, in one run. The peers need an environment of their own:

    python -m venv ../peers && ../peers/bin/pip install . jax-sysid==1.1.0 torch==2.13.0
    ../peers/bin/python benchmarks/identification_peers.py [SHARED] [--draws 5]

Each method is run once before it is timed. jax-sysid compiles again at each fit, and that is part of its time.
"""

import argparse
import contextlib
import io
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch
from identification import measured
from jax_sysid.models import LinearModel
from real_plants import cascaded_tanks, micro_turbine

from turbotrend.api.identify import identify
from turbotrend.networks.levenberg import train
from turbotrend.networks.plants.paper import PLANTS, fully_connected, recorded, unseen_input


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    return function(*arguments), (time.perf_counter() - wall, time.process_time() - cpu)


def default_trainer(recordings):
    network = train(fully_connected(recordings))
    return lambda u: np.append(0.0, network.run(u[:-1, None])[:, network.outputs[0]])


def ours(recordings, neurons):
    model = identify([pl.DataFrame({"u": u, "y": y}) for u, y in recordings], "u", "y", neurons=neurons).model
    return lambda u: model.plant.predict(u[:, None])[:, 0]


def jax_sysid(recordings, states):
    """Scaled, told that the plant starts at rest, with next to no weight decay, and with the Adam steps it needs."""
    scale = np.std([y for _, y in recordings])
    model = LinearModel(states, 1, 1)
    model.loss(rho_th=1e-10, train_x0=False)
    model.optimization(adam_epochs=1000, lbfgs_epochs=1000, iprint=-1)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        model.fit([y[:, None] / scale for _, y in recordings], [u[:, None] for u, _ in recordings])
    return lambda u: scale * np.ravel(model.predict(np.zeros(states), u[:, None])[0])


def noisy_plant(draws):
    methods = {
        "The default trainer, 4 neurons": default_trainer,
        "jax-sysid, 4 states": lambda recordings: jax_sysid(recordings, 4),
        "`identify --neurons 4`": lambda recordings: ours(recordings, 4),
        "`identify`, choosing the size": lambda recordings: ours(recordings, None),
        "jax-sysid, given the true 3 states": lambda recordings: jax_sysid(recordings, 3),
    }
    print(
        f"The paper's four plants with 1 % noise, {draws} draws of each. The error is the RMSE against the true plant"
    )
    print("on unseen inputs, as a share of the noise. Times are medians.\n")
    print("| Method | Time | CPU time | Mean error | Worst |\n|---|---|---|---|---|")
    u = unseen_input()
    for name, method in methods.items():
        method(recorded(PLANTS["20"], 0.01))
        times, errors = [], []
        for draw, plant in enumerate([*PLANTS.values()] * draws):
            model, spent = timed(method, recorded(plant, 0.01, draw))
            times.append(spent)
            errors.append(
                np.sqrt(np.mean((model(u) - plant(u)) ** 2)) / (0.01 * np.std([y for _, y in recorded(plant)]))
            )
        wall, cpu = np.median(times, axis=0)
        print(f"| {name} | {wall:.2g} s | {cpu:.2g} s | {np.mean(errors):.3f} | {max(errors):.3f} |", flush=True)


def gru(plant, steps, window=128, batch=32, units=32):
    """Adam on random windows. In its warm-up rows the GRU is also shown the measured output, as `predict` is."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    rows = pl.concat(plant.train).to_numpy()
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    cell, readout = torch.nn.GRU(3, units, batch_first=True), torch.nn.Linear(units, 1)

    def run(windows):
        shown = (torch.arange(windows.shape[1]) < plant.warmup).float().expand(windows.shape[:2])
        return readout(cell(torch.stack([windows[..., 0], windows[..., 1] * shown, shown], dim=-1))[0])[..., 0]

    known, test = (
        [torch.tensor((t.to_numpy() - centre) / spread).float() for t in part] for part in (plant.train, plant.test)
    )
    windows = torch.cat([rows.unfold(0, window + plant.warmup, 1).transpose(1, 2) for rows in known])
    optimiser = torch.optim.Adam([*cell.parameters(), *readout.parameters()], lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        chosen = windows[rng.integers(len(windows), size=batch)]
        optimiser.zero_grad()
        (run(chosen) - chosen[..., 1])[:, plant.warmup :].square().mean().backward()
        optimiser.step()
        schedule.step()
    return plant.rmse([run(rows[None]).detach().numpy() * spread[1] + centre[1] for rows in test])


def committee(plant, neurons):
    return measured(plant, neurons=neurons)[0]


def real_plants(shared):
    print("\n| Plant | Method | Time | CPU time | RMSE |\n|---|---|---|---|---|")
    for plant in (cascaded_tanks(shared), micro_turbine(shared)):
        gru(plant, 2)
        runs = {f"`identify --neurons {n}`": timed(committee, plant, n) for n in (2, 4)}
        runs |= {f"GRU of 32 units, {steps} steps": timed(gru, plant, steps) for steps in (300, 1000)}
        for name, (error, (wall, cpu)) in runs.items():
            print(f"| {plant.name} | {name} | {wall:.1f} s | {cpu:.1f} s | {error:.3g} {plant.unit} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    noisy_plant(arguments.draws)
    real_plants(arguments.shared)
