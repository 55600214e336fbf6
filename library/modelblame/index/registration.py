"""Check a model against its table, and build every part of its index."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from modelblame.adapters import adapter_of
from modelblame.adapters.embedders import embeds, has_content, remember, with_memory
from modelblame.adapters.inspection import as_estimator, submodels_of
from modelblame.adapters.networks import Network, as_network, has_network
from modelblame.adapters.objectives import own_task
from modelblame.adapters.protocols import IsToldClasses
from modelblame.arrays import Estimator, Floats, Ints, count_rows, spaced, take
from modelblame.contract.options import TOLERANCES, Deployment, Label, Method
from modelblame.contract.progress import Progress, between, silent
from modelblame.contract.results import TableCheck
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import find_value, read_number
from modelblame.data.cells.values import plain
from modelblame.data.tables.columns import as_column, check_labels, check_weights
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids
from modelblame.errors import InputError, ModelError, listing, show
from modelblame.index.parts import Header, Index
from modelblame.index.queries import bind_queries, feature_columns_beside
from modelblame.index.round_trip import prove_round_trip
from modelblame.index.tolerance import with_typical_error
from modelblame.index.type_inference import infer_types, sample_inputs
from modelblame.influence.family import all_of
from modelblame.influence.whole_model import Influence
from modelblame.model.deployed import Model
from modelblame.model.fit_data import FitData
from modelblame.model.function import Function
from modelblame.model.tasks import Task
from modelblame.model.tasks.classification import own_classes
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.task import SEVERAL_OUTPUTS
from modelblame.pieces import mapped, require_memory, size_of

_PROOF_ROWS = 2000
_APPLIES_TO = {
    **dict.fromkeys(("threshold", "positive_label"), "a model with two classes"),
    **dict.fromkeys(TOLERANCES, "regression"),
}
_MISMATCH = (
    "The model's parameters do not follow from this table's labels and weights, so it was probably "
    "trained on other data, in another row order or with other weights. The ranking may mislead; "
    "register the table that the model was trained on."
)
_UNRELATED = (
    "The model's predictions agree with this table's labels no better than with shuffled ones. "
    "Check that this is the table it was trained on."
)


def bind(
    model: Any,
    table: Any,
    labels: Any,
    deployment: Deployment,
    ids: Any = None,
    weights: Any = None,
    device: str | None = None,
) -> tuple[Header, Dataset]:
    """Match a table to a model. `table` is a `Table`, or a CSR matrix."""
    rows = table.shape[0] if sparse.issparse(table) else len(table.frame)
    if rows < 2:
        raise InputError("The training data needs at least two rows.", "training_data")
    ids = None if ids is None else check_ids(as_column(ids, rows, "ids"))
    labels = as_column(labels, rows, "labels")
    fitted = _estimator(model, table, labels, deployment, device)
    classes = _classes(fitted, deployment.classes, labels)
    if isinstance(fitted, Function) and not classes:
        _require_values(labels)
    targets = mapped(check_labels(labels, classes, ids, "label_column"))
    if classes:
        _check_classes_occur(fitted, classes, targets)
    if weights is not None:
        weights = mapped(check_weights(as_column(weights, rows, "weights"), ids))
    task = own_task(fitted, targets, deployment.loss)
    table, queries = bind_queries(task, table, targets, deployment.group_column)
    schema, warnings = None, list[str]()
    if not sparse.issparse(table):
        judge, chosen = Model(fitted, task.within(queries)), deployment.feature_columns
        if deployment.group_column is not None:
            chosen = chosen or feature_columns_beside(deployment.group_column, fitted, table)
        table, schema, warnings = infer_types(judge, table, targets, chosen)
        schema = replace(schema, group_column=deployment.group_column)
    signature = Signature(
        [] if schema is None else schema.features, classes, deployment.group_column
    )
    header = Header(_deploy(fitted, task, signature, deployment), signature, schema, warnings)
    return header, Dataset(table, schema, targets, ids, weights)


def build_index(
    header: Header,
    training: Dataset,
    deployment: Deployment,
    progress: Progress = silent,
    base_model: Any = None,
) -> Index:
    """Raises `ModelError` unless the index gives the model's own predictions.

    `base_model` is a network before its fine-tuning, or the path of that one's folder.
    """
    header = _embedded(header, training, base_model, between(progress, 0.2, 0.6))
    index, model = Index(header, lambda: training), header.model
    checked = spaced(len(training), _PROOF_ROWS)
    outputs = model.predict(training.inputs(checked), "training_data").outputs
    if len(outputs) != len(checked):
        raise ModelError(SEVERAL_OUTPUTS)

    if isinstance(task := model.task, Regression):
        task.refuse_diverged(outputs, training.targets[checked])
    prove_round_trip(model, header.signature, training)

    progress(0.6, "indexing")
    index.influence.prove(training.inputs(checked), outputs)
    progress(0.8, "judging the labels")
    index.parts()

    if isinstance(task, Regression) and not deployment.states_tolerance:
        model = replace(model, task=with_typical_error(task, model, index.influence, training))
    encoded = task.encode(training.targets[checked])
    warnings = [*header.warnings, *_table_warnings(index.influence, outputs, encoded)]
    index.header = replace(header, model=model, warnings=warnings)
    return index


def shared_methods(indexes: Iterable[Index]) -> list[Method]:
    """The methods that every output of a model supports, best first."""
    first, *others = (index.influence.methods for index in indexes)
    return [method for method in first if all(method in own for own in others)]


def shared_table_check(indexes: Iterable[Index]) -> TableCheck:
    """The worst of the outputs' checks."""
    return all_of(index.influence.table_check for index in indexes)


