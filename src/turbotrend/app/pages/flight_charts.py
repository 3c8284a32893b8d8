"""One flight of one engine: what a sensor measured, beside whatever shows that it was wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from turbotrend.app.pages import marks
from turbotrend.app.pages.marks import ChartMark, Figure, compact
from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Kind
from turbotrend.core.gauge import Gauge
from turbotrend.core.knowledge import SENSOR
from turbotrend.expert.exceedances.watch import Exceedance
from turbotrend.monitor.traces import Trace

X_TITLE = "Minutes into the log"
AROUND_S = 90.0  # that a close view shows before and after an exceedance
AROUND_FAILURE_MINUTES = 10.0  # at least
ROOM = 0.12  # of the heights shown, left free above and below them
ESTIMATE_NOTE = (
    "The dotted line is an estimate from the other sensors of what this one should have read. It is not a measurement."
)
PEAK_NOTE = "The line is of means over ten seconds, so it can fall short of the peak, which is a single sample."


class Panel(NamedTuple):
    title: str
    figure: Figure


class ChannelInFlight(NamedTuple):
    gauge: Gauge
    panels: list[Panel]  # one or two, side by side
    notes: list[str]


@dataclass(frozen=True)
class FlightCharts:
    trace: Trace
    channel: str
    alerts: Sequence[Alert]  # of this channel
    gauge_of: Callable[[str], Gauge]  # by channel

    def draw(self) -> ChannelInFlight:
        """The second chart is the evidence that suits the alert."""
        title = "measured" if self._known(self.trace.expected) is None else "measured and expected"
        if self._failure and self.channel != "ng" and not np.isnan(self.trace.ng).all():
            second: Panel | None = Panel("the engine's speed meanwhile", self._speed())
        elif self._exceedances:
            second = Panel("around the exceedance", self._close_view(self._exceedances[-1]))
        else:
            second = self._difference()
        panels = [Panel(title, self._whole_flight()), *([second] if second else [])]
        return ChannelInFlight(self._gauge, panels, self._notes())

    @property
    def _gauge(self) -> Gauge:
        return self.gauge_of(self.channel)

    @property
    def _failure(self) -> tuple[float, float] | None:
        return self.trace.failures.get(self.channel)

    @property
    def _exceedances(self) -> list[Exceedance]:
        """Those that the alerts tell of. A warning light has no limit to draw."""
        raised = [alert.raised.seconds for alert in self.alerts if alert.kind is Kind.EXCEEDANCE]
        return [
            each
            for each in self.trace.exceedances
            if each.signal.channel == self.channel and each.bound is not None and round(each.raised_s, 3) in raised
        ]

    @property
    def _estimate(self) -> Floats | None:
        """What a suspect sensor should have read."""
        is_suspect = any(alert.causes and alert.causes[0].name == SENSOR + self.channel for alert in self.alerts)
        return self._known(self.trace.estimated) if is_suspect else None

    def _known(self, by_channel: dict[str, Floats]) -> Floats | None:
        values = by_channel.get(self.channel)
        return None if values is None or np.isnan(values).all() else values

    def _whole_flight(self) -> Figure:
        gauge, expected, estimate = self._gauge, self._known(self.trace.expected), self._estimate
        curves = [("Measured", self.trace.measured[self.channel], marks.MEASURED, "solid")]
        if expected is not None:
            curves.insert(0, ("Expected", expected, marks.EXPECTED, "solid"))
        if estimate is not None:
            curves.append(("Estimate", estimate, marks.ESTIMATE, "dot"))
        data = [self._curve(gauge.value(values), name, colour, dash) for name, values, colour, dash in curves]
        layout = self._layout(gauge.unit)
        if self._failure:  # there is no expected value on the ground, or while the engine warms up
            data += self._sibling_curves(self.channel)
        elif expected is not None and all(alert.kind is Kind.TREND for alert in self.alerts):
            # With the start in view, a change of a few percent would not show.
            checked = [values[~np.isnan(expected)] for _, values, _, _ in curves]
            _fit_heights(layout, gauge.value(np.concatenate(checked)))
        data += map(self._peak, self._exceedances)
        for bound in {each.bound for each in self._exceedances if each.bound is not None}:
            marks.add_threshold(layout, gauge.value(bound), "", marks.ALERT)
        return {"data": data, "layout": layout}

    def _difference(self) -> Panel | None:
        expected = self._known(self.trace.expected)
        if expected is None or np.isnan(apart := self.trace.measured[self.channel] - expected).all():
            return None
        curve = self._curve(self._gauge.change(apart), "Measured minus expected", marks.MEASURED)
        curve |= {"fill": "tozeroy", "fillcolor": "rgba(11,98,164,.10)", "showlegend": False}
        return Panel("measured minus expected", {"data": [curve], "layout": self._layout(self._gauge.change_unit)})

    def _speed(self) -> Figure:
        gauge = self.gauge_of("ng")
        data = [self._curve(gauge.value(self.trace.ng), "This engine", marks.MEASURED), *self._sibling_curves("ng")]
        return {"data": data, "layout": self._layout(f"{gauge.label}, {gauge.unit}")}

    def _close_view(self, exceedance: Exceedance) -> Figure:
        assert exceedance.bound is not None
        gauge, seconds, measured = self._gauge, self.trace.seconds, self.trace.measured[self.channel]
        first, last = exceedance.onset_s - AROUND_S, (exceedance.ended_s or seconds[-1]) + AROUND_S
        layout = self._layout(gauge.unit)
        layout["xaxis"]["range"] = [max(first, seconds[0]) / 60, min(last, seconds[-1] + 30) / 60]
        shown = np.append(measured[(seconds >= first) & (seconds <= last)], [exceedance.peak, exceedance.bound])
        _fit_heights(layout, gauge.value(shown))
        label = f"limit: {gauge.say_exactly(exceedance.bound)}"
        marks.add_threshold(layout, gauge.value(exceedance.bound), label, marks.ALERT)
        data = [self._curve(gauge.value(measured), "Measured", marks.MEASURED), self._peak(exceedance)]
        return {"data": data, "layout": layout}

    def _peak(self, exceedance: Exceedance) -> Figure:
        """A mark at an exceedance's peak. It goes in the block, of those that it touches, whose mean is nearest."""
        seconds, measured = self.trace.seconds, self.trace.measured[self.channel]
        ends = [exceedance.onset_s, exceedance.ended_s or seconds[-1]]
        first, last = np.maximum(np.searchsorted(seconds, ends, side="right") - 1, 0)
        block = first + np.nan_to_num(np.abs(measured[first : last + 1] - exceedance.peak), nan=np.inf).argmin()
        return {
            "x": [float(np.clip(seconds[block] + BLOCK_S / 2, ends[0], ends[1])) / 60],
            "y": [self._gauge.value(exceedance.peak)],
            "name": f"Peak: {self._gauge.say_exactly(exceedance.peak)}",
            "mode": "markers",
            "marker": {"color": marks.ALERT, "size": 8},
            "hoverinfo": "name",
        }

    def _sibling_curves(self, channel: str) -> list[Figure]:
        return [
            self._curve(self.gauge_of(channel).value(measured[channel]), f"Engine {position}", marks.SIBLING, "dash")
            for position, measured in self.trace.siblings.items()
            if channel in measured
        ]

    def _notes(self) -> list[str]:
        notes = []
        if self._failure:
            first, last = self._failure
            rest = (
                "to the flight's end" if last >= self.trace.seconds[-1] else f"to {last / 60:.1f}, and not after that"
            )
            notes.append(f"Shaded: the sensor failed from minute {first / 60:.1f} {rest}.")
        if self._estimate is not None:
            notes.append(ESTIMATE_NOTE)
        if self._exceedances:
            notes.append(PEAK_NOTE)
        return notes

    def _curve(self, values: Floats, name: str, colour: str, dash: str = "solid") -> Figure:
        return {
            "x": compact((self.trace.seconds + BLOCK_S / 2) / 60),
            "y": compact(values),
            "name": name,
            "mode": "lines",
            "line": {"color": colour, "width": 1.5, "dash": dash},
            "hovertemplate": Markup("%{y:,.4~r}"),
        }

    def _layout(self, y_title: str) -> Figure:
        shown = [self.trace.seconds[0] / 60, self.trace.seconds[-1] / 60 + 0.5]
        lines = [
            mark
            for alert in self.alerts
            for log, mark in (
                (alert.onset.log, ChartMark(alert.onset.seconds / 60, "onset", "onset")),
                (alert.raised.log, ChartMark(alert.raised.seconds / 60, "alert", "alert")),
            )
            if log == self.trace.log and shown[0] <= mark.at <= shown[1]
        ]
        layout = marks.axes(X_TITLE, y_title) | marks.marked(lines)
        layout |= {"hovermode": "x unified", "showlegend": True, "legend": {"y": 1.1, "font": {"size": 11}}}
        layout["margin"]["t"] = 44
        layout["xaxis"] |= {"hoverformat": ".1f", "range": shown}
        if self._failure:
            first, last = (seconds / 60 for seconds in self._failure)
            around = max(last - first, AROUND_FAILURE_MINUTES)
            layout["xaxis"]["range"] = [max(first - around, shown[0]), min(last + around, shown[1])]
            layout["shapes"].append(marks.area(first, last, marks.FAULT))
        return layout


def _fit_heights(layout: Figure, shown: Floats) -> None:
    low, high = np.nanmin(shown), np.nanmax(shown)
    layout["yaxis"]["range"] = [low - ROOM * (high - low), high + ROOM * (high - low)]
