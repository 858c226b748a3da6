"""What `--report` adds to a run, and how large the file is."""

from pathlib import Path

from benchmarks.harness import Command, Contest, workload
from benchmarks.tables import real, resampled
from benchmarks.transforms import DIAMONDS, FEATDSL
from examples.fetch import fetch

WINE = Path(__file__).resolve().parents[1] / "examples" / "wine.feat"


def _with_and_without(title: str, script: str | Path, data: str) -> Contest:
    run = [FEATDSL, "run", script, data]
    return Contest(
        title,
        Command([*run, "--report", "report.html"]),
        {"without the report": Command(run)},
        remark=lambda _: f"report.html: {Path('report.html').stat().st_size / 1e6:.2f} MB",
    )


@workload(1)
def wine(scale: float) -> Contest:
    fetch(Path(), ["wine"])
    return _with_and_without("the wine example", WINE, "wine.csv")


@workload()
def many_rows(scale: float) -> Contest:
    """With the two charts that have a point for each row."""
    table = resampled(real(DIAMONDS.package, DIAMONDS.item), 1e6 * scale)
    table.write_parquet("diamonds.parquet")
    Path("script.feat").write_text(
        "target price; split; impute * with median; scale * robust; onehot :text\n"
        "model tree(max_depth=8); evaluate; importance mdi; importance shap"
    )
    return _with_and_without(f"diamonds, {table.height:,} rows", "script.feat", "diamonds.parquet")
