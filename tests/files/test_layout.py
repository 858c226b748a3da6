"""However a delimited file is laid out, it gives the same table or names the fault."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featdsl import FeatError
from featdsl.io.conventions import Reading
from featdsl.io.datasets import open_data
from tests.files.opening import columns, refusal, same

pytestmark = pytest.mark.usefixtures("every_size")

CLEAN = "city,n,x\nOslo,1,2.5\nSão Paulo,20,\nRome,-3,0.25\n"
TABLE = {"city": ["Oslo", "São Paulo", "Rome"], "n": [1, 20, -3], "x": [2.5, None, 0.25]}
LAYOUTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": CLEAN.replace("\nRome", "\n,,\nRome") + ",,\n",
    "trailing empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("x,", "x"),
    "title": "Cities, 2024\n\n" + CLEAN.replace(",", ";"),
    "padded title": "Cities,,\n,,\n" + CLEAN,
    "preamble": "Source:,a survey\nDate:,2024-01-01\n\n" + CLEAN,
    "comments": "# made today\n# by a script\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces around names and numbers": CLEAN.replace(",n,", ", n ,").replace(",20,", ", 20 ,"),
    "all quoted": "".join('"' + x.replace(",", '","') + '"\n' for x in CLEAN.splitlines()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_clean_table_in_training_and_in_replay(file, layout):
    path = file(LAYOUTS[layout])
    same(open_data(path).whole(), TABLE)
    replayed = open_data(path, open_data(file(CLEAN, "clean.csv")).reading).whole()
    same(replayed.drop_nulls("n"), TABLE)


@pytest.mark.parametrize("name", ["T.CSV", "t.txt", "t.dat", "t.tsv", "año [1] *.csv", "t.Csv.GZ"])
def test_names_of_files(file, name):
    file("other\n1\n", "año 1 a.csv")
    content = gzip.compress(CLEAN.encode()) if name.endswith("GZ") else CLEAN
    assert columns(file(content, name)) == TABLE


def test_columns_lined_up_with_spaces(file):
    assert columns(file("  a     b\n  1   2.5\n 10  13.0\n", "t.dat")) == {
        "a": [1, 10],
        "b": [2.5, 13],
    }


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(file, encoding):
    path = file(CLEAN.encode(encoding))
    assert "read encoding=" in refusal(path)
    assert columns(path, encoding=encoding) == TABLE


def test_a_bad_byte_far_down_is_placed(file):
    assert "line 1,202 of" in refusal(file(b"a,b\n" + b"1,x\n" * 1200 + b"2,\xe9\n"))


def test_skipped_rows_are_counted(file):
    notes = " ".join(open_data(file("Report\na,b\n1,2\n\n,\n3,4\n5,6\n")).notes)
    assert "1 row above the header" in notes
    assert "2 empty rows" in notes


def test_in_replay_a_row_of_empty_fields_is_a_row(file):
    trained = open_data(file("a,b\n1,2\n")).reading
    assert columns(file("a,b\n,\n\n3,4\n,\n"), trained) == {
        "a": [None, 3, None],
        "b": [None, 4, None],
    }


def test_a_blank_line_in_one_column_is_a_missing_value(file):
    assert columns(file("a\n1\n\n3\n")) == {"a": [1, None, 3]}


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("tags\na|b\nc|d\n", {"tags": ["a|b", "c|d"]}),
        ("tags,n\na;b;c,1\nd;e;f,2\n", {"tags": ["a;b;c", "d;e;f"], "n": [1, 2]}),
        ('item,n\n5" pipe,1\nnail,2\n', {"item": ['5" pipe', "nail"], "n": [1, 2]}),
        ('item,n\n5" pipe,1\n7" pipe,2\n', {"item": ['5" pipe', '7" pipe'], "n": [1, 2]}),
        ('a,n\n"x\ny, ""z""",1\n"",2\n', {"a": ['x\ny, "z"', None], "n": [1, 2]}),
        (",a\n0,5\n1,6\n", {"column_1": [0, 1], "a": [5, 6]}),
        ("land,2020,2021\nPeru,1,2\n", {"land": ["Peru"], "2020": [1], "2021": [2]}),
        ("*,^a$,a\n1,2,3\n", {"*": [1], "^a$": [2], "a": [3]}),
        ("a,b\n#1,2\n#3,4\n", {"a": ["#1", "#3"], "b": [2, 4]}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_tables_that_resemble_other_layouts(file, text, table):
    assert columns(file(text)) == table


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", ["is empty"]),
        ("1,2.5\n3,4.5\n", ["no header", "read names="]),
        ("red,Oslo\nred,Rome\nblue,Oslo\n", ["no header"]),
        ("a,b,a\n1,2,3\n", ["columns 1 and 3", "`a`"]),
        ("a,b\n1,2\n3,4\n5\n6,7\n", ["line 4 of", "1 field"]),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", ["line 4 of", "3 fields"]),
        ("a,b\n1,2,3\n4,5,6\n", ["line 2 of", "3 fields"]),
        ('a,b\n1,"x\ny"\n2,z\n3\n', ["line 5 of"]),
        ('a,b\n1,x\n2,"y\n3,z\n', ["line 3 of", "quote"]),
    ],
)
def test_faults_are_placed(file, text, said):
    message = refusal(file(text))
    assert all(each in message for each in said), message


def test_a_row_of_totals_is_not_taken_for_data(file):
    assert columns(file("brand,n\nShell,1\nBP,2\nTotal,7\n"))["n"] == [1, 2, 7]
    assert "row 4 of" in refusal(file("shop,n\nA,1\nB,2\nTotal,3\n"))


def test_names_and_header_settle_the_top_of_a_file(file):
    assert columns(file("1,2\n3,4\n"), names=("a", "b")) == {"a": [1, 3], "b": [2, 4]}
    assert columns(file("a,b\n3,4\n"), names=("a", "b")) == {"a": [3], "b": [4]}
    assert "has 2 fields" in refusal(file("1,2\n3,4\n"), names=("a", "b", "c"))
    assert columns(file("1,2\n3,4\n"), header=1) == {"1": [3], "2": [4]}
    assert columns(file("x,x\n3,4\n"), header=1, names=("a", "b")) == {"a": [3], "b": [4]}
    assert columns(file("a:b\n3:4\n"), separator=":") == {"a": [3], "b": [4]}


def test_a_later_file_may_have_a_header_or_another_separator(file):
    trained = open_data(file("1;2\n"), Reading(names=("a", "b"), separator=";")).reading
    assert columns(file("5;6\n"), trained) == {"a": [5], "b": [6]}
    assert columns(file("b,a\n6,5\n"), trained) == {"a": [5], "b": [6]}


CELLS = st.text('ab ,;"\n\r\t|', max_size=5).map("w{}w".format) | st.sampled_from(['"', '""', ","])


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(CELLS, st.integers(-99, 99), CELLS), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    style=st.sampled_from([{}, {"lineterminator": "\n", "quoting": csv.QUOTE_NONNUMERIC}]),
)
def test_whatever_the_standard_library_writes_is_read_back(file, rows, separator, style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows([("p", "q", "r"), *rows])
    assert open_data(file(text.getvalue())).whole().rows() == rows


@settings(max_examples=25)
@given(st.binary(max_size=30) | st.text('a1,;."\n\r -', max_size=30).map(str.encode))
def test_any_bytes_give_a_table_or_an_error(file, content):
    for name in "t.csv", "t.txt", "t.jsonl", "t.csv.gz":
        try:
            dataset = open_data(file(content, name))
        except FeatError as error:
            assert name in str(error)
        else:
            assert dataset.whole().schema == dataset.schema
