"""The trend-monitoring export: a row for each engine and flight."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from turbotrend.api.analyze import analyze
from turbotrend.api.arguments import checked
from turbotrend.assessment.flight_rows import FlightRow, flight_rows
from turbotrend.assessment.flight_table import for_a_spreadsheet
from turbotrend.assessment.results import Engine
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.core.results import PlottedResult
from turbotrend.core.spreadsheet import as_csv
from turbotrend.core.work import Progress
from turbotrend.ingest.intake import FileOutcome
from turbotrend.ingest.profile_choice import Profiles
from turbotrend.ingest.sources.files import Input


@dataclass(frozen=True)
class Flights(PlottedResult):
    """A row for each engine and flight, and what became of each file."""

    flights: list[FlightRow]  # by engine, in the order flown
    files: list[FileOutcome]
    notes: list[str]
    _engines: list[Engine] = field(repr=False, compare=False)  # for the units of their logs

    def to_csv(self, metric: bool = False) -> str:
        """For a spreadsheet: in the units of the logs, or else in `metric` ones. Each header names its unit."""
        return as_csv(for_a_spreadsheet(self.flights, self._engines, metric))

    def write_csv(self, path: str | Path, metric: bool = False) -> Path:
        """Write `to_csv` to a new file. One that exists is left alone, and is an `InputError`."""
        path = Path(path)
        check_new(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, self.to_csv(metric).encode(errors="replace"))
        return path


def check_new(path: Path) -> None:
    """Not even an earlier export is replaced: people write in those."""
    if path.exists() and not (path.is_file() and not path.stat().st_size):
        raise InputError(f"{path} exists, so it was left alone: name a new file")


@checked
def flights(
    logs: Input | Iterable[Input],
    *,
    learn: int | None = None,
    aircraft: str | None = None,
    profile: Profiles | None = None,
    map_file: str | Path | None = None,
    events: Input | None = None,
    method: str | None = None,
    progress: Progress | None = None,
) -> Flights:
    """A row for each engine and flight, or typed reading.

    Args:
        logs: Files, folders, archives or data frames, as for `analyze`.
        learn: How many of each aircraft's first logs are healthy.
        aircraft: The aircraft that all the logs belong to.
        profile: A built-in profile's name, or a TOML file.
        map_file: A TOML file that names the columns that can't be guessed.
        events: A maintenance log, as a file or a data frame.
        method: "paper" or "default", as for `analyze`.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        `Flights`. A row has the steadiest cruise point, as measured and on the standard day; the margins at take-off
        and to the maker's chart; peaks; start and run-down; cycles; and deviations from the baseline. Values are in
        canonical units. See docs/reference/commands.md.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> turbotrend.flights(fleet.logs).to_polars().select("engine", "time", "peak_tgt").shape
        (24, 3)
    """
    found = analyze(
        logs,
        learn=learn,
        aircraft=aircraft,
        profile=profile,
        map_file=map_file,
        events=events,
        method=method,
        progress=progress,
    )
    rows = [row for engine in found.engines for row in flight_rows(engine)]
    return Flights(rows, found.files, found.notes, found.engines)
