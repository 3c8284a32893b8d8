"""What a year holds for one aircraft: its flying days, its maintenance and its faults."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.sim.faults import (
    ACROSS_FLIGHTS_S,
    CAUSES,
    FORMS,
    IN_FLIGHT_S,
    ONSET_S,
    SHARED_FAULTS,
    SIZES,
    USUAL_FAULTS,
    Fault,
)
from turbotrend.sim.wear import FLIGHTS_A_YEAR

WORDS = {EventKind.WASH: "compressor wash", EventKind.REPAIR: "repair", EventKind.ENGINE_CHANGE: "engine change"}

SOUND_FLIGHTS = 25  # no fault comes sooner, in a year or after an engine change
FLIGHTS_TO_REPAIR = (16, 20)
CLEAR_FLIGHTS = 8  # after a repair, before the same engine's next fault or the year's end
FLIGHTS_BETWEEN_WASHES = (35, 90)


@dataclass(frozen=True)
class MaintenanceJob:
    """Work that is done on the morning of a flight, whether or not anyone writes it down."""

    kind: EventKind  # a wash, a repair or an engine change
    flight: int  # the first one after it, counted from 0
    position: int | None = None  # None for both engines
    recorded: bool = True
    part: str | None = None  # of a repair, which takes back most of that part's decay: one of `CAUSES`

    def __post_init__(self) -> None:
        if self.kind not in WORDS:
            raise InputError(f"The simulator does no {self.kind}. It does: {', '.join(WORDS)}.")
        if self.position not in (1, 2, None):
            raise InputError(f"A job's position is 1, 2, or None for both, not {self.position!r}.")
        if self.part not in (*CAUSES, None):
            raise InputError(f"The simulator has no part {self.part!r}. It has: {', '.join(CAUSES)}.")

    @property
    def positions(self) -> tuple[int, ...]:
        return (1, 2) if self.position is None else (self.position,)


def flying_days(flights: int, rng: np.random.Generator) -> list[int]:
    """Each flight's day, from 0: about two days in three, and now and then a week or two in the hangar."""
    gaps = rng.geometric(0.71, flights) + (rng.random(flights) < 0.01) * rng.integers(6, 16, flights)
    return (np.cumsum(gaps) - gaps[0]).tolist()  # type: ignore[no-any-return]


def plan_deployment(flights: int, rng: np.random.Generator) -> range:
    """The flights from a high, hot and dusty field: three to eight weeks, for two aircraft in five."""
    first = SOUND_FLIGHTS + int(rng.random() * max(0, flights - 2 * SOUND_FLIGHTS))
    return range(first, first + rng.integers(14, 38) * (rng.random() < 0.4))


def plan_jobs(flights: int, rng: np.random.Generator) -> list[MaintenanceJob]:
    """Washes at the operator's own interval, loosely kept, and for one aircraft in six an engine change."""
    jobs = []
    interval = rng.uniform(*FLIGHTS_BETWEEN_WASHES)
    flight = 1 + int(rng.uniform(0.1, 1) * interval)
    while flight < flights:
        position = int(rng.integers(1, 3)) if rng.random() < 0.15 else None
        jobs.append(MaintenanceJob(EventKind.WASH, flight, position, recorded=rng.random() >= 0.25))
        flight += int(interval * rng.uniform(0.7, 1.3))
    if rng.random() < 1 / 6 and flights > 3 * SOUND_FLIGHTS:
        flight = int(rng.integers(2 * SOUND_FLIGHTS, flights - SOUND_FLIGHTS))
        jobs.append(MaintenanceJob(EventKind.ENGINE_CHANGE, flight, int(rng.integers(1, 3))))
    return jobs


def plan_year_faults(flights: int, jobs: Sequence[MaintenanceJob], rng: np.random.Generator) -> list[Fault]:
    """About two faults a year, each repaired in time. Two may be open at once, but not on the same engine."""
    last_onset = flights - FLIGHTS_TO_REPAIR[1] - CLEAR_FLIGHTS
    if last_onset < SOUND_FLIGHTS:
        return []
    wanted = max(1, round(rng.uniform(1.2, 2.8) * flights / FLIGHTS_A_YEAR))
    busy = {  # (position, flight)
        (position, flight)
        for job in jobs
        if job.kind is EventKind.ENGINE_CHANGE
        for position in (1, 2)
        for flight in range(job.flight, job.flight + SOUND_FLIGHTS)
    }
    faults: list[Fault] = []
    for _ in range(20 * wanted):
        fault = _draw_fault(int(rng.integers(SOUND_FLIGHTS, last_onset + 1)), rng)
        span = range(fault.flight, (fault.repaired or flights) + CLEAR_FLIGHTS)
        needed = {(position, flight) for position in fault.engines for flight in span}
        if len(faults) < wanted and not needed & busy:
            faults.append(fault)
            busy |= needed
    return sorted(faults, key=lambda fault: fault.flight)


def repairs_of(faults: Sequence[Fault]) -> list[MaintenanceJob]:
    return [
        MaintenanceJob(
            EventKind.REPAIR, fault.repaired, fault.engine if len(fault.engines) == 1 else None, part=fault.cause
        )
        for fault in faults
        if fault.repaired is not None
    ]


def _draw_fault(flight: int, rng: np.random.Generator) -> Fault:
    shared = rng.random() < 0.15
    cause = str(rng.choice(SHARED_FAULTS if shared else USUAL_FAULTS))
    return Fault(
        cause,
        engine=None if shared else int(rng.integers(1, 3)),
        flight=flight,
        seconds=int(rng.integers(*ONSET_S)),
        growth_s=IN_FLIGHT_S if rng.random() < 0.5 else ACROSS_FLIGHTS_S,
        size=rng.uniform(*SIZES) * (1 if cause in FORMS or rng.random() < 0.5 else -1),
        form=rng.random(),
        repaired=flight + int(rng.integers(*FLIGHTS_TO_REPAIR, endpoint=True)),
    )
