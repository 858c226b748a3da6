"""Hashing levels into buckets."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.plugin import Routine, Type, Width

type Words = NDArray[np.uint32]


class HashBucket(Routine, frozen=True):
    """The column that scikit-learn's FeatureHasher gives a text."""

    name = "hash_bucket"
    buckets: Width

    @property
    def types(self) -> Sequence[Type]:
        return [Type.INT]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        texts = columns[0].cast(pl.String)
        levels = texts.unique().drop_nulls()
        buckets = np.abs(murmur3(levels).view(np.int32).astype(np.int64)) % self.buckets
        return [pl.Series(buckets).gather(texts.cast(pl.Enum(levels)).to_physical())]


def murmur3(texts: pl.Series) -> Words:
    """The 32-bit MurmurHash3 of each text's UTF-8, with seed 0.

    scikit-learn has one, but it takes a second to import and hashes one text at a time.
    """
    sizes = texts.str.len_bytes().to_numpy()
    starts = sizes.cumsum(dtype=np.intp) - sizes
    content = texts.str.join("").item().encode() + bytes(4)
    word_at: Words = np.ndarray(len(content) - 3, "<u4", content, strides=(1,))
    state = np.zeros(len(texts), np.uint32)
    active, done = np.arange(len(texts)), 0
    while len(active := active[sizes[active] >= done + 4]):
        mixed = state[active] ^ _scrambled(word_at[starts[active] + done])
        state[active] = _rotated(mixed, 13) * 5 + 0xE6546B64
        done += 4
    spare = sizes & 3
    state ^= _scrambled(word_at[starts + sizes - spare] & ((1 << 8 * spare) - 1)) ^ sizes
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * np.uint32(factor)
    return state


def _scrambled(words: Words) -> Words:
    return _rotated(words * 0xCC9E2D51, 15) * 0x1B873593


def _rotated(words: Words, bits: int) -> Words:
    return words << np.uint32(bits) | words >> np.uint32(32 - bits)
