"""No command replaces a file of the user's."""

import numpy as np
import polars as pl
import pytest

from turbotrend.core.errors import InputError
from turbotrend.detect.detector import Detector

NOTES = "<p>My notes on turbotrend</p>"
IDENTIFY = "identify plant.csv --input u --output y"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    u = np.random.default_rng(0).normal(size=80)
    pl.DataFrame({"u": u, "y": np.convolve(u, 0.5 ** np.arange(80))[:80]}).write_csv(tmp_path / "plant.csv")
    (tmp_path / "check.csv").write_text("Date,Tail,OAT (C),N1 (%),TOT (C)\n2026-01-01,N1AB,10,95,650\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("trend plant.csv --chart mine.html", "mine.html"),
        (f"{IDENTIFY} --save mine.json", "mine.json"),
        (f"{IDENTIFY} --save model.json", "model.report.html"),
        (f"{IDENTIFY} --save model.json --report mine.html --json", "mine.html"),
        ("train-trend --save mine.json", "mine.json"),
        ("learn check.csv --save mine.json", "mine.json"),
        ("inspect check.csv --write-map mine.toml", "mine.toml"),
        ("analyze check.csv --out out", "out/index.html"),
        ("analyze check.csv --out out", "out/index_files/engine-n1ab-1.html"),
        ("simulate out", "out/truth.json"),
        ("simulate out", "out/logs"),
        ("export model.json --out out", "out/manifest.json"),
        ("fleet add check.csv --store out", "out/store.db"),
    ],
)
def test_it_is_refused_before_anything_is_written(folder, cli, command, own):
    (folder / own).parent.mkdir(parents=True, exist_ok=True)
    (folder / own).write_text(NOTES)
    before = set(folder.rglob("*"))
    assert cli(*command.split()).status == 2
    assert ((folder / own).read_text(), set(folder.rglob("*"))) == (NOTES, before)


def test_a_store_leaves_alone_the_users_files_in_its_folder(folder, cli):
    own = [folder / "store" / name / "mine.csv" for name in ("incoming", "originals", "samples")]
    for path in own:
        path.parent.mkdir(parents=True)
        path.write_text(NOTES)
    assert cli("fleet", "add", "check.csv", "--store", "store").status == 0
    cli("fleet", "check", "--store", "store")
    assert [list(own[0].parent.iterdir()), *(path.read_text() for path in own)] == [own[:1], NOTES, NOTES, NOTES]


def test_charts_replace_earlier_charts_but_no_audit_file(folder, cli):
    assert [cli("trend", "plant.csv", "--chart", "charts.html").status for _ in range(2)] == [0, 0]
    cli("fleet", "add", "check.csv", "--store", "store")
    cli("fleet", "event", "installed", "N1AB/1", "--serial", "S1", "--by", "Inspector", "--store", "store")
    assert cli("fleet", "audit", "S1", "--store", "store", "--out", "audit.html").status == 0
    assert "left alone" in cli("trend", "plant.csv", "--chart", "audit.html").err


def test_a_detector_replaces_only_a_detector(folder):
    detector = Detector.learn(np.random.default_rng(0).normal(size=50))
    detector.save("detector.npz"), detector.save("detector.npz")
    np.savez("mine.npz", header=[1, 2])
    with pytest.raises(InputError, match="left alone"):
        detector.save("mine.npz")
    assert np.load("mine.npz")["header"].tolist() == [1, 2]
