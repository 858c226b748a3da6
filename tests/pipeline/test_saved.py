"""A saved pipeline is data: whatever is in the file ends in a result or a `FeatError`."""

import base64
import contextlib
import json
import pickle
from functools import cache

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import featdsl
from featdsl import FeatError, builtin
from featdsl.api import installed
from featdsl.pipeline.loading import decode
from featdsl.pipeline.saving import encode
from featdsl.plugin import Model, hookimpl
from featdsl.plugin.registry import Registry
from tests.helpers import command
from tests.pipeline.sample import NEW, SCRIPT, TRAINING

ODD_VALUES = [None, True, -1, 0, 2**70, 0.5, 1e308, "", "x", "Date", [], [[]], ["+"], {}]


@cache
def sound():
    return encode(featdsl.run(SCRIPT, TRAINING).pipeline.fitted)


def load(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return featdsl.Pipeline(decode(content, "p.json", installed()))


def use_in_every_way(content):
    try:
        pipeline = load(content)
    except FeatError:
        return
    uses = [
        lambda: pipeline.transform(NEW),
        lambda: pipeline.transform_row(NEW.row(0, named=True)),
        lambda: pipeline.inverse_transform(pl.DataFrame({"x": [0.5], "size": [2]})),
        lambda: pipeline.predict(NEW),
        lambda: pipeline.drift(NEW),
        lambda: featdsl.to_sql(pipeline),
        lambda: featdsl.to_python(pipeline),
        pipeline.explain,
    ]
    for use in uses:
        with contextlib.suppress(FeatError):
            use()


def places(value):
    """Each container within a document, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def damaged(random):
    document = json.loads(sound())
    every = places(document)
    (holder, key), (other, its_key) = random.choice(every), random.choice(every)
    match random.randrange(3):
        case 0:
            del holder[key]
        case 1:
            holder[key] = random.choice(ODD_VALUES)
        case 2:
            holder[key] = json.loads(json.dumps(other[its_key]))
    return document


@settings(max_examples=250)
@given(st.randoms(use_true_random=True))
def test_any_damage_to_the_structure(random):
    use_in_every_way(damaged(random))


@settings(max_examples=80)
@given(st.randoms(use_true_random=True), st.binary(max_size=3))
def test_any_damage_to_the_bytes(random, inserted):
    at = random.randrange(len(sound()))
    use_in_every_way(sound()[:at] + inserted + sound()[at + random.randrange(3) :])


@given(st.floats(0, 0.999))
def test_a_truncated_file_is_refused(share):
    with pytest.raises(FeatError, match=r"p\.json is not a usable pipeline"):
        load(sound()[: int(share * len(sound()))])


@pytest.mark.parametrize("content", [b"[]", b"{}", b"\xff\xfe", b"[" * 100_000, b"a,b\n1,2\n"])
def test_a_file_of_another_kind_is_refused(tmp_path, content):
    (tmp_path / "p.json").write_bytes(content)
    done = command("explain", tmp_path / "p.json")
    assert (done.code, "not a usable pipeline" in done.err) == (1, True)


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(FeatError, match=r"(?s)has format 2.*upgrade featdsl"):
        load({"featdsl_format": 2, "something": "new"})


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_the_model_is_never_unpickled_and_the_file_cannot_widen_the_trust(tmp_path):
    from skops.io import dumps

    document, sign = json.loads(sound()), tmp_path / "ran"
    for content, refusal in (pickle.dumps(Touch(sign)), "damaged"), (dumps(print), "trust"):
        document["model"]["estimator"] = base64.b64encode(content).decode()
        with pytest.raises(FeatError, match=refusal):
            load(document).predict(NEW)
    assert not sign.exists()
    document["model"]["trusted_types"] = ["builtins.print"]
    with pytest.raises(FeatError, match="unknown field"):
        load(document)


class Bayes(Model):
    name = "bayes"
    classifier = "sklearn.naive_bayes.GaussianNB"


class Plugin:
    @hookimpl
    def featdsl_models(self):
        return [Bayes]


def registry_with(load_plugin):
    registry = Registry()
    registry.add("featdsl", featdsl.__version__, lambda: builtin)
    registry.add("featdsl-bayes", "2.5", load_plugin)
    return registry


def test_an_absent_or_broken_plugin_is_named(tmp_path):
    path, registry = tmp_path / "p.json", registry_with(Plugin)
    featdsl.run("target y; keep n; model bayes", TRAINING, registry=registry).pipeline.save(path)
    predicted = featdsl.load(path, registry=registry).predict(NEW)
    assert predicted["prediction"].to_list() == ["no", "yes", "no"]
    with pytest.raises(FeatError, match=r"(?s)`featdsl-bayes`, which is not installed.*2\.5"):
        featdsl.load(path)
    with pytest.raises(FeatError, match=r"(?s)`featdsl-bayes`.*ZeroDivisionError"):
        featdsl.load(path, registry=registry_with(lambda: 1 / 0))


def test_a_plugin_that_fits_to_formulas_is_not_needed_afterwards(tmp_path):
    fitted = featdsl.run("distance a, b to=[0, 0]", pl.DataFrame({"a": [0.0], "b": [1.0]}))
    fitted.pipeline.save(tmp_path / "p.json")
    without_geo = featdsl.load(tmp_path / "p.json", registry=registry_with(Plugin))
    output = without_geo.transform(pl.DataFrame({"a": [0.0], "b": [1.0]}))
    assert output["distance_km"].item() == pytest.approx(111.195, abs=1e-3)
