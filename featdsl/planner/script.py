"""A script whose statements are bound, with what it declares."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from featdsl.errors import FeatError, Source, Span, located
from featdsl.io.conventions import Reading
from featdsl.planner.binding import Bound, Step, bind
from featdsl.planner.declarations import Group, ModelStatement, Read, Split, TargetStatement, Time
from featdsl.plugin.models import Model
from featdsl.plugin.operators import Operator
from featdsl.plugin.options import Invocation
from featdsl.plugin.registry import LOCAL, Registry
from featdsl.syntax.parser import parse


@dataclass(eq=False)
class Script:
    source: Source
    registry: Registry
    statements: list[Step | Span] = field(default_factory=list)  # a faulty one is just its span
    errors: list[FeatError] = field(default_factory=list)
    given_target: str | None = None
    has_test_table: bool = False

    def __post_init__(self) -> None:
        self._by_operator: dict[type[Operator], list[Step]] = {}
        self.steps = [each for each in self.statements if isinstance(each, Step)]
        for step in self.steps:
            self._by_operator.setdefault(step.operator, []).append(step)
        self.errors += self._conflicts()
        self.reading = Reading()
        try:
            if read := self.first(Read):
                with located(read.span):
                    self.reading = Read(**read.bound.arguments).reading()
        except FeatError as error:
            self.errors.append(error)

    def all(self, operator: type[Operator]) -> Sequence[Step]:
        return self._by_operator.get(operator, [])

    def first(self, operator: type[Operator]) -> Step | None:
        return next(iter(self.all(operator)), None)

    @property
    def target_name(self) -> str | None:
        """The target that the script or its caller names."""
        step = self.first(TargetStatement)
        return (step.get("method") or step.get("name_") if step else None) or self.given_target

    @property
    def has_test_rows(self) -> bool:
        return self.has_test_table or self.first(Split) is not None

    @property
    def packages(self) -> dict[str, str]:
        """The versions of the packages that provide its operators, methods and models."""
        used = {step.operator for step in self.steps}
        used |= {each.owner for step in self.steps if isinstance(each := step.get("method"), Bound)}
        models = {call.name for call in self.models}
        return {
            entry.package: self.registry.versions[entry.package]
            for entry in self.registry.entries()
            if entry.package != LOCAL
            and (entry.provided in used or (entry.kind is Model and entry.name in models))
        }

    def is_above_split(self, step: Step) -> bool:
        split = self.first(Split)
        return split is not None and step.span.start < split.span.start

    def model_at(self, step: Step) -> Step | None:
        above = [each for each in self.all(ModelStatement) if each.span.start <= step.span.start]
        return above[-1] if above else None

    @property
    def models(self) -> list[Invocation]:
        named = [
            step.get("method" if step.operator is ModelStatement else "model")
            for step in self.steps
        ]
        return [each for each in named if isinstance(each, Invocation)]

    def _conflicts(self) -> list[FeatError]:
        errors = [
            FeatError(f"a script has only one `{operator.name}`", "remove one", step.span)
            for operator in (Read, TargetStatement, Group, Time, Split)
            for step in self.all(operator)[1:]
        ]
        split, time, target = self.first(Split), self.first(Time), self.first(TargetStatement)
        if split and self.has_test_table:
            cause = "the test rows are given apart, so there is nothing to `split`"
            errors.append(FeatError(cause, "remove `split`, or leave out `--test`", split.span))
        if time and self.first(Group):
            cause = "rows cannot be divided by both `group` and `time`"
            errors.append(FeatError(cause, "keep one, and make the other an `id`", time.span))
        if split and split.get("stratify") and (time or self.first(Group)):
            cause = "a split by `group` or `time` cannot also be stratified"
            errors.append(FeatError(cause, "remove `stratify`", split.span))
        if target and self.given_target not in (None, self.target_name):
            cause = f"the script's target is `{self.target_name}`, not `{self.given_target}`"
            errors.append(FeatError(cause, "name the target in one place only", target.span))
        return errors


def compile_script(
    source: Source, registry: Registry, target: str | None = None, has_test_table: bool = False
) -> Script:
    parsed, errors = parse(source)
    statements: list[Step | Span] = []
    line, counted_to = 1, 0
    for statement in parsed:
        span = statement if isinstance(statement, Span) else statement.span
        line += source.text.count("\n", counted_to, span.start)
        counted_to = span.start
        try:
            statements.append(
                span if isinstance(statement, Span) else bind(statement, registry, line)
            )
        except FeatError as error:
            statements.append(span)
            errors.append(error)
    return Script(source, registry, statements, errors, target, has_test_table)
