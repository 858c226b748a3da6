"""A run's columns as they arrived, in every row, and as they leave, in the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.formulas import Input
from featdsl.planner.results import Run
from featdsl.report.distributions import Distribution, distributions
from featdsl.report.statistics import Missing
from featdsl.report.tables import has_form

_MOST_COMPARED = 30


@dataclass(frozen=True)
class Gap:
    """The share of a column that is missing, or None where there is no such column."""

    name: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Comparison:
    """An output beside the input of its name, or else the only input that it comes from."""

    name: str
    role: str | None
    inputs: Sequence[str]
    before: Distribution | None
    after: Distribution


def gaps(run: Run) -> list[Gap]:
    """The columns that have missing values at either end, the emptiest first."""
    table, program = run.training_rows.table, run.training_rows.program
    inputs = [(Missing(Input(*each)), EVERY_ROW) for each in table.schema.items()]
    outputs = [(Missing(each.formula), program.rows) for each in program.outputs]
    shares = [
        each[0] / each[1] if each and each[1] else 0.0 for each in table.answer(inputs + outputs)
    ]
    before = dict(zip(table.schema, shares, strict=False))
    after = dict(zip(run.pipeline.columns, shares[len(inputs) :], strict=True))
    found = [Gap(name, before.get(name), after.get(name)) for name in before | after]
    found = [gap for gap in found if gap.before or gap.after]
    return sorted(found, key=lambda gap: -max(gap.before or 0, gap.after or 0))


def comparisons(run: Run, lineage: Mapping[str, Sequence[str]]) -> list[Comparison]:
    """Distributions before and after, for the outputs that matter most."""
    table, rows = run.training_rows.table, run.training_rows.program.rows
    shown = _by_interest(run)[:_MOST_COMPARED]
    inputs = {x.name: [x.name] if x.name in lineage[x.name] else lineage[x.name] for x in shown}
    sources = {name: found[0] for name, found in inputs.items() if len(found) == 1}
    found = distributions(
        table,
        [(Input(name, table.schema[name]), EVERY_ROW) for name in sources.values()]
        + [(output.formula, rows) for output in shown],
    )
    before = dict(zip(sources, found, strict=False))
    roles = run.pipeline.fitted.roles
    return [
        Comparison(x.name, roles.get(x.name), inputs[x.name], before.get(x.name), after)
        for x, after in zip(shown, found[len(sources) :], strict=True)
    ]


def origins(lineage: Mapping[str, Sequence[str]]) -> list[tuple[Sequence[str] | None, list[str]]]:
    """Inputs, with the outputs made from them. None, first, is for those that keep their names."""
    grouped: dict[Sequence[str] | None, list[str]] = {None: []}
    for output, inputs in lineage.items():
        grouped.setdefault(None if list(inputs) == [output] else tuple(inputs), []).append(output)
    return [(inputs, outputs) for inputs, outputs in grouped.items() if outputs]


def _by_interest(run: Run) -> list[Output]:
    """The target, then by the last importance, then what the script touched, then the rest."""
    ranking = [each.table["feature"] for each in run.results if has_form(each, "importance")]
    ranks = {name: rank for rank, name in enumerate(ranking[-1] if ranking else ())}
    touched = {name for step in run.steps for name in (*step.changed, *step.added)}
    target = run.pipeline.fitted.target
    return sorted(
        run.training_rows.program.outputs,
        key=lambda x: (x.name != target, ranks.get(x.name, len(ranks)), x.name not in touched),
    )
