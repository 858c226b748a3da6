"""The options that a class declares."""

import dataclasses
from functools import cache
from typing import Any, get_type_hints

from featdsl.planner.values import alternatives
from featdsl.plugin.methods import Method


@dataclasses.dataclass(frozen=True)
class Option:
    attribute: str
    annotation: Any
    default: Any

    @property
    def name(self) -> str:
        return self.attribute.removesuffix("_")

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def is_flag(self) -> bool:
        return self.annotation is bool

    @property
    def method_kinds(self) -> list[type]:
        """For a `method` that plugins supply: the contracts that it may follow."""
        kinds = alternatives(self.annotation)
        return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Method)]

    @property
    def is_named(self) -> bool:
        """Whether scripts write its name. The others are known by their place in a statement."""
        return self.attribute not in ("method", "name_", "formula")

    def accepts(self, annotation: Any) -> bool:
        return annotation in alternatives(self.annotation)


@cache
def options_of(owner: type) -> dict[str, Option]:
    annotations = get_type_hints(owner, include_extras=True)
    options = [
        Option(
            field.name,
            annotations[field.name],
            field.default_factory() if callable(field.default_factory) else field.default,
        )
        for field in dataclasses.fields(owner)
    ]
    return {option.name: option for option in options}
