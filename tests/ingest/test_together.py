"""Small files that are alike share a query. What comes of each must be what comes of it alone."""

import io
import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.ingest.samples import START
from turbotrend.ingest import batch
from turbotrend.ingest.options import Options
from turbotrend.ingest.sources import together
from turbotrend.ingest.sources.files import find_files

LEVELS = {
    "E1 ng (%)": 93,
    "E1 tgt (degF)": 1380,
    "E1 torque (%)": 70,
    "E2 ng (%)": 94,
    "E2 tgt (degF)": 1400,
    "oat (degC)": 15,
    "pressure_altitude (ft)": 3000,
    "ias (kt)": 110,
}
NAMES = list(LEVELS)


def flight(rng, day, rows=None):
    rows = rows or rng.choice([1, 3, 90, 150, 200])
    noise = np.random.default_rng(rng.getrandbits(32)).normal(1, 0.003, (len(LEVELS), rows))
    times = [START + timedelta(days=day, seconds=second) for second in range(rows)]
    return pl.DataFrame(
        {"time": times} | {n: (v * own).round(1) for (n, v), own in zip(LEVELS.items(), noise, strict=True)}
    )


def where(frame, rows, columns):
    """With these expressions, by name, in some of its rows."""
    chosen = pl.int_range(pl.len()).is_in(list(rows))
    return frame.with_columns(pl.when(chosen).then(new).otherwise(name).alias(name) for name, new in columns.items())


