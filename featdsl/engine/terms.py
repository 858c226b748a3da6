"""The terms of texts: their words or characters, alone or in runs."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import polars as pl

from featdsl.engine.statistics import ANY_LEVEL, OfRepeats
from featdsl.engine.threads import side_by_side
from featdsl.formulas import Formula

type Tokens = Literal["word", "char"]

_BYTES_AT_ONCE = 2**19  # terms take many times the room of their text


def using_terms[T](
    use: Callable[[pl.DataFrame], T], texts: pl.Series, tokens: Tokens, ngrams: tuple[int, int]
) -> list[T]:
    """Give `use` each occurrence of a `term`, with its `row`, for some whole rows at a time."""
    size = max(1, int(texts.str.len_bytes().sum()))
    rows = texts.to_frame("text").with_row_index("row")
    parts = list(rows.iter_slices(max(1, len(texts) * _BYTES_AT_ONCE // size)))
    return side_by_side(lambda part: use(_terms(part, tokens, ngrams)), parts, size)


def _terms(texts: pl.DataFrame, tokens: Tokens, ngrams: tuple[int, int]) -> pl.DataFrame:
    row, term, given = pl.col("row"), pl.col("term"), pl.col("text")
    beyond_ascii = pl.when(given.str.len_bytes() > given.str.len_chars()).then(given)
    text = beyond_ascii.str.normalize("NFC").fill_null(given).str.to_lowercase()
    if tokens == "word":
        pieces, glue = text.str.extract_all(r"\w\w+"), " "
    else:
        pieces, glue = text.str.replace_all(r"\s\s+", " ").str.split(""), ""
    single = texts.lazy().select(row, term=pieces).explode("term").filter(term != "").collect()
    return pl.concat(
        single.select(
            row, term=pl.concat_str([term.shift(-at) for at in range(length)], separator=glue)
        ).filter(row == row.shift(1 - length))
        if length > 1
        else single
        for length in range(ngrams[0], ngrams[1] + 1)
    )


class TermCounts(OfRepeats[tuple[int, pl.DataFrame]]):
    """How many texts there are, and for each `term` its `count` and the `texts` that hold it."""

    def __init__(self, x: Formula, tokens: Tokens, ngrams: tuple[int, int]) -> None:
        super().__init__(x)
        self.tokens, self.ngrams = tokens, ngrams

    def summarize(self, *columns: pl.Series) -> tuple[int, pl.DataFrame] | None:
        return self.summarize_repeats(columns[0], pl.ones(len(columns[0]), pl.Int64, eager=True))

    def summarize_repeats(
        self, values: pl.Series, counts: pl.Series
    ) -> tuple[int, pl.DataFrame] | None:
        met = values.is_not_null() & (counts > 0)
        if not met.any():
            return None
        values, counts = values.filter(met), counts.filter(met)
        tallies = using_terms(partial(_tally, counts), values, self.tokens, self.ngrams)
        return int(counts.sum()), _added(tallies)

    def merge(
        self, first: tuple[int, pl.DataFrame], second: tuple[int, pl.DataFrame]
    ) -> tuple[int, pl.DataFrame]:
        return first[0] + second[0], _added([first[1], second[1]])

    def guess(self) -> tuple[int, pl.DataFrame]:
        return 1, pl.DataFrame({"term": [ANY_LEVEL], "count": [1], "texts": [1]})


def _tally(repeats: pl.Series, found: pl.DataFrame) -> pl.DataFrame:
    """Grouped by how often their text repeats too, the rows of a term need only be counted."""
    times = pl.col("times").cast(pl.Int64)
    groups = found.with_columns(times=repeats[found["row"]]).group_by("term", "times")
    counted = groups.agg(count=pl.len(), texts=pl.n_unique("row"))
    return counted.select("term", pl.col("count", "texts") * times)


def _added(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).group_by("term").sum()
