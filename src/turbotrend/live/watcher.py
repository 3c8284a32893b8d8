"""A follower that can be killed at any moment, and then neither loses nor repeats an alert."""

import base64
import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert
from turbotrend.core.saving import Codec, Format
from turbotrend.core.wording import listed
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.stream import Rows
from turbotrend.ingest.time.times import moment
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import Decoder, StreamHeader
from turbotrend.live.follower import Follower, Place, load_kernels
from turbotrend.live.journal import Journal
from turbotrend.live.order import HeldRow, Order, ResentFlight
from turbotrend.live.receipts import UnnamedReceipts
from turbotrend.monitor.formats import NAMES
from turbotrend.monitor.monitor import Monitor

LATE_ROWS = 60  # so many in a row are a clock that was set back, rather than a slow network


@dataclass(frozen=True)
class LiveAlert:
    id: str  # the same whenever, and wherever, this alert is raised
    engine: str  # such as "AC07/2"
    alert: Alert  # as it stood at that moment

    @property
    def news(self) -> str:
        """For one that has escalated."""
        return f"{self.engine} is now at {self.alert.status}. {self.alert.summary}"


@dataclass
class _Snapshot:
    """The first line of the state's file. The second is the monitor, and the journal follows."""

    model: str  # its fingerprint
    place: Place = field(default_factory=Place)
    pending: dict[str, list[LiveAlert]] = field(default_factory=dict)  # by outlet
    finished: bool = False  # the source came to its end


FORMAT = Format(
    "turbotrend watch state",
    Codec(
        _Snapshot,
        NAMES
        | {
            _Snapshot: "model place untold=pending finished",
            LiveAlert: "id engine alert",
            Place: "order columns flights statuses",
            Order: "first last before dated ended held lengths opening resuming echo=resent shift",
            HeldRow: "time values dated",
            ResentFlight: "first now last",
            StreamHeader: "text signals sources",
        },
    ),
)


