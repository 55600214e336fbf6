"""The ease-of-change analysis of Cadamuro et al. 2016: apply each method's fix, and retrain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np

from modelblame.arrays import Ints
from modelblame.complaints import Bugs
from modelblame.contract.options import ComparisonOptions, FixOptions, Method, choose_method
from modelblame.contract.progress import silent
from modelblame.contract.results import BugKind, CurvePoint
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.ranking.query import Query
from modelblame.retraining.candidates import by_method
from modelblame.retraining.outcomes import on_holdout
from modelblame.retraining.retrainer import Retrainer
from modelblame.retraining.trials import Trials

# Every refit predicts this many other holdout rows, to show what the fix did to them.
_MOST_BYSTANDERS = 10_000


@dataclass(frozen=True)
class Observation:
    method: Method
    bug_kind: BugKind
    budget: int
    loss_drop: float
    fixed: bool
    holdout_loss_change: float
    holdout_newly_wrong_share: float


class Experiment:
    def __init__(
        self, index: Index, retrainer: Retrainer, holdout: Dataset, options: ComparisonOptions
    ) -> None:
        self.retrainer, self.holdout, self.index = retrainer, holdout, index
        supported = self.index.influence.methods
        self.methods = [
            choose_method(m, supported) for m in dict.fromkeys(options.methods or supported)
        ]
        self.budgets = sorted(set(options.budgets))
        random = np.random.default_rng(options.seed)
        self.bugs = {
            kind: random.permutation(rows)[: options.trials]
            for kind, rows in self._errors().items()
        }
        self._others = np.sort(holdout.first_of(random.permutation(len(holdout)), _MOST_BYSTANDERS))
        self._bystanders = holdout.subset(self._others)
        self._before = on_holdout(retrainer.unchanged, self._bystanders)

    def __len__(self) -> int:
        return sum(map(len, self.bugs.values())) * len(self.methods) * len(self.budgets)

    def _errors(self) -> dict[BugKind, Ints]:
        """Rows that the model gets wrong, and its unchanged refit too if that differs."""
        task, targets = self.index.model.task, self.holdout.targets
        wrong = np.ones(len(targets), dtype=bool)
        for model in filter(None, (self.index.model, self.retrainer.baseline.stand_in)):
            wrong &= on_holdout(model, self.holdout).unmet
        if not wrong.any():
            raise InputError("The model gets the whole holdout right, so there is no bug to try.")
        if (queries := self.holdout.queries) is not None:  # A query is drawn by its first row.
            firsts = np.unique(queries, return_index=True)[1]
            return {"all": firsts[wrong[firsts]]}
        if task.n_classes != 2:
            return {"all": np.flatnonzero(wrong)}
        positive = targets == task.positive
        return {
            "false_negative": np.flatnonzero(wrong & positive),
            "false_positive": np.flatnonzero(wrong & ~positive),
        }

    def __iter__(self) -> Iterator[Observation]:
        """The kinds take turns, so that a run cut short is still balanced."""
        for trial in range(max(map(len, self.bugs.values()))):
            for kind, rows in self.bugs.items():
                if trial < len(rows):
                    yield from self._observe(kind, rows[trial])

    def _observe(self, kind: BugKind, row: int) -> Iterator[Observation]:
        bug = self.holdout.whole_queries(np.array([row]))
        query = Query.of(self.index, Bugs(self.holdout.subset(bug)), FixOptions())
        trials, rest = Trials(query, self.retrainer, 1, silent), ~np.isin(self._others, bug)
        for method, budget in product(self.methods, self.budgets):
            trial = trials.run(by_method(query, self.index, method, budget)[0], "")
            old, new = self._before, on_holdout(trial.model, self._bystanders)
            loss_change, newly_wrong = (
                float(change[rest].sum() / max(rest.sum(), 1))
                for change in (new.losses - old.losses, new.unmet & ~old.unmet)
            )
            drop = trials.before.loss - trial.loss
            yield Observation(method, kind, budget, drop, trial.met, loss_change, newly_wrong)


def curves_of(observations: Iterable[Observation]) -> list[CurvePoint]:
    """Means and standard errors, by method, kind of bug and budget."""
    groups = defaultdict(list)
    for seen in observations:
        groups[seen.method, seen.bug_kind, seen.budget].append(seen)
    return [
        CurvePoint(
            *key,
            trials=len(group),
            mean_loss_drop=fmean(seen.loss_drop for seen in group),
            standard_error=_standard_error([seen.loss_drop for seen in group]),
            fixed_share=fmean(seen.fixed for seen in group),
            holdout_loss_change=fmean(seen.holdout_loss_change for seen in group),
            holdout_newly_wrong_share=fmean(seen.holdout_newly_wrong_share for seen in group),
        )
        for key, group in groups.items()
    ]


def _standard_error(drops: list[float]) -> float | None:
    return float(np.std(drops, ddof=1) / len(drops) ** 0.5) if len(drops) > 1 else None