def _embedded(header: Header, training: Dataset, base_model: Any, progress: Progress) -> Header:
    """Make the one pass over the table that each network or embedder needs."""
    fitted, share = header.model.fitted, 1.0 if base_model is None else 0.5
    if embeds(fitted):
        _require_room_to_embed(header.model, training)
    if base_model is not None:
        if not isinstance(fitted, Network):
            raise InputError("base_model applies only to a network.", "base_model")
        base = fitted.base_embeddings(base_model, training.inputs(), between(progress, 0, share))
        header = replace(header, base_embeddings=base)
    if isinstance(fitted, Network) and base_model is None and header.model.task.is_classifier:
        embed = partial(fitted.remember_with_early_states, progress=progress)
        early = header.model.guarded(embed, training.inputs(), "training_data")
        header = replace(header, early_states=early)
    elif embeds(fitted):
        header.model.guarded(
            lambda inputs: remember(fitted, inputs, between(progress, 1 - share, 1)),
            training.inputs(),
            "training_data",
        )
    if isinstance(fitted, Network):
        task = header.model.task
        rows = FitData(training.inputs(), training.targets, training.sample_weights(), task)
        fitted.head.anchor(fitted.submodel.sees(rows))
        fitted.check(rows.features, training.targets)
    return header


def _require_room_to_embed(model: Model, training: Dataset) -> None:
    """The vectors are held three times: remembered, as the estimator sees them, and in passing."""
    submodel, inputs = submodels_of(model.fitted)[0], training.inputs(slice(2))
    sample = model.guarded(submodel.transform, inputs, "training_data")
    require_memory(
        3 * size_of(sample) / count_rows(sample) * len(training), "A network or an embedder"
    )


def _estimator(
    model: Any, table: Any, labels: pd.Series, deployment: Deployment, device: str | None
) -> Estimator:
    """The model with scikit-learn's interface, and a memory for whatever embeds its rows."""
    if sparse.issparse(table):
        return as_estimator(model)
    if has_network(model):
        sample = take(sample_inputs(model, table, deployment.feature_columns), slice(2))
        return as_network(model, sample, labels, deployment.classes, device)
    fitted = as_estimator(model)
    if not (submodels_of(fitted)[0].steps and has_content(table.frame)):
        return fitted
    return with_memory(fitted, sample_inputs(fitted, table, deployment.feature_columns))


def _require_values(labels: pd.Series) -> None:
    """Only `classes` tells a function of probabilities from one of values."""
    known = labels.dropna()
    if len(known) and pd.to_numeric(known.astype(object), errors="coerce").isna().all():
        raise InputError(
            f"The labels, such as {show(plain(known.iloc[0]))}, are not numbers. Give classes, in "
            "the order of the function's probabilities.",
            "classes",
        )


