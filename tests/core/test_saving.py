"""What is stored depends on the stated names and on nothing else."""

import base64
import io
import json
import math
from dataclasses import dataclass, field, make_dataclass, replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.saving import Codec, Format


class Place(NamedTuple):
    rack: str
    shelf: int


@dataclass
class Part:
    mass_kg: float
    place: Place


@dataclass
class Kit:
    parts: dict[int, Part]
    spare: Part | None = None
    table: Floats = field(default_factory=lambda: np.zeros(0))
    scratch: str = ""


NAMES = {Kit: "parts spare table -scratch", Part: "mass=mass_kg place", Place: "rack shelf"}
KIT = Format("test kit", Codec(Kit, NAMES), remedy="Pack another", largest_bytes=10_000)


def test_fields_are_stored_under_their_stated_names():
    saved = json.loads(KIT.dumps(Kit({7: Part(1.5, Place("A", 2))}, scratch="not kept")))
    del saved["table"]
    assert saved == {
        "format": "test kit",
        "version": 1,
        "parts": {"7": {"mass": 1.5, "place": ["A", 2]}},
        "spare": None,
    }


@given(st.floats(), arrays(np.float64, array_shapes(min_side=0)), st.text())
def test_numbers_arrays_and_text_come_back_to_the_bit(mass, table, rack):
    back = KIT.loads(KIT.dumps(Kit({}, Part(mass, Place(rack, 1)), table)))
    assert math.isnan(back.spare.mass_kg) if math.isnan(mass) else back.spare.mass_kg.hex() == mass.hex()
    assert (back.table.shape, back.table.tobytes(), back.spare.place) == (table.shape, table.tobytes(), (rack, 1))


def test_a_field_can_be_renamed_or_added_and_old_json_still_opens():
    later = make_dataclass("Later", [("where", Place), ("weight", float), ("colour", str, "grey")])
    codec = Codec(later, {later: "mass=weight place=where colour", Place: "rack shelf"})
    assert codec.load(Codec(Part, NAMES).dump(Part(1.5, Place("A", 2)))) == later(("A", 2), 1.5, "grey")


@pytest.mark.parametrize("change", [{Part: "mass place"}, {Part: "place"}, {Place: "shelf rack"}, {Place: ""}])
def test_a_field_with_no_stated_name_is_a_mistake_in_the_code_and_not_damage(change):
    with pytest.raises(TypeError, match=r"P(art|lace)"):
        Codec(Part, NAMES | change).load('{"mass": 1, "place": ["A", 2]}')


def test_migrations_run_in_order_from_the_stored_version():
    def from_pounds(saved):
        return saved | {"mass": saved["pounds"] / 2}

    def with_a_place(saved):
        return saved | {"place": ["unknown", 0]}

    part = Format("test part", Codec(Part, NAMES), [from_pounds, with_a_place])
    assert part.loads('{"format": "test part", "version": 1, "pounds": 3}') == Part(1.5, ("unknown", 0))
    assert part.loads('{"format": "test part", "version": 2, "mass": 4}') == Part(4, ("unknown", 0))
    assert part.loads(part.dumps(Part(5, Place("A", 2)))) == Part(5, ("A", 2))
    with pytest.raises(InputError, match="damaged"):
        part.loads('{"format": "test part", "version": 1}')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time,ng\n0,90\n", "not a test kit"),
        ('{"format": "test part", "version": 1}', "not a test kit"),
        ('{"format": "test kit", "version": 2, "parts": {}}', "version is 2.*upgrade"),
        ('{"format": "test kit", "version": 0, "parts": {}}', "damaged"),
        ('{"format": "test kit", "version": 1, "parts": {', "damaged"),
        ('{"format": "test kit", "version": 1, "parts": 3}', "damaged"),
        ('{"format": "test kit", "version": 1, "parts": {}, "table": ""}', "damaged"),
        ('["test kit"]', "damaged"),
        ('{"format": "test kit"}' + " " * 10_000, "too large"),
        (None, "No such file"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause_and_the_remedy(tmp_path, content, cause):
    if content:
        (tmp_path / "kit.json").write_text(content)
    with pytest.raises(InputError, match=f"kit.json can't be used: .*{cause}.*Pack another"):
        KIT.load(tmp_path / "kit.json")


def test_a_file_replaces_only_one_of_its_own_kind(tmp_path):
    path = tmp_path / "new" / "kit.json"
    KIT.save(path, Kit({}))
    KIT.save(path, Kit({1: Part(2, Place("A", 3))}))
    for other in (path, tmp_path):
        with pytest.raises(InputError, match="left alone"):
            replace(KIT, name="test crate").save(other, Kit({}))
    assert KIT.load(path).parts == {1: Part(2, ("A", 3))}


@pytest.mark.parametrize(
    "array",
    [np.arange(6.0).reshape(2, 3).T, np.arange(9)[::2], np.array(True), np.ones(2, [("at", "f8", 2), ("n", "i4")])],
)
def test_an_array_is_stored_as_numpy_would_save_it(array):
    codec, saved = Codec(Floats, {}), io.BytesIO()
    np.save(saved, array)
    assert base64.b64decode(codec.dump(array)[1:-1]) == saved.getvalue()
    back, theirs = codec.load(codec.dump(array)), np.load(io.BytesIO(saved.getvalue()))
    assert (back.dtype, back.strides, back.tobytes()) == (theirs.dtype, theirs.strides, theirs.tobytes())
    assert back.flags.writeable
