import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.core.errors import InputError
from turbotrend.ingest.table import read_table


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("u,y\n1,2.5\n3,4\n", [(1, 2.5), (3, 4)]),
        ("Test 4\n\nu;y\nV;kPa\n1;2,5\n# pause\n3;4\nu;y\nTotal;6,5\n", [(1, 2.5), (3, 4)]),
        ("u y\n1 2.5\n3 4\n", [(1, 2.5), (3, 4)]),
        ("u,y\n5,2\n,\n3,-9999\n\n1,NaN\n,\n", [(5, 2), (None, None), (3, None), (1, None)]),
        ("u,y\n1,2\n2,7\n,\n3,4\n4,1\n", [(1, 2), (2, 7), (3, 4), (4, 1)]),
        ("u,y\nA,1\nB,2\n", [("A", 1), ("B", 2)]),
        ("u,y\n,\n5,2\n3,1\n", [(None, None), (5, 2), (3, 1)]),
        ("u,y\nNaN,NaN\n5,2\nNaN,NaN\n", [(None, None), (5, 2), (None, None)]),
    ],
    ids=["plain", "dressed", "spaces", "missing step", "blank line", "labels", "missing first step", "written missing"],
)
def test_tables(save, content, rows):
    table = read_table(save(content))
    assert (table.columns, table.rows(), table["y"].dtype) == (["u", "y"], rows, pl.Float64)


def test_settings_above_the_header(save):
    table = read_table(save("Name,Run A\n" + "Gain,1\n" * 20 + "\nu,y\n" + "5,2\n" * 30))
    assert (table.columns, table.height) == (["u", "y"], 30)
    assert read_table(save("u,y\nERR,1\n" + "5,2\n" * 30))["u"].to_list() == [None] + [5] * 30


WORDS = st.sampled_from(["both", "compressor wash", "AC07", "north", "Max power", "end of shift"])


@given(
    st.lists(st.tuples(WORDS, WORDS, WORDS, st.sampled_from(["", "n/a", "both", "1"])), max_size=5),
    st.sampled_from([None, "2025-03-18 05:00"]),
    st.sampled_from(["", "Work done\n", "Base,Kyiv\n\n"]),
    st.sampled_from(",;\t"),
)
def test_a_table_of_words_loses_no_row(tmp_path_factory, leading, date, title, separator):
    rows = [*leading, ("repair", "AC01", "south", "2"), ("Max power", "AC02", "south", "1")]
    lines = [("a", "b", "c", "d"), *((date or row[0], *row[1:]) for row in rows)]
    path = tmp_path_factory.getbasetemp() / "words.csv"
    path.write_text(title + "".join(separator.join(line) + "\n" for line in lines))
    table = read_table(path)
    assert (table.columns, table["b"].to_list()) == (list("abcd"), [row[1] for row in rows])


def test_leading_rows_with_few_numbers_are_kept(save):
    table = read_table(save("t,u,v,y\n0,ERR,ERR,ERR\n" + "1,5,2,3\n" * 9))
    assert table["t"].to_list() == [0] + [1] * 9


def test_only_totals_are_left_out_at_the_end(save):
    assert read_table(save("u,y\nA,1\nMax,2\nB,3\nTotal:,6\n"))["y"].to_list() == [1, 2, 3]
    assert read_table(save("u,y\n1,1\n2,2\nTotal fuel,3\nSigned,J\n"))["y"].to_list() == [1, 2]
    assert read_table(save("u,y\n1,1\n2,2\nSubtotal,3\n3,4\n"))["y"].to_list()[-1] == 4


def test_one_column(save):
    assert read_table(save("y\n5\n\n3\n1.5\n"))["y"].to_list() == [5, None, 3, 1.5]
    assert read_table(save("y\n5,5\n3,25\n"))["y"].to_list() == [5.5, 3.25]


@pytest.mark.parametrize("header", ["t,h,m", "a,b,c", "s,g,k", "x,1,2"])
def test_names_that_look_like_units_or_numbers(save, header):
    assert read_table(save(f"{header}\n4,5,6\n7,8,9\n")).columns == header.split(",")


def test_a_frame_keeps_every_row():
    table = read_table(pl.DataFrame({"u": [1, None], "y": [float("nan"), None]}))
    assert (table.rows(), table.dtypes) == ([(1, None), (None, None)], [pl.Float64] * 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("u,y\n" + "1,2\n" * 9 + "3,4O\n", "'4O'"),
        ("u,u\n1,2\n", "two columns"),
        ("u,y\n" + "1,2\n" * 9 + "1,2,3\n", "1,2,3"),
        ("u,y\n" + "A,2\n" * 9 + "wash, rinse,3\n", "wash, rinse,3"),
    ],
)
def test_refusals(save, content, cause):
    with pytest.raises(InputError, match=f"log.csv: .*{cause}"):
        read_table(save(content))


@pytest.mark.parametrize("name", ["*", "^a.*$"])
def test_a_column_named_like_a_pattern_is_refused_by_name(name):
    with pytest.raises(InputError, match="pattern"):
        read_table(pl.DataFrame({"a": [1, 2], name: [3, 4]}))
