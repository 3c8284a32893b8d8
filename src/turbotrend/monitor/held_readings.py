"""Typed readings that were queried. Each is held back from the detector, unless a later one bears it out."""

from dataclasses import dataclass, field

from turbotrend.faults.summary import FlightSummary
from turbotrend.monitor.slips import EVEN, Judgement, Suspicion, UsualConditions

MOST_HELD = 6  # readings; an older one can no longer be borne out


@dataclass
class HeldReading:
    number: int  # in the logbook
    positions: list[int]  # of the engines that its queries are of
    summary: FlightSummary
    suspicion: Suspicion


@dataclass
class ReadingMemory:
    held: list[HeldReading] = field(default_factory=list)  # each until its engines have a reading that fits
    usual: UsualConditions | None = None  # until the first reading

    def hold(self, reading: HeldReading) -> None:
        self.held = [*self.held[1 - MOST_HELD :], reading]

    def borne_out(self, found: Judgement, positions: set[int]) -> list[HeldReading]:
        """Take out and return the held readings that a new one agrees with. It is of the engines at these `positions`.

        If it agrees with any, or fits, the other readings of those engines were slips, and are let go.
        """
        agreed = [held for held in self.held if found.bears_out(held.suspicion)]
        if agreed:  # the fault is then real, and so is any other reading that shows it
            agreed = [held for held in self.held if found.bears_out(held.suspicion._replace(chance=EVEN))]
        if agreed or not found.slips:
            of_others = (held for held in self.held if positions.isdisjoint(held.positions))
            self.held = [held for held in of_others if all(held is not each for each in agreed)]
        return agreed
