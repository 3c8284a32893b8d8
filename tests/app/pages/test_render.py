import json
import re
from datetime import datetime

import numpy as np
import pytest
from jinja2 import ChoiceLoader, DictLoader
from markupsafe import Markup

from tests.app.browser import browser_page
from turbotrend.app.pages.charts import chart
from turbotrend.app.pages.render import environment, render, static_files, write_page

AWKWARD = "</script><b>R&D</b> <!--"
PAGE = """{% extends "base.html" %}{% from "parts.html" import badge %}
{% block content %}<h1>{{ name }}</h1>{{ badge("watch") }}{{ chart(figure, name) }}
<div style="height: 5000px"></div><details>{{ chart(figure, name) }}</details>{% endblock %}"""
FIGURE = {"data": [{"y": [1, 3, 2], "name": AWKWARD}], "layout": {"showlegend": True}}


@pytest.fixture(autouse=True)
def sample_template(monkeypatch):
    monkeypatch.setattr(environment, "loader", ChoiceLoader([DictLoader({"sample.html": PAGE}), environment.loader]))


def test_a_figure_may_hold_arrays_dates_gaps_and_markup():
    trace = {"x": [datetime(2026, 3, 17, 6)], "y": np.array([0.1 + 0.2, np.nan]), "hovertemplate": Markup("a<br>b")}
    (data,) = json.loads(re.search(r'json">(.*)</script>', chart({"data": [trace]}, "A chart"))[1])["data"]
    assert data == {"x": ["2026-03-17T06:00:00"], "y": [0.3, None], "hovertemplate": "a<br>b"}


def test_a_served_page_has_no_inline_script_and_links_only_to_files_that_exist():
    html = render("sample.html", name=AWKWARD, figure=FIGURE)
    assert all("src=" in tag or "application/json" in tag for tag in re.findall("<script[^>]*>", html))
    assert [static_files()[name].is_file() for name in re.findall('"/static/(.*?)"', html)] == [True] * 3


def test_a_written_page_works_offline_keeps_text_as_text_and_draws_lazily(tmp_path):
    path = write_page(tmp_path / "new" / "page.html", "sample.html", name=AWKWARD, figure=FIGURE)
    with browser_page(path.as_uri(), offline=True) as page:
        page.goto(path.as_uri())
        assert page.locator(".legendtext").text_content() == page.locator("h1").text_content() == AWKWARD
        assert page.locator(".js-plotly-plot").count() == 1
        # Counted in the same turn of the event loop, as the printer takes the page.
        drawn = "dispatchEvent(new Event('beforeprint')); document.querySelectorAll('.scatterlayer .trace').length"
        assert page.evaluate(drawn) == 2
