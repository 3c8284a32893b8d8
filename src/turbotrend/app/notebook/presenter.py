"""The `core.presenter.Presenter` of every result."""

from typing import TYPE_CHECKING, Any

import polars as pl

from turbotrend.api.extras import needs_extra
from turbotrend.app.notebook import overview
from turbotrend.app.notebook.frames import frame_of
from turbotrend.app.notebook.overviews import overview_of

if TYPE_CHECKING:
    import pandas as pd


def to_polars(result: Any) -> pl.DataFrame:
    return frame_of(result)


def to_pandas(result: Any) -> "pd.DataFrame":
    """Column by column, since polars's own conversion needs pyarrow."""
    with needs_extra("pandas", "to_pandas()"):
        import pandas as pd

    def converted(column: pl.Series) -> Any:
        if column.null_count() and (column.dtype.is_integer() or column.dtype == pl.Boolean):
            return pd.array(column.to_list(), "boolean" if column.dtype == pl.Boolean else "Int64")
        values = pd.Series(column.to_numpy(), dtype=str if column.dtype == pl.String else None)
        zone = getattr(column.dtype, "time_zone", None)
        return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values

    return pd.DataFrame({column.name: converted(column) for column in frame_of(result)})


def as_text(result: Any) -> str:
    return overview.as_text(overview_of(result))


def as_html(result: Any) -> str:
    return overview.as_html(overview_of(result))


def plot(result: Any, *names: str) -> Any:
    from turbotrend.app.notebook.figure import stacked  # plotly is slow to import
    from turbotrend.app.notebook.plots import plots_of

    return stacked(plots_of(result, [*names]))
