"""What scripts configure: a frozen class whose fields are its options."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, dataclass_transform

from msgspec import Meta

from featdsl.errors import FeatError, Span, listing

MOST_NEW_COLUMNS = 10_000  # from one column, or from one statement on columns as a whole

Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Count = Annotated[int, Meta(ge=1)]
Width = Annotated[int, Meta(ge=1, le=MOST_NEW_COLUMNS)]
Share = Annotated[float, Meta(ge=0, le=1)]
Level = bool | int | float | str


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """Subclasses become frozen dataclasses, and are documented by their docstring.

    A field called `method` takes the word after the columns, a `bool` field is a flag, and any
    other is written `name=value`. A trailing underscore is not written: `as_` is `as=`. A field
    typed `Columns` takes columns, `Formula` a formula in brackets, and `Invocation` a call.
    Check one option against another in `__post_init__`.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        documentation = cls.__doc__
        cls.__doc__ = documentation or " "  # spares `dataclass` the cost of making one up
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    @classmethod
    def documentation(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    def only_for(self, methods: str, *fields: str) -> None:
        """Refuse these options beside any method but those named, which would ignore them."""
        method, allowed = vars(self)["method"], methods.split()
        for field in () if method in allowed else fields:
            if getattr(self, field) != getattr(type(self), field):
                option = field.removesuffix("_")
                hint = f"remove it; it is for {listing(allowed)}"
                raise FeatError(f"`{method}` has no option `{option}`", hint)


@dataclasses.dataclass(frozen=True)
class Invocation:
    """A name with parameters, such as `rf(max_depth=4)`, or just `rf`."""

    name: str
    parameters: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    span: Span | None = None

    def __str__(self) -> str:
        return self.span.text if self.span else self.name
