"""Run several aircraft's monitors over their logs, so that they learn together."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from turbotrend.core.profile import Profile
from turbotrend.monitor.baselines import learn_baselines
from turbotrend.monitor.digest import Stretch
from turbotrend.monitor.monitor import Monitor

Each = Callable[..., Iterator[Any]]  # `map`, or an executor's


def run_together(monitors: Mapping[str, Monitor], stretches: Mapping[str, Iterable[Stretch]], profile: Profile) -> None:
    """Give each monitor its aircraft's stretches. Those whose first lesson is complete on the way share it."""
    for monitor, rest in zip(monitors.values(), learn_together(monitors, stretches, profile), strict=True):
        monitor.watch(rest)


def learn_together(
    monitors: Mapping[str, Monitor], stretches: Mapping[str, Iterable[Stretch]], profile: Profile, each: Each = map
) -> list[Iterator[Stretch]]:
    """Take each monitor to the end of its first lesson, and return the stretches that each has yet to see."""
    rest = list(each(learn, monitors.values(), [stretches[aircraft] for aircraft in monitors]))
    ready = [monitor for monitor in monitors.values() if monitor.lesson and not monitor.state.baseline]
    for monitor, baseline in zip(ready, learn_baselines([one.lesson or [] for one in ready], profile), strict=True):
        monitor.adopt(baseline)
    return rest


def learn(monitor: Monitor, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    """Give a monitor stretches until its first lesson is complete, and return the others."""
    rest = iter(stretches)
    while not (monitor.state.baseline or monitor.lesson) and (stretch := next(rest, None)):
        monitor.watch([stretch])
    return rest
