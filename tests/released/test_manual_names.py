"""Every name that a released manual shows is still where that manual says. Names are added to the list, never taken."""

import inspect
import pkgutil
from pathlib import Path

import pytest

NAMES = Path(__file__).with_name("manual_names.txt").read_text().split()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_where_it_was(name):
    found = pkgutil.resolve_name(name)
    # A new module of the same name would hide a function of `turbotrend`, as soon as anything imported it.
    assert not inspect.ismodule(found)
