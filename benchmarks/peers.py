"""Setting a script against the transformers of other libraries, each on its own kind of frame."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from polars_ds.pipeline import Blueprint

import featdsl
from benchmarks.harness import Contest


class Bench:
    """Contests on one table. A peer is given as an unfitted transformer, or as a function."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.x, self.y = (
            table.drop("target", strict=False),
            table.get_column("target", default=None),
        )
        self.pandas = self.x.to_pandas(), None if self.y is None else self.y.to_pandas()

    def contest(self, script: str, like: str = "", **peers: Any) -> Contest:
        """`like` names the peers whose answers must equal ours."""
        contenders = {
            name.replace("_", "-"): partial(_answer, name in like.split(), self._call(name, peer))
            for name, peer in peers.items()
        }
        return Contest(
            f"{script}, {self.table.height:,} rows",
            lambda: featdsl.run(script, self.table).train,
            contenders,
            _agree,
            remark=self._allowance,
        )

    def _call(self, name: str, peer: Any) -> Callable[[], Any]:
        if name == "polars_ds":
            target = None if self.y is None else "target"
            return lambda: (
                peer(Blueprint(self.table, target=target)).materialize().transform(self.table)
            )
        if not hasattr(peer, "fit"):
            return peer
        if name == "gators":  # its transformers keep state from one fit to the next
            return lambda: peer.model_copy(deep=True).fit(self.x, self.y).transform(self.x)
        numeric = name == "scikit_learn" and all(kind.is_numeric() for kind in self.x.dtypes)
        return partial(
            peer.fit_transform, self.x.to_numpy() if numeric else self.pandas[0], self.pandas[1]
        )

    def _allowance(self, output: pl.DataFrame) -> str:
        # Polars leaves out the 16 bytes by which it refers to each text.
        frames = self.table, output
        size = sum(f.estimated_size() + 16 * f.height * f.dtypes.count(pl.String) for f in frames)
        return f"input plus output is {size / 2**20:.0f} MB"


def _answer(comparable: bool, call: Callable[[], Any]) -> tuple[bool, Any]:
    return comparable, call()


def _agree(ours: pl.DataFrame, answer: tuple[bool, Any]) -> None:
    comparable, theirs = answer
    assert len(theirs) == len(ours)
    if comparable:
        rows = slice(None, None, max(1, len(ours) // 10_000))
        mine, given = ours.drop("target", strict=False)[rows].to_numpy(), np.asarray(theirs[rows])
        if mine.dtype == object:
            np.testing.assert_array_equal(mine, given)
        else:
            np.testing.assert_allclose(mine, given.astype(float), rtol=1e-6, atol=1e-4)
