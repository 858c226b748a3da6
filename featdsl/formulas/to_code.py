"""What lowering to Python and to SQL have in common: which values are inlined, and which named."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from featdsl.formulas.forms import Form, Term, Unportable, repeats
from featdsl.formulas.graph import count_uses, walk
from featdsl.formulas.naming import Identifiers, owners
from featdsl.formulas.nodes import Array, Call, Column, Formula, Input, Literal, Opaque
from featdsl.formulas.types import Type

_MOST_INLINED = 4  # parsers have small stacks, and so do readers


class Writer(ABC):
    """Turns formulas into expressions, and keeps the named values that those refer to."""

    def __init__(self, roots: Sequence[Formula]) -> None:
        nodes = walk(roots)
        self._uses, self._owners = count_uses(nodes, roots), owners(nodes)
        self._terms: dict[bytes, Term] = {}
        self._names = Identifiers()
        self._hint = "value"  # what new names should recall

    def value(self, formula: Formula, wanted: Type | None = None) -> Term:
        """A formula that is among the roots, with NaN and infinity made missing."""
        for node in walk([formula], stop=lambda node: node.key in self._terms):
            if node.key not in self._terms and not isinstance(node, Array):
                self._terms[node.key] = self._placed(node)
        return self._argument(formula, wanted or formula.type)

    def _placed(self, node: Formula) -> Term:
        owner = self._owners.get(node.key)
        namesake = node if isinstance(node, Input) else owner
        self._hint = "value" if namesake is None else namesake.name
        try:
            term = self._lower(node)
        except Unportable as error:
            error.line = 0 if owner is None else owner.line
            raise
        named = self._uses[node.key] > 1 or term.height >= _MOST_INLINED
        return self._named(term) if named else term

    def _lower(self, node: Formula) -> Term:
        match node:
            case Input():
                return self._input(node)
            case Literal():
                return self._constant(node.value, node.type, node.zone)
            case Column():
                return self._terms[node.args[0].key]
            case Call():
                return self._call(node)
        assert isinstance(node, Opaque)
        raise Unportable(f"runs `{node.routine.name}`, which only featdsl can")

    def _arguments(self, node: Call, form: Form) -> list[Any]:
        spreads = node.signature.function.spreads
        args = node.arguments(lambda arg, wanted: self._argument(arg, wanted, node.zone, spreads))
        return [
            self._repeatable(arg) if isinstance(arg, Term) and repeats(form, place) else arg
            for place, arg in enumerate(args)
        ]

    def _argument(
        self, node: Formula, wanted: Type, zone: str | None = None, wild: bool = False
    ) -> Term:
        term = self._terms[node.key]
        if term.wild and not wild:
            term = self._terms[node.key] = self._tamed(term)
        if node.type is wanted:
            return term
        if isinstance(node, Literal) and node.value is None:
            return self._constant(None, wanted, zone)
        if isinstance(term.constant, int):
            number = float(term.constant) if wanted is Type.FLOAT else int(term.constant)
            return self._constant(number, wanted, None)
        code = self._widened(term, wanted, node)
        return replace(term, code=code, type=wanted, constant=None, height=term.height + 1)

    @abstractmethod
    def _input(self, node: Input) -> Term: ...

    @abstractmethod
    def _constant(self, value: Any, type: Type, zone: str | None) -> Term: ...

    @abstractmethod
    def _call(self, node: Call) -> Term: ...

    @abstractmethod
    def _widened(self, term: Term, wanted: Type, node: Formula) -> str: ...

    @abstractmethod
    def _tamed(self, term: Term) -> Term: ...

    @abstractmethod
    def _named(self, term: Term) -> Term:
        """The value computed once, and tamed."""

    def _repeatable(self, term: Term) -> Term:
        return self._named(term)


def over(node: Formula, code: str, args: Sequence[Any], **traits: Any) -> Term:
    """The term for a node, one higher than its arguments."""
    height = max((arg.height for arg in args if isinstance(arg, Term)), default=0) + 1
    return Term(code, node.type, node.zone, height=height, **traits)
