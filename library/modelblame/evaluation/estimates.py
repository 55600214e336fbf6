"""Each metric on the holdout, beside a trivial baseline."""

import numpy as np

from modelblame.errors import listing
from modelblame.evaluation.intervals import interval
from modelblame.evaluation.results import Estimate
from modelblame.evaluation.scored import Scored
from modelblame.index import Index
from modelblame.metrics import metrics_for
from modelblame.model.objective import Predictions

# Fewer rows give a share to worse than ten points either way; ten of a class, to thirty.
_FEW_ROWS, _FEW_OF_A_CLASS = 100, 10


def estimates(index: Index, scored: Scored, seed: int) -> tuple[dict[str, Estimate], list[str]]:
    """Also returns warnings."""
    targets, trivial = scored.examples.targets, _trivial(index, len(scored))
    found, undefined = {}, []
    for name, metric in metrics_for(index.model.objective).items():
        if (value := metric(targets, scored.predictions)) is None:
            undefined.append(name)
            continue
        # Any choice that ignores the input has a lift of 1, if it chooses at all.
        baseline = 1.0 if name == "lift" else metric(targets, trivial)
        low, high = interval(metric, targets, scored.predictions, seed)
        found[name] = Estimate(value, low, high, baseline)
    warnings = _too_small(index, scored)
    if undefined:
        warnings.append(f"These labels leave {', '.join(undefined)} undefined.")
    if index.view.n_classes and not hasattr(index.model.fitted, "predict_proba"):
        warnings.append("The model gives no probabilities, so its log_loss means little.")
    return found, warnings


def _trivial(index: Index, rows: int) -> Predictions:
    """The training labels' mean, or their commonest class with the classes' shares."""
    targets = index.training.targets
    if not index.view.n_classes:
        return Predictions(np.full((rows, 1), targets.mean()), np.full(rows, targets.mean()))
    shares = np.bincount(targets) / len(targets)
    return Predictions(np.tile(shares, (rows, 1)), np.full(rows, shares.argmax()))


def _too_small(index: Index, scored: Scored) -> list[str]:
    if len(scored) < _FEW_ROWS:
        return [f"A holdout of {len(scored)} rows is too small to conclude anything."]
    if not (classes := index.signature.classes):
        return []
    counts = np.bincount(scored.examples.targets, minlength=len(classes))
    rare = [label for label, count in zip(classes, counts, strict=True) if count < _FEW_OF_A_CLASS]
    if not rare:
        return []
    return [
        f"With under {_FEW_OF_A_CLASS} rows each, the sample of {listing(rare)} is too small to "
        "conclude anything about."
    ]
