"""From a profile's files to a `Profile`."""

import tomllib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from turbotrend.core.errors import InputError
from turbotrend.core.files import portable_name
from turbotrend.core.profile import EngineType, Profile
from turbotrend.core.settings import read_toml, validated
from turbotrend.ingest.sources.frames import described, is_path

BUILT_IN = Path(__file__).parents[1] / "core" / "profiles"
MAX_EXTENDS = 10
CHART_SUFFIXES = (".csv", ".xlsx", ".xls", ".ods")
WITH_CHART = " with "  # in the name of a profile that was given a chart by itself

Chain = list[tuple[Path, dict[str, Any]]]  # profile files with their tables, each after the one that it extends
Layer = str | dict[str, Any]  # a built-in profile's name, or the tables of a user's file, which go over those before


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile by its name, or the user's own from a file.

    Args:
        name_or_path: "turboshaft", "turboprop", "turbofan" or "tv3-117"; or a TOML file: docs/reference/profiles.md.

    Returns:
        A `Profile`: an engine type's channels, limits and knowledge. Any function's `profile` may be one.

    Example:
        >>> import turbotrend
        >>> turbotrend.load_profile("tv3-117").channels["tgt"].unit
        'degC'
    """
    return _profile_of_chain(_chain(_find(name_or_path, Path(), "the profile")))


def profile_layers(name_or_path: str | Path) -> list[Layer]:
    """A profile as JSON that needs none of the user's files, and yet follows the built-in one that it rests on."""
    return _layers(_chain(_find(name_or_path, Path(), "the profile")))


def uploaded_layers(folder: Path) -> list[Layer]:
    """The layers of the profile among some uploaded files, which can refer to no file but each other."""
    found = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml")
    chains = [_chain(path, is_upload=True) for path in found]
    extended = {path for chain in chains for path, _ in chain[:-1]}
    outermost = [chain for chain in chains if chain[-1][0] not in extended]
    if len(outermost) != 1:
        raise InputError(f"give one profile, whose name ends in .toml: these files hold {len(outermost) or 'none'}")
    _profile_of_chain(outermost[0])
    return _layers(outermost[0])


def is_chart_file(given: object) -> bool:
    """Whether what was given as a profile is the file of a chart."""
    return isinstance(given, str | Path) and Path(given).suffix.lower() in CHART_SUFFIXES


def chart_layer(path: Path, profile: Profile) -> dict[str, Any]:
    """The layer that gives that profile the chart in this file."""
    name = f"{profile.name.partition(WITH_CHART)[0]}{WITH_CHART}{path.stem}"
    layer = {"name": name, "power_assurance": {"chart": path.name}}
    _embed_chart([(path, {"engine_type": profile.engine_type}), (path, layer)], is_upload=False)
    return layer


def _layers(files: Chain) -> list[Layer]:
    built_in: list[Layer] = [path.stem for path, _ in files if path.parent == BUILT_IN]
    return built_in[-1:] + [tables for path, tables in files if path.parent != BUILT_IN]


def profile_of_layers(layers: Sequence[Layer]) -> Profile:
    """The profile that some layers make, on the built-in profile as it is today."""
    files = []
    for layer in layers:
        files += _chain(_find(layer, BUILT_IN, "extends")) if isinstance(layer, str) else [(Path(layer["name"]), layer)]
    return _profile_of_chain(files)


def _find(name_or_path: str | Path, folder: Path, what: str) -> Path:
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    if not is_path(name_or_path):
        raise InputError(
            f"{what} must be a file or a built-in one ({', '.join(built_in)}), not {described(name_or_path)}"
        )
    path = built_in.get(str(name_or_path).lower(), folder / name_or_path)
    if not path.is_file():
        raise InputError(f"{what}: {path} is neither a file nor a built-in profile ({', '.join(built_in)})")
    return path


def _chain(path: Path, depth: int = MAX_EXTENDS, is_upload: bool = False) -> Chain:
    """A profile's file with its tables, after those that it extends."""
    # Our own files are plain UTF-8; finding that out would add a tenth of a second to every command.
    tables = {"name": path.stem} | (
        tomllib.loads(path.read_text("utf-8")) if path.parent == BUILT_IN else read_toml(path)
    )
    files = [(path, tables)]
    if "extends" in tables:
        if not depth:
            raise InputError(f"{path}: extends: the profiles extend each other in a circle, or over {MAX_EXTENDS} deep")
        parent = _find(_referred_to(str(tables.pop("extends")), is_upload), path.parent, f"{path}: extends")
        files = _chain(parent, depth - 1, is_upload) + files
    _embed_chart(files, is_upload)
    return files


def _referred_to(name: str, is_upload: bool) -> str:
    """Files that were uploaded together lie side by side, wherever they lay before."""
    return portable_name(PureWindowsPath(name).name) if is_upload else name


def _embed_chart(files: Chain, is_upload: bool) -> None:
    """In the last file, a chart's figures take the place of its name, so that they go wherever the profile does."""
    path, last_tables = files[-1]
    table = last_tables.get("power_assurance")
    if not isinstance(table, dict) or table.get("chart", False) is False:
        return
    if not isinstance(table["chart"], str):
        raise InputError(f'{path}: power_assurance.chart: give the name of its file, as in chart = "chart.csv"')
    from turbotrend.ingest.chart.reader import read_chart  # which would slow every command that reads no table

    engine_type = next((tables["engine_type"] for _, tables in reversed(files) if "engine_type" in tables), None)
    chart = read_chart(
        path.parent / _referred_to(table["chart"], is_upload), is_turbofan=engine_type == EngineType.TURBOFAN
    )
    table["chart"] = chart.model_dump(mode="json")


def _profile_of_chain(files: Chain) -> Profile:
    tables: dict[str, Any] = {}
    for path, its_tables in files:
        tables = _extended(tables, its_tables)
        profile = validated(Profile, tables, path)  # each in turn, so that a mistake is reported under its file's name
    return profile


def _extended(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    tables = dict(parent)
    for key, value in child.items():
        inherited = tables.get(key)
        if isinstance(value, dict) and isinstance(inherited, dict):
            # An entry replaces its namesake whole, and `false` removes it.
            removed = {name for name in inherited if value.get(name) is False}
            value = {name: entry for name, entry in (inherited | value).items() if name not in removed}
        elif isinstance(value, list) and isinstance(inherited, list):
            value = value + inherited  # own entries first, so that a mistake's number is the one in this file
        tables[key] = value
    return tables
