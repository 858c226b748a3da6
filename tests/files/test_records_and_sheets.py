"""JSON and Excel files."""

import json
from datetime import date, datetime

import pytest
import xlsxwriter

from featdsl.io.datasets import open_data
from tests.files.opening import columns, refusal, same

ROWS = [
    {"zip": "00501", "n": 1, "day": "2024-02-01", "tags": ["a"]},
    {"zip": "12345", "n": 2.5, "day": None, "tags": []},
    {"n": 3, "zip": "7", "tags": None, "late": True},
]
TABLE = {
    "zip": ["00501", "12345", "7"],
    "n": [1.0, 2.5, 3.0],
    "day": [date(2024, 2, 1), None, None],
    "tags": [["a"], [], None],
    "late": [None, None, True],
}
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.usefixtures("every_size")
class TestRecords:
    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("t.jsonl", LINES),
            ("t.json", LINES),
            ("t.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
            ("t.jsonl", LINES.replace("\n", "\r")),
            ("t.json", json.dumps(ROWS, indent=2)),
        ],
    )
    def test_lines_and_arrays(self, file, name, text):
        same(open_data(file(text, name)).whole(), TABLE)

    @pytest.mark.parametrize(
        ("cells", "values"),
        [
            (["1", '"NA"', "NaN", "2"], [1, None, None, 2]),
            (['"1"', '"2"'], ["1", "2"]),
            (["1", '"2"'], [1, 2]),
            (["1", '"x"'], ["1", "x"]),
            (["9007199254740993", "null"], [9007199254740993, None]),
            (["18446744073709551617", "1"], [2**64 + 1, 1]),
            (["true", "2"], ["true", "2"]),
            (["2.5", "false"], ["2.5", "false"]),
            (['{"a": 1}', '{"b": "x"}'], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ],
        ids=str,
    )
    def test_values(self, file, cells, values):
        text = "".join(f'{{"padding": "......", "x": {cell}}}\n' for cell in cells)
        assert columns(file(text, "t.jsonl"))["x"] == values

    def test_quoted_numbers_are_said_to_be_text(self, file):
        assert "in quotes" in open_data(file('{"x": "1.5"}\n', "t.jsonl")).strays["x"]

    @pytest.mark.parametrize(
        ("text", "said"),
        [
            ('{"a": 1}\n{"a": 2}\n{"a": \n', "line 3 of"),
            ('{"a": 1}\n5\n', "line 2 of"),
            ('[{"a": 1}, 2]', "item 2 of"),
            ('{"a": [1, 2], "b": [3, 4]}', "one object, not rows"),
            ("[]", "is empty"),
        ],
    )
    def test_faults_are_placed(self, file, text, said):
        assert said in refusal(file(text, "t.json"))


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        path = tmp_path / "t.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return path

    return write


def test_cells_keep_their_types(workbook):
    table = {
        "zip": ["007", "12"],
        "n": [1, None],
        "x": [0.1000000000001, 1e-12],
        "on": [True, False],
        "day": [date(2024, 2, 1), None],
        "at": [datetime(2024, 2, 1, 13, 5), datetime(2024, 2, 2)],
    }
    rows = [["Report"], [], list(table), *zip(*table.values(), strict=True)]
    same(open_data(workbook(data=rows)).whole(), table)


def test_text_far_down_a_column_of_numbers_is_kept(workbook):
    path = workbook(data=[["k", "x", "y"], *[["k", 1e-12, 1]] * 1100, ["k", "NA", "late"]])
    read = columns(path)
    assert (read["x"][-2:], read["y"][-2:]) == ([1e-12, None], ["1", "late"])


def test_a_typed_decimal_comma_does_not_make_thousands_of_true_numbers(workbook, file):
    rows = [["mixed", "gappy", "typed"], [1.234, 1.234, "0,5"], ["2,5", "NA", "1,5"]]
    lines = "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    for path in workbook(data=rows), file(lines, "t.jsonl"):
        read = columns(path)
        assert (read["mixed"], read["gappy"]) == (["1.234", "2,5"], [1.234, None])


def test_numbers_typed_as_text_follow_the_rules_of_text(workbook):
    assert columns(workbook(data=[["a", "b"], ["1.013", "0,5"], [984, "2"]]))["a"] == [1013, 984]


def test_a_cover_sheet_is_passed_over_unless_it_is_named(workbook):
    path = workbook(cover=[["note"], ["hello"]], data=[["a", "b"], [1, 2]])
    assert columns(path) == {"a": [1], "b": [2]}
    assert "`cover`" in open_data(path).notes[0]
    assert columns(path, sheet="Cover") == columns(path, sheet=1) == {"note": ["hello"]}
    assert "did you mean `data`" in refusal(path, sheet="date")


def test_an_empty_or_broken_workbook_is_named(workbook, file):
    assert "t.xlsx is empty" in refusal(workbook(data=[]))
    assert "cannot read" in refusal(file(workbook(data=[["a"], [1]]).read_bytes()[:200], "t.xlsx"))
