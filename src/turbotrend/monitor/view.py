"""What the rest of the program may know of a monitor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Evidence, Moment, Recovery
from turbotrend.core.knowledge import Precedent
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.expert.exceedances.watch import Usage
from turbotrend.expert.mechanical.levels import LevelWatch
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import LogHeader
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.power_check import PowerCheck, power_check_of
from turbotrend.monitor.queries import Query
from turbotrend.monitor.state import MonitorState
from turbotrend.monitor.training import TrainingProgress
from turbotrend.monitor.training_slips import find_training_slips, training_queries
from turbotrend.monitor.trends import TrendWatch


@dataclass(frozen=True)
class MonitorView:
    """It follows its monitor, and a look changes nothing. What it gives is the monitor's own: copy before changing.

    Engines are given by position, and values in canonical units.
    """

    _state: MonitorState
    _profile: Profile
    _trends: Callable[[], TrendWatch | None]
    _chosen_flights: list[Flight] | None = None

    # The logbook

    @property
    def flights(self) -> list[Flight]:
        if self._chosen_flights is not None:
            return self._chosen_flights
        flights = self._state.logbook.flights
        return [flights[number] for number in range(len(flights))]

    def with_flights(self, flights: list[Flight]) -> Self:
        """The same view with only these as its `flights`, for a caller to whom reading them all is costly."""
        return replace(self, _chosen_flights=flights)

    @property
    def latest_flight(self) -> Flight:
        return self._state.logbook.latest

    @property
    def in_flight(self) -> bool:
        return self._state.logbook.in_flight

    @property
    def has_recorded_flights(self) -> bool:
        """Whether it has had any flight from a recorder, and not only typed readings."""
        return self._state.logbook.has_recorded_flights

    @property
    def sources(self) -> dict[Signal, Source]:
        """The user's own columns and units, in the latest log."""
        return self._state.logbook.sources

    @property
    def header(self) -> LogHeader | None:
        """The header of the latest log."""
        return self._state.logbook.header

    # Alerts

    @property
    def alerts(self) -> Mapping[AlertId, Alert]:
        """All alerts, in the order raised. An open trend is as it was when raised."""
        return MappingProxyType(self._state.alerts.by_id)

    def alerts_now(self, precedents: Sequence[Precedent] = ()) -> dict[AlertId, Alert]:
        """The same, with each open trend, wear and sensor alert as it now stands."""
        trends, sensors, book = self._trends(), self._state.sensors, self._state.alerts
        paused = sensors.open_alerts(self.latest_flight, book) if sensors.episodes else {}
        return book.by_id | paused | (trends.open_alerts(precedents) if trends else {})

    # Sensors and limits

    @property
    def signals(self) -> tuple[Signal, ...]:
        """Every signal that has been seen so far."""
        return tuple(self._state.sensors.screen.signals)

    @property
    def dropouts(self) -> dict[Signal, int]:
        """How many impossible samples each sensor has given."""
        return self._state.sensors.screen.dropouts()

    def last_failure(self, alert: AlertId) -> Moment | None:
        """When the sensor of an open sensor alert was last seen to fail."""
        return next((each.last_seen for each in self._state.sensors.episodes if each.alert == alert), None)

    @property
    def exceedances_in_log(self) -> list[AlertId]:
        """The exceedances of the log that has not yet ended. They may still grow."""
        return [alert for alerts in self._state.exceedances.alerts for alert in alerts]

    @property
    def unchecked_limits(self) -> list[str]:
        return list(self._state.exceedances.unchecked_limits)

    @property
    def usage(self) -> Mapping[int, Usage]:
        return MappingProxyType(self._state.exceedances.usage)

    def work_since_check(self, engine: int) -> list[EventKind]:
        """What has been done to it since its last check against the maker's chart."""
        return self._state.chart.work.get(engine, [])

    def timing(self, engine: int, measure: str) -> LevelWatch | None:
        """The watch of a measure that is timed in this engine's logs, if it has been since the engine was fitted."""
        return self._state.timings.watches.get(engine, {}).get(measure)

    # The baseline and trends

    @property
    def is_learning(self) -> bool:
        """Whether any engine is gathering flights for a baseline."""
        return self._state.training.underway

    def training(self, engine: int) -> TrainingProgress | None:
        """How far an engine has got in gathering flights for a baseline; None if it is not gathering."""
        training, logbook = self._state.training, self._state.logbook
        return training.progress(logbook) if len(logbook.flights) and engine in training.among([engine]) else None

    def first_training_flight(self) -> Flight | None:
        """The first of the flights that are being gathered for the next baseline."""
        numbers = self._state.training.numbers
        return self._state.logbook.flights[numbers[0]] if numbers else None

    def training_queries(self, engine: int) -> list[Query]:
        """Of the typed readings that this engine has gathered so far. They go in the logbook when it has them all."""
        training, logbook = self._state.training, self._state.logbook
        if engine not in training.among([engine]):
            return []
        slips = find_training_slips(training.blocks, self._profile)
        found = training_queries(slips, training.numbers, [engine], logbook, self._profile)[engine]
        return [query for of_reading in found.values() for query in of_reading]

    @property
    def baseline(self) -> Baseline | None:
        return self._state.trends.baseline if self._state.trends else None

    @property
    def drifting(self) -> set[int]:
        """The engines that have an open trend."""
        trends = self._trends()
        return trends.drifting() if trends else set()

    def evidence(self, alert: AlertId) -> Evidence | None:
        """How far every sensor had moved, when an open trend or wear alert was last followed."""
        trends = self._trends()
        return trends.evidence(alert) if trends else None

    def recent_deviations(self) -> dict[Signal, float]:
        """In flight: each signal that is being checked, less its baseline, over the last few minutes."""
        trends = self._trends()
        return trends.recent_deviations() if trends else {}

    # Wear

    def wear(self, engine: int) -> PowerCheck | None:
        """An engine's wear, as a power check would show it; None unless it has a baseline of its gas temperature."""
        trends = self._trends()
        return power_check_of(engine, trends.wear, trends.context) if trends else None

    @property
    def recoveries(self) -> list[Recovery]:
        """All engines' washes and repairs, in the order found."""
        return self._state.trends.recoveries.found if self._state.trends else []
