"""Alerts for sensors that have failed."""

from dataclasses import dataclass, field, replace

from turbotrend.baseline.blocks import Blocks
from turbotrend.baseline.screening import Screen, SensorFault
from turbotrend.baseline.sensors import FailureMode
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.findings import Alert, Cause, Kind, Moment
from turbotrend.core.profile import Profile
from turbotrend.core.wording import when
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.logbook import Flight

CLEAR_HOURS = 5.0  # a fault that comes and goes is one episode, until the sensor has behaved for this long
PAUSE_S = 300.0  # a sensor that has not failed for this long is no longer said to be failing
WORDS = {
    FailureMode.STUCK: "is stuck: it stands still while the engine's other channels move",
    FailureMode.ERRATIC: "is erratic: it swings far more than the engine does",
    FailureMode.DROPPING_OUT: "is dropping out: many of its samples are missing",
    FailureMode.IMPOSSIBLE: "gives values that no working sensor could on a running engine",
}


@dataclass
class SensorEpisode:
    alert: AlertId
    signal: Signal
    last_seen: Moment


@dataclass
class SensorWatch:
    screen: Screen = field(default_factory=Screen)
    episodes: list[SensorEpisode] = field(default_factory=list)  # the open ones

    def report(
        self, failures: list[SensorFault], blocks: Blocks, flight: Flight, book: AlertBook, profile: Profile
    ) -> None:
        """Alert the `failures` that the screen found in these blocks, unless their sensors have an open alert."""
        for failure in failures:
            for engine in flight.engines_served_by(failure.signal):
                last_seen = flight.moment(engine, float(blocks.known[failure.last_block]))
                if episode := self._episode(failure.signal, engine, book):
                    episode.last_seen = last_seen
                    continue
                raised = flight.moment(engine, float(blocks.known[failure.first_block]))
                onset = flight.moment(engine, failure.since_s)
                alert = _new_alert(failure, profile.channels[failure.signal.channel], engine, raised, onset)
                self.episodes.append(SensorEpisode(book.add(alert), failure.signal, last_seen))

    def end_flight(self, recorded: tuple[Signal, ...], hours: dict[int, float], book: AlertBook) -> None:
        """End the alerts of the sensors that have behaved for long enough. `hours` are each engine's by now."""
        for episode in list(self.episodes):
            sound_hours = hours.get(book[episode.alert].engine, 0) - episode.last_seen.hours
            if episode.signal in recorded and sound_hours > CLEAR_HOURS:
                book.end(episode.alert, episode.last_seen)
                self.episodes.remove(episode)

    def open_alerts(self, latest: Flight, book: AlertBook) -> dict[AlertId, Alert]:
        """The open alerts whose sensor is not failing just now, with a sentence that says so."""
        paused = {}
        for episode in self.episodes:
            alert, last = book[episode.alert], episode.last_seen
            in_latest = (last.log, last.time) == (latest.log, latest.time(last.seconds))
            if not in_latest or latest.last_s - last.seconds > PAUSE_S:
                seen = f"It was last seen to fail {'on ' if last.time else ''}{when(last)}, and not since."
                waiting = f"The alert ends when the sensor has run {CLEAR_HOURS:g} engine hours without failing."
                paused[episode.alert] = replace(
                    alert, summary=f"{alert.summary} {seen}", caveats=[*alert.caveats, waiting]
                )
        return paused

    def forget(self, engine: int, book: AlertBook) -> None:
        """Drop an engine's episodes, and what was usual for its sensors, since it has new ones."""
        self.episodes = [episode for episode in self.episodes if book[episode.alert].engine != engine]
        self.screen.forget(engine)

    def _episode(self, signal: Signal, engine: int, book: AlertBook) -> SensorEpisode | None:
        of_signal = (each for each in self.episodes if each.signal == signal)
        return next((each for each in of_signal if book[each.alert].engine == engine), None)


def _new_alert(found: SensorFault, channel: Channel, engine: int, raised: Moment, onset: Moment) -> Alert:
    whose = "The" if found.signal.engine is not None else "The aircraft's"
    if channel.role is Role.POWER:
        meanwhile = "Without it the engine's other channels can't be compared with their baseline."
    elif channel.role is Role.AMBIENT:
        meanwhile = (
            "Meanwhile its last good value is used, so a change that weather could explain is seen only if large."
        )
    else:
        meanwhile = "It is left out while this lasts, and the other channels stay watched."
    return Alert(
        engine=engine,
        kind=Kind.SENSOR,
        channels=[channel.name],
        raised=raised,
        onset=onset,
        summary=f"{whose} {channel.label} sensor {WORDS[found.fault]}.",
        causes=[Cause(f"sensor_{channel.name}", 1.0)],
        checks=[f"Check the {channel.label} sensor, its connectors and its wiring."],
        caveats=[meanwhile],
    )
