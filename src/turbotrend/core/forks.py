"""Tasks that have much Python between their kernels, shared among the cores.

Threads queue for the GIL, and a new process would take longer to start than the work. A fork has the data and the code
at once, and sends back only its results. Where forking is not safe, threads do the work.
"""

import multiprocessing
import operator
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from turbotrend.core.work import THREADS

T = TypeVar("T")
Preparation = Callable[[], None]  # work that would otherwise be done later, when it is first needed

# Importing polars starts these threads. Any others of its own mean that it has worked, and a fork would wait for them.
_IDLE_THREADS = ("jemalloc_bg_thd", "polars-ooc-clea")
_tasks: Sequence[Callable[[], Any]] = ()  # set only in a fork, which is then told each task's number


def in_forks(
    tasks: Sequence[Callable[[], T]], use_polars: bool = False, meanwhile: Preparation | None = None
) -> Iterator[T]:
    """Each task's result, in order. A result must pickle, and whatever else a task changes may be lost.

    If forks do the work, this process calls `meanwhile` as it waits for them.
    """
    # Another thread might hold a lock, which nobody in the fork would release.
    is_only_thread = threading.current_thread() is threading.main_thread() and threading.active_count() == 1
    if _can_fork() and is_only_thread and THREADS > 1 and not (use_polars and _has_polars_worked()):
        return _forked(tasks, use_polars, meanwhile)
    return on_threads(tasks)


def in_a_fork(task: Callable[[], T], meanwhile: Preparation | None = None) -> T:
    """Run one task that uses polars. It runs in a fork, so that this process can still be forked afterwards."""
    (result,) = in_forks([task], use_polars=True, meanwhile=meanwhile)
    return result


def on_threads(tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Each task's result, in order."""
    with ThreadPoolExecutor(THREADS) as threads:
        yield from threads.map(operator.call, tasks)


def is_fork() -> bool:
    """Whether this process was forked by `in_forks`."""
    return bool(_tasks)


def shared_lock() -> AbstractContextManager[Any]:
    """A lock that holds among threads, and among the forks that are made from now on."""
    return multiprocessing.get_context("fork").Lock() if _can_fork() else threading.Lock()


def _can_fork() -> bool:
    """Windows has no fork, and the libraries of macOS don't survive one. Locks between processes live in /dev/shm."""
    return sys.platform == "linux" and os.access("/dev/shm", os.W_OK) and not multiprocessing.current_process().daemon


def _has_polars_worked() -> bool:
    """Whether polars has started its pool of threads. Unnamed threads, such as BLAS's, bear the process's name."""
    with suppress(OSError):  # a thread has just ended, or there is no /proc
        harmless = (Path("/proc/self/comm").read_bytes().strip(), *(name.encode() for name in _IDLE_THREADS))
        threads = Path("/proc/self/task").iterdir()
        return any((thread / "comm").read_bytes().strip() not in harmless for thread in threads)
    return True


def _forked(tasks: Sequence[Callable[[], T]], use_polars: bool, meanwhile: Preparation | None) -> Iterator[T]:
    workers, context = min(THREADS, len(tasks)), multiprocessing.get_context("fork")
    forks = ProcessPoolExecutor(workers, context, _begin_fork, (tasks, use_polars))
    try:
        with _deferring_ctrl_c(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)  # Python counts idle threads too
            results = forks.map(_run_in_fork, range(len(tasks)))
        if meanwhile:
            meanwhile()
        yield from results
    except BrokenExecutor as error:
        raise OSError("part of the work was stopped from outside, perhaps for lack of memory") from error
    finally:
        with _deferring_ctrl_c():
            forks.shutdown(cancel_futures=True)


@contextmanager
def _deferring_ctrl_c() -> Iterator[None]:
    """While forks are made or ended, Ctrl-C would be lost, or would leave a fork that is never told to end."""
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)


def _begin_fork(tasks: Sequence[Callable[[], Any]], use_polars: bool) -> None:
    global _tasks
    _tasks = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if use_polars:
        import polars as pl

        os.environ["POLARS_MAX_THREADS"] = "1"  # the forks fill the cores
        pl.Config.reload_env_vars()


def _end_with_parent() -> None:
    """A fork whose parent was killed would wait for its next task for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_in_fork(number: int) -> Any:
    return _tasks[number]()
