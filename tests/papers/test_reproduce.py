"""The quick experiments are run as they are, and the long ones on a few trials."""

import json

import numpy as np
import pytest

from turbotrend.papers import matrix_paper, trend_paper
from turbotrend.papers.experiments import Agreement
from turbotrend.papers.trend_trials import mean_delay


@pytest.mark.parametrize(
    ("paper", "year", "quick", "reported"),
    [(matrix_paper, 2021, ("neurons", "steps", "weights"), "-1.225"), (trend_paper, 2022, ("filters",), "high-pass")],
)
def test_the_page_sets_the_paper_beside_ours(cli, tmp_path, monkeypatch, paper, year, quick, reported):
    monkeypatch.setattr(paper, "EXPERIMENTS", [getattr(paper, name) for name in quick])
    first = json.loads(cli("reproduce", year, "--json", "--out", tmp_path).out)["experiments"][0]
    page = (tmp_path / f"turbotrend-{year}.html").read_text("utf-8")
    assert first["verdict"] == "borne out" and first["ours"] in page and first["paper"] in page and reported in page


def test_a_verdict_follows_from_the_figures(monkeypatch):
    monkeypatch.setattr(matrix_paper, "PAPERS_ERROR", 1e-20)
    assert matrix_paper.steps(False).verdict is Agreement.NOT_BORNE_OUT
    verdicts = [Agreement.of_lead(ratio, 0.1) for ratio in (0.8, 1.05, 1.2)]
    assert verdicts == [Agreement.NOT_BORNE_OUT, Agreement.UNCLEAR, Agreement.BORNE_OUT]


def test_the_delay_of_a_plain_limit_is_the_time_to_reach_it():
    def beyond_100(series, learn, budget):
        return np.flatnonzero(np.abs(series[learn:]) > 100).tolist()

    assert mean_delay(beyond_100, 30.0, np.random.default_rng(0), 4) == 4


def test_another_year_and_a_file_that_is_not_ours_are_refused(cli, tmp_path):
    (tmp_path / "mine.html").write_text("my notes")
    assert "choose 2021 or 2022" in cli("reproduce", 2020, "--json").err
    assert cli("reproduce", 2021, "--out", tmp_path / "mine.html").status == 2
    assert (tmp_path / "mine.html").read_text() == "my notes"
