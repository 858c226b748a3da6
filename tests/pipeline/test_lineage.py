import polars as pl

import featdsl

DATA = pl.DataFrame(
    {"a": [1.0, 2], "b c": [3.0, 5], "kind": [*"uv"], "spare": [0, 1], "gross": [4, 9]}
)


def test_explain_traces_outputs_and_sorts_inputs_by_use():
    script = """
        target big = gross > 5
        derive ratio = a / `b c`; derive one = 1
        onehot kind drop_first; scale spare; drop a, spare
        model tree
    """
    pipeline = featdsl.run(script, DATA).pipeline
    assert pipeline.explain().partition("\nmodel\n")[2].splitlines() == [
        "  tree <- `b c`, ratio, one, kind_v",
        "lineage",
        "  `b c` <- `b c`",
        "  big <- gross",
        "  ratio <- a, `b c`",
        "  one <- no input",
        "  kind_v <- kind",
        "inputs",
        "  needed: `b c`, a, kind",
        "  only for the target: gross",
        "  no longer needed: spare",
    ]
    assert pipeline.transform(DATA.drop("spare", "gross")).width == 4


def test_what_was_only_learned_from_is_not_a_source():
    pipeline = featdsl.run("target gross task=regression; encode kind with target cv=2", DATA)
    assert pipeline.pipeline.lineage["kind"] == ["kind"]
