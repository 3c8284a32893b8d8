"""The lines of the journal, and going over them again from the snapshot that they follow."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turbotrend.core.findings import Alert
from turbotrend.ingest.stream import Rows
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.follower import Follower
from turbotrend.live.receipts import UnnamedReceipts
from turbotrend.live.snapshot import FORMAT, LiveAlert, Snapshot
from turbotrend.monitor.monitor import Monitor

PAUSE, END = b'["pause"]', b'["end"]'


def rows_line(rows: Rows) -> bytes:
    return b'["rows",%d,"%b"]' % (rows.dated, base64.b64encode(rows.seconds.tobytes() + rows.values.tobytes()))


def delivered_line(outlet: str, live: LiveAlert) -> bytes:
    return json.dumps(["told", outlet, live.id]).encode()


def escalation_delivered_line(outlet: str, live: LiveAlert) -> bytes:
    return json.dumps(["rise told", outlet, live.id, live.alert.status]).encode()


@dataclass
class Redone:
    snapshot: Snapshot  # as it stood after the last line
    follower: Follower
    notices: list[str]


class _StepFailedError(Exception):
    """Its argument is the step's number."""


def redo(model: AircraftModel, lines: Sequence[bytes]) -> Redone:
    """A step that the monitor fails on is left out, or else it would stop every restart too."""
    steps, failed, notices = [json.loads(line) for line in lines[2:]], set[int](), []
    while True:
        snapshot = FORMAT.loads(lines[0])
        follower = Follower(model, Monitor.restore(model.profile, lines[1]), snapshot.progress)
        try:
            has_unmatched = _redo_steps(steps, failed, snapshot, follower)
            break
        except _StepFailedError as failure:
            failed.add(failure.args[0])
            notices = [f"ROWS WERE NOT CHECKED, since turbotrend failed on them: {failure.__cause__!r:.300}."]
    if has_unmatched:
        notices.append(
            "An earlier release told of a drift that this one has not raised so far. If it does, it is told anew."
        )
    return Redone(snapshot, follower, notices)


def _redo_steps(steps: list[list[Any]], failed: set[int], snapshot: Snapshot, follower: Follower) -> bool:
    """Returns whether the steps tell of an alert that has not been raised again."""
    aircraft, progress = follower.model.aircraft, follower.progress
    snapshot.set_outlets(list(snapshot.pending))
    unnamed = {outlet: UnnamedReceipts() for outlet in snapshot.pending}

    def queue(raised: list[Alert]) -> None:
        for outlet, waiting in snapshot.pending.items():
            receipts = unnamed[outlet]
            receipts.step_begins([live.alert for live in waiting])
            waiting += [
                LiveAlert.of(aircraft, new)
                for new in raised
                if not receipts.was_delivered_earlier(new, progress.flights)
            ]
            snapshot.escalated[outlet] += [LiveAlert.of(aircraft, alert) for alert in follower.escalated]
        follower.escalated.clear()

    queue(follower.raised_on_restoring(set(follower.model.monitor().view.alerts)))
    for number, (step, *details) in enumerate(steps):
        if step == "told":
            _remove_delivered(snapshot.pending[details[0]], unnamed[details[0]], progress.flights, *details[1:])
        elif step == "rise told":
            rises = snapshot.escalated[details[0]]
            rises[:] = [live for live in rises if [live.id, live.alert.status] != details[1:]]
        elif number in failed:
            progress.order.drop_waiting(follower.counts)  # it may be these that it failed on
        else:
            rows = [_rows(follower, *details)] if step == "rows" else []
            action: Any = {"rows": follower.take, "pause": follower.release, "end": follower.end}[step]
            try:
                queue(action(*rows))
            except Exception as error:
                raise _StepFailedError(number) from error
    return any(receipts.unmatched for receipts in unnamed.values())


def _rows(follower: Follower, dated: int, table: str) -> Rows:
    if not follower.progress.columns:
        raise ValueError("rows with no header")
    numbers = np.frombuffer(base64.b64decode(table)).reshape(1 + len(follower.progress.columns.signals), -1)
    return Rows(numbers[0], numbers[1:], bool(dated))


def _remove_delivered(
    waiting: list[LiveAlert], unnamed: UnnamedReceipts, flight: int, alert_id: str | None = None
) -> None:
    if alert_id is None:
        delivered = unnamed.match_receipt([live.alert for live in waiting], flight)
    else:
        delivered = next((place for place, live in enumerate(waiting) if live.id == alert_id), None)
    if delivered is not None:
        del waiting[delivered]
