"""The `featdsl` command."""

import gc
import io
import sys

from featdsl.errors import FeatError
from featdsl.garbage import rare_collections
lazy from featdsl.cli.commands import app
lazy from featdsl.cli.terminal import show_error


@rare_collections()
def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a character spells it out
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except FeatError as error:
        show_error(error)
        sys.exit(1)
    finally:
        gc.freeze()  # or the last searches for cycles take a sixth of a small run
