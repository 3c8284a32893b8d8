"""From a source, through the watcher, to the outlets, until the source ends or a person stops it."""

import time
from collections.abc import Callable, Iterable, Sequence

from turbotrend.app import wording
from turbotrend.app.live.outlets import Outlet
from turbotrend.app.live.sources import LineSource
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.live.watcher import Watcher

TICK_S = 0.25
CLOSING_S = 10.0  # for an outlet to take the last alerts


class SilenceTimer:
    """Times the want of new rows. A source that sends only old or unreadable ones is as good as silent."""

    def __init__(self, watcher: Watcher, name: str, limit_s: float) -> None:
        self._watcher, self._name, self._limit_s = watcher, name, limit_s
        self._since, self._watched = time.monotonic(), 0
        self._reported = self._ended = False

    @property
    def seconds(self) -> float | None:
        return time.monotonic() - self._since if self._reported else None

    def check(self) -> list[str]:
        quiet_s, notices = time.monotonic() - self._since, []
        if self._watcher.follower.counts["watched"] != self._watched:
            notices += [f"Rows are coming again, after {quiet_s:,.0f} s."] * self._reported
            self._since, self._reported, self._ended = time.monotonic(), False, False
        elif quiet_s > self._limit_s and self._watcher.follower.place.order.held and not self._reported:
            self._watcher.pause()
        elif quiet_s > self._limit_s and not self._reported:
            notices.append(
                f"The source is silent: no new row from {self._name} for {quiet_s:,.0f} s. Nothing is checked."
            )
            self._reported = True
        elif quiet_s > FLIGHT_GAP_S and not self._ended:
            self._watcher.end()
            self._ended = True
        self._watched = self._watcher.follower.counts["watched"]
        return notices


def run(
    watcher: Watcher,
    source: LineSource,
    outlets: Sequence[Outlet],
    silence_s: float,
    other_notices: Callable[[], Iterable[str]] = list,
) -> None:
    silence, shown = SilenceTimer(watcher, source.name, silence_s), 0.0

    def pass_on(*notices: str, patience_s: float = 0.0) -> None:
        for outlet in outlets:
            outlet.tell(watcher, patience_s)
        for alert in watcher.take_escalated():
            for outlet in outlets:
                outlet.escalated(alert)
        for notice in (*other_notices(), *watcher.take_notices(), *notices):
            for outlet in outlets:
                outlet.notice(notice)

    pass_on(*_greeting(watcher, source))
    while (lines := source.read(min(TICK_S, silence_s))) is not None:
        alerts = len(watcher.follower.monitor.view.alerts)
        watcher.feed(lines)
        source.taken()
        pass_on(*silence.check())
        watcher.tidy(now=len(watcher.follower.monitor.view.alerts) > alerts)
        if time.monotonic() - shown >= TICK_S:
            shown = time.monotonic()
            for outlet in outlets:
                outlet.show(watcher, silence.seconds)
    watcher.end(finished=True)
    pass_on(patience_s=CLOSING_S)
    for outlet in outlets:
        outlet.show(watcher, None)


def _greeting(watcher: Watcher, source: LineSource) -> list[str]:
    aircraft, follower = watcher.model.aircraft, watcher.follower
    carried = f", carrying on after {wording.count(follower.place.flights, 'flight')}" * bool(follower.place.flights)
    return [
        f"Watching {aircraft} on {source.name}{carried}.",
        *(
            f"Open on {aircraft}/{alert.engine} ({alert.status}), since {wording.when(alert.onset)}: {alert.summary}"
            for alert in follower.open_alerts().values()
        ),
    ]
