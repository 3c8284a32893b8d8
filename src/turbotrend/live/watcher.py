"""A follower that can be killed at any moment, and then neither loses nor repeats an alert."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import HEAD_BYTES
from turbotrend.core.findings import Alert
from turbotrend.core.saving import DAMAGED
from turbotrend.core.wording import capital, listed
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.stream import Rows
from turbotrend.live import redo
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import Decoder
from turbotrend.live.follower import Follower, load_kernels
from turbotrend.live.gaps import is_power_of_ten
from turbotrend.live.journal import Journal
from turbotrend.live.snapshot import FORMAT, OUT, LiveAlert, Snapshot
from turbotrend.live.tally import BLIND_ROWS, RowCounts, has_stopped_clock


class Watcher(ExitStack):
    """Give it lines with `feed`. Each alert then waits in `pending` until its outlet calls `mark_delivered`.

    With `rerun`, a source that goes back over a finished run is a new trial of the model, rather than a repeat.
    `events` takes the place of any maintenance log that the model or the state has. A source that is `endless` would
    send a bad line again after a restart, so no line may stop the watch.
    """

    def __init__(
        self,
        model: AircraftModel,
        state: Path | None = None,
        outlets: Sequence[str] = (OUT,),
        *,
        fresh: bool = False,
        rerun: bool = False,
        endless: bool = False,
        events: MaintenanceLog | None = None,
    ) -> None:
        super().__init__()
        self.model, self.outlets, self._rerun, self._endless = model, list(outlets), rerun, endless
        self.tally = RowCounts()
        self.bad_header: InputError | None = None  # the latest, of an endless source
        self.has_failed = False  # on some rows, which were then not checked
        self._journal: Journal | None = None
        self._queues_changed = self._saved_some_undelivered = False
        self._maintenance = (
            None if events is None else events.of_one(model.aircraft, model.baseline.maps.sensors.engines)
        )
        self._awaits_dates = bool(self._maintenance and self._maintenance.entries)
        self._start_afresh()
        with ExitStack() as closed_on_failure:
            if state:
                if not _is_zeroed(state):
                    FORMAT.check_replaceable(state)
                self._journal = closed_on_failure.enter_context(Journal(state, self._notice))
                self._restore(self._journal, fresh)
            self._schedule()
            self._decoder = self._new_decoder()
            self.save()
            self.push(closed_on_failure.pop_all())
        load_kernels(model)

    @property
    def pending(self) -> dict[str, list[LiveAlert]]:
        return self.snapshot.pending

    @property
    def escalated(self) -> dict[str, list[LiveAlert]]:
        """By outlet, the alerts whose status has risen. Each waits for `mark_escalation_delivered`."""
        return self.snapshot.escalated

    @property
    def is_unsaved(self) -> bool:
        return bool(self._journal and self._journal.failed_at is not None)

    def feed(self, lines: Iterable[str]) -> None:
        """Take the next lines: a header, rows of CSV, or rows as JSON objects."""
        for columns, rows in self._decoder.decode(lines):
            if self.snapshot.finished:
                self._resume_or_start_afresh(rows)
            if self._awaits_dates and not rows.dated:
                self._awaits_dates = False
                self._notice("These rows have no dates, so the maintenance log can't be placed among them.")
            if columns != self.follower.progress.columns:
                self.follower.progress.order.drop_stray(self.follower.counts)
                self.pause()
                self.follower.use(columns)
                self.save()
            if has_stopped_clock(rows.seconds):
                self._take_in_small_batches(rows)
            else:
                self._take(rows)
        self._update_tally()

    def pause(self) -> None:
        """The source has gone quiet."""
        self._step(redo.PAUSE, self.follower.release)
        self._update_tally()

    def end(self, finished: bool = False) -> None:
        """The source has been quiet for as long as ends a flight, or has `finished`."""
        if finished:
            self._decoder.finish()
        self._step(redo.END, self.follower.end)
        self._update_tally()
        self.snapshot.finished |= finished
        self.save()

    def mark_delivered(self, outlet: str) -> None:
        """Note that the first of this outlet's `pending` alerts has been passed on."""
        self._write(redo.delivered_line(outlet, self.pending[outlet].pop(0)))
        self._queues_changed = True

    def mark_escalation_delivered(self, outlet: str) -> None:
        self._write(redo.escalation_delivered_line(outlet, self.escalated[outlet].pop(0)))
        self._queues_changed = True

    def take_back(self, outlet: str, alert: LiveAlert) -> None:
        """Undo `mark_delivered`, for an alert that could not be passed on after all."""
        self.pending[outlet].insert(0, alert)
        self.save()

    def flush_state(self, now: bool = False) -> None:
        """The slow part of saving. Call it between rows, once the alerts are out.

        What could not be delivered goes into a snapshot, where even a run with another model can find it.
        """
        changed, self._queues_changed = self._queues_changed, False
        if not self._journal:
            return
        if self._journal.needs_snapshot or (changed and (self._saved_some_undelivered or self._has_undelivered())):
            self.save()
        else:
            self._journal.sync(now)

    def save(self) -> None:
        if self._journal:
            self._journal.begin(FORMAT.dumps(self.snapshot), self.follower.monitor.save().encode())
            self._saved_some_undelivered = self._has_undelivered()

    def take_notices(self) -> list[str]:
        """What a person should know, besides the alerts."""
        notices, self.follower.notices = self.follower.notices, []
        return notices

    def take_escalated(self, outlet: str = OUT) -> list[LiveAlert]:
        """For an outlet that can't fail: its `escalated` alerts, which then count as delivered."""
        rises = self.escalated[outlet].copy()
        for _ in rises:
            self.mark_escalation_delivered(outlet)
        return rises

    def check_something_came(self) -> None:
        """No alerts from no rows must not look like a healthy flight."""
        if not self.tally.checked and (self.tally.is_blind or not self.follower.counts["repeated"]):
            raise InputError("no row could be used: send a header, and then rows of CSV in time order")

    # Watching

    def _take(self, rows: Rows) -> None:
        self._step(redo.rows_line(rows), partial(self.follower.take, rows))

    def _take_in_small_batches(self, rows: Rows) -> None:
        """In one large batch, the good rows would hide from the tally those that a stopped clock has wasted."""
        for first in range(0, len(rows.seconds), BLIND_ROWS):
            few = slice(first, first + BLIND_ROWS)
            self._take(Rows(rows.seconds[few], rows.values[:, few].copy(), rows.dated))
            self._update_tally()

    def _step(self, line: bytes, action: Callable[[], list[Alert]]) -> None:
        self._write(line)
        try:
            self._queue(action())
        except Exception:
            if not self._journal or self.is_unsaved:
                raise
            # The monitor may be half changed. Going over the journal makes it anew, without this step.
            self.has_failed = True
            self._adopt_redone(redo.redo(self.model, self._journal.read()[0]))
            self.save()

    def _queue(self, alerts: list[Alert]) -> None:
        if alerts or self.follower.escalated:
            for queues, news in ((self.pending, alerts), (self.escalated, self.follower.escalated)):
                for waiting in queues.values():
                    waiting += [LiveAlert.of(self.model.aircraft, alert) for alert in news]
            self.follower.escalated, self._queues_changed = [], True

    def _update_tally(self) -> None:
        follower, order = self.follower, self.follower.progress.order
        if self._decoder.foreign:
            follower.counts["foreign"] += self._decoder.foreign
        if order.duplicates and not self.tally.duplicates:
            self._notice("Passing over rows that were watched before. To watch them again, start afresh.")
        follower.notices += self.tally.update(follower.counts, follower.blank, order.duplicates)
        self._decoder.foreign = follower.blank = order.duplicates = 0

    def _new_decoder(self) -> Decoder:
        unusable = self._pass_over_header if self._endless else None
        return Decoder.for_model(self.model, self.follower.progress.columns, self._refuse, self._notice, unusable)

    def _pass_over_header(self, error: InputError, forget_earlier: bool) -> None:
        if str(error) != str(self.bad_header):
            self._notice(f"{capital(str(error))}. The rows under it are not checked.")
        self.bad_header, progress = error, self.follower.progress
        if forget_earlier and progress.columns:
            progress.columns = replace(progress.columns, text="")
            self.save()

    def _notice(self, text: str) -> None:
        self.follower.notices.append(text)

    def _refuse(self, line: str) -> None:
        counts = self.follower.counts
        counts["malformed"] += 1
        if is_power_of_ten(counts["malformed"]):
            columns = self.follower.progress.columns
            lack = "" if columns and columns.text else " There has been no header that could be used."
            self._notice(f"Passed over, as malformed (number {counts['malformed']:,}): {line[:300]!r}.{lack}")

    # The state

    def _write(self, line: bytes) -> None:
        if self._journal:
            self._journal.add(line)

    def _has_undelivered(self) -> bool:
        return any(map(self.snapshot.undelivered, self.pending))

    def _start_afresh(self) -> None:
        self.snapshot = Snapshot(self.model.fingerprint)
        self.snapshot.set_outlets(self.outlets)
        self.follower = Follower(self.model, self.model.monitor(), self.snapshot.progress)

    def _keep_undelivered(self, earlier: Snapshot) -> None:
        """Take over the waiting alerts of a state that is set aside, and its session on a broker."""
        self.snapshot.pending, self.snapshot.escalated = earlier.pending, earlier.escalated
        self.snapshot.host_session = earlier.host_session
        self.snapshot.set_outlets(self.outlets)

    def _adopt_redone(self, redone: redo.Redone) -> None:
        """Go on from a journal that was gone over again. Its rows had been counted and reported the first time."""
        before, self.snapshot, self.follower = self.follower, redone.snapshot, redone.follower
        self.follower.counts, self.follower.gaps = before.counts, before.gaps
        self.follower.notices = before.notices + redone.notices
        self.follower.blank = self.follower.progress.order.duplicates = 0
        self.snapshot.set_outlets(self.outlets)

    def _schedule(self) -> None:
        if self._maintenance is None:
            return
        self.follower.schedule(self._maintenance.entries)
        if self._maintenance.others:
            self._notice(f"Passed over in the maintenance log, as other aircraft: {listed(self._maintenance.others)}.")

    def _restore(self, journal: Journal, fresh: bool) -> None:
        if not journal.path.exists():
            if journal.was_used and not fresh:
                self._notice(f"The state {journal.path} has gone, so {_AFRESH}")
            return
        lines, is_cut = journal.read()
        if fresh:
            self._set_aside(journal, lines)
        elif not (lines or is_cut or journal.was_used):  # as when a script has made the file beforehand
            self._notice(f"The state {journal.path} is empty, so {_AFRESH}")
        else:
            try:
                self._carry_on_from(journal, lines)
            except (InputError, EOFError, LookupError, TypeError, ValueError) as error:
                cause = error if isinstance(error, InputError) else DAMAGED
                raise InputError(
                    f"{journal.path} can't be carried on from: {cause}. Put back a good copy, or set it aside, "
                    "to start from the model",
                    Cure(CureKind.FRESH),
                ) from error
            if is_cut:
                self._notice(
                    f"The state {journal.path} is cut short, as by a power cut, so its last rows are forgotten. Send "
                    "them again if you can. An alert may be told twice."
                )

    def _carry_on_from(self, journal: Journal, lines: list[bytes]) -> None:
        if len(lines) < 2:
            raise InputError(f"{DAMAGED} ({'cut short' if journal.path.stat().st_size else 'empty'})")
        if FORMAT.loads(lines[0]).model == self.model.fingerprint:
            self._adopt_redone(redo.redo(self.model, lines))
            self.follower.progress.order.resume()
        elif self._rerun:
            self._notice(f"The model is new, so its old state is now in {self._set_aside(journal, lines)}.")
        else:
            raise InputError("it belongs to another model")

    def _set_aside(self, journal: Journal, lines: list[bytes]) -> Path:
        with suppress(InputError, IndexError):
            self._keep_undelivered(FORMAT.loads(lines[0]))
            if len(lines) > 1:
                return journal.set_aside()
        return journal.set_aside("damaged")

    def _resume_or_start_afresh(self, rows: Rows) -> None:
        self.snapshot.finished = False
        if self._rerun and self._journal and self.follower.progress.order.goes_back(rows):
            old, snapshot, follower = self._journal.set_aside(), self.snapshot, self.follower
            self._start_afresh()
            self._keep_undelivered(snapshot)
            self.follower.counts, self.follower.notices = follower.counts, follower.notices
            self._schedule()
            self._notice(
                f"These rows go back before the end of the last run, so this one starts afresh. That state is in {old}."
            )
        self.save()


_AFRESH = "this run starts from the model, and knows of no earlier alert. If there is a good copy, put it back."


def _is_zeroed(path: Path) -> bool:
    """As a power cut may leave a state, which then no longer says what it is."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not file.read(HEAD_BYTES).strip(b"\0")
