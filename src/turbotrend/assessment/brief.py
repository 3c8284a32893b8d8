"""The morning brief: what is new, worse, better or overdue, in a line for each aircraft."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from turbotrend.assessment.alerts import size_reached
from turbotrend.assessment.results import Engine, rank
from turbotrend.assessment.sentences import noun
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.mechanical import CHIPS
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital


class News(StrEnum):
    NEW = "new"
    WORSE = "worse"
    BETTER = "better"
    OVERDUE = "overdue"
    OPEN = "open"  # none of these, but too urgent to leave out


@dataclass(frozen=True)
class BriefLine:
    aircraft: str
    status: Status  # of its most urgent engine
    news: list[News]
    words: str


def brief(engines: Iterable[Engine], since: datetime) -> list[BriefLine]:
    """In the order of the fleet's list, and without the aircraft that have no news. `since` is on the logs' clock.

    A log that came late may raise an alert before `since`. Nobody will have reviewed that, so it is listed as overdue.
    """
    by_aircraft = defaultdict(list)
    for engine in rank(engines):
        by_aircraft[engine.aircraft].append(engine)
    lines = []
    for aircraft, its_engines in by_aircraft.items():
        by_news: dict[News, Counter[str]] = {news: Counter() for news in News}
        for engine in its_engines:
            items_of_engine = list(_news_of(engine, since))
            if not items_of_engine and engine.status.rank >= Status.ACTION.rank:
                items_of_engine = [(News.OPEN, _still_open(engine))]
            for news, words in items_of_engine:
                by_news[news][words] += 1
        if stale := sorted(engine.position for engine in its_engines if engine.stale):
            which = "" if len(stale) == len(its_engines) else f" of engine {', '.join(map(str, stale))}"
            by_news[News.OVERDUE][f"no usable data{which} for over {its_engines[0].profile.stale_days:g} days"] = 1
        said = {news: _with_counts(items) for news, items in by_news.items() if items}
        if said:
            words = " ".join(f"{capital(news)}: {items}." for news, items in said.items())
            lines.append(BriefLine(aircraft, its_engines[0].status, list(said), words))
    return lines


def _news_of(engine: Engine, since: datetime) -> Iterator[tuple[News, str]]:
    for place, alert in enumerate(engine.alerts):
        if alert.raised.time is None:
            continue
        what, is_open = (
            f"{_alert_in_words(alert, engine.profile)} on engine {engine.position}",
            place in engine.open_places,
        )
        then, now = size_reached(alert, since), size_reached(alert)
        if alert.raised.time >= since and (is_open or alert.ended):
            yield News.NEW, f"{what} ({alert.status if is_open else 'now over'})"
        elif alert.ended and alert.ended.time and alert.ended.time >= since:
            yield News.BETTER, f"{what} has ended"
        elif is_open and now is not then:
            yield (News.WORSE if now.rank > then.rank else News.BETTER), f"{what} (now {alert.status})"
        elif place in engine.unreviewed_places:
            yield News.OVERDUE, f"the review of {what} ({alert.status})"


def _still_open(engine: Engine) -> str:
    decisive = next((alert for alert in engine.open_alerts if alert.status is engine.status), None)
    what = f"{_alert_in_words(decisive, engine.profile)} on " if decisive else ""
    if not decisive and engine.queries and engine.queries[-1].rise is not None:
        what = "a hot check of "
    return f"{what}engine {engine.position} ({engine.status})"


def _alert_in_words(alert: Alert, profile: Profile) -> str:
    """A drift is named for the channel that raised it, unless that is no longer among those that have moved."""
    first = alert.channels[0]
    has_settled = alert.kind is Kind.TREND and first not in alert.shifts
    label = profile.channels[next(iter(alert.shifts), first) if has_settled else first].label
    return noun(alert) if alert.kind is Kind.WEAR or alert.of_chart or first == CHIPS else f"{noun(alert)} in {label}"


def _with_counts(items: Counter[str]) -> str:
    return "; ".join(f"{words}, {times} times" if times > 1 else words for words, times in items.items())
