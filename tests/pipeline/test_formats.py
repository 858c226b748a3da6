"""A file saved in each version of the format still loads, and still means the same.

For a new version, add its sample: `python -m tests.pipeline.sample`. Never remake an old one.
"""

import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import featdsl
from featdsl.pipeline.format import VERSION
from featdsl.pipeline.saving import encode
from tests.pipeline.sample import NEW, SCRIPT, TRAINING, saved_sample

BY_HAND = pl.DataFrame(
    {
        "key": ["a", "b"],
        "x": [4.5 / 9, 1.0],
        "n": [0, 1],
        "size": [1, 4],
        "color_red": [1, 0],
        "late": [False, True],
        "since": [-1, 365],
        "early": [True, False],
    }
)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_saved_sample_means_what_it_did(version):
    saved, fresh = featdsl.load(saved_sample(version)), featdsl.run(SCRIPT, TRAINING).pipeline
    assert_frame_equal(saved.transform(NEW)[BY_HAND.columns], BY_HAND, check_dtypes=False)
    assert_frame_equal(saved.transform(NEW), fresh.transform(NEW))
    assert_frame_equal(saved.predict(NEW), fresh.predict(NEW), abs_tol=1e-6)
    assert_frame_equal(saved.drift(NEW), fresh.drift(NEW))
    assert saved.inverse_transform(BY_HAND[["x", "size"]]).rows() == [(4.5, "S"), (9.0, "L")]


def test_the_format_has_not_changed_without_a_new_version():
    path = saved_sample(VERSION)
    old, new = json.loads(path.read_bytes()), json.loads(encode(featdsl.load(path).fitted))
    assert new == old | {"featdsl_version": featdsl.__version__}
