"""From recordings to a model: linear networks first, then nonlinear ones, each kept only if held-out rows favour it."""

from dataclasses import dataclass, field

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.work import Progress, silent
from turbotrend.networks.evolution import evolve
from turbotrend.networks.plants.committee import TrialCommittee
from turbotrend.networks.plants.linear import LinearFit, fits_by_size, refine
from turbotrend.networks.plants.model import Member, PlantModel
from turbotrend.networks.plants.nonlinear import DECAYS, lag_rate
from turbotrend.networks.plants.recordings import FOLDS, Folds, ScaledRecordings, autocorrelation, joined, segments
from turbotrend.networks.plants.topology import Topology
from turbotrend.networks.problem import Problem, Recording, on_all_cores

MOST_RECORDINGS = 200  # each adds its initial state to the parameters
MOST_NONLINEAR_LAGS = 6
NONLINEAR_ROWS = 100  # fewer can't support tanh neurons
LINEAR_ENOUGH = 1e-4  # of the outputs' spread: tanh neurons would not improve on such an error
CLEARLY_BETTER = 0.9  # of the held-out error: a nonlinear network, or a larger one, must get below this
CONTENDING = 3.0  # times the least error in training: linear fits within it are cross-validated
WHITE_CORRELATION, SMOOTH_CORRELATION = 0.1, 0.7  # from one row to the next: of errors at most, and of inputs at least
DENSE_SHARE = 0.8  # of the rows must have an output, or too few have a neighbour to correlate with


@dataclass(frozen=True)
class Candidate:
    topology: Topology
    error: float | None  # RMS on held-out rows, as a share of the outputs' standard deviation; None if not validated


@dataclass(frozen=True)
class Selection:
    model: PlantModel
    recordings: list[Recording]  # as trained on: cut at long gaps
    fitted: Floats  # their free runs, end to end
    held_out: Floats | None  # the same, each row by a network that was not trained on it
    signals: Floats  # of the first member's neurons, in those runs
    candidates: list[Candidate]
    bounded: bool  # whether bounded inputs give bounded outputs


@dataclass
class _ModelSearch:
    recordings: list[Recording]
    lags: int | None
    seed: int
    candidates: list[Candidate] = field(default_factory=list)

    def topology(self, lags: int, tanhs: int = 0, at_rest: bool = False) -> Topology:
        inputs, outputs = (side.shape[1] for side in self.recordings[0])
        return Topology(inputs, outputs, lags, tanhs, at_rest, offsets=not at_rest and len(self.recordings) > 1)

    def scaled(self, topology: Topology) -> ScaledRecordings:
        return ScaledRecordings.of(self.recordings, centred=not topology.at_rest)

    @property
    def excited(self) -> bool:
        """Whether any input moves. One that never does says something only if it was zero before: a step."""
        return bool(np.ptp(joined(self.recordings).inputs, axis=0).any())

    def errors(self, topology: Topology, predictions: Floats) -> Floats:
        measured = joined(self.recordings).outputs
        errors: Floats = (self.scaled(topology).outputs.undo(predictions) - measured) / np.nanstd(measured, axis=0)
        return errors

    def error(self, topology: Topology, predictions: Floats) -> float:
        known = np.isfinite(joined(self.recordings).outputs)
        with np.errstate(over="ignore"):
            return float(np.nan_to_num(np.sqrt(np.mean(self.errors(topology, predictions)[known] ** 2)), nan=np.inf))

    def scored(self, topology: Topology, held_out: Floats) -> float:
        """The error of a held-out run, which is also noted among the candidates."""
        error = self.error(topology, held_out)
        self.candidates.append(Candidate(topology, error))
        return error

    def linear_fits(self, at_rest: bool) -> list[LinearFit]:
        topology = self.topology(1, at_rest=at_rest)
        return fits_by_size(topology, self.scaled(topology).recordings, self.lags, self.seed)

    def cross_validated(self, fit: LinearFit, folds: Folds) -> Floats:
        def without(fold: int) -> Floats:
            problem = fit.topology.problem(folds.hide(self.scaled(fit.topology).recordings, fold))
            return fit.topology.predictions(problem, refine(fit.topology, problem, fit.parameters, steps=12))

        return folds.held_out(on_all_cores(without, range(FOLDS)))

    def best_linear(self, fits: list[LinearFit]) -> tuple[LinearFit, Floats, Folds]:
        """The simplest fit that is within chance of the best on held-out rows."""
        runs = [(fit.topology, fit.topology.predictions(fit.problem, fit.parameters)) for fit in fits]
        errors = [self.error(*run) for run in runs]
        closest = self.errors(*runs[np.argmin(errors)])
        folds = Folds.outlasting(closest)
        contenders = [fit for fit, error in zip(fits, errors, strict=True) if error <= CONTENDING * min(errors)]
        contenders.sort(key=lambda fit: len(fit.parameters))
        held_out = [self.cross_validated(fit, folds) for fit in contenders]
        scores = np.array([self.scored(fit.topology, run) for fit, run in zip(contenders, held_out, strict=True)])
        chosen = np.argmax(scores <= scores.min() * (1 + min(0.05, 2 * folds.run / len(closest))))
        return contenders[chosen], held_out[chosen], folds

    def leaves_only_noise(self, fit: LinearFit) -> bool:
        """Under smooth inputs, whatever a model misses is smooth too. So no other can do better than white errors."""
        errors = np.nan_to_num(self.errors(fit.topology, fit.topology.predictions(fit.problem, fit.parameters)))
        white = (np.sum(errors[1:] * errors[:-1], axis=0) < WHITE_CORRELATION * np.sum(errors**2, axis=0)).all()
        dense = np.isfinite(joined(self.recordings).outputs).mean(axis=0).min() > DENSE_SHARE
        return bool(white and dense and autocorrelation(joined(self.recordings).inputs)[1].min() > SMOOTH_CORRELATION)

    def could_improve(self, linear: LinearFit, error: float) -> bool:
        enough_rows = linear.problem.target_count >= NONLINEAR_ROWS
        return self.excited and enough_rows and error > LINEAR_ENOUGH and not self.leaves_only_noise(linear)

    def best_trial(
        self, linear: LinearFit, folds: Folds, tanhs: int | None, progress: Progress
    ) -> tuple[TrialCommittee, float]:
        """Grow the nonlinear network, and then loosen its weight decay, for as long as that clearly helps."""
        rate = lag_rate(linear.topology.predictions(linear.problem, linear.parameters))
        smallest = max(2, linear.topology.outputs)
        sizes = [self.lags] if self.lags else range(smallest, max(smallest, MOST_NONLINEAR_LAGS) + 1)
        trials: list[tuple[TrialCommittee, float]] = []
        for lags in sizes:
            progress(f"Trying {lags} lag neurons with tanh neurons", 1, 3)
            topology = self.topology(lags, tanhs or max(6, lags + linear.topology.inputs + 2))
            trial = TrialCommittee.run(topology, self.scaled(topology).recordings, folds, rate, self.seed)
            error = self.scored(topology, trial.held_out())
            if trials and error >= CLEARLY_BETTER * trials[-1][1]:
                break
            trials.append((trial, error))
        trial, error = trials[-1]
        while trial.stages < len(DECAYS):
            looser = trial.relaxed(trial.stages + 1)
            if (looser_error := self.error(trial.topology, looser.held_out())) >= CLEARLY_BETTER * error:
                break
            trial, error = looser, looser_error
        self.candidates = [Candidate(c.topology, error) if c.topology == trial.topology else c for c in self.candidates]
        return trial, error

    def selection(
        self, topology: Topology, problem: Problem, members: list[Floats], held_out: Floats | None, bounded: bool
    ) -> Selection:
        scaled = self.scaled(topology)
        fitted = np.median([topology.predictions(problem, member) for member in members], axis=0)
        noise = float(np.nanmean(((fitted if held_out is None else held_out) - joined(scaled.recordings).outputs) ** 2))
        committee = [Member.trained(topology, problem, member) for member in members]
        model = PlantModel(topology, committee, scaled.inputs, scaled.outputs, min(noise, 1.0))
        unscaled = None if held_out is None else scaled.outputs.undo(held_out)
        candidates = self.candidates or [Candidate(topology, None)]
        signals = topology.signals(problem, members[0])
        return Selection(model, self.recordings, scaled.outputs.undo(fitted), unscaled, signals, candidates, bounded)

    def linear_selection(self, fit: LinearFit, held_out: Floats | None = None) -> Selection:
        bounded = fit.problem.trained(fit.parameters).growth() < 1 - 1e-9
        return self.selection(fit.topology, fit.problem, [fit.parameters], held_out, bounded)


