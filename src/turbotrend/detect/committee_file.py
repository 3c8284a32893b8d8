"""The file of a Jordan committee: its weights, and the thresholds that were measured for it, as plain JSON."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.saving import Codec, opened
from turbotrend.detect.method import ThresholdTable
from turbotrend.networks.jordan.committee import MAX_MEMBERS, NETWORKS, Committee
from turbotrend.networks.jordan.network import HIDDEN, INPUTS

FORMAT = "turbotrend-committee"
LABEL = f"{FORMAT}/1"  # the file gives its format and its version as one word
LARGEST_BYTES = 10_000_000
FEWEST_THRESHOLDS = 4
REMEDY = "`turbotrend train-trend` makes a new one."


@dataclass(frozen=True)
class _SavedThresholds:
    log_runs: list[float]
    thresholds: list[float]


@dataclass(frozen=True)
class _SavedCommittee:
    label: str
    table: _SavedThresholds
    network: str
    low_pass: list[list[list[float]]]
    high_pass: list[list[list[float]]]


CODEC = Codec(
    _SavedCommittee,
    {_SavedCommittee: "format=label tail=table network low_pass high_pass", _SavedThresholds: "log_runs thresholds"},
)


def dumps(committee: Committee, table: ThresholdTable) -> bytes:
    weights = committee.low_pass.tolist(), committee.high_pass.tolist()
    return CODEC.dump(_SavedCommittee(LABEL, _SavedThresholds(*table), committee.network, *weights)) + b"\n"


def loads(content: bytes | str) -> tuple[Committee, ThresholdTable]:
    """The error's message is a cause, such as "it is damaged"."""
    saved = CODEC.load(content)
    if saved.label != LABEL:
        raise InputError(f"its format is {saved.label!r}, and this version reads {LABEL!r}")
    try:
        points = np.array([saved.table.log_runs, saved.table.thresholds])
        weights = np.array([saved.low_pass, saved.high_pass])
    except ValueError as error:
        raise InputError("its rows differ in length") from error
    if points.shape[1] < FEWEST_THRESHOLDS or not (np.isfinite(points).all() and (np.diff(points) > 0).all()):
        raise InputError("its table of thresholds is damaged")
    fits = weights.shape[:-1] == (2, INPUTS + 1, HIDDEN) and 1 <= weights.shape[-1] <= MAX_MEMBERS
    if saved.network not in NETWORKS or not fits or not np.isfinite(weights).all():
        raise InputError("its weights fit no known network")
    return Committee(saved.network, *weights), ThresholdTable(*points.tolist())


def load(path: Path) -> tuple[Committee, ThresholdTable]:
    with opened(path, FORMAT, "committee", LARGEST_BYTES, REMEDY) as content:
        return loads(content)
