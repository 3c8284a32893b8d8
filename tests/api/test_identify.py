import json
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from turbotrend.api.identify import identify
from turbotrend.api.predict import predict
from turbotrend.core.errors import InputError
from turbotrend.networks.evolution import evolve
from turbotrend.networks.plants import selection
from turbotrend.networks.plants.paper import PLANTS, loop, pump_regulator, recorded, three_lags, unseen_input
from turbotrend.networks.plants.saving import save_model

U = unseen_input(1)


def table(u, y):
    return pl.DataFrame({"u": u, "y": y})


def lag(u, pole=0.9):
    return lfilter([1 - pole], [1, -pole], u)


def error(result, plant):
    u = unseen_input()
    return np.abs(predict(result.model, table(u, 0.0)).table["y"].to_numpy() - plant(u)).max() / np.abs(plant(u)).max()


@pytest.fixture(scope="module")
def saturating():
    return identify(table(U, np.tanh(lag(U))), "u", "y", neurons=1, tanh_neurons=3)


@pytest.mark.parametrize("neurons", [None, 4, 7])
@pytest.mark.parametrize("name", PLANTS)
def test_the_papers_plants_come_out_exact(name, neurons):
    result = identify([table(*pair) for pair in recorded(PLANTS[name])], "u", "y", neurons=neurons)
    assert error(result, PLANTS[name]) < 1e-11
    assert result.neurons == (neurons or (2 if "21" in name else 3))
    assert (result.stable, result.warnings) == (True, [])


@settings(max_examples=25)
@given(st.sampled_from([three_lags, loop, pump_regulator]), st.floats(0, 1), st.floats(0, 1), st.integers(-6, 6))
def test_one_step_identifies_such_a_plant_with_any_constants(kind, first, second, decades):
    constants = (0.05 + first, 0.05 + second) if kind is pump_regulator else (2 + 60 * first, 2 + 30 * second)

    def plant(u):
        return 10.0**decades * kind(u, *constants)

    result = identify(table(np.ones(200), plant(np.ones(200))), "u", "y")
    assert error(result, plant) < 1e-9
    assert "taken as a step from rest" in result.warnings[0]


def test_noise_is_not_fitted():
    result = identify([table(*pair) for pair in recorded(three_lags, noise=0.01)], "u", "y")
    assert (result.neurons, result.tanh_neurons) == (3, 0)
    assert error(result, three_lags) < 0.003
    noise = 0.01 * np.std([y for _, y in recorded(three_lags)])
    assert result.outputs[0].validation_rmse == pytest.approx(noise, rel=0.1)


def test_an_output_sampled_at_every_fourth_row_is_still_validated():
    y = lag(U) + np.random.default_rng(0).normal(0, 0.05, len(U))
    (fit,) = identify(table(U, np.where(np.arange(len(U)) % 4, np.nan, y)), "u", "y", tanh_neurons=0).outputs
    assert 1.001 * fit.rmse < fit.validation_rmse < 0.06


def test_recordings_may_start_anywhere_and_the_warm_up_reads_only_its_rows():
    def recording(seed):
        return table(50 + unseen_input(seed), 300 + three_lags(unseen_input(seed)))[110:]

    model, test = identify([recording(1), recording(2)], "u", "y").model, recording(3)
    spoiled = test.with_columns(y=pl.when(pl.int_range(pl.len()) < 10).then("y").otherwise(0))
    assert predict(model, spoiled, warmup=10).table["y"].to_numpy() == pytest.approx(test["y"].to_numpy(), abs=1e-7)


def test_a_model_from_recordings_not_at_rest_still_starts_at_rest():
    assert error(identify(table(U, three_lags(U))[110:], "u", "y"), three_lags) < 1e-9


def test_each_recording_may_have_its_own_offset():
    def recording(seed, offset):
        return table(unseen_input(seed), offset + lag(unseen_input(seed)))

    model = identify([recording(1, 1), recording(2, -1), recording(3, 0.3)], "u", "y", neurons=1, tanh_neurons=0).model
    test = recording(4, 0.6)
    assert (predict(model, test, warmup=20).table["y"] - test["y"]).abs().max() < 0.02


def test_several_inputs_and_outputs():
    def plant(a, b):
        return pl.DataFrame({"a": a, "b": b, "p": lag(a) + lag(b, 0.6), "q": 1000 * loop(a - b, 5.0)})

    model, test = identify(plant(U, unseen_input(2)), ["a", "b"], ["q", "p"]).model, plant(-U, unseen_input(3))
    found = predict(model, test.select("b", "a")).table
    assert found.columns == ["q", "p"]
    assert found.to_numpy() == pytest.approx(test.select("q", "p").to_numpy(), abs=1e-8)


@pytest.mark.parametrize("holes", [[], [40, 200, 201], [*range(300, 340)]])
def test_missing_values_cost_no_accuracy(holes):
    rng = np.random.default_rng(0)
    u = rng.normal(size=600)
    y = np.where(rng.random(600) < 0.1, np.nan, pump_regulator(u))
    u[holes] = np.nan
    result = identify(table(u, y), "u", "y")
    assert error(result, pump_regulator) < 1e-9
    assert any("an input is missing" in warning for warning in result.warnings) == bool(holes)


