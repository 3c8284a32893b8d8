"""Which of an engine's forecasts are shown, and the limit that it will reach first."""

from turbotrend.assessment.examination import Examination
from turbotrend.assessment.forecasts import AT_THE_LIMIT
from turbotrend.assessment.results import Deadline
from turbotrend.core.findings import Status
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

NOW_HOURS = 0.05  # a forecast of less says that its limit has been reached


def agreeing_with_status(forecast: TimeToLimit, is_past_a_limit: bool) -> TimeToLimit:
    """Whether a limit has been reached is for the status to say. A forecast that says otherwise is declined."""
    hours = forecast.at_least if forecast.hours is None else forecast.hours
    if hours is None or is_past_a_limit == (hours < NOW_HOURS):
        return forecast
    why = "it is already past a limit" if is_past_a_limit else AT_THE_LIMIT.declined
    return TimeToLimit(declined=why, level=forecast.level, limit=forecast.limit)


def first_deadline(
    examined: Examination, forecasts: dict[str, TimeToLimit], shifts: dict[str, float]
) -> Deadline | None:
    """`forecasts` and `shifts` are those of its open trends, by channel.

    A margin counts among the limits only if those trends take from it, or if it is already small.
    """
    margin, profile = examined.margin, examined.profile
    is_hot = shifts.get("tgt", 0) > 0
    deadlines = []
    if chart := examined.chart:
        if chart.is_the_limit and not forecasts:  # only a fault is held to the baseline's margin
            margin = None
        for channel, to_chart in chart.margins.items():
            is_baseline_nearer = margin and channel == "tgt" and margin.margin < to_chart.level
            if to_chart.forecast.hours and (is_hot or to_chart.status is not Status.NORMAL) and not is_baseline_nearer:
                limit = f"the {profile.channels[channel].label} on the maker's chart"
                deadlines.append(Deadline(channel, limit, to_chart.forecast))
    if margin and margin.forecast.hours and (is_hot or margin.held_equal in shifts or margin.status is Status.ACTION):
        rise = examined.gauge("tgt").say_size(profile.power_assurance.investigate)
        limit = f"gas temperature up {rise} at equal {profile.channels[margin.held_equal].label}"
        deadlines.append(Deadline("tgt", limit, margin.forecast))
    # Among `forecasts`, that of gas temperature is the margin's, at equal power.
    at_speed = {channel: forecast for channel, forecast in forecasts.items() if channel != "tgt"}
    if examined.tgt_at_speed and is_hot:
        at_speed["tgt"] = examined.tgt_at_speed
    for channel, forecast in at_speed.items():
        if forecast.hours is not None:
            deadlines.append(Deadline(channel, examined.limit_in_words(channel, shifts[channel]), forecast))
    first = min(deadlines, key=lambda deadline: deadline.forecast.hours or 0, default=None)
    return first if first and (first.forecast.hours or 0) >= NOW_HOURS else None
