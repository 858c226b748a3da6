"""`datepart` and `vectorize`, beside their references."""

from datetime import date, datetime

import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import featdsl
from featdsl.engine import terms
from featdsl.operators.dates import PARTS
from tests.helpers import failure, real, train


@pytest.mark.parametrize("own", [None, "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Kathmandu"])
def test_date_parts_equal_pandas(own, zone):
    start = datetime(2020, 12, 25)
    times = pl.datetime_range(start, datetime(2022, 1, 9), "7h13m7s", time_zone=own, eager=True)
    output = train(f"datepart t parts=[{', '.join(PARTS)}]" + f' tz="{zone}"' * bool(zone), t=times)
    local = times.to_pandas()
    if zone:
        local = (local if own else local.dt.tz_localize("UTC")).dt.tz_convert(zone)
    special = {
        "week": local.dt.isocalendar().week,
        "weekday": local.dt.day_of_week + 1,
        "weekend": local.dt.day_of_week >= 5,
    }
    for part in PARTS:
        expected = special[part] if part in special else getattr(local.dt, part)
        assert_array_equal(output[f"t_{part}"], expected.astype(int), part)


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_the_last_instant_before_1970_is_in_1969(unit):
    times = pl.Series([-1, 0, None], dtype=pl.Datetime(unit))
    output = train("datepart t parts=[year, month, day, hour, minute, second]", t=times)
    assert output.rows() == [(1969, 12, 31, 23, 59, 59), (1970, 1, 1, 0, 0, 0), (None,) * 6]


def test_the_last_nanosecond_keeps_its_date_in_an_eastern_zone():
    times = pl.Series([2**63 - 1]).cast(pl.Datetime("ns", "Asia/Tokyo"))
    assert train("datepart t parts=[year, month, day]", t=times).row(0) == (2262, 4, 12)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_time_beyond_the_calendar_has_no_parts(zone):
    times = pl.Series([2**63 - 1, -(2**63) + 1]).cast(pl.Datetime("us", zone))
    assert train("datepart t parts=[year, hour]", t=times).rows() == [(None, None)] * 2


def test_a_zone_does_not_move_a_plain_date():
    output = train('datepart d tz="America/Los_Angeles"', d=[date(2024, 1, 1), None])
    assert output.columns == ["d_year", "d_month", "d_day", "d_weekday"]
    assert output.rows() == [(2024, 1, 1, 1), (None,) * 4]


def test_a_time_column_stays():
    assert train("time d; datepart d parts=month", d=[date(2024, 1, 1)]).columns == ["d", "d_month"]


@pytest.mark.parametrize(
    ("method", "vectorizer"), [("tfidf", TfidfVectorizer), ("count", CountVectorizer)]
)
@pytest.mark.parametrize(
    ("tokens", "ngrams"), [("word", (1, 1)), ("word", (1, 3)), ("char", (2, 3))]
)
def test_vectors_equal_scikit_learn(method, vectorizer, tokens, ngrams, monkeypatch):
    monkeypatch.setattr(terms, "_BYTES_AT_ONCE", 20_000)
    data = real("modeldata", "tate_text").select(x="medium").drop_nulls()
    old, new = data[:3000], data[3000:]
    run = featdsl.run(f"vectorize x with {method} k=60 tokens={tokens} ngrams={[*ngrams]}", old)
    counter = CountVectorizer(analyzer=tokens, ngram_range=ngrams)
    counts = counter.fit_transform(old["x"]).sum(axis=0).tolist()[0]
    ranked = sorted(zip([-count for count in counts], counter.get_feature_names_out(), strict=True))
    kept = sorted(term for _, term in ranked[:60])
    assert run.train.columns == [f"x_{method}_{term}" for term in kept]
    reference = vectorizer(analyzer=tokens, ngram_range=ngrams, vocabulary=kept)
    assert_allclose(run.train, reference.fit_transform(old["x"]).toarray())
    assert_allclose(run.pipeline.transform(new), reference.transform(new["x"]).toarray())


def test_words_of_any_script_stay_whole():
    output = train("vectorize x with count", x=["कीमत कीमत Цена", "Café cafe\u0301", "", None])
    assert output.to_dict(as_series=False) == {
        "x_count_café": [0, 2, 0, 0],
        "x_count_цена": [1, 0, 0, 0],
        "x_count_कीमत": [2, 0, 0, 0],
    }
    assert train("vectorize x tokens=char ngrams=[2, 2]", x=["東京都", "京"]).columns == [
        "x_tfidf_京都",
        "x_tfidf_東京",
    ]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("datepart d parts=[yeer]", "no part `yeer`"),
        ('datepart d tz="Mars/Base"', "no time zone"),
        ("datepart x", "needs dates"),
        ("vectorize x", "no term"),
        ("vectorize x ngrams=[2, 1]", "shortest run first"),
        ("vectorize x k=10001", "`k` cannot be"),
    ],
)
def test_mistakes(script, cause):
    assert cause in failure(script, pl.DataFrame({"d": [date(2024, 1, 1)], "x": ["a"]})).cause
