"""What a wash gave back: the flights after it, set against those before."""

from collections.abc import Mapping, Sequence

import numpy as np

from turbotrend.assessment.results import Trend
from turbotrend.fleet.results import Recovery

FLIGHTS = 5  # on each side


def recovery(
    trends: Mapping[str, Trend], wash: int, own_work: Sequence[int], sibling_work: Sequence[int]
) -> list[Recovery]:
    """The wash and all other work are given as the number of flights before them. No mean reaches across other work."""
    first = max([0, wash - FLIGHTS, *(work for work in own_work if work < wash)])
    end = min([wash + FLIGHTS, *(work for work in own_work if work > wash)])
    siblings_untouched = not any(first < work < end for work in sibling_work)
    found = []
    for channel, trend in trends.items():
        choices = [(trend.from_siblings, trend.sigma_from_siblings, True)] * siblings_untouched
        for values, sigmas, against_siblings in [*choices, (trend.deviation, trend.sigma, False)]:
            known = np.flatnonzero(np.isfinite(values[:end] + sigmas[:end]))
            before, after = known[(first <= known) & (known < wash)], known[known >= wash]
            if len(before) and len(after):
                change = float(values[after].mean() - values[before].mean())
                sigma = float(np.sqrt(sum((sigmas[side] ** 2).mean() / len(side) for side in (before, after))))
                found.append(
                    Recovery(channel, round(change, 3), round(sigma, 3), len(before), len(after), against_siblings)
                )
                break
    return found
