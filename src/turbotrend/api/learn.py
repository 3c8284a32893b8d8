"""Learn one aircraft's baseline, and save it for `watch` and `export`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from turbotrend.api.arguments import checked
from turbotrend.api.run_inputs import RunInputs
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.findings import Alert
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.core.regime import Regime
from turbotrend.core.results import BaseResult
from turbotrend.core.work import Progress
from turbotrend.ingest.intake import FileOutcome, Intake, take_in
from turbotrend.ingest.options import Options
from turbotrend.ingest.profile_choice import Profiles
from turbotrend.ingest.sources.files import Input
from turbotrend.live.aircraft_model import FORMAT, AircraftModel
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import ENOUGH_LONG_FLIGHTS, count_logs, learn_baselines, pools
from turbotrend.parallel.job import DigestedLog, segments_in, work_by_aircraft
from turbotrend.parallel.local import Local

T = TypeVar("T")

MOST_NAMED = 8  # aircraft in a message


@dataclass(frozen=True)
class Learned(BaseResult):
    model: Path
    aircraft: str
    profile: str
    flights: int  # that the baseline was learned from
    pooled_with: int  # other aircraft, whose learning flights it borrows from
    engines: list[int]
    channels: list[str]  # that have a baseline
    alerts: list[Alert]  # raised by the learning flights themselves
    files: list[FileOutcome]
    notes: list[str]


@checked
def learn(
    logs: Input | Iterable[Input],
    save: str | Path,
    *,
    learn: int | None = None,
    aircraft: str | None = None,
    profile: Profiles | None = None,
    map_file: str | Path | None = None,
    events: Input | None = None,
    method: str | None = None,
    progress: Progress | None = None,
) -> Learned:
    """Learn a baseline from healthy logs, and save it with the profile and the map.

    Args:
        logs: One aircraft's logs; or a fleet's, from which its baseline then borrows just as in `analyze`.
        save: The model's file.
        learn: Use only so many of each aircraft's first logs. By default all the logs count as healthy.
        aircraft: Which of a fleet's aircraft the model is for; or, of a single aircraft, the name that it is to have.
        profile: A built-in profile's name, or a TOML file.
        map_file: A TOML file that names the columns that can't be guessed.
        events: A maintenance log. The model keeps the entries that come after its flights, and `watch` acts on them.
        method: "default" or "paper", as in `analyze`. The model keeps it, and `watch` goes by it.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        `Learned`: the `model`'s path, the flights, engines and channels that it covers, and any `alerts` that the
        learning flights raised themselves.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> turbotrend.learn(fleet.logs, tempfile.mkdtemp() + "/model.json", learn=4).engines
        [1, 2]

    Method:
        The baseline of `analyze`. See docs/methods/monitor.md and docs/reference/live.md.
    """
    FORMAT.check_replaceable(Path(save))
    profile, watched_by, mapping, maintenance = RunInputs.load(learn, profile, method, map_file, events)
    leave_out = maintenance.is_file if maintenance else None
    with Local() as workers:
        intake = take_in(
            logs, keep=workers.keep, profile=profile, map_file=mapping, progress=progress, leave_out=leave_out
        )
        chosen, notes = choose_aircraft(intake, aircraft), list(intake.notes)
        usable = count_logs(segments_in(intake.aircraft[chosen]))
        if learn and learn > usable:
            raise InputError(f"{chosen} has only {usable} usable logs, and it was told to learn from {learn}")
        its_profile = intake.profiles[chosen].with_method(watched_by)
        pool = next(pool for pool in pools(intake.profiles) if chosen in pool)
        known_as = {name: name for name in intake.aircraft} | {chosen: aircraft or chosen}
        remarks = {known_as[name]: intake.events[name] for name in intake.aircraft}
        work = work_by_aircraft(
            maintenance, {known_as[name]: its_logs for name, its_logs in intake.aircraft.items()}, remarks
        )
        monitors = {
            name: _monitor_after_training(intake.aircraft[name], work.get(known_as[name], []), its_profile, learn)
            for name in pool
        }
    by_aircraft = {name: monitor.training_flights() for name, monitor in monitors.items()}
    training = by_aircraft[chosen]
    baseline = learn_baselines(by_aircraft, its_profile)[chosen].baseline if training else None
    changes = [entry for entry in work.get(known_as[chosen], []) if entry.kind.starts_baseline]
    if training is None and changes and learn:
        raise InputError(
            f"{chosen} has fewer than {learn} logs since a change that starts a new baseline: ask for fewer"
        )
    if training is None or baseline is None:
        raise InputError(
            f"nothing can be learned of {chosen}: no log has an engine's gas generator speed and another of its "
            "channels above idle. `inspect` shows what was read"
        )
    monitor, flights = monitors[chosen], training.blocks
    monitor.adopt(baseline)
    longest = max(flights, key=lambda flight: int((flight.regimes >= Regime.STEADY).sum()))
    name, columns = aircraft or chosen, Options.of(its_profile, mapping).mapping
    AircraftModel(name, its_profile, columns, longest, monitor.save()).save(Path(save))
    if len(flights) < ENOUGH_LONG_FLIGHTS:
        notes.append("With so few flights, only a large change will be seen, and only in conditions like theirs.")
    if its_profile.method is MonitorMethod.PAPER and baseline.maps.envelope.arcs is None:
        notes.append("No matrix network could be trained on these logs, so fixed time lags are used.")
    latest = monitor.view.latest_flight
    if past := [entry for entry in changes if entry.takes_effect <= (latest.start or datetime.min)]:
        notes.append(f"A new baseline starts with the work of {past[-1].time:%Y-%m-%d}, so no earlier log was learned.")
    sensors = baseline.maps.sensors
    return Learned(
        model=Path(save),
        aircraft=name,
        profile=its_profile.name,
        flights=len(flights),
        pooled_with=baseline.pooled_with,
        engines=list(sensors.engines),
        channels=list(sensors.channels),
        alerts=list(monitor.view.alerts.values()),
        files=intake.files,
        notes=notes,
    )


def choose_aircraft(intake: Intake[T], wanted: str | None) -> str:
    """The one that was asked for, or the only one."""
    names = list(intake.aircraft)
    if not names:
        if not intake.files:
            raise InputError("no log could be used: there are no files")
        first = intake.files[0]
        raise InputError(f"no log could be used: {first.path}: {first.reason or 'it holds only samples'}", first.cure)
    if len(names) == 1:
        return names[0]
    if wanted not in intake.aircraft:
        listed = ", ".join(names[:MOST_NAMED]) + (" and more" if len(names) > MOST_NAMED else "")
        raise InputError(
            f"these logs are of {len(names)} aircraft ({listed}): name one of them", Cure(CureKind.AIRCRAFT)
        )
    return wanted


def _monitor_after_training(
    logs: Sequence[DigestedLog], work: list[Maintenance], profile: Profile, learn: int | None
) -> Monitor:
    """A monitor that has seen an aircraft's training flights, and no more.

    Unless it is told how many to `learn`, they are all the logs since the last work that starts a new baseline.
    """
    last = max(log.latest or datetime.min for log in logs)
    changes = [entry.takes_effect for entry in work if entry.kind.starts_baseline and entry.takes_effect <= last]
    if changes and not learn:
        since = max(changes)
        logs = [log for log in logs if log.latest and log.latest >= since]
        wanted = count_logs(each for each in segments_in(logs) if each.began and each.began >= since)
    else:
        wanted = learn or count_logs(segments_in(logs))
    monitor = Monitor(profile, wanted)
    monitor.schedule(work, wanted)
    monitor.gather(segments_in(logs))
    return monitor
