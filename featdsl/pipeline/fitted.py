"""What fitting leaves behind. All of it is formulas; none of it knows of operators."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.errors import FeatError
from featdsl.formulas import Formula, Input, Routine
from featdsl.formulas.graph import inputs_of, walk
from featdsl.formulas.nodes import Opaque
from featdsl.io.conventions import Reading
from featdsl.names import match_names
from featdsl.pipeline.predictor import Predictor
from featdsl.pipeline.profiles import Profile
from featdsl.pipeline.replay import Binding, bind_inputs


@dataclass(frozen=True, eq=False)
class Program:
    """What becomes of a table's rows: which stay, their columns, and the checks on them."""

    outputs: Sequence[Output]
    rows: Formula = EVERY_ROW
    checks: Sequence[Check] = ()

    @property
    def formulas(self) -> list[Formula]:
        checked = [*check.formulas for check in self.checks]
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

    def without(self, names: Collection[str | None]) -> Program:
        """The program less these outputs, and less the checks on inputs that only they needed."""
        rest = Program([output for output in self.outputs if output.name not in names], self.rows)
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
    packages: Mapping[str, str] = field(default_factory=dict)  # who provides routines and model
    reading: Reading = field(default_factory=Reading)
    unused: Sequence[str] = ()  # the columns of the training table that nothing reads
    profiler: Callable[[], Sequence[Profile]] = tuple
    predictor: Predictor | None = None
    why_no_predictor: str | None = None  # where the script names a model all the same

    @property
    def profiles(self) -> Sequence[Profile]:
        return self.profiler()

    @property
    def target(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "target"), None)

    @cached_property
    def unlabelled(self) -> Program:
        """The program for rows whose target is not known."""
        return self.program.without([self.target]) if self.target else self.program

    @cached_property
    def predicting(self) -> Fitted:
        """The pipeline whose outputs are the ids, the prediction and the probabilities."""
        if self.why_no_predictor:
            cause = "this pipeline's model could not be fitted on its final features"
            raise FeatError(cause, self.why_no_predictor)
        if self.predictor is None:
            hint = "add a statement such as `model rf` to the script, and fit it again"
            raise FeatError("this pipeline has no model", hint)
        read = {*self.predictor.ids, *self.predictor.features}
        program = self.program.without({each.name for each in self.program.outputs} - read)
        outputs, checks = self.predictor.over(program.outputs)
        program = Program(outputs, program.rows, [*program.checks, *checks])
        return Fitted(self.script, program, reading=self.reading)

    def without_roles(self) -> Fitted:
        """The pipeline whose outputs are just the features."""
        program = self.program.without(self.roles)
        read = {each.name for each in program.inputs}
        return replace(
            self,
            program=program,
            inverses={name: each for name, each in self.inverses.items() if name not in self.roles},
            roles={},
            unused=[*self.unused, *(x.name for x in self.program.inputs if x.name not in read)],
            profiler=lambda: [profile for profile in self.profiles if profile.input in read],
        )

    @property
    def formulas(self) -> list[Formula]:
        predicted = [self.predictor.prediction.formula] if self.predictor else []
        return [*self.program.formulas, *self.inverses.values(), *predicted]

    @property
    def routines(self) -> list[Routine]:
        return [node.routine for node in walk(self.formulas) if isinstance(node, Opaque)]

    def program_for(self, schema: Mapping[str, pl.DataType]) -> tuple[Program, Binding]:
        """The program over a table's own columns, with the target only if the table has it."""
        names = match_names([each.name for each in self.program.inputs], schema)
        labelled = None not in names.values()
        program = self.program if labelled else self.unlabelled
        binding = bind_inputs(program.formulas, schema)
        return program.over(binding.formulas), binding
