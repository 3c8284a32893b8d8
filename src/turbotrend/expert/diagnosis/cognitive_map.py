"""The cognitive map: follow weighted links from effects, through other effects, to the channels that show them."""

from collections.abc import Mapping
from graphlib import TopologicalSorter

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.knowledge import Knowledge
from turbotrend.expert.diagnosis.sensitivities import DESIGNS, MODELLED

SATURATION = 1e4  # in scales, so that a long chain of strong links can't overflow
LINK_SD = 0.4  # a link's sign is trusted, but its weight only to within this, as the s.d. of its logarithm


def responses(knowledge: Knowledge, model: Mapping[str, Floats], link_sd: float = LINK_SD) -> dict[str, Floats]:
    """What one unit of each node shows, as [draw, channel of `knowledge.scales`], in those scales.

    Each draw weighs the links a little differently. Where `model` knows an effect, its numbers replace the map's for
    the channels that it covers.
    """
    rng = np.random.default_rng(1)
    channels = list(knowledge.scales)
    modelled = [channels.index(name) for name in MODELLED]
    shown = {name: np.tile(unit, (DESIGNS, 1)) for name, unit in zip(channels, np.eye(len(channels)), strict=True)}
    for node in TopologicalSorter(knowledge.effects).static_order():
        if node in knowledge.effects:
            shown[node] = follow(knowledge.effects[node], shown, link_sd, rng)
        if node in model:
            shown[node][:, modelled] = model[node] / [knowledge.scales[name] for name in MODELLED]
    return shown


def follow(links: Mapping[str, float], shown: Mapping[str, Floats], link_sd: float, rng: np.random.Generator) -> Floats:
    """The sum of what `links` lead to, with each weight in doubt."""
    total = np.zeros_like(next(iter(shown.values())))
    for node, weight in links.items():
        total += weight * rng.lognormal(0, link_sd, (DESIGNS, 1)) * shown[node]
    return total.clip(-SATURATION, SATURATION)
