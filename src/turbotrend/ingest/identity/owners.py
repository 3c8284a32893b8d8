"""Whose a log is: as a person says, or else by its tail number, or else by its folder and its file's name.

| The names in a folder hold | If the folder names an aircraft | If it does not                                  |
|----------------------------|---------------------------------|-------------------------------------------------|
| No registration            | The folder's                    | The folder's                                    |
| One registration           | The folder's                    | That one's, if most of the names hold it        |
| Several                    | By its name, else the folder's  | By its name; one that holds none is not placed  |
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from turbotrend.core.wording import listed
from turbotrend.ingest.identity.file_names import registrations_in
from turbotrend.ingest.identity.paths import UNNAMED, aircraft_key, aircraft_of_folders, is_plain
from turbotrend.ingest.identity.tails import is_registration
from turbotrend.ingest.sources.files import File, is_document

_FLEET_NUMBER = re.compile(
    r"([A-ZА-Я]{1,4}|[a-z]{1,2}|(?i:heli(copter)?|ship|aircraft|tail|борт))?[-_ ]?\d{1,6}[A-Z]{0,2}"
)  # AC07, H-21, Ship 3, 25432
_FIRST_WORD = re.compile(r"[^\W\d_]+(?:-?\d{1,3}(?![\d.:-]\d))?|[1-9]\d{4}(?!\d)")
_LATER_MARK = re.compile(
    r"(?<=\d[-_ ])(?!(?i:f|e|v|eng|flt|leg|log|run|part|test|day)-?\d)"
    r"(?:[A-Za-z]{1,4}-?\d{1,3}|[A-Za-z]_[A-Za-z]{4}|[A-Z]{2}_[A-Z]{3}|[CDFGI][A-Z]{4})(?![^\W_])"
)  # after a date, where most words are places: ac07, g_abcd, VH_ABC, GABCD
_ENGINE_ID = re.compile(r"(.*\S) ?/ ?(?:#|[Ee](?:ng)? ?)?[1-8]")  # G-ABCD/1
_MOST_NAMED = 4  # aircraft, in a message


class NamedBy(StrEnum):
    """What gave a log its aircraft."""

    PERSON = "you"
    TAIL = "the tail number in the log"
    FILE = "the file's name"
    FOLDER = "the folder"


class Owner(NamedTuple):
    aircraft: str  # empty if there is no telling
    named_by: NamedBy
    doubt: str = ""  # why a person should check it; with no aircraft, why there is none
    series: str = ""  # a word of its name, where such words may be different aircraft


@dataclass(frozen=True)
class Naming:
    """How logs are given to aircraft. It needs only the files' paths, so it is known before they are read."""

    by_path: Mapping[str, Owner] = field(default_factory=dict)  # the owner of a log with no tail number
    aircraft: str | None = None  # that a person named for all of the logs
    chosen: Mapping[str, str] = field(default_factory=dict)  # and for some, by `log_key`
    known: Mapping[str, str] = field(default_factory=dict)  # a store's aircraft, by the `aircraft_key` of any name

    @classmethod
    def of_files(cls, files: Iterable[File], aircraft: str | None = None) -> "Naming":
        files = list(files)
        folders = aircraft_of_folders({file.folder for file in files if not is_document(file)})
        return cls(find_owners(files, lambda folder: folders.get(folder, UNNAMED), {}), aircraft)

    def owner(self, path: str, tail: str | None = None) -> Owner:
        if given := self.chosen.get(log_key(path, tail)) or self.chosen.get(path) or self.aircraft:
            found = Owner(given, NamedBy.PERSON)
        else:
            found = Owner(tail, NamedBy.TAIL) if tail else self.by_path.get(path) or Owner(UNNAMED, NamedBy.FOLDER)
        if (engine := _ENGINE_ID.fullmatch(found.aircraft)) and aircraft_key(found.aircraft) not in self.known:
            fix = f"write {engine[1]}, and give the engine's number in each value's name, or in a column Engine"
            return found._replace(aircraft="", doubt=f"{found.aircraft} names an engine, and not an aircraft: {fix}")
        known = self.known.get(aircraft_key(found.aircraft))
        return found._replace(aircraft=known) if known else found


def log_key(path: str, tail: str | None) -> str:
    """What a person's choice of aircraft is kept under. One table may hold several aircraft's logs."""
    return f"{path} [{tail}]" if tail else path


def find_owners(
    files: Iterable[File], of_folder: Callable[[tuple[str, ...]], str], known: Mapping[str, str]
) -> dict[str, Owner]:
    """Each file's owner, by path. `of_folder` gives a folder's name. A manual's or a picture's name has no say."""
    folders = defaultdict(list)
    for file in files:
        folders[of_folder(file.folder), is_document(file)].append(file)
    found = (_in_folder(folder, own, known) for (folder, _), own in folders.items())
    return {path: owner for owners in found for path, owner in owners.items()}


