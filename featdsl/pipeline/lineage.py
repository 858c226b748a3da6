"""Which inputs each output comes from."""

from featdsl.formulas import Input
from featdsl.formulas.graph import walk
from featdsl.pipeline.fitted import Fitted


def lineage(fitted: Fitted) -> dict[str, list[str]]:
    """For each output, the inputs that replay reads to compute it, sorted by name.

    A formula's `origins` would also name what it only learned from.
    """
    outputs = fitted.program.outputs
    read: dict[bytes, frozenset[str]] = {}
    for node in walk(output.formula for output in outputs):
        sources = [read[arg.key] for arg in node.args]
        if isinstance(node, Input):
            read[node.key] = frozenset([node.name])
        else:
            read[node.key] = sources[0] if len(sources) == 1 else frozenset().union(*sources)
    return {output.name: sorted(read[output.formula.key]) for output in outputs}
