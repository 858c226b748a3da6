"""In which order, and by which of Polars' engines, formulas are computed in memory.

Nodes come in the order of `walk`, and only those that have yet to be computed.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import batched

import polars as pl

from featdsl.formulas import Column, Formula, Type
from featdsl.formulas.graph import sole_sources
from featdsl.formulas.nodes import Call, Opaque
from featdsl.formulas.to_polars import searches_edges

_MOST_AT_ONCE = 256  # a plan carries each result through all later layers, which is quadratic
_ROWS_WORTH_MORSELS = 200_000  # Polars' streaming engine keeps intermediate values in the cache
_MOST_NODES_IN_MORSELS = 2_000  # but is slow to set up a large plan
_ROWS_WORTH_CODING = 200_000  # for the sake of formulas alone
_COST_OF_CODING = 18.0  # nanoseconds a row, as the costs below
_USUAL_COST = 0.5
_COSTS = {
    **dict.fromkeys(["log", "exp", "pick"], 6.0),
    **dict.fromkeys(["log1p", "log10", "bucket", "position", "in", "lower", "upper", "trim"], 10.0),
    **dict.fromkeys(
        ["**", "expm1", "sin", "cos", "tan", "asin", "acos", "atan", "wall_clock"], 18.0
    ),
}


def worth_coding(nodes: Sequence[Formula], known: Container[bytes], rows: int) -> list[Formula]:
    """The known columns that alone decide so much work that it would pay to do it by level."""
    if rows < _ROWS_WORTH_CODING:
        return []
    columns = {arg.key: arg for node in nodes for arg in node.args if arg.key in known}
    sources = sole_sources(nodes, {key: key for key in columns})
    costs = defaultdict[bytes, float](float)
    for node in nodes:
        if isinstance(node, Call) and node.key in sources:
            costs[sources[node.key]] += _COSTS.get(node.name, _USUAL_COST)
    return [columns[key] for key, cost in costs.items() if cost >= _COST_OF_CODING]


def in_stages(nodes: Sequence[Formula]) -> list[list[Opaque]]:
    """The routines among the nodes, each in a later stage than all that it reads."""
    depths: dict[bytes, int] = {}
    stages: dict[int, list[Opaque]] = {}
    for node in nodes if any(isinstance(node, Opaque) for node in nodes) else ():
        depths[node.key] = max((depths.get(arg.key, 0) for arg in node.args), default=0)
        if isinstance(node, Opaque):
            stages.setdefault(depths[node.key], []).append(node)
            depths[node.key] += 1
    return list(stages.values())


def in_waves(nodes: Sequence[Formula], results: Sequence[Formula]) -> Iterator[Sequence[Formula]]:
    """The results in batches. Conditions that just look at other results go last.

    Those results are then rid of NaN, which takes a sum, where a query would test each value.
    """
    wanted = {result.key for result in results}
    unfinished: set[bytes] = set()  # values in between, and conditions on them
    for node in nodes:
        if node.type is Type.BOOL or isinstance(node, Column):
            if any(arg.key in unfinished for arg in node.args):
                unfinished.add(node.key)
        elif isinstance(node, Call) and node.key not in wanted:
            unfinished.add(node.key)
    for late in False, True:
        wave = [x for x in results if late == (x.type is Type.BOOL and x.key not in unfinished)]
        yield from batched(wave, _MOST_AT_ONCE, strict=False)


def suit_morsels(nodes: Sequence[Formula], results: int, rows: int) -> bool:
    """Whether there is enough arithmetic, on enough rows, for the streaming engine to pay."""
    if rows < _ROWS_WORTH_MORSELS or len(nodes) > _MOST_NODES_IN_MORSELS:
        return False
    calls = [node for node in nodes if isinstance(node, Call)]
    if pl.thread_pool_size() <= len(calls) <= results and not any(x.name in _COSTS for x in calls):
        return False  # no values in between, and already a result for each thread
    return any(call.type is not Type.BOOL for call in calls) and not any(map(searches_edges, calls))
