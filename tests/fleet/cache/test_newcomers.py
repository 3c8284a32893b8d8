"""An engine that is first seen after its aircraft was learned."""

from dataclasses import replace

import numpy as np

from tests.fleet.small import flights, write


def test_its_flights_are_shown_against_the_baseline_that_it_learned(empty, tmp_path):
    logs = list(flights(1, count=30))
    logs[:8] = [replace(log, values={s: v for s, v in log.values.items() if s.engine != 2}) for log in logs[:8]]
    empty.add(write(tmp_path, logs), learn=5)
    flown = empty.engine("AC01/2").engine.flights
    assert 2 not in flown[-1].learning
    assert not empty.flight("AC01/2", 0).expected  # nothing watched it then
    trace = empty.flight("AC01/2", len(flown) - 1)
    assert abs(np.nanmedian(trace.measured["tgt"] - trace.expected["tgt"])) < 10
