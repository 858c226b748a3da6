"""Colour and the progress bar appear on a terminal, and nowhere else."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import polars as pl
import pytest

pty = pytest.importorskip("pty")

COLOUR, HIDDEN_CURSOR = re.compile(rb"\x1b\[(\d+;)*[349][0-8][;m]"), b"\x1b[?25l"
# Every Parquet file streams, so that a small one has progress to show.
COMMAND = [
    *(sys.executable, "-c"),
    "from featdsl import cli; from featdsl.pipeline import opening;"
    "opening.KEPT_CELLS = 0; cli.main()",
    *("run", "s.feat", "d.parquet"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.feat").write_text("scale x; profile")
    pl.DataFrame({"x": [1, 2]}).write_parquet("d.parquet")
    monkeypatch.setenv("TERM", "xterm")
    for name in "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE":
        monkeypatch.delenv(name, raising=False)


def on_a_terminal():
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(COMMAND, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert (process.returncode, b"profile" in shown) == (0, True), shown
    return shown


def test_a_terminal_has_both():
    shown = on_a_terminal()
    assert COLOUR.search(shown)
    assert HIDDEN_CURSOR in shown


def test_no_color_turns_both_off(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    shown = on_a_terminal()
    assert not COLOUR.search(shown)
    assert HIDDEN_CURSOR not in shown


def test_a_pipe_gets_plain_text():
    done = subprocess.run(COMMAND, capture_output=True, check=True)
    assert b"profile" in done.stdout
    assert b"\x1b" not in done.stdout + done.stderr
