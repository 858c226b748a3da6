"""What is written reads back the same, and no failure harms a file that exists."""

import errno
import signal
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
import pytest

from featdsl import FeatError
from featdsl.io import spreadsheets
from featdsl.io.datasets import open_data
from featdsl.io.writing import check_outputs, write_frames
from tests.files.opening import same

TABLE = pl.DataFrame(
    {
        "text": ['a,"b"\n;é', "007", None],
        "id": [2**53 + 1, None, -1],
        "x": [0.125, 1e-12, None],
        "on": [True, None, False],
        "day": [date(2024, 2, 1), date(1850, 1, 2), None],
        "at": [datetime(2024, 2, 1, 13, 5), None, datetime(2024, 2, 2)],
    }
)
FORMATS = ["csv", "tsv", "csv.gz", "json", "jsonl", "parquet", "arrow", "xlsx"]


@pytest.mark.parametrize("format", FORMATS)
def test_frames_read_back_as_one_table(tmp_path, format):
    path = tmp_path / f"t.{format}"
    write_frames([TABLE[:0], TABLE[:1], TABLE[1:]], path)
    same(open_data(path).whole(), TABLE)


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_missing_values_in_one_column_keep_their_rows(tmp_path, format):
    write_frames([pl.DataFrame({"x": [None, 1, None]})], tmp_path / f"t.{format}")
    assert open_data(tmp_path / f"t.{format}").whole()["x"].to_list() == [None, 1, None]


def test_text_in_a_workbook_is_never_a_formula_or_a_link(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org", "12"]
    write_frames([pl.DataFrame({"=SUM(A2)": texts})], tmp_path / "t.xlsx")
    with ZipFile(tmp_path / "t.xlsx") as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    cells = [(cell.get("t"), "".join(cell.itertext())) for cell in sheet.iterfind(".//{*}c")]
    assert cells == [("inlineStr", text) for text in ["=SUM(A2)", *texts]]
    assert sheet.find(".//{*}hyperlink") is None


def test_what_a_format_cannot_hold_is_refused(tmp_path, monkeypatch):
    with pytest.raises(FeatError, match="CSV cannot hold `tags`"):
        write_frames([pl.DataFrame({"tags": [["a"]]})], tmp_path / "t.csv")
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 2)
    with pytest.raises(FeatError, match="at most 2 rows"):
        write_frames([TABLE], tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["csv", "parquet", "arrow", "xlsx"])
@pytest.mark.parametrize(
    ("fault", "raised", "said"),
    [
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
        (FeatError("a bad row"), FeatError, "^a bad row$"),
        (OSError(errno.ENOSPC, "No space left"), FeatError, "cannot write .*No space left"),
    ],
)
def test_a_failure_halfway_leaves_the_old_file_and_no_other(file, format, fault, raised, said):
    def frames():
        yield from [TABLE] * 3
        raise fault

    path = file("old", f"t.{format}")
    with pytest.raises(raised, match=said):
        write_frames(frames(), path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_kill_halfway_leaves_the_old_file(file):
    code = """
import os, signal, sys, pathlib, polars
from featdsl.io.writing import write_frames
def frames():
    yield from [polars.DataFrame({"x": range(9999)})] * 3
    os.kill(os.getpid(), signal.SIGKILL)
write_frames(frames(), pathlib.Path(sys.argv[1]))
"""
    path = file("old")
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_full_disk_is_an_error(tmp_path, format):
    (path := tmp_path / f"t.{format}").symlink_to("/dev/full")
    with pytest.raises(FeatError, match=r"(?s)cannot write .*No space left.*has room"):
        write_frames([TABLE], path)


def test_a_replaced_file_keeps_its_mode_and_its_links(file, tmp_path):
    (path := file("old")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_frames([pl.DataFrame({"x": [1]})], link)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("x\n1\n", 0o600)


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        (["in/a.csv"], "both an input and an output"),
        (["link.csv"], "both an input and an output"),
        (["o.csv", "in/../o.csv"], "two outputs"),
        (["absent/o.csv"], "no folder"),
        (["o.docx"], "no known format"),
    ],
)
def test_outputs_are_checked(file, tmp_path, outputs, said):
    (tmp_path / "link.csv").symlink_to(file("x\n1\n", "in/a.csv"))
    with pytest.raises(FeatError, match=said):
        check_outputs([tmp_path / each for each in outputs], [tmp_path / "in"])
