"""Whatever was done, and in whatever order, the store holds what a fresh start from its record gives."""

import random
from dataclasses import replace

import pytest

from tests.fleet import analyses
from tests.fleet.small import FAULT, before, findings, flights, write
from turbotrend.fleet.cache import replay
from turbotrend.sim.fleet import Fault

STUCK = Fault("sensor_oil_pressure", engine=1, flight=13, seconds=700, manner="stuck")


def all_of(fleet):
    engines = fleet.status().engines
    traces = [fleet.flight(e.id, n).expected.get("tgt") for e in engines for n in (0, len(e.flights) - 1)]
    lines = [(e.id, e.status, e.headline, e.open_alerts, e.margin, e.recent) for e in fleet.ranked()]
    return findings(engines), [each is None or each.tobytes() for each in traces], lines, fleet.cases(everything=True)


@pytest.mark.parametrize("seed", range(2))
def test_late_logs_events_and_second_thoughts(empty, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(replay, "CHECKPOINT_EVERY", 2)
    rng, logs = random.Random(seed), flights(1, FAULT, STUCK)[:18]
    waiting = sorted(write(tmp_path, logs), key=lambda path: int(path.name[:8]) + rng.gauss(0, 3))
    while waiting:
        empty.add([waiting.pop(0) for _ in waiting[: rng.randint(1, 3)]], learn=4)
        events, stored = [e for e in empty.events() if not e.undone], [log for log in empty.logs() if not log.removed]
        match rng.randrange(6):
            case 0 | 1:
                engine, when = rng.choice(["AC01", "AC01/1", "AC01/2"]), before(rng.choice(logs))
                empty.record("rebaseline", engine, when, by="me", note=str(len(waiting)), learn=rng.randint(1, 4))
            case 2 if events:
                empty.undo(rng.choice(events).id, by="me", why="no")
            case 3 if len(stored) > 1:
                empty.remove_log(rng.choice(stored).id, by="me", why="no")
            case 4 if empty.cases():
                empty.review(rng.choice(empty.cases()).id, "dismissed", by="me", why="no")
    step_by_step = all_of(empty)
    empty.rebuild()
    assert all_of(empty) == step_by_step


@pytest.mark.parametrize("seed", range(2))
def test_among_upgrades_too_no_alert_changes_unseen(empty, tmp_path, monkeypatch, seed):
    rng, logs = random.Random(seed), flights(1, replace(FAULT, flight=6), replace(STUCK, flight=9))[:16]
    waiting = sorted(write(tmp_path, logs), key=lambda path: int(path.name[:8]) + rng.gauss(0, 1.5))

    def upgrade():
        monkeypatch.undo()
        rng.choice([analyses.same, analyses.blind, analyses.jumpy, analyses.sides_swapped])(monkeypatch)
        empty.rebuild()

    def add():
        empty.add([waiting.pop(0) for _ in waiting[:2]], learn=4)

    def work():
        engine, kind = rng.choice(["AC01/1", "AC01/2"]), rng.choice(["repair", "sensor_change"])
        empty.record(kind, engine, before(rng.choice(logs)), by="me", note=str(rng.random()))

    def remove():
        empty.remove_log(rng.choice([log.id for log in empty.logs() if not log.removed]), by="me", why="no")

    def review():
        for case in empty.cases()[:1]:
            empty.review(case.id, rng.choice(["acknowledged", "dismissed"]), by="me", why="no")

    empty.add([waiting.pop(0) for _ in range(10)], learn=4)
    for step in rng.choices([upgrade, add, work, remove, review], [3, 3, 1, 1, 1], k=8):
        earlier = empty.cases(everything=True)
        step()
        for was in earlier:
            now = empty.case(was.id)
            assert now.reviews[: len(was.reviews)] == was.reviews
            if (now.alert.raised.time, now.flight is None) != (was.alert.raised.time, was.flight is None):
                assert len(now.notes) > len(was.notes)
            if step is upgrade:
                assert replace(now.alert, ended=None) == replace(was.alert, ended=None)
                assert (now.state, now.active >= was.active) == (was.state, True)
    cases = empty.cases(everything=True)
    assert (empty.rebuild(), empty.cases(everything=True)) == ([], cases)
