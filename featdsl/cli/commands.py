"""The commands and their arguments. Each imports what it needs, so that the others start fast."""

from pathlib import Path
from typing import Annotated

import typer

import featdsl

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Script = Annotated[Path, typer.Argument(metavar="SCRIPT", help="A .feat file.")]
Saved = Annotated[Path, typer.Argument(metavar="PIPELINE", help="A file from `run --save`.")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table; its extension is its format.")]
Out = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="OUT", help="Write the table here; - is CSV on stdout."),
]
Target = Annotated[str | None, typer.Option(metavar="NAME", help="The column to predict.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"featdsl {featdsl.__version__}")
        raise typer.Exit


@app.callback()
def _featdsl(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Feature engineering that cannot leak, and ships what it fitted.

    Example: featdsl run script.feat data.parquet -o features.parquet
    """


@app.command()
def run(
    script: Script,
    data: Data,
    output: Out = None,
    save: Annotated[
        Path | None, typer.Option(metavar="PIPELINE", help="Save the fitted pipeline as JSON.")
    ] = None,
    target: Target = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The test rows, in place of `split`.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Fit a script to a table, and show what each step did.

    With test rows, -o f.csv writes f.train.csv and f.test.csv.

    Example: featdsl run script.feat train.csv -o features.csv --save pipeline.json
    """
    from featdsl.cli.running import run_script

    if json and str(output) == "-":
        raise typer.BadParameter("--json and -o - would both write to stdout")
    run_script(script, data, output, save, target, test, json)


@app.command()
def apply(pipeline: Saved, data: Data, output: Out = None) -> None:
    """Replay a saved pipeline on new rows.

    Example: featdsl apply pipeline.json new.csv -o features.csv
    """
    from featdsl.cli.running import apply_pipeline

    apply_pipeline(pipeline, data, output)


@app.command()
def check(
    script: Script,
    data: Annotated[Path | None, typer.Argument(metavar="[DATA]", help="A table.")] = None,
    target: Target = None,
) -> None:
    """Find every error that the script and the table's schema can show.

    Example: featdsl check script.feat train.parquet
    """
    featdsl.check(script, data, target)
    typer.echo(f"{script}: no errors found", err=True)


@app.command()
def explain(pipeline: Saved) -> None:
    """Show each output as formulas with the learned values.

    Example: featdsl explain pipeline.json
    """
    from featdsl.cli.terminal import show_text

    show_text(featdsl.load(pipeline).explain())


@app.command()
def ops(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the operators, methods and models, or describe one.

    Example: featdsl ops impute
    """
    from featdsl.cli.catalogue import show_entry, show_index

    show_index() if name is None else show_entry(name)


@app.command()
def plugins() -> None:
    """List the installed plugins and what each adds.

    Example: featdsl plugins
    """
    from featdsl.cli.catalogue import show_plugins

    show_plugins()
