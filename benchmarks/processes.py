"""Whole processes, timed."""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TURBOTREND = (sys.executable, "-m", "turbotrend")


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # never less than this process's own, which a child inherits
    result: str  # a hash of what it printed


def run(*words, stdin=os.devnull, cores=None):
    command, began = list(map(str, words)), time.perf_counter()
    with (
        Path(stdin).open("rb") as source,
        subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        if cores:
            os.sched_setaffinity(process.pid, cores)
        result = hashlib.file_digest(process.stdout, "sha256").hexdigest()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"this failed: {' '.join(command)}"
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result)


def side_by_side(*commands, rounds):
    """Each command's median run. They take turns, so that a slow spell of the machine slows them alike."""
    runs = [[run(*command) for command in commands] for _ in range(rounds)]
    return [sorted(own)[rounds // 2] for own in zip(*runs, strict=True)]
