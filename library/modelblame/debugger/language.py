"""`Debugger` for a language model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn, cast

import numpy as np
import pandas as pd

from modelblame.adapters.language import is_language_model, open_language_model
from modelblame.contract.actions import WEIGHT_COLUMN
from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.language import not_for_language
from modelblame.contract.options import (
    Deployment,
    FixOptions,
    Method,
    parse,
)
from modelblame.contract.progress import Progress
from modelblame.contract.results import (
    FixResult,
    RefitOutcome,
    TableCheck,
)
from modelblame.data.cells.values import cells_of, plain
from modelblame.data.decisions.edits import Edits
from modelblame.data.ledger import (
    Ledger,
    Removals,
    Repairs,
    Reviews,
)
from modelblame.data.tables.completions import COMPLETION, TextBug
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.given_texts import GivenTable, as_text_bugs
from modelblame.debugger.base import DECISIONS, Debugger, check_retrain
from modelblame.errors import InputError
from modelblame.index.language import build_language_index, check_deployment
from modelblame.jobs import language
from modelblame.reporting.progress_bar import reporting_to
from modelblame.retraining.language import NO_RETRAIN, FineTuner
from modelblame.retraining.own_training import Retrain


class LanguageDebugger(Debugger):
    """What `Debugger` gives for a language model, whose labels are completions."""

    @staticmethod
    def _is_for(model: Any, y: Any) -> bool:
        return is_language_model(model)

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        ids: Any = None,
        sample_weight: Any = None,
        holdout: tuple[Any, Any] | None = None,
        feature_columns: Sequence[str] | None = None,
        base_model: Any = None,
        retrain: Retrain | None = None,
        device: str | None = None,
        progress: bool | Progress | None = None,
        **others: Any,
    ) -> None:
        check_retrain(retrain)
        check_deployment(parse(Deployment, others))
        self._given, self._progress = GivenTable.of(X, y), progress
        self._X, self._retrain = X, retrain
        signature, training = self._given.bind(feature_columns, ids, sample_weight)
        name = self._given.label_column
        self._columns = Columns(
            training, signature, label_column=COMPLETION if name in training.table else name
        )
        self._ledger, self._holdout = Ledger(self._columns), cast(Dataset | None, None)
        if holdout is not None:
            self.set_holdout(*holdout if isinstance(holdout, tuple) else (holdout, None))
        self._open = partial(open_language_model, base_model=base_model, device=device)
        with reporting_to(progress) as report:
            self._tokens = build_language_index(self._open(model), signature, training, report)
        self._tuner = retrain and FineTuner(
            lambda edits: self._open(self._trained(edits)), training
        )

    @property
    def methods(self) -> list[Method]:
        return ["tokens"]

    @property
    def table_check(self) -> TableCheck:
        return "unverifiable"

    def set_holdout(self, X: Any, y: Any = None) -> None:
        signature = self._columns.signature
        names = [feature.name for feature in signature.features]
        own, rows = GivenTable.of(X, y, "holdout").bind(names, field="holdout")
        if own.is_chat != signature.is_chat:
            raise InputError("Give the holdout in the form of the training table.", "holdout")
        seen, held = self._columns.dataset.example_keys(rows)
        if np.isin(held, seen).mean() > 0.5:
            raise InputError("The holdout is mostly training rows. Give unseen ones.", "holdout")
        self._holdout = rows.subset(np.flatnonzero(~np.isin(held, seen)))

    def fix(self, X: Any = None, y: Any = None, **options: Any) -> FixResult:
        model, bugs, options = self._asked(X, y, **options)
        chosen = parse(FixOptions, options)
        with reporting_to(chosen.verify != "none" and self._progress) as report:
            return language.fix(model, bugs, chosen, progress=report)

    def diagnose(self, X: Any = None, y: Any = None, **options: Any) -> DiagnosisResult:
        model, bugs, options = self._asked(X, y, **options)
        with reporting_to(self._progress) as report:
            return language.diagnose(model, bugs, parse(DiagnosisOptions, options), progress=report)

    def corrected(self, **decisions: Any) -> pd.DataFrame:
        edits, training = self._language(**decisions).edits, self._columns.dataset
        table = self._edited(edits)
        if edits.reweights:
            table[WEIGHT_COLUMN] = edits.apply(training).weights
        return table if training.ids is None else table.set_axis(edits.apply(training).ids_of())

    def refit(self, *, learn_from_reviews: bool = False, **decisions: Any) -> Any:
        if learn_from_reviews:
            self.learn()
        return self._trained(self._language(**decisions).edits)

    def judge(
        self, refitted: Any, X: Any = None, y: Any = None, *, outputs: Any = None, spans: Any = None
    ) -> RefitOutcome:
        has_bugs = any(own is not None for own in (X, y, outputs, spans))
        bugs = as_text_bugs(self._columns.signature, X, y, outputs, spans, None) if has_bugs else []
        is_open = isinstance(refitted, LanguageDebugger)
        later = refitted._tokens.model if is_open else self._open(refitted)
        return language.judge(self._language(), later, bugs)

    def learn(self, **decisions: Any) -> NoReturn:
        raise not_for_language("Learning from reviews")

    def compare(self, **options: Any) -> NoReturn:
        raise not_for_language("A comparison of methods")

    def evaluate(self, **options: Any) -> NoReturn:
        raise not_for_language("An evaluation")

    def _as_earlier(self) -> NoReturn:
        raise not_for_language("since", "since")

    def _language(
        self, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> language.RegisteredLanguageModel:
        decisions = self._ledger.with_entry(reviews, removals, repairs).decisions
        return language.RegisteredLanguageModel(
            self._tokens, decisions, self._columns, self._tuner, self._holdout
        )

    def _asked(
        self, X: Any, y: Any, outputs: Any = None, spans: Any = None, ids: Any = None, **rest: Any
    ) -> tuple[language.RegisteredLanguageModel, list[TextBug], dict[str, Any]]:
        """A job's model, its bugs, and the options that are left."""
        for name in ("since", "traffic", "complaint"):
            if rest.pop(name, None) is not None:
                raise not_for_language(name, name)
        model = self._language(**{name: rest.pop(name) for name in DECISIONS if name in rest})
        return model, as_text_bugs(self._columns.signature, X, y, outputs, spans, ids), rest

    def _edited(self, edits: Edits) -> pd.DataFrame:
        """Indexed by the rows' positions."""
        targets = edits.labels.applied_to(self._columns.dataset.targets)
        return edits.rewrite(self._given.with_labels(targets)).iloc[edits.kept(len(targets))].copy()

    def _trained(self, edits: Edits) -> Any:
        if self._retrain is None:
            raise InputError(NO_RETRAIN, "retrain")
        table, weights = self._edited(edits), edits.apply(self._columns.dataset).sample_weights()
        labels = plain(cells_of(table[self._given.label_column]))
        return self._retrain(self._given.like(self._X, table), labels, weights.copy())
