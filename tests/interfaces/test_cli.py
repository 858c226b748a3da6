import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import featdsl
from tests.helpers import command

DATA = pl.DataFrame({"x": [1.0, 2.0, 4.0, 8.0], "c": [*"abab"], "y": [0, 1, 0, 1]})
FORMATS = {"parquet": "parquet", "csv": "csv", "arrow": "ipc", "jsonl": "ndjson"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.write_csv("data.csv")
    Path("s.feat").write_text("scale x maxabs\nonehot c drop_first\nprofile")


@pytest.mark.parametrize(("extension", "format"), FORMATS.items())
def test_run_then_apply_in_each_format(extension, format):
    getattr(DATA, f"write_{format}")(f"in.{extension}")
    assert (
        command("run", "s.feat", f"in.{extension}", "-o", f"a.{extension}", "--save", "p.json").code
        == 0
    )
    assert command("apply", "p.json", f"in.{extension}", "-o", f"b.{extension}").code == 0
    for name in "ab":
        output = getattr(pl, f"read_{format}")(f"{name}.{extension}")
        assert output.rows() == [(0.125, 0, 0), (0.25, 1, 1), (0.5, 0, 0), (1, 1, 1)]


def test_test_rows_get_a_file_of_their_own():
    DATA.head(1).write_csv("later.csv")
    command("run", "s.feat", "data.csv", "--test", "later.csv", "-o", "f.parquet")
    assert [pl.read_parquet(f"f.{side}.parquet").height for side in ("train", "test")] == [4, 1]


def test_stdout_holds_only_what_was_asked_for():
    assert command("run", "s.feat", "data.csv", "-o", "-").out.splitlines()[:2] == [
        "x,y,c_b",
        "0.125,0,0",
    ]
    printed = json.loads(command("run", "s.feat", "data.csv", "--json", "--target", "y").out)
    assert printed["columns"] == ["x", "y", "c_b"]
    assert [
        (each["line"], each["operator"], len(each["table"])) for each in printed["results"]
    ] == [(3, "profile", 3)]


def test_a_failed_write_leaves_the_old_file():
    DATA.with_columns(nested=pl.concat_list("x")).write_parquet("nested.parquet")
    Path("out.csv").write_text("precious")
    assert command("run", "s.feat", "nested.parquet", "-o", "out.csv").code == 1
    assert Path("out.csv").read_text() == "precious"
    assert len(list(Path().iterdir())) == 4


def test_explain_shows_learned_values():
    command("run", "s.feat", "data.csv", "--save", "p.json")
    assert "* 0.125" in command("explain", "p.json").out


def test_exit_codes():
    assert command("--version").out == f"featdsl {featdsl.__version__}\n"
    assert command("run", "s.feat").code == 2
    assert command("run", "s.feat", "absent.csv").code == 1
    assert command("ops", "nonesuch").code == 1


def test_ops_describes_built_ins_and_plugins():
    assert "drop_first" in command("ops", "onehot").out
    assert "[featdsl-geo]" in command("ops").out
    assert "distance" in command("plugins").out


def test_a_script_without_a_model_imports_nothing_heavy():
    Path("s.feat").write_text(
        "target y; split test=0.5 stratify; impute x; scale x robust; onehot c"
    )
    arguments = [sys.executable, "-X", "importtime", "-m", "featdsl", "run", "s.feat", "data.csv"]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "polars" in imported
    assert not imported & {"sklearn", "scipy", "numba", "matplotlib", "pandas"}
