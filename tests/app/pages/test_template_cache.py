"""Whatever becomes of the compiled templates on disk, a page is right."""

import pytest
from jinja2 import DictLoader, Environment

from tests.damage import HARMS, seeds
from turbotrend.app.pages import template_cache


class NewRun(Environment):
    def __init__(self, source="{{ margin }} °C left"):
        super().__init__(loader=DictLoader({"page": source}), bytecode_cache=template_cache.TemplateCache())
        self.has_compiled = False

    def compile(self, *arguments):
        self.has_compiled = True
        return super().compile(*arguments)

    def page(self):
        return self.get_template("page").render(margin=12), self.has_compiled


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(template_cache, "FOLDER", tmp_path)
    return tmp_path


@pytest.mark.parametrize("random", seeds())
def test_a_damaged_file_is_compiled_again_and_replaced(folder, random):
    NewRun().page()
    for harm in HARMS:
        harm(next(folder.iterdir()), random)
        assert [NewRun().page(), NewRun().page()] == [("12 °C left", True), ("12 °C left", False)]


def test_a_changed_template_is_compiled_again():
    NewRun().page()
    assert NewRun("{{ margin }} h").page() == ("12 h", True)


def test_it_does_without_a_folder(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setattr(template_cache, "FOLDER", folder / "file")
    assert NewRun().page() == ("12 °C left", True)
