"""An engine's main chart: gas temperature at equal power, with its wear, its washes and the forecast."""

from collections.abc import Sequence

from turbotrend.app import planning
from turbotrend.app.pages import marks, trend_charts
from turbotrend.app.pages.marks import Figure
from turbotrend.app.planning import Plan
from turbotrend.assessment.results import Trend
from turbotrend.core.findings import Kind
from turbotrend.core.maintenance import EventKind

AHEAD = 0.6  # of the history's length: a forecast that is drawn further ahead would squeeze the history
GLIMPSE = 0.1  # of the history's length, that is drawn of a forecast beyond that
SIDE_ROOM = 0.015  # of the hours shown, left free at each side
FOOT = 0.035  # of the chart's height, at which washes and repairs are marked


def wear_chart(plan: Plan, trend: Trend, x_title: str, learning: Sequence[tuple[float, float]]) -> Figure:
    """`learning` has the hours at which each run of learning flights began and ended."""
    gauge, thresholds = plan.gauge, plan.profile.power_assurance
    series, now = trend_charts.from_baseline(trend), plan.engine.position_hours
    bottom, top = trend_charts.heights(series, [plan.margin.deviation, thresholds.investigate])
    data = [trend_charts.dots(series, gauge), trend_charts.wear_line(series, gauge)]
    data += [_work(plan, bottom + FOOT * (top - bottom)), *_forecast(plan)]

    layout = marks.axes(x_title, f"{gauge.change_unit} from the baseline") | marks.marked([])
    trend_charts.show_heights(layout, series, gauge, bottom, top)
    layout["xaxis"]["range"] = _hours_shown(plan, trend)
    marks.shade_learning(layout, learning)
    for alert in plan.engine.alerts:
        if alert.kind is Kind.TREND:
            until = alert.ended.hours if alert.ended else now
            layout["shapes"].append(marks.area(alert.onset.hours, until, marks.FAULT))
    for recovery in plan.wear.recoveries:
        line = {"color": marks.EVENT_LINE, "width": 1}
        layout["shapes"].append(marks.upright(recovery.hours, line) | {"layer": "below"})
    for name, deviation, colour in (
        ("note", thresholds.note, marks.NOTE),
        ("investigate", thresholds.investigate, marks.ALERT),
    ):
        label = f"{name}: {gauge.say_change(deviation)}"
        marks.add_threshold(layout, gauge.change(deviation), label, colour)
    if _is_far(plan, trend):
        place = {"xref": "paper", "x": 1, "xanchor": "right", "yanchor": "top"}
        label = f"◆ in about {plan.time_left.figure} →"
        layout["annotations"].append(
            marks.note(label, marks.ALERT) | place | {"y": gauge.change(thresholds.investigate)}
        )
    figure = {"data": data, "layout": layout}
    trend_charts.mark_now(figure, now, 0, gauge.change(plan.margin.deviation), plan.rise.figure)
    return figure


def _reach(plan: Plan, trend: Trend) -> float:
    """The most hours ahead that are drawn."""
    return AHEAD * float(plan.engine.position_hours - trend.hours.min())


def _is_far(plan: Plan, trend: Trend) -> bool:
    return (plan.margin.forecast.hours or 0) > _reach(plan, trend)


def _hours_shown(plan: Plan, trend: Trend) -> list[float]:
    reach = _reach(plan, trend)
    ahead = GLIMPSE / AHEAD * reach if _is_far(plan, trend) else min(plan.margin.forecast.high or 0, reach)
    first, last = float(trend.hours.min()), max(plan.engine.position_hours, float(trend.hours.max())) + ahead
    return [first - SIDE_ROOM * (last - first), last + SIDE_ROOM * (last - first)]


def _work(plan: Plan, height: float) -> Figure:
    """A mark for each wash and repair, along the chart's foot. Those that nobody recorded are hollow."""
    done = plan.wear.recoveries
    hours, are_washes = [each.hours for each in done], [each.kind is EventKind.WASH for each in done]
    texts = [f"{planning.work_name(each)}: {plan.gain(each).figure}" for each in done]
    row = marks.maintenance(hours, are_washes, plan.gauge.change(height), texts)
    fills = [marks.EVENT if each.recorded else "#fff" for each in done]
    row["marker"] |= {"color": fills, "line": {"color": marks.EVENT, "width": 1.5}}
    return row


def _forecast(plan: Plan) -> list[Figure]:
    """From where the engine stands now to where its margin is gone, with the range of that."""
    forecast, now, gauge = plan.margin.forecast, plan.engine.position_hours, plan.gauge
    if not forecast.hours:
        return []
    limit = gauge.change(plan.profile.power_assurance.investigate)
    return trend_charts.way_to_limit(forecast, now, gauge.change(plan.margin.deviation), limit)
