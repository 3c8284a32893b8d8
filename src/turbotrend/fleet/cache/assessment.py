"""How an aircraft's engines stand, once the record of alerts, reviews and maintenance is set against its monitor."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import select

from turbotrend.assessment import coverage, standing
from turbotrend.assessment.examination import Examination, examine
from turbotrend.assessment.mechanical import examine_samples, with_noted_chips
from turbotrend.assessment.results import Engine
from turbotrend.assessment.reviews import AlertOnRecord, Dismissal
from turbotrend.assessment.sample_watch import FlightHours, Sampled
from turbotrend.core.findings import Alert, Confirmation, Kind, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.maintenance import EventKind
from turbotrend.core.mechanical import Sample
from turbotrend.fleet.cache import ranking
from turbotrend.fleet.cache.logbook import FlightIndex
from turbotrend.fleet.cache.replay import StoredMonitor
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import DECISIONS, ReviewState, StoredAlert, StoredEvent, StoredReview
from turbotrend.fleet.records import cases
from turbotrend.fleet.records.dismissals import Extent, extent_of
from turbotrend.fleet.records.installations import installation_at
from turbotrend.fleet.records.matching import RecordedAlert
from turbotrend.fleet.records.reviews import confirmation_in, deciding_review, needs_a_look, verdict_of
from turbotrend.fleet.records.samples import current_samples
from turbotrend.fleet.records.work import entry_of, work_on
from turbotrend.fleet.results import Installation
from turbotrend.monitor.alerts import AlertId


@dataclass
class Assessment:
    """One aircraft's monitor, set against its record. The monitor has taken all its logs, and is saved."""

    store: Store
    monitor: StoredMonitor
    installations: list[Installation]
    records: list[RecordedAlert]  # all of the aircraft's; each of its `alerts` is among the `ids` of one

    def __post_init__(self) -> None:
        self.aircraft, self.view = self.monitor.aircraft, self.monitor.view
        self.profile = self.store.profile_of(self.aircraft)
        self.flights, self.events = FlightIndex.of(self.store, self.aircraft), self.store.events(self.aircraft)
        self.reviews = cases.reviews_of(self.store, StoredAlert.aircraft == self.aircraft)

    # Samples

    @cached_property
    def samples(self) -> list[Sample]:
        notes = (entry_of(event) for event in self.events if event.time and event.kind is EventKind.NOTE)
        return with_noted_chips(current_samples(self.store, self.aircraft), notes, self.flights.engines)

    @cached_property
    def positions(self) -> list[int]:
        """The positions of the engines that have flights or samples."""
        return sorted({*self.flights.engines, *(each.position for each in self.samples if each.position)})

    @cached_property
    def _sampled(self) -> dict[int, Sampled]:
        if not self.samples:
            return {}
        work = [each.entry for each in work_on(self.store, self.aircraft, self.installations)]
        work += [entry_of(event) for event in self.events if event.time and not event.kind.changes_engine]
        return {
            each: examine_samples(each, self.samples, work, self._flown(each), self.profile) for each in self.positions
        }

    def _flown(self, position: int) -> FlightHours:
        numbers, logbook = self.flights.numbers(position), self.monitor.logbook
        has_hours = self.view.has_recorded_flights or (bool(numbers) and logbook[numbers[-1]].has_hour_meter)
        times = [self.flights.times[number] for number in numbers]
        return FlightHours(times, lambda place: logbook[numbers[place]].engines[position], has_hours)

    @cached_property
    def alerts(self) -> dict[AlertId, Alert]:
        """The monitor's alerts, and those that the samples raise."""
        return {**self.view.alerts, **{n: alert for own in self._sampled.values() for n, alert in own.alerts.items()}}

    # Engines

    def engine(self, position: int) -> Engine:
        """How an engine stands. Its alerts are those that `listed` gives."""
        return self.with_record(self.analysed(position))

    def analysed(self, position: int, whole: bool = True) -> Examination:
        """Examine an engine by the monitor's own alerts.

        Unless `whole`, the flights that have no bearing on today's status are not read.
        """
        own = [record for record in self.records if record.row.position == position]
        read = numbers = self.flights.numbers(position)
        # A drift's forecast rests on them all, and so does the course of the checks against the maker's chart.
        if not (whole or position in self.view.drifting or self.profile.power_assurance.chart):
            raised_in = (
                self.monitor.raised_in[number] for record in own for number in record.ids if number in self.view.alerts
            )
            needed = {*numbers[-ranking.RECENT_FLIGHTS :], *raised_in}
            read = [number for number in numbers if number in needed or self.flights.learning[number]]
        flights = self.monitor.logbook.of_engine(position, read, 0 if whole else -ranking.RECENT_FLIGHTS)
        confirmed = {number: cause for record in own if (cause := self.confirmation(record)) for number in record.ids}
        view = self.view.with_flights(flights)
        lasting = {record.row.id for record in own if self._is_going_on(record)}
        # An alert that goes on must not be its own precedent.
        precedents = [each for number, each in self._precedents.items() if number not in lasting]
        found = examine(position, view.alerts_now(precedents), view, self.profile, confirmed)
        if not whole and len(numbers) > ranking.RECENT_FLIGHTS and not _has_enough_recent_checks(found):
            return self.analysed(position)
        return found.with_samples(self._sampled.get(position, Sampled()))

    def with_record(self, analysed: Examination) -> Engine:
        record = [self._as_data(each) for each in self.listed(analysed.position)]
        return standing.verdict(self.aircraft, analysed, record, self.profile)

    def _as_data(self, record: RecordedAlert) -> AlertOnRecord:
        review = self.decision(record) if self.verdict(record) is ReviewState.DISMISSED else None
        return AlertOnRecord(
            record.alert,
            record.row.id,
            counts=self.is_active(record),
            awaits_review=self.awaits_review(record),
            is_held=record.is_held,
            confirmed=self.confirmation(record),
            dismissed=Dismissal(review.by, review.time) if review else None,
            goes_on=bool(review) and record.alert.kind is not Kind.EXCEEDANCE and self._is_going_on(record),
        )

    def events_of(self, position: int) -> list[StoredEvent]:
        return [event for event in self.events if event.position in (position, None)]

    def hours_at(self, position: int, times: Sequence[datetime | None]) -> list[float]:
        """How long an engine had run by each of these times. None is before its first flight."""
        numbers = self.flights.numbers(position)
        if not numbers:
            return [0.0] * len(times)
        counts = [self.flights.flown_by(time or datetime.min, numbers) for time in times]
        last_flown = [numbers[max(count - 1, 0)] for count in counts]
        self.monitor.logbook.fetch(last_flown)
        flights = (self.monitor.logbook[number].engines[position] for number in last_flown)
        return [own.hours if count else own.first_hours for own, count in zip(flights, counts, strict=True)]

    def last_flight(self, engine: Engine) -> datetime:
        """When an engine last flew with usable data; if it has no flight, when it was last sampled."""
        if engine.has_only_samples:
            return self._sampled[engine.position].latest or datetime.min
        checked = engine.last_checked and engine.status is not Status.LEARNING and engine.last_checked.time
        return checked or self.flights.times[self.flights.numbers(engine.position)[-1]]

    # Alerts

    def listed(self, position: int) -> list[RecordedAlert]:
        """An engine's alerts that are not withdrawn, in the order raised."""
        own = (record for record in self.records if record.row.position == position and not record.row.withdrawn)
        return sorted(
            own, key=lambda r: (self.raised_at(r), self.raised_in(r), r.alert.raised.seconds, r.alert.kind, r.ids)
        )

    def raised_in(self, record: RecordedAlert) -> int:
        """The number of the aircraft's flight in which an alert was raised.

        Only an older analysis's alert has to be sought.
        """
        raised = record.alert.raised
        if record.ids and record.ids[0] in self.view.alerts and self.alerts[record.ids[0]].raised == raised:
            return self.monitor.raised_in[record.ids[0]]
        if raised.time:
            return max(bisect_right(self.flights.times, raised.time) - 1, 0)
        numbers = self.monitor.logbook.numbers_in(raised.log)
        begun = [number for number in numbers if self.monitor.logbook[number].first_s <= raised.seconds]
        return begun[-1] if begun else len(self.flights.times) - 1

    def raised_at(self, record: RecordedAlert) -> datetime:
        """The start of the flight in which an alert was raised, or the time of the sample that raised it."""
        alert = record.alert
        return (alert.mechanical and alert.raised.time) or self.flights.times[self.raised_in(record)]

    def is_active(self, record: RecordedAlert) -> bool:
        return record.alert.ended is None and not self._is_closed(record)

    def awaits_review(self, record: RecordedAlert) -> bool:
        """A held alert needs another look, whatever was decided before the upgrade."""
        held_since = record.row.held_since
        if held_since and not any(review.time > held_since for review in self.reviews[record.row.id]):
            return True
        return needs_a_look(self.reviews[record.row.id])

    def left_with(self, record: RecordedAlert) -> str | None:
        """The serial number of the engine that was taken out while this alert was unsettled."""
        alert, raised = record.alert, self.raised_at(record)
        stay = installation_at(self.installations, self.aircraft, alert.engine, raised)
        if not (stay and stay.until) or self.verdict(record) in DECISIONS:
            return None
        went_on = not alert.ended or alert.ended.hours >= round(self.hours_at(alert.engine, [stay.until])[0], 3)
        is_of_samples = alert.mechanical and record.ids and record.ids[0] not in self.view.alerts
        if is_of_samples and alert.ended and alert.ended.time:
            went_on = alert.ended.time >= stay.until
        return stay.serial if went_on else None

    def decision(self, record: RecordedAlert) -> StoredReview | None:
        return deciding_review(self.reviews[record.row.id])

    def verdict(self, record: RecordedAlert) -> ReviewState:
        return verdict_of(self.reviews[record.row.id])

    def dismissed(self) -> list[RecordedAlert]:
        """The alerts that the monitor has going on, though they are dismissed."""
        return [
            each for each in self.records if self._is_going_on(each) and self.verdict(each) is ReviewState.DISMISSED
        ]

    def confirmation(self, record: RecordedAlert) -> Confirmation | None:
        return confirmation_in(self.reviews[record.row.id])

    def _is_going_on(self, record: RecordedAlert) -> bool:
        return bool(record.ids) and not self.alerts[record.ids[-1]].ended

    def extents(self) -> dict[int, Extent]:
        """How far each of the monitor's alerts has gone, by its number on record."""
        found: dict[AlertId, Alert] = {}
        for position in self.positions:
            found |= self.analysed(position, whole=False).alerts
        latest = {record.row.id: record.ids[-1] for record in self.records if record.ids}
        return {number: extent_of(found[own], own, self.view, self.profile) for number, own in latest.items()}

    @cached_property
    def _precedents(self) -> dict[int, Precedent]:
        """The precedents that confirmed alerts have left, by the alert's number."""
        if not self.view.drifting:
            return {}
        confirmed = StoredAlert.id.in_(select(StoredReview.alert).where(StoredReview.precedent.is_not(None)))
        decisions = map(deciding_review, cases.reviews_of(self.store, confirmed).values())
        return {d.alert: Precedent.model_validate_json(d.precedent) for d in decisions if d and d.precedent}

    def _is_closed(self, record: RecordedAlert) -> bool:
        """Whether people have closed an alert.

        An exceedance has no end of its own: it closes when its engine is removed, or is confirmed and then worked on.
        """
        alert, verdict = record.alert, self.verdict(record)
        if verdict is ReviewState.DISMISSED:
            return True
        if alert.kind is not Kind.EXCEEDANCE:
            return False
        raised = self.raised_at(record)
        later = [event.kind for event in self.events_of(alert.engine) if event.time and event.time > raised]
        worked_on = any(kind.repairs or kind is EventKind.INSPECTION for kind in later)
        stay = installation_at(self.installations, self.aircraft, alert.engine, raised)
        has_left = EventKind.ENGINE_CHANGE in later or bool(stay and stay.until)
        return has_left or (worked_on and verdict is ReviewState.CONFIRMED)


def _has_enough_recent_checks(engine: Examination) -> bool:
    """Whether its recent flights are enough to tell how it stands."""
    watched = [flight for flight in engine.flights[-ranking.RECENT_FLIGHTS :] if engine.position not in flight.learning]
    checks = sum(bool(flight.engines[engine.position].deviations) for flight in watched)
    return not engine.coverage.baseline_from or checks >= coverage.RECENT_FLIGHTS
