"""What repeating an experiment gives."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from turbotrend.core.arrays import Floats
from turbotrend.core.results import BaseResult
from turbotrend.networks.matrix import MatrixNetwork


class Agreement(StrEnum):
    BORNE_OUT = "borne out"
    NOT_BORNE_OUT = "not borne out"
    UNCLEAR = "no clear difference"
    UNKNOWN = "can't be compared"

    @classmethod
    def of(cls, holds: object) -> "Agreement":
        return cls.BORNE_OUT if holds else cls.NOT_BORNE_OUT

    @classmethod
    def of_lead(cls, ratio: float, tolerance: float) -> "Agreement":
        """`ratio` is the best rival's cost over that of the paper's choice, and is known to within `tolerance`."""
        return cls.UNCLEAR if abs(ratio - 1) <= tolerance else cls.of(ratio > 1)


@dataclass(frozen=True)
class Figures(BaseResult):
    """A table. Its cells are text, to the digits that were measured."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return f"\n{self.title}\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


class Line(NamedTuple):
    name: str
    x: Floats
    y: Floats
    is_reference: bool = False  # what the others are to be compared with


@dataclass(frozen=True)
class LineChart:
    title: str
    x_label: str
    y_label: str
    curves: list[Line]
    is_logarithmic: bool = False  # on both axes


@dataclass(frozen=True)
class Experiment(BaseResult):
    title: str
    source: str  # where it is in the paper
    paper: str  # what that reports
    ours: str
    verdict: Agreement
    method: str  # and the choices that are ours
    tables: list[Figures] = field(default_factory=list)
    charts: list[LineChart] = field(default_factory=list, repr=False)
    network: MatrixNetwork | None = field(default=None, repr=False)  # whose signal graph is to be drawn
