"""Stand-ins for a later release whose analysis disagrees with this one's. Each takes pytest's `monkeypatch`.

Most change the samples on their way from the store to the monitor, so that they disagree whatever the detector is.
"""

from dataclasses import replace

from turbotrend.core.channels import Signal
from turbotrend.fleet.db import digests
from turbotrend.fleet.db.store import Store
from turbotrend.monitor.trends import TrendWatch
from turbotrend.monitor.wear_alerts import WearAlerts


def same(monkeypatch):
    pass


def blind(monkeypatch):
    """Its detector raises nothing."""
    monkeypatch.setattr(TrendWatch, "_act_on", lambda *given: False)
    monkeypatch.setattr(WearAlerts, "check", lambda *given: [])


def jumpy(monkeypatch):
    """Its thresholds are far lower."""
    profile = Store.profile_of

    def lowered(store, aircraft):
        return profile(store, aircraft).model_copy(update={"false_alert_hours": 1.0})

    monkeypatch.setattr(Store, "profile_of", lowered)


def seeing(monkeypatch, alter):
    """It takes each stored log for `alter(log)`."""
    digest = digests.digest
    monkeypatch.setattr(digests, "digest", lambda log, profile: digest(alter(log), profile))


def seeing_flights(monkeypatch, logs):
    """It takes a stored log for the one of these that starts at the same time."""
    by_start = {log.start: log for log in logs}

    def other(log):
        seen = by_start.get(log.start, log)
        return replace(log, values={signal: seen.values[signal] for signal in log.values})

    seeing(monkeypatch, other)


def sides_swapped(monkeypatch):
    def swap(signal):
        return Signal(signal.channel, {1: 2, 2: 1}.get(signal.engine, signal.engine))

    seeing(monkeypatch, lambda log: replace(log, values={s: log.values.get(swap(s), v) for s, v in log.values.items()}))