def _in_folder(folder: str, files: list[File], known: Mapping[str, str]) -> dict[str, Owner]:
    in_name = _without_counters({file.path: _aircraft_in(_own_name(file), known) for file in files})
    counts = Counter(filter(None, in_name.values()))
    is_known = aircraft_key(folder) in known
    if (
        not is_known
        and len(registrations := registrations_in(folder)) == 1
        and is_plain(folder.upper().replace(min(registrations), ""))
    ):
        folder = min(registrations)  # as of an archive called "G-ABCD March 2026"
    is_aircraft = _is_aircraft_name(folder) or (is_known and not is_plain(folder))
    by_folder = Owner(folder, NamedBy.FOLDER)
    if not counts:
        return dict.fromkeys(in_name, by_folder) if is_aircraft or is_known else _by_series(by_folder, files)
    first, is_most = min(counts), 2 * counts.total() >= len(files)
    if len(counts) == 1 and (is_aircraft or not (is_most or is_plain(folder))):
        meant = known.get(aircraft_key(folder), folder)
        is_other = aircraft_key(first) != aircraft_key(meant) and (
            is_registration(meant) or aircraft_key(first) in known
        )
        doubt = f"Files named for {first} lie in the folder of {folder}." if is_other else ""
        doubted = by_folder._replace(doubt=doubt)
        return {path: doubted if name else by_folder for path, name in in_name.items()}
    if is_aircraft or folder == UNNAMED:
        others = by_folder
    elif len(counts) > 1:
        names = listed(sorted(counts)[:_MOST_NAMED])
        others = Owner("", NamedBy.FOLDER, f"it names no aircraft, and lies among logs of {names}: say whose it is")
    else:
        doubt = f"In {folder}, some files are named for {first}, and some for no aircraft."
        others = Owner(first, NamedBy.FILE, doubt) if is_most else by_folder._replace(doubt=doubt)
    return {path: Owner(name, NamedBy.FILE) if name else others for path, name in in_name.items()}


def _own_name(file: File) -> str:
    """A file that is packed by itself has its archive's name too."""
    if ".zip" not in file.path.lower():
        return file.name
    path = PurePath(file.path)
    is_packed_alone = path.parent.suffix.lower() == ".zip" and file.folder[-1:] != (path.parent.stem,)
    return f"{path.parent.stem} {file.name}" if is_packed_alone else file.name


def _aircraft_in(name: str, known: Mapping[str, str]) -> str | None:
    """A registration, or an aircraft that is known in any spelling. A name that holds two gives neither."""
    found = {known.get(aircraft_key(each), each) for each in registrations_in(name)}
    words = re.findall(r"[^\W_]+", name) if known else []
    phrases = (each for each in (*words, *map("-".join, pairwise(words))) if not each[0].isdigit())
    for key in map(aircraft_key, phrases):
        if key in known and len(key) > 2 and _is_aircraft_name(known[key]):
            found.add(known[key])
    return found.pop() if len(found) == 1 else None


def _without_counters(in_name: dict[str, str | None]) -> dict[str, str | None]:
    """N1001, N1002 and N1003, once each, are the numbers of flights."""
    numbers = [int(name[1:]) for name in in_name.values() if name and re.fullmatch(r"N\d+", name)]
    counts_up = len(set(numbers)) == len(numbers) > 2 and max(numbers) - min(numbers) < 2 * len(numbers)
    return dict.fromkeys(in_name) if counts_up else in_name


def _is_aircraft_name(name: str) -> bool:
    return is_registration(name) or registrations_in(name) == {name.upper()} or bool(_FLEET_NUMBER.fullmatch(name))


def _by_series(owner: Owner, files: list[File]) -> dict[str, Owner]:
    """Names such as AC01_0314, AC01_0315, AC02_0314 and AC02_0315 may well be two aircraft's.

    So may log_AC01_0314 and log_AC02_0314: words that all the names begin with say nothing. And so may 0314_AC01
    and 0314_AC02.
    """
    shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix([file.name for file in files]))  # noqa: RUF071 - no paths
    shared = "" if any(map(str.isdigit, shared)) else shared
    first_words = {file.path: _FIRST_WORD.match(file.name, len(shared)) for file in files}
    series = {path: shared + word[0] if word else "" for path, word in first_words.items()}
    if len(words := _repeated(series, shared)) < 2:
        series = {file.path: mark[0] if (mark := _LATER_MARK.search(file.name)) else "" for file in files}
        words = _repeated(series)
    if len(words) < 2:
        return dict.fromkeys(series, owner)
    doubt = f"The names of the files hold {listed(words[:_MOST_NAMED])}, which may be different aircraft."
    return {path: owner._replace(doubt=doubt, series=word if word in words else "") for path, word in series.items()}


def _repeated(series: Mapping[str, str], shared: str = "") -> list[str]:
    counts = Counter(series.values())
    return sorted(word for word, count in counts.items() if count > 1 and not is_plain(word.removeprefix(shared)))