class Watcher(ExitStack):
    """Give it lines with `feed`. Each alert then waits in `pending`, for every outlet, until that calls `told`.

    With `rerun`, a source that goes back over a finished run is a new trial of the model, rather than a repeat.
    `events` takes the place of any maintenance log that the model or the state has.
    """

    def __init__(
        self,
        model: AircraftModel,
        state: Path | None = None,
        outlets: Sequence[str] = ("out",),
        *,
        fresh: bool = False,
        rerun: bool = False,
        events: MaintenanceLog | None = None,
    ) -> None:
        super().__init__()
        self.model, self._outlets, self._rerun = model, outlets, rerun
        self._journal: Journal | None = None
        self._late = 0
        self._work = None if events is None else events.of_one(model.aircraft, model.baseline.maps.sensors.engines)
        self._awaits_dates = bool(self._work and self._work.entries)
        self._start_afresh()
        with ExitStack() as unless_ready:
            if state:
                FORMAT.check_replaceable(state)
                self._journal = unless_ready.enter_context(Journal(state))
                self._restore(self._journal, fresh)
            self._schedule()
            self._decoder = Decoder.for_model(model, self.follower.place.columns, self._refuse, self._notice)
            self._save()
            self.push(unless_ready.pop_all())
        load_kernels(model)

    @property
    def pending(self) -> dict[str, list[LiveAlert]]:
        return self._snapshot.pending

    def feed(self, lines: Iterable[str]) -> None:
        """Take the next lines: a header, rows of CSV, or rows as JSON objects."""
        for columns, rows in self._decoder.decode(lines):
            if self._snapshot.finished:
                self._carry_on_or_not(rows)
            if self._awaits_dates and not rows.dated:
                self._awaits_dates = False
                self._notice("These rows have no dates, so the maintenance log can't be placed among them.")
            if columns != self.follower.place.columns:
                self._queue(self.follower.use(columns))
                self._save()
            counts = self.follower.counts
            watched, late, repeated = counts["watched"], counts["late"], counts["repeated"]
            table = base64.b64encode(rows.seconds.tobytes() + rows.values.tobytes())
            self._write(b'["rows",%d,"%b"]' % (rows.dated, table))
            self._queue(self.follower.take(rows))
            if counts["late"] > late or counts["repeated"] > repeated or self._late:
                self._explain_passing_over(counts["watched"] > watched, counts["late"] - late, repeated)

    def pause(self) -> None:
        """The source has gone quiet."""
        self._write(b'["pause"]')
        self._queue(self.follower.release())

    def end(self, finished: bool = False) -> None:
        """The source has been quiet for as long as ends a flight, or has `finished`."""
        if finished:
            self._decoder.finish()
        self._write(b'["end"]')
        self._queue(self.follower.end())
        self._snapshot.finished |= finished
        self._save()

    def told(self, outlet: str) -> None:
        """The first of this outlet's alerts has been passed on."""
        self._write(json.dumps(["told", outlet, self.pending[outlet][0].id]).encode())
        del self.pending[outlet][0]

    def take_back(self, outlet: str, alert: LiveAlert) -> None:
        """It could not be passed on after all."""
        self.pending[outlet].insert(0, alert)
        self._save()

    def tidy(self, now: bool = False) -> None:
        """The slow part of saving. Call it between rows, once the alerts are out."""
        if self._journal and self._journal.is_long:
            self._save()
        elif self._journal:
            self._journal.sync(now)

    def take_notices(self) -> list[str]:
        """What a person should know, besides the alerts."""
        notices, self.follower.notices = self.follower.notices, []
        return notices

    def take_escalated(self) -> list[LiveAlert]:
        """The alerts whose status has risen since they were raised, as they now stand."""
        escalated, self.follower.escalated = self.follower.escalated, []
        return list(map(self._named, escalated))

    def check_something_came(self) -> None:
        """No alerts from no rows must not look like a healthy flight."""
        counts = self.follower.counts
        if not counts["watched"] and not counts["repeated"]:
            raise InputError("no row could be used: send a header, and then rows of CSV in time order")

    def _queue(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            for waiting in self.pending.values():
                waiting.append(self._named(alert))

    def _named(self, alert: Alert) -> LiveAlert:
        engine = f"{self.model.aircraft}/{alert.engine}"
        name = f"{engine}/{alert.raised.log}/{alert.raised.seconds:.10g}/{alert.kind}/{alert.channels[0]}"
        return LiveAlert(name, engine, alert)

    def _write(self, line: bytes) -> None:
        if self._journal:
            self._journal.add(line)

    def _save(self) -> None:
        if self._journal:
            self._journal.begin(FORMAT.dumps(self._snapshot), self.follower.monitor.save().encode())

    def _start_afresh(self) -> None:
        self._snapshot = _Snapshot(self.model.fingerprint, pending={name: [] for name in self._outlets})
        self.follower = Follower(self.model, self.model.monitor(), self._snapshot.place)

    def _schedule(self) -> None:
        if self._work is None:
            return
        self.follower.schedule(self._work.entries)
        if self._work.others:
            self._notice(f"Passed over in the maintenance log, as other aircraft: {listed(self._work.others)}.")

    def _restore(self, journal: Journal, fresh: bool) -> None:
        if not (lines := journal.read()):
            return
        if fresh:
            journal.set_aside()
            return
        try:
            snapshot = FORMAT.loads(lines[0])
            if snapshot.model != self._snapshot.model and self._rerun:
                self.follower.notices.append(f"The model is new, so its old state is now in {journal.set_aside()}.")
                return
            if snapshot.model != self._snapshot.model:
                raise InputError("it belongs to another model")
            self._snapshot, from_training = snapshot, set(self.follower.monitor.view.alerts)
            self.follower = Follower(self.model, Monitor.restore(self.model.profile, lines[1]), self._snapshot.place)
            self._queue(self.follower.untold(from_training))
            untraced = self._redo([json.loads(line) for line in lines[2:]])
        except (InputError, EOFError, LookupError, TypeError, ValueError) as error:
            cause = error if isinstance(error, InputError) else "it is damaged"
            raise InputError(f"{journal.path} can't be carried on from: {cause}. --fresh sets it aside") from error
        self._snapshot.pending = {name: self.pending.get(name, []) for name in self._outlets}
        self.follower.place.order.resume()
        self.follower.counts.clear()
        self.follower.notices.clear()
        self.follower.escalated.clear()
        if untraced:
            self._notice(
                "An earlier release told of a drift that this one has not raised so far. If it does, it is told anew."
            )

    def _redo(self, steps: list[list[Any]]) -> bool:
        """Go over the journal again. Returns whether it tells of an alert that has not been raised again."""
        unnamed, place = {outlet: UnnamedReceipts() for outlet in self.pending}, self.follower.place
        for step, *details in steps:
            if step == "told":
                self._redo_told(unnamed[details[0]], *details)
                continue
            raised = self._redo_step(step, *details)
            for outlet, waiting in self.pending.items():
                receipts = unnamed[outlet]
                receipts.step_begins([live.alert for live in waiting])
                waiting += [self._named(alert) for alert in raised if not receipts.told_earlier(alert, place.flights)]
        return any(receipts.unmatched for receipts in unnamed.values())

    def _redo_step(self, step: str, dated: int = 0, table: str = "") -> list[Alert]:
        if step != "rows":
            return {"pause": self.follower.release, "end": self.follower.end}[step]()
        assert self.follower.place.columns
        numbers = np.frombuffer(base64.b64decode(table)).reshape(1 + len(self.follower.place.columns.signals), -1)
        return self.follower.take(Rows(numbers[0], numbers[1:], bool(dated)))

    def _redo_told(self, unnamed: UnnamedReceipts, outlet: str, alert_id: str | None = None) -> None:
        waiting = self.pending[outlet]
        if alert_id is None:
            told = unnamed.told([live.alert for live in waiting], self.follower.place.flights)
        else:
            told = next((place for place, live in enumerate(waiting) if live.id == alert_id), None)
        if told is not None:
            del waiting[told]

    def _carry_on_or_not(self, rows: Rows) -> None:
        self._snapshot.finished = False
        if self._rerun and self._journal and self.follower.place.order.goes_back(rows):
            old, counts, pending = self._journal.set_aside(), self.follower.counts, self.pending
            self._start_afresh()
            self.follower.counts, self._snapshot.pending = counts, pending
            self._schedule()
            self.follower.notices.append(
                f"These rows go back before the end of the last run, so this one starts afresh. That state is in {old}."
            )
        self._save()

    def _notice(self, text: str) -> None:
        self.follower.notices.append(text)

    def _refuse(self, line: str) -> None:
        counts = self.follower.counts
        counts["malformed"] += 1
        if str(counts["malformed"]).strip("0") == "1":  # the first, the tenth, the hundredth...
            lack = "" if self.follower.place.columns else " There has been no header that could be used."
            self.follower.notices.append(
                f"Passed over, as malformed (number {counts['malformed']:,}): {line[:300]!r}.{lack}"
            )

    def _explain_passing_over(self, some_new: bool, late: int, repeated_before: int) -> None:
        order, before = self.follower.place.order, self._late
        self._late = 0 if some_new else before + late
        until = f"{moment(order.last):%Y-%m-%d %H:%M:%S}" if order.dated and order.last > 0 else "the last one watched"
        if before < LATE_ROWS <= self._late:
            self.follower.notices.append(
                f"Rows keep coming late, and nothing is checked until they pass {until}. If the clock was set back, "
                "send times in UTC."
            )
        elif order.resuming and not repeated_before and self.follower.counts["repeated"]:
            self.follower.notices.append(f"Passing over rows up to {until}, as watched before. --fresh starts again.")
