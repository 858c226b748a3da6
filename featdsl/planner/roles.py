"""Finding the columns that have a role, wherever in the script they are named or made."""

from collections.abc import Iterator

from featdsl.errors import FeatError, located
from featdsl.names import match_name
from featdsl.planner.binding import Selector, Step
from featdsl.planner.declarations import Group, Id, TargetStatement, Time
from featdsl.planner.scope import Birth, Field, Role, Roles, Scope
from featdsl.planner.script import Script
from featdsl.planner.selectors import select
from featdsl.syntax import tree as ast

_STATEMENTS = {Role.ID: Id, Role.GROUP: Group, Role.TIME: Time}


def _declarations(script: Script) -> Iterator[tuple[Role, Step, Selector]]:
    for role, statement in _STATEMENTS.items():
        for step in script.all(statement):
            assert step.selector
            yield role, step, step.selector


def declared_roles(script: Script) -> Roles:
    """The roles as far as the script spells them out. That is usually all the way."""
    by_name = {
        item.text: role
        for role, _, selector in _declarations(script)
        for item in selector.include
        if isinstance(item, ast.Word)
    }
    if script.target_name or "target" not in by_name:
        by_name[script.target_name or "target"] = Role.TARGET
    return Roles(by_name=by_name)


def discover_roles(script: Script, rehearsed: Scope) -> tuple[Roles, list[FeatError]]:
    """The roles, given every column that a rehearsal came across."""
    fields = {name: field for name, (field, _) in rehearsed.gone.items()} | rehearsed.fields
    seen = Scope(fields, rehearsed.roles, possible=list(rehearsed.possible))
    assigned: dict[Birth, tuple[Field, Role]] = {}
    errors: list[FeatError] = []
    ingredients: frozenset[str] = frozenset()
    for role, step, selector in _declarations(script):
        try:
            with located(step.span):
                _assign(assigned, select(selector, seen), role)
        except FeatError as error:
            errors.append(error)
    declared = script.first(TargetStatement)
    try:
        with located(declared.span if declared else None):
            if target := _find_target(script, seen, assigned):
                _assign(assigned, [target], Role.TARGET)
                ingredients = _ingredients(target, declared, seen)
    except FeatError as error:
        errors.append(error)
    # A column that only the data can confirm is known by its name, not by the line that makes it.
    by_birth = {birth: role for birth, (_, role) in assigned.items()}
    by_name = {field.name: role for field, role in assigned.values() if not field.certain}
    return Roles(by_birth, by_name, ingredients), errors


def _find_target(
    script: Script, seen: Scope, assigned: dict[Birth, tuple[Field, Role]]
) -> Field | None:
    if script.target_name:
        return seen.find(script.target_name)
    name = match_name("target", seen.fields)
    return seen.fields[name] if name and seen.fields[name].birth not in assigned else None


def _ingredients(target: Field, declared: Step | None, seen: Scope) -> frozenset[str]:
    known = declared.get("known") if declared else None
    spared = [field.column.origins for field in select(known, seen)] if known else []
    inputs = frozenset(name for name in target.column.origins if not name.startswith("\0"))
    return inputs.difference(*spared)


def _assign(assigned: dict[Birth, tuple[Field, Role]], fields: list[Field], role: Role) -> None:
    if role in (Role.GROUP, Role.TIME) and len(fields) != 1:
        hint = 'join several into one first: `derive key = concat(a, "/", b)`'
        raise FeatError(f"`{role}` takes one column", hint)
    for field in fields:
        _, earlier = assigned.get(field.birth, (field, role))
        if earlier not in (role, Role.ID) or (earlier is Role.ID and role is Role.TARGET):
            cause = f"`{field.name}` cannot be both the {earlier} and the {role}"
            raise FeatError(cause, "give it one role")
        assigned[field.birth] = field, role
