"""Long work: how many cores may share it, and how it tells of its progress."""

import os
from collections.abc import Callable, Iterator
from typing import Any

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 8)  # for work that has Python between its kernels, which more would only queue for

Mapper = Callable[..., Iterator[Any]]  # `map`, or an executor's
Progress = Callable[[str, int, int], None]  # called with a step's name, how much of it is done, and its total


def silent(step: str, done: int, total: int) -> None:
    """A `Progress` that reports nothing."""
