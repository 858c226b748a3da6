"""The inside of a skops archive: a tree of JSON nodes, and the files of arrays that they name."""

import io
import json
from collections.abc import Callable
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
lazy from skops import io as skops

type Node = dict[str, Any]

_SCHEMA = "schema.json"


def schema_of(content: bytes) -> bytes:
    with ZipFile(io.BytesIO(content)) as zipped:
        return zipped.read(_SCHEMA)


class Archive:
    def __init__(self, content: bytes) -> None:
        with ZipFile(io.BytesIO(content)) as zipped:
            self._files = {name: zipped.read(name) for name in zipped.namelist()}
        self._schema = self._files.pop(_SCHEMA)

    def edit(self, change: Callable[[Node], Node]) -> None:
        """Put `change(node)` in the place of every node, the innermost first."""
        self._schema = json.dumps(self._root(change)).encode()

    def array(self, node: Node) -> NDArray[Any]:
        return np.asarray(np.load(io.BytesIO(self._files[node["file"]]), allow_pickle=False))

    def add(self, value: Any) -> Node:
        """A node for the value, which `edit` may put anywhere in this archive."""
        other = Archive(skops.dumps(value))

        def adopt(node: Node) -> Node:
            node.pop("__id__", None)
            if "file" in node:
                name = f"added {len(self._files)}"
                self._files[name], node["file"] = other._files[node["file"]], name
            return node

        root: Node = other._root(adopt)
        return root

    def content(self) -> bytes:
        """As bytes, without the memory addresses and the times that vary between runs."""
        numbers: dict[int, int] = {}
        names: dict[str, str] = {}

        def renumber(node: Node) -> Node:
            if "__id__" in node:
                node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
            if "file" in node:
                node["file"] = names.setdefault(node["file"], str(len(names)))
            return node

        packed = io.BytesIO()
        with ZipFile(packed, "w") as zipped:
            zipped.writestr(ZipInfo(_SCHEMA), json.dumps(self._root(renumber)), ZIP_DEFLATED, 1)
            for before, after in names.items():
                zipped.writestr(ZipInfo(after), self._files[before], ZIP_DEFLATED, 1)
        return packed.getvalue()

    def _root(self, change: Callable[[Node], Node]) -> Any:
        def visit(found: dict[str, Any]) -> dict[str, Any]:
            # The content of a dictionary is a JSON object too, with keys of the user's.
            return change(found) if isinstance(found.get("__loader__"), str) else found

        return json.loads(self._schema, object_hook=visit)