def _exact_between_gaps(recordings: list[Recording], lags: int | None, seed: int) -> Selection | None:
    """A noiseless plant is still exact on the segments between missing inputs, though not across a bridged gap."""
    pieces = segments(recordings, bridge=0)
    inputs = joined(recordings).inputs
    moving = sum(len(piece.inputs) for piece in pieces if np.ptp(piece.inputs, axis=0).all())
    if np.isfinite(inputs).all() or len(pieces) > MOST_RECORDINGS or moving < len(inputs) / 4:
        return None
    search = _ModelSearch(pieces, lags, seed)
    fit = search.linear_fits(at_rest=False)[-1]
    return search.linear_selection(fit) if fit.exact and 2 * len(fit.parameters) < fit.problem.target_count else None


def select(
    recordings: list[Recording],
    lags: int | None = None,
    tanhs: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Selection:
    """The model that best predicts held-out rows. `lags` and `tanhs` are chosen where they are None."""
    search = _ModelSearch(segments(recordings), lags, seed)
    progress("Trying linear networks", 0, 3)
    fits: list[LinearFit] = []
    for at_rest in (True, False) if search.excited else (True,):
        fits += search.linear_fits(at_rest)
        if fits[-1].exact and not tanhs:
            return search.linear_selection(fits[-1])
        if search.leaves_only_noise(fits[-1]):
            break
    if not tanhs and (exact := _exact_between_gaps(recordings, lags, seed)):
        return exact
    linear, held_out, folds = search.best_linear(fits)
    linear_error = search.error(linear.topology, held_out)
    if tanhs or (tanhs is None and search.could_improve(linear, linear_error)):
        trial, error = search.best_trial(linear, folds, tanhs, progress)
        if tanhs or error < CLEARLY_BETTER * linear_error:
            progress("Training the committee", 2, 3)
            problem, members, bounded = trial.completed(seed)
            return search.selection(trial.topology, problem, members, trial.held_out(), bounded)
    return search.linear_selection(linear, held_out)


def select_by_evolution(recordings: list[Recording], lags: int, seed: int = 0) -> Selection:
    """As in the paper: a linear network of a given size, from rest, by the evolutionary trainer."""
    search = _ModelSearch(segments(recordings), lags, seed)
    topology = search.topology(lags, at_rest=True)
    problem = topology.problem(search.scaled(topology).recordings)
    return search.linear_selection(LinearFit(topology, problem, problem.parameters(evolve(problem, seed).weights)))
