"""The manual's examples run, and its links lead somewhere."""

import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from turbotrend import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NAMED_FILE = re.compile(r"^```\w+ (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "fleet"
    simulate(folder, aircraft=3, flights=20)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=name_of)
def test_examples_run(page, fleet, tmp_path):
    """A page's Python goes on from block to block, as in one script; its shell commands run in between."""
    shutil.copytree(fleet / "logs", tmp_path / "my-logs")
    for name, text in NAMED_FILE.findall(page.read_text()):
        (tmp_path / name).write_text(text, encoding="utf-8")
    steps = [
        code if language == "python" else f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        for language, code in EXAMPLE.findall(page.read_text())
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-c", "\n".join(steps)]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", EXAMPLE.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_source_files_that_a_page_names_exist(page):
    package = ROOT / "src/turbotrend"
    folders = {"benchmarks", "tests", *(path.name for path in package.iterdir())}
    for named in re.findall(r"[` ](\w+/(?:\w+/)*(?:\w+\.(?:py|toml))?)[` \n]", page.read_text()):
        if named.partition("/")[0] in folders:
            assert (package / named).exists() or (ROOT / named).exists(), named
    for dotted in re.findall(r"`(turbotrend(?:\.\w+){2,})`", page.read_text()):
        assert pkgutil.resolve_name(dotted)


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("benchmarks/*.py"), *ROOT.glob("examples/*.ipynb")]
    named = {page for source in sources for page in re.findall(r"docs/[\w/-]+\.md", source.read_text("utf-8"))}
    assert named
    assert named <= set(map(name_of, PAGES))


def test_each_picture_is_small_and_is_shown_with_a_description():
    shown = {name for page in PAGES for name in re.findall(r"!\[[^]]+\]\([^)]*/(\w+\.png)\)", page.read_text())}
    assert shown == {picture.name for picture in ROOT.glob("docs/**/*.png") if picture.stat().st_size < 100_000}
