"""The parts in which the methods differ. All else in the monitor is the same for both."""

from collections.abc import Callable
from typing import Any, NamedTuple

from turbotrend.core.arrays import Floats
from turbotrend.core.profile import MonitorMethod
from turbotrend.faults.alpha_detector import AlphaDetector
from turbotrend.faults.detector import DetectorMemory, FaultDetector
from turbotrend.faults.likelihood_detector import LikelihoodDetector
from turbotrend.faults.noise import Noise
from turbotrend.faults.thresholds import alpha_thresholds, thresholds
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext


class MethodParts(NamedTuple):
    trains_arcs: bool  # of the baseline's matrix network
    thresholds: Callable[[float, bool, int], Any]  # from the budget, as its detector takes them
    detector: Callable[[Noise, Any, Floats, DetectorMemory], FaultDetector]


PARTS = {
    MonitorMethod.DEFAULT: MethodParts(False, thresholds, LikelihoodDetector),
    MonitorMethod.PAPER: MethodParts(True, alpha_thresholds, AlphaDetector),
}


def detector_for(baseline: Baseline, context: WatchContext, memory: DetectorMemory) -> FaultDetector:
    parts, noise = PARTS[context.profile.method], baseline.noise
    limits = parts.thresholds(context.profile.false_alert_hours, noise.of_readings, baseline.pooled_with + 1)
    return parts.detector(noise, limits, context.action_sizes.min(axis=0), memory)
