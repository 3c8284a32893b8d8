"""The starts and run-downs that a recorder shows: they are noted in each flight's entry, counted and trended."""

import math
from dataclasses import dataclass, field

from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.atmosphere import STANDARD_TEMP_K, ZERO_C_K
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Kind
from turbotrend.core.mechanical import MEASURES, RUN_DOWN_TIME, START_PEAK, START_TIME
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.expert.exceedances.watch import Timing
from turbotrend.expert.mechanical.advice import family_of
from turbotrend.expert.mechanical.levels import LevelWatch
from turbotrend.monitor.alerts import AlertBook
from turbotrend.monitor.logbook import EngineFlight, Logbook
from turbotrend.monitor.mechanical_alerts import MechanicalAlerts


@dataclass
class TimingWatch:
    watches: dict[int, dict[str, LevelWatch]] = field(default_factory=dict)  # by engine and measure
    alerts: dict[int, MechanicalAlerts] = field(default_factory=dict)
    oat: float | None = None  # °C: the first of the latest flight that recorded any
    is_oat_due: bool = False

    def begin_flight(self) -> None:
        self.is_oat_due = True

    def add(self, screened: ScreenedBlocks) -> None:
        if self.is_oat_due:
            known = (each for each in screened.take((Signal("oat"),))[:, 0].tolist() if not math.isnan(each))
            if (first := next(known, None)) is not None:
                self.oat, self.is_oat_due = first, False

    def end_flight(self, timings: list[Timing], logbook: Logbook, book: AlertBook, profile: Profile) -> None:
        flight = logbook.latest
        if flight.is_reading:
            return
        for entry in flight.engines.values():
            entry.cycles = _cycles(entry, is_continued=bool(flight.part))
        for timing in (each for each in timings if each.engine in flight.engines):
            engine = timing.engine
            faults = [book[alert_id] for alert_id in book.open_faults(timing.engine)]
            measured = _measured(timing, _failed_sensors(faults))
            is_explained = timing.is_start and _gas_path_drifts(faults, profile)
            flight.engines[engine].starts += timing.is_start
            flight.engines[engine].timed |= measured
            watches = self.watches.setdefault(engine, {})
            alerts = self.alerts.setdefault(engine, MechanicalAlerts(engine))
            source = logbook.sources.get(Signal("tgt", engine))
            sources = {START_PEAK: source} if source else {}
            happened = flight.moment(engine, min(timing.ended_s, flight.last_s))
            known = flight.end(engine)
            for name, value in measured.items():
                watch = watches.setdefault(name, LevelWatch(name, is_recorded=True, first_hours=known.hours))
                if not is_explained:
                    watch.take(value, happened, profile.sizes.get(name), self._by_weather(name, value))
                alerts.check_limits(name, value, known, sources, book, profile)
            if measured:
                alerts.follow(family_of(next(iter(measured))), watches, known, sources, book, profile)

    def _by_weather(self, measure: str, value: float) -> float:
        """The part of a start's peak that is due to the air: a gas temperature goes with the air's, in kelvin."""
        if measure != START_PEAK or self.oat is None:
            return 0.0
        return (value + ZERO_C_K) * (1 - STANDARD_TEMP_K / (self.oat + ZERO_C_K))

    def forget(self, engine: int, logbook: Logbook, book: AlertBook) -> None:
        """Forget an engine's timings and end their alerts, since another engine or module has been fitted."""
        self.watches.pop(engine, None)
        for alert_id in self.alerts.pop(engine, MechanicalAlerts(engine)).trends.values():
            book.end(alert_id, logbook.latest.end(engine))


def _failed_sensors(faults: list[Alert]) -> set[str]:
    return {channel for alert in faults if alert.kind is Kind.SENSOR for channel in alert.channels}


def _gas_path_drifts(faults: list[Alert], profile: Profile) -> bool:
    """Whether there is an open trend in the gas path. Such an engine starts differently, for a known cause."""
    trends = (alert for alert in faults if alert.kind is Kind.TREND)
    return any(profile.channels[name].correction for alert in trends for name in alert.channels)


def _measured(timing: Timing, failed: set[str]) -> dict[str, float]:
    """Times are read off the tachometer, and the peak off the gas temperature: neither counts from a failed sensor."""
    found = {
        START_TIME if timing.is_start else RUN_DOWN_TIME: None if "ng" in failed else timing.duration_s,
        START_PEAK: None if "tgt" in failed else timing.peak,
    }
    return {name: value for name, value in found.items() if value is not None and MEASURES[name].is_possible(value)}


def _cycles(entry: EngineFlight, is_continued: bool) -> int:
    """A cycle is a run that goes above idle. It counts even if the recorder missed its start."""
    cycles, is_counted = 0, is_continued
    for regime, _ in entry.regimes:
        if regime is Regime.OFF:
            is_counted = False
        elif regime >= Regime.STEADY and not is_counted:
            cycles, is_counted = cycles + 1, True
    return cycles
