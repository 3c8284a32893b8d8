from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.ingest.stream import Rows
from turbotrend.live.order import StreamOrder


def flights_of(times, dated=True, order=None, sizes=None, values=None):
    """The times of each flight's rows, and the counts of those passed over."""
    order, counts, flights = order or StreamOrder(), Counter(), []
    times = np.array(times, float)
    values = np.array([times if values is None else values], float)
    pieces = np.split(np.arange(len(times)), sorted(sizes or []))
    runs = [run for piece in pieces for run in order.take(Rows(times[piece], values[:, piece], dated), counts)]
    for run in runs + order.release(counts):
        flights += [[]] if run.begins_flight or not flights else []
        flights[-1] += run.times.tolist()
    return flights, dict(counts)


@pytest.mark.parametrize(
    ("times", "flights", "counts"),
    [
        ([0, 1, 601, 602], [[0, 1, 601, 602]], {}),
        ([0, 1, 602, 603], [[0, 1], [602, 603]], {}),
        ([0, 1, 1, 3, 2, 4], [[0, 1, 3, 4]], {"repeated": 1, "late": 1}),
        ([0, 1, 9e8, 2, 3], [[0, 1, 2, 3]], {"malformed": 1}),
        ([0, 1, 400, 2, 3], [[0, 1, 2, 3]], {"malformed": 1}),
        ([9e8, 0, 1], [[0, 1]], {"malformed": 1}),
        ([0, 1, 5000, 1, 0, 5000, 5001], [[0, 1], [5000, 5001]], {"repeated": 2, "late": 1}),
        ([0, 86_400, 172_800], [[0], [86_400], [172_800]], {}),
        ([0, 60, 120], [[0, 60, 120]], {}),
    ],
)
def test_dated_rows(times, flights, counts):
    assert flights_of(times) == (flights, counts)


def test_a_wild_last_row_does_not_blind_the_next_run():
    order = StreamOrder()
    flights_of([0, 1, 9e8], order=order)
    order.resume()
    assert flights_of([5000, 5001], order=order) == ([[5000, 5001]], {})


def test_a_counter_that_starts_again_is_a_new_flight_but_one_stray_row_is_not():
    assert flights_of([*range(50), *range(50)], dated=False) == ([list(range(50))] * 2, {})
    assert flights_of([*range(50), 0, 50], dated=False) == ([list(range(51))], {"late": 1})


def test_undated_flights_are_known_again_after_a_restart():
    times, values, order = [*range(50)] * 3, [*range(150)], StreamOrder()
    flights_of(times[:70], False, order, values=values[:70])
    order.resume()
    assert flights_of(times, False, order, values=values) == ([[*range(20, 50)], [*range(50)]], {"repeated": 70})
    order.resume()
    assert flights_of(times[:50], False, order, values=range(900, 950)) == ([[*range(50)]], {})


def test_flights_that_open_alike_are_never_taken_for_repeats():
    order = StreamOrder()
    flights_of([*range(50)] * 2, False, order)
    order.resume()
    assert flights_of(range(50), False, order) == ([[*range(50)]], {})


def test_a_time_of_day_carries_on_after_midnight_and_a_restart():
    order = StreamOrder()
    flights_of([86_398, 86_399, 86_400, 86_401], False, order)
    order.resume()
    assert flights_of([2, 3], False, order) == ([[86_402, 86_403]], {})


@given(
    st.lists(st.sampled_from([1, 1, 1, 1, 0, -3, 45, 700, -700, 1e6, -1e6]), min_size=1, max_size=40),
    st.booleans(),
    st.lists(st.integers(0, 40), max_size=5),
)
def test_every_row_is_accounted_for_in_order_however_the_stream_is_cut(steps, dated, cuts):
    times = np.cumsum(steps)
    flights, counts = flights_of(times, dated, sizes=cuts)
    assert (flights, counts) == flights_of(times, dated)
    assert sum(map(len, flights)) + sum(counts.values()) == len(times)
    assert all(((np.diff(flight) > 0) & (np.diff(flight) <= 600)).all() for flight in flights)
