"""Simulated logs, altered as the tests need, and a monitor run over them."""

from dataclasses import replace
from functools import cache

import numpy as np

from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.fleet import simulate_aircraft

PROFILE = load_profile("turboshaft")
LEARN = 12


@cache
def fly(*faults, flights=18, number=1):
    return simulate_aircraft(number, flights, faults, seed=100)


def run(logs, learn=LEARN, profile=PROFILE):
    monitor = Monitor(profile, learn)
    for log in logs:
        monitor.feed(log)
    monitor.end_log()
    return monitor


def alerts_of(monitor):
    return list(monitor.view.alerts.values())


def engines(logs, now=None, **options):
    monitor = run(logs, **options)
    return standing("AC", monitor.view, monitor.profile, now)


def rows(log, which):
    return replace(log, seconds=log.seconds[which], values={s: v[which] for s, v in log.values.items()})


def only(log, keep):
    return replace(log, values={signal: values for signal, values in log.values.items() if keep(signal)})


def altered(log, channel, engine, change):
    """`change` takes the signal's values and the log's seconds."""
    signal = Signal(channel, engine)
    return replace(log, values=log.values | {signal: change(log.values.get(signal), log.seconds)})


def ramp(size, start_s, length_s=600):
    return lambda values, seconds: values + size * np.clip((seconds - start_s) / length_s, 0, 1)


def brief(alerts):
    return [(alert.engine, alert.kind, alert.raised.log, alert.raised.seconds) for alert in alerts]
