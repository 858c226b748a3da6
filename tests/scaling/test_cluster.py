import socket
from importlib.metadata import version

import distributed
import polars as pl
import psutil
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import featdsl
from featdsl.engine import cluster as cluster_module
from featdsl.engine.cluster import Cluster, connected
from featdsl.engine.in_memory import MemoryTable
from featdsl.numerics import parallel
from featdsl.pipeline import opening
from tests.helpers import command, failure
from tests.scaling.parts import assert_same_answers, streamed, table
from tests.scaling.scripts import SCRIPTS, assert_alike, assert_same_run, rows, saved


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two worker processes."""
    with connected("local") as client:
        client.cluster.scale(2)
        client.wait_for_workers(2)
        yield client


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 99), st.lists(st.integers(0, 3000), max_size=4))
def test_statistics_equal_those_in_memory(client, seed, cuts):
    frame = table(seed, 3000, "skewed")
    spread = streamed(frame, cuts, workers=Cluster(client, {}))
    assert_same_answers(spread, MemoryTable(frame), frame)


@pytest.mark.parametrize("script", SCRIPTS[:7])
def test_a_run_equals_one_in_memory(client, tmp_path, script):
    frame = rows(5)
    run = featdsl.run(script, saved(frame, [0, 90, 300], tmp_path / "d"), cluster=client)
    whole = featdsl.run(script, frame)
    assert_same_run(run, whole)
    assert_alike(pl.read_parquet(run.write(tmp_path / "out.parquet")[0]), whole.train)


def test_candidate_fits_spread_over_the_workers(client, monkeypatch):
    monkeypatch.setattr(parallel, "DISPATCH_SECONDS", 0)
    script = "onehot color; drop kind; select sbs k=4 model=tree(max_depth=2) cv=2"
    with distributed.get_task_stream(client) as stream:
        run = featdsl.run(script, rows(0), cluster=client)
    assert any("work" in task["key"] for task in stream.data)
    monkeypatch.undo()
    assert_same_run(run, featdsl.run(script, rows(0)))


def test_every_port_is_on_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    ports = [x for each in processes for x in each.net_connections() if x.status == "LISTEN"]
    assert len(ports) > 2
    assert {each.laddr.ip for each in ports} == {"127.0.0.1"}


def test_the_command_line_writes_a_folder_and_replaces_only_its_own(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, where = rows(0), ("--cluster", client.scheduler.address)
    saved(frame, [100, 200], tmp_path / "d")
    (tmp_path / "s.feat").write_text("impute x with median")
    assert command("run", "s.feat", "d", "-o", "out.csv", "--save", "p.json", *where).code == 0
    assert len(list((tmp_path / "out.csv").iterdir())) == 3
    assert command("apply", "p.json", "d/00.parquet", "-o", "out.csv", *where).code == 0
    assert_alike(pl.read_csv("out.csv/*"), featdsl.load("p.json").transform(frame[:100]))

    refused = command("apply", "p.json", "out.csv", "-o", "out.csv", *where)
    assert "both an input and an output" in refused.err
    (tmp_path / "out.csv" / "notes.md").write_text("mine")
    assert "it is a folder" in command("apply", "p.json", "d", "-o", "out.csv", *where).err


def test_a_corrupt_part_is_named_and_no_folder_appears(client, tmp_path):
    data = saved(rows(0), [100, 200], tmp_path / "d")
    run = featdsl.run("impute x with mean", data, cluster=client)
    (data / "01.parquet").write_bytes(b"PAR1 torn")
    with pytest.raises(featdsl.FeatError, match=r"cannot read .*01\.parquet"):
        run.write(tmp_path / "out.parquet")
    assert [each.name for each in tmp_path.iterdir()] == ["d"]


def test_a_worker_with_another_version_is_named(client, monkeypatch):
    monkeypatch.setattr(opening, "__version__", "99.0")
    error = failure("impute x with mean", rows(0), cluster=client)
    assert f"has `featdsl` {version('featdsl')}" in error.cause
    assert "install featdsl 99.0" in error.hint


def test_a_worker_that_lacks_a_plugin_is_named(client):
    class Absent:
        @featdsl.plugin.hookimpl
        def featdsl_operators(self):
            return [Halve]

    class Halve(featdsl.plugin.ColumnOperator):
        name = "halve"

    registry = featdsl.api.installed().plus()
    registry.add("featdsl-absent", "1.0", Absent)
    Halve.fit_column = lambda self, x: pytest.fail("the workers should be checked first")
    workers = opening.workers_at(
        client, featdsl.api.compiled("halve x", registry=registry).packages
    )
    with pytest.raises(featdsl.FeatError, match="lacks `featdsl-absent`"), workers.session():
        pass


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE_SECONDS", 0.3)
    with socket.socket() as ours:  # bound and not listening, so nothing else can be there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        error = failure("impute x with mean", rows(0), cluster=address)
    assert error.cause == f"no Dask scheduler answers at {address}"


@pytest.mark.parametrize("text", ["locale", "tcp://127.0.0.1", "tcp://127.0.0.1:87a6"])
def test_text_that_is_no_cluster(text):
    assert failure("profile", rows(0), cluster=text).cause == f"`{text}` is not a cluster"


@pytest.mark.parametrize("during", ["fitting", "writing"])
def test_no_row_is_lost_or_doubled_when_a_worker_dies(client, tmp_path, during):
    frame = rows(3, 24_000)
    data = saved(frame, range(1000, 24_000, 1000), tmp_path / "d")
    client.wait_for_workers(2)
    victim = psutil.Process(min(each.pid for each in client.cluster.workers.values()))
    phase = "fitting"

    def progress(label, done, total):
        nonlocal phase
        if phase == during and total // 3 <= done < total:
            victim.kill()
            phase = "over"

    run = featdsl.run(SCRIPTS[0], data, cluster=client, progress=progress)
    phase = "writing" if phase == "fitting" else phase
    train, test = run.write(tmp_path / "out.parquet")
    whole = featdsl.run(SCRIPTS[0], frame)
    assert phase == "over"
    assert_alike(pl.read_parquet(train), whole.train)
    assert_alike(pl.read_parquet(test), whole.test)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["d", test.name, train.name]
