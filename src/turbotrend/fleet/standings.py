"""How an aircraft's engines stand, once reviews and maintenance are set against what its monitor says."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import delete, select

from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.expert.states_record import EngineRecord, Repair, Tally
from turbotrend.fleet import cases, ranking, saving
from turbotrend.fleet.dismissals import Extent, extent_of, why_it_is_back
from turbotrend.fleet.installations import serial_at
from turbotrend.fleet.logbook import Contents
from turbotrend.fleet.replay import Replay
from turbotrend.fleet.results import Installation
from turbotrend.fleet.store import Store
from turbotrend.fleet.tables import PROGRAM, Event, EventKind, Review, StoredAlert, StoredEngine, Verdict
from turbotrend.monitor.results import Engine
from turbotrend.monitor.standing import standing


@dataclass
class Assessment:
    """Of a replay that is finished and saved."""

    store: Store
    replay: Replay
    installations: list[Installation]
    rows: list[StoredAlert]  # one for each of the monitor's alerts

    def __post_init__(self) -> None:
        self.aircraft, self.state = self.replay.aircraft, self.replay.monitor.state
        self.contents, self.events = Contents.of(self.store, self.aircraft), self.store.events(self.aircraft)
        self.reviews = cases.reviews_of(self.store, StoredAlert.aircraft == self.aircraft)

    def engines(self, whole: bool = True, dismissals: bool = True) -> list[Engine]:
        """Unless `whole`, old flights that have no bearing on today's status are not read."""
        count, state = len(self.replay.logbook), self.state
        numbers = set(range(0 if whole else max(count - ranking.RECENT_FLIGHTS, 0), count))
        numbers |= {*self.replay.raised_in, *(n for n, learning in enumerate(self.contents.learning) if learning)}
        if any(episode.is_open for episode in state.episodes):  # a forecast rests on them all
            numbers = set(range(count))
        closed = [place for place in range(len(state.alerts)) if self._is_closed(place, dismissals)]
        state = replace(state, logbook=self.replay.logbook.take(sorted(numbers)))
        found = standing(self.aircraft, state, self.store.profile, None, self._precedents, closed)
        oldest = count - ranking.RECENT_FLIGHTS
        if len(numbers) < count and any(self._recent_checks(engine) < 3 for engine in found) and oldest > 0:
            return self.engines(True, dismissals)
        return [self._with_reviews(engine) for engine in found]

    def places(self, engine: Engine) -> list[int]:
        """Of an engine's alerts, among the monitor's."""
        own: dict[object, list[int]] = {}
        for place, alert in enumerate(self.state.alerts):
            own.setdefault(cases.identity(alert), []).append(place)
        return [own[cases.identity(alert)].pop(0) for alert in engine.alerts]

    def is_active(self, place: int) -> bool:
        return self.state.alerts[place].ended is None and not self._is_closed(place, True)

    def decision(self, place: int) -> Review | None:
        return cases.deciding(self.reviews[self.rows[place].id])

    def verdict(self, place: int) -> Verdict:
        return cases.verdict_of(self.reviews[self.rows[place].id])

    def events_of(self, position: int) -> list[Event]:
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
            place: extent_of(alert, place, self.state, self.store.profile)
            for engine in self.engines(whole=False, dismissals=False)
            for place, alert in zip(self.places(engine), engine.alerts, strict=True)
        }

    def dismissed(self) -> list[int]:
        """The alerts that go on, though dismissed."""
        lasting = [place for place, alert in enumerate(self.state.alerts) if alert.ended is None]
        return [place for place in lasting if self.verdict(place) is Verdict.DISMISSED]

    @cached_property
    def _precedents(self) -> list[Precedent]:
        if not self.state.episodes:
            return []
        confirmed = StoredAlert.id.in_(select(Review.alert).where(Review.precedent.is_not(None)))
        decisions = map(cases.deciding, cases.reviews_of(self.store, confirmed).values())
        return [Precedent.model_validate_json(each.precedent) for each in decisions if each and each.precedent]

    def _recent_checks(self, engine: Engine) -> int:
        if not engine.baseline_from:
            return 3
        recent = [
            flight for flight in engine.flights[-ranking.RECENT_FLIGHTS :] if engine.position not in flight.learning
        ]
        return sum(bool(flight.engines[engine.position].deviations) for flight in recent)

    def _is_closed(self, place: int, dismissals: bool) -> bool:
        """An exceedance has no end of its own. It goes with its engine, or is confirmed and then seen to."""
        alert, verdict = self.state.alerts[place], self.verdict(place)
        if verdict is Verdict.DISMISSED:
            return dismissals
        if alert.kind is not Kind.EXCEEDANCE:
            return False
        raised = self.contents.times[self.replay.raised_in[place]]
        later = [event.kind for event in self.events_of(alert.engine) if event.time and event.time > raised]
        seen_to = verdict is Verdict.CONFIRMED and any(kind.repairs or kind is EventKind.INSPECTION for kind in later)
        own = [i for i in self.installations if (i.aircraft, i.position) == (self.aircraft, alert.engine)]
        return seen_to or EventKind.ENGINE_CHANGE in later or any(i.until and i.until > raised for i in own)

    def _with_reviews(self, engine: Engine) -> Engine:
        """An engine is not "unchanged" while a dismissed alert goes on."""
        lasting = [
            (alert, self.decision(place))
            for place in self.dismissed()
            if (alert := self.state.alerts[place]).engine == engine.position and alert.kind is not Kind.EXCEEDANCE
        ]
        said = [
            f"A {'drift' if alert.kind is Kind.TREND else 'sensor fault'} that {review.by} dismissed on "
            f"{review.time:%Y-%m-%d} goes on. It will come back if it gets worse."
            for alert, review in lasting
            if review
        ]
        headline = said[0] if said and engine.status is Status.NORMAL else engine.headline
        return replace(engine, headline=headline, notes=engine.notes + said)


