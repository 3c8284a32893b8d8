"""Tasks that have much Python between their kernels, shared among the cores.

Threads would queue for the GIL, and a new process would take longer to start than the work. A fork has the data and the
kernels at once, and sends back only its results. Where forking is not safe, threads do the work.
"""

import multiprocessing
import operator
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from turbotrend.core.work import THREADS

T = TypeVar("T")

_tasks: Sequence[Callable[[], Any]] = ()  # in a fork: all of them


def in_forks(tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Each task's result, in order. It must pickle, and whatever else a task changes may be lost.

    No task may use polars, whose threads a fork does not have.
    """
    workers = min(THREADS, len(tasks))
    return _forked(tasks, workers) if workers > 1 and _can_fork() else on_threads(tasks)


def on_threads(tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
    with ThreadPoolExecutor(THREADS) as threads:
        yield from threads.map(operator.call, tasks)


def _can_fork() -> bool:
    """Another thread might hold a lock, which nobody in the fork would release. macOS's own libraries do that."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


def _forked(tasks: Sequence[Callable[[], T]], workers: int) -> Iterator[T]:
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin_fork, (tasks,)) as forks:
        with warnings.catch_warnings():
            # Python counts the idle threads of polars too, which the tasks leave alone.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            results = forks.map(_run_in_fork, range(len(tasks)))
        yield from results


def _begin_fork(tasks: Sequence[Callable[[], Any]]) -> None:
    global _tasks
    _tasks = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A fork whose parent was killed would wait for its next task for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_in_fork(number: int) -> Any:
    return _tasks[number]()
