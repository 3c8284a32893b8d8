"""Repeat a paper's experiments."""

from dataclasses import dataclass

from turbotrend.api.arguments import checked
from turbotrend.core.errors import InputError
from turbotrend.core.results import PlottedResult
from turbotrend.core.work import Progress, silent
from turbotrend.papers import matrix_paper, trend_paper
from turbotrend.papers.experiments import Experiment

PAPERS = {"2021": matrix_paper, "2022": trend_paper}


@dataclass(frozen=True)
class Reproduction(PlottedResult):
    year: int
    title: str
    citation: str
    full: bool
    experiments: list[Experiment]


@checked
def reproduce(year: int | str, *, full: bool = False, progress: Progress | None = None) -> Reproduction:
    """Repeat the experiments of one of the two papers on simulated data, and set our figures beside the paper's.

    Args:
        year: 2021 for the matrix network and the Markov chain; 2022 for trends by a Jordan network.
        full: Use the paper's population of 800, and ten times the trials. That takes minutes.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        A `Reproduction`. Each of its `experiments` has what the `paper` reports, `ours`, a `verdict`, and `tables`.

    Example:
        >>> import turbotrend
        >>> turbotrend.reproduce(2021).to_polars().select("title", "verdict")  # doctest: +SKIP

    Method:
        See docs/methods/papers.md for the papers, and for where we depart from them.
    """
    if (paper := PAPERS.get(str(year))) is None:
        raise InputError(f"there is no paper of {year}: choose {' or '.join(PAPERS)}")
    experiments = []
    for done, experiment in enumerate(paper.EXPERIMENTS):
        (progress or silent)("Repeating the experiments", done, len(paper.EXPERIMENTS))
        experiments.append(experiment(full))
    return Reproduction(int(year), paper.TITLE, paper.CITATION, full, experiments)
