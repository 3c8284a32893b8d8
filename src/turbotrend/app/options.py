"""Arguments and options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from turbotrend.core.errors import InputError

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Flight logs, or folders of them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Learn = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Each aircraft's first N logs are healthy: learn from them.")
]
AircraftName = Annotated[str | None, typer.Option(metavar="ID", help="The aircraft that all these logs belong to.")]
_PROFILE = "turboshaft, turboprop, turbofan, tv3-117, or a TOML file."
ProfileName = Annotated[str | None, typer.Option("--profile", metavar="NAME|FILE", help=_PROFILE)]
Profiles = Annotated[
    list[str] | None,
    typer.Option(
        "--profile",
        metavar="[AIRCRAFT=]NAME|FILE",
        help=f"{_PROFILE} For a mixed fleet repeat it, as in N206A=bell.toml or 'RA-*=tv3-117'.",
    ),
]
Method = Annotated[
    str | None,
    typer.Option(metavar="default|paper", help="paper: a trained matrix network, Jordan filters and the α rule."),
]
Events = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A maintenance log: the dates of washes, repairs and changes.")
]
MapFile = Annotated[
    Path | None, typer.Option("--map", metavar="FILE", help="A TOML file that names the columns that can't be guessed.")
]


def by_aircraft(profiles: list[str] | None) -> dict[str, str]:
    """What `--profile` was given, by an aircraft's name or a pattern. A profile by itself is for all the others."""
    named: dict[str, str] = {}
    for typed in profiles or []:
        aircraft, equals, profile = typed.partition("=")
        if not equals or Path(typed).is_file():
            aircraft, profile = "*", typed
        if named.setdefault(aircraft.strip(), profile.strip()) != profile.strip():
            whose = "every aircraft" if aircraft == "*" else aircraft
            raise InputError(f"--profile names two for {whose}: say whose each is, as in --profile N206A={profile}")
    return named


def check_broker(mqtt: str | None, topic: str | None, certificates: Iterable[Path | None]) -> None:
    if (topic or any(certificates)) and not mqtt:
        raise InputError("--topic, --ca, --cert and --key need a broker: give --mqtt too")
