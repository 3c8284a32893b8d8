"""Keeping the alerts on record up to date, so that none changes unseen.

| What changed        | The alert on record                                                                     |
|---------------------|-----------------------------------------------------------------------------------------|
| New flights came    | Its words follow the evidence, and it may end                                           |
| A review, or a note | Its causes follow the precedents, and its status the forecast                           |
| The past was edited | It follows the analysis: it may move, end or be withdrawn, and a note says why          |
| The analysis is new | It stays as it is, and a note says where they disagree. If it is open, it is held open  |
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from sqlalchemy import select

from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.core.saving import Codec
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAlert, StoredNote
from turbotrend.fleet.records.matching import RecordedAlert, moment_key, overlaps, seconds_between
from turbotrend.monitor.formats import ALERT, MOMENT, NAMES

CLEARLY_APART_S = 300.0  # a newer analysis that raises an alert within this of its time agrees with it
WORN_SHARE = 0.5  # of a shift: if wear accounts for more, a newer analysis is said to take it for wear
FOUND = Codec(list[Alert], NAMES)


class ChangeKind(Enum):
    NEW_DATA = auto()  # flights, readings or samples that follow all that is stored
    REVIEW_OR_NOTE = auto()  # reviews, and events that the monitor is not told of
    PAST = auto()  # anything that alters what was already analysed
    NEW_ANALYSIS = auto()  # the code has changed, or the cache was made again


@dataclass(frozen=True)
class Change:
    """Why a monitor is run."""

    kind: ChangeKind
    words: str  # to follow "After", as in "log 5 was removed"

    @property
    def is_new_analysis(self) -> bool:
        return self.kind is ChangeKind.NEW_ANALYSIS


def merge_changes(*changes: Mapping[str, Change]) -> dict[str, Change]:
    """One change for each aircraft: the first to its past, or else the first of any kind."""
    found: dict[str, Change] = {}
    for name, change in (item for each in changes for item in each.items()):
        if name not in found or (change.kind is ChangeKind.PAST and found[name].kind is not ChangeKind.PAST):
            found[name] = change
    return found


def on_record(store: Store, aircraft: str) -> list[RecordedAlert]:
    query = select(StoredAlert).where(StoredAlert.aircraft == aircraft).order_by(StoredAlert.id)
    rows = store.session.scalars(query).all()
    alerts, found = ALERT.load_all([row.alert for row in rows]), FOUND.load_all([row.found for row in rows])
    seen_until = MOMENT.load_all([row.seen_until for row in rows])
    return [RecordedAlert(*parts, parts[0].found_ids) for parts in zip(rows, alerts, found, seen_until, strict=True)]


class AlertRecorder:
    """Writes down what one change did to one aircraft's alerts. `now` is the end of its last flight."""

    def __init__(self, store: Store, aircraft: str, change: Change, now: Moment) -> None:
        self._store, self._aircraft, self._change, self._now = store, aircraft, change, now
        self._new: list[RecordedAlert] = []

    def enter(self, alerts: Mapping[int, Alert]) -> list[RecordedAlert]:
        """Give numbers to a monitor's new alerts. `update` must follow."""
        for number, alert in alerts.items():
            row = StoredAlert(aircraft=self._aircraft, position=alert.engine)
            self._store.session.add(row)
            self._new.append(RecordedAlert(row, alert, [], self._now, [number]))
        self._store.session.flush()
        return self._new

    def update(self, record: RecordedAlert, found: list[Alert], worn: Mapping[str, float]) -> None:
        """Bring one alert on record up to date.

        `found` is what the analysis now gives for it, and `worn` how far ordinary wear has moved each channel.
        """
        if record in self._new:
            self._take_new(record, found[0])
        elif self._change.is_new_analysis:
            self._compare(record, found, worn)
        elif record.row.held_since:
            self._take_up_held(record, found)
        elif found:
            # A review or a note is no new evidence, so it leaves the words of an older analysis alone.
            if found != record.found and (
                self._change.kind is not ChangeKind.REVIEW_OR_NOTE or record.found == [record.alert]
            ):
                self._follow(record, found)
        elif record.found:
            self.withdraw(record)
        if found and not record.row.held_since:
            record.seen_until = record.alert.ended or self._now
        record.found, row = found, record.row
        row.alert, row.seen_until = ALERT.dump(record.alert), MOMENT.dump(record.seen_until)
        row.found, row.found_ids = FOUND.dump(found), record.ids

    def withdraw(self, record: RecordedAlert) -> None:
        row = record.row
        if not row.withdrawn:
            self._note_change(record, "it is no longer raised, and is withdrawn")
        row.withdrawn, row.held_since, row.found, row.found_ids = True, None, FOUND.dump([]), []

    def end_held(self, record: RecordedAlert, end: Moment | None, why: str) -> None:
        """End a held alert, which has no monitor to end it. With None it opens again: the work was taken back."""
        if (end is None) != (record.alert.ended is None):
            self._note_change(record, f"it ends at {_when(end)}: {why}" if end else "it is open again")
            record.alert = replace(record.alert, ended=end)
            record.row.alert = ALERT.dump(record.alert)

    def _take_new(self, record: RecordedAlert, alert: Alert) -> None:
        record.alert = alert
        if self._change.is_new_analysis:
            self._note(record, "Newer analysis raised it, in flights that were already stored.")

    def _follow(self, record: RecordedAlert, found: list[Alert], keep_time: bool = False) -> None:
        old, before = record.alert, record.found
        # It keeps the time at which an older analysis raised it, unless this very change has moved it.
        keep_time |= bool(before) and not _raised_alike(old, before[0]) and _raised_alike(before[0], found[0])
        timing = old if keep_time else found[0]
        new = record.alert = replace(found[-1], raised=timing.raised, onset=timing.onset)
        clauses = ["it is raised again"] if record.row.withdrawn else []
        if not _raised_alike(old, new):
            clauses.append(f"it is raised at {_when(new.raised)}, not {_when(old.raised)}")
        if self._change.kind is ChangeKind.PAST:
            if (old.ended is None) != (new.ended is None):
                clauses.append(f"it ends at {_when(new.ended)}" if new.ended else "it goes on")
            if likeliest_cause(old) != likeliest_cause(new):
                clauses.append(f"its likeliest cause is {self._cause(new)}, not {self._cause(old)}")
        if clauses:
            self._note_change(record, "; ".join(clauses))
        in_older_words = keep_time if not before else old.summary != before[-1].summary
        if in_older_words and old.summary != new.summary:
            self._note(record, f"Its words now follow the newer analysis. It said: {old.summary}")
        record.row.withdrawn = False

    def _take_up_held(self, record: RecordedAlert, found: list[Alert]) -> None:
        """If the newer analysis has come to see it after all, that follows it from here on."""
        if not found or found == record.found:
            return
        if not found[-1].ended or moment_key(found[-1].ended) > moment_key(record.seen_until):
            record.row.held_since = None
            self._note_change(record, f"the newer analysis raises it too, at {_when(found[-1].raised)}")
            self._follow(record, found, keep_time=True)

    def _compare(self, record: RecordedAlert, found: list[Alert], worn: Mapping[str, float]) -> None:
        row, goes_on = record.row, bool(found) and not found[-1].ended
        if row.withdrawn:
            if not found:
                return
            row.withdrawn, record.alert = False, replace(record.alert, ended=found[-1].ended)
        differences = self._differences(record.alert, found)
        is_news = differences != self._differences(record.alert, record.found)
        if goes_on:
            row.held_since, record.alert = None, replace(record.alert, ended=None)
        elif not record.alert.ended:
            row.held_since = row.held_since or datetime.now()
        if is_news:
            if record.is_held and _is_wear(record.alert, worn):
                differences.append("takes it for ordinary wear")
            said = "; ".join([*differences, *self._on_siblings(record, found)]) or "raises it as it stands"
            stays = " It stays open until it is dealt with." if record.is_held and row.active else ""
            self._note(record, f"Newer analysis {said}.{stays}")

    def _differences(self, alert: Alert, found: list[Alert]) -> list[str]:
        """Where an analysis differs from an alert on record, in clauses that follow "Newer analysis"."""
        if not found:
            return ["does not raise it"]
        first, last, clauses = found[0], found[-1], []
        apart_s = seconds_between(alert.raised, first.raised)
        if apart_s is None or abs(apart_s) > CLEARLY_APART_S:
            clauses.append(f"raises it at {_when(first.raised)}, not {_when(alert.raised)}")
        if last.ended and not alert.ended:
            clauses.append(f"ends it at {_when(last.ended)}")
        if alert.ended and not last.ended:
            clauses.append(f"finds that it did not end at {_when(alert.ended)}, so it is open again")
        if likeliest_cause(alert) != likeliest_cause(last):
            clauses.append(f"has {self._cause(last)} as its likeliest cause, not {self._cause(alert)}")
        if alert.status is not last.status:
            clauses.append(f"puts it at {last.status}, not {alert.status}")
        return clauses

    def _on_siblings(self, record: RecordedAlert, found: list[Alert]) -> list[str]:
        if found or record.alert.kind is Kind.EXCEEDANCE:
            return []
        return [
            f"raises alert {new.row.id} on engine {new.alert.engine} in that time"
            for new in self._new
            if new.alert.engine != record.alert.engine
            and new.alert.kind is record.alert.kind
            and overlaps(record, new.alert, self._now)
        ]

    def _cause(self, alert: Alert) -> str:
        name = likeliest_cause(alert)
        return knowledge_base(self._store.profile_of(self._aircraft)).label(name) if name else "none"

    def _note_change(self, record: RecordedAlert, clause: str) -> None:
        self._note(record, f"After {self._change.words}, {clause}.")

    def _note(self, record: RecordedAlert, text: str) -> None:
        self._store.session.add(StoredNote(alert=record.row.id, text=text))


def _is_wear(alert: Alert, worn: Mapping[str, float]) -> bool:
    """Whether wear accounts for most of a trend's shift in each channel that it was raised for."""
    shifts = {channel: shift for channel, shift in alert.shifts.items() if channel in alert.channels}
    explained = (worn.get(channel, 0.0) * shift > WORN_SHARE * shift**2 for channel, shift in shifts.items())
    return alert.kind is Kind.TREND and bool(shifts) and all(explained)


def likeliest_cause(alert: Alert) -> str | None:
    return alert.causes[0].name if alert.causes else None


def _raised_alike(one: Alert, other: Alert) -> bool:
    return moment_key(one.raised) == moment_key(other.raised)


def _when(moment: Moment) -> str:
    """A moment in words, to the second, since a late log may move an alert by less than a minute."""
    if moment.time is None:
        return f"{moment.seconds:.0f} s into {moment.log}"
    return f"{moment.time:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")  # as of a reading that has only a date
