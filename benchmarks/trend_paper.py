"""The 2022 paper's experiments as `turbotrend reproduce 2022 --full` runs them, for every method and for river's too.

python benchmarks/trend_paper.py [--only records|delays|trainers]
"""

import argparse

from trend_trials import RIVER, finder

from turbotrend.detect.registry import METHODS
from turbotrend.papers import trend_paper

ORDERED = list(dict.fromkeys([*trend_paper.HEADLINE, *METHODS]))
PARTS = {
    "records": lambda: trend_paper.records(True, ORDERED).tables[0],
    "delays": lambda: trend_paper.delay_table({name: finder(name) for name in [*ORDERED, *RIVER]}, True)[0],
    "trainers": lambda: trend_paper.trainers(True).tables[0],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    only = parser.parse_args().only
    for name in [only] if only else PARTS:
        print(PARTS[name]().markdown(), flush=True)