def test_a_nonlinear_plant_is_followed(saturating):
    assert error(saturating, lambda u: np.tanh(lag(u))) < 0.02
    assert saturating.stable


def test_a_nonlinear_model_says_when_it_is_out_of_its_range(saturating):
    assert predict(saturating.model, table(U, U)).warnings == []
    assert "goes well outside" in predict(saturating.model, table(3 * U, U)).warnings[0]


def test_a_saved_model_predicts_the_same(saturating, tmp_path):
    save_model(tmp_path / "m.json", saturating.model)
    loaded, kept = (
        predict(model, table(U, U), 5, signals=True).table for model in (tmp_path / "m.json", saturating.model)
    )
    assert loaded.equals(kept)
    assert loaded.columns == ["y", "y: lag 1", "y: tanh 1", "y: tanh 2", "y: tanh 3"]


def test_the_cascaded_tanks_with_default_options(shared):
    tanks = pl.read_csv(shared / "data/cascaded_tanks/dataBenchmark.csv").drop_nulls("uEst")
    result = identify(table(tanks["uEst"], tanks["yEst"]), "u", "y")
    assert result.tanh_neurons
    errors = predict(result.model, table(tanks["uVal"], tanks["yVal"]), warmup=50).table["y"] - tanks["yVal"]
    assert (errors[50:] ** 2).mean() ** 0.5 < 0.33


@pytest.mark.parametrize(("pole", "words"), [(1.0, "never settles"), (1.02, "doubling every 35 rows")])
def test_a_model_that_diverges_says_so_each_time(pole, words):
    result = identify(table(U[:200], lfilter([1], [1, -pole], U[:200])), "u", "y")
    assert not result.stable
    assert words in result.warnings[0]
    assert words in predict(result.model, table(U, U)).warnings[0]


def test_a_run_that_overflows_is_refused():
    model = identify(table(U[:60], lfilter([1], [1, -1.1], U[:60])), "u", "y").model
    with pytest.raises(InputError, match="diverges past all bounds"):
        predict(model, table(np.ones(10_000), 0.0))


def test_an_output_that_the_input_does_not_explain_is_called_a_poor_fit():
    result = identify(table(U, np.random.default_rng(0).normal(size=len(U))), "u", "y")
    assert "is poor" in result.warnings[-1]


def test_the_evolutionary_trainer_can_be_chosen(monkeypatch):
    monkeypatch.setattr(selection, "evolve", partial(evolve, population=10))
    assert error(identify(table(U, lag(U)), "u", "y", neurons=1, trainer="evolutionary"), lag) < 1e-4


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (table(U, lag(U))[:5], {}, "too short"),
        (table(U, lag(U))[15:30], {}, "too short: 'y' has 15 values"),
        (table(U, lag(U))[:40], {"neurons": 12}, "too short for 12 lag neurons"),
        (table(U, 7.0), {}, "'y' never varies"),
        (table(0.0, U), {}, "never varies from zero"),
        (table(U, "high"), {}, "'y' holds no numbers"),
        (table(U, np.nan), {}, "'y' holds no numbers"),
        (table(U, U).rename({"y": "z"}), {}, "no column 'y'. The nearest are 'z', 'u'"),
        (table(U, U), {"neurons": 0}, "1 to 24 lag neurons"),
        (table(U, U), {"outputs": "u"}, "named twice"),
    ],
)
def test_what_is_refused(data, options, words):
    with pytest.raises(InputError, match=words):
        identify(data, **{"inputs": "u", "outputs": "y"} | options)


def test_saving_never_replaces_a_file_that_is_not_a_model(tmp_path):
    (path := tmp_path / "run.csv").write_text("u,y\n1,2\n")
    with pytest.raises(InputError, match="left alone"):
        identify(table(U, lag(U)), "u", "y", path)
    assert path.read_text() == "u,y\n1,2\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.update(version=2),
        lambda saved: saved.update(outputs=[]),
        lambda saved: saved["plant"]["layout"].update(lags=10**9),
        lambda saved: saved["plant"]["layout"].update(at_rest=False),
        lambda saved: saved["plant"]["members"][0]["network"].update(outputs=[99]),
        lambda saved: saved["plant"]["members"][0].update(usual=[None]),
        lambda saved: saved["plant"]["members"][0]["network"].update(blocks=["lag", "relay", "lag"]),
        lambda saved: saved["plant"].update(noise=float("nan")),
        lambda saved: saved["plant"].update(members=[]),
        lambda saved: saved.clear(),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    identify(table(U, lag(U)), "u", "y", path := tmp_path / "m.json")
    damage(saved := json.loads(path.read_text()))
    path.write_text(json.dumps(saved))
    with pytest.raises(InputError, match="json can't be used"):
        predict(path, table(U, U))
