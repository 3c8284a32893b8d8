"""The main job: from flight logs to each engine's status."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from turbotrend.api.arguments import checked
from turbotrend.api.extras import needs_extra
from turbotrend.api.run_inputs import RunInputs
from turbotrend.assessment.comparison import Peers
from turbotrend.assessment.results import Analysis
from turbotrend.core.work import Progress, silent
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profile_choice import Profiles
from turbotrend.ingest.sources.files import Input, natural_order
from turbotrend.parallel.job import Findings, Job, Traces, work_by_aircraft
from turbotrend.parallel.local import Local

if TYPE_CHECKING:
    from turbotrend.parallel.cluster import Cluster


@checked
def analyze(
    logs: Input | Iterable[Input],
    *,
    learn: int | None = None,
    aircraft: str | None = None,
    profile: Profiles | None = None,
    map_file: str | Path | None = None,
    events: Input | None = None,
    method: str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Learn each engine's baseline from its first logs, and watch the rest.

    Args:
        logs: Logs, sheets of readings and tables of samples, as files, folders, archives, or pandas or polars frames;
            one, or a list. A frame's headers name channels and units as a file's do, such as "ITT 1 (°F)".
        learn: How many of each aircraft's first logs are healthy. By default it takes as many as it needs.
        aircraft: The aircraft that all the logs belong to. By default a log's tail number, or else its folder.
        profile: A built-in profile's name, or a TOML file; for a mixed fleet, one for each aircraft, as in
            `{"RA-*": "tv3-117", "N206A": "bell.toml"}`. For an aircraft with none, its data tells the engine type.
        map_file: A TOML file that names the columns that can't be guessed.
        events: A maintenance log, as a file or a data frame. One that is not wholly understood is an `InputError`.
        method: "paper" for a trained matrix network, Jordan filters and the α rule; "default" finds faults sooner.
        scheduler: The address of a Dask scheduler, whose workers then do the work. They need the logs at the same
            paths. By default this machine's cores do it.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        An `Analysis`, with the tables `engines`, `ranked`, `alerts` and `files`. Values are in canonical units: %, °C,
        kg/h, kPa, m, km/h and s. A file that can't be used is in `files` with the reason, and never stops the others.

    Raises:
        InputError: For an argument, a profile, a map or a maintenance log that can't be used.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> analysis = turbotrend.analyze(fleet.logs, learn=fleet.learn)
        >>> analysis.engines.to_polars()["id"].to_list()
        ['AC01/1', 'AC01/2']

    Method:
        Each channel is set against a baseline of gas generator speed and air. A Kalman filter follows ordinary wear,
        and what it leaves is tested on all channels and siblings together, under one budget of false alerts. See
        docs/methods/monitor.md, and docs/methods/papers.md for what comes from the two papers on the TV3-117.
    """
    profile, watched_by, mapping, maintenance = RunInputs.load(learn, profile, method, map_file, events)
    advance = progress or silent
    with _workplace(scheduler) as workers:
        intake = take_in(
            logs,
            keep=workers.keep,
            map_runs=workers.map_runs,
            profile=profile,
            map_file=mapping,
            aircraft=aircraft,
            progress=progress,
            leave_out=maintenance.is_file if maintenance else None,
        )
        fleet = intake.aircraft
        as_of = max((log.latest for its_logs in fleet.values() for log in its_logs if log.latest), default=None)
        work = work_by_aircraft(maintenance, fleet, intake.events, intake.samples)
        profiles = {name: each.with_method(watched_by) for name, each in intake.profiles.items()}
        job = Job(profiles, learn, as_of, work, intake.samples)
        findings = Findings([], {})
        for name in intake.samples.keys() - fleet.keys():
            findings.engines.extend(job.finish(name, job.begin(name), [], []).engines)
        advance("Learning baselines", 0, len(fleet))
        for done, of_aircraft in enumerate(workers.watch(fleet, job.only(*fleet)), start=1):
            findings.engines.extend(of_aircraft.engines)
            findings.traces.update(of_aircraft.traces)
            advance("Watching aircraft", done, len(fleet))
    compared = map(Peers(findings.engines).compared, findings.engines)
    engines = sorted(compared, key=lambda engine: natural_order(engine.aircraft))
    return Analysis(engines, intake.files, intake.notes, as_of, Traces(findings.traces))


def _workplace(scheduler: str | None) -> "Local | Cluster":
    if scheduler is None:
        return Local()
    with needs_extra("cluster", "a Dask scheduler"):
        from turbotrend.parallel.cluster import Cluster
    return Cluster(scheduler)
