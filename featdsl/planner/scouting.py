"""Looking ahead, so that one pass over the data serves every statement that is ready for it.

A scout runs the rest of the script on the answers known so far, and on guesses beyond them.
Statistics are keyed by content, so what it gathers can only save work, never change a result.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from featdsl.engine.statistics import UNKNOWN, Gather
from featdsl.engine.table import Query
from featdsl.errors import FeatError
from featdsl.planner.binding import Step
from featdsl.planner.declarations import Split
from featdsl.planner.rehearsal import Guesser, NeedsData
from featdsl.planner.scope import PROVISIONAL
from featdsl.planner.walking import Walker
from featdsl.plugin.studies import Examine

_PATIENCE = 8  # how many learning steps in a row may be unready before it turns back


def key_of(query: Query) -> Hashable:
    return query[0].key, query[1].key


class Scout(Guesser):
    def __init__(self, fitter: Walker, answers: Mapping[Hashable, Any]) -> None:
        super().__init__(fitter.script, fitter.scope.fork(), fitter.task)
        self.answers = answers
        self.ready: list[tuple[Step, Query]] = []

    def explore(self, steps: Sequence[Step]) -> list[tuple[Step, Query]]:
        fruitless = 0
        with suppress(NeedsData, FeatError):
            for step in steps:
                found = len(self.ready)
                if not step.operator.only_reports:
                    self.perform(step)
                fruitless = 0 if len(self.ready) > found else fruitless + self.guessed
                moved_rows = step.operator is Split or self.record.conditions
                if fruitless > _PATIENCE or (self.guessed and moved_rows):
                    break
        return self.ready

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        replies = [self.answers.get(key_of(query), UNKNOWN) for query in queries]
        unknown = [query for query, reply in zip(queries, replies, strict=True) if reply is UNKNOWN]
        for statistic, rows in () if self.guessed else unknown:
            sound = all(PROVISIONAL not in each.origins for each in (rows, *statistic.formulas))
            if sound and not isinstance(statistic, Gather):  # which would hold memory meanwhile
                self.ready.append((self.record.step, (statistic, rows)))
        self.guessed |= bool(unknown)
        return replies

    def study(self, request: Examine) -> NoReturn:
        raise NeedsData
