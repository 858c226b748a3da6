"""The syntax tree. Every node knows where in the script it was written."""

from msgspec import Struct

from featdsl.errors import Span


class Node(Struct, frozen=True):
    span: Span


class Word(Node, frozen=True):
    """A bare or backticked name: a column, a method, a flag or a level."""

    text: str
    quoted: bool = False


class Glob(Node, frozen=True):
    """A name with wildcards, as the literal pieces around them."""

    pieces: tuple[str, ...]


class TypeName(Node, frozen=True):
    name: str


class Constant(Node, frozen=True):
    value: bool | int | float | str | None


class Sequence(Node, frozen=True):
    items: tuple[Node, ...]


class Mapping(Node, frozen=True):
    pairs: tuple[tuple[Node, Node], ...]


class Option(Node, frozen=True):
    name: Word
    value: Node


class Invocation(Node, frozen=True):
    """A call among the values, such as `rf(max_depth=4)`."""

    name: str
    options: tuple[Option, ...]


class Operation(Node, frozen=True):
    """An operator or a function inside a formula."""

    name: str
    args: tuple[Node, ...]


class Embedded(Node, frozen=True):
    """A formula that stands as a value."""

    formula: Node


class Group(Node, frozen=True):
    """Items joined by commas."""

    items: tuple[Node, ...]


class Statement(Node, frozen=True):
    operator: Word
    groups: tuple[Group, ...]
    options: tuple[Option, ...]
