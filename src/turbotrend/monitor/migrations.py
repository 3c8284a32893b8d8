"""From each released version of a monitor's saved state to the next.

These work on the JSON alone, and use none of the monitor's classes or constants, so that they hold whatever becomes of
those. An array may be left in the JSON as an array.
"""

import numpy as np

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.saving import Json, stored_array

NAME = "turbotrend monitor state"


def label(saved: Json) -> Json:
    """Version 1 had no name, and gave its version as its format."""
    return saved | {"format": NAME, "version": 1} if saved.get("format") == 1 else saved


def to_version_2(old: Json) -> Json:
    """The state is put in parts. An alert's place in the list becomes its id, so whatever refers to one still holds."""
    return {
        "training": _training(old["learning"]),
        "logbook": {
            "flights": old["logbook"],
            "hours": old["hours"],
            "header": old["header"],
            "in_flight": old["in_flight"],
            "has_recorded_flights": old["recorded"],
        },
        "sensors": {"screen": old["screen"], "episodes": old["sensor_episodes"]},
        "earlier_trends": old["baseline"] and _earlier_trends(old),
        "exceedances": {
            "alerts": old["exceedances"],
            "unchecked_limits": old["unchecked_limits"],
            "usage": old["usage"],
        },
        "alerts": {"by_id": dict(enumerate(old["alerts"])), "next_id": len(old["alerts"])},
        "unfinished_log": old["pending"] and old["pending"] | {"limits": _limit_memory(old["pending"]["limits"])},
    }


def _training(learning: Json | None) -> Json:
    if learning is None:
        return {"underway": False}
    return {
        "underway": True,
        "engines": learning["engines"],
        "wanted_logs": learning["wanted"],
        "logs": learning["logs"],
        "failed": learning["fruitless"],
        "blocks": learning["flights"],
        "numbers": learning["numbers"],
    }


def _earlier_trends(old: Json) -> Json:
    """There was no wear filter. The monitor makes one from these, since that takes the profile."""
    detector = old["detector"]
    return {
        "baseline": _baseline(old["baseline"]),
        "dynamics": old["dynamics"],
        "latest": _flight_so_far(detector),
        "flights": {
            each["number"]: _summary(stored_array(each["summary"]), each["blocks"]) for each in detector["history"]
        },
        "episodes": [
            {
                "alert": each["alert"],
                "engine": each["engine"],
                "channels": each["channels"],
                "flight": each["flight"],
                "shift": [each["shift"], each["covariance"]],
                "in_training": each["in_learning"],
            }
            for each in old["episodes"]
            if each["is_open"]
        ],
    }


def _flight_so_far(detector: Json) -> Json:
    """The sums had a last axis in place of fields, and a last column for the novelty. No conditions were summed."""
    old = detector["sums"]
    fields = [(name, "f8") for name in ("w", "wt", "wtt", "wr", "wtr")]
    table, (levels, missing) = stored_array(old["rows"]), stored_array(old["recent"])
    conditions = np.repeat(table[:, -1:] * [1, 1, 1, 0, 0], 3, axis=1)
    rows = [np.ascontiguousarray(part).view(fields)[..., 0] for part in (table[:, :-1], table[:, -1], conditions)]
    sums = {
        "rows": rows,
        "count": old["count"],
        "levels": levels.copy(),
        "missing": np.nan_to_num(missing).astype(np.int64),
        "jumped": int(stored_array(old["jumps"])[0]),
    }
    start = [np.zeros_like(part[:1]) for part in rows]
    seconds = stored_array(detector["seconds"])
    return {"number": detector["number"], "sums": sums, "seconds": seconds, "since": 0, "start": start}


def _summary(table: Floats, blocks: int | None = None) -> list[object]:
    """It was a table of level, change and coverage, with a last column for the novelty. No conditions were kept."""
    level, change, coverage = table[:, :-1].copy()
    novelty, novelty_change, weight = np.nan_to_num(table[:, -1])
    return [level, change, coverage, blocks or round(weight), weight, novelty, novelty_change, np.zeros(3)]


def _noise(old: Json) -> Json:
    """Its arrays had a first axis for five ramps, the level and the change, and a second for own and shared."""
    *ramps, level, change = (
        [*(each.copy() for each in (*covariances, *freedom))]
        for covariances, freedom in zip(stored_array(old["covariances"]), stored_array(old["freedom"]), strict=True)
    )
    scatters = {"ramps": ramps, "level": level, "change": change}
    return scatters | {
        "jump_limits": [*stored_array(old["gates"])],
        "flights": old["flights"],
        "usual_weight": old["weight"],
    }


def _baseline(old: Json) -> Json:
    """The columns of its tables get names. Its drift has been alerted already."""
    maps, frame = old["maps"], old["maps"]["frame"]
    theta, delta, zero, corrected = stored_array(frame["corrections"]).T.copy()
    corrections = {"theta_exponent": theta, "delta_exponent": delta, "zero": zero, "in_gas_path": corrected > 0}
    return old | {
        "maps": maps | {"frame": frame | {"corrections": corrections}},
        "noise": _noise(old["noise"]),
        "summaries": [_summary(table) for table in stored_array(old["summaries"])],
        "drift": None,
    }


def _limit_memory(old: Json) -> Json:
    """Its tables were lists of rows, and become arrays with named fields."""
    engines, ceilings, bands = old["tables"]
    return {
        "engines": _records(
            engines,
            whole="row tgt_row phase regime rating started",
            real="low high tgt_low tgt_high running_ng power_ng seen ng mean_ng reached start_peak",
        ),
        "ceilings": _records(ceilings, whole="row engine rating over", real="low high value"),
        "bands": _records(
            bands,
            whole="row first_engine end_engine regimes samples_needed run active closed",
            real="low high sign limit allowed min_ng max_ng seen spacing onset raised last near peak duration",
        ),
        "times": np.array(old["times"], np.float64, ndmin=2)[: len(engines)],
        "start_peaks": old["start_peaks"],
        "open": dict(old["open"]),
        "worst": old["worst"],
        "exceedances": old["exceedances"],
    }


def _records(rows: list[list[float]], whole: str, real: str) -> Records:
    fields = [(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.array([tuple(row) for row in rows], fields)
