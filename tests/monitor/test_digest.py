import numpy as np
import pytest

from turbotrend.core.channels import Signal
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.monitor import digest as digesting
from turbotrend.monitor.digest import digest

PROFILE = Profile(name="test", engine_type="turboshaft", limits={"hot": {"channel": "tgt", "above": 900}})


def flights(count):
    """Each starts, flies for 100 s and stands for a minute, with the recorder left on. The second runs hot."""
    ng = np.tile(np.r_[0:90:3.0, np.full(100, 90), 90:0:-3.0, np.zeros(60)], count)
    tgt = 8 * ng + np.random.default_rng(0).normal(size=len(ng))
    tgt[300:310], tgt[50] = 950, 5000
    return Log("log", np.arange(float(len(ng))), {Signal("ng", 1): ng, Signal("tgt", 1): tgt})


def test_each_flight_of_a_log_is_one_segment():
    segments = digest(flights(3), PROFILE)
    assert [(each.flight_start, each.ends_flight, each.ends_log) for each in segments] == [
        (0, True, False),
        (224, True, False),
        (444, True, True),
    ]
    assert [len(each.exceedances) for each in segments] == [0, 1, 1]
    assert [[timing.is_start for timing in each.timings] for each in segments] == [[True, False]] * 3
    assert segments[1].peaks == (90, 950) and segments[0].peaks[1] < 730  # an impossible sample is no peak
    assert segments[-1].usage[1].starts == 3


@pytest.mark.parametrize("rows", [1, 7, 224, 225])
def test_the_segments_join_up_the_same_however_the_rows_are_cut(rows, monkeypatch):
    def joined(segments):
        arrays = [(each.blocks.seconds, each.blocks.known, each.blocks.rows, each.blocks.stats) for each in segments]
        ends = [(each.flight_start, each.timings, each.peaks, each.usage) for each in segments if each.ends_flight]
        return [np.concatenate(parts).tobytes() for parts in zip(*arrays, strict=True)], ends, segments[-1].exceedances

    whole = joined(digest(flights(2), PROFILE))
    monkeypatch.setattr(digesting, "CHUNK_ROWS", rows)
    assert joined(digest(flights(2), PROFILE)) == whole


def test_every_start_of_a_log_with_very_many_is_timed():
    ng = np.tile(np.r_[0:90:3.0, np.full(30, 90), 90:0:-3.0], 40)  # with no stop that is long enough to end the flight
    (segment,) = digest(Log("log", np.arange(float(len(ng))), {Signal("ng", 1): ng}), PROFILE)
    assert [timing.duration_s for timing in segment.timings] == [13.3] * 80  # from 10 % to 50 %, at 3 % a second
