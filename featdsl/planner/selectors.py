"""Which columns a statement means."""

from collections.abc import Sequence

from featdsl.engine.statistics import ANY_LEVEL
from featdsl.errors import FeatError, WrongType, listing, located, suggest
from featdsl.formulas import Kind, Type
from featdsl.formulas.to_text import quote
from featdsl.formulas.types import phrase
from featdsl.planner.binding import Selector
from featdsl.planner.scope import Field, Scope, matcher
from featdsl.plugin.operators import ANYTHING, Operator
from featdsl.syntax import tree as ast

_TYPE_NAMES = [kind.value for kind in Kind if kind is not Kind.OTHER]


def select(selector: Selector, scope: Scope, operator: Operator | None = None) -> list[Field]:
    """The columns in the order named; a wildcard gives its own in the order of the table."""
    excluded = {field.name for item in selector.exclude for field in _match(item, scope, None)}
    found = [*_match(item, scope, operator) for item in selector.include]
    return list({field.name: field for field in found if field.name not in excluded}.values())


def _match(item: ast.Node, scope: Scope, operator: Operator | None) -> Sequence[Field]:
    takes, picks = (operator.takes, operator.picks) if operator else (ANYTHING, ANYTHING)
    with located(item.span):
        match item:
            case ast.Word(text=name) | ast.Constant(value=str() as name):
                field = scope.find(name)
                if operator and not _is_among(field, takes):
                    raise wrong_type(operator.name, takes, field)
                return [field]
            case ast.TypeName(name=name):
                if name not in _TYPE_NAMES:
                    hint = suggest(f":{name}", [f":{each}" for each in _TYPE_NAMES], "types")
                    raise FeatError(f"there is no type `:{name}`", hint)
                if operator and Kind(name) not in takes:
                    cause = f"`{operator.name}` needs {phrase(takes)}, not `:{name}` columns"
                    raise FeatError(cause, "`*` stands for all the columns that it can take")
                return _of_kinds(_candidates(scope, operator), frozenset([Kind(name)]))
            case ast.Glob(pieces=pieces) if not any(pieces):
                return _of_kinds(_candidates(scope, operator), picks)
            case ast.Glob():
                named = _named_like(item, scope, operator)
                taken = _of_kinds(named, picks) or [f for f in named if _is_among(f, takes)]
                if operator and not taken:
                    raise wrong_type(operator.name, takes, named[0])
                return taken
        hint = f"a column with such a name goes in backticks: `` `{item.span.text}` ``"
        raise FeatError(f"`{item.span.text}` is not a column", hint)


def _candidates(scope: Scope, operator: Operator | None) -> list[Field]:
    every = operator is not None and operator.wildcards_pick_roles
    return list(scope.fields.values()) if every else scope.features


def _named_like(glob: ast.Glob, scope: Scope, operator: Operator | None) -> list[Field]:
    fits = matcher(glob.pieces)
    if found := [field for field in _candidates(scope, operator) if fits(field.name)]:
        return found
    supposed = scope.suppose(ANY_LEVEL.join(glob.pieces), lambda name: _may_overlap(name, glob))
    if supposed is not None:
        return [supposed]
    if with_role := [field for field in scope.fields.values() if fits(field.name)]:
        if operator is None:
            return with_role
        hint = f"a glob never picks a column with a role; name {listing(f.name for f in with_role)}"
    elif found := _named_loosely(glob, _candidates(scope, operator)):
        return found
    else:
        hint = suggest(
            glob.span.text, [name for name in scope.fields if ANY_LEVEL not in name], "columns"
        )
    raise FeatError(f"no feature matches `{glob.span.text}`", hint)


def _named_loosely(glob: ast.Glob, fields: list[Field]) -> list[Field]:
    fits = matcher([piece.casefold() for piece in glob.pieces])
    return [field for field in fields if fits(field.name.casefold())]


def _may_overlap(family: str, glob: ast.Glob) -> bool:
    start, end = family.split(ANY_LEVEL)[0], family.split(ANY_LEVEL)[-1]
    first, last = glob.pieces[0], glob.pieces[-1]
    same_start = start.startswith(first) or first.startswith(start)
    return same_start and (end.endswith(last) or last.endswith(end))


def _of_kinds(fields: list[Field], kinds: frozenset[Kind]) -> list[Field]:
    return [field for field in fields if field.column.type.kind in kinds]


def _is_among(field: Field, kinds: frozenset[Kind]) -> bool:
    return field.column.type is Type.ANY or field.column.type.kind in kinds


def wrong_type(who: str, takes: frozenset[Kind], field: Field) -> FeatError:
    name, given = quote(field.name.replace(ANY_LEVEL, "*")), field.column.type
    wanted = next(kind for kind in Kind if kind in takes)
    hint = f"`cast {name} with {'number' if wanted is Kind.NUMERIC else wanted}` converts it"
    if wanted is Kind.NUMERIC and given is Type.TEXT:
        hint = f"`onehot {name}` or `ordinal {name}` encodes it, {hint}, `drop {name}` removes it"
    elif wanted is Kind.NUMERIC:
        hint = f"`drop {name}`, or make numbers of it with `derive`"
    cause = f"`{who}` needs {phrase(takes)}, but `{name.strip('`')}` holds {given.phrase}"
    return WrongType(cause, hint, columns=field.column.origins if given is Type.TEXT else ())
