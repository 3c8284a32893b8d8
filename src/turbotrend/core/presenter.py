"""How a result reaches the code that shows it, which lies layers above it.

Results know only this interface. The package's root says where its implementation is, and that is imported when
something is first shown.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Presenter(Protocol):
    def to_polars(self, result: Any) -> "pl.DataFrame": ...

    def to_pandas(self, result: Any) -> "pd.DataFrame": ...

    def as_text(self, result: Any) -> str: ...

    def as_html(self, result: Any) -> str: ...

    def plot(self, result: Any, *names: str) -> Any: ...


_load: Callable[[], Presenter]


def present_with(load: Callable[[], Presenter]) -> None:
    global _load
    _load = load


def presenter() -> Presenter:
    return _load()
