"""Engines that are still learning beside other engines, as the terminal and the pages tell of them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from turbotrend.assessment.comparison import at_equal
from turbotrend.assessment.differences import Comparison, Difference
from turbotrend.assessment.results import Engine
from turbotrend.core.wording import counted
from turbotrend.ingest.sources.files import natural_order

TITLE = "Compared with other engines: this is no trend"
CAVEAT = "Sound engines differ by their build and their gauges, so this raises no alert."
ADVICE = "Check the gauge or the entry first. A fault that is there now would be learned as normal."
MOST_LISTED = 20  # engines with remarks
MOST_PLAIN = 4  # engines; of more, only what stands out is said


class ComparedCell(NamedTuple):
    difference: str
    others: str
    stands_out: bool


class ComparedRow(NamedTuple):
    label: str
    siblings: ComparedCell | None
    fleet: ComparedCell | None


class ComparedEngine(NamedTuple):
    engine: Engine
    comparison: Comparison

    @classmethod
    def of(cls, engine: Engine) -> Self | None:
        """None where there is nothing to say, as of a lone engine in a fleet of one."""
        found = engine.comparison
        return cls(engine, found) if found and (found.siblings or found.fleet or found.not_compared) else None

    @property
    def title(self) -> str:
        return TITLE

    @property
    def footnote(self) -> str:
        points = self.comparison.points
        these = "At its cruise point" if points == 1 else f"Each is the middle one of its last {points} cruise points"
        basis = f"{these}, {at_equal(self.comparison.held_equal, self.engine.profile)} and in the same air."
        return " ".join([basis, CAVEAT, *[ADVICE] * bool(self.comparison.remarks)])

    @property
    def rows(self) -> list[ComparedRow]:
        siblings, fleet = (
            {each.channel: each for each in differences}
            for differences in (self.comparison.siblings, self.comparison.fleet)
        )
        return [
            ComparedRow(self.engine.gauge(name).label, self._cell(siblings.get(name)), self._cell(fleet.get(name)))
            for name in siblings | fleet
        ]

    @property
    def from_siblings(self) -> str:
        """In one sentence."""
        gauges = [(self.engine.gauge(each.channel), each.difference) for each in self.comparison.siblings]
        said = ", ".join(f"{gauge.label.lower()} {gauge.say_change(difference)}" for gauge, difference in gauges)
        whom = "other engine" if self.comparison.siblings[0].engines == 1 else "other engines' median"
        return f"From the {whom}, {at_equal(self.comparison.held_equal, self.engine.profile)}: {said}."

    def _cell(self, found: Difference | None) -> ComparedCell | None:
        if found is None:
            return None
        gauge = self.engine.gauge(found.channel)
        others = f"{gauge.say_value(found.value)} against {gauge.say_value(found.others)}"
        if found.engines > 1:
            lowest = gauge.say_value(found.lowest).removesuffix(gauge.unit).strip()
            others += f", the median of {found.engines:,} from {lowest} to {gauge.say_value(found.highest)}"
        return ComparedCell(gauge.say_change(found.difference), others, found.stands_out)


class ComparedFleet(NamedTuple):
    lines: list[tuple[Engine, str]]
    closing: str
    title: str = TITLE

    @classmethod
    def of(cls, engines: Sequence[Engine]) -> Self | None:
        """None unless some engine could be compared."""
        in_order = sorted(engines, key=lambda each: (natural_order(each.aircraft), each.position))
        each_one = filter(None, map(ComparedEngine.of, in_order))
        compared = [each for each in each_one if each.comparison.siblings or each.comparison.fleet]
        if not compared:
            return None
        if remarked := [each for each in compared if each.comparison.remarks]:
            lines = [(each.engine, " ".join(each.comparison.remarks)) for each in remarked[:MOST_LISTED]]
            more = len(remarked) - len(lines)
            return cls(lines, f"And {counted(more, 'more engine')}. " * bool(more) + f"{CAVEAT} {ADVICE}")
        plain = {
            each.engine.aircraft: each for each in compared if each.comparison.siblings and len(compared) <= MOST_PLAIN
        }
        closing = f"Of {counted(len(compared), 'engine')} compared, none stands out. Only a large fault would."
        return cls([(each.engine, each.from_siblings) for each in plain.values()], closing)
