"""Wear in words, for planning: the margin that is left, how long it will last, and what washes give back.

Temperatures are at equal power, and in the units of the user's logs. Every range holds 90 %, as the forecasts' do.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from turbotrend.app import wording
from turbotrend.assessment.margins import Basis, Margin, Wear
from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Recovery
from turbotrend.core.gauge import Gauge
from turbotrend.core.maintenance import EventKind
from turbotrend.core.numbers import SIGMAS_OF_90_PERCENT
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital, counted, lower_first
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

LEAST_GAIN = 1.0  # °C: no gauge would show less
_BASIS_REMARKS = {Basis.ESTIMATED: " (estimated)", Basis.SUSPECT: " (as read)", Basis.LAST_CHECK: " (one check)"}
_CAUTIONS = {
    Basis.ESTIMATED: "A sensor that the margin rests on is at fault, so these figures are estimated from the wear and "
    "the other sensors. They are no measurement, and clear nothing.",
    Basis.SUSPECT: "A sensor is the likeliest cause of this rise. Until it is checked, it is taken as true.",
    Basis.LAST_CHECK: "The last check was far hotter than those before it, and stands until it is repeated.",
}


class Readout(NamedTuple):
    """A figure, or the words that stand for one, and what must be said with it."""

    figure: str
    remark: str = ""


@dataclass(frozen=True)
class Plan:
    """An engine's margin and wear, as the figures and remarks that the pages and the terminal show."""

    engine: Engine
    margin: Margin
    wear: Wear

    @property
    def profile(self) -> Profile:
        return self.engine.profile

    @staticmethod
    def of(engine: Engine) -> "Plan | None":
        """None for an engine whose margin is not known."""
        margin = engine.baseline_margin
        return Plan(engine, margin, engine.wear) if margin and engine.wear else None

    @property
    def caution(self) -> str | None:
        return _CAUTIONS.get(self.margin.basis)

    @property
    def gauge(self) -> Gauge:
        return self.engine.gauge("tgt")

    @property
    def held_equal(self) -> str:
        return f"at equal {self.profile.channels[self.margin.held_equal].label}"

    @property
    def margin_left(self) -> Readout:
        limit = self.gauge.say_change(self.profile.power_assurance.investigate, signed=False)
        whole = f"More than its baseline's {limit}" if self.margin.deviation < 0 else f"Of {limit}"
        return Readout(self.margin_in_brief, f"{whole}, {self.held_equal}")

    @property
    def margin_in_brief(self) -> str:
        return self.gauge.say_tenths(self.margin.margin) + _BASIS_REMARKS.get(self.margin.basis, "")

    @property
    def rise(self) -> Readout:
        """The gas temperature's rise, and wear's share of it. The rest is named only if it is more than noise."""
        whole, worn = self._rounded(self.margin.deviation), self._rounded(self.wear.tgt_at_power)
        figure, rest = self.gauge.say_tenths(whole, signed=True), whole - worn
        share = f"Ordinary wear is {self.gauge.say_tenths(worn, signed=True)}"
        if abs(rest) >= max(LEAST_GAIN, SIGMAS_OF_90_PERCENT * self.margin.sigma):
            return Readout(figure, f"{share}; {self.gauge.say_tenths(rest, signed=True)} is not wear")
        spread = SIGMAS_OF_90_PERCENT * self.wear.sigma
        if abs(worn) < max(LEAST_GAIN, spread):
            return Readout(figure, "No wear shows yet")
        return Readout(figure, f"{share}, give or take {self.gauge.say_tenths(spread)}")

    @property
    def speed_rise(self) -> Readout:
        if self.margin.ng_rise is None:
            return Readout("Not known", "Power is not recorded")
        return Readout(self.engine.gauge("ng").say_change(self.margin.ng_rise, decimals=2), capital(self.held_equal))

    @property
    def wash_matters(self) -> bool:
        return self.wear.wash_gain >= LEAST_GAIN

    @property
    def wash(self) -> Readout:
        """What a wash would give back now."""
        gain, spread = self.wear.wash_gain, SIGMAS_OF_90_PERCENT * self.wear.wash_gain_sigma
        most = self.gauge.say_tenths(gain + spread)
        if not self.wash_matters:
            return Readout("Little", f"{most} at most")
        if gain < spread:
            return Readout("Unsure", f"Perhaps {self.gauge.say_tenths(gain)}; from nothing to {most}")
        return Readout(self.gauge.say_tenths(gain), f"From {self.gauge.say_tenths(gain - spread)} to {most}")

    @property
    def time_left(self) -> Readout:
        """In engine hours, until the margin is gone."""
        return Readout("Gone already") if self.margin.margin <= 0 else time_until_gone(self.margin.forecast)

    @property
    def last_wash(self) -> str:
        last = next((each for each in reversed(self.wear.recoveries) if each.kind is EventKind.WASH), None)
        if last is None:
            return "None known"
        run = self.engine.position_hours - last.hours
        ago = counted(round(run), "reading") if self.engine.hours_are_readings else wording.hours(run)
        return f"{ago} ago{'' if last.recorded else ', not recorded'}"

    def gain(self, recovery: Recovery) -> Readout:
        if recovery.gain is None or recovery.sigma is None:
            return Readout("Not known", "no flight has shown it")
        spread = SIGMAS_OF_90_PERCENT * recovery.sigma
        doubt = ""
        if abs(recovery.gain) <= spread:
            doubt = ", so it may be nothing"
        elif recovery.gain < 0:
            doubt = ": a loss, as when a sensor that hid heat is mended"
        return Readout(self.gauge.say_tenths(recovery.gain), f"give or take {self.gauge.say_tenths(spread)}{doubt}")

    @property
    def in_sentences(self) -> str:
        """What to plan by, in two sentences."""
        left, wash = _in_line(self.time_left), _in_line(self.wash)
        return f"Until the margin is gone: {left}. A wash now would give back: {wash}."

    @property
    def row(self) -> tuple[str, str, str, str, str]:
        """For a table of text: the engine, its margin, its wear, the time left, and a wash's gain."""
        return self.engine.id, self.margin_in_brief, self.worn, self.time_left_in_brief, _in_line(self.wash)

    @property
    def worn(self) -> str:
        return self.gauge.say_tenths(self.wear.tgt_at_power)

    @property
    def time_left_in_brief(self) -> str:
        return in_brief(self.margin.forecast, self.time_left)

    def _rounded(self, difference: float) -> float:
        """A difference as it will be shown, so that a whole and its parts add up."""
        return round(self.gauge.change(difference), 1) * self.gauge.scale


def time_until_gone(forecast: TimeToLimit) -> Readout:
    """The engine hours until a margin is gone."""
    if forecast.hours is None:
        return Readout(wording.lower_bound(forecast), capital(forecast.declined or ""))
    return Readout(wording.hours(forecast.hours), f"{wording.span(forecast)}, with no wash or repair")


def in_brief(forecast: TimeToLimit, time_left: Readout) -> str:
    """For a list: the hours with their range, or else the words that stand for them."""
    return wording.time_left(forecast, brief=True) if forecast.hours else time_left.figure


def by_gain(plans: Iterable[Plan | None]) -> list[Plan]:
    """The engines that a wash may help, the greatest gain first."""
    return sorted((plan for plan in plans if plan and plan.wash_matters), key=lambda plan: -plan.wear.wash_gain)


def work_name(recovery: Recovery) -> str:
    return capital(recovery.kind) if recovery.recorded else f"Unrecorded {recovery.kind}"


def _in_line(readout: Readout) -> str:
    figure, remark = map(lower_first, readout)
    return f"{figure} ({remark})" if remark else figure
