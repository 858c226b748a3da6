"""The `featdsl` command."""

from __future__ import annotations

import atexit
import gc
import io
import sys

from featdsl.errors import FeatError
from featdsl.garbage import rare_collections


@rare_collections()
def main() -> None:
    from featdsl.cli.commands import app

    atexit.register(gc.freeze)  # or a last search for cycles takes a tenth of a small run
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a character spells it out
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except FeatError as error:
        from featdsl.cli.terminal import show_error

        show_error(error)
        sys.exit(1)