def _check_classes_occur(fitted: Estimator, classes: list[Label], targets: Ints) -> None:
    """A model that learned its classes from its labels had rows of each. Any had rows of two."""
    present = np.bincount(targets, minlength=len(classes)) > 0
    adapter = adapter_of(final := submodels_of(fitted)[0].estimator)
    told = isinstance(fitted, Network | Function) or (
        isinstance(adapter, IsToldClasses) and adapter.is_told_classes(final)
    )
    if present.sum() < (2 if told else len(classes)):
        absent = [label for label, seen in zip(classes, present, strict=True) if not seen]
        raise InputError(
            f"No row has the label {listing(absent)}, which the model was trained with. Send the "
            "whole table that it was trained on.",
            "training_data",
        )


def _classes(fitted: Estimator, names: Sequence[Label] | None, labels: pd.Series) -> Any:
    """The user's labels, in the order of the model's classes."""
    own = own_classes(fitted)
    if names is None:
        return own and [plain(label) for label in own]
    if own is None or len(set(names)) != len(names) or len(names) != len(own):
        has = "is a regressor" if own is None else f"has {len(own)}; name each once, in order"
        raise InputError(f"classes lists {listing(names)}, but the model {has}.", "classes")
    _check_order(fitted.encoder.labels or own if isinstance(fitted, Network) else own, names)
    # A schema sends every name as text; the table knows their real types.
    seen = [plain(label) for label in labels.dropna().unique()[: 20 * len(own)]]
    places = [find_value(name, seen) for name in names]
    return [
        n if p is None or isinstance(seen[p], str) else seen[p]
        for n, p in zip(names, places, strict=True)
    ]


def _check_order(own: Sequence[object], names: Sequence[Label]) -> None:
    """`classes` may rename the model's classes, but not give one of them another's name.

    Numbers are names only if all of them recur: 1, 2 and 3 may well stand for 0, 1 and 2.
    """
    if len(own) != len(names):
        return  # A network with one output has one name for two classes.
    places = [find_value(name, own) for name in names]
    for wanted, (name, place) in enumerate(zip(names, places, strict=True)):
        if place not in (None, wanted) and (None not in places or read_number(name) is None):
            raise InputError(
                f"The model's own order of classes is {listing(own)}; use that.", "classes"
            )


def _deploy(fitted: Estimator, task: Task, signature: Signature, deployment: Deployment) -> Model:
    for name, models in _APPLIES_TO.items():
        if (value := getattr(deployment, name)) is not None and name not in task.settings:
            raise InputError(f"{name} applies only to {models}.", name, value)
    threshold, label = submodels_of(fitted)[0].threshold or (None, None)
    positive = 1 if label is None else list(fitted.classes_).index(label)
    if deployment.positive_label is not None:
        named = int(signature.check_label(deployment.positive_label, "positive_label"))
        if threshold is not None and named != positive:
            threshold = 1 - threshold
        positive = named
    if deployment.threshold is not None:
        threshold = deployment.threshold
        if not (hasattr(fitted, "predict_proba") or hasattr(fitted, "decision_function")):
            raise InputError(
                f"threshold is {show(threshold)}, but the model gives no scores to apply it to.",
                "threshold",
            )
    absolute, relative = deployment.tolerance or 0.0, deployment.relative_tolerance or 0.0
    task = replace(
        task,
        positive=positive,
        threshold=threshold,
        tolerance=absolute,
        relative_tolerance=relative,
        loss_tolerance=deployment.loss_tolerance or 0.0,
    )
    names = tuple(feature.name for feature in signature.features)
    # A function has no decisions of its own, so asking for them would only run it twice.
    thresholded = deployment.threshold is not None or isinstance(fitted, Function)
    return Model(fitted, task, thresholded, names)


def _table_warnings(influence: Influence, outputs: Floats, encoded: Floats) -> list[str]:
    if influence.table_check != "unverifiable":
        return [_MISMATCH] if influence.table_check == "mismatch" else []
    means = outputs[:, -encoded.shape[1] :]
    products = (means - means.mean(axis=0)) * (encoded - encoded.mean(axis=0))
    noise = np.sqrt(len(means) * means.var(axis=0) @ encoded.var(axis=0))
    unrelated = len(means) >= 100 and np.ptp(means, axis=0).any() and products.sum() < 3 * noise
    return [_UNRELATED] if unrelated else []
