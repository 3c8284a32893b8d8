"""Baselines and alerts become part of the record, alerts get notes, and events a part.

Format 1 kept a baseline only in its cache, so its flights and its pool are recovered from there.
"""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import sqlalchemy as sa
from alembic import op

from turbotrend.ingest.sources.files import natural_order

revision = "2"
down_revision = "1"

# These are as release 0.1.0 had them.
POOL_AIRCRAFT, FEWEST_FLIGHTS = 32, 8
STARTS_BASELINE = ("engine_change", "module_change", "sensor_change", "rebaseline")
BUILT_IN_PROFILES = {  # by the SHA-256 of what a store kept of them
    "db0fbaa2df2b97d17beb4a27c8b6ce858f08d602a186c4fc3dbf5a2be8930f70": "turboshaft",
    "9a911babec149113d788f64e79c02853b473afce420e72c194046ee1a750526e": "turbofan",
    "1e3f2ac0bf3561b15949b9f31dc3557af515a620665f152d3142b548b0eddd49": "tv3-117",
}


@dataclass
class OldBaseline:
    aircraft: str
    learn: int | None
    logs: list[int]
    first_s: float
    flights: bytes
    complete: str  # when the last of its logs was added
    is_first: bool
    learned: dict[str, Any]
    id: int = 0
    pool: list[int] = field(default_factory=list)


def upgrade() -> None:
    baselines = _old_baselines()
    for table in ("engines", "flights", "checkpoints"):
        op.execute(f"DELETE FROM {table}")
    op.execute("DELETE FROM settings WHERE name = 'analysed_by'")
    op.execute("ALTER TABLE logs RENAME COLUMN marks TO fingerprint")
    _remake_cache_tables()
    _record_baselines(baselines)
    _extend_alerts()
    op.add_column("events", sa.Column("has_hour", sa.Boolean(), nullable=False, server_default="1"))
    op.add_column("events", sa.Column("part", sa.String(), nullable=True))
    _name_built_in_profile()


def _rows(query: str, **values: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query), values))


def _of_aircraft() -> sa.Column[str]:
    return sa.Column("aircraft", sa.String(), sa.ForeignKey("aircraft.name"), nullable=False)


