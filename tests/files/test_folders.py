"""Folders, partitions, globs, and text that is too large to hold."""

import pickle
from datetime import date

import polars as pl
import pytest

from featdsl import FeatError
from featdsl.io import blocks, grids
from featdsl.io.datasets import Loaded, open_data
from featdsl.io.writing import write_frames
from tests.files.opening import columns, refusal, same

FORMATS = ["csv", "csv.gz", "jsonl", "parquet", "arrow", "xlsx"]


@pytest.fixture
def save(tmp_path):
    def write(name, **table):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_frames([pl.DataFrame(table)], path)
        return path

    return write


@pytest.mark.parametrize("format", FORMATS)
def test_files_are_read_in_name_order_and_matched_by_column_name(save, file, tmp_path, format):
    save(f"b.{format}", Y=["c"], x=[3])
    save(f"a.{format}", x=[1, 2], y=["a", "b"])
    for litter in "_SUCCESS", ".a.crc", f"_temporary/c.{format}", "README.md":
        file("litter", litter)
    for path in tmp_path, tmp_path / f"*.{format}":
        same(open_data(path).whole(), {"x": [1, 2, 3], "y": ["a", "b", "c"]})


@pytest.mark.parametrize("format", FORMATS)
def test_hive_keys_become_typed_columns(save, tmp_path, format):
    save(f"day=2024-01-31/n=1/zip=007/p.{format}", x=[1, 2], y=[1, 2])
    save(f"day=2024-02-01/n=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb/p.{format}", x=[3], y=[3])
    keys = {
        "day": [date(2024, 1, 31)] * 2 + [date(2024, 2, 1)],
        "n": [1, 1, None],
        "zip": ["007", "007", "a/b"],
    }
    for path in tmp_path, tmp_path / "**" / f"*.{format}":
        same(open_data(path).whole(), {"x": [1, 2, 3], "y": [1, 2, 3]} | keys)
    assert open_data(tmp_path).parts[0].read(["zip"])["zip"][0] == "007"


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_one_partition_has_its_key_only_where_training_had_it(save, tmp_path, format):
    part = save(f"year=2024/p.{format}", x=[1])
    for path in part, part.parent, part.with_stem("*"):
        assert columns(path) == {"x": [1]}
        assert columns(path, open_data(tmp_path).reading) == {"x": [1], "year": [2024]}


def test_types_fit_every_text_file(file, tmp_path):
    file("a,b\n1,01/02/2024\n", "1.csv")
    file("a;b\n007;25/03/2024\n", "2.csv")
    assert columns(tmp_path) == {"a": ["1", "007"], "b": [date(2024, 2, 1), date(2024, 3, 25)]}


@pytest.mark.parametrize(
    ("first", "second", "table", "said"),
    [
        ("a.csv", "b.csv", {"x": [1], "z": [1]}, "lacks `y`"),
        ("a.parquet", "b.parquet", {"x": [1], "y": [1], "z": [1]}, "has `z`"),
        ("a.parquet", "b.parquet", {"x": [1], "y": ["1"]}, "`y` is String"),
        ("a.csv", "b.parquet", {"x": [1], "y": [1]}, "is Parquet"),
        ("a=1/p.csv", "b=1/p.csv", {"x": [1], "y": [1]}, "same keys"),
    ],
)
def test_a_file_that_disagrees_is_named(save, tmp_path, first, second, table, said):
    save(first, x=[1], y=[1])
    odd = save(second, **table)
    assert said in refusal(tmp_path)
    assert str(odd) in refusal(tmp_path)


@pytest.mark.parametrize("format", FORMATS[1:])
def test_a_truncated_file_is_named(save, tmp_path, format):
    paths = [save(f"{name}.{format}", x=range(50), y=range(50)) for name in "abc"]
    paths[1].write_bytes(paths[1].read_bytes()[:-12])
    assert str(paths[1]) in refusal(tmp_path)


def test_nothing_to_read(file, tmp_path):
    assert "no table in" in refusal(tmp_path)
    assert "no table that matches" in refusal(tmp_path / "*.csv")
    assert f"did you mean {file('a', 'sales.csv')}" in refusal(tmp_path / "sale.csv")
    assert "no known format" in refusal(file("a", "t.docx"))


@pytest.mark.parametrize("format", ["csv", "csv.gz", "jsonl"])
def test_large_text_stays_on_the_disk_in_parts(save, monkeypatch, format):
    monkeypatch.setattr(blocks, "PART_BYTES", 1000)
    monkeypatch.setattr(grids, "LARGE_BYTES", 2000)
    table = {"n": range(500), "note": [f'two\n"lines", {n}' for n in range(500)]}
    dataset = open_data(save(f"t.{format}", **table))
    assert not any(isinstance(part, Loaded) for part in dataset.parts)
    assert max(part.height for part in dataset.parts) < 60
    copies = [pickle.loads(pickle.dumps(part)) for part in dataset.parts]
    assert [part.read(["n"]).height for part in copies] == [part.height for part in copies]
    same(pl.concat(part.read(["note", "n"]) for part in copies).select("n", "note"), table)


def test_a_file_that_changes_between_passes_is_refused(file, monkeypatch):
    monkeypatch.setattr(grids, "LARGE_BYTES", 0)
    dataset = open_data(file("a,b\n1,2\n"))
    file("a,b\n10,20\n")
    with pytest.raises(FeatError, match=r"t\.csv changed"):
        dataset.whole()