def conclude(store: Store, replay: Replay, known: list[Installation]) -> None:
    """Write down an aircraft's alerts, and each engine's line in the fleet's list."""
    state, aircraft = replay.monitor.state, replay.aircraft
    store.session.execute(delete(StoredEngine).where(StoredEngine.aircraft == aircraft))
    if not len(replay.logbook):
        cases.withdraw_all(store, aircraft)
        return
    last = replay.logbook[-1]
    now = Assessment(store, replay, known, cases.recognise(store, aircraft, state.alerts, last.moment(0, last.last_s)))
    _reopen(now)
    for engine in now.engines(whole=False):
        places, numbers = now.places(engine), now.contents.numbers(engine.position)
        for place, alert in zip(places, engine.alerts, strict=True):
            row = now.rows[place]
            row.alert, row.active = saving.dump(Alert, alert), now.is_active(place)
            row.flight = min(bisect_left(numbers, replay.raised_in[place]), len(numbers) - 1)
        active = {place: alert for place, alert in zip(places, engine.alerts, strict=True) if now.is_active(place)}
        brief, recent = ranking.pack(replace(engine, alerts=list(active.values())))
        store.session.add(
            StoredEngine(
                aircraft=aircraft,
                position=engine.position,
                serial=serial_at(known, aircraft, engine.position),
                last_flight=now.last_flight(engine),
                unreviewed=sum(now.verdict(place) in (Verdict.OPEN, Verdict.REOPENED) for place in active),
                brief=brief,
                recent=recent,
                tally=saving.dump(Tally, _tally(now, engine, places)),
            )
        )


def _reopen(now: Assessment) -> None:
    extents = now.extents() if now.dismissed() else {}
    for place in now.dismissed():
        review = now.decision(place)
        assert review and review.extent
        if why := why_it_is_back(saving.load(Extent, review.extent), extents[place], now.store.profile):
            reopened = Review(alert=review.alert, verdict=Verdict.REOPENED, by=PROGRAM, why=why)
            now.store.session.add(reopened)
            now.reviews[review.alert].append(reopened)


def _tally(now: Assessment, engine: Engine, places: list[int]) -> Tally:
    """What an engine adds to the Markov chain. Typed readings say nothing of its time at idle and at work."""
    tally, position = Tally(), engine.position
    if not all(now.contents.runs):
        return tally
    verdicts = {index: now.verdict(place) for index, place in enumerate(places)}
    decided = (Verdict.CONFIRMED, Verdict.DISMISSED)
    events, learning = now.events_of(position), now.contents.learning
    first_watched = None if all(learning) else now.contents.times[learning.index(False)]
    tally.add(
        EngineRecord(
            now.contents.regimes(position).tolist(),
            engine.alerts,
            {index: verdict is Verdict.CONFIRMED for index, verdict in verdicts.items() if verdict in decided},
            [Repair(now.hours_at(position, event.time)) for event in events if event.kind.repairs],
            [now.hours_at(position, event.time) for event in events if event.kind is EventKind.WASH],
            now.hours_at(position, first_watched) if first_watched else math.inf,
        )
    )
    return tally
