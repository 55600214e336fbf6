"""`Debugger` for a model with several outputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import pandas as pd

from modelblame.adapters.language import is_language_model
from modelblame.adapters.outputs import views_of
from modelblame.contract.options import (
    FixOptions,
    Method,
    parse,
)
from modelblame.contract.results import (
    FixResult,
    RefitOutcome,
    TableCheck,
)
from modelblame.contract.signature import Signature, only_for_one_output
from modelblame.data.ledger import (
    Ledger,
    Removals,
    Repairs,
    Reviews,
    with_entries,
)
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.outputs import (
    bind_by_output,
    has_several_columns,
    label_frame,
    label_mappings,
)
from modelblame.data.versions.handover import (
    Handover,
    hand_over_outputs,
    merged_arguments,
)
from modelblame.debugger.base import DECISIONS, Debugger, only_for_language
from modelblame.errors import InputError
from modelblame.index.registration import shared_methods, shared_table_check
from modelblame.jobs.outputs import Views, fix_outputs, joined, judge_outputs, refit_outputs
from modelblame.reporting.progress_bar import reporting_to
from modelblame.reporting.wording import count
from modelblame.retraining.own_training import OwnTraining, Retrain


class OutputsDebugger(Debugger):
    """What `Debugger` gives for a model with several outputs. It holds one for each of them."""

    @staticmethod
    def _is_for(model: Any, y: Any) -> bool:
        return has_several_columns(y) and not is_language_model(model)

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        *,
        holdout: tuple[Any, Any] | None = None,
        retrain: Retrain | None = None,
        **options: Any,
    ) -> None:
        labels = label_frame(y)
        held = None if holdout is None else label_frame(holdout[1], list(labels), "holdout")
        self._fitted, self._parts = model, dict[str, Debugger]()
        for name, view in views_of(model, list(labels)).items():
            own = None if holdout is None or held is None else (holdout[0], held[name])
            part = Debugger(view, X, labels[name], holdout=own, retrain=retrain, **options)
            self._parts[name] = part
        self._first, self._progress = part, options.get("progress")
        training, signature = part._index.training, part._index.signature
        each = [replace(own._index.signature, output=name) for name, own in self._parts.items()]
        self._signature = Signature(signature.features, None, outputs=each)
        self._own_training = retrain and OwnTraining(retrain, X, training, signature).with_labels

    def __repr__(self) -> str:
        decided = self.decisions
        reviews = sum(map(len, decided["reviews"].values())) + len(decided["removals"])
        rows, outputs = len(self._first._index.training), len(self._parts)
        return f"<Debugger: {count(rows, 'row')}, {outputs} outputs, {count(reviews, 'review')}>"

    @property
    def methods(self) -> list[Method]:
        return shared_methods(part._index for part in self._parts.values())

    @property
    def table_check(self) -> TableCheck:
        return shared_table_check(part._index for part in self._parts.values())

    @property
    def decisions(self) -> dict[str, Any]:
        return merged_arguments({name: part.decisions for name, part in self._parts.items()})

    def set_holdout(self, X: Any, y: Any) -> None:
        labels = label_frame(y, list(self._parts), "holdout")
        found = {part: part._screen(X, labels[name]) for name, part in self._parts.items()}
        for screened in found.values():
            screened.require_usable()
        for part, screened in found.items():
            part._screened = screened

    def record(self, **decisions: Any) -> None:
        for name, ledger in self._ledgers(**decisions).items():
            self._parts[name]._ledger = ledger

    def undo(self) -> None:
        for part in self._parts.values():
            part.undo()

    def fix(
        self, X: Any = None, y: Any = None, *, ids: Sequence[Any] | None = None, **options: Any
    ) -> FixResult:
        for name in ("since", "traffic", "complaint"):
            if options.pop(name, None) is not None:
                raise only_for_one_output(name, name)
        decisions = {name: options.pop(name) for name in DECISIONS if name in options}
        chosen, (bugs, warnings) = parse(FixOptions, options), self._bugs(X, y, ids)
        with reporting_to(chosen.verify != "none" and self._progress) as report:
            return fix_outputs(self._views(**decisions), bugs, chosen, warnings, report)

    def carry(self, earlier: Debugger, **decisions: Any) -> Handover:
        if not isinstance(earlier, OutputsDebugger):
            raise InputError("earlier must be the Debugger of a version with outputs.", "earlier")
        old = {name: (v.columns, v.decisions) for name, v in earlier._views(**decisions).items()}
        return hand_over_outputs(old, {name: part._columns for name, part in self._parts.items()})

    def corrected(self, **decisions: Any) -> pd.DataFrame:
        views, training = self._views(**decisions), self._first._index.training
        features = {own.name for own in self._signature.features if own.required}
        table = self._first._table_after(next(iter(views.values())).edits)
        for name, view in views.items():
            targets = view.edits.apply(view.index.training).targets
            column = f"label_{name}" if name in features and training.schema else name
            table[column] = view.columns.labels(targets).infer_objects().array
        return table

    def refit(self, *, learn_from_reviews: bool = False, **decisions: Any) -> Any:
        if learn_from_reviews:
            self.learn()
        return refit_outputs(self._views(**decisions))[0]

    def judge(
        self, refitted: Any, X: Any = None, y: Any = None, *, outputs: Any = None, spans: Any = None
    ) -> RefitOutcome:
        only_for_language(outputs, spans)
        bugs = {} if X is None and y is None else self._bugs(X, y, None)[0]
        return judge_outputs(self._views(), refitted, bugs)

    def diagnose(self, *arguments: Any, **options: Any) -> NoReturn:
        raise only_for_one_output("A diagnosis")

    def learn(self, **decisions: Any) -> NoReturn:
        raise only_for_one_output("Learning from reviews")

    def compare(self, **options: Any) -> NoReturn:
        raise only_for_one_output("A comparison")

    def evaluate(self, **options: Any) -> NoReturn:
        raise only_for_one_output("An evaluation")

    def _as_earlier(self) -> NoReturn:
        raise only_for_one_output("since", "since")

    def _hand_over(self, *arguments: Any, **decisions: Any) -> NoReturn:
        raise InputError("earlier has several outputs, and this model has one.", "earlier")

    def _ledgers(
        self, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> dict[str, Ledger]:
        if repairs:
            raise only_for_one_output("A repair", "repairs")
        ledgers = {name: part._ledger for name, part in self._parts.items()}
        return with_entries(ledgers, self._signature, reviews, removals)

    def _views(self, **decisions: Any) -> Views:
        views = {
            name: replace(self._parts[name]._model(), decisions=ledger.decisions)
            for name, ledger in self._ledgers(**decisions).items()
        }
        return joined(views, lambda: self._fitted, self._own_training)

    def _bugs(
        self, X: Any, y: Any, ids: Sequence[Any] | None
    ) -> tuple[dict[str, Dataset], list[str]]:
        if X is None or y is None:
            raise InputError("Give the bugs as X, with their labels as y.", "bugs")
        labels, training = label_mappings(y, list(self._parts)), self._first._index.training
        rows, named = self._first._bug_rows(X, labels, ids)
        return bind_by_output(self._signature, training.schema, rows, labels, named, training)
