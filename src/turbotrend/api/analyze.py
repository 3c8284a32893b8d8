"""The main job: from flight logs to each engine's status."""

from collections.abc import Iterable
from pathlib import Path

from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile, load_profile
from turbotrend.ingest.batch import Progress
from turbotrend.ingest.files import Input
from turbotrend.ingest.intake import take_in
from turbotrend.monitor.baselines import pools
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.results import Analysis
from turbotrend.monitor.standing import standing
from turbotrend.monitor.together import run_together
from turbotrend.monitor.traces import flight_at, trace


def analyze(
    logs: Input | Iterable[Input],
    *,
    learn: int | None = None,
    aircraft: str | None = None,
    profile: Profile | str | Path | None = None,
    map_file: str | Path | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Learn each engine's baseline from its first logs, and watch the rest.

    Args:
        logs: Files, folders, archives or polars data frames.
        learn: How many of each aircraft's first logs are healthy. By default it takes as many as it needs.
        aircraft: The aircraft that all the logs belong to. By default a log's tail number, or else its folder.
        profile: A built-in profile's name, or a TOML file. By default the data tells turboshaft from turbofan.
        map_file: A TOML file that names the columns that can't be guessed.
        progress: Called with a step's name, how much of it is done, and its total.

    A file that can't be used is listed in the result's `files` with the reason, and never stops the others.
    """
    if learn is not None and learn < 1:
        raise InputError(f"learn must be at least 1 log, not {learn}")
    given = load_profile(profile) if isinstance(profile, str | Path) else profile
    mapping = None if map_file is None else Path(map_file)
    intake = take_in(logs, keep=digest, profile=given, map_file=mapping, aircraft=aircraft, progress=progress)
    fleet = {name: [stretch for log in own for stretch in log] for name, own in intake.aircraft.items()}
    ends = [stretch.began for own in fleet.values() for stretch in own if stretch.began]
    result = Analysis([], intake.files, intake.notes, max(ends, default=None), intake.profile, {})

    names = list(fleet)
    for pool in pools(len(names)):
        monitors = {names[index]: Monitor(intake.profile, learn) for index in pool}

        def conclude(name: str, monitors: dict[str, Monitor] = monitors) -> None:
            state = monitors[name].state
            for engine in standing(name, state, intake.profile, result.as_of):
                result.engines.append(engine)
                for place, alert in enumerate(engine.alerts):
                    flight = flight_at(fleet[name], alert.raised.log, alert.raised.seconds)
                    result.traces[engine.id, place] = trace(flight, engine.position, state.baseline, intake.profile)
            if progress:
                progress("Watching aircraft", names.index(name) + 1, len(names))

        if progress:
            progress("Learning baselines", pool.start, len(names))
        run_together(monitors, fleet, intake.profile, conclude)
    return result
