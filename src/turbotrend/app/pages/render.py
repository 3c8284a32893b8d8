"""Templates to HTML: as a page for a server, or as one file that needs no network."""

import base64
import hashlib
import re
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from turbotrend.app.pages.charts import chart
from turbotrend.app.pages.template_cache import TemplateCache
from turbotrend.core.files import check_replaceable, has_mark, replace_file
from turbotrend.core.wording import capital

environment = Environment(
    loader=PackageLoader("turbotrend.app.pages"),
    bytecode_cache=TemplateCache(),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.globals["chart"] = chart
environment.filters["thousands"] = "{:,}".format
environment.filters["capital"] = capital
# Keeps a figure and its unit on one line.
environment.filters["tight"] = partial(re.compile(r"(?<=\d) (?=[%°])").sub, "\N{NO-BREAK SPACE}")


@cache
def static_files() -> dict[str, Path]:
    """What a server must offer under `/static/`, by name."""
    files = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
    plotly = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return files | {"plotly.min.js": Path(str(plotly))}


def render(template: str, /, **context: Any) -> str:
    """A page that links to its stylesheet and scripts under `/static/`, and has no inline script."""
    return environment.get_template(template).render(embedded=None, **context)


def standalone(template: str, /, script: str | None = None, **context: Any) -> str:
    """A page that needs no server. Its scripts are inside it too, unless `script` is the address of a file of them."""
    return environment.get_template(template).render(embedded=_embedded, digest=_digest, script=script, **context)


def check_page_replaceable(path: Path) -> None:
    """A report's pages and an audit file name another generator, so that no page of charts takes their place."""
    check_replaceable(path, "a page of turbotrend's charts", partial(has_mark, mark='"generator" content="turbotrend"'))


def write_page(path: Path, template: str, /, **context: Any) -> Path:
    """Write a page as one file, with the stylesheet and scripts inside, so that it can be mailed or archived."""
    check_page_replaceable(path)
    html = standalone(template, **context)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A file name that is not valid Unicode must not cost the user their report.
    replace_file(path, html.encode(errors="replace"))
    return path


@cache
def _embedded(name: str) -> Markup:
    return Markup(static_files()[name].read_text(encoding="utf-8"))


@cache
def _digest(name: str) -> str:
    """How a content security policy names an embedded script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_embedded(name).encode()).digest()).decode()
