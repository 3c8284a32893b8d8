"""The TOML files that users edit, and messages that give a mistake's file, key and cause."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from turbotrend.core.errors import InputError

MAX_BYTES = 1_000_000
MISTAKES_SHOWN = 10
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "cp1252")

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """A table of a TOML file. A key that it doesn't know is a mistake, so that a misspelt limit is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known and key not in cls.model_fields:
                raise ValueError(unknown("key", key, known))
        return data


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not one of `known`."""
    choices = list(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    return f"unknown {kind} {name!r}; " + (f"did you mean {close[0]!r}?" if close else f"use {', '.join(choices)}")


def read_toml(path: Path) -> dict[str, Any]:
    """A file's tables, however an editor saved it."""
    import chardet

    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path}: a settings file may hold at most {MAX_BYTES // 10**6} MB")
    encoding = chardet.detect(raw, max_bytes=MAX_BYTES, include_encodings=ENCODINGS)["encoding"]
    lines = raw.decode(encoding or "utf-8", errors="replace").splitlines()
    try:
        return tomllib.loads("\n".join(lines) + "\n")
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        quoted = f": {lines[int(place[1]) - 1].strip()[:100]!r}" if place else ""
        raise InputError(f"{path}: not valid TOML: {error}{quoted}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: a value is nested too deeply, or is too long") from error


def validated(model: type[Model], data: dict[str, Any], path: Path) -> Model:
    """`data` as a `model`, or an error with a line for each mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        mistakes = error.errors()[:MISTAKES_SHOWN]
        raise InputError("\n".join(f"{path}: {_explain(mistake)}" for mistake in mistakes)) from error


def _explain(mistake: ErrorDetails) -> str:
    # People count the tables of a list from 1.
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
    key = key.removeprefix(".").removesuffix(".[key]")
    match mistake["type"]:
        case "value_error":
            cause = str(mistake["ctx"]["error"])
        case "missing":
            cause = "is required"
        case "string_pattern_mismatch" if "[key]" in mistake["loc"]:
            cause = "a name has only lower-case Latin letters, digits and _, and begins with a letter"
        case "dict_type" | "model_type":
            cause = f"should be a table, under a heading such as [{key}.my_name] or [{key}]"
        case _:
            cause = f"{mistake['msg'].removeprefix('Input ')}, not {mistake['input']!r:.60}"
    return f"{key}: {cause}" if key else cause
