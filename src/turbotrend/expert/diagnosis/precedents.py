"""Confirmed cases, which raise their cause wherever the same pattern of shifts comes again."""

import math
from collections.abc import Mapping

from turbotrend.core.findings import Alert
from turbotrend.core.knowledge import Precedent
from turbotrend.expert.diagnosis.rules import ramp
from turbotrend.expert.diagnosis.symptoms import Symptom

WEIGHT = 0.5  # of one case just like this one, against 1 for all that signatures and rules say
LEAST_SHIFT = 0.1  # scales
UNLIKE, ALIKE = 0.9, 0.98  # cosines between two patterns


def confirm(alert: Alert, cause: str, case: str = "") -> Precedent:
    """The precedent that a trend alert leaves once its cause is found. Keep it with `model_dump_json`."""
    return Precedent(cause=cause, shifts=alert.shifts, case=case)


def similarity(precedent: Precedent, symptoms: Mapping[str, Symptom]) -> float:
    """From 0 to 1: how alike the two patterns are, whatever their sizes, in the channels recorded now."""
    then = [precedent.shifts.get(channel, 0.0) / symptom.scale for channel, symptom in symptoms.items()]
    now = [symptom.shift for symptom in symptoms.values()]
    lengths = math.hypot(*then) * math.hypot(*now)
    # A case that hardly showed in these channels says nothing about them.
    if math.hypot(*then) < LEAST_SHIFT or not lengths:
        return 0.0
    return ramp(sum(a * b for a, b in zip(then, now, strict=True)) / lengths, UNLIKE, ALIKE)
