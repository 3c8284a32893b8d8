"""Ask the knowledge base: is it sound, what would a fault show, and what would explain these shifts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np

from turbotrend.api.arguments import checked
from turbotrend.core.errors import InputError
from turbotrend.core.knowledge import UNKNOWN
from turbotrend.core.results import BaseResult, ResultTable
from turbotrend.core.settings import unknown
from turbotrend.expert.diagnosis import inverse
from turbotrend.expert.diagnosis.audit import KnowledgeProblem, audit
from turbotrend.expert.diagnosis.inverse import Explanation
from turbotrend.expert.diagnosis.signatures import CRUISE_NG, KnowledgeBase, knowledge_base
from turbotrend.expert.diagnosis.symptoms import Symptom
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.frames import described

TYPED_SHIFT_SD = 0.08  # of a typed shift, in its channel's scale: 1.6 °C of gas temperature, or 0.3 % of fuel flow
LARGEST_SHIFT = 1000
LEAST_SHOWN = 0.1  # of a channel's scale: a smaller shift is left out


@dataclass(frozen=True)
class KnowledgeAudit(BaseResult):
    causes: int
    effects: int
    rules: int
    modelled: bool  # whether there is an engine model to check against
    problems: list[KnowledgeProblem]


@dataclass(frozen=True)
class ChannelShift:
    """At equal `ng` and in equal air. `low` and `high` hold 90 % of the engines that the knowledge allows."""

    channel: str
    unit: str  # "degC", or "%" of the expected value
    typical: float
    low: float
    high: float


@dataclass(frozen=True)
class FormShifts(BaseResult):
    changes: dict[str, float]
    shifts: list[ChannelShift]


@dataclass(frozen=True)
class FaultShifts(BaseResult):
    cause: str
    label: str
    modelled: bool  # False where only the cognitive map's signs are known
    forms: list[FormShifts]


@checked
def check_knowledge(profile: str | Path = "turboshaft") -> KnowledgeAudit:
    """Look for contradictions, redundancy, and disagreement with the engine model, in all that a profile knows.

    Args:
        profile: A built-in profile's name, or a TOML file.

    Returns:
        A `KnowledgeAudit`, whose `problems` each name an entry of the profile. See docs/reference/profiles.md.

    Example:
        >>> import turbotrend
        >>> len(turbotrend.check_knowledge("turbofan").problems)
        0
    """
    base = knowledge_base(load_profile(profile))
    knowledge = base.knowledge
    return KnowledgeAudit(
        len(knowledge.causes), len(knowledge.effects), len(knowledge.rules), base.modelled, audit(base)
    )


@checked
def show_fault(cause: str, profile: str | Path = "turboshaft", ng: float = CRUISE_NG) -> FaultShifts:
    """The direct problem: the shifts that each form of a cause would bring.

    Args:
        cause: Such as "compressor", "bleed_leak" or "sensor_tgt".
        profile: A built-in profile's name, or a TOML file.
        ng: The corrected gas generator speed, in %.

    Returns:
        `FaultShifts`. Each of its `forms` has `shifts` at equal speed: in °C for a temperature, and in % of the
        expected value otherwise, with a range that holds 90 % of engines.

    Example:
        >>> import turbotrend
        >>> shifts = turbotrend.show_fault("bleed_leak").forms[0].shifts
        >>> [shift.channel for shift in shifts if shift.typical < 0]
        ['p3', 'torque']

    Method:
        The simulator's gas path, solved for many plausible turboshafts. See docs/methods/monitor.md.
    """
    base = _base(profile, ng)
    if cause not in base.knowledge.causes or cause == UNKNOWN:
        raise InputError(unknown("cause", cause, base.knowledge.causes))
    forms = []
    for signature in base.signatures:
        if signature.cause == cause:
            scales = list(base.knowledge.scales.values())
            bands = np.percentile(signature.draws * scales, [50, 5, 95], axis=0).T.tolist()
            # A turboshaft has no fan, and a turbofan no torque, unless the cause itself names that channel.
            absent = {"fan_speed" if base.modelled else "torque"} - signature.changes.keys()
            shifts = [
                ChannelShift(channel, "degC" if base.in_degrees(channel) else "%", *band)
                for channel, band, scale in zip(base.channels, bands, scales, strict=True)
                if max(map(abs, band)) > LEAST_SHOWN * scale and channel not in absent
            ]
            forms.append(FormShifts(signature.changes, shifts))
    return FaultShifts(cause, base.label(cause), base.modelled, forms)


@checked
def explain_shifts(
    shifts: Mapping[str, float], profile: str | Path = "turboshaft", ng: float = CRUISE_NG
) -> ResultTable[Explanation]:
    """The inverse problem: the sets of causes, with their sizes, that explain one engine's shifts.

    Args:
        shifts: By channel, as a dict or a pandas series: in °C for a temperature, and in % of the expected value
            otherwise. Give 0 for a channel that has not moved, and leave out one that is not recorded.
        profile: A built-in profile's name, or a TOML file.
        ng: The corrected gas generator speed, in %.

    Returns:
        A table of `Explanation`s, the best first, each with its `causes` and its `probability` among those found.

    Example:
        >>> import turbotrend
        >>> turbotrend.explain_shifts({"tgt": 25, "fuel_flow": 0, "p3": 0, "torque": 0})[0].causes
        ['sensor_tgt']

    Method:
        The signatures of `show_fault`, fitted alone and together. See docs/methods/monitor.md.
    """
    base = _base(profile, ng)
    scales = base.knowledge.scales
    if not hasattr(shifts, "items"):
        raise InputError(f"`shifts` must be a dict or a pandas series, by channel, not {described(shifts)}")
    shifts = dict(shifts.items())
    for channel, shift in shifts.items():
        if channel not in scales:
            raise InputError(unknown("trended channel", channel, scales))
        if not (isinstance(shift, Real) and abs(shift) <= LARGEST_SHIFT):
            raise InputError(f"{channel}: a shift is a number from -{LARGEST_SHIFT} to {LARGEST_SHIFT}, not {shift}")
    if not any(shifts.values()):
        raise InputError("Nothing has moved: give at least one shift that is not 0.")
    symptoms = {name: Symptom(shift / scales[name], TYPED_SHIFT_SD, 1, 1) for name, shift in shifts.items()}
    return ResultTable(inverse.explain(base, symptoms), Explanation)


def _base(profile: str | Path, ng: float) -> KnowledgeBase:
    if not (math.isfinite(ng) and 50 <= ng <= 110):
        raise InputError(f"ng is a corrected gas generator speed from 50 to 110 %, not {ng:g}")
    return knowledge_base(load_profile(profile), ng)
