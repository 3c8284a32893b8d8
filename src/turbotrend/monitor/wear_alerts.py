"""Wear is never hidden. What the filter has taken for it raises an alert once it is large, or unusually fast.

Engines count from 0, and shifts are in %, with a value for each of the maps' signals.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.findings import Alert, Cause, Evidence, Kind, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.wording import listed
from turbotrend.expert.diagnosis.advice import plan_checks
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.crossings import with_crossings
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.power_check import along
from turbotrend.wear.filter import WearFilter
from turbotrend.wear.model import FIRST_FOULING, FOULS

HOT_PART = "gas_generator_turbine"
SOON_HOURS = 25.0  # time enough to plan a wash or a visit to the shop
CLEARED = 0.75  # an alert ends once what raised it is under this share of its threshold
# Wear is unusually fast if it is surely this many times its sibling's, or what its fleet's began at ...
TIMES_SIBLING, TIMES_FLEET, FAST_SIGMAS = 3.0, 4.0, 2.0
FAST_RISE = 0.4  # ... once it has cost this share of the `note` threshold more than the sibling's has
ALONE = 0.93  # a channel has moved alone if it has this share of the shift's square
MOST_OF_IT = 0.7  # ... and this share of its own shift is not its sibling's too
UNLIKE_WEAR = 0.85  # the squared cosine with a part's signature, under which a shift is not that part's ...
SOME_FORMS = 0.3  # ... unless this share of the signature's draws is nearer
MISFIT = 0.3  # of a shift that is several parts' wear, from the signature of the main one
LISTED_SIZE = 0.25  # of the size that calls for action


class Reasons(NamedTuple):
    """For an engine's wear to be under an alert."""

    margin: bool  # it has reached the `note` threshold, or soon will
    channels: list[str]  # that have moved by their `action` size
    faster_than: str | None  # "another engine of its aircraft" or "its fleet"

    def __bool__(self) -> bool:
        return self.margin or bool(self.channels) or self.faster_than is not None


class Creep(NamedTuple):
    """A slow shift of one engine that is too large to leave, and is not ordinary wear."""

    engine: int
    channels: Bools  # that have crept
    shift: Gaussian  # zero in all other signals
    hours: float  # that it has taken, at its present rate


@dataclass
class WearEpisode:
    alert: AlertId
    height: float  # the largest that the wear has been, in large shifts


