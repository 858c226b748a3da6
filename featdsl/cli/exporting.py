"""`export`."""

from collections.abc import Callable
from pathlib import Path

from featdsl import api
from featdsl.cli import terminal
from featdsl.io.formats import STANDARD_STREAM
from featdsl.io.writing import check_outputs, replacing, write_stdout
from featdsl.pipeline.pipeline import Pipeline


def export_pipeline(pipeline: Path, export: Callable[[Pipeline], str], output: Path | None) -> None:
    output = None if output == STANDARD_STREAM else output
    check_outputs([None, output], [pipeline])
    content = export(api.load(pipeline)).rstrip("\n").encode() + b"\n"
    if output is None:
        write_stdout([content])
        return
    with replacing(output) as temporary:
        temporary.write_bytes(content)
    terminal.tell(f"wrote {output}")
