"""Wherever the work is done, the result is that of one monitor an aircraft, run in turn."""

import gzip
import os
import pickle
import shutil
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import distributed
import numpy as np
import polars as pl
import pytest

from tests.aircraft import with_slow_start
from tests.year import maintenance_log
from turbotrend.api.analyze import analyze
from turbotrend.api.simulate import simulate
from turbotrend.app.terminal import plain
from turbotrend.assessment.standing import standing
from turbotrend.core.errors import InputError
from turbotrend.ingest.intake import take_in
from turbotrend.monitor import training
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.parallel import cluster, job, spool

LEARN = 5
HOTTER = "E2 tgt (degC)"
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """With slow starts, an archive, a packed file, a duplicate under another aircraft, and a damaged file."""
    logs = simulate(tmp_path_factory.mktemp("fleet"), aircraft=4, flights=10, seed=1).logs
    for log in sorted((logs / "AC01").iterdir())[-4:]:
        with_slow_start(pl.read_parquet(log)).write_parquet(log)
    for log in sorted((logs / "AC03").iterdir())[-2:]:
        pl.read_parquet(log).with_columns(pl.col(HOTTER) + 30).write_parquet(log)
    first, second = sorted((logs / "AC02").iterdir())[:2]
    shutil.copy(first, logs / "AC03" / "copy.parquet")
    (logs / "AC03" / "damaged.parquet").write_bytes(first.read_bytes()[:999])
    second.with_suffix(".csv.gz").write_bytes(gzip.compress(pl.read_parquet(second).write_csv().encode()))
    second.unlink()
    with zipfile.ZipFile(logs / "AC04.zip", "w") as archive:
        for log in (logs / "AC04").iterdir():
            archive.write(log, log.name)
    shutil.rmtree(logs / "AC04")
    return logs


@pytest.fixture(scope="module")
def here(logs):
    return analyze(logs, learn=LEARN)


@pytest.fixture(scope="module")
def workers():
    """One in a process of its own, which takes seconds to start, and so is shared."""
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as workers:
        yield workers


@pytest.fixture(scope="module")
def expected(here):
    return everything(here)


def everything(analysis):
    bulky = [(plain(engine.flights), plain(engine.trends), engine.regimes) for engine in analysis.engines]
    return plain(analysis), bulky, {key: plain(trace) for key, trace in analysis.traces.items()}


def test_threads_give_what_one_thread_does(logs, here):
    intake = take_in(logs, keep=digest)
    monitors = {name: Monitor(intake.profiles[name], LEARN) for name in intake.aircraft}
    segments = {name: [segment for log in own for segment in log] for name, own in intake.aircraft.items()}
    for name, rest in learn_together(monitors, segments, intake.profiles["AC01"]).items():
        monitors[name].watch(rest)
    engines = [e for name, one in monitors.items() for e in standing(name, one.view, one.profile, here.as_of)]
    assert plain(here.engines) == plain(engines)
    assert len(engines) == 8 and {alert.mechanical for engine in engines for alert in engine.alerts} == {False, True}
    assert {file.outcome for file in here.files} == {"accepted", "duplicate", "refused"}


def test_a_cluster_acts_on_the_maintenance_log_as_threads_do(service, workers):
    found = analyze(service.logs, events=maintenance_log(), scheduler=workers.scheduler_address, **service.settings)
    assert everything(found) == everything(service.analysis)


def test_digests_that_wait_on_disk_give_the_same(logs, expected, monkeypatch):
    fetched, fetch = [], spool.Spool.fetch
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 400_000)
    monkeypatch.setattr(spool.Spool, "fetch", lambda *where: fetched.append(1) or fetch(*where))
    assert everything(analyze(logs, learn=LEARN)) == expected
    assert len(fetched) > 30


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize("path", ["/dev/full", "/no/such/folder/file"])
def test_a_temporary_folder_that_is_full_or_missing_changes_nothing(logs, expected, monkeypatch, path):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(spool.tempfile, "TemporaryFile", lambda buffering: Path(path).open("r+b", buffering))  # noqa: SIM115
    assert everything(analyze(logs, learn=LEARN)) == expected


