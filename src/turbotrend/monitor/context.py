"""What follows from an aircraft's maps and its profile, and is needed at every step of watching it.

Engines count from 0 here, and shifts are in %, with a value for each of the maps' signals.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.findings import Evidence
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.signatures import KnowledgeBase, knowledge_base_at
from turbotrend.monitor.baseline import Baseline
from turbotrend.wear.model import WearModel
from turbotrend.wear.power import EqualPower

WEARING_PARTS = ("compressor", "gas_generator_turbine", "power_turbine", "oil_system")
# How much of a part's shift may show in any other channel: by the engine model, and by the cognitive map alone.
MODELLED_DOUBT, REASONED_DOUBT = 0.1, 0.35
FEWEST_FOR_BLEED = 3  # typed channels: in fewer, the noise of coarse gauges can have the direction of bleed air


@dataclass(frozen=True)
class WatchContext:
    maps: Maps
    profile: Profile
    of_readings: bool = False  # its baseline was learned from typed ones

    @classmethod
    def of(cls, baseline: Baseline, profile: Profile) -> Self:
        return cls(baseline.maps, profile, baseline.noise.of_readings)

    @property
    def positions(self) -> tuple[int, ...]:
        return self.maps.sensors.engines

    @property
    def channels(self) -> tuple[str, ...]:
        return self.maps.sensors.channels

    @property
    def in_gas_path(self) -> Bools:
        return self.maps.envelope.corrections.in_gas_path

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return knowledge_base_at(self.profile, self.maps.operating_point)

    @cached_property
    def action_sizes(self) -> Floats:
        """Engines × channels: the shift that calls for action; infinite for a sensor that reads nothing."""
        sizes = [self.profile.size(name) for name in self.channels]
        amounts = [
            [size.amounts(value)[0] for size, value in zip(sizes, row, strict=True)]
            for row in self.maps.expected.tolist()
        ]
        with np.errstate(divide="ignore", invalid="ignore"):
            percent = np.array(amounts) / self.maps.scale
        return np.where(percent > 0, percent, np.inf)

    @cached_property
    def equal_power(self) -> list[EqualPower | None]:
        return [EqualPower.of(self.maps, engine) for engine in range(len(self.positions))]

    @cached_property
    def figures(self) -> Floats:
        """Engines × (C + 1) × S: what turns shifts into canonical units, for each channel and last at equal power."""
        engines, channels = self.maps.scale.shape
        weights = np.zeros((engines, channels + 1, engines * channels))
        weights[:, :channels] = np.diag(np.nan_to_num(self.maps.scale).ravel()).reshape(engines, channels, -1)
        for engine, at_power in enumerate(self.equal_power):
            weights[engine, channels] = at_power.tgt if at_power else 0.0
        return weights

    @cached_property
    def wear_model(self) -> WearModel:
        base, large = self.knowledge, self._large_shifts()
        columns = [base.channels.index(name) for name in self.channels]
        signatures = {}
        for part in WEARING_PARTS:
            # A profile may have left a part out of the knowledge base. It then wears in no particular direction.
            forms = [each.draws for each in base.signatures if each.cause == part]
            draws = np.concatenate(forms) if forms else np.zeros((1, len(base.channels)))
            of_unit_length = draws / np.maximum(np.linalg.norm(draws, axis=1, keepdims=True), 1e-9)
            signatures[part] = of_unit_length[:, columns] * large
        bleed = np.array([self.profile.bleed.get(name, 0.0) for name in self.channels])
        if self.of_readings and np.count_nonzero(bleed) < FEWEST_FOR_BLEED:
            bleed[:] = 0.0
        doubt = MODELLED_DOUBT if base.modelled else REASONED_DOUBT
        usual, engines = self.profile.wear, len(self.positions)
        return WearModel(usual, engines, large, self.in_gas_path, signatures, doubt, bleed, self.of_readings)

    def _large_shifts(self) -> Floats:
        """For each channel, the knowledge base's scale in %."""
        base, maps = self.knowledge, self.maps
        scales = np.array([base.knowledge.scales[name] for name in self.channels])
        in_units = np.array([list(map(base.scale_of, self.channels, row)) for row in maps.expected.tolist()])
        with np.errstate(divide="ignore", invalid="ignore"):
            large = np.fmax.reduce(in_units / maps.scale)
        return np.where(np.isfinite(large) & (large > 0), large, scales)

    def evidence(self, shift: Gaussian, engine: int) -> Evidence:
        """A shift, as the expert system takes it."""
        maps = self.maps
        present = np.flatnonzero(~np.isnan(shift.mean) & ~np.isnan(maps.expected.ravel()))
        scale = maps.scale.ravel()[present]
        return Evidence(
            engine=self.positions[engine],
            signals=tuple(maps.sensors.signals[index] for index in present),
            shift=maps.unrooted(shift.mean)[present] * scale,
            covariance=shift.covariance[np.ix_(present, present)] * np.outer(scale, scale),
            expected=maps.expected.ravel()[present],
            operating_point=maps.operating_point,
        )
