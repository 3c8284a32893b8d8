"""A saved model that is cut, emptied, blanked or deleted is refused with the cure, and the cure can replace it."""

import gzip
from pathlib import Path

import pytest

from tests.damage import HARMS, seeds
from turbotrend import InputError
from turbotrend.core.saving import check_format_replaceable
from turbotrend.detect import committee_file
from turbotrend.detect.detector import Detector
from turbotrend.live import aircraft_model
from turbotrend.networks.plants.saving import PLANT_FORMAT, load_model

RELEASED = Path(__file__).parents[1] / "released"
KINDS = {
    "monitor/model.json.gz": (aircraft_model.AircraftModel.load, "turbotrend learn", aircraft_model.FORMAT.name),
    "plants/tanh_plant.json": (load_model, "turbotrend identify", PLANT_FORMAT.name),
    "trends/committee.json": (committee_file.load, "turbotrend train-trend", committee_file.FORMAT),
    "trends/cusum_detector.npz": (Detector.load, "learn a new one", None),
}


def cut_within_its_name(path, random):
    path.write_bytes(path.read_bytes()[: random.randrange(1, 20)])


@pytest.mark.parametrize("random", seeds())
@pytest.mark.parametrize("name", KINDS)
def test_it_names_the_damage_and_the_cure(name, tmp_path, random):
    load, cure, format_name = KINDS[name]
    content, path = (RELEASED / name).read_bytes(), tmp_path / "saved"
    for harm in (*HARMS, cut_within_its_name):
        path.write_bytes(gzip.decompress(content) if name.endswith(".gz") else content)
        harm(path, random)
        with pytest.raises(InputError, match=f"(damaged|No such file|there is no model).*{cure}"):
            load(path)
        if format_name:
            check_format_replaceable(path, format_name)
