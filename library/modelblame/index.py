"""Registration: check a model against its table, and do once the slow work that fixes share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from modelblame.arrays import Estimator, Floats, spaced
from modelblame.columns import as_column, check_ids, check_labels, check_weights
from modelblame.doubt import Beliefs, judge
from modelblame.errors import InputError, ModelError, listing, show
from modelblame.model.declared import declared_by
from modelblame.model.deployed import Model, own_classes, require_fitted
from modelblame.model.inputs import bind_inputs
from modelblame.model.links import encode
from modelblame.model.native import as_estimator
from modelblame.model.objective import Objective
from modelblame.model.wrappers import Part, take_apart
from modelblame.options import Options
from modelblame.patterns import Facet, build_facets
from modelblame.results import Label
from modelblame.sample import Sample
from modelblame.signature import Feature, Signature
from modelblame.space import Space
from modelblame.spelling import find_value
from modelblame.tables.values import plain
from modelblame.training import Examples
from modelblame.triage.surroundings import Surroundings
from modelblame.view import View, build_view

Progress: TypeAlias = Callable[[float, str], None]

_PROOF_ROWS = 2000
MISMATCH = (
    "The model's parameters do not follow from this table's labels and weights, so it was probably "
    "trained on other data, in another row order or with other weights. The ranking may mislead; "
    "register the table that the model was trained on."
)
_UNRELATED = (
    "The model's predictions agree with this table's labels no better than with shuffled ones. "
    "Check that this is the table it was trained on."
)


def silent(share: float, stage: str) -> None:
    """A `Progress` that reports to no one."""


class Deployment(Options):
    """How the model is used, beyond what its file records."""

    feature_columns: list[str] | None = None
    classes: list[Label] | None = None
    positive_label: Label | None = None
    threshold: float | None = Field(None, gt=0, lt=1)
    tolerance: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class Index:
    """Everything that a fix needs to know about one model."""

    model: Model
    signature: Signature
    training: Examples
    view: View
    space: Space
    beliefs: Beliefs
    surroundings: Surroundings
    facets: list[Facet]
    warnings: list[str]


def prepare(model: Any) -> tuple[Estimator, list[Part]]:
    fitted = as_estimator(model)
    require_fitted(fitted)
    return fitted, take_apart(fitted)


def build_index(
    model: Any,
    table: Any,
    labels: Any,
    deployment: Deployment,
    ids: Any = None,
    weights: Any = None,
    progress: Progress = silent,
) -> Index:
    """`table` is a data frame with a default index, or a CSR matrix."""
    progress(0.2, "checking the table")
    fitted, parts = prepare(model)
    training, signature = _bind(fitted, parts[0], table, labels, ids, weights, deployment)
    deployed = _deploy(fitted, parts[0], signature, deployment)
    n_classes = deployed.objective.n_classes
    checked = spaced(len(training), _PROOF_ROWS)
    outputs = deployed.predict(training.inputs(checked), "training_data").outputs
    if len(outputs) != len(checked):
        raise ModelError("The model predicts several targets for a row; only one is supported.")

    progress(0.3, "indexing")
    view, sample = build_view(parts, training, n_classes)
    view.prove(training.inputs(checked), outputs)

    progress(0.8, "judging the labels")
    space = Space(sample.features)
    beliefs = _beliefs(view, sample, space, training)
    if not n_classes and deployment.tolerance is None:
        tolerance = _residual_spread(deployed, view, training)
        deployed = replace(deployed, objective=replace(deployed.objective, tolerance=tolerance))
    names = {feature.name for feature in signature.features}
    facets = [] if training.form is None else build_facets(training.table, names)
    warnings = _table_warnings(view, outputs, encode(training.targets[checked], n_classes))
    surroundings = Surroundings(training, space, beliefs)
    if n_classes and view.first.family.votes_locally:
        beliefs = beliefs.heeding(surroundings.training_trend(), training.targets)
    return Index(
        deployed, signature, training, view, space, beliefs, surroundings, facets, warnings
    )


def _bind(
    fitted: Estimator,
    part: Part,
    table: Any,
    labels: Any,
    ids: Any,
    weights: Any,
    deployment: Deployment,
) -> tuple[Examples, Signature]:
    rows = table.shape[0]
    if rows < 2:
        raise InputError("The training data needs at least two rows.", "training_data")
    ids = None if ids is None else check_ids(as_column(ids, rows, "ids"))
    labels = as_column(labels, rows, "labels")
    classes = _classes(fitted, deployment.classes, labels)
    targets = check_labels(labels, classes, ids, "label_column")
    if classes and not (present := np.bincount(targets, minlength=len(classes)) > 0).all():
        absent = [label for label, seen in zip(classes, present, strict=True) if not seen]
        raise InputError(
            f"No row has the label {listing(absent)}, which the model was trained with. Send the "
            "whole table that it was trained on.",
            "training_data",
        )
    if weights is not None:
        weights = check_weights(as_column(weights, rows, "weights"), ids)
    if sparse.issparse(table):
        features: list[Feature] = []
        form = None
    else:
        table, form = bind_inputs(fitted, declared_by(part), table, deployment.feature_columns)
        features = form.features
    return Examples(table, form, targets, ids, weights), Signature(features, classes)


def _classes(fitted: Estimator, names: Sequence[Label] | None, labels: pd.Series) -> Any:
    """The user's labels, in the order of the model's classes."""
    own = own_classes(fitted)
    if names is None:
        return own and [plain(label) for label in own]
    if own is None or len(set(names)) != len(names) or len(names) != len(own):
        has = "is a regressor" if own is None else f"has {len(own)}; name each once, in order"
        raise InputError(f"classes lists {listing(names)}, but the model {has}.", "classes")
    if sorted(map(str, own)) == sorted(map(str, names)) and list(map(str, own)) != list(
        map(str, names)
    ):
        raise InputError(
            f"The model's own order of classes is {listing(own)}; use that.", "classes"
        )
    # A form sends every name as text; the table knows their real types.
    seen = [plain(label) for label in labels.dropna().unique()[: 20 * len(own)]]
    places = [find_value(name, seen) for name in names]
    return [
        n if p is None or isinstance(seen[p], str) else seen[p]
        for n, p in zip(names, places, strict=True)
    ]


def _deploy(fitted: Estimator, part: Part, signature: Signature, deployment: Deployment) -> Model:
    n_classes = len(signature.classes or [])
    for name, applies in [("threshold", n_classes == 2), ("positive_label", n_classes == 2)]:
        if (value := getattr(deployment, name)) is not None and not applies:
            raise InputError(f"{name} applies only to a model with two classes.", name, value)
    if n_classes and deployment.tolerance is not None:
        raise InputError("tolerance applies only to regression.", "tolerance", deployment.tolerance)
    threshold, label = part.threshold or (None, None)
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
    objective = Objective(n_classes, positive, threshold, deployment.tolerance or 0.0)
    return Model(fitted, objective, thresholded=deployment.threshold is not None)


def _beliefs(view: View, sample: Sample, space: Space, training: Examples) -> Beliefs:
    whole = isinstance(view.first.rows, slice)
    means = view.first.family.held_out(sample) if whole else None
    if means is None:
        outputs = judge(space, training.targets, view.n_classes)
    else:
        outputs = view.outputs_of_means(means)
        if (reweighting := view.first.family.reweighting) is not None:
            outputs = outputs / np.maximum(reweighting.class_weights, 1e-12)  # Undo their tilt.
            outputs /= outputs.sum(axis=1, keepdims=True)
    return Beliefs.about(outputs, training.targets, view.n_classes)


def _residual_spread(model: Model, view: View, training: Examples) -> float:
    means = view.first.family.fitted_means()
    if means is None:
        outputs = model.predict(training.inputs(), "training_data").outputs
    else:
        outputs = view.outputs_of_means(means)
    return float(np.sqrt(model.objective.losses(outputs, training.targets).mean()))


def _table_warnings(view: View, outputs: Floats, encoded: Floats) -> list[str]:
    if view.table_check != "unverifiable":
        return [MISMATCH] if view.table_check == "mismatch" else []
    means = outputs[:, -encoded.shape[1] :]
    products = (means - means.mean(axis=0)) * (encoded - encoded.mean(axis=0))
    noise = np.sqrt(len(means) * means.var(axis=0) @ encoded.var(axis=0))
    unrelated = len(means) >= 100 and np.ptp(means, axis=0).any() and products.sum() < 3 * noise
    return [_UNRELATED] if unrelated else []
