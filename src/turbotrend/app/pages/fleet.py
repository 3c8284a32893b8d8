"""A fleet as the pages show it."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from turbotrend.app import planning, wording
from turbotrend.app.comparison_words import ComparedFleet
from turbotrend.app.pages.engine import EngineView
from turbotrend.app.query_words import EntriesToCheck
from turbotrend.assessment.brief import BriefLine, brief
from turbotrend.assessment.results import rank
from turbotrend.core.findings import Status
from turbotrend.core.wording import counted
from turbotrend.ingest.sources.files import natural_order

BRIEF_DAYS = 7


class FleetView:
    def __init__(self, views: Iterable[EngineView], as_of: datetime | None) -> None:
        self.views = {view.engine.id: view for view in views}
        self.as_of = as_of
        self.engines = rank(view.engine for view in self.views.values())
        self.alerted = [self.views[engine.id] for engine in self.engines if engine.needs_attention]
        self.faulty = [view for view in self.alerted if not view.engine.is_only_worn]
        self.worn = [view for view in self.alerted if view.engine.is_only_worn]
        self.others = [self.views[engine.id] for engine in self.engines if not engine.needs_attention]

    @property
    def aircraft(self) -> list[str]:
        return sorted({engine.aircraft for engine in self.engines}, key=natural_order)

    @property
    def verdict(self) -> str:
        return wording.verdict(self.engines)

    @property
    def brief(self) -> list[BriefLine]:
        """Of the last week. Undated logs have none."""
        return brief(self.engines, self.as_of - timedelta(days=BRIEF_DAYS)) if self.as_of else []

    @property
    def compared(self) -> ComparedFleet | None:
        return ComparedFleet.of(self.engines)

    @property
    def entries(self) -> EntriesToCheck:
        return EntriesToCheck.of(self.engines)

    @property
    def washes(self) -> list[EngineView]:
        """The engines that a wash may help, the greatest gain first."""
        return [self.views[plan.engine.id] for plan in planning.by_gain(view.plan for view in self.views.values())]

    @property
    def counts(self) -> dict[Status, int]:
        found = Counter(engine.status for engine in self.engines)
        return {status: found[status] for status in reversed(Status)}

    @property
    def description(self) -> str:
        date = [f"As of {self.as_of:%Y-%m-%d}"] if self.as_of else []
        size = f"{len(self.aircraft):,} aircraft, {counted(len(self.engines), 'engine')}"
        profiles = sorted({engine.profile.name for engine in self.engines})
        return " · ".join([*date, size, f"profile{'s' * (len(profiles) > 1)} {', '.join(profiles)}"])

    @property
    def unconfirmed(self) -> list[str]:
        """The names of the profiles that still have a template's figures."""
        return sorted({engine.profile.name for engine in self.engines if not engine.profile.confirmed})

    def siblings(self, of: EngineView) -> list[EngineView]:
        return [view for view in self.views.values() if view.engine.aircraft == of.engine.aircraft and view is not of]
