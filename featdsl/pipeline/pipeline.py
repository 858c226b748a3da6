"""The fitted pipeline, as users hold it."""

import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.lazy import query
from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.formulas import Input
from featdsl.io.datasets import open_data
from featdsl.io.frames import Data, as_frame, is_pandas, is_path, to_pandas
from featdsl.io.writing import check_outputs, replacing
from featdsl.pipeline.explaining import explain
from featdsl.pipeline.fitted import Fitted, Program
from featdsl.pipeline.lineage import lineage
from featdsl.pipeline.loading import restore
from featdsl.pipeline.opening import Address, table_of
from featdsl.pipeline.privacy import privacy_warning
from featdsl.pipeline.replay import bind_inputs
from featdsl.pipeline.running import Replayed, replay_data
from featdsl.pipeline.saving import encode
lazy from featdsl.pipeline.drift import drift
lazy from featdsl.pipeline.row import row_function
lazy from featdsl.report.notebook import pipeline_html


class Pipeline:
    """What a script learned. `featdsl.run` makes one, and `featdsl.load` reads one back."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def columns(self) -> list[str]:
        """The output columns, in order."""
        return [output.name for output in self.fitted.program.outputs]

    @property
    def inputs(self) -> list[str]:
        """The columns that new data must have."""
        return [each.name for each in self.fitted.unlabelled.inputs]

    @property
    def lineage(self) -> dict[str, list[str]]:
        """For each output, the inputs that it is computed from."""
        return lineage(self.fitted)

    def transform(self, data: Data) -> Any:
        """The features for new rows, in the kind of frame that came in; Polars for a path."""
        return _replayed(self.fitted, data)

    @cached_property
    def transform_row(self) -> Callable[[Mapping[str, Any]], dict[str, Any] | None]:
        """The features for one row, dict to dict; None for a row that `always` drops."""
        return row_function(self.fitted)

    def predict(self, data: Data) -> Any:
        """The ids, the `prediction` and each `probability_<class>`, in a frame as `transform`."""
        return _replayed(self.fitted.predicting, data)

    def write(self, data: Data, path: str | Path, *, cluster: Address | None = None) -> None:
        """As `transform`, but to a file, so that neither input nor output need fit in memory."""
        _write(self.fitted, data, Path(path), cluster)

    def write_predictions(
        self, data: Data, path: str | Path, *, cluster: Address | None = None
    ) -> None:
        """As `predict`, but to a file."""
        _write(self.fitted.predicting, data, Path(path), cluster)

    def drift(self, data: Data, limit: float | None = None) -> pl.DataFrame:
        """How each input differs from training. One has `drifted` if its `psi` is above `limit`:
        by default 0.2, or what chance could give with so few rows, if that is more.
        """
        return drift(self.fitted, table_of(open_data(data, self.fitted.reading)), limit)

    def inverse_transform(self, frame: Data) -> Any:
        """The frame with each invertible column that it holds put back in its original units."""
        lazy = frame if isinstance(frame, pl.LazyFrame) else as_frame(frame).lazy()
        schema = lazy.collect_schema()
        inverses = {name: each for name, each in self.fitted.inverses.items() if name in schema}
        binding = bind_inputs(list(inverses.values()), schema)
        restored = dict(zip(inverses, binding.formulas, strict=True))
        outputs = [
            Output(name, restored[name], inverses[name].type.dtype(inverses[name].zone))
            if name in restored
            else Output(name, Input(name, dtype), dtype)
            for name, dtype in schema.items()
        ]
        if isinstance(frame, pl.LazyFrame):
            return query(binding.lazy(frame), outputs, EVERY_ROW, [])
        table = MemoryTable(lazy.collect()).converted(binding.conversions)
        return _like(frame, Replayed(table, Program(outputs)))

    def explain(self) -> str:
        """Each output as formulas with the learned values in them, and the inputs it needs."""
        return explain(self.fitted)

    def save(self, path: str | Path) -> None:
        """Write the pipeline as JSON. A failure leaves any existing file as it was."""
        content = encode(self.fitted)
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(content)
        if warning := privacy_warning(self.fitted):
            warnings.warn(warning, stacklevel=2)

    def __getstate__(self) -> tuple[bytes, list[type]]:
        """The saved form, which outlasts versions of Polars, and the classes that it names."""
        classes: list[type] = [type(routine) for routine in self.fitted.routines]
        classes += [self.fitted.predictor.stored.family] if self.fitted.predictor else []
        return encode(self.fitted), classes

    def __setstate__(self, state: tuple[bytes, list[type]]) -> None:
        self.fitted = restore(*state)

    def _repr_html_(self) -> str:
        return pipeline_html(self.fitted)

    def __repr__(self) -> str:
        return f"<Pipeline: {len(self.inputs)} inputs, {len(self.columns)} outputs>"


def _replayed(fitted: Fitted, data: Data) -> Any:
    if isinstance(data, pl.LazyFrame):
        program, binding = fitted.program_for(data.collect_schema())
        return query(binding.lazy(data), program.outputs, program.rows, program.checks)
    return _like(data, replay_data(fitted, data, only_fatal=True))


def _write(fitted: Fitted, data: Data, path: Path, cluster: Address | None) -> None:
    check_outputs([path], [Path(data)] if is_path(data) else [], in_parts=cluster is not None)
    replay_data(fitted, data, cluster, only_fatal=True).write(path, in_parts=cluster is not None)


def _like(data: Data, replayed: Replayed) -> Any:
    frame = replayed.frame()
    if not is_pandas(data):
        return frame
    if frame.height == len(data):
        return to_pandas(frame, data.index)
    numbers = replayed.table.frame([Output("row", ROW_NUMBER, pl.Int64())], replayed.program.rows)
    return to_pandas(frame, data.index[numbers["row"].to_numpy()])
