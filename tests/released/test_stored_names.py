"""No stored name changes unnoticed. A field whose name has changed would otherwise open quietly with its default.

After adding a field or a migration, write the list again with `python -m tests.released.test_stored_names`.
"""

import importlib
from pathlib import Path

import turbotrend
from turbotrend.baseline.sensor_plan import SENSOR_CHECK
from turbotrend.baseline.sensors import MEMORY
from turbotrend.core.saving import Codec
from turbotrend.expert.exceedances.scan import BAND, CEILING, ENGINE

LIST = Path(__file__).with_name("stored_names.txt")
PACKAGE = Path(turbotrend.__file__).parent
RECORD_TYPES = (SENSOR_CHECK, MEMORY, ENGINE, CEILING, BAND)  # an array is stored with the names of its fields


def codecs():
    for path in PACKAGE.rglob("*.py"):
        if "Codec(" in path.read_text(encoding="utf-8"):
            module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
            found = (vars(each).get("codec", each) for each in vars(module).values() if hasattr(each, "__dict__"))
            yield from (each for each in found if isinstance(each, Codec) and each.names)


def stored_names():
    """A line for each class, with nothing that the code is free to rename."""
    entries = {entry for codec in codecs() for entry in codec.names.values()}
    lines = {" ".join(name.split("=")[0] for name in entry.split() if name[0] != "-") for entry in entries}
    return sorted(lines | {" ".join(record.names) for record in RECORD_TYPES})


def test_the_stored_names_are_those_on_the_list():
    assert stored_names() == LIST.read_text().splitlines()


def test_every_stored_class_has_a_name_for_each_field():
    for codec in codecs():
        assert codec.load_all([]) == []  # which raises a TypeError for a field that has none


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in stored_names()))
