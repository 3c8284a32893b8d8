"""Run several aircraft's monitors over their logs, so that they learn together."""

from collections.abc import Callable, Mapping, Sequence

from turbotrend.core.profile import Profile
from turbotrend.monitor.baselines import learn_baselines
from turbotrend.monitor.digest import Stretch
from turbotrend.monitor.monitor import Monitor


def run_together(
    monitors: Mapping[str, Monitor],
    stretches: Mapping[str, Sequence[Stretch]],
    profile: Profile,
    done: Callable[[str], None] = lambda aircraft: None,
) -> None:
    """Give each monitor its aircraft's stretches. Those whose first lesson is complete on the way share it."""
    rest = {aircraft: learn(monitor, stretches[aircraft]) for aircraft, monitor in monitors.items()}
    ready = [monitor for monitor in monitors.values() if monitor.lesson and not monitor.state.baseline]
    for monitor, baseline in zip(ready, learn_baselines([each.lesson or [] for each in ready], profile), strict=True):
        monitor.adopt(baseline)
    for aircraft, monitor in monitors.items():
        monitor.watch(rest[aircraft])
        done(aircraft)


def learn(monitor: Monitor, stretches: Sequence[Stretch]) -> Sequence[Stretch]:
    """Give a monitor stretches until its first lesson is complete, and return the others."""
    for taken, stretch in enumerate(stretches):
        if monitor.state.baseline or monitor.lesson:
            return stretches[taken:]
        monitor.watch([stretch])
    return []
