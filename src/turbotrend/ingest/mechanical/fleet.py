"""The samples of all the files that were read, each with its engine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from turbotrend.core.mechanical import Sample
from turbotrend.ingest.batch import Result
from turbotrend.ingest.identity.owners import NamedBy, Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.mechanical.merging import merge
from turbotrend.ingest.mechanical.placing import KnownFleet, Stay, stays_in_samples
from turbotrend.ingest.mechanical.table import SampleTable


def place_samples(
    results: Sequence[Result[Any]],
    naming: Naming,
    engines: Mapping[str, Collection[int]],
    stays: Sequence[Stay],
    spares: bool = False,
) -> None:
    """Leaves each table with the samples that have an engine, and with its `problem` if others have none.

    `engines` are the positions that have logs. With `spares`, an unknown serial number stands for an aircraft.
    """
    spelled = {aircraft_key(name): name for name in engines}

    def usual_spelling(name: str) -> str:
        return naming.known.get(aircraft_key(name)) or spelled.setdefault(aircraft_key(name), name)

    tables = {result.file.path: result.samples for result in results if result.samples}
    for path, table in tables.items():
        tails = {each.aircraft for each in table.samples}
        if naming.aircraft and len({aircraft_key(tail) for tail in tails if tail}) > 1:
            table.samples, table.problem = [], f"it holds several aircraft, so it can't all be of {naming.aircraft}"
        owners = {tail: naming.owner(path, tail) for tail in tails}
        named = {
            tail: usual_spelling(each.aircraft) for tail, each in owners.items() if each.named_by is not NamedBy.FOLDER
        }
        table.samples = [
            each if each.aircraft == (name := named.get(each.aircraft)) else replace(each, aircraft=name)
            for each in table.samples
        ]
    on_record = {aircraft_key(stay.serial) for stay in stays}
    shown = stays_in_samples((each for table in tables.values() for each in table.samples), engines)
    fleet = KnownFleet(engines, [*stays, *(s for s in shown if aircraft_key(s.serial) not in on_record)], spares)
    for path, table in tables.items():
        if table.samples:
            folder = naming.owner(path).aircraft
            fleet.place(table, usual_spelling(folder) if folder else None)


def samples_by_aircraft(tables: Sequence[SampleTable]) -> dict[str, list[Sample]]:
    """The tables' samples as one record. A later table corrects an earlier one, or is marked `adds_nothing`."""
    samples: list[Sample] = []
    for number, table in enumerate(tables):
        if table.samples:
            # Files of one name in different folders are not copies of each other.
            merger = merge(samples, table.samples, takes_away=False)
            samples, table.adds_nothing = merger.applied_to(samples), bool(number) and not merger
    by_aircraft: dict[str, list[Sample]] = {}
    for sample in samples:
        by_aircraft.setdefault(str(sample.aircraft), []).append(sample)
    return by_aircraft
