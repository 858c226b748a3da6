"""A program as one SELECT, over a chain of steps that each compute what the next one needs."""

from collections.abc import Sequence

from featdsl.engine.outputs import Check, Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.errors import FeatError
from featdsl.export.dialects import DATABASES
from featdsl.export.expressions import MARK, Expressions, references
from featdsl.formulas import Type
from featdsl.formulas.graph import untouched
from featdsl.formulas.types import type_of
from featdsl.pipeline.fitted import Program


def query(program: Program, dialect: str, table: str) -> str:
    database = DATABASES[dialect]
    if not program.outputs:
        raise FeatError("the pipeline has no column but the target", "check `keep` and `drop`")
    database.refuse_width(len(program.outputs))
    database.refuse_merging(each.name for each in program.inputs)
    database.refuse_merging(each.name for each in program.outputs)
    checks = [check for check in program.checks if check.fatal]
    roots = [program.rows, *(*check.formulas for check in checks)]
    roots += [each.formula for each in program.outputs if untouched(each.formula) is None]
    sql = Expressions(roots, database)
    columns = [f"{_result(sql, each)} AS {database.name(each.name)}" for each in program.outputs]
    return _chain(sql, database.table(table), columns, _condition(sql, program, checks))


def _result(sql: Expressions, output: Output) -> str:
    if (source := untouched(output.formula)) is not None and source.dtype == output.dtype:
        return sql.column(source)
    wanted = type_of(output.dtype)
    return sql.value(output.formula, wanted if output.formula.type.fits(wanted) else None).code


def _condition(sql: Expressions, program: Program, checks: Sequence[Check]) -> str | None:
    """Which rows stay. It raises for any of those that fails a fatal check."""
    kept = None if program.rows.key == EVERY_ROW.key else sql.value(program.rows, Type.BOOL).code
    if not checks:
        return kept
    branches = [
        f"WHEN NOT COALESCE({kept}, {sql.literal(False)}) THEN {sql.literal(False)}"
    ] * bool(kept)
    for check in checks:
        message = sql.literal(f"a row has {check.what}")
        if check.shown is not None and check.shown.type is not Type.OTHER:
            shown = sql.database.cast(sql.value(check.shown).code, Type.TEXT)
            message = f"{message} || COALESCE(': ' || {shown}, '')"
        failure = sql.database.failure.format(message)
        branches.append(f"WHEN {sql.value(check.condition, Type.BOOL)} THEN {failure}")
    return "\n  ".join(["CASE", *branches, f"ELSE {sql.literal(True)}\nEND"])


def _chain(sql: Expressions, table: str, columns: Sequence[str], condition: str | None) -> str:
    """The steps are materialized: to inline them takes a planner exponential time."""
    values = sql.values
    stem = "stage" if "step_" in table.lower() else "step"  # a step must not hide the table

    def select(step: int, items: Sequence[str]) -> str:
        """A SELECT from the given step."""
        sql.database.refuse_width(len(items))
        source = f"{stem}_{step}" if step else table
        return resolved(step, "SELECT\n  " + ",\n  ".join(items)) + f"\nFROM {source} AS t"

    def resolved(step: int, code: str) -> str:
        parts = code.split(MARK)
        parts[1::2] = [f"t.{name if step else values[name].code}" for name in parts[1::2]]
        return "".join(parts)

    live = {*references(code) for code in [*columns, condition or ""]}
    last = max((values[name].step for name in live), default=0)
    final = select(last, columns) + (f"\nWHERE {resolved(last, condition)}" if condition else "")
    order = {name: place for place, name in enumerate(values)}
    steps = []
    for step in range(last, 0, -1):
        items = [
            f"{values[name].code if values[name].step == step else MARK + name + MARK} AS {name}"
            for name in sorted(live, key=order.__getitem__)
        ]
        steps.append(f"{stem}_{step} AS MATERIALIZED (\n{select(step - 1, items)}\n)")
        live = {*references(item) for item in items}
    return (f"WITH {', '.join(reversed(steps))}\n" if steps else "") + final + "\n"