def shifted(frame, rng):
    first = rng.choice([0, 1, frame.height // 2, frame.height - 1])
    return where(
        frame, range(first, first + rng.choice([1, 80])), dict(zip(NAMES[1:], map(pl.col, NAMES), strict=False))
    )


ODDITIES = [
    shifted,
    shifted,
    lambda frame, rng: where(frame, [0, 2], {rng.choice(NAMES): pl.lit(rng.choice([None, -999.0, 999.0, 65535.0]))}),
    lambda frame, rng: where(
        frame, range(70, 140), {name: pl.col(name).get(min(70, frame.height - 1)) for name in NAMES}
    ),
    lambda frame, rng: where(frame, [1], {"time": pl.lit(rng.choice([None, START.replace(year=1980)]))}),
    lambda frame, rng: frame.select("time", *rng.sample(NAMES, len(NAMES))),
    lambda frame, rng: frame.drop(rng.choice(NAMES)),
    lambda frame, rng: frame.rename({"E1 tgt (degF)": "E1 tgt (degC)"}),
    lambda frame, rng: frame.with_columns(pl.col("E1 torque (%)") / 100),
    lambda frame, rng: frame.with_columns(pl.lit(None, pl.Float64).alias(rng.choice(NAMES))),
    lambda frame, rng: frame.with_columns(
        pl.col(rng.choice(NAMES)).cast(rng.choice([pl.Float32, pl.Int32, pl.String]))
    ),
    lambda frame, rng: frame.with_columns(pl.col("time").dt.replace_time_zone(rng.choice(["UTC", "Asia/Tokyo"]))),
    lambda frame, rng: frame.with_columns(time=pl.int_range(pl.len()) * 0.5),
    lambda frame, rng: frame.with_columns(tail=pl.lit("G-ABCD"), heading=pl.lit(270)),
    lambda frame, rng: frame.reverse(),
    lambda frame, rng: frame.clear(),
]
TEXT_HARMS = [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: text.replace(b",", b";").replace(b".", b","),
    lambda text: text.replace(b",93.0,", b",n/a,").replace(b",15.0,", b',"15.0",', 1),
    lambda text: text.replace(b",94.0,", b",", 1).replace(b",70.0,", b",70.0,1,", 1),
    lambda text: b"Tail: N123AB\n" + text + b"\n# end\n",
    lambda text: text + text,
    lambda text: text.replace(b"2026-05-", b"05/05/20"),
]


def damaged(data, rng):
    place = rng.randrange(len(data))
    return rng.choice(
        [data[:place], data[:place] + bytes(9) + data[place + 9 :], data[:place] + data[place + 40 :], b""]
    )


def written(frame, suffix, rng):
    if suffix == "csv":
        text = frame.write_csv(datetime_format="%Y-%m-%d %H:%M:%S").encode()
        return rng.choice(TEXT_HARMS)(text) if rng.random() < 0.25 else text
    frame.write_parquet(data := io.BytesIO(), row_group_size=rng.choice([None, 64]))
    return data.getvalue()


def whole(parsed):
    """In a form that can be compared."""
    log = parsed.log
    numbers = [column.tobytes() for column in (log.seconds, *log.values.values())]
    return replace(parsed, log=replace(log, seconds=None, values=list(log.values)), table=bool(parsed.table)), numbers


def results(files):
    return [(each.kept, repr(each.problem)) for each in batch.read_files(files, Options(), whole)]


def assert_as_one_by_one(folder, monkeypatch):
    files = find_files(folder)
    in_company = results(files)
    monkeypatch.setattr(batch, "opened_together", list)
    assert in_company == results(files)


@pytest.fixture
def one_run(monkeypatch):
    monkeypatch.setattr(batch, "_runs", lambda files: [list(files)])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("seed", range(4))
def test_together_is_as_one_by_one(save, tmp_path, monkeypatch, one_run, suffix, seed):
    rng = random.Random(seed)
    for day in range(12):
        frame = flight(rng, day)
        data = written(rng.choice(ODDITIES)(frame, rng) if rng.random() < 0.6 else frame, suffix, rng)
        save(damaged(data, rng) if seed % 2 and rng.random() < 0.2 else data, f"{day}.{suffix}")
    assert_as_one_by_one(tmp_path, monkeypatch)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("seed", range(len(ODDITIES)))
def test_one_odd_file_between_plain_ones(tmp_path, monkeypatch, one_run, suffix, seed):
    """Among many odd files, one mostly spoils the shared query, and so hides what the others would do in it."""
    rng = random.Random(seed)
    plain = flight(rng, 0, rows=150)
    for name, frame in zip("abc", (plain, ODDITIES[seed](plain, rng), plain), strict=True):
        getattr(frame, f"write_{suffix}")(tmp_path / f"{name}.{suffix}")
    assert_as_one_by_one(tmp_path, monkeypatch)


@pytest.mark.parametrize(("suffix", "query"), [("csv", "read_csv"), ("parquet", "scan_parquet")])
def test_like_files_share_a_query(save, tmp_path, monkeypatch, one_run, suffix, query):
    rng, queries, unpatched = random.Random(1), [], getattr(pl, query)
    frames = [flight(rng, day) for day in range(10)]
    for day, frame in enumerate(frames):
        getattr(frame, f"write_{suffix}")(tmp_path / f"{day}.{suffix}")
    monkeypatch.setattr(pl, query, lambda *given, **named: queries.append(1) or unpatched(*given, **named))
    read = batch.read_files(find_files(tmp_path), Options(), lambda parsed: parsed.log)
    assert [each.kept[0].values["ng", 2].tolist() for each in read] == [f["E2 ng (%)"].to_list() for f in frames]
    assert len(queries) <= 2  # Parquet's header takes one


def test_a_file_that_has_grown_since_it_was_listed_is_read_whole(save, tmp_path, one_run):
    text = flight(random.Random(0), 0).write_csv().splitlines(keepends=True)
    save("".join(text[:50]), "a.csv"), save("".join(text), "b.csv")
    files = find_files(tmp_path)
    save("".join(text), "a.csv")
    rows = [each.kept for each in batch.read_files(files, Options(), lambda parsed: len(parsed.log.seconds))]
    assert rows == [[len(text) - 1]] * 2


def test_the_rows_that_are_held_at_once_are_limited(tmp_path, monkeypatch):
    """However well they are packed."""
    monkeypatch.setattr(together, "MOST_ROWS", 2500)
    for name in "abc":
        pl.DataFrame({"time": range(1000), "ng (%)": 90.0}).write_parquet(tmp_path / f"{name}.parquet")
    assert [bool(file.sheet) for file in together.opened_together(find_files(tmp_path))] == [True, True, False]
