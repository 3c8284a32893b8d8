"""The conceptual knowledge base: what each cause would show, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS
from turbotrend.core.knowledge import SENSOR, UNKNOWN, Knowledge, KnownCause
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.cognitive_map import follow, responses
from turbotrend.expert.diagnosis.sensitivities import AIR_INPUTS, DESIGNS, INPUTS, MODELLED, coarse_speed, sensitivities
from turbotrend.expert.mechanical.causes import known_causes

CRUISE_NG, STANDARD_OAT = 90.0, 15.0
FORM_SD = 0.2  # in the proportions within a cause's form
MODEL_ERROR = 0.06  # what all our designs get wrong alike, as a share of the shift in the gas generator
UNLISTED = 0.06  # the frequency of causes unknown to us, for each thing that they could act on
PURE_SHARE, MIXED_SHARE = 0.55, 0.45  # of a cause's cases: nearly in one of its forms, and in all of them at once
OTHER_FORM, MAIN_FORM = 0.3, 5.0  # Dirichlet's parameters for the weights of the forms in a case
GAS_GENERATOR = ("tgt", "fuel_flow", "p3")


@dataclass(frozen=True)
class Signature:
    """One form of a cause, or an even mix of its forms."""

    cause: str
    known: KnownCause
    changes: dict[str, float]  # to the effects and channels that it leads to
    share: float  # of the cause's cases
    draws: Floats  # what those changes show, as [draw, channel], in each channel's scale


@dataclass(frozen=True, eq=False)
class KnowledgeBase:
    """A profile's knowledge, worked out at one operating point."""

    knowledge: Knowledge
    profile: Profile
    modelled: bool  # False where we have no model of the engine type, and reason from the map's signs
    signatures: list[Signature]

    @property
    def channels(self) -> list[str]:
        return list(self.knowledge.scales)

    def label(self, cause: str) -> str:
        known = self.knowledge.causes.get(cause)
        channel = self.profile.channels.get(cause.removeprefix(SENSOR))
        if (named := known or known_causes(self.profile).get(cause)) and named.label:
            return (known and self.profile.engine_type.has_fan and known.on_turbofan) or named.label
        if cause.startswith(SENSOR) and channel:
            return f"a drifting {channel.label} sensor"
        return "a cause that is not in the knowledge base" if cause == UNKNOWN else cause.replace("_", " ")

    def scale_of(self, channel: str, expected: float) -> float:
        """A channel's large shift in canonical units, where this value is expected; 0 for one that has no scale."""
        if channel not in self.knowledge.scales:
            return 0.0
        return self.knowledge.scales[channel] * (1 if self.in_degrees(channel) else abs(expected) / 100)

    def in_degrees(self, channel: str) -> bool:
        """Whether a channel's shifts are counted in °C, and not in % of its expected value."""
        return self.profile.channels[channel].unit == "degC"


def knowledge_base(profile: Profile, ng: float = CRUISE_NG, oat: float = STANDARD_OAT) -> KnowledgeBase:
    """The knowledge base near an operating point. It is worked out once, in some tens of milliseconds, and kept."""
    return _build(profile.model_dump_json(), coarse_speed(ng, oat))


def knowledge_base_at(profile: Profile, point: Mapping[str, float]) -> KnowledgeBase:
    """The same, for an operating point by channel. Cruise on a standard day stands in for what that lacks."""
    return knowledge_base(profile, point.get("ng", CRUISE_NG), point.get("oat", STANDARD_OAT))


@lru_cache(maxsize=32)
def _build(profile_json: str, ng: int) -> KnowledgeBase:
    profile = Profile.model_validate_json(profile_json)
    knowledge = profile.with_built_in()
    modelled = not profile.engine_type.has_fan
    model = sensitivities(ng) if modelled else {}
    shown = responses(knowledge, model)
    channels = list(knowledge.scales)
    upstream, gas_path = np.isin(channels, GAS_GENERATOR), np.isin(channels, MODELLED)

    # A cause that nobody wrote down most likely acts through one part of the engine, or on one channel.
    unlisted = [
        KnownCause(leads_to=[{node: 1}], frequency=UNLISTED, either_way=True, together=float(node in AIR_INPUTS))
        for node in (*INPUTS, *channels)
    ]
    signatures = []
    for name, cause in [*knowledge.causes.items(), *((UNKNOWN, cause) for cause in unlisted)]:
        rng = np.random.default_rng(list(name.encode()))  # so that no cause depends on which others there are
        for changes, share, mix in _mixes(cause.leads_to, rng):
            forms = np.array([follow(form, shown, FORM_SD, rng) for form in cause.leads_to])
            draws = np.einsum("df,fdc->dc", mix, forms)
            if model.keys() & changes.keys():
                size = np.linalg.norm(draws[:, upstream], axis=1, keepdims=True)
                draws += MODEL_ERROR * size * gas_path * rng.normal(size=draws.shape)
            signatures.append(Signature(name, cause, changes, share, draws))
    return KnowledgeBase(knowledge, profile, modelled, signatures)


def _mixes(forms: list[dict[str, float]], rng: np.random.Generator) -> list[tuple[dict[str, float], float, Floats]]:
    """Each form nearly pure, then all of them mixed: the mean changes, the share of cases, and weights [draw, form].

    One Gaussian over all of a cause's forms would also cover directions that none of them takes.
    """
    count = len(forms)
    if count < 2:
        return [(form, 1.0, np.ones((DESIGNS, 1))) for form in forms]
    nodes = dict.fromkeys(node for form in forms for node in form)
    mean = {node: sum(form.get(node, 0) for form in forms) / count for node in nodes}
    pure = [
        (form, PURE_SHARE / count, rng.dirichlet(OTHER_FORM + MAIN_FORM * is_main, DESIGNS))
        for form, is_main in zip(forms, np.eye(count), strict=True)
    ]
    return [*pure, (mean, MIXED_SHARE, rng.dirichlet(np.full(count, MAIN_FORM), DESIGNS))]


def is_gas_path(channel: str) -> bool:
    return channel in CHANNELS and CHANNELS[channel].correction is not None
