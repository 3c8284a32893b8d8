"""Learn one aircraft's baseline, and save it for `watch` and `export`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert
from turbotrend.core.profile import Profile, given_profile
from turbotrend.core.regime import Regime
from turbotrend.core.saving import check_replaceable
from turbotrend.core.work import Progress
from turbotrend.ingest.intake import FileOutcome, Intake, take_in
from turbotrend.ingest.logs import Options
from turbotrend.ingest.sources.files import Input
from turbotrend.live.aircraft_model import FORMAT, AircraftModel
from turbotrend.monitor import together
from turbotrend.monitor.baselines import learn_baselines, pools
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.state import ENOUGH_LONG_FLIGHTS
from turbotrend.parallel.job import Parcel, stretches_in
from turbotrend.parallel.local import Local

T = TypeVar("T")


@dataclass(frozen=True)
class Learned:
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


def learn(
    logs: Input | Iterable[Input],
    save: str | Path,
    *,
    learn: int | None = None,
    aircraft: str | None = None,
    profile: Profile | str | Path | None = None,
    map_file: str | Path | None = None,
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
        progress: Called with a step's name, how much of it is done, and its total.
    """
    if learn is not None and learn < 1:
        raise InputError(f"learn must be at least 1 log, not {learn}")
    check_replaceable(Path(save), FORMAT)
    given = given_profile(profile)
    mapping = None if map_file is None else Path(map_file)
    with Local() as place:
        intake = take_in(logs, keep=place.keep, profile=given, map_file=mapping, progress=progress)
        chosen, notes = choose_aircraft(intake, aircraft), list(intake.notes)
        held = _count_logs(intake.aircraft[chosen])
        if learn and learn > held:
            raise InputError(f"{chosen} has only {held} usable logs, and it was told to learn from {learn}")
        pool = _pupils(intake.aircraft, chosen, intake.profile, learn)
    lessons = {name: monitor.lesson for name, monitor in pool.items() if monitor.lesson}
    baseline = dict(zip(lessons, learn_baselines(list(lessons.values()), intake.profile), strict=True)).get(chosen)
    if baseline is None:
        raise InputError(
            f"nothing can be learned of {chosen}: no log has an engine's gas generator speed and another of its "
            "channels above idle. `turbotrend inspect` shows what was read"
        )
    monitor, flights = pool[chosen], lessons[chosen]
    monitor.adopt(baseline)
    longest = max(flights, key=lambda flight: int((flight.regimes >= Regime.STEADY).sum()))
    name, columns = aircraft or chosen, Options.of(intake.profile, mapping).mapping
    AircraftModel(name, intake.profile, columns, longest, monitor.state.to_json()).save(Path(save))
    if len(flights) < ENOUGH_LONG_FLIGHTS:
        notes.append("With so few flights, only a large change will be seen, and only in conditions like theirs.")
    layout = baseline.maps.layout
    watched = (list(layout.engines), list(layout.channels), monitor.state.alerts)
    return Learned(
        Path(save), name, intake.profile.name, len(flights), baseline.pooled_with, *watched, intake.files, notes
    )


def choose_aircraft(intake: Intake[T], wanted: str | None) -> str:
    """The one that was asked for, or the only one."""
    names = list(intake.aircraft)
    if not names:
        why = next((f"{file.path}: {file.reason}" for file in intake.files), "there are no files")
        raise InputError(f"no log could be used: {why}")
    if len(names) == 1:
        return names[0]
    if wanted not in intake.aircraft:
        listed = ", ".join(names[:8]) + " and more" * (len(names) > 8)
        raise InputError(f"these logs are of {len(names)} aircraft ({listed}): name one of them with --aircraft")
    return wanted


def _pupils(
    fleet: Mapping[str, Sequence[Parcel]], chosen: str, profile: Profile, logs: int | None
) -> dict[str, Monitor]:
    """The aircraft that `analyze` would put in one pool with the chosen one, each at the end of its lesson."""
    names = list(fleet)
    pool = next(pool for pool in pools(len(names)) if names.index(chosen) in pool)
    monitors = {names[place]: Monitor(profile, logs or _count_logs(fleet[names[place]])) for place in pool}
    for name, monitor in monitors.items():
        together.learn(monitor, stretches_in(fleet[name]))
    return monitors


def _count_logs(parcels: Sequence[Parcel]) -> int:
    """In a table of typed readings, each row counts as a log."""
    return sum(stretch.ends_log or stretch.is_reading for stretch in stretches_in(parcels))