IN_FORKS = """
import os, pickle, sys
from turbotrend import analyze
from turbotrend.core import forks
from turbotrend.parallel import local, spool

local.FEWEST_TO_FORK, forks.THREADS, made = 1, 2, []
os.register_at_fork(after_in_parent=lambda: made.append(1))
analysis = analyze(sys.argv[1], learn=int(sys.argv[2]))
pickle.dump((len(made), analysis), sys.stdout.buffer)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the work forked")
def test_forks_give_what_threads_do(logs, tmp_path):
    """In a new process, since polars has worked in this one. An archive would keep the reading from being forked."""
    plain_files = shutil.copytree(logs, tmp_path / "logs", ignore=shutil.ignore_patterns("*.zip"))
    command = [sys.executable, "-c", IN_FORKS, plain_files, str(LEARN)]
    forks, analysis = pickle.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=240).stdout)
    assert forks == 4  # two to read, and two to watch
    assert everything(analysis) == everything(analyze(plain_files, learn=LEARN))


def test_a_trace_is_built_only_when_read_and_needs_no_file(logs, tmp_path, monkeypatch):
    built, build = [], job.trace
    monkeypatch.setattr(job, "trace", lambda *flight: built.append(1) or build(*flight))
    analysis = analyze(shutil.copytree(logs, tmp_path / "logs"), learn=LEARN)
    shutil.rmtree(tmp_path / "logs")
    alerts = {(engine.id, place): alert for engine in analysis.engines for place, alert in enumerate(engine.alerts)}
    alerts = {key: alert for key, alert in alerts.items() if not alert.mechanical}
    assert list(analysis.traces) == list(alerts) and not built
    key, alert = next(iter(alerts.items()))
    assert analysis.traces[key] is analysis.traces[key] and built == [1]
    assert analysis.traces[key].log == alert.raised.log and np.isfinite(analysis.traces[key].expected["tgt"]).any()


def test_a_result_can_be_sent_to_another_process(here, expected):
    assert everything(pickle.loads(pickle.dumps(here))) == expected


def test_a_cluster_gives_the_local_result(logs, workers, monkeypatch):
    """In several pools, from a path that is relative to a folder that the workers are not in, and with a frame."""
    monkeypatch.chdir(logs.parent)
    monkeypatch.setattr(training, "POOL_AIRCRAFT", 3)
    sources = ["logs", pl.read_parquet(next((logs / "AC01").iterdir())).tail(900)]
    expected = everything(analyze(sources, learn=LEARN))
    read_here, unpatched = [], cluster.Cluster.map_runs

    def map_runs(self, read_run, runs):
        return unpatched(self, Counted(read_run, read_here), runs)

    monkeypatch.setattr(cluster.Cluster, "map_runs", map_runs)
    assert everything(analyze(sources, learn=LEARN, scheduler=workers.scheduler_address)) == expected
    assert read_here == ["frame 2"]


class Counted:
    """Notes the files that are read in this process: a worker is sent the bare function."""

    def __init__(self, read_run, paths):
        self.read_run, self.paths = read_run, paths

    def __call__(self, run):
        self.paths += [file.path for file in run]
        return self.read_run(run)

    def __reduce__(self):
        return next, (iter([self.read_run]),)


def test_a_killed_worker_is_survived(logs, expected, workers):
    """It dies holding digests that another needs, which runs in this process, and serves the tests that follow."""
    (nanny,) = workers.workers.values()

    def kill_it(step, done, total):
        if step == "Learning baselines":
            workers.worker_spec["other"] = {"cls": distributed.Worker, "options": {"nthreads": 1, "host": "127.0.0.1"}}
            workers.sync(workers._correct_state)
            nanny.close_gracefully()  # so that it starts no new process
            os.kill(nanny.pid, signal.SIGKILL)

    result = analyze(logs, learn=LEARN, scheduler=workers.scheduler_address, progress=kill_it)
    assert nanny.pid is None and everything(result) == expected


def test_the_loss_of_the_last_worker_is_said_and_ends_the_run(logs, monkeypatch, caplog):
    monkeypatch.setattr(cluster, "POLL_S", 0.05)
    monkeypatch.setattr(cluster, "REPLACEMENT_TIMEOUT_S", 0.1)
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as one:

        def stop_it(step, done, total):
            if step == "Learning baselines":
                one.scale(0)
                one.sync(one._correct_state)

        with pytest.raises(InputError, match="no workers left"):
            analyze(sorted((logs / "AC01").iterdir())[:2], scheduler=one.scheduler_address, progress=stop_it)
    assert "lost its last worker" in caplog.text


def test_logs_that_a_worker_cannot_see_are_named(logs, workers, tmp_path, monkeypatch):
    locate = cluster._address_of
    monkeypatch.setattr(cluster, "_address_of", lambda file: replace(locate(file), on_disk=tmp_path / "unmounted"))
    with pytest.raises(InputError, match="unmounted: every machine needs the logs at the same path"):
        analyze(logs / "AC01", scheduler=workers.scheduler_address)


def test_a_scheduler_that_has_no_workers_or_has_stopped_is_named(logs, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.3)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        address = empty.scheduler_address
        with pytest.raises(InputError, match="no workers"):
            analyze(logs, scheduler=address)
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        analyze(logs, scheduler=address)


def test_the_missing_extra_is_named(logs, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    with pytest.raises(InputError, match=r"turbotrend\[cluster\]"):
        analyze(logs, scheduler="anywhere")
