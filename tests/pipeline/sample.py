"""A table and a script whose saved pipeline has one of everything that the format can hold."""

from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

import featdsl
from featdsl.pipeline.format import VERSION

TRAINING = pl.DataFrame(
    {
        "key": [*"pqrstuvw"],
        "x": [1.0, 2.0, None, 4.0, 5.0, 6.0, 7.0, 9.0],
        "n": [1, 2, 3, 4, 5, 6, 7, 8],
        "size": ["S", "S", "M", "M", "M", "L", "L", "L"],
        "color": ["red", "blue"] * 4,
        "day": [date(2024, 1, day) for day in range(1, 9)],
        "at": [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in range(8)],
        "spare": [0] * 8,
        "y": ["no"] * 4 + ["yes"] * 4,
    }
)
SCRIPT = """\
target y
id key
filter n > 0 always
impute x, n with knn k=1
scale x maxabs
ordinal size levels={S: 1, M: 2, L: 4} unseen=error
onehot color drop_first
derive late = day > "2024-01-04"
derive since = days_between(date("02/01/2024", "%d/%m/%Y"), day)
derive early = at < "2024-01-01 03:30"
bin n edges=[3]
encode key with hash k=2
drop spare, day, at
model logreg
"""
NEW = pl.DataFrame(
    {
        "key": ["a", "b", "c"],
        "x": [4.5, None, 1.0],
        "n": [1, 8, 0],
        "size": ["S", "L", "M"],
        "color": ["red", "green", "blue"],
        "day": [date(2024, 1, 1), date(2025, 1, 1), None],
        "at": [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (3, 4, 5)],
    }
)


def saved_sample(version):
    return Path(__file__).with_name(f"format-{version}.json")


if __name__ == "__main__":
    featdsl.run(SCRIPT, TRAINING).pipeline.save(saved_sample(VERSION))
