"""Pickling a job for the workers of a cluster. Saved pipelines never use this.

A long script makes formulas too deep for pickle's recursion, so their nodes travel in a flat list.
"""

import pickle
from io import BytesIO
from typing import Any

from featdsl.formulas import Formula
from featdsl.formulas.graph import walk
from featdsl.formulas.nodes import Call


class _Packer(pickle.Pickler):
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.defining: Formula | None = None
        self.mentioned: list[Formula] = []

    def persistent_id(self, obj: Any) -> bytes | None:
        if not isinstance(obj, Formula) or obj is self.defining:
            return None
        self.mentioned.append(obj)
        return obj.key

    def reducer_override(self, obj: Any) -> Any:
        return (Call, (obj.name, obj.args)) if isinstance(obj, Call) else NotImplemented


class _Unpacker(pickle.Unpickler):
    def __init__(self, content: bytes, nodes: dict[bytes, Formula]) -> None:
        super().__init__(BytesIO(content))
        self.nodes = nodes

    def persistent_load(self, key: bytes) -> Formula:
        return self.nodes[key]


def _packed(obj: Any) -> tuple[bytes, list[Formula]]:
    packer = _Packer(content := BytesIO())
    packer.defining = obj if isinstance(obj, Formula) else None
    packer.dump(obj)
    return content.getvalue(), packer.mentioned


def pack(job: Any) -> bytes:
    content, roots = _packed(job)
    return pickle.dumps(({node.key: _packed(node)[0] for node in walk(roots)}, content))


def unpack(packed: bytes) -> Any:
    definitions, content = pickle.loads(packed)
    nodes: dict[bytes, Formula] = {}
    for key, definition in definitions.items():
        nodes[key] = _Unpacker(definition, nodes).load()
    return _Unpacker(content, nodes).load()