def _remake_cache_tables() -> None:
    op.drop_table("baselines")
    op.drop_table("checkpoints")
    op.create_table(
        "learned_baselines",
        _of_aircraft(),
        sa.Column("checksum", sa.String(), nullable=False),
        sa.Column("baseline", sa.Integer(), sa.ForeignKey("baselines.id"), nullable=False),
        sa.Column("first_flight", sa.Integer(), nullable=True),
        sa.Column("learned", sa.LargeBinary(), nullable=False),
        sa.Column("joined", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("aircraft", "checksum"),
    )
    op.create_table(
        "checkpoints",
        _of_aircraft(),
        sa.Column("logs", sa.Integer(), nullable=False),
        sa.Column("flights", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.Column("lasting", sa.Boolean(), nullable=False),
        sa.Column("bookmark", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("aircraft", "logs"),
    )


def _record_baselines(baselines: list[OldBaseline]) -> None:
    table = op.create_table(
        "baselines",
        sa.Column("id", sa.Integer(), primary_key=True),
        _of_aircraft(),
        sa.Column("learn", sa.Integer(), nullable=True),
        sa.Column("logs", sa.JSON(), nullable=False),
        sa.Column("first_s", sa.Float(), nullable=False),
        sa.Column("flights", sa.LargeBinary(), nullable=False),
        sa.Column("pool", sa.JSON(), nullable=False),
        sa.Column("in_use", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_baselines_aircraft", "baselines", ["aircraft"])
    names = ("id", "aircraft", "learn", "logs", "first_s", "flights", "pool")
    op.bulk_insert(table, [{name: getattr(each, name) for name in names} | {"in_use": True} for each in baselines])


def _extend_alerts() -> None:
    op.add_column("alerts", sa.Column("found", sa.LargeBinary(), nullable=False, server_default=sa.text("x'5b5d'")))
    op.add_column("alerts", sa.Column("found_ids", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("alerts", sa.Column("withdrawn", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("alerts", sa.Column("held_since", sa.DateTime(), nullable=True))
    op.execute("UPDATE alerts SET found = CAST('[' || CAST(alert AS TEXT) || ']' AS BLOB) WHERE place NOT NULL")
    op.execute("UPDATE alerts SET withdrawn = place IS NULL")
    op.drop_column("alerts", "place")
    op.create_table(
        "notes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("alert", sa.Integer(), sa.ForeignKey("alerts.id"), nullable=True),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
    )
    op.create_index("ix_notes_alert", "notes", ["alert"])


def _name_built_in_profile() -> None:
    """Format 1 kept only a profile's values, so one that extends a built-in profile can't be known as such."""
    for (saved,) in _rows("SELECT value FROM settings WHERE name = 'profile'"):
        if name := BUILT_IN_PROFILES.get(hashlib.sha256(saved.encode()).hexdigest()):
            insert = sa.text("INSERT INTO settings VALUES ('profile_layers', :layers)")
            op.execute(insert.bindparams(layers=json.dumps([name])))


def _old_baselines() -> list[OldBaseline]:
    """Those in use. An aircraft whose cache is damaged gives none, and learns as a new one would."""
    restarts, found = _restarts(), []
    for aircraft, learn in _rows("SELECT name, learn FROM aircraft"):
        try:
            found += _baselines_of(aircraft, learn, restarts[aircraft])
        except (ValueError, LookupError):
            continue
    for number, baseline in enumerate(found, 1):
        baseline.id = number
    firsts = [each for each in found if each.is_first]
    arrivals = dict(_rows("SELECT aircraft, min(added) FROM logs GROUP BY aircraft"))
    for baseline in firsts:
        baseline.pool = _pool(baseline, firsts, arrivals)
    return found


def _restarts() -> dict[str, list[tuple[str, int | None]]]:
    """By aircraft and in order, the time at which each new baseline was asked for, and from how many logs."""
    found, last_on = defaultdict(list), dict[str, tuple[str, int]]()
    serial_at: dict[tuple[str, int], str | None] = {}
    query = "SELECT kind, aircraft, position, time, serial, learn FROM events WHERE undone IS NULL ORDER BY time, id"
    for kind, aircraft, position, time, serial, learn in _rows(query):
        if kind in STARTS_BASELINE:
            found[aircraft].append((time, learn))
        if kind in ("installed", "engine_change"):
            here, left = (aircraft, position), last_on.get(serial)
            if time and left and left != here and serial_at[left] == serial:  # its old position starts afresh too
                found[left[0]].append((time, None))
                serial_at[left] = None
            serial_at[here] = serial
            if serial:
                last_on[serial] = here
    return found


def _baselines_of(aircraft: str, learn: int | None, restarts: list[tuple[str, int | None]]) -> list[OldBaseline]:
    """Each was learned from the learning flights before its first watched one, back to the last restart."""
    found: list[OldBaseline] = []
    previous = 0
    in_use = "SELECT first_flight, learned FROM baselines WHERE aircraft = :aircraft AND first_flight NOT NULL"
    learning = """
        SELECT time, log, entry, added FROM flights JOIN logs ON logs.id = log
        WHERE flights.aircraft = :aircraft AND learning AND number >= :first AND number < :end ORDER BY number
    """
    for first_flight, learned in _rows(f"{in_use} ORDER BY first_flight", aircraft=aircraft):
        flights = _rows(learning, aircraft=aircraft, first=previous, end=first_flight)
        since, asked = [("", learn), *(each for each in restarts if each[0] <= flights[-1].time)][-1]
        flights = [flight for flight in flights if flight.time >= since]
        entries = [_entry(flight.entry) for flight in flights]
        first_s, keys = entries[0]["first_s"], _learned_from(entries, asked)
        logs, complete = list(dict.fromkeys(each.log for each in flights)), max(each.added for each in flights)
        found.append(OldBaseline(aircraft, asked, logs, first_s, keys, complete, not found, json.loads(learned)))
        previous = first_flight
    return found


def _entry(packed: bytes) -> dict[str, Any]:
    """A flight of the logbook: a line for itself, and one for each engine."""
    first, *others = packed.split(b"\n")
    engines = {int(parts[0]): json.loads(parts[1]) for parts in (line.split(b"\t") for line in others)}
    entry: dict[str, Any] = json.loads(first)
    return entry | {"measured": any(engines[each]["deviations"] for each in entry["learning"] if each in engines)}


def _learned_from(entries: list[dict[str, Any]], asked: int | None) -> bytes:
    """Not typed readings beside recorded flights, nor a whole first set of flights that taught nothing."""
    unmeasured = [entry["measured"] for entry in entries].index(True)
    recorded = accumulate((not entry["is_reading"] for entry in entries), max)
    taken = [entry for entry, beside in zip(entries, recorded, strict=True) if not (entry["is_reading"] and beside)]
    failed = entries[:unmeasured] if unmeasured >= (asked or FEWEST_FLIGHTS) else []
    return json.dumps([[e["log"], e["log_start"], e["first_s"]] for e in taken if e not in failed]).encode()


def _pool(own: OldBaseline, firsts: list[OldBaseline], arrivals: dict[str, str]) -> list[int]:
    """Format 1 kept how many others a baseline borrowed from, and not which.

    Those that were learned in the same fit share its frame. The others only lent their flights: they had the same
    channels, stood in the same run of up to 32 names, and were the first to complete their learning flights.
    """
    maps = own.learned["maps"]
    alike = [each for each in firsts if each.learned["maps"]["layout"] == maps["layout"]]
    fitted_with = {each.id for each in alike if each.learned["maps"]["frame"] == maps["frame"]}
    made = max(each.complete for each in alike if each.id in fitted_with)
    names = sorted((name for name, arrived in arrivals.items() if arrived <= made), key=natural_order)
    count = -(-len(names) // POOL_AIRCRAFT)
    runs = (names[len(names) * run // count : len(names) * (run + 1) // count] for run in range(count))
    neighbours = next(run for run in runs if own.aircraft in run)
    alike.sort(key=lambda b: (b is not own, b.id not in fitted_with, b.aircraft not in neighbours, b.complete))
    pool = alike[: own.learned["pooled_with"] + 1]
    return [each.id for each in sorted(pool, key=lambda each: natural_order(each.aircraft))]
