"""What is known of wear before an engine has shown its own: which way it moves the channels, and how fast.

Sizes are in large shifts, which is the unit of the knowledge base's `scales`. For h engine hours,

    fouling += (limit − fouling) · (1 − exp(−h / fouling_hours))        (Tarabrin and others, ASME 98-GT-416)
    decay   += rate · h

Each is a vector over the signals. The limit and the rate are states too, so that each engine's own are learned.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.limits import UsualWear
from turbotrend.wear.ageing import Ageing
from turbotrend.wear.flight_steps import sizes_of, variation_of

FOULING_PART = "compressor"  # the part whose signature fouling has

# The correlation between siblings. They breathe the same air, but each has its own turbines.
FOULING_SHARED, DECAY_SHARED = 0.92, 0.55
# Standard deviations from one engine to the next, as multiples of the profile's usual figure.
LIMIT_SPREAD, RATE_SPREAD = 0.8, 1.7
# From one base to the next, fouling differs far more: clean country air, or sand and salt. Siblings share all of that,
# so allowing for it costs the test of their difference nothing.
BASE_SPREAD = 2.0
# Up to so many times the usual limit or rate is within those spreads. With no sibling, a slow fault looks the same.
ORDINARY, ORDINARY_ALONE = 1.5, 2.5
FAST_DECAY = 3.0  # times the usual rate
SENSOR_AGEING = 0.5  # the rate of each signal by itself, likewise
FIRST_FOULING, FIRST_FOULING_SPREAD = 0.45, 0.3  # of its limit: an engine is met anywhere between two washes
# How far wear strays from its smooth course in one hour, in large shifts: of a part, and of any signal by itself.
PART_UNEVENNESS, SIGNAL_UNEVENNESS = 0.005, 0.0025
# Of "about one large shift": its correlation between engines, and the share of its square that is taken as known.
ALIKE, KNOWN_SHARE = 0.95, 0.7
WASHED_OFF, WASHED_OFF_SPREAD = 0.8, 0.25  # the share of the fouling that a wash takes off
REPAIRED, REPAIRED_SPREAD = 0.6, 0.35  # the share of the wear that a repair takes back
WORN_BEFORE = 0.3  # large shifts: a repair may also take back what the engine had lost before it was first seen


@dataclass(frozen=True, eq=False)
class WearModel:
    usual: UsualWear
    engines: int
    large: Floats  # C: a large shift of each channel, in %
    in_gas_path: Bools  # C
    signatures: Mapping[str, Floats]  # for each part that wears, draws × C: one large shift of it, in %
    doubt: float  # of a signature: how much of a shift may show in any other channel of the gas path
    bleed: Floats  # C: what unrecorded bleed air does, in %
    # Of typed readings. They are too coarse to tell a dirty base from a slow fault, and the fault is the worse to miss.
    is_coarse: bool = False

    @cached_property
    def large_signals(self) -> Floats:
        """S: `large`, for every engine."""
        return np.tile(self.large, self.engines)

    @cached_property
    def bleed_signals(self) -> Floats:
        """S: `bleed`, for every engine."""
        return np.tile(self.bleed, self.engines)

    def of_engines(self, engines: list[int], channels: Bools | None = None) -> Bools:
        """S: which signals belong to these engines, counted from 0, and to these channels."""
        signals = np.zeros((self.engines, len(self.large)), bool)
        signals[engines] = True if channels is None else channels
        return signals.ravel()

    def engines_with_values(self, level: Floats) -> list[int]:
        """The engines, counted from 0, that have any signal which is not NaN."""
        by_engine = level.reshape(self.engines, -1).tolist()
        return [engine for engine, values in enumerate(by_engine) if not all(map(math.isnan, values))]

    def size_of(self, shift: Floats) -> Floats:
        """E: the length of each engine's shift, in large shifts."""
        return sizes_of(shift, self.large)

    def in_any_channel(self, sizes: Floats | float, channels: Bools | None = None) -> Floats:
        """S × S: the covariance of shifts of each engine's size, in large shifts, in every channel independently."""
        per_channel = self.large if channels is None else self.large * channels
        return np.diag(np.outer(sizes * np.ones(self.engines), per_channel).ravel() ** 2)

    def variation(self, shift: Floats, along: float, astray: float) -> Floats:
        """S × S: how a shift varies, by one share of its size `along` itself, and another `astray` in any channel."""
        return variation_of(shift, self.large, along, astray)

    def alike_on_all(self, channels: Bools) -> Floats:
        """S × S: the covariance of one large shift in each of these channels, the same on every engine."""
        return np.tile(np.diag(self.large * channels) ** 2, (self.engines, self.engines))

    def direction(self, part: str) -> Floats:
        """S: the mean of one large shift of a part, on every engine."""
        return np.tile(self.signatures[part].mean(axis=0), self.engines)

    def spread(self, part: str, shared: float) -> Floats:
        """S × S: the covariance of shifts of a part that are one large shift in size, of either sign."""
        draws = self.signatures[part]
        moment = draws.T @ draws / len(draws)
        if moment[self.in_gas_path].any():
            moment += np.diag(self.doubt * self.large * self.in_gas_path) ** 2
        return np.asarray(np.kron(shared + (1 - shared) * np.eye(self.engines), moment), np.float64)

    def shift_of(self, part: str) -> Gaussian:
        """About one large shift of a part, on every engine."""
        mean = self.direction(part)
        return Gaussian(mean, self.spread(part, ALIKE) - KNOWN_SHARE * np.outer(mean, mean))

    @cached_property
    def fouling_spread(self) -> Floats:
        return self.spread(FOULING_PART, FOULING_SHARED)

    @cached_property
    def decay_spread(self) -> Floats:
        return np.asarray(sum(self.spread(part, DECAY_SHARED) for part in self.signatures))

    @cached_property
    def fouling_limit(self) -> Gaussian:
        """Where fouling levels off."""
        usual = self.usual.fouling
        return Gaussian(usual * self.direction(FOULING_PART), (LIMIT_SPREAD * usual) ** 2 * self.fouling_spread)

    @cached_property
    def base_spread(self) -> Floats:
        """S × S: what the air of an unknown base adds to the doubt of that limit, alike on all engines."""
        spread = 0.0 if self.is_coarse else BASE_SPREAD * self.usual.fouling
        return spread**2 * self.spread(FOULING_PART, 1.0)

    @cached_property
    def decay_rate(self) -> Gaussian:
        """How fast decay grows, an hour."""
        usual = self.usual.decay / 1000  # the profile gives it for 1,000 hours
        mean = usual * np.sum([self.direction(part) for part in self.signatures], axis=0)
        spread = (RATE_SPREAD * usual) ** 2 * self.decay_spread + self.in_any_channel(SENSOR_AGEING * usual)
        return Gaussian(mean, spread)

    @cached_property
    def usual_pace(self) -> Floats:
        """S: how fast the wear of an engine in ordinary work grows between washes, an hour."""
        return (1 - FIRST_FOULING) * self.fouling_limit.mean / self.usual.fouling_hours + self.decay_rate.mean

    @cached_property
    def ageing(self) -> Ageing:
        usual_growth = (1 - FIRST_FOULING) * self.usual.fouling / self.usual.fouling_hours
        large = np.where(self.in_gas_path, self.large, np.inf)
        times = ORDINARY if self.engines > 1 else ORDINARY_ALONE
        return Ageing(
            fouling_hours=float(self.usual.fouling_hours),
            limit_covariance=self.fouling_limit.covariance,
            rate_covariance=self.decay_rate.covariance,
            dust=usual_growth**2 * self.fouling_spread,
            part_unevenness=PART_UNEVENNESS**2 * self.decay_spread,
            signal_unevenness=self.in_any_channel(SIGNAL_UNEVENNESS),
            large=large,
            ordinary_limit=times * float(sizes_of(self.fouling_limit.mean, large).min()),
            ordinary_rate=times * float(sizes_of(self.decay_rate.mean, large).min()),
        )

    def fouled_share(self, hours: Floats | float) -> Floats:
        """How much of the way to its limit fouling goes in so many hours."""
        share: Floats = -np.expm1(-hours / self.usual.fouling_hours)
        return share

    def most_in(self, hours: float) -> Floats:
        """S × S: the covariance of what wear may do in so many hours, to newly washed engines that decay fast."""
        fouled, decayed = self.fouled_share(hours), FAST_DECAY * hours
        return np.asarray(fouled**2 * self.fouling_limit.second_moment + decayed**2 * self.decay_rate.second_moment)

    def wash_doubt(self, fouling: Floats) -> Floats:
        """S × S: how far a wash may be from taking off its usual share of this fouling."""
        doubt: Floats = np.outer(fouling, fouling) * self._thoroughness + self._doubt_of_any_wash
        return doubt

    @cached_property
    def _thoroughness(self) -> Floats:
        """S × S: the covariance of the share that a wash takes off. Half of it is common to the engines."""
        same_engine = np.kron(np.eye(self.engines), np.ones((len(self.large),) * 2))
        return np.asarray(WASHED_OFF_SPREAD**2 * (1 + same_engine) / 2, np.float64)

    @cached_property
    def _doubt_of_any_wash(self) -> Floats:
        return (WASHED_OFF_SPREAD * self.usual.fouling) ** 2 * self.spread(FOULING_PART, DECAY_SHARED)

    def repair(self, wear: Gaussian, part: str | None, worn_before: float) -> Gaussian:
        """What a repair does to engines with this wear. It may be of any part, unless one is named."""
        sizes = self.size_of(wear.mean) + worn_before
        spread = self.spread(part, DECAY_SHARED) if part and part in self.signatures else self.decay_spread / 2
        of_signals = np.repeat(REPAIRED_SPREAD * sizes, len(self.large))
        covariance = REPAIRED_SPREAD**2 * wear.second_moment + spread * np.outer(of_signals, of_signals)
        return Gaussian(-REPAIRED * wear.mean, covariance)
