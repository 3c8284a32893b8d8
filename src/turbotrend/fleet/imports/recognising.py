"""Knowing an import's files again: those that are stored, and those whose logs a person has removed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select

from turbotrend.fleet.db.store import Store, in_batches
from turbotrend.fleet.db.tables import Removal, StoredLog
from turbotrend.fleet.imports.naming import tail_in
from turbotrend.fleet.imports.placing import FEW_ROWS, FINGERPRINT
from turbotrend.ingest.batch import Result
from turbotrend.ingest.identity.aircraft import same_flight
from turbotrend.ingest.intake import Entry, FileOutcome, Outcome
from turbotrend.ingest.sources.files import File

IsWanted = Callable[[StoredLog], bool]  # whether an import asks for a removed log to be read anew


class KnownLog(NamedTuple):
    """The little that is needed of a `StoredLog`, since a folder may hold many thousands."""

    id: int
    aircraft: str
    name: str
    rows: int
    removed: str | None
    removal: Removal | None
    settled: bool
    original: str
    samples: str


@dataclass
class Recognised:
    outcomes: dict[str, FileOutcome] = field(default_factory=dict)  # by path, of the files that need not be read
    aircraft: set[str] = field(default_factory=set)  # whose those are
    logs: dict[str, list[KnownLog]] = field(default_factory=dict)  # all that were made of the files, by original
    staying_out: list[StoredLog] = field(default_factory=list)  # removed logs whose files are among them


def recognise(
    store: Store, files: Sequence[File], originals: Mapping[str, str | None], is_wanted: IsWanted, by_name: bool
) -> Recognised:
    """Find the files that need not be read. `originals` are their names in the store, by path.

    With `by_name`, a file that the user named lets its removed log back. That is not so if others among them are
    stored, as when a shell has put a whole folder's names in the place of a `*`.
    """
    logs = _by_original(store, filter(None, originals.values()))
    found = Recognised(logs=logs)
    latest = {original: _latest(store, own) for original, own in logs.items()}
    by_name = by_name and all(any(log.removal is Removal.BY_A_PERSON for log in own) for own in latest.values())
    for file in files:
        own = [log for log in latest.get(originals[file.path] or "", []) if log.removal is not Removal.FILES_LOST]
        removed = [store.get(StoredLog, log.id, "log") for log in own if log.removal is Removal.BY_A_PERSON]
        if not own or (removed and ((by_name and file.named) or any(map(is_wanted, removed)))):
            continue
        found.staying_out += removed
        if any(log.settled for log in own):
            kept = [log for log in own if not log.removed] or own[-1:]
            rows = sum(log.rows for log in kept)
            found.outcomes[file.path] = FileOutcome(file.path, Outcome.DUPLICATE, rows, _reason(kept[-1]))
            found.aircraft |= {log.aircraft for log in own}
    return found


def keep_out(removed: Sequence[StoredLog], results: Iterable[Result[Entry[Any]]]) -> None:
    """Mark as duplicates the copies of removed logs, such as the same flight in a workbook in the same folder."""
    by_start = defaultdict(list)
    for log in removed:
        by_start[log.start, log.rows].append((log, FINGERPRINT.load(log.fingerprint).identity))
    for entry in (entry for result in results for entry in result.kept):
        new = entry.identity
        for log, old in by_start.get((new.start, new.rows), []):
            can_be_compared = new.rows >= FEW_ROWS or new.tail == old.tail is not None
            if can_be_compared and set(new.signals) <= set(old.signals) and same_flight(new, old):
                entry.outcome = Outcome.DUPLICATE
                entry.reason = (
                    f"the same flight as {log.aircraft}'s {log.name}, which was removed {log.removed}. "
                    "If it corrects that log, add it by itself"
                )


def _latest(store: Store, logs: list[KnownLog]) -> list[KnownLog]:
    """Of one file's logs, oldest first, the last that was made of each of its tables."""
    if len(logs) < 2:
        return logs
    tails = (tail_in(store.get(StoredLog, log.id, "log")) for log in logs)
    return list({(log.name.partition(" [")[2], tail): log for log, tail in zip(logs, tails, strict=True)}.values())


def _reason(log: KnownLog) -> str:
    if log.removal is Removal.BY_A_PERSON:
        return f"it stays out until it is let back into {log.aircraft}'s logs, since it was removed {log.removed}"
    return f"it was removed {log.removed}" if log.removed else f"already stored, as {log.aircraft}'s {log.name}"


def _by_original(store: Store, names: Iterable[str]) -> dict[str, list[KnownLog]]:
    logs, columns = defaultdict[str, list[KnownLog]](list), [getattr(StoredLog, name) for name in KnownLog._fields]
    for batch in in_batches(list(set(names))):
        query = select(*columns).where(StoredLog.original.in_(batch)).order_by(StoredLog.id)
        for log in map(KnownLog._make, store.session.execute(query).all()):
            logs[log.original].append(log)
    return logs
