"""The file formats, by extension."""

from enum import StrEnum
from pathlib import Path

from featdsl.errors import FeatError, listing

STANDARD_STREAM = Path("-")  # CSV, on stdin or stdout


class Format(StrEnum):
    CSV = "CSV"
    JSON = "JSON"
    EXCEL = "Excel"
    PARQUET = "Parquet"
    ARROW = "Arrow"


_TEXT = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), Format.CSV),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Format.JSON),
}
_BINARY = {
    ".xlsx": Format.EXCEL,
    **dict.fromkeys((".parquet", ".pq"), Format.PARQUET),
    **dict.fromkeys((".arrow", ".ipc", ".feather"), Format.ARROW),
}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def extension_of(path: Path) -> str:
    """The extension that tells the format: `.csv` for `A.CSV.gz`."""
    return (Path(path.stem) if is_gzipped(path) else path).suffix.lower()


def known_format(path: Path) -> Format | None:
    if path == STANDARD_STREAM:
        return Format.CSV
    return (_TEXT if is_gzipped(path) else _TEXT | _BINARY).get(extension_of(path))


def format_of(path: Path) -> Format:
    if (format := known_format(path)) is None:
        hint = f"the extension picks the format: {listing(_TEXT | _BINARY, 20)}; text may add `.gz`"
        raise FeatError(f"{path} is in no known format", hint)
    return format


def ending_of(path: Path) -> str:
    return "".join(path.suffixes[-2:]) if is_gzipped(path) else path.suffix


def tagged(path: Path, tag: str) -> Path:
    """`f.train.csv.gz`, from `f.csv.gz` and `train`."""
    ending = ending_of(path)
    return path.with_name(f"{path.name.removesuffix(ending)}.{tag}{ending}")
