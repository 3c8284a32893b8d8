"""Plant models that release 0.1.0 saved predict what they predicted there.

`answers.json` has that release's free runs on `plant.csv`, by model and by rows of warm-up. Never remake these files.
"""

import json
from pathlib import Path

import pytest

from turbotrend import predict
from turbotrend.networks.plants.saving import load_model, save_model

FOLDER = Path(__file__).with_name("plants")
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_predicts_as_it_did(name):
    for warmup, expected in ANSWERS[name].items():
        found = predict(FOLDER / name, FOLDER / "plant.csv", int(warmup)).table["speed"]
        assert found.to_list() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_is_still_saved_in_that_format(name, tmp_path):
    save_model(tmp_path / name, load_model(FOLDER / name))
    assert json.loads((tmp_path / name).read_bytes()) == json.loads((FOLDER / name).read_bytes())
