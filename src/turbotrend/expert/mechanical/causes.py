"""Which cause would move just these measures: Bayes' rule, with the measures independent given the cause."""

import math
import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path

from turbotrend.core.findings import Cause
from turbotrend.core.knowledge import UNKNOWN
from turbotrend.core.mechanical import RATE, VIBRATION_SURVEY, VIBRATIONS, MechanicalCause
from turbotrend.core.profile import Profile

# The chance that a measure has moved by now, by what the cause says of it. They are judgements, not measurements.
SHOWS, MAY_SHOW, OTHERWISE = 0.9, 0.3, 0.02
UNKNOWN_FREQUENCY, UNKNOWN_SHOWS = 0.3, 0.15  # of a cause that is none of the known ones
LEAST_PROBABILITY = 0.02


def known_causes(profile: Profile) -> dict[str, MechanicalCause]:
    return _built_in() | profile.mechanical.causes


@cache
def _built_in() -> dict[str, MechanicalCause]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: MechanicalCause(**table) for name, table in tables.items()}


def likely_causes(
    alerted: Collection[str], also_off: Collection[str], steady: Collection[str], profile: Profile
) -> list[Cause]:
    """Likeliest first, of those that could move an `alerted` measure. `steady` ones were sampled and have not moved."""
    moved = {*alerted, *also_off}
    weights = {UNKNOWN: UNKNOWN_FREQUENCY * UNKNOWN_SHOWS ** len(moved)}
    for name, cause in known_causes(profile).items():
        if any(_chance(measure, cause) > OTHERWISE for measure in alerted):
            chances = [_chance(each, cause) for each in moved] + [1 - _chance(each, cause) for each in steady]
            weights[name] = cause.frequency * math.prod(sorted(chances))
    total = sum(weights.values())
    causes = [Cause(name, round(weight / total, 3)) for name, weight in weights.items()]
    return sorted((each for each in causes if each.probability >= LEAST_PROBABILITY), key=lambda c: -c.probability)


def _chance(measure: str, cause: MechanicalCause) -> float:
    """A cause that names the survey names each of its pickups."""
    names = {measure, VIBRATION_SURVEY if measure in VIBRATIONS else measure.removesuffix(RATE)}
    return SHOWS if names & {*cause.shows} else MAY_SHOW if names & {*cause.may_show} else OTHERWISE
