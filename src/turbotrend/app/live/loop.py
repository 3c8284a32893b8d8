"""From a source, through the watcher, to the outlets, until the source ends or a person stops it."""

import math
import time
from collections.abc import Callable, Iterable, Sequence

from turbotrend.app import wording
from turbotrend.app.live.outlets import Outlet, Silence
from turbotrend.app.live.sources import LineSource
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.core.wording import counted
from turbotrend.live.snapshot import OUT
from turbotrend.live.watcher import Watcher

TICK_S = 0.25
CLOSING_S = 10.0  # for a broker to take the last alerts
REMINDER_S = 600.0  # while rows come and none is checked


class SilenceTimer:
    """Times how long no new row has come. A source that sends only old or unreadable ones is as good as silent."""

    def __init__(self, watcher: Watcher, source: LineSource, limit_s: float) -> None:
        self._watcher, self._source, self._limit_s = watcher, source, limit_s
        self._checked_at = self._held_at = time.monotonic()
        self._heard_at = -math.inf
        self._checked = self._held = 0
        self._reported_at: float | None = None
        self._ended = False

    @property
    def silence(self) -> Silence | None:
        if self._reported_at is None:
            return None
        now = time.monotonic()
        return Silence(now - self._checked_at, self._lines_come(now))

    def check(self, lines_came: bool) -> list[str]:
        now, watcher = time.monotonic(), self._watcher
        self._heard_at = now if lines_came else self._heard_at
        self._release_held_rows(now)
        quiet_s = now - self._checked_at
        if watcher.tally.checked != self._checked:
            was_reported = self._reported_at is not None
            self._checked, self._checked_at, self._reported_at, self._ended = watcher.tally.checked, now, None, False
            return [f"Rows are coming again, after {quiet_s:,.0f} s."] if was_reported else []
        if quiet_s > FLIGHT_GAP_S and not self._ended and not self._held:
            watcher.end()
            self._ended = True
        if self._reported_at is None:
            is_due = quiet_s > self._limit_s and (lines_came or not self._held)
        else:
            is_due = lines_came and now - self._reported_at > REMINDER_S
        if not is_due:
            return []
        self._reported_at = now
        name, trouble = self._source.name, self._source.trouble
        if self._lines_come(now):
            return [f"NOTHING IS BEING CHECKED: no new row from {name} for {quiet_s:,.0f} s, though lines come."]
        why = f": {trouble}" if trouble else ""
        return [f"The source is silent: no new row from {name} for {quiet_s:,.0f} s{why}. Nothing is checked."]

    def _lines_come(self, now: float) -> bool:
        return now - self._heard_at < self._limit_s / 2

    def _release_held_rows(self, now: float) -> None:
        order = self._watcher.follower.progress.order
        held = len(order.held) + len(order.behind)
        if held != self._held:
            self._held, self._held_at = held, now
        elif held and now - self._held_at > self._limit_s:
            self._watcher.pause()
            self._held = 0


class Loop:
    def __init__(
        self,
        watcher: Watcher,
        source: LineSource,
        outlets: Sequence[Outlet],
        silence_s: float,
        other_notices: Callable[[], Iterable[str]] = list,
    ) -> None:
        self._watcher, self._source, self._outlets, self._other_notices = watcher, source, outlets, other_notices
        self._tick_s = min(TICK_S, silence_s)
        self.timer = SilenceTimer(watcher, source, silence_s)

    def run(self, stops_at_first_header: bool) -> None:
        """A first header that can't be used is a mistake in setting up, unless anybody may have sent it."""
        watcher, source, shown = self._watcher, self._source, 0.0
        self.pass_on(*_greeting(watcher, source))
        while (lines := source.read(self._tick_s)) is not None:
            alerts = len(watcher.follower.monitor.view.alerts)
            watcher.feed(lines)
            source.taken()
            if stops_at_first_header and watcher.bad_header and not watcher.follower.progress.columns:
                raise watcher.bad_header
            self.pass_on(*self.timer.check(bool(lines)))
            watcher.flush_state(now=len(watcher.follower.monitor.view.alerts) > alerts)
            if time.monotonic() - shown >= TICK_S:
                shown = time.monotonic()
                for outlet in self._outlets:
                    outlet.show(watcher, self.timer.silence)
        watcher.end(finished=True)
        self.pass_on()
        until = time.monotonic() + CLOSING_S
        while watcher.pending[OUT] or (
            any(map(watcher.snapshot.undelivered, watcher.outlets)) and time.monotonic() < until
        ):
            time.sleep(0.02)
            self.pass_on()
        watcher.flush_state()
        for outlet in self._outlets:
            outlet.show(watcher, None)

    def pass_on(self, *notices: str) -> None:
        for outlet in self._outlets:
            outlet.deliver(self._watcher)
        for notice in (*self._other_notices(), *self._watcher.take_notices(), *notices):
            for outlet in self._outlets:
                outlet.notice(notice)


def _greeting(watcher: Watcher, source: LineSource) -> list[str]:
    aircraft, follower = watcher.model.aircraft, watcher.follower
    flights = follower.progress.flights
    carried = f", carrying on after {counted(flights, 'flight')}" if flights else ""
    return [
        f"Watching {aircraft} on {source.name}{carried}.",
        *(
            f"Open on {aircraft}/{alert.engine} ({alert.status}), since {wording.when(alert.onset)}: {alert.summary}"
            for alert in follower.open_alerts().values()
        ),
    ]
