"""The `sklearn` statement."""

lazy from sklearn.utils import get_tags

from featdsl.engine.rows import EVERY_ROW
from featdsl.errors import first_line
from featdsl.operators.scikit.building import built, needs_target, takes_texts
from featdsl.operators.scikit.fitted import REFUSALS, FittedStep, fit_step
from featdsl.plugin import (
    NUMBERS,
    TEXT,
    Add,
    Check,
    Columns,
    Count,
    Drop,
    Edits,
    FeatError,
    Gather,
    Invocation,
    Kind,
    Operator,
    Replace,
    Sample,
    Seed,
    Tally,
    TheTarget,
    Type,
    apply_routine,
    pack,
)


class Sklearn(Operator):
    """Apply one of scikit-learn's transformers, by its class name: `step=NMF(n_components=5)`.

    Its outputs have scikit-learn's names (`nmf0`, ...), after any `prefix=`, and replace the
    columns; one that has the name of an input takes its place. `seed` fills `random_state`. A
    parameter may be another estimator, as in `RFE(estimator=Ridge())`. A transformer that needs
    the target gets it, and is refitted in every fold. `*` stands for the numbers.

    Unless the transformer takes missing values, it learns from the rows that have none. A row
    that it cannot take gives missing, and is counted. The training rows must fit in memory;
    `sample=N` learns from only so many. The step is saved with skops, and cannot be inverted or
    exported. Birch and BisectingKMeans cannot be saved, and are refused, as are steps that would
    give a row its own target back, such as TargetEncoder.
    """

    name = "sklearn"
    takes, picks = NUMBERS | TEXT, frozenset([Kind.NUMERIC])
    examples = ("sklearn x, n step=RBFSampler(n_components=3)",)
    step: Invocation
    sample: Count | None = None
    seed: Seed = 0
    prefix: str = ""
    keep_source: bool = False

    async def fit(self, columns: Columns) -> Edits:
        transformer = built(self.step, self.seed)
        if not hasattr(transformer, "transform"):
            hint = "a step needs a `transform` method; predictors go in `model`"
            raise FeatError(f"`{self.step.name}` cannot transform new rows", hint, self.step.span)
        if get_tags(transformer).target_tags.one_d_labels:
            hint = "`ordinal` and `onehot` encode levels"
            raise FeatError(f"`{self.step.name}` is for labels, not for a table", hint)
        if takes_texts(transformer) and [x.type.fits(Type.TEXT) for x in columns] != [True]:
            raise FeatError(f"`{self.step.name}` takes one column of text", "name just one")
        target = [(await TheTarget()).y] if needs_target(transformer) else []
        rows, _ = await Tally(EVERY_ROW)
        if not rows:  # as in a rehearsal, which then allows for any columns that this may make
            raise FeatError("there is no training row to learn from", "check any `filter` above")
        given = [*columns, *target]
        values = await (Sample(given, self.sample, self.seed) if self.sample else Gather(*given))
        inputs = [x.name for x in columns]
        try:
            names, texts = fit_step(transformer, inputs, values)
        except REFUSALS as error:
            reason = first_line(error)
            hint = "check its parameters, and the columns that it is given"
            raise FeatError(f"`{self.step.name}` could not be fitted: {reason}", hint) from error
        try:
            routine = FittedStep(pack(transformer), texts)
        except FeatError as error:
            cause = f"`{self.step.name}` cannot be saved safely: {error.cause}"
            raise FeatError(cause, "choose another step, or other parameters") from error
        *results, refused = apply_routine(routine, columns)
        outputs = dict(zip([self.prefix + name for name in names], results, strict=True))
        if len(outputs) < len(names):
            raise FeatError("this would make two columns of one name", "`rename` an input first")
        replaced = [] if self.keep_source else columns
        return [
            Drop([x for x in replaced if x.name not in outputs], spare_roles=True),
            *[Replace(x, outputs.pop(x.name)) for x in replaced if x.name in outputs],
            *[Add(name, result) for name, result in outputs.items()],
            Check(refused, f"values that `{self.step.name}` cannot take, and so missing outputs"),
        ]
