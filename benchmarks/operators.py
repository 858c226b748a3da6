"""Each operator, fit plus transform, beside the peers that have it.

A peer's answer is compared with ours only where both define the same result.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from feature_engine import creation, discretisation, encoding, imputation, outliers, transformation
from feature_engine.datetime import DatetimeFeatures
from gators import clippers, discretizers, encoders, imputers, scalers
from gators import feature_generation as generation
from gators import feature_generation_dt as dates
from gators import feature_generation_str as strings
from sklearn import decomposition, impute, preprocessing
from sklearn.feature_extraction import FeatureHasher, text
from sklearn.model_selection import StratifiedKFold

from benchmarks.harness import Contest, workload
from benchmarks.peers import Bench
from benchmarks.tables import real, resampled

each_size = workload(0.01, 1)  # of a million rows

NUMBERS = ["dep_time", "sched_dep_time", "arr_time", "air_time", "distance"]
FEW_LEVELS, MANY_LEVELS = ["carrier", "origin"], ["carrier", "dest", "tailnum"]


def flights(scale: float, names: list[str], gaps: bool = False) -> pl.DataFrame:
    table = real("nycflights13", "flights").with_columns(
        pl.col(NUMBERS).cast(pl.Float64),
        target=(pl.col("arr_delay") > 15).cast(pl.Int64),
        time_hour=pl.col("time_hour").str.to_datetime("%Y-%m-%dT%H:%M:%SZ"),
    )
    table = table.select(names)
    return resampled(table if gaps else table.drop_nulls(), 1e6 * scale)


@each_size
def imputing(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, NUMBERS, gaps=True))
    for method in "mean", "median":
        yield bench.contest(
            f"impute * with {method}",
            like="polars_ds gators feature_engine scikit_learn",
            polars_ds=lambda steps, method=method: steps.impute(NUMBERS, method),
            gators=imputers.NumericImputer(strategy=method),
            feature_engine=imputation.MeanMedianImputer(method),
            scikit_learn=impute.SimpleImputer(strategy=method),
        )
    yield Bench(flights(scale, ["tailnum"], gaps=True)).contest(
        "impute * with mode", gators=imputers.StringImputer(strategy="most_frequent")
    )
    yield Bench(flights(scale, [*NUMBERS, "dest"], gaps=True)).contest(
        "impute * with mean by=dest",
        gators=imputers.GroupByImputer(group_by_column="dest", strategy="mean"),
    )
    yield Bench(flights(max(scale / 20, 0.002), NUMBERS, gaps=True)).contest(
        "impute * with knn", gators=imputers.KNNImputer(), scikit_learn=impute.KNNImputer()
    )


@each_size
def scaling(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, NUMBERS))
    methods = {
        "standard": ("standard", preprocessing.StandardScaler(), scalers.StandardScaler()),
        "minmax": ("min_max", preprocessing.MinMaxScaler(), scalers.MinmaxScaler()),
        "maxabs": ("abs_max", preprocessing.MaxAbsScaler(), None),
    }
    for method, (theirs, scikit_learn, gators) in methods.items():
        yield bench.contest(
            f"scale * {method}",
            like="scikit_learn",
            polars_ds=lambda steps, theirs=theirs: steps.scale(NUMBERS, theirs),
            scikit_learn=scikit_learn,
            **({"gators": gators} if gators else {}),
        )
    yield bench.contest(
        "scale * robust",
        like="scikit_learn",
        polars_ds=lambda steps: steps.robust_scale(NUMBERS, 0.25, 0.75),
        gators=scalers.RobustScaler(),
        scikit_learn=preprocessing.RobustScaler(),
    )


@each_size
def transforming(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, NUMBERS))
    yield bench.contest(
        "transform * with log",
        like="feature_engine scikit_learn",
        feature_engine=transformation.LogTransformer(),
        scikit_learn=preprocessing.FunctionTransformer(np.log),
    )
    yield bench.contest("transform * with log1p", like="gators", gators=scalers.Log1pScaler())
    yield bench.contest(
        "transform * with sqrt",
        like="gators feature_engine",
        gators=scalers.PowerScaler(power=0.5),
        feature_engine=transformation.PowerTransformer(),
    )
    yield from curves(bench)


def curves(bench: Bench) -> Iterator[Contest]:
    # gators is left out of these two, since it must be told the power.
    yield bench.contest(
        "transform * with boxcox",
        like="scikit_learn",
        feature_engine=transformation.BoxCoxTransformer(),
        scikit_learn=preprocessing.PowerTransformer("box-cox"),
    )
    yield bench.contest(
        "transform * with yeojohnson",
        like="scikit_learn",
        feature_engine=transformation.YeoJohnsonTransformer(),
        scikit_learn=preprocessing.PowerTransformer(),
    )
    yield bench.contest(
        "transform * with quantile", scikit_learn=preprocessing.QuantileTransformer()
    )
    yield bench.contest(
        "expand * with spline", like="scikit_learn", scikit_learn=preprocessing.SplineTransformer()
    )
    yield bench.contest(
        "expand * with cyclic period=2400",
        like="feature_engine",
        gators=generation.FourierFeatures(subset=NUMBERS, periods=[2400.0], drop_columns=True),
        feature_engine=creation.CyclicalFeatures(
            max_values=dict.fromkeys(NUMBERS, 2400), drop_original=True
        ),
    )


@each_size
def binning_and_clipping(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, NUMBERS))
    bins = partial(preprocessing.KBinsDiscretizer, encode="ordinal", quantile_method="linear")
    yield bench.contest(
        "bin * with quantile",
        gators=discretizers.QuantileDiscretizer(as_numerics=True),
        feature_engine=discretisation.EqualFrequencyDiscretiser(q=5),
        scikit_learn=bins(strategy="quantile"),
    )
    yield bench.contest(
        "bin * with uniform",
        like="scikit_learn",
        gators=discretizers.EqualLengthDiscretizer(as_numerics=True),
        feature_engine=discretisation.EqualWidthDiscretiser(bins=5),
        scikit_learn=bins(strategy="uniform", subsample=None),
    )
    edges = [100.5, 500.5, 1000.5, 2000.5]
    yield bench.contest(
        f"bin * edges={edges}",
        like="feature_engine",
        gators=discretizers.CustomDiscretizer(bins=dict.fromkeys(NUMBERS, edges), as_numerics=True),
        feature_engine=discretisation.ArbitraryDiscretiser(
            dict.fromkeys(NUMBERS, [-np.inf, *edges, np.inf])  # noqa: RUF024
        ),
    )
    yield Bench(flights(scale, [*NUMBERS, "target"])).contest(
        "bin * with tree", gators=discretizers.TreeBasedDiscretizer(as_numerics=True)
    )
    yield bench.contest(
        "clip * with quantile",
        like="feature_engine",
        polars_ds=lambda steps: steps.winsorize(NUMBERS, 0.01, 0.99, "linear"),
        gators=clippers.QuantileClipper(),
        feature_engine=outliers.Winsorizer("quantiles", tail="both", fold=0.01),
    )
    yield bench.contest(
        "clip * with iqr",
        like="feature_engine",
        gators=clippers.IQRClipper(),
        feature_engine=outliers.Winsorizer("iqr", tail="both", fold=1.5),
    )
    yield bench.contest(
        "clip * with value high=900",
        like="gators",
        gators=clippers.CustomClipper(upper_bounds=dict.fromkeys(NUMBERS, 900.0)),
    )


@each_size
def expanding(scale: float) -> Iterator[Contest]:
    bench, one = Bench(flights(scale, NUMBERS)), Bench(flights(scale, NUMBERS[:1]))
    yield one.contest(
        "expand * with poly degree=3 keep_source",
        like="gators scikit_learn",
        gators=generation.PolynomialFeatures(degree=3),
        scikit_learn=preprocessing.PolynomialFeatures(3, include_bias=False),
    )
    yield bench.contest(
        "interact *",
        like="gators scikit_learn",
        polars_ds=lambda steps: steps.polynomial_features(NUMBERS, 2),
        gators=generation.PolynomialFeatures(interaction_only=True),
        scikit_learn=preprocessing.PolynomialFeatures(interaction_only=True, include_bias=False),
    )
    yield Bench(flights(scale, MANY_LEVELS)).contest(
        "interact :text", gators=strings.InteractionFeatures()
    )
    yield bench.contest(
        "reduce * with pca k=3", like="scikit_learn", scikit_learn=decomposition.PCA(3)
    )
    yield bench.contest(
        "reduce * with svd k=3", like="scikit_learn", scikit_learn=decomposition.TruncatedSVD(3)
    )
    yield bench.contest(
        "sklearn * step=Normalizer", like="scikit_learn", scikit_learn=preprocessing.Normalizer()
    )


@each_size
def levels(scale: float) -> Iterator[Contest]:
    yield Bench(flights(scale, FEW_LEVELS)).contest(
        "onehot *",
        like="scikit_learn",
        polars_ds=lambda steps: steps.one_hot_encode(FEW_LEVELS),
        gators=encoders.OneHotEncoder(),
        scikit_learn=preprocessing.OneHotEncoder(sparse_output=False, dtype=np.uint8),
    )
    bench = Bench(flights(scale, MANY_LEVELS))
    yield bench.contest(
        "ordinal * levels=sorted",
        like="scikit_learn",
        polars_ds=lambda steps: steps.ordinal_encode(MANY_LEVELS),
        gators=encoders.OrdinalEncoder(),
        scikit_learn=preprocessing.OrdinalEncoder(),
    )
    yield bench.contest(
        "encode * with count",
        like="gators feature_engine",
        gators=encoders.CountEncoder(),
        feature_engine=encoding.CountFrequencyEncoder(),
    )
    yield bench.contest(
        "pool *",
        like="feature_engine",
        gators=encoders.RareCategoryEncoder(min_count=0.01),
        feature_engine=encoding.RareLabelEncoder(0.01, n_categories=1, replace_with="other"),
    )
    # gators hashes to one column of bucket numbers, by a hash that changes with Polars' version.
    hasher = FeatureHasher(32, input_type="string", alternate_sign=False, dtype=np.float32)
    tails = flights(scale, ["tailnum"])
    listed = tails.rows()
    yield Bench(tails).contest(
        "encode * with hash",
        "scikit_learn",
        scikit_learn=lambda: hasher.transform(listed).toarray(),
    )


@each_size
def by_target(scale: float) -> Iterator[Contest]:
    """Of the peers, only scikit-learn cross-fits. The others do less, and leak."""
    bench = Bench(flights(scale, [*MANY_LEVELS, "target"]))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    yield bench.contest(
        "encode * with target",
        like="scikit_learn",
        polars_ds=lambda steps: steps.target_encode(MANY_LEVELS),
        gators=encoders.TargetEncoder(),
        feature_engine=encoding.MeanEncoder(),
        scikit_learn=preprocessing.TargetEncoder(cv=folds),
    )
    yield bench.contest(
        "encode * with woe",
        polars_ds=lambda steps: steps.woe_encode(MANY_LEVELS),
        gators=encoders.WOEEncoder(),
    )


@each_size
def groups_dates_and_text(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, [*NUMBERS, "dest"]))
    for stats in ["mean"], ["median", "max"]:
        yield bench.contest(
            f"aggregate * by=dest stats=[{', '.join(stats)}]",
            gators=generation.GroupStatisticsFeatures(subset=NUMBERS, by=["dest"], func=stats),
        )
    yield Bench(flights(scale, ["time_hour"])).contest(
        "datepart * parts=[year, month, day, hour]",
        like="gators feature_engine",
        gators=dates.OrdinalFeatures(
            components=["year", "month", "day_of_month", "hour"], drop_columns=True
        ),
        feature_engine=DatetimeFeatures(
            features_to_extract=["year", "month", "day_of_month", "hour"]
        ),
    )
    yield from vectorizing(resampled(titles(), 1e6 * scale))


def titles() -> pl.DataFrame:
    # gators fails on punctuation, which gives two of its columns one name.
    plain = pl.col("title").str.replace_all(r"[^A-Za-z0-9]+", " ").drop_nulls()
    return real("modeldata", "tate_text").select(plain)


def vectorizing(texts: pl.DataFrame) -> Iterator[Contest]:
    bench, listed = Bench(texts), texts.to_series().to_list()
    yield bench.contest(
        "vectorize * with tfidf k=50",
        gators=strings.TfidfFeatures(max_features=50),
        scikit_learn=lambda: text.TfidfVectorizer(max_features=50).fit_transform(listed).toarray(),
    )
    counter = text.CountVectorizer(max_features=50, analyzer="char", ngram_range=(2, 2))
    yield bench.contest(
        "vectorize * with count k=50 tokens=char ngrams=[2, 2]",
        scikit_learn=lambda: counter.fit_transform(listed).toarray(),
    )


@each_size
def rows_and_formulas(scale: float) -> Iterator[Contest]:
    bench = Bench(flights(scale, NUMBERS, gaps=True))
    yield bench.contest(
        "dropna *", like="feature_engine", feature_engine=imputation.DropMissingData()
    )
    yield bench.contest(
        "filter distance > 500",
        like="polars_ds",
        polars_ds=lambda steps: steps.filter(pl.col("distance") > 500),
    )
    yield bench.contest(
        "derive speed = distance / air_time",
        like="polars_ds",
        polars_ds=lambda steps: steps.with_columns(
            (pl.col("distance") / pl.col("air_time")).alias("speed")
        ),
        gators=generation.RatioFeatures(
            numerator_columns=["distance"], denominator_columns=["air_time"]
        ),
    )
