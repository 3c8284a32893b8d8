"""Engine health monitoring for helicopter turboshafts and other gas turbines.

Each command has a function of the same name here. They are imported on first use, so that importing this is quick.
"""

import importlib
from typing import Any

# Each public name, and the module that holds it.
_PUBLIC = {
    "analyze": "api.analyze",
    "inspect": "api.inspect",
    "simulate": "api.simulate",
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
    "InputError": "core.errors",
    "Monitor": "monitor.monitor",
    "load_profile": "ingest.profiles",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_PUBLIC[name]}"), name)
