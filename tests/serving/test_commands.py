import os
import pickle
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import typer.main

import featdsl
from featdsl.cli.commands import app
from tests.helpers import command

DATA = pl.DataFrame({"x": [1.0, 2.0, 4.0, 8.0], "c": [*"aabb"], "y": [0, 0, 1, 1]})
COMMANDS = list(typer.main.get_command(app).commands)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("script.feat").write_text("target y; scale x maxabs; onehot c drop_first")
    featdsl.run("script.feat", DATA).pipeline.save("features.json")


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=str)
def test_each_help_has_an_example_that_runs(words):
    for name in "data", "train", "new":
        DATA.write_csv(f"{name}.csv")
        DATA.write_parquet(f"{name}.parquet")
    if words == ["predict"]:
        featdsl.run("target y; drop c; model tree", DATA).pipeline.save("pipeline.json")
    else:
        shutil.copy("features.json", "pipeline.json")
    (example,) = re.findall(r"Example: featdsl (.+)\n\n", command(*words, "--help").out)
    done = command(*shlex.split(example))
    assert (done.code, example.split()[: len(words)]) == (0, words), done.err


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_completion_in_bash():
    typed = ["featdsl pre", "featdsl drift --f", "featdsl export --to s", "featdsl ops oneh"]
    script = 'eval "$(_FEATDSL_COMPLETE=source_bash featdsl)"\n' + "".join(
        f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}\n"
        '_featdsl_completion featdsl; echo "${COMPREPLY[@]}"\n'
        for line in typed
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["predict", "--fail-above", "sql", "onehot"], done.stderr


def test_exported_sql_runs():
    done = command("export", "features.json", "--to", "sql", "--dialect", "sqlite", "--table", "t")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t AS SELECT 2.0 AS x, 'b' AS c")
        assert database.execute(done.out).fetchall() == [(0.25, 1)]


def test_the_exported_module_is_written_to_a_file():
    assert command("export", "features.json", "--to", "python", "-o", "features.py").out == ""
    module = {}
    exec(Path("features.py").read_text(), module)
    assert module["transform_row"]({"x": 2, "c": "b"}) == {"x": 0.25, "c_b": 1}


def test_options_that_do_not_go_together():
    assert command("export", "features.json", "--to", "python", "--table", "t").code == 2
    assert command("export", "features.json", "--to", "sql", "--dialect", "oracle").code == 2


@pytest.mark.parametrize("rest", [["export", "--to", "sql"], ["predict", "new.csv"]])
def test_the_pipeline_is_never_overwritten(rest):
    DATA.write_csv("new.csv")
    before = Path("features.json").read_bytes()
    done = command(rest[0], "features.json", *rest[1:], "-o", "features.json")
    assert (done.code, "both an input and an output" in done.err) == (1, True)
    assert Path("features.json").read_bytes() == before


def test_the_row_function_is_built_once_and_stays_out_of_pickles():
    pipeline = featdsl.load("features.json")
    assert pipeline.transform_row is pipeline.transform_row
    copy = pickle.loads(pickle.dumps(pipeline))
    assert copy.transform_row({"x": 2, "c": "b"}) == {"x": 0.25, "c_b": 1}
