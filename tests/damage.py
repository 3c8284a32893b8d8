"""What full disks, power cuts, sync clients and people do to files. DAMAGE_SEEDS=20 runs the tests on more seeds."""

import os
from random import Random

import pytest


def seeds():
    return [pytest.param(Random(seed), id=f"seed {seed}") for seed in range(int(os.environ.get("DAMAGE_SEEDS", 1)))]


def erase(path, random):
    os.truncate(path, 0)


def cut(path, random):
    os.truncate(path, random.randrange(1, path.stat().st_size - 1))


def delete(path, random):
    path.unlink()


def blank(path, random):
    """A block of zeros, in its second half."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        start = file.seek(random.randrange(size // 2, size * 3 // 4))
        file.write(bytes(min(4096, size - start)))


HARMS = (erase, cut, blank, delete)
