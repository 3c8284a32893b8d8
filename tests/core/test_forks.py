"""Each script runs in a new process, which has no other threads and in which polars has not worked."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there is the work forked")

PREAMBLE = """
import os, signal, sys, threading, time
from turbotrend.core import forks
from turbotrend.core.errors import Cure, CureKind, InputError

forks.THREADS = 2
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
"""


def printed_by(script):
    command = [sys.executable, "-W", "error", "-c", PREAMBLE + textwrap.dedent(script)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout.splitlines()


def test_results_come_in_order_and_errors_as_they_were_raised():
    script = """
        def refuse():
            raise InputError("no such column", Cure(CureKind.MAP))

        print(*forks.in_forks([lambda n=n: (time.sleep(0.02 * (n == 0)), n * forks.is_fork())[1] for n in range(5)]))
        try:
            list(forks.in_forks([refuse]))
        except InputError as error:
            print(error, error.cure.kind is CureKind.MAP)
        try:
            list(forks.in_forks([lambda: os.kill(os.getpid(), signal.SIGKILL)]))
        except OSError as error:
            print("lack of memory" in str(error))
    """
    assert printed_by(script) == ["0 1 2 3 4", "no such column True", "True"]


def test_threads_do_the_work_once_polars_has_worked_or_beside_another_thread():
    script = """
        import polars as pl

        def read():
            return pl.read_csv(b"a\\n1\\n").height, forks.is_fork()

        print(forks.in_a_fork(read), forks.in_a_fork(read), read(), forks.in_a_fork(read))
        print(*forks.in_forks([forks.is_fork]))
        threading.Thread(target=time.sleep, args=[30], daemon=True).start()
        print(*forks.in_forks([forks.is_fork]))
    """
    assert printed_by(script) == ["(1, True) (1, True) (1, False) (1, False)", "True", "False"]


def test_a_second_ctrl_c_leaves_no_fork_either():
    script = """
        import multiprocessing

        def press_twice():
            for _ in range(2):
                time.sleep(0.1)
                os.kill(os.getppid(), signal.SIGINT)
            time.sleep(0.1)

        try:
            list(forks.in_forks([press_twice]))
        except KeyboardInterrupt:
            print(multiprocessing.active_children())
    """
    assert printed_by(script) == ["[]"]


def test_a_fork_ends_when_its_parent_is_killed():
    """Its output is a pipe that the fork holds open too, so this returns only when both have gone."""
    script = "list(forks.in_forks([lambda: (os.kill(os.getppid(), signal.SIGKILL), time.sleep(100))]))"
    with pytest.raises(subprocess.CalledProcessError, match="SIGKILL"):
        printed_by(script)


def test_a_chore_is_done_while_a_fork_works_and_compiling_is_explained_once_by_them_all():
    script = """
        from turbotrend.app import terminal
        from turbotrend.core.compiled import _tell_listeners

        def compile_something():
            _tell_listeners(True)

        heard, said = os.pipe()
        print(forks.in_a_fork(lambda: os.read(heard, 4), meanwhile=lambda: os.write(said, b"done")))
        terminal.warn = lambda line: print(line.split()[0], flush=True)
        sys.stdout.flush()
        with terminal.telling_of_compilation():
            list(forks.in_forks([compile_something] * 4))
            compile_something()
    """
    assert printed_by(script) == ["b'done'", "Compiling"]


@pytest.mark.parametrize("moment", ["before", "after_in_parent"])
def test_ctrl_c_in_the_midst_of_forking_stops_the_work_and_leaves_no_fork(moment):
    script = f"""
        import multiprocessing

        os.register_at_fork({moment}=lambda: signal.raise_signal(signal.SIGINT))
        try:
            list(forks.in_forks([lambda: time.sleep(0.02)] * 10_000))
        except KeyboardInterrupt:
            print(multiprocessing.active_children(), signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """
    assert printed_by(script) == ["[] True"]
