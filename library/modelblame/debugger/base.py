"""`Debugger` and its documented methods, as they work for a model with one output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import update_wrapper
from typing import Any, Self

import pandas as pd
from scipy import sparse

from modelblame.adapters.inspection import declared_by, is_function
from modelblame.adapters.networks import opened
from modelblame.complaints import Bugs
from modelblame.contract.actions import WEIGHT_COLUMN
from modelblame.contract.checks import EvaluationOptions
from modelblame.contract.complaints import IN_PLACE_OF_BUGS, AboutTraffic
from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.options import (
    ComparisonOptions,
    Deployment,
    FixOptions,
    Label,
    Method,
    parse,
)
from modelblame.contract.progress import Progress
from modelblame.contract.results import (
    Change,
    ComparisonResult,
    FixResult,
    Learning,
    RefitOutcome,
    TableCheck,
)
from modelblame.data.cells.values import as_given, plain
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.files.table import Table
from modelblame.data.ledger import (
    Ledger,
    Removals,
    Repairs,
    Reviews,
    with_label_column,
)
from modelblame.data.tables.binding import bind_bugs, bind_holdout
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.frames import as_frame, as_labels, as_records
from modelblame.data.tables.traffic import Traffic, bind_traffic
from modelblame.data.versions.handover import (
    Handover,
    hand_over,
)
from modelblame.errors import InputError
from modelblame.evaluation.screening import Screened, screen
from modelblame.index.registration import bind, build_index
from modelblame.jobs import refit as refitting
from modelblame.jobs.diagnosis import diagnose
from modelblame.jobs.fix import fix
from modelblame.jobs.holdout import compare, evaluate
from modelblame.jobs.registered import RegisteredModel
from modelblame.jobs.traffic import about_mean, about_wrong_rows, with_traffic
from modelblame.model.function import as_function
from modelblame.model.native import NativeBooster
from modelblame.reporting.progress_bar import reporting_to
from modelblame.reporting.wording import count
from modelblame.retraining.gaps import GaplessFeatures
from modelblame.retraining.limits import limits_of
from modelblame.retraining.own_training import OwnTraining, Retrain
from modelblame.retraining.retrainer import Retrainer
from modelblame.since.question import Question, ask, new_bugs
from modelblame.since.versions import Version, Versions

DECISIONS = ("reviews", "removals", "repairs")


class Debugger:
    """Rank the training rows whose labels are responsible for a model's wrong predictions.

    Creating one checks the model against its training data and builds an index. Keep it, and call
    `fix` as often as you like.

    Args:
        model: A fitted estimator or pipeline, a boosting library's own booster, a PyTorch module
            that ends in a linear layer, or a `transformers` classifier's folder or pipeline. Or
            a function, which gets rows in the form of `X`. It gives a value for each or, with
            `classes`, their probabilities. Or a causal language model's folder or pipeline, or a
            PEFT adapter's folder.
        X: The rows that it was trained on, in the same order: a pandas, polars or Arrow table,
            an array, a sparse matrix or a list of texts. Other columns are kept and shown.
        y: Their labels. For a model with several outputs, a frame with a column for each. A bug's
            label and a review then map some of those columns to values. For a language model, the
            completions, which may be left in the column `completion` or `messages` of `X`.
        ids: An id for each row. Default: its position from 0.
        sample_weight: The weights that it was trained with.
        holdout: `(X, y)` that it was not trained on, to show what a fix does to other rows.
            A small sample of the training rows serves only for `since` to find new bugs in.
        group_column: For a ranker, the column of `X` that names each row's query. Bugs and the
            holdout have it too, and their labels are grades.
        feature_columns: Default: the names that it was fitted with, else every column.
        classes: The labels in order, for a function or a model that knows only integers.
        positive_label: The class that `threshold` applies to. Default: the second.
        threshold: The probability from which the deployed model predicts that class.
        tolerance: Regression: the error that makes a bug.
        relative_tolerance: The same, as a share of the label. With both, a bug passes both. With
            no tolerance, the model's typical error or loss in training.
        loss: Regression: what to judge it by, such as `absolute_error` or `quantile:0.9`.
            Default: the loss that the model records, or else squared error.
        loss_tolerance: The loss of one row that makes it a bug.
        base_model: A network as it was before fine-tuning, which judges the labels better. An
            adapter needs it. For a language model it shows which bugs are older than the table.
        retrain: Your own training, to judge fixes and repairs by. It gets the edited `X`, `y` and
            weights, and returns a fitted model. Without it, a network retrains its last layer,
            and a function or a language model is not retrained.
        device: Where a network runs, such as `cuda`. Default: where it is.
        progress: Whether long work shows a bar. Default: in a terminal or a notebook. A function
            gets the share that is done and the stage instead.

    Raises:
        InputError: The data does not fit the model.
        ModelError: The model's behaviour cannot be reproduced.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        ids: Any = None,
        sample_weight: Any = None,
        holdout: tuple[Any, Any] | None = None,
        group_column: str | None = None,
        feature_columns: Sequence[str] | None = None,
        classes: Sequence[Label] | None = None,
        positive_label: Label | None = None,
        threshold: float | None = None,
        tolerance: float | None = None,
        relative_tolerance: float | None = None,
        loss: str | None = None,
        loss_tolerance: float | None = None,
        base_model: Any = None,
        retrain: Retrain | None = None,
        device: str | None = None,
        progress: bool | Progress | None = None,
    ) -> None:
        check_retrain(retrain)
        model = opened(model)
        if y is None:
            raise InputError("y is missing; give a label for each row of X.", "y")
        deployment = {
            "feature_columns": None if feature_columns is None else list(feature_columns),
            "group_column": group_column,
            "classes": None if classes is None else as_labels(classes),
            "positive_label": as_labels(positive_label)[0],
            "threshold": threshold,
            "tolerance": tolerance,
            "relative_tolerance": relative_tolerance,
            "loss": loss,
            "loss_tolerance": loss_tolerance,
        }
        deployed = parse(Deployment, deployment)
        if is_function(model):
            model = as_function(model, X, deployed.classes)
        if sparse.issparse(X):
            table = sparse.csr_matrix(X)
        else:
            table = Table(as_frame(X, declared_by(model).names, "X"), isinstance(X, pd.DataFrame))
        header, training = bind(model, table, y, deployed, ids, sample_weight, device)
        self._progress = progress
        with reporting_to(progress) as report:
            self._index = build_index(header, training, deployed, report, base_model)
        self._version = Version(self._index, deployed)
        own = None if retrain is None else OwnTraining(retrain, X, training, header.signature)
        self._retrainer = Retrainer(self._index.model, training, own_training=own)
        self._columns = with_label_column(training, header.signature)
        limits = limits_of(self._index.model, training.targets)
        if own is None:
            limits = replace(limits, gapless=GaplessFeatures(self._index.model, training))
        else:
            limits = replace(limits, takes_weights=True)
        self._ledger = Ledger(self._columns, decisions=Decisions(limits=limits))
        self._screened = None if holdout is None else self._screen(*holdout)
        if (found := self._screened) is not None:
            is_sample = found.is_copy and 2 * found.copies.sum() < len(training)
            if not is_sample:  # A sample is refused as soon as it would judge anything.
                found.require_usable()

    def __new__(cls, model: Any = None, X: Any = None, y: Any = None, **options: Any) -> Self:
        special = (kind for kind in cls.__subclasses__() if kind._is_for(model, y))
        return super().__new__(next(special, cls))

    @staticmethod
    def _is_for(model: Any, y: Any) -> bool:
        """Whether `Debugger(model, X, y)` should give this subclass."""
        return False

    def __repr__(self) -> str:
        decided = self._ledger
        return (
            f"<Debugger: {count(len(self._columns.dataset), 'row')}, "
            f"{count(len(decided.settled), 'review')}, {count(len(decided.repairs), 'repair')}>"
        )

    @property
    def methods(self) -> list[Method]:
        """The methods that this model supports, best first."""
        return self._index.influence.methods

    @property
    def table_check(self) -> TableCheck:
        """Whether the model's own parameters follow from these labels and weights."""
        return self._index.influence.table_check

    @property
    def decisions(self) -> dict[str, Any]:
        """What has been recorded, as the keyword arguments of `record`."""
        return self._ledger.as_arguments()

    def set_holdout(self, X: Any, y: Any) -> None:
        """Judge fixes, repairs and refits on these labelled rows from now on.

        Raises `InputError` if they are too few, or are training rows. The old holdout then stays.
        """
        found = self._screen(X, y)
        found.require_usable()
        self._screened = found

    def _screen(self, X: Any, y: Any) -> Screened:
        header, rows = self._index.header, self._table(X, "holdout")
        return screen(self._index.training, bind_holdout(header.signature, header.schema, rows, y))

    def _traffic(self, traffic: Any, ids: Sequence[Any] | None) -> Traffic:
        is_pair = isinstance(traffic, tuple) and len(traffic) == 2
        (X, y), header = traffic if is_pair else (traffic, None), self._index.header
        return bind_traffic(header.signature, header.schema, self._table(X, "traffic"), y, ids)

    def _table(self, X: Any, field: str) -> Any:
        """Other rows in the training table's form: a frame, or a sparse matrix."""
        training = self._index.training
        if training.schema is not None:
            return as_frame(X, self._index.signature.features, field)
        rows, width = sparse.csr_matrix(X), training.table.shape[1]
        if rows.shape[1] != width:
            raise InputError(f"{field} has {rows.shape[1]:,} columns, not {width:,}.", field)
        return rows

    def record(
        self, *, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> None:
        """Keep decisions, all or none of them. Every later call honours them.

        `reviews` maps training ids to the labels that you settled on, new or old. `removals` lists
        training ids to leave out, and `repairs` holds causes' repairs, or dicts like them. The
        other methods take the same arguments, to try decisions without keeping them.
        """
        self._ledger = self._ledger.with_entry(reviews, removals, repairs)

    def undo(self) -> None:
        """Take back the last call of `record`."""
        if self._ledger.earlier is None:
            raise InputError("Nothing has been recorded, so there is nothing to undo.")
        self._ledger = self._ledger.earlier

    def fix(
        self,
        X: Any = None,
        y: Any = None,
        *,
        outputs: Any = None,
        spans: Any = None,
        traffic: Any = None,
        complaint: Mapping[str, Any] | None = None,
        since: "Debugger | None" = None,
        ids: Sequence[Any] | None = None,
        reviews: Reviews = None,
        removals: Removals = (),
        repairs: Repairs = (),
        **options: Any,
    ) -> FixResult:
        """Rank training rows for the bugs `X`, whose correct labels are `y`.

        Rows that have been decided on, with `record` or here, are not ranked again, and their
        corrections count toward the bugs.

        For a language model, `X` has the prompts and `outputs` what it said, by default its greedy
        completions. Each bug has its right completion in `y`, or its wrong words in `spans`.

        In place of bugs, `traffic` gives rows that the model was served. Of `(X_live, y_live)`, the
        wrong ones are the bugs. Or `complaint={"where": ..., "expected": 0.2, "class": ...}` says
        what the mean prediction of some of `X_live` should be; by default, what it was before.

        `since` is an earlier version's Debugger. Only rows that differ from its rows are blamed,
        and the bugs may be left out: they are then the holdout's rows that only it gets right.

        `options` are the fields of `POST /v1/fixes`: `method`, `rank_by`, `budget`, `limit`,
        `include_rows`, `norm`, `penalty`, `bounded`, `verify`, `controls`, `max_refits` and `seed`.
        """
        only_for_language(outputs, spans)
        chosen, model = parse(FixOptions, options), self._model(reviews, removals, repairs)
        if traffic is None and complaint is None:
            question = self._question(X, y, ids, since, required=True)
        else:
            question = self._about_traffic(model, X, y, ids, since, traffic, complaint)
        with reporting_to(chosen.verify != "none" and self._progress) as report:
            return fix(model, question, chosen, report)

    def diagnose(
        self,
        X: Any = None,
        y: Any = None,
        *,
        outputs: Any = None,
        spans: Any = None,
        traffic: Any = None,
        complaint: Mapping[str, Any] | None = None,
        since: "Debugger | None" = None,
        ids: Sequence[Any] | None = None,
        reviews: Reviews = None,
        removals: Removals = (),
        repairs: Repairs = (),
        **options: Any,
    ) -> DiagnosisResult:
        """Name the groups of training rows that are at fault, each with a repair and its proof.

        `X` and `y` are bugs, as for `fix`. Left out, they are the holdout's errors. What has been
        reviewed, removed or repaired is not found again. The one option is `max_refits`.

        `traffic` is the rows that the model was served, as `X_live` or `(X_live, y_live)`, whose
        labels may have gaps. A column `served_at` dates a change. It needs no bugs or holdout.
        `complaint` is as for `fix`.

        With `since`, as for `fix`, causes are sought only among the rows that have changed.
        """
        only_for_language(outputs, spans)
        chosen, model = parse(DiagnosisOptions, options), self._model(reviews, removals, repairs)
        if complaint is not None:
            question = self._about_traffic(model, X, y, ids, since, traffic, complaint)
        elif traffic is None:
            question = self._question(X, y, ids, since)
        elif X is None and y is None:
            versions = self._versions(since)
            question = Question(None) if versions is None else new_bugs(versions, model.holdout)
            question = with_traffic(question, self._traffic(traffic, ids))
        else:
            question = with_traffic(self._question(X, y, ids, since), self._traffic(traffic, None))
        with reporting_to(self._progress) as report:
            return diagnose(model, question, chosen, report)

    def carry(
        self,
        earlier: "Debugger",
        *,
        reviews: Reviews = None,
        removals: Removals = (),
        repairs: Repairs = (),
    ) -> Handover:
        """Follow the decisions on an `earlier` version to the rows that are still as judged.

        The result's `counts` say what became of them, and its `decisions` are keyword arguments
        for this Debugger's `record`, or its other methods.
        """
        if not isinstance(earlier, Debugger):
            raise InputError("earlier must be the Debugger of another version.", "earlier")
        return earlier._hand_over(self._columns, reviews, removals, repairs)

    def corrected(
        self, *, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> pd.DataFrame:
        """The training table with these decisions made, and its labels in the column `label`.

        If `X` has other data under that name, the labels are in `target`, or else in `target_2`.
        It is indexed by the rows' ids, or else by their positions in `X`. If a repair changes
        weights, all the rows' weights are in `modelblame_weight`. A language model's table keeps
        the columns that it came with, and its chats stay chats.
        """
        edits = self._model(reviews, removals, repairs).edits
        return self._table_after(edits, self._columns.label_column)

    def _table_after(self, edits: Edits, label_column: str | None = None) -> pd.DataFrame:
        training = self._index.training
        edited, kept = edits.apply(training), edits.kept(len(training))
        table = (
            pd.DataFrame.sparse.from_spmatrix(edited.table)
            if edited.schema is None
            else as_given(edited.table)
        )
        labels = self._columns.labels(edited.targets).infer_objects().array
        table = table.assign(**{label_column: labels} if label_column else {})
        if edits.reweights:
            table[WEIGHT_COLUMN] = edited.weights
        return table.set_axis(kept if training.ids is None else edited.ids_of())

    def refit(
        self,
        *,
        reviews: Reviews = None,
        removals: Removals = (),
        repairs: Repairs = (),
        learn_from_reviews: bool = False,
    ) -> Any:
        """A model of the same kind and settings, trained on the corrected table.

        Of a network, only the last layer is trained, unless the Debugger was given `retrain`.
        With `learn_from_reviews` it also trains on the labels that `learn` gives.
        """
        model = self._model(reviews, removals, repairs)
        with reporting_to(learn_from_reviews and self._progress) as report:
            fitted = refitting.refit(model, learn_from_reviews, report).fitted
        return fitted.booster if isinstance(fitted, NativeBooster) else fitted

    def judge(
        self, refitted: Any, X: Any = None, y: Any = None, *, outputs: Any = None, spans: Any = None
    ) -> RefitOutcome:
        """Set a model from `refit` beside this one, on the holdout and on the bugs `X` and `y`.

        Its counts of corrections are those of the recorded decisions. For a language model,
        `refitted` may be the next version's folder or Debugger, and the bugs are as for `fix`.
        """
        only_for_language(outputs, spans)
        adopted = self._retrainer.adopt(opened(refitted))
        return refitting.judge(self._model(), adopted, self._question(X, y).complaint)

    def learn(
        self, *, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> tuple[Learning, list[Change]]:
        """Extend what the reviews show to the other rows, if the holdout says that it helps.

        Returns what was chosen, and the new labels. They are a model's, and no person's reviews.
        """
        with reporting_to(self._progress) as report:
            learned = refitting.learn(self._model(reviews, removals, repairs), report)
        return learned.learning, learned.changes

    def compare(self, **options: Any) -> ComparisonResult:
        """Compare the methods by retraining, on errors drawn from the holdout.

        `options` are the fields of `POST /v1/comparisons`: `methods`, `budgets`, `trials`, `seed`.
        """
        with reporting_to(self._progress) as report:
            return compare(self._model(), parse(ComparisonOptions, options), report)

    def evaluate(self, **options: Any) -> EvaluationResult:
        """Measure the model on the holdout, and run checks. A condition calls the labels `label`.

        `options` are the fields of `POST /v1/evaluations`: `checks`, `group_column`, `k`,
        `time_column` and `seed`.
        """
        model = replace(self._model(), columns=replace(self._columns, label_column="label"))
        with reporting_to(self._progress) as report:
            return evaluate(model, parse(EvaluationOptions, options), report)[0]

    def _model(
        self, reviews: Reviews = None, removals: Removals = (), repairs: Repairs = ()
    ) -> RegisteredModel:
        """What a job works on, with these decisions as well as the recorded ones."""
        return RegisteredModel(
            self._index,
            self._retrainer,
            self._ledger.with_entry(reviews, removals, repairs).decisions,
            self._columns,
            lambda: self._screened,
            self._require_holdout,
        )

    def _require_holdout(self) -> Screened:
        if self._screened is None:
            raise InputError("This needs a holdout; pass one to Debugger.", "holdout")
        return self._screened

    def _question(
        self,
        X: Any,
        y: Any,
        ids: Sequence[Any] | None = None,
        since: "Debugger | None" = None,
        required: bool = False,
    ) -> Question:
        """With `required`, bugs must be given unless `since` can find them."""
        versions = self._versions(since)
        if X is None and y is None:
            if versions is not None:
                found = self._require_holdout()
                return new_bugs(versions, found.given if found.is_copy else found.unseen())
            if not required:
                return Question(None)
        bugs, warnings = self._bind(X, y, ids)
        return ask(Bugs(bugs), warnings, versions)

    def _about_traffic(
        self,
        model: RegisteredModel,
        X: Any,
        y: Any,
        ids: Sequence[Any] | None,
        since: "Debugger | None",
        traffic: Any,
        complaint: Mapping[str, Any] | None,
    ) -> Question:
        """A question that has traffic in place of bugs."""
        if X is not None or y is not None:
            raise InputError(IN_PLACE_OF_BUGS, "bugs")
        if traffic is None:
            raise InputError("A complaint is about served rows; give them as traffic.", "traffic")
        stated = parse(AboutTraffic, {"complaint": plain(complaint)}).complaint
        served, versions = self._traffic(traffic, ids), self._versions(since)
        if stated is None:
            return about_wrong_rows(model, served, versions)
        return about_mean(model, served, stated, versions)

    def _versions(self, since: "Debugger | None") -> Versions | None:
        if since is not None and (not isinstance(since, Debugger) or since is self):
            raise InputError("since must be the Debugger of another version.", "since")
        return None if since is None else Versions(since._as_earlier(), self._version)

    def _as_earlier(self) -> Version:
        return self._version

    def _hand_over(
        self, later: Columns, reviews: Reviews, removals: Removals, repairs: Repairs
    ) -> Handover:
        decisions = self._ledger.with_entry(reviews, removals, repairs).decisions
        return hand_over(self._columns, decisions, later)

    def _bind(self, X: Any, y: Any, ids: Sequence[Any] | None) -> tuple[Dataset, list[str]]:
        if X is None or y is None:
            raise InputError("Give the bugs as X, with their labels as y.", "bugs")
        labels, training = as_labels(y), self._index.training
        rows, named = self._bug_rows(X, labels, ids)
        return bind_bugs(
            self._index.signature, training.schema, rows, labels, named, training=training
        )

    def _bug_rows(
        self, X: Any, labels: Sequence[Any], ids: Sequence[Any] | None
    ) -> tuple[Any, list[str] | None]:
        """The bugs' features and ids, as `bind_bugs` takes them."""
        training = self._index.training
        if ids is not None and len(ids) != len(labels):
            raise InputError(f"There are {len(ids):,} ids but {len(labels):,} labels.", "ids")
        if training.schema is None:
            rows = sparse.csr_matrix(X)
            if rows.shape != (expected := (len(labels), training.table.shape[1])):
                raise InputError(f"The bugs have the shape {rows.shape}, not {expected}.", "bugs")
        else:
            features = self._index.signature.features
            rows = as_records(X.toarray() if sparse.issparse(X) else X, len(labels), features)
        return rows, None if ids is None else list(map(str, ids))


# So that `help` and notebooks show the arguments of `__init__`.
update_wrapper(Debugger.__new__, Debugger.__init__, assigned=())


def check_retrain(retrain: Retrain | None) -> None:
    if retrain is not None and not callable(retrain):
        raise InputError("retrain must be a function of X, y and weights.", "retrain")


def only_for_language(outputs: Any, spans: Any) -> None:
    for name, given in (("outputs", outputs), ("spans", spans)):
        if given is not None:
            raise InputError(f"{name} applies only to a language model's bugs.", name)
