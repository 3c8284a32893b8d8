"""Aircraft's names, kept the same from one import to the next."""

import json
from collections.abc import Mapping, Sequence

from sqlalchemy import select

from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAircraft, StoredLog
from turbotrend.fleet.imports.placing import FINGERPRINT
from turbotrend.ingest.identity.file_names import registrations_in
from turbotrend.ingest.identity.owners import NamedBy, Naming, Owner, find_owners, log_key
from turbotrend.ingest.identity.paths import UNNAMED, aircraft_key, aircraft_of_folders
from turbotrend.ingest.sources.files import File, is_document

LOGS_FOR_REGISTRATION = 10  # an aircraft's logs, whose names show its registration if they all hold it
NO_AIRCRAFT = "it has no tail number: say which aircraft it is of"


def naming_in(
    store: Store,
    files: Sequence[File],
    aircraft: str | None = None,
    chosen: Mapping[str, str] | None = None,
    refuse_unnamed: bool = False,
) -> Naming:
    """Work out whose each file is.

    With `refuse_unnamed`, a log that nothing names has no aircraft, and not a stand-in name.
    """
    fleet, known = store.fleet(), spellings(store)
    first = {tuple(json.loads(each.folder)): each.name for each in fleet if each.folder}
    # A folder called "logs" names an aircraft until a second one turns up, which must not then be taken for it.
    folders = aircraft_of_folders({*(file.folder for file in files if not is_document(file)), *first})
    earlier = {folders[folder]: name for folder, name in first.items()}
    is_new = any(aircraft_key(each) not in known for file in files for each in registrations_in(file.name))
    in_names = (_registrations_in_use(store, fleet) if is_new else {}) | known
    in_names |= {aircraft_key(folder): name for folder, name in earlier.items()}
    owners = find_owners(files, lambda folder: folders.get(folder, UNNAMED), in_names)
    for path, owner in owners.items():
        if owner.named_by is NamedBy.FOLDER and owner.aircraft in earlier:
            owners[path] = owner._replace(aircraft=earlier[owner.aircraft])
        if refuse_unnamed and owners[path].aircraft == UNNAMED:
            owners[path] = owner._replace(aircraft="", doubt=NO_AIRCRAFT)
    return Naming(owners, aircraft, chosen or {}, known)


def naming_of_stored(store: Store, logs: Sequence[StoredLog]) -> Naming:
    """The naming by which stored logs are read again: each stays with its aircraft, whatever its file says."""
    owners = {log.path: Owner(log.aircraft, NamedBy.PERSON) for log in logs}
    return Naming(owners, None, {log_key(log.path, tail_in(log)): log.aircraft for log in logs}, spellings(store))


def tail_in(log: StoredLog) -> str | None:
    """The tail number that its file gives."""
    return FINGERPRINT.load(log.fingerprint).identity.tail


def spellings(store: Store) -> dict[str, str]:
    """Each aircraft, by the `aircraft_key` of its name and of its former names."""
    former = {aircraft_key(old): each.name for each in store.fleet() for old in each.former_names}
    return former | {aircraft_key(each.name): each.name for each in store.fleet()}


def _registrations_in_use(store: Store, fleet: Sequence[StoredAircraft]) -> dict[str, str]:
    """Files named for G-ABCD go on to the aircraft that has been getting them, whatever that is called."""
    found = {}
    for aircraft in fleet:
        query = select(StoredLog.name).where(StoredLog.aircraft == aircraft.name, StoredLog.place.is_not(None))
        names = store.session.scalars(query.order_by(StoredLog.place.desc()).limit(LOGS_FOR_REGISTRATION))
        in_names = [registrations_in(name) for name in names]
        if in_names and len(in_all := set.intersection(*in_names)) == 1:
            found[aircraft_key(in_all.pop())] = aircraft.name
    return found
