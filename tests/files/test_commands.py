"""Files on their way through `run` and `apply`."""

import subprocess
import sys

import polars as pl
import pytest

import featdsl
from tests.helpers import command, failure, notes

FEATDSL = [sys.executable, "-c", "from featdsl.cli import main; main()"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def replay(file):
    def fit_then_apply(script, training, later):
        fitted = command("run", file(script, "s.feat"), file(training), "--save", "p.json")
        assert fitted.code == 0, fitted.err
        return command("apply", "p.json", file(later, "later.csv"), "-o", "-")

    return fit_then_apply


def test_the_saved_pipeline_reads_as_the_script_did(replay):
    script = r"""read names=[zip, x, day, 2024] types={zip: text} missing=[-999, "k.A."],
        separator="\t" decimal="," dates=day_first encoding=cp1252""".replace(",\n", "")
    training = "12\t1,234\t01/02/2024\tä\n".encode("cp1252")
    later = "7;2,500;03/04/2024;é\n8;-999;k.A.;\n".encode("cp1252")
    assert replay(script, training, later).out == "zip,x,day,2024\n7,2.5,2024-04-03,é\n8,,,\n"


def test_names_match_despite_case_spaces_and_unicode_form(replay):
    applied = replay("scale CAFÉ minmax", "café,b\n0,x\n4,y\n", "B, Cafe\u0301 \nz,1\n")
    assert applied.out == "café,b\n0.25,z\n"


def test_a_glob_that_matches_nothing_as_written_ignores_case(file):
    run = featdsl.run("onehot city\nkeep city_*", file("CITY,N\nOslo,1\nRome,2\n"))
    assert run.train.columns == ["CITY_Oslo", "CITY_Rome"]


def test_a_column_that_replay_does_not_need_may_hold_anything(replay):
    applied = replay("drop b, c", "a,b,c\n1,2,2024-01-01\n", "a,b,c\n3,oops,01/02/2024\n")
    assert applied.out == "a\n3\n"


@pytest.mark.parametrize(
    "script", ["scale x standard", "derive y = x + 1", "impute x with mean", "bin x k=2"]
)
def test_a_step_that_needs_numbers_shows_the_stray_word(file, script):
    message = str(failure(script, file("k,x\na,1\nb,2\nc,n.a.\nd,4\n")))
    assert "`n.a.` in row 4" in message
    assert "read missing=" in message


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("read dates=soon", "`dates` cannot be"),
        ("read encoding=klingon", "no encoding"),
        ("read encoding=rot13", "no encoding"),
        ('read separator="::"', "cannot separate"),
        ("read types={a: float}", "`number`"),
        ("read header=1\nread header=2", "only one `read`"),
    ],
)
def test_a_faulty_read_is_placed_without_any_data(script, said):
    with pytest.raises(featdsl.FeatError, match=rf"(?s)<script>:\d.*{said}"):
        featdsl.check(script)


def test_read_says_when_it_has_nothing_to_settle():
    assert "`read`" in notes(featdsl.run("read missing=-999", pl.DataFrame({"x": [-999]})))


def test_a_script_saved_on_windows_runs(file):
    script = file("\ufeffscale x minmax # a\r\nderive y = x * 2\r\n", "s.feat")
    assert featdsl.run(script, file("x\n1\n3\n")).train["y"].to_list() == [0, 2]


@pytest.mark.parametrize(
    "options", [["-o", "t.csv"], ["--save", "s.feat"], ["--report", "absent/r.html"]]
)
def test_a_bad_output_is_refused_before_the_data_is_read(file, options):
    data, script = file("ragged,x\n1,2\n3\n4,5\n"), file("keep x", "s.feat")
    ended = command("run", script, data, *options)
    assert (ended.code, options[1] in ended.err, "line 3" in ended.err) == (1, True, False)
    assert script.read_text() == "keep x"


@pytest.mark.parametrize("script", ["profile", "onehot :text", "scale :text standard"])
def test_markup_and_escape_codes_are_shown_literally(file, script):
    data = file("[b]a\x1b[2J,n\n[/b]\x1b[31m,1\n:smile:,2\n")
    ended = command("run", file(script, "s.feat"), data)
    assert "\x1b" not in ended.out + ended.err
    assert ended.code or r"[b]a\x1b[2J" in ended.out + ended.err


@pytest.mark.parametrize("options", [["-o", "-"], []])
def test_from_stdin_to_a_pipe_that_closes(file, options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    arguments = [*FEATDSL, "run", file("profile", "s.feat"), "-", "--save", "p.json", *options]
    with subprocess.Popen(arguments, **pipes) as process:
        process.stdout.close()
        said = process.communicate(b"x;y\n1,5;a\n2;b\n")[1].decode()
    assert (process.returncode, said.splitlines()[-1]) == (0, "saved p.json")
    assert featdsl.load("p.json").columns == ["x", "y"]
