"""The figures behind an evaluation's plots, few enough to keep in its result."""

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_curve

from modelblame.arrays import Floats, spaced
from modelblame.contract.evaluations import Charts, Confusion, Curve
from modelblame.contract.options import Label
from modelblame.evaluation.scored import Scored

_POINTS, _SCATTERED = 100, 500
_MOST_CURVES, _MOST_CLASSES = 8, 100


def charts(scored: Scored) -> Charts:
    targets, predictions = scored.examples.targets, scored.predictions
    if scored.model.task.ranks:  # A score is no estimate of its grade.
        return Charts()
    if not (classes := scored.signature.classes):
        return Charts(scatter=_curve(None, targets, predictions.decided, _SCATTERED))
    confusion = None
    if len(classes) <= _MOST_CLASSES:
        counts = confusion_matrix(targets, predictions.decided, labels=range(len(classes)))
        confusion = Confusion(list(classes), counts.tolist())
    commonest = np.argsort(-np.bincount(targets), kind="stable")[:_MOST_CURVES]
    roc, precision_recall = [], []
    for code in [scored.model.task.positive] if len(classes) == 2 else sorted(commonest):
        truth, scores = targets == code, predictions.outputs[:, code]
        if 0 < truth.sum() < len(truth):
            false_alarms, hits, _ = roc_curve(truth, scores)
            roc.append(_curve(classes[code], false_alarms, hits, _POINTS))
            precision, recall, _ = precision_recall_curve(truth, scores)
            precision_recall.append(_curve(classes[code], recall, precision, _POINTS))
    return Charts(confusion, roc, precision_recall)


def _curve(label: Label | None, x: Floats, y: Floats, most: int) -> Curve:
    kept = spaced(len(x), most)
    return Curve(label, x[kept].tolist(), y[kept].tolist())