class WearAlerts:
    """`episodes` has the open ones, by engine."""

    def __init__(
        self,
        episodes: dict[int, WearEpisode],
        wear: WearFilter,
        fleet_pace: Floats | None,
        context: WatchContext,
        logbook: Logbook,
        book: AlertBook,
    ) -> None:
        self.episodes, self._wear, self._context, self._logbook, self._book = episodes, wear, context, logbook, book
        model = wear.model
        usual = (1 - FIRST_FOULING) * model.limit.mean / model.usual.fouling_hours + model.rate.mean
        self._fleet_paces = [usual] if fleet_pace is None else [usual, fleet_pace]

    def check(self, engines: list[int], since: dict[int, float], faulty: Bools) -> list[Creep]:
        """After a flight of these engines, whose wear counts from these hours. Creeps are for the caller to alert.

        In the `faulty` signals, wear can't be told from an open fault well enough to call it a second one.
        """
        worn, creeps = self._wear.worn(), []
        for engine in engines:
            episode, position = self.episodes.get(engine), self._context.positions[engine]
            reasons = self._reasons(engine, worn, CLEARED if episode else 1.0)
            # The filter lags behind what is unlike wear, so a creep is sought from a little under the action size.
            nearly = self._channels_past(engine, worn, CLEARED)
            if not (episode or reasons or nearly):
                continue
            size = float(self._wear.model.size_of(worn.mean)[engine])
            creep = self._creep(engine, worn, nearly) if reasons or nearly else None
            if creep and not faulty[creep.shift.mean != 0].any():
                creeps.append(creep)
            elif reasons and episode is None:
                channels = list(dict.fromkeys([*["tgt"] * (reasons.margin or not reasons.channels), *reasons.channels]))
                raised, onset = self._logbook.latest.end(position), self._logbook.moment_at(position, since[position])
                alert = self._described(Alert(position, Kind.WEAR, channels, raised, onset, ""), worn, reasons)
                self.episodes[engine] = WearEpisode(self._book.add(alert), size)
            elif reasons and episode and size > 1.02 * episode.height:  # so that an alert which ends keeps its height
                self._book.revise(episode.alert, self._described(self._book[episode.alert], worn, reasons))
                episode.height = size
            elif episode and not reasons:
                self.close(engine)
            self._note_crossings(engine, worn)
        return creeps

    def _note_crossings(self, engine: int, worn: Gaussian) -> None:
        if episode := self.episodes.get(engine):
            context, flight, at_power = self._context, self._logbook.latest, self._context.equal_power[engine]
            position, rise = context.positions[engine], along(at_power.tgt, worn) if at_power else None
            washed = position in flight.engines and flight.engines[position].washed
            moved, alert = context.evidence(worn, engine), self._book[episode.alert]
            alert = with_crossings(alert, moved, context.channels, rise, context.profile, flight.end(position), washed)
            self._book.revise(episode.alert, alert)

    def close(self, engine: int) -> None:
        if episode := self.episodes.pop(engine, None):
            self._book.end(episode.alert, self._logbook.latest.end(self._context.positions[engine]))

    def open_alerts(self) -> dict[AlertId, Alert]:
        """As they now stand."""
        worn = self._wear.worn()
        return {
            episode.alert: self._described(self._book[episode.alert], worn, self._reasons(engine, worn, CLEARED))
            for engine, episode in self.episodes.items()
        }

    def evidence(self, alert_id: AlertId) -> Evidence | None:
        engine = next((engine for engine, episode in self.episodes.items() if episode.alert == alert_id), None)
        return None if engine is None else self._context.evidence(self._wear.worn(), engine)

    def _reasons(self, engine: int, worn: Gaussian, share: float) -> Reasons:
        """Against this `share` of each threshold."""
        context, wear = self._context, self._wear
        channels = self._channels_past(engine, worn, share)
        at_power, note = context.equal_power[engine], share * context.profile.power_assurance.note
        if at_power is None or (rise := at_power.tgt.dot(worn.mean)) < FAST_RISE * note:
            return Reasons(False, channels, None)
        soon = rise + max(float(at_power.tgt @ wear.kalman.means([wear.ahead(SOON_HOURS)])[0]), 0.0)
        return Reasons(bool(soon >= note), channels, self._faster_than(engine, worn.mean, share))

    def _channels_past(self, engine: int, worn: Gaussian, share: float) -> list[str]:
        """Those that have moved by this share of their action size."""
        context = self._context
        shifts, sizes = worn.mean.reshape(context.action_sizes.shape)[engine], context.action_sizes[engine]
        by_channel = zip(context.channels, shifts.tolist(), sizes.tolist(), strict=True)
        return [name for name, shift, size in by_channel if abs(shift) >= share * size]

    def _faster_than(self, engine: int, worn: Floats, share: float) -> str | None:
        pace, context = self._wear.kalman.estimate(self._wear.pace), self._context
        own, *others = (each.tgt for each in (context.equal_power[engine], *context.equal_power) if each)

        def surely(rise: Floats) -> float:
            found = along(rise, pace)
            return found.value - share * FAST_SIGMAS * found.sigma

        fleet = max(float(own @ each) for each in self._fleet_paces)
        for sibling in (each for each in others if each is not own):
            ahead = (own - sibling) @ worn >= share * FAST_RISE * context.profile.power_assurance.note
            many_times = own @ pace.mean > share * TIMES_SIBLING * (sibling @ pace.mean)
            if ahead and many_times and min(surely(own), surely(own - sibling)) > 0:
                return "another engine of its aircraft"
        return "its fleet" if surely(own) > share * TIMES_FLEET * fleet > 0 else None

    def _creep(self, engine: int, worn: Gaussian, moved: list[str]) -> Creep | None:
        """The oil system and the other channels have no margin to wear away. In the gas path, one alone is a sensor."""
        context, model = self._context, self._wear.model
        channels = np.isin(context.channels, moved) & ~context.in_gas_path
        if channels.any():
            channels = ~context.in_gas_path
        else:
            by_engine = worn.mean.reshape(model.engines, -1) / model.large * context.in_gas_path
            own = by_engine[engine]
            candidates = [own, *(own - sibling for sibling in np.delete(by_engine, engine, axis=0))]
            lone = next((each for each in candidates if self._is_lone(each, own)), None)
            if lone is None:
                return None
            channels = np.arange(len(own)) == np.abs(lone).argmax()
        signals = model.of_engines([engine], channels)
        shift, pace = np.where(signals, worn.mean, 0.0), self._wear.kalman.estimate(self._wear.pace).mean
        largest = np.abs(shift / model.large_signals).argmax()
        hours = shift[largest] / pace[largest] if shift[largest] * pace[largest] > 0 else np.inf
        return Creep(engine, channels, Gaussian(shift, worn.covariance + model.in_any_channel(0.02)), float(hours))

    def _is_lone(self, shift: Floats, own: Floats) -> bool:
        """Whether a shift, in large shifts, is nearly all in one channel, is most of the engine's, and is no part's."""
        largest = np.abs(shift).argmax()
        if shift[largest] ** 2 < ALONE * shift @ shift or not shift[largest] / own[largest] > MOST_OF_IT:
            return False
        if largest != np.abs(own).argmax():
            return False
        signatures = self._wear.model.signatures
        # Fouling costs power and a worn turbine gives more, so together they may show in little but the temperature.
        fouling, turbine = signatures[FOULS], signatures[HOT_PART]
        cosines = self._cosines(shift, {**signatures, "both": fouling + np.resize(turbine, fouling.shape)})
        return all(np.quantile(each, 1 - SOME_FORMS) < np.sqrt(UNLIKE_WEAR) for each in cosines.values())

    def _cosines(self, shift: Floats, signatures: Mapping[str, Floats]) -> dict[str, Floats]:
        """Between a shift of the gas path, in large shifts, and the draws of each signature."""
        model, cosines = self._wear.model, {}
        for part, draws in signatures.items():
            shown = draws / model.large * model.in_gas_path
            lengths = np.linalg.norm(shown, axis=1) * np.linalg.norm(shift)
            if lengths.all():
                cosines[part] = shown @ shift / lengths
        return cosines

    def _described(self, alert: Alert, worn: Gaussian, reasons: Reasons) -> Alert:
        context, wear = self._context, self._wear
        engine = context.positions.index(alert.engine)
        evidence, (summary, status) = context.evidence(worn, engine), self._told(engine, worn, reasons)
        shifts = {
            s.channel: shift
            for s, shift in zip(evidence.signals, evidence.shift.tolist(), strict=True)
            if s.engine == alert.engine
        }
        sizes = dict(
            zip(
                context.channels,
                np.abs(worn.mean.reshape(wear.model.engines, -1) / context.action_sizes)[engine],
                strict=True,
            )
        )
        causes = self._likely_parts(worn.mean, engine)
        return replace(
            alert,
            summary=summary,
            status=status,
            causes=causes,
            checks=list(
                dict.fromkeys(plan_checks(context.knowledge, causes[:1]) + plan_checks(context.knowledge, causes))
            ),
            caveats=["Several parts wear at once. The one named first fits the readings best."],
            shifts={
                name: float(f"{shifts[name]:.3g}")
                for name in sorted(shifts, key=lambda name: -sizes[name])
                if sizes[name] >= LISTED_SIZE or name in alert.channels
            },
        )

    def _told(self, engine: int, worn: Gaussian, reasons: Reasons) -> tuple[str, Status]:
        """Its summary, which gives every reason for the alert, and its size."""
        context, profile, at_power = self._context, self._context.profile, self._context.equal_power[engine]
        past = self._channels_past(engine, worn, 1.0)
        sentences, status, moved = [], Status.ACTION if past else Status.WATCH, reasons.channels
        if at_power:
            rise, thresholds = round(float(at_power.tgt @ worn.mean), 1), profile.power_assurance
            gauge = Gauge.of("tgt", context.positions[engine], self._logbook.sources, profile)
            amount = f"{'up' if rise > 0 else 'down'} {gauge.say_change(abs(rise), signed=False, decimals=1)}"
            sentences.append(
                f"Wear has moved gas temperature {amount} at equal {profile.channels[at_power.channel].label}."
            )
            if rise >= thresholds.note:
                status = Status.IMMEDIATE if rise >= thresholds.investigate else Status.ACTION
            elif reasons.margin:
                sentences.append(f"It is nearing the {gauge.say_size(thresholds.note)} that call for a check.")
            if at_power.channel == "ng" or rise >= thresholds.note:  # that at equal speed would then add nothing
                moved = [name for name in moved if name != "tgt"]
        enough = [name for name in moved if name in past]
        if names := enough or (moved if not (reasons.margin or reasons.faster_than) else []):
            labels, extent = (
                listed([profile.channels[name].label for name in names]),
                "enough" if enough else "nearly enough",
            )
            sentences.append(f"At equal speed it has moved {labels} by {extent} to call for a check.")
        if reasons.faster_than:
            sentences.append(f"It wears much faster than {reasons.faster_than}.")
        return " ".join(sentences), status

    def _likely_parts(self, worn: Floats, engine: int) -> list[Cause]:
        model = self._wear.model
        shift = worn.reshape(model.engines, -1)[engine] / model.large * model.in_gas_path
        cosines = self._cosines(shift, model.signatures)
        causes = self._context.knowledge.knowledge.causes
        likeness = {part: float(np.exp((each - 1) / MISFIT**2).mean()) for part, each in cosines.items()}
        fits = {part: causes[part].frequency * alike for part, alike in likeness.items()}
        fits["unknown"] = float(np.exp(-0.5 / MISFIT**2))  # as if it lay 60° from a signature
        total = sum(fits.values())
        return [Cause(part, round(fit / total, 3)) for part, fit in sorted(fits.items(), key=lambda each: -each[1])]
