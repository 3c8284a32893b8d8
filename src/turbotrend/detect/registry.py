"""Every trend test, by name. To add one, put it in the `METHODS` of any module under `methods/`."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

from turbotrend.core.errors import InputError
from turbotrend.detect import methods
from turbotrend.detect.method import Method
from turbotrend.detect.methods import neural

DEFAULT_METHOD = "ewma"
METHODS: dict[str, Callable[[], Method]] = {
    name: cache(make)
    for module in pkgutil.iter_modules(methods.__path__)
    for name, make in importlib.import_module(f"{methods.__name__}.{module.name}").METHODS.items()
}


def find_method(method: str | Path | Method) -> Method:
    """The method of that name, or the committee saved in that file."""
    if isinstance(method, Method):
        return method
    if isinstance(method, str) and method.lower() in METHODS:
        return METHODS[method.lower()]()
    if Path(method).is_file():
        return neural.read(Path(method))
    raise InputError(
        f"There is no method or committee file called {str(method)!r}. The methods are {', '.join(sorted(METHODS))}."
    )
