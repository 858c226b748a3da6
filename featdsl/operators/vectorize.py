"""Turning texts into counts of their terms."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import polars as pl
from msgspec import Meta

from featdsl.engine.terms import Tokens, using_terms
from featdsl.plugin import (
    TEXT,
    Column,
    Edits,
    Expanding,
    FeatError,
    Routine,
    TermCounts,
    Type,
    Width,
    apply_routine,
)

type Length = Annotated[int, Meta(ge=1, le=10)]


class Vectorize(Expanding):
    """Replace a text by a column for each of the `k` commonest terms: `x_tfidf_<term>`.

    The values are those of scikit-learn's TfidfVectorizer or CountVectorizer with
    `max_features=k`. Text is put in lower case. A word is two or more letters, digits or
    underscores; `tokens=char` suits scripts that have no spaces. `ngrams=[1, 2]` takes runs of
    one and of two tokens. A text that is empty, missing or has no known term gives all zeros.

    Unlike scikit-learn, it keeps a word whole across combining marks (`कीमत`), reads both Unicode
    spellings of `é` as one, and gives a tie for the last place to the term that sorts first.
    The columns are dense, at 8 bytes a value. It cannot be exported.
    """

    name = "vectorize"
    takes = TEXT
    examples = (
        "vectorize note",
        "vectorize note with count k=5 ngrams=[1, 2]",
        "vectorize note k=8 tokens=char ngrams=[2, 3]",
    )
    method: Literal["tfidf", "count"] = "tfidf"
    k: Width = 1000
    ngrams: tuple[Length, Length] = (1, 1)
    tokens: Tokens = "word"

    def __post_init__(self) -> None:
        if self.ngrams[0] > self.ngrams[1]:
            raise FeatError("`ngrams` gives the shortest run first", "write `ngrams=[1, 2]`")

    async def fit_column(self, x: Column) -> Edits:
        texts, terms = await TermCounts(x, self.tokens, self.ngrams)
        if terms.is_empty():
            hint = "words have two or more letters; try `tokens=char`, or shorter `ngrams`"
            raise FeatError(f"`{x.name}` has no term in any training row", hint)
        kept = terms.top_k(self.k, by=["count", "term"], reverse=[False, True]).sort("term")
        rarity = np.log((1 + texts) / (1 + kept["texts"].to_numpy())) + 1
        weights = rarity.tolist() if self.method == "tfidf" else None
        routine = TermVectors(kept["term"].to_list(), weights, self.tokens, self.ngrams)
        names = [f"{self.method}_{term}" for term in routine.terms]
        return self.expand(x, list(zip(names, apply_routine(routine, [x]), strict=True)))


class TermVectors(Routine, frozen=True):
    """How often each term occurs; with `weights`, weighted and brought to a length of 1."""

    name = "term_vectors"
    terms: list[str]
    weights: list[float] | None
    tokens: Tokens
    ngrams: tuple[Length, Length]

    def __post_init__(self) -> None:
        count = len(set(self.terms))
        if count != len(self.terms) or (self.weights is not None and count != len(self.weights)):
            raise ValueError("each term needs one column and one weight")
        if self.ngrams[0] > self.ngrams[1]:
            raise ValueError("the lengths of terms are out of order")

    @property
    def types(self) -> Sequence[Type]:
        return [Type.INT if self.weights is None else Type.FLOAT] * len(self.terms)

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        texts = columns[0].cast(pl.String)
        vectors = np.zeros((len(self.terms), len(texts)), np.float64 if self.weights else np.int64)
        code = pl.col("term").cast(pl.Enum(self.terms), strict=False).to_physical()
        cell = (pl.col("row").cast(pl.Int64) * len(self.terms) + code).drop_nulls()

        def fill(found: pl.DataFrame) -> None:
            cells, values = np.unique(found.select(cell).to_series().to_numpy(), return_counts=True)
            row, term = np.divmod(cells, len(self.terms))
            if self.weights and len(cells):
                values = values * np.take(self.weights, term)
                values /= np.sqrt(np.bincount(row - row[0], values * values))[row - row[0]]
            vectors[term, row] = values

        using_terms(fill, texts, self.tokens, self.ngrams)
        return [pl.Series(vector) for vector in vectors]
