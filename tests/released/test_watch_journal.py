"""A state of `watch` from release 0.1.0, whose journal tells of alerts that today's detector must raise again.

It has the model and flights of test_monitor.py. `watch` took flights 2 and 3, told a trend, a sensor alert and an
exceedance, in that order, and was killed with no snapshot since its first row.
"""

# ruff: noqa: F811
import pytest

from tests.fleet import analyses
from tests.released.test_monitor import folder  # noqa: F401
from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.receipts import UnnamedReceipts
from turbotrend.live.watcher import Watcher

TOLD = b'["told", "out"]\n'


def reopened(folder, lines=None):
    """What is still to be told, and the notices. `lines` alters the journal's."""
    state = folder / "told.state"
    if lines:
        state.write_bytes(b"".join(lines(state.read_bytes().splitlines(keepends=True))))
    with Watcher(AircraftModel.load(folder / "model.json"), state) as watcher:
        return [live.alert.kind for live in watcher.pending["out"]], watcher.take_notices()


def until_receipt(number):
    """Killed just before it."""
    return lambda lines: lines[: [place for place, line in enumerate(lines) if line == TOLD][number]]


def moved_first_receipt(by):
    def move(lines):
        place = lines.index(TOLD)
        lines.insert(place + by, lines.pop(place))
        return lines

    return move


@pytest.mark.parametrize("lines", [None, moved_first_receipt(-4), moved_first_receipt(4)])
def test_nothing_is_told_twice_whether_the_old_detector_was_sooner_or_later(folder, lines):
    assert reopened(folder, lines) == ([], [])
    assert reopened(folder) == ([], [])


@pytest.mark.parametrize("analysis", [analyses.same, analyses.blind])
@pytest.mark.parametrize(("receipt", "kind"), [(1, "sensor"), (2, "exceedance")])
def test_an_alert_that_was_not_told_still_is(folder, monkeypatch, analysis, receipt, kind):
    analysis(monkeypatch)
    waiting, notices = reopened(folder, until_receipt(receipt))
    assert (waiting, len(notices)) == ([kind], analysis is analyses.blind)


def test_a_trend_that_the_old_detector_missed_is_told_and_takes_no_others_receipt(folder):
    def missed(lines):
        lines.remove(TOLD)
        return lines

    assert reopened(folder, missed) == (["trend"], [])


def test_a_receipt_is_never_for_wear_nor_for_a_trend_in_a_later_flight():
    wear, trend = (Alert(1, kind, ["tgt"], Moment("", 0), Moment("", 0), "") for kind in (Kind.WEAR, Kind.TREND))
    receipts = UnnamedReceipts()
    assert receipts.match_receipt([wear], flight=1) is None
    assert [receipts.was_delivered_earlier(*case) for case in ((wear, 1), (trend, 2), (trend, 1), (trend, 1))] == [
        0,
        0,
        1,
        0,
    ]
