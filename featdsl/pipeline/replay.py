"""Fitting saved formulas to a table that is not quite like the training table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from featdsl.engine.lazy import column, converted
from featdsl.engine.rows import ROW_NUMBER
from featdsl.engine.table import Table
from featdsl.errors import FeatError, closest, listing
from featdsl.formulas import Formula, Input, Type
from featdsl.formulas.graph import inputs_of, rewrite
from featdsl.formulas.types import type_of
from featdsl.names import match_names


@dataclass(frozen=True, eq=False)
class Binding:
    """Formulas over a table's own columns, once those in `conversions` have their trained type."""

    formulas: Sequence[Formula]
    conversions: Mapping[str, pl.DataType]

    def lazy(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        changed = [converted(column(name), to, name) for name, to in self.conversions.items()]
        return frame.with_columns(changed) if changed else frame


def bind_inputs(formulas: Sequence[Formula], schema: Mapping[str, pl.DataType]) -> Binding:
    inputs = [each for each in inputs_of(formulas) if each.name != ROW_NUMBER.name]
    names = match_names([each.name for each in inputs], schema)
    if absent := [name for name, found in names.items() if found is None]:
        close = closest(absent[0], schema.keys() - names.values())
        hint = f"if `{close}` is `{absent[0]}`, rename it" if close else "add it, even if empty"
        raise FeatError(f"the pipeline needs {listing(absent)}, which the data lacks", hint)
    conversions, replacements = {}, {}
    for trained in inputs:
        name = names[trained.name] or trained.name
        dtype = schema[name]
        if not _reads_as_is(trained, dtype):
            dtype = conversions[name] = _holder(trained)
        if (name, dtype) != (trained.name, trained.dtype):
            replacements[trained.key] = Input(name, dtype)
    if replacements:
        formulas = rewrite(formulas, lambda node: replacements.get(node.key, node))
    return Binding(formulas, conversions)


def rebind(table: Table, formulas: Sequence[Formula]) -> tuple[Table, Sequence[Formula]]:
    binding = bind_inputs(formulas, table.schema)
    return table.converted(binding.conversions), binding.formulas


def _reads_as_is(trained: Input, dtype: pl.DataType) -> bool:
    given = type_of(dtype)
    if trained.type in (Type.INT, Type.FLOAT, Type.TEXT):
        # Whole numbers in training are no reason to refuse, or to round, a fraction later.
        return given is trained.type or (trained.type, given) == (Type.INT, Type.FLOAT)
    return dtype == trained.dtype or trained.type is Type.ANY


def _holder(trained: Input) -> pl.DataType:
    return trained.type.dtype() if trained.type in (Type.FLOAT, Type.TEXT) else trained.dtype
