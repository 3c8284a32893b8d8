"""Detectors and a committee that release 0.1.0 saved raise the alarms that they raised there.

`answers.json` has that release's alarms on `series.csv`, as row, onset and slope. Each detector was saved after row
179, some way into a ramp, and there is one for each kind of state. Never remake these files.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from turbotrend import trend
from turbotrend.detect import committee_file, detector_file
from turbotrend.detect.detector import Detector
from turbotrend.detect.registry import find_method

FOLDER = Path(__file__).with_name("trends")
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())
DETECTORS = [name for name in ANSWERS if name.endswith(".npz")]


@pytest.mark.parametrize("name", DETECTORS)
def test_a_detector_carries_on_as_it_did(name):
    alarms = Detector.load(FOLDER / name).update_many(pl.read_csv(FOLDER / "series.csv")["tgt"][180:220])
    np.testing.assert_allclose(alarms, ANSWERS[name], rtol=1e-6)


@pytest.mark.parametrize("name", DETECTORS)
def test_a_detector_is_still_saved_in_that_format(name, tmp_path):
    Detector.load(FOLDER / name).save(tmp_path / name)
    with np.load(FOLDER / name) as released, np.load(tmp_path / name) as saved:
        assert saved.files == released.files
        for part in ("stream", "states"):
            assert (saved[part].dtype, saved[part].tobytes()) == (released[part].dtype, released[part].tobytes())


def test_a_detector_opens_after_its_fields_are_renamed_and_reordered(monkeypatch):
    kind = np.dtype([("per_sample", "f8"), ("height", "f8")])
    changed = replace(
        find_method("kalman"), start=lambda _: np.zeros(1, kind), stored_names="level=height slope=per_sample"
    )
    monkeypatch.setitem(detector_file.METHODS, "kalman", lambda: changed)
    _, _, states = detector_file.load(FOLDER / "kalman_detector.npz")
    with np.load(FOLDER / "kalman_detector.npz") as released:
        assert states[["height", "per_sample"]].tolist() == released["states"].tolist() != [(0, 0), (0, 0)]


def test_a_committee_finds_what_it_found():
    found = trend(FOLDER / "series.csv", learn=120, false_alarm_every=1000, method=FOLDER / "committee.json")
    alarms = [(alarm.index, alarm.onset, alarm.slope) for alarm in found.alarms]
    np.testing.assert_allclose(alarms, ANSWERS["committee.json"], rtol=1e-6)


def test_a_committee_is_still_saved_in_that_format():
    released = (FOLDER / "committee.json").read_bytes()
    assert json.loads(committee_file.dumps(*committee_file.loads(released))) == json.loads(released)
