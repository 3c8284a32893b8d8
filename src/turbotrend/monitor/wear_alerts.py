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
from turbotrend.core.knowledge import UNKNOWN
from turbotrend.core.numbers import to_figures
from turbotrend.core.wording import listed
from turbotrend.expert.diagnosis.advice import SHIFT_FIGURES, plan_checks
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.crossings import with_crossings
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.power_check import along
from turbotrend.wear.filter import WearFilter
from turbotrend.wear.model import FOULING_PART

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
NEW_HEIGHT = 1.02  # an alert is reworded when its wear has grown by this factor, so one that ends tells of its height
CREEP_ERROR = 0.02  # large shifts, in any channel: what the filter may have wrong of a creep, beyond its own covariance
LISTED_SIZE = 0.25  # of the size that calls for action


class Reasons(NamedTuple):
    """The reasons for an engine's wear to be under an alert."""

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
        usual = wear.model.usual_pace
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
                first = ["tgt"] if reasons.margin or not reasons.channels else []
                channels = list(dict.fromkeys([*first, *reasons.channels]))
                raised = self._logbook.latest.end(position)
                onset = self._logbook.moment_at(position, since[position])
                alert = self._described(Alert(position, Kind.WEAR, channels, raised, onset, ""), worn, reasons)
                self.episodes[engine] = WearEpisode(self._book.add(alert), size)
            elif reasons and episode and size > NEW_HEIGHT * episode.height:
                self._book.revise(episode.alert, self._described(self._book[episode.alert], worn, reasons))
                episode.height = size
            elif episode and not reasons:
                self.close(engine)
            self._note_crossings(engine, worn)
        return creeps

    def _note_crossings(self, engine: int, worn: Gaussian) -> None:
        if episode := self.episodes.get(engine):
            context = self._context
            flight = self._logbook.latest
            at_power = self._context.equal_power[engine]
            position = context.positions[engine]
            rise = along(at_power.tgt, worn) if at_power else None
            washed = flight.was_washed(position)
            moved, alert = context.evidence(worn, engine), self._book[episode.alert]
            alert = with_crossings(alert, moved, context.channels, rise, context.profile, flight.end(position), washed)
            self._book.revise(episode.alert, alert)

    def close(self, engine: int) -> None:
        if episode := self.episodes.pop(engine, None):
            self._book.end(episode.alert, self._logbook.latest.end(self._context.positions[engine]))

    def open_alerts(self) -> dict[AlertId, Alert]:
        """The open alerts as they now stand."""
        worn = self._wear.worn()
        return {
            episode.alert: self._described(self._book[episode.alert], worn, self._reasons(engine, worn, CLEARED))
            for engine, episode in self.episodes.items()
        }

    def evidence(self, alert_id: AlertId) -> Evidence | None:
        engine = next((engine for engine, episode in self.episodes.items() if episode.alert == alert_id), None)
        return None if engine is None else self._context.evidence(self._wear.worn(), engine)

    def _reasons(self, engine: int, worn: Gaussian, share: float) -> Reasons:
        """The reasons for an engine's wear to be under an alert, against this `share` of each threshold."""
        context, wear = self._context, self._wear
        channels = self._channels_past(engine, worn, share)
        at_power = context.equal_power[engine]
        note = share * context.profile.power_assurance.note
        if at_power is None or (rise := at_power.tgt.dot(worn.mean)) < FAST_RISE * note:
            return Reasons(False, channels, None)
        soon = rise + max(float(at_power.tgt @ wear.kalman.mean_of(wear.ahead(SOON_HOURS))), 0.0)
        return Reasons(bool(soon >= note), channels, self._faster_than(engine, worn.mean, share))

    def _channels_past(self, engine: int, worn: Gaussian, share: float) -> list[str]:
        """An engine's channels that have moved by this share of their action size."""
        context = self._context
        shifts = worn.mean.reshape(context.action_sizes.shape)[engine]
        sizes = context.action_sizes[engine]
        by_channel = zip(context.channels, shifts.tolist(), sizes.tolist(), strict=True)
        return [name for name, shift, size in by_channel if abs(shift) >= share * size]

    def _faster_than(self, engine: int, worn: Floats, share: float) -> str | None:
        """What an engine surely wears many times as fast as, in words; None if nothing."""
        pace, context = self._wear.kalman.estimate(self._wear.pace), self._context
        its, *others = (each.tgt for each in (context.equal_power[engine], *context.equal_power) if each)

        def lower_bound(rise: Floats) -> float:
            found = along(rise, pace)
            return found.value - share * FAST_SIGMAS * found.sigma

        fleet = max(float(its @ each) for each in self._fleet_paces)
        for sibling in (each for each in others if each is not its):
            ahead = (its - sibling) @ worn >= share * FAST_RISE * context.profile.power_assurance.note
            many_times = its @ pace.mean > share * TIMES_SIBLING * (sibling @ pace.mean)
            if ahead and many_times and min(lower_bound(its), lower_bound(its - sibling)) > 0:
                return "another engine of its aircraft"
        return "its fleet" if lower_bound(its) > share * TIMES_FLEET * fleet > 0 else None

    def _creep(self, engine: int, worn: Gaussian, moved: list[str]) -> Creep | None:
        """The part of an engine's wear that is really a slow fault, if any.

        Outside the gas path there is no margin to wear away, so any large shift is. In it, one channel alone is a
        sensor.
        """
        context, model = self._context, self._wear.model
        channels = np.isin(context.channels, moved) & ~context.in_gas_path
        if channels.any():
            channels = ~context.in_gas_path
        else:
            by_engine = worn.mean.reshape(model.engines, -1) / model.large * context.in_gas_path
            of_engine = by_engine[engine]
            candidates = [of_engine, *(of_engine - sibling for sibling in np.delete(by_engine, engine, axis=0))]
            lone = next((each for each in candidates if self._is_lone(each, of_engine)), None)
            if lone is None:
                return None
            channels = np.arange(len(of_engine)) == np.abs(lone).argmax()
        signals = model.of_engines([engine], channels)
        shift = np.where(signals, worn.mean, 0.0)
        pace = self._wear.kalman.estimate(self._wear.pace).mean
        largest = np.abs(shift / model.large_signals).argmax()
        hours = shift[largest] / pace[largest] if shift[largest] * pace[largest] > 0 else np.inf
        return Creep(
            engine, channels, Gaussian(shift, worn.covariance + model.in_any_channel(CREEP_ERROR)), float(hours)
        )

    def _is_lone(self, shift: Floats, of_engine: Floats) -> bool:
        """Whether a shift, in large shifts, is nearly all in one channel, is most of the engine's, and is no part's."""
        largest = np.abs(shift).argmax()
        if shift[largest] ** 2 < ALONE * shift @ shift or not shift[largest] / of_engine[largest] > MOST_OF_IT:
            return False
        if largest != np.abs(of_engine).argmax():
            return False
        signatures = self._wear.model.signatures
        # Fouling costs power and a worn turbine gives more, so together they may show in little but the temperature.
        fouling, turbine = signatures[FOULING_PART], signatures[HOT_PART]
        cosines = self._cosines(shift, {**signatures, "both": fouling + np.resize(turbine, fouling.shape)})
        return all(np.quantile(each, 1 - SOME_FORMS) < np.sqrt(UNLIKE_WEAR) for each in cosines.values())

    def _cosines(self, shift: Floats, signatures: Mapping[str, Floats]) -> dict[str, Floats]:
        """The cosines between a shift of the gas path, in large shifts, and the draws of each signature."""
        model, cosines = self._wear.model, {}
        for part, draws in signatures.items():
            shown = draws / model.large * model.in_gas_path
            lengths = np.linalg.norm(shown, axis=1) * np.linalg.norm(shift)
            if lengths.all():
                cosines[part] = shown @ shift / lengths
        return cosines

    def _described(self, alert: Alert, worn: Gaussian, reasons: Reasons) -> Alert:
        """The alert with the summary, status, causes and shifts of this wear."""
        context = self._context
        engine = context.positions.index(alert.engine)
        summary, status = self._summary_and_status(engine, worn, reasons)
        causes = self._likely_parts(worn.mean, engine)
        checks = plan_checks(context.knowledge, causes[:1]) + plan_checks(context.knowledge, causes)
        return replace(
            alert,
            summary=summary,
            status=status,
            causes=causes,
            checks=list(dict.fromkeys(checks)),
            caveats=["Several parts wear at once. The one named first fits the readings best."],
            shifts=self._listed_shifts(engine, worn, alert.channels),
        )

    def _listed_shifts(self, engine: int, worn: Gaussian, named: list[str]) -> dict[str, float]:
        """In canonical units, the largest first: of the `named` channels, and of any others that are worth listing."""
        context = self._context
        evidence = context.evidence(worn, engine)
        by_signal = zip(evidence.signals, evidence.shift.tolist(), strict=True)
        shifts = {signal.channel: shift for signal, shift in by_signal if signal.engine == evidence.engine}
        shares = np.abs(worn.mean.reshape(context.action_sizes.shape) / context.action_sizes)[engine]
        sizes = dict(zip(context.channels, shares, strict=True))
        return {
            name: to_figures(shifts[name], SHIFT_FIGURES)
            for name in sorted(shifts, key=lambda name: -sizes[name])
            if sizes[name] >= LISTED_SIZE or name in named
        }

    def _summary_and_status(self, engine: int, worn: Gaussian, reasons: Reasons) -> tuple[str, Status]:
        """An alert's summary, which gives every reason for it, and the status that its size calls for."""
        context = self._context
        profile = self._context.profile
        at_power = self._context.equal_power[engine]
        past = self._channels_past(engine, worn, 1.0)
        sentences = []
        status = Status.ACTION if past else Status.WATCH
        moved = reasons.channels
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
            labels = listed([profile.channels[name].label for name in names])
            extent = "enough" if enough else "nearly enough"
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
        fits[UNKNOWN] = float(np.exp(-0.5 / MISFIT**2))  # as if it lay 60° from a signature
        total = sum(fits.values())
        return [Cause(part, round(fit / total, 3)) for part, fit in sorted(fits.items(), key=lambda each: -each[1])]
