"""All that a monitor knows, as plain data. Each part is changed only by the module that defines it.

Nothing outside this package imports this: `Monitor` changes the state, and `MonitorView` shows it.
"""

from dataclasses import dataclass, field

from turbotrend.core.maintenance import Maintenance
from turbotrend.monitor.alerts import AlertBook
from turbotrend.monitor.carry_on import EarlierTrends
from turbotrend.monitor.chart_watch import ChartWatch
from turbotrend.monitor.digest import UnfinishedLog
from turbotrend.monitor.exceedance_alerts import ExceedanceRecord
from turbotrend.monitor.flight_points import PointWatch
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.sensor_alerts import SensorWatch
from turbotrend.monitor.timings import TimingWatch
from turbotrend.monitor.training import Training
from turbotrend.monitor.trends import TrendState


@dataclass
class Schedule:
    work: list[Maintenance] = field(default_factory=list)  # that is yet to be acted on, in order of time
    first_logs: int | None = None  # that the aircraft was told to learn from


@dataclass
class MonitorState:
    training: Training
    logbook: Logbook = field(default_factory=Logbook)
    sensors: SensorWatch = field(default_factory=SensorWatch)
    trends: TrendState | None = None  # until there is a baseline
    exceedances: ExceedanceRecord = field(default_factory=ExceedanceRecord)
    alerts: AlertBook = field(default_factory=AlertBook)
    unfinished_log: UnfinishedLog | None = None  # that rows are being fed from
    schedule: Schedule = field(default_factory=Schedule)
    timings: TimingWatch = field(default_factory=TimingWatch)
    earlier_trends: EarlierTrends | None = None  # of a version 1 state, until a monitor has taken it up
    chart: ChartWatch = field(default_factory=ChartWatch)
    points: PointWatch = field(default_factory=PointWatch)
