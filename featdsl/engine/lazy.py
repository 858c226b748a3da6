"""Formulas as a Polars query that has yet to run."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from featdsl.engine.conversion import convert
from featdsl.engine.outputs import Check, Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.engine.table import computed
from featdsl.formulas import Formula, Input, Type
from featdsl.formulas.graph import untouched
from featdsl.formulas.to_polars import Lowering


def column(name: str) -> pl.Expr:
    """`pl.col`, but for any name: to Polars, `*` and `^a$` are patterns."""
    return pl.selectors.by_name(name).as_expr()


def converted(expr: pl.Expr, dtype: pl.DataType, name: str) -> pl.Expr:
    return expr.map_batches(partial(convert, dtype=dtype, name=name), dtype, is_elementwise=True)


def query(
    frame: pl.LazyFrame, outputs: Sequence[Output], rows: Formula, checks: Sequence[Check]
) -> pl.LazyFrame:
    """The outputs for these rows of the frame. The fatal checks raise when it is collected."""
    fatal = [check for check in checks if check.fatal]
    roots = [rows, *computed(outputs), *(*check.formulas for check in fatal)]
    lowering = Lowering(roots)
    given = {
        str(at): column(leaf.name)
        for at, leaf in enumerate(lowering.leaves)
        if isinstance(leaf, Input)
    }
    results = {}
    for at, output in enumerate(outputs):
        if (source := untouched(output.formula)) is not None:
            given[f"raw{at}"], expr = column(source.name), pl.col(f"raw{at}")
            exact = source.dtype == output.dtype
        else:
            expr = lowering.result(output.formula)
            exact = not (output.dtype.is_integer() and output.formula.type is Type.FLOAT)
        cast = expr.cast(output.dtype) if exact else converted(expr, output.dtype, output.name)
        results[f"r{at}"] = cast
    tests = [] if rows.key == EVERY_ROW.key else [lowering.result(rows)]
    for check in fatal:
        condition, *shown = [lowering.result(x) for x in check.formulas]
        args = [condition & tests[0] if rows.key != EVERY_ROW.key else condition, *shown]
        tests.append(pl.map_batches(args, partial(_passes, check), pl.Boolean, is_elementwise=True))
    plan = lowering.project(
        frame.select(**given) if given else frame.with_row_index().select("index")
    )
    plan = (plan.filter(*tests) if tests else plan).with_columns(**results).select(list(results))
    return plan.rename({f"r{at}": output.name for at, output in enumerate(outputs)})


def _passes(check: Check, columns: Sequence[pl.Series]) -> pl.Series:
    check.verdict(*Tally().summarize(*columns))
    return pl.repeat(True, len(columns[0]), eager=True)
