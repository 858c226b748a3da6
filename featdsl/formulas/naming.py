"""A graph of formulas as a list of named definitions, which is how it is saved and shown."""

import re
from collections import Counter
from collections.abc import Sequence

from featdsl.formulas.graph import count_uses, untouched, walk
from featdsl.formulas.nodes import Array, Column, Formula, Input, Literal, Opaque

_DEEPEST = 12


def name_values(roots: Sequence[Formula]) -> dict[bytes, tuple[str, Formula]]:
    """A distinct name for each node that deserves one, by key, in an order fit to compute them.

    Inputs keep their names and versions of a column are numbered: `age`, `age.1`, `age.2`.
    Any other node is named only if it is used twice or nested too deep to read.
    """
    nodes = walk(roots)
    uses = count_uses(nodes, roots)
    taken = {node.name for node in nodes if isinstance(node, Input)}
    versions: Counter[str] = Counter()
    depths: dict[bytes, int] = {}
    named: dict[bytes, tuple[str, Formula]] = {}

    def fresh(stem: str) -> str:
        name = stem
        while name in taken:
            versions[stem] += 1
            name = f"{stem}.{versions[stem]}"
        taken.add(name)
        return name

    for node in nodes:
        depth = max((depths[arg.key] + 1 for arg in node.args), default=0)
        shared = uses[node.key] > 1 and not isinstance(node, Literal | Array)
        if isinstance(node, Input):
            named[node.key] = node.name, node
        elif isinstance(node, Column):
            source = untouched(node)
            named[node.key] = named[source.key] if source is not None else (fresh(node.name), node)
        elif shared or depth >= _DEEPEST or isinstance(node, Opaque):
            named[node.key] = fresh("value"), node
        depths[node.key] = 0 if node.key in named else depth
    return named


def definitions(named: dict[bytes, tuple[str, Formula]]) -> list[tuple[str, Formula]]:
    """The named nodes that have to be computed."""
    return [(name, node) for name, node in named.values() if not isinstance(node, Input)]


class Identifiers:
    """Names for generated code that recall a column's, and are safe whatever that holds.

    Each ends in a number, so none is a keyword or the name of a function.
    """

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def fresh(self, hint: str) -> str:
        words = "_".join(re.findall("[a-z0-9]+", hint.lower()))[:40]
        stem = words if words[:1].isalpha() else f"v{words}"
        self._counts[stem] += 1
        return f"{stem}_{self._counts[stem]}"


def owners(nodes: Sequence[Formula]) -> dict[bytes, Column]:
    """For nodes in the order of `walk`, the first column of a statement that each goes into."""
    found: dict[bytes, Column] = {}
    for node in reversed(nodes):
        if isinstance(node, Column) and (node.line or node.key not in found):
            found[node.key] = node
        if node.key in found:
            found.update({arg.key: found[node.key] for arg in node.args})
    return found
