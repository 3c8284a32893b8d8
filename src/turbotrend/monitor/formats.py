"""The stored names of all that a monitor keeps, and codecs for the parts that are also stored by themselves."""

from turbotrend.baseline.envelope import Corrections, Envelope
from turbotrend.baseline.model import Dynamics, Maps
from turbotrend.baseline.screening import Screen, ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Cause, Confirmation, Crossing, Moment, Recovery
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.log import Source, UnreadColumn
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.saving import Codec, Format
from turbotrend.expert.exceedances.watch import Exceedance, LimitMemory, Timing, Usage
from turbotrend.expert.mechanical.excursions import Excursion, WildSample
from turbotrend.expert.mechanical.levels import LevelWatch
from turbotrend.faults.across import Trials
from turbotrend.faults.alpha import AlphaMemory, AlphaSeries
from turbotrend.faults.detector import DetectorMemory, FlightSoFar
from turbotrend.faults.drift import Drift
from turbotrend.faults.noise import Noise
from turbotrend.faults.scatter import Scatter
from turbotrend.faults.summary import FlightSummary
from turbotrend.faults.sums import JumpLimits, RunningSums, SumRows
from turbotrend.monitor import migrations
from turbotrend.monitor.alerts import AlertBook
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.carry_on import EarlierEpisode, EarlierTrends
from turbotrend.monitor.chart_check import ChartCheck
from turbotrend.monitor.chart_watch import ChartWatch, FailedCheck
from turbotrend.monitor.digest import LogHeader, UnfinishedLog
from turbotrend.monitor.episodes import TrendEpisode
from turbotrend.monitor.exceedance_alerts import ExceedanceRecord
from turbotrend.monitor.flight_points import PointWatch
from turbotrend.monitor.held_readings import HeldReading, ReadingMemory
from turbotrend.monitor.logbook import Deviation, EngineFlight, Flight, FlightKey, FlightPoint, Logbook
from turbotrend.monitor.mechanical_alerts import MechanicalAlerts
from turbotrend.monitor.queries import Query
from turbotrend.monitor.recoveries import Measurement, Recoveries
from turbotrend.monitor.sensor_alerts import SensorEpisode, SensorWatch
from turbotrend.monitor.slips import Suspicion, UsualConditions
from turbotrend.monitor.state import MonitorState, Schedule
from turbotrend.monitor.timings import TimingWatch
from turbotrend.monitor.training import Training
from turbotrend.monitor.trends import TrendState
from turbotrend.monitor.wear_alerts import WearEpisode
from turbotrend.wear.filter import Severity
from turbotrend.wear.kalman import Kalman

NAMES: dict[type, str] = {
    MonitorState: "timings training logbook sensors "
    "trends exceedances alerts unfinished_log schedule earlier_trends chart points",
    Signal: "channel engine",
    Source: "header unit scale offset",
    LogHeader: "name start signals sources unread blank",
    UnreadColumn: "header engine looks_like_an_engines",
    # Training
    Training: "underway engines wanted_logs logs failed blocks numbers awaited",
    ScreenedBlocks: "signals engines seconds values regimes activity rise",
    FlightKey: "log log_start first_s",
    # The logbook
    Logbook: "flights hours header in_flight has_recorded_flights washed",
    Flight: "log log_start first_s last_s learning engines is_reading has_hour_meter novelty part offset_s",
    EngineFlight: "first_hours hours regimes deviations oil_added meter at_power washed check "
    "timed starts cycles typed_cycles queries odd_meter cruise take_off peaks",
    FlightPoint: "seconds values",
    PointWatch: "recent points",
    Query: "time log seconds channel engine column value typed expected summary rise",
    Deviation: "value sigma from_siblings sigma_from_siblings wear wear_from_siblings",
    # Sensors
    SensorWatch: "screen episodes",
    Screen: "signals memory checked engines checks regime_memory",
    SensorEpisode: "alert signal last_seen",
    # The baseline
    Baseline: "maps noise pooled_with summaries left_out drift pool_pace",
    Maps: "layout=sensors frame=envelope weights expected operating_point",
    SensorSet: "engines channels air",
    Envelope: "centre low high switches corrections typical arcs",
    Corrections: "theta_exponent delta_exponent zero in_gas_path propeller torques",
    Noise: "ramps level change jump_limits flights usual_weight",
    Scatter: "own shared own_freedom shared_freedom",
    JumpLimits: "alone from_siblings",
    FlightSummary: "level change coverage blocks weight novelty novelty_change conditions",
    Drift: "course shift",
    Gaussian: "mean covariance",
    # Trends
    TrendState: "baseline envelope kalman detector hours baseline_hours dynamics episodes wear_episodes "
    "recoveries is_prepared is_deferred undecided severity=severest readings changing",
    Severity: "fouling decay",
    ReadingMemory: "held usual",
    HeldReading: "number positions summary suspicion",
    Suspicion: "fault chance",
    UsualConditions: "signals centre spread",
    Kalman: "parts mean covariance responses",
    DetectorMemory: "trials flight alpha",
    AlphaMemory: "inside across",
    AlphaSeries: "filters alpha",
    Trials: "table score information serial",
    FlightSoFar: "number sums seconds since start next_look",
    RunningSums: "rows count levels missing jumped",
    SumRows: "signals novelty conditions",
    Dynamics: "held neurons gaps",
    TrendEpisode: "part alerts channels origin shift fault height flight age recent sizes before whole_flight "
    "repaired has_grown has_dropped",
    WearEpisode: "alert height",
    Recoveries: "found measuring",
    Recovery: "engine kind recorded time hours gain sigma",
    Measurement: "part recoveries flights",
    EarlierTrends: "baseline dynamics latest flights episodes",
    EarlierEpisode: "alert engine channels flight shift in_training",
    # The maker's chart
    ChartWatch: "blocks stretches work failed latest",
    ChartCheck: "values left declined after may_be_bleed",
    FailedCheck: "alert in_a_row",
    # Maintenance
    Schedule: "work first_logs",
    Maintenance: "time aircraft position kind part words has_hour",
    # Limits
    ExceedanceRecord: "alerts unchecked_limits usage",
    Usage: "running_s rating_s starts start_peaks",
    # Starts and run-downs
    TimingWatch: "watches alerts oat is_oat_due",
    LevelWatch: "measure is_recorded first_hours usual seen centre bar=threshold off=latest_off run=samples_off onset "
    "back=samples_back excursion wild",
    Excursion: "onset samples value expected size share rate usual_rate",
    WildSample: "at value expected is_worse",
    MechanicalAlerts: "engine trends exceedances",
    # Alerts
    AlertBook: "by_id next_id",
    Alert: "engine kind channels raised onset summary status ended causes checks caveats shifts peak duration_s "
    "crossings confirmed of_chart mechanical",
    Crossing: "at size of_margin",
    Confirmation: "cause by time",
    Moment: "log seconds hours time",
    Cause: "name probability",
    # The log that rows are being fed from
    UnfinishedLog: "header seconds values flight_start blocks memory limits peaks",
    LimitMemory: "engines ceilings bands times start_peaks open worst exceedances timers timings",
    Timing: "engine is_start ended_s duration_s peak",
    Exceedance: "signal limit status confirmed unit limit_unit onset_s raised_s peak duration_s ended_s bound source",
}

STATE = Format(migrations.NAME, Codec(MonitorState, NAMES), [migrations.to_version_2], relabel=migrations.label)
ALERT = Codec(Alert, NAMES)
MOMENT = Codec(Moment, NAMES)
LOG_HEADER = Codec(LogHeader, NAMES)
