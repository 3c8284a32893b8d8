"""A sheet of daily checks, and the ways in which people edit one."""

from datetime import date, timedelta

import numpy as np
import polars as pl

FIRST_DAY = date(2026, 3, 1)
TOT = "TOT (C)"


def day(number):
    return FIRST_DAY + timedelta(days=number)


def sheet(days, tail="N206A", seed=1):
    """A longer one begins with the rows of a shorter."""
    oat, torque, noise, hours = np.random.default_rng(seed).uniform(size=(days, 4)).T
    oat, torque = (5 + 15 * oat).round(), (70 + 15 * torque).round()
    return pl.DataFrame(
        {
            "Date": [day(number) for number in range(days)],
            "Tail": tail,
            "OAT (C)": oat,
            "Zp (ft)": 2000.0,
            "Torque (%)": torque,
            "N1 (%)": (96 + 0.17 * (torque - 77) + 0.12 * (oat - 10)).round(1),
            TOT: (640 + 3 * (torque - 77) + 2.4 * (oat - 10) + 6 * noise).round(),
            "Eng TT": (4200 + np.cumsum(1 + hours)).round(1),
        }
    )


def edited(table, rows, column, value):
    """`rows` is one, or several. The column is added if it is new."""
    before = pl.col(column) if column in table.columns else None
    chosen = pl.int_range(pl.len()).is_in(np.atleast_1d(rows).tolist())
    return table.with_columns(
        pl.when(chosen).then(value if isinstance(value, pl.Expr) else pl.lit(value)).otherwise(before).alias(column)
    )


def without(table, *rows):
    return table.filter(~pl.int_range(pl.len()).is_in(rows))


def hot(table, rows, by=100):
    return edited(table, rows, TOT, pl.col(TOT) + by)


def times_of(engine):
    return [flight.time(flight.first_s) for flight in engine.flights]


def found_of(engine):
    """What two ways of analysing one history must agree on."""
    alerts = [(a.kind, a.raised.time, a.onset.time, a.ended and a.ended.time) for a in engine.alerts]
    trend = engine.trends["tgt"].deviation if "tgt" in engine.trends else []
    return times_of(engine), alerts, np.nan_to_num(trend).round(3).tolist(), [query.time for query in engine.queries]
