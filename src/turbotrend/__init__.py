"""Engine health monitoring for helicopter turboshafts and other gas turbines.

Each command has a function of the same name here. They are imported on first use, so that importing this is quick.
They take paths, pandas or polars frames and, where it makes sense, series and arrays. Their results print briefly, show
themselves in a notebook, and have `to_pandas()`, `to_polars()` and `plot()`. Start with `analyze`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from turbotrend.core.presenter import present_with

if TYPE_CHECKING:  # for editors, which complete names without running anything
    from turbotrend.api.analyze import analyze as analyze
    from turbotrend.api.export import export as export
    from turbotrend.api.fleet import Fleet as Fleet
    from turbotrend.api.flights import flights as flights
    from turbotrend.api.forecast import forecast as forecast
    from turbotrend.api.identify import identify as identify
    from turbotrend.api.inspect import inspect as inspect
    from turbotrend.api.knowledge import check_knowledge as check_knowledge
    from turbotrend.api.knowledge import explain_shifts as explain_shifts
    from turbotrend.api.knowledge import show_fault as show_fault
    from turbotrend.api.learn import learn as learn
    from turbotrend.api.predict import predict as predict
    from turbotrend.api.replay import replay as replay
    from turbotrend.api.reproduce import reproduce as reproduce
    from turbotrend.api.simulate import simulate as simulate
    from turbotrend.api.states import states as states
    from turbotrend.api.template import template as template
    from turbotrend.api.trend import backtest as backtest
    from turbotrend.api.trend import train_committee as train_committee
    from turbotrend.api.trend import trend as trend
    from turbotrend.api.watch import watch as watch
    from turbotrend.app.report.demo import demo as demo
    from turbotrend.app.report.write import write_report as write_report
    from turbotrend.app.web.server import serve as serve
    from turbotrend.core.errors import InputError as InputError
    from turbotrend.ingest.profiles import load_profile as load_profile
    from turbotrend.monitor.monitor import Monitor as Monitor

# Each public name, and the module that holds it.
_PUBLIC = {
    "analyze": "api.analyze",
    "flights": "api.flights",
    "inspect": "api.inspect",
    "simulate": "api.simulate",
    "template": "api.template",
    "demo": "app.report.demo",
    "write_report": "app.report.write",
    "identify": "api.identify",
    "predict": "api.predict",
    "trend": "api.trend",
    "backtest": "api.trend",
    "train_committee": "api.trend",
    "check_knowledge": "api.knowledge",
    "show_fault": "api.knowledge",
    "explain_shifts": "api.knowledge",
    "forecast": "api.forecast",
    "states": "api.states",
    "Fleet": "api.fleet",
    "serve": "app.web.server",
    "learn": "api.learn",
    "watch": "api.watch",
    "replay": "api.replay",
    "export": "api.export",
    "reproduce": "api.reproduce",
    "InputError": "core.errors",
    "Monitor": "monitor.monitor",
    "load_profile": "ingest.profiles",
}
__all__ = sorted(_PUBLIC)

present_with(lambda: importlib.import_module(f"{__name__}.app.notebook.presenter"))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_PUBLIC[name]}"), name)
