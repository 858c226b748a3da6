"""Giving a statement's words their meaning: which are columns, a method, flags and options."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from featdsl.errors import FeatError, Span, located, suggest
from featdsl.formulas import Formula
from featdsl.planner.options import Option, options_of
from featdsl.planner.values import choices, convert, describe
from featdsl.plugin.operators import Columns, Operator
from featdsl.plugin.registry import Registry
from featdsl.syntax import tree as ast
from featdsl.syntax.mistakes import advice_at


@dataclass(frozen=True)
class Selector:
    include: Sequence[ast.Node]
    exclude: Sequence[ast.Node] = ()


@dataclass(eq=False)
class Bound:
    """A class and its arguments, of which columns and formulas wait for a scope."""

    owner: type
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Step:
    span: Span
    line: int
    operator: type[Operator]
    bound: Bound
    selector: Selector | None

    def get(self, attribute: str) -> Any:
        return self.bound.arguments.get(attribute, getattr(self.operator, attribute, None))


def bind(statement: ast.Statement, registry: Registry, line: int) -> Step:
    with located(statement.operator.span):
        operator = registry.find(statement.operator.text, Operator)
    with located(statement.span):
        binder = _Binder(operator, statement, registry)
        selector = binder.columns() if operator.takes_columns else None
        binder.method()
        binder.flags()
        for option in statement.options:
            binder.assign(option.name, option.value)
        binder.check_complete()
    return Step(statement.span, line, operator, binder.targets[-1], selector)


class _Binder:
    def __init__(self, operator: type[Operator], statement: ast.Statement, registry: Registry):
        self.name, self.takes_columns = operator.name, operator.takes_columns
        self.span, self.groups = statement.span, deque(statement.groups)
        self.registry = registry
        self.targets = [Bound(operator)]  # a plugged-in method goes first, and has first pick

    def columns(self) -> Selector:
        if not self.groups:
            raise FeatError(
                f"`{self.name}` needs columns", f"write `{self.name} a, b`, or `*` for all"
            )
        include = self.groups.popleft().items
        if not self._skip("except"):
            return Selector(include)
        if not self.groups:
            raise FeatError("`except` needs columns", "write `* except a, b`")
        return Selector(include, self.groups.popleft().items)

    def method(self) -> None:
        option = options_of(self.targets[0].owner).get("method")
        announced = len(self.groups) > 1 and self._skip("with")
        if option is None or not self.groups:
            return
        node = self.groups[0].items[0]
        is_flag = isinstance(node, ast.Word) and self._find(node.text) is not None
        if announced or option.required or not is_flag:
            if len(self.groups.popleft().items) > 1:
                raise FeatError(f"`{self.name}` takes one method", "write a statement for each")
            self._set_method(option, node)

    def flags(self) -> None:
        for word in (*group.items for group in self.groups):
            found = self._find(word.text) if isinstance(word, ast.Word) else None
            if found is None:
                raise self._unknown(word)
            if not found[1].accepts(bool):
                hint = f"write `{found[1].name}=` and then {describe(found[1].annotation)}"
                raise FeatError(f"`{found[1].name}` needs a value", hint, word.span)
            assert isinstance(word, ast.Word)
            self.assign(word, ast.Constant(word.span, True))

    def assign(self, name: ast.Word, value: ast.Node) -> None:
        if (found := self._find(name.text)) is None:
            raise self._unknown(name, as_option=True)
        target, option = found
        if option.attribute in target.arguments:
            raise FeatError(f"`{option.name}` is given twice", "remove one", name.span)
        if option.name == "method":
            self._set_method(option, value)
        else:
            target.arguments[option.attribute] = _argument(option, value)

    def check_complete(self) -> None:
        for target in self.targets:
            for option in options_of(target.owner).values():
                if option.required and option.attribute not in target.arguments:
                    if option.name == "method":
                        raise self._no_method(option)
                    hint = f"`{option.name}=` takes {describe(option.annotation)}"
                    raise FeatError(f"`{self.name}` needs `{option.name}=`", hint)

    def _no_method(self, option: Option) -> FeatError:
        if methods := self._methods(option):
            return FeatError(f"`{self.name}` needs a method", suggest("", methods, "methods"))
        cause = f"`{self.name}` needs {describe(option.annotation)}"
        return FeatError(cause, f"`featdsl ops {self.name}` shows how to write it")

    def _set_method(self, option: Option, node: ast.Node) -> None:
        word, methods = node.span.text.strip("`\"'"), self._methods(option)
        statement = self.targets[-1]
        if option.method_kinds:
            with located(node.span):
                entry = self.registry.entry(word, *option.method_kinds)
            self.targets.insert(0, Bound(entry.provided))
            statement.arguments["method"] = self.targets[0]
        elif methods and word not in methods:
            hint = suggest(word, methods, "methods")
            if self.takes_columns and not hint.endswith("?"):
                hint += "; columns are separated by commas"
            hint = advice_at(self.span, node.span.start) or hint
            raise FeatError(f"`{self.name}` has no method `{word}`", hint, node.span)
        else:
            statement.arguments["method"] = convert(node, option.annotation, self.name)

    def _methods(self, option: Option) -> list[str]:
        if option.method_kinds:
            return [entry.name for entry in self.registry.entries(*option.method_kinds)]
        return choices(option.annotation)

    def _skip(self, keyword: str) -> bool:
        present = bool(self.groups) and self.groups[0].span.text == keyword
        if present:
            self.groups.popleft()
        return present

    def _find(self, name: str) -> tuple[Bound, Option] | None:
        owning = [(target, options_of(target.owner)) for target in self.targets]
        return next(((target, known[name]) for target, known in owning if name in known), None)

    def _unknown(self, word: ast.Node, as_option: bool = False) -> FeatError:
        text, known = word.span.text, [options_of(each.owner).values() for each in self.targets]
        hint = suggest(text, [each.name for each in chain(*known) if each.is_named], "options")
        cause = f"`{self.name}` has no option `{text}`"
        if as_option or hint.endswith("?"):
            return FeatError(cause, hint, word.span)
        if advice := advice_at(self.span, word.span.start):
            return FeatError(f"`{text}` cannot stand here", advice, word.span)
        if "formula" in options_of(self.targets[-1].owner) and self.name != "target":
            hint = "an operator is missing before it, or a name with spaces needs `backticks`"
            return FeatError(f"the formula ends before `{text}`", hint, word.span)
        if isinstance(word, ast.Constant):
            hint = f"a value follows the name of its option, as in `NAME={text}`; {hint}"
        elif self.takes_columns:
            hint += "; columns come first, separated by commas"
        return FeatError(cause, hint, word.span)


def _argument(option: Option, value: ast.Node) -> Any:
    if option.accepts(Columns):
        return Selector(value.items if isinstance(value, ast.Sequence) else [value])
    if option.accepts(Formula):
        return value if isinstance(value, ast.Embedded) else ast.Embedded(value.span, value)
    return convert(value, option.annotation, option.name)
