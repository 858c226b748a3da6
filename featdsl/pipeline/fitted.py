"""What fitting leaves behind. All of it is formulas; none of it knows of operators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.formulas import Formula, Input
from featdsl.formulas.graph import inputs_of
from featdsl.io.conventions import Reading
from featdsl.pipeline.replay import Binding, bind_inputs, match_inputs


@dataclass(frozen=True, eq=False)
class Program:
    """What becomes of a table's rows: which stay, their columns, and the checks on them."""

    outputs: Sequence[Output]
    rows: Formula = EVERY_ROW
    checks: Sequence[Check] = ()

    @property
    def formulas(self) -> list[Formula]:
        checked = [formula for check in self.checks for formula in check.formulas]
        return [self.rows, *(output.formula for output in self.outputs), *checked]

    @cached_property
    def inputs(self) -> list[Input]:
        return inputs_of(self.formulas)

    def over(self, formulas: Sequence[Formula]) -> Program:
        """The same program with other formulas, given in the order of `formulas`."""
        each = iter(formulas)
        rows = next(each)
        outputs = [replace(output, formula=next(each)) for output in self.outputs]
        checks = [check.over([next(each) for _ in check.formulas]) for check in self.checks]
        return Program(outputs, rows, checks)

    def without(self, name: str | None) -> Program:
        """The program less one output, and less the checks on inputs that only it needed."""
        rest = Program([output for output in self.outputs if output.name != name], self.rows)
        needed = {each.name for each in rest.inputs}
        checks = [c for c in self.checks if {i.name for i in inputs_of(c.formulas)} <= needed]
        return replace(rest, checks=checks)


@dataclass(frozen=True, eq=False)
class Fitted:
    script: str
    program: Program
    inverses: Mapping[str, Formula] = field(default_factory=dict)  # each over its own output
    roles: Mapping[str, str] = field(default_factory=dict)
    task: str | None = None
    packages: Mapping[str, str] = field(default_factory=dict)  # who provides each routine
    reading: Reading = field(default_factory=Reading)

    @property
    def target(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "target"), None)

    @cached_property
    def unlabelled(self) -> Program:
        """The program for rows whose target is not known."""
        return self.program.without(self.target)

    def program_for(self, schema: Mapping[str, pl.DataType]) -> tuple[Program, Binding]:
        """The program over a table's own columns, with the target only if the table has it."""
        labelled = None not in match_inputs(self.program.inputs, list(schema)).values()
        program = self.program if labelled else self.unlabelled
        binding = bind_inputs(program.formulas, schema)
        return program.over(binding.formulas), binding
