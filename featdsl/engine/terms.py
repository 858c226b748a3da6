"""The terms of texts: their words or characters, alone or in runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import polars as pl

from featdsl.engine.statistics import ANY_LEVEL, OfRepeats
from featdsl.formulas import Formula

Tokens = Literal["word", "char"]

_BYTES_AT_ONCE = 2**21  # terms take many times the room of their text


def terms_of(texts: pl.Series, tokens: Tokens, ngrams: tuple[int, int]) -> Iterator[pl.DataFrame]:
    """Each occurrence of a `term`, with its `row`, for some whole rows at a time."""
    text = pl.col("text").str.normalize("NFC").str.to_lowercase()
    if tokens == "word":
        pieces, glue = text.str.extract_all(r"\w\w+"), " "
    else:
        pieces, glue = text.str.replace_all(r"\s\s+", " ").str.split(""), ""
    row, term = pl.col("row"), pl.col("term")
    step = max(1, len(texts) * _BYTES_AT_ONCE // max(1, int(texts.str.len_bytes().sum())))
    for part in texts.to_frame("text").with_row_index("row").iter_slices(step):
        single = part.lazy().select(row, term=pieces).explode("term").filter(term != "").collect()
        yield pl.concat(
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
        repeats = pl.lit(counts).gather("row")
        first = pl.struct("row", "term").is_first_distinct()
        parts = terms_of(values, self.tokens, self.ngrams)
        tallies = [part.select("term", count=repeats, texts=repeats * first) for part in parts]
        return int(counts.sum()), _added(tallies)

    def merge(
        self, first: tuple[int, pl.DataFrame], second: tuple[int, pl.DataFrame]
    ) -> tuple[int, pl.DataFrame]:
        return first[0] + second[0], _added([first[1], second[1]])

    def guess(self) -> tuple[int, pl.DataFrame]:
        return 1, pl.DataFrame({"term": [ANY_LEVEL], "count": [1], "texts": [1]})


def _added(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).group_by("term").sum()
