"""Walking and rewriting formulas, with no recursion: a long script makes a deep graph."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from featdsl.formulas.nodes import Array, Call, Column, Formula, Input, Literal


def walk(roots: Iterable[Formula], stop: Callable[[Formula], bool] | None = None) -> list[Formula]:
    """Each distinct node once, arguments first, without going below those at which to `stop`."""
    order: dict[bytes, Formula] = {}
    path: list[tuple[Formula, Iterator[Formula]]] = []  # open nodes, each with its later siblings
    siblings = iter(roots)
    while True:
        for node in siblings:
            if node.key in order:
                continue
            if node.args and not (stop and stop(node)):
                path.append((node, siblings))
                siblings = iter(node.args)
                break
            order[node.key] = node
        else:
            if not path:
                return list(order.values())
            node, siblings = path.pop()
            order[node.key] = node


def count_uses(nodes: Iterable[Formula], roots: Iterable[Formula]) -> Counter[bytes]:
    return Counter([arg.key for node in nodes for arg in node.args] + [root.key for root in roots])


def sole_sources[Source: Hashable](
    nodes: Iterable[Formula], given: Mapping[bytes, Source]
) -> dict[bytes, Source]:
    """The given sources, carried on to each node of a walk that varies with just one of them."""
    found = dict(given)
    for node in nodes:
        if isinstance(node, Call | Column) and node.key not in found:
            varying = {found.get(x.key) for x in node.args if not isinstance(x, Literal | Array)}
            if len(varying) == 1 and (source := varying.pop()) is not None:
                found[node.key] = source
    return found


def rewrite(roots: Sequence[Formula], change: Callable[[Formula], Formula]) -> list[Formula]:
    """The formulas with `change` applied to every node, from the leaves up."""
    done: dict[bytes, Formula] = {}
    for node in walk(roots):
        args = [done[arg.key] for arg in node.args]
        same = all(new.key == old.key for new, old in zip(args, node.args, strict=True))
        done[node.key] = change(node if same else node.over(args))
    return [done[root.key] for root in roots]


def inputs_of(roots: Iterable[Formula]) -> list[Input]:
    return [node for node in walk(roots) if isinstance(node, Input)]


def bare(formula: Formula) -> Formula:
    """A formula without the names that it was given."""
    while isinstance(formula, Column):
        formula = formula.args[0]
    return formula


def untouched(formula: Formula) -> Input | None:
    """The input that a formula merely names, if it does no more than that."""
    return source if isinstance(source := bare(formula), Input) else None


def for_replay(roots: Sequence[Formula]) -> list[Formula]:
    """The formulas as new rows see them: without what only training rows get."""
    if not any(map(_is_training, walk(roots))):
        return list(roots)
    return rewrite(roots, lambda node: node.args[2] if _is_training(node) else node)


def _is_training(node: Formula) -> bool:
    return isinstance(node, Call) and node.name == "training"
