"""Simulated logs on disk, as an American recorder would write them, and the means to read a page."""

import base64
import html
import json
import os
import re
from datetime import timedelta

import numpy as np
import polars as pl

from turbotrend.sim.fleet import Fault, simulate_aircraft

AWKWARD = "=1+1 R&D 'y'" if os.name == "nt" else "=1+1 <b>R&D \"x\" 'y'"  # it names a folder too
LEARN, FLIGHTS = 8, 12
# A probe that reads 25 K, or 45 °F, high from the tenth flight on.
PROBE = Fault("sensor_tgt", engine=2, flight=9, seconds=1200)


def columns(log, engines=((1, 1), (2, 2))):
    """`engines` pairs each position to write with the simulated engine that it copies."""
    found = {}
    for signal, values in log.values.items():
        unit = log.sources[signal].unit
        unit, values = ("°F", values * 1.8 + 32) if signal.channel == "tgt" else (unit, values)
        prefixes = [f"E{position} " for position, engine in engines if engine == signal.engine]
        for prefix in prefixes if signal.engine else [""]:
            found[f"{prefix}{signal.channel} ({unit})"] = values
    return found


def write_logs(folder, faults=(PROBE,), flights=FLIGHTS, number=1, engines=((1, 1), (2, 2)), until=None):
    """`until` moves them so that the last is on that day."""
    folder.mkdir(parents=True)
    logs, paths = simulate_aircraft(number, flights, faults), []
    later = until - logs[-1].start.date() if until else timedelta()
    for log in logs:
        time = np.datetime64(log.start + later, "us") + log.seconds.astype("timedelta64[s]")
        paths.append(folder / f"{log.name}.parquet")
        pl.DataFrame({"time": time} | columns(log, engines)).write_parquet(paths[-1])
    return paths


def words_of(page):
    """What a reader sees."""
    bare = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def charts_of(page):
    """The first figure with each label, with its arrays unpacked."""

    def unpack(found):
        return np.frombuffer(base64.b64decode(found["bdata"]), "<f4") if "bdata" in found else found

    found = re.findall(r'aria-label="([^"]*)" data-height="\d+"><script type="application/json">(.*?)</script>', page)
    return {label: json.loads(figure, object_hook=unpack) for label, figure in reversed(found)}
