"""The commands and their arguments. Each imports what it needs, so that the others start fast."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import featdsl
lazy from featdsl.api import installed
lazy from featdsl.cli.catalogue import show_entry, show_index, show_plugins
lazy from featdsl.cli.drifting import show_drift
lazy from featdsl.cli.exporting import export_pipeline
lazy from featdsl.cli.running import Outputs, apply_pipeline, run_script
lazy from featdsl.cli.terminal import show_text

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Script = Annotated[Path, typer.Argument(metavar="SCRIPT", help="A .feat file.")]
Saved = Annotated[Path, typer.Argument(metavar="PIPELINE", help="A file from `run --save`.")]
Data = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="A file, folder or glob; - is CSV on stdin."),
]
Out = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="OUT", help="Write the table here; - is CSV on stdout."),
]
Target = Annotated[str | None, typer.Option(metavar="NAME", help="The column to predict.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="local|ADDRESS", help="Work on Dask; OUT becomes a folder of parts."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"featdsl {featdsl.__version__}")
        raise typer.Exit


def _reference_names() -> list[str]:
    return sorted({entry.name for entry in installed().entries() if entry.called != "routine"})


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
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report.")
    ] = None,
    target: Target = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The test rows, in place of `split`.")
    ] = None,
    json: Json = False,
    cluster: Cluster = None,
) -> None:
    """Fit a script to a table, and show what each step did.

    With test rows, -o f.csv writes f.train.csv and f.test.csv.

    Example: featdsl run script.feat train.csv -o out.csv --save pipeline.json
    """
    if json and str(output) == "-":
        raise typer.BadParameter("--json and -o - would both write to stdout")
    run_script(script, data, target, test, cluster, Outputs(output, save, report, json))


@app.command()
def apply(pipeline: Saved, data: Data, output: Out = None, cluster: Cluster = None) -> None:
    """Replay a saved pipeline on new rows.

    Example: featdsl apply pipeline.json new.csv -o features.csv
    """
    apply_pipeline(pipeline, data, output, cluster)


@app.command()
def predict(pipeline: Saved, data: Data, output: Out = None, cluster: Cluster = None) -> None:
    """Predict with a saved pipeline's model.

    It gives the ids, the prediction, and each class's probability.

    Example: featdsl predict pipeline.json new.csv -o predictions.csv
    """
    apply_pipeline(pipeline, data, output, cluster, predicting=True)


@app.command()
def check(
    script: Script,
    data: Annotated[Path | None, typer.Argument(metavar="[DATA]", help="A table.")] = None,
    target: Target = None,
) -> None:
    """Find a script's errors without fitting it.

    With DATA, its columns and their types are checked too.

    Example: featdsl check script.feat train.parquet
    """
    featdsl.check(script, data, target)
    typer.echo(f"{script}: no errors found", err=True)


@app.command()
def explain(pipeline: Saved) -> None:
    """Show the formulas, with their learned values.

    It ends with the inputs that each output comes from, and those no longer needed.

    Example: featdsl explain pipeline.json
    """
    show_text(featdsl.load(pipeline).explain())


@app.command()
def export(
    pipeline: Saved,
    to: Annotated[
        Literal["sql", "python"],
        typer.Option(help="A query, or a module that needs only the standard library."),
    ],
    dialect: Annotated[
        Literal["duckdb", "postgres", "sqlite"] | None,
        typer.Option(help="The database to write SQL for; by default duckdb."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table that SQL reads; by default data.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="In place of stdout.")
    ] = None,
) -> None:
    """Write a saved pipeline as SQL or plain Python.

    Example: featdsl export pipeline.json --to sql --dialect postgres
    """
    options = {"dialect": dialect, "table": table}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if given and to != "sql":
        raise typer.BadParameter("--dialect and --table are for --to sql")
    write = partial(featdsl.to_sql, **given) if to == "sql" else featdsl.to_python
    export_pipeline(pipeline, write, output)


@app.command()
def drift(
    pipeline: Saved,
    data: Data,
    fail_above: Annotated[
        float | None,
        typer.Option(metavar="PSI", help="Exit with 1 if a stability index is above this."),
    ] = None,
    json: Json = False,
) -> None:
    """Compare new rows with the training rows.

    For each input it shows the missing share, unseen levels, values out of range, and the
    population stability index.

    Example: featdsl drift pipeline.json new.csv --fail-above 0.25
    """
    if fail_above is not None and not fail_above >= 0:  # NaN would let everything pass
        raise typer.BadParameter("--fail-above needs a number that is at least 0")
    show_drift(pipeline, data, fail_above, json)


@app.command()
def ops(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="One to describe.", autocompletion=_reference_names),
    ] = None,
) -> None:
    """List the operators, methods and models, or describe one.

    Example: featdsl ops impute
    """
    show_index() if name is None else show_entry(name)


@app.command()
def plugins() -> None:
    """List the installed plugins and what each adds.

    Example: featdsl plugins
    """
    show_plugins()
