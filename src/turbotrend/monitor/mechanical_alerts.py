"""One engine's mechanical alerts: the measures of a family share one, for as long as any of them is off.

A monitor keeps these for the starts and run-downs that it times. Samples from tables go through the same, in
`assessment.mechanical`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from turbotrend.core.findings import Alert, Kind, Moment, Status, worst
from turbotrend.core.log import Source
from turbotrend.core.mechanical import MEASURES, RUN_DOWN_TIME
from turbotrend.core.profile import Profile
from turbotrend.core.units import conversion
from turbotrend.core.wording import capital
from turbotrend.expert.mechanical import advice
from turbotrend.expert.mechanical.causes import likely_causes
from turbotrend.expert.mechanical.excursions import Excursion
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.exceedance_alerts import CHECK


class MeasureWatch(Protocol):
    @property
    def excursion(self) -> Excursion | None: ...

    @property
    def is_off(self) -> bool: ...


@dataclass
class MechanicalAlerts:
    engine: int
    trends: dict[str, AlertId] = field(default_factory=dict)  # that are open, by family
    exceedances: dict[str, AlertId] = field(default_factory=dict)  # by measure, while its samples stay past a limit

    def follow(
        self,
        family: str,
        watches: Mapping[str, MeasureWatch],
        at: Moment,
        sources: Mapping[str, Source],
        book: AlertBook,
        profile: Profile,
    ) -> None:
        """After a sample of this family. `watches` are all of the engine's, by measure."""
        if family not in self.trends and not any(watch.excursion for watch in watches.values()):
            return
        of_family = {name: watch for name, watch in watches.items() if advice.family_of(name) == family}
        found = {name: watch.excursion for name, watch in of_family.items() if watch.excursion}
        if not found:
            if family in self.trends:
                book.end(self.trends.pop(family), at)
            return
        names = sorted(found, key=lambda name: -found[name].share)
        if family not in self.trends:
            onset = min((each.onset for each in found.values()), key=lambda at: (at.time or datetime.min, at.hours))
            self.trends[family] = book.add(Alert(self.engine, Kind.TREND, [], at, onset, "", mechanical=True))
        old = book[self.trends[family]]
        if old.summary and not any(of_family[name].is_off for name in names):
            return  # it keeps the words and causes of its height
        off = [name for name, watch in watches.items() if watch.excursion or (name in of_family and watch.is_off)]
        causes = likely_causes(names, off, of_family.keys() - off, profile)
        channels = list(dict.fromkeys([*old.channels, *names]))
        values = [found[channels[0]].value] if channels[0] in found else []
        values += [] if old.peak is None else [old.peak]
        revised = replace(
            old,
            channels=channels,
            summary=" ".join(advice.summary(name, found[name], advice.gauge_of(name, sources)) for name in names[:3]),
            status=worst([old.status, *(each.size for each in found.values())]),
            causes=causes,
            checks=advice.checks_for(causes, family, profile),
            peak=min(values) if channels[0] == RUN_DOWN_TIME else max(values),
        )
        book.revise(self.trends[family], revised)

    def check_limits(
        self, measure: str, value: float, at: Moment, sources: Mapping[str, Source], book: AlertBook, profile: Profile
    ) -> AlertId | None:
        """Returns the alert of the gravest limit that this sample is past, if there is one."""
        limits = [limit for limit in profile.limits.values() if limit.channel == measure]
        if not limits:
            return None
        channel, gauge = MEASURES[measure], advice.gauge_of(measure, sources)
        passed = [
            (Status(limit.status).rank, bound if upper else -bound, upper, limit)
            for limit in limits
            if conversion(gauge.unit, channel.unit)
            for upper, bound in limit.bounds(channel).items()
            if (value > bound if upper else value < bound)
        ]
        if not passed:
            self.exceedances.pop(measure, None)
            return None
        rank, _, upper, limit = max(passed, key=lambda each: each[:2])
        if measure not in self.exceedances:
            causes = likely_causes([measure], [], [], profile)
            checks = [CHECK, *advice.checks_for(causes, advice.family_of(measure), profile)]
            new = Alert(self.engine, Kind.EXCEEDANCE, [measure], at, at, "", causes=causes, checks=checks)
            self.exceedances[measure] = book.add(replace(new, mechanical=True))
        alert = book[self.exceedances[measure]]
        if alert.peak is None or (rank >= alert.status.rank and (value > alert.peak) == upper):
            alert.status, alert.peak = Status(limit.status), value
            alert.summary = f"{capital(limit.describe(channel, upper, gauge))}. It reached {gauge.say_exactly(value)}."
        return self.exceedances[measure]
