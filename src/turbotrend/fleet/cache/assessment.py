"""How an aircraft's engines stand, once reviews and maintenance are set against what its monitor says."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import select

from turbotrend.assessment import coverage
from turbotrend.assessment.results import Engine
from turbotrend.assessment.standing import standing
from turbotrend.core.findings import Kind, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.maintenance import EventKind
from turbotrend.fleet.cache import ranking
from turbotrend.fleet.cache.logbook import Contents
from turbotrend.fleet.cache.replay import StoredMonitor
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredEvent, StoredReview
from turbotrend.fleet.records import cases
from turbotrend.fleet.records.dismissals import Extent, extent_of
from turbotrend.fleet.records.installations import installation_at
from turbotrend.fleet.results import Installation


@dataclass
class Assessment:
    """Of a replay that is finished and saved."""

    store: Store
    replay: StoredMonitor
    installations: list[Installation]
    rows: list[StoredAlert]  # one for each of the monitor's alerts

    def __post_init__(self) -> None:
        self.aircraft, self.view = self.replay.aircraft, self.replay.monitor.view
        self.contents, self.events = Contents.of(self.store, self.aircraft), self.store.events(self.aircraft)
        self.reviews = cases.reviews_of(self.store, StoredAlert.aircraft == self.aircraft)

    def engines(self, whole: bool = True, dismissals: bool = True) -> list[Engine]:
        return [self.engine(position, whole, dismissals) for position in self.contents.engines]

    def engine(self, position: int, whole: bool = True, dismissals: bool = True) -> Engine:
        """Unless `whole`, what has no bearing on today's status is not read."""
        view, numbers = self.view, self.contents.numbers(position)
        own = [place for place, alert in view.alerts.items() if alert.engine == position]
        drifting = any(view.alerts[place].kind is Kind.TREND and not view.alerts[place].ended for place in own)
        read = numbers
        if not (whole or drifting):  # a drift's forecast rests on them all
            telling = {*numbers[-ranking.RECENT_FLIGHTS :], *(self.replay.raised_in[place] for place in own)}
            read = [number for number in numbers if number in telling or self.contents.learning[number]]
        view = view.with_flights(self.replay.logbook.of_engine(position, read, 0 if whole else -ranking.RECENT_FLIGHTS))
        closed = [place for place in own if self._is_closed(place, dismissals)]
        washes = [event.time for event in self.events_of(position) if event.kind is EventKind.WASH and event.time]
        washed = {position: washes[-1]} if washes else {}
        (found,) = standing(self.aircraft, view, self.store.profile, None, self._precedents, closed, washed)
        if not whole and len(numbers) > ranking.RECENT_FLIGHTS and not _is_checked_of_late(found):
            return self.engine(position, True, dismissals)
        return self._with_reviews(found)

    def places(self, engine: Engine) -> list[int]:
        """Of an engine's alerts, among the monitor's."""
        own: dict[object, list[int]] = {}
        for place, alert in self.view.alerts.items():
            own.setdefault(cases.identity(alert), []).append(place)
        return [own[cases.identity(alert)].pop(0) for alert in engine.alerts]

    def is_active(self, place: int) -> bool:
        return self.view.alerts[place].ended is None and not self._is_closed(place, True)

    def left_with(self, place: int) -> str | None:
        """The serial number of the engine that was taken out while this alert was unsettled."""
        alert, raised = self.view.alerts[place], self.contents.times[self.replay.raised_in[place]]
        stay = installation_at(self.installations, self.aircraft, alert.engine, raised)
        if not (stay and stay.until) or self.verdict(place) in (ReviewState.CONFIRMED, ReviewState.DISMISSED):
            return None
        went_on = not alert.ended or alert.ended.hours >= round(self.hours_at(alert.engine, stay.until), 3)
        return stay.serial if went_on else None

    def decision(self, place: int) -> StoredReview | None:
        return cases.deciding(self.reviews[self.rows[place].id])

    def verdict(self, place: int) -> ReviewState:
        return cases.verdict_of(self.reviews[self.rows[place].id])

    def events_of(self, position: int) -> list[StoredEvent]:
        return [event for event in self.events if event.position in (position, None)]

    def hours_at(self, position: int, time: datetime | None) -> float:
        numbers = self.contents.numbers(position)
        flown = self.contents.flown_by(time or datetime.min, numbers)
        own = self.replay.logbook[numbers[max(flown - 1, 0)]].engines[position]
        return own.hours if flown else own.first_hours

    def last_flight(self, engine: Engine) -> datetime:
        """With usable data."""
        checked = engine.last_checked and engine.status is not Status.LEARNING and engine.last_checked.time
        return checked or self.contents.times[self.contents.numbers(engine.position)[-1]]

    def extents(self) -> dict[int, Extent]:
        """Of each alert that goes on, as if none were dismissed."""
        return {
            place: extent_of(alert, place, self.view, self.store.profile)
            for engine in self.engines(whole=False, dismissals=False)
            for place, alert in zip(self.places(engine), engine.alerts, strict=True)
        }

    def dismissed(self) -> list[int]:
        """The alerts that go on, though dismissed."""
        lasting = [place for place, alert in self.view.alerts.items() if alert.ended is None]
        return [place for place in lasting if self.verdict(place) is ReviewState.DISMISSED]

    @cached_property
    def _precedents(self) -> list[Precedent]:
        if not self.view.drifting:
            return []
        confirmed = StoredAlert.id.in_(select(StoredReview.alert).where(StoredReview.precedent.is_not(None)))
        decisions = map(cases.deciding, cases.reviews_of(self.store, confirmed).values())
        return [Precedent.model_validate_json(each.precedent) for each in decisions if each and each.precedent]

    def _is_closed(self, place: int, dismissals: bool) -> bool:
        """An exceedance has no end of its own. It goes with its engine, or is confirmed and then seen to."""
        alert, verdict = self.view.alerts[place], self.verdict(place)
        if verdict is ReviewState.DISMISSED:
            return dismissals
        if alert.kind is not Kind.EXCEEDANCE:
            return False
        raised = self.contents.times[self.replay.raised_in[place]]
        later = [event.kind for event in self.events_of(alert.engine) if event.time and event.time > raised]
        seen_to = verdict is ReviewState.CONFIRMED and any(
            kind.repairs or kind is EventKind.INSPECTION for kind in later
        )
        stay = installation_at(self.installations, self.aircraft, alert.engine, raised)
        return seen_to or EventKind.ENGINE_CHANGE in later or bool(stay and stay.until)

    def _with_reviews(self, engine: Engine) -> Engine:
        """An engine is not "unchanged" while a dismissed alert goes on."""
        lasting = [
            (alert, self.decision(place))
            for place in self.dismissed()
            if (alert := self.view.alerts[place]).engine == engine.position and alert.kind is not Kind.EXCEEDANCE
        ]
        said = [
            f"A {'drift' if alert.kind is Kind.TREND else 'sensor fault'} that {review.by} dismissed on "
            f"{review.time:%Y-%m-%d} goes on. It will come back if it gets worse."
            for alert, review in lasting
            if review
        ]
        headline = said[0] if said and engine.status is Status.NORMAL else engine.headline
        return replace(engine, headline=headline, notes=engine.notes + said)


def _is_checked_of_late(engine: Engine) -> bool:
    """Whether its recent flights are enough to tell how it stands."""
    watched = [flight for flight in engine.flights[-ranking.RECENT_FLIGHTS :] if engine.position not in flight.learning]
    checks = sum(bool(flight.engines[engine.position].deviations) for flight in watched)
    return not engine.baseline_from or checks >= coverage.RECENT_FLIGHTS
