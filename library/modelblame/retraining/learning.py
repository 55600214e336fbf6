"""Extend what the reviews show to the unreviewed rows, if the holdout shows that it helps."""

from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Array, Floats
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import Learning
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.tables.dataset import Dataset
from modelblame.doubt.label_model import class_chances, expected_values
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import on_holdout
from modelblame.retraining.pseudo_labels import pseudo_classes, pseudo_values
from modelblame.retraining.retrainer import CannotRetrain, Retrainer

FEWEST_REVIEWS = 20
_FEWEST_HOLDOUT_ROWS = 30
# In standard errors on the holdout. The reviews already speak for the new labels, so a modest gain
# confirms them. A small holdout could seldom show more.
_LEAST_GAIN, _MOST_LOSS = 1.0, 2.0


@dataclass(frozen=True)
class _Refit:
    """A relabelling, and what the model trained with it does on each holdout row."""

    relabelling: Relabelling
    losses: Floats
    #: 1 for a wrong class and 0 for the right one; for a value, the loss again.
    errors: Floats

    @classmethod
    def of(cls, relabelling: Relabelling, model: Model, holdout: Dataset) -> "_Refit":
        found = on_holdout(model, holdout)
        errors = found.unmet.astype(np.float64) if model.task.is_classifier else found.losses
        return cls(relabelling, found.losses, errors)

    def beats(self, other: "_Refit") -> bool:
        """Clearly better in errors or in loss. Only the loss may be worse, within noise."""
        errors, loss = _paired_z(other.errors - self.errors), _paired_z(other.losses - self.losses)
        return max(errors, loss) > _LEAST_GAIN and errors >= 0 and loss > -_MOST_LOSS

    def figures(self, is_classifier: bool) -> str:
        if not is_classifier:
            return f"RMSE {np.sqrt(self.losses.mean()):.4g}"
        return f"accuracy {1 - self.errors.mean():.1%} and log loss {self.losses.mean():.3f}"


def learn_from_reviews(
    index: Index,
    retrainer: Retrainer,
    reviews: Edits,
    edits: Edits,
    holdout: Dataset | None,
    progress: Progress = silent,
) -> tuple[Relabelling, Learning]:
    """New labels for rows outside `edits.settled`, or none if the plain refit is not beaten.

    `reviews` is what people decided row by row, and is the sample to learn from. `edits` is all
    that stands, which the plain refit trains on. It takes at most four refits.

    Raises:
        CannotRetrain: The plain refit fails.
    """
    nothing, reviewed = Edits().labels, reviews.labels

    def plain(why: str) -> tuple[Relabelling, Learning]:
        return nothing, Learning("plain", 0, f"Kept the plain refit, because {why}.")

    if index.model.task.ranks:
        return plain("a ranker's grades are not learned from reviews")
    if holdout is None or len(holdout) < _FEWEST_HOLDOUT_ROWS:
        return plain(f"judging new labels takes a holdout of {_FEWEST_HOLDOUT_ROWS} rows or more")
    if len(reviewed) < FEWEST_REVIEWS:
        return plain(f"learning takes {FEWEST_REVIEWS} reviewed labels, not {len(reviewed)}")
    if not len(reviews.corrections(index.training.targets)):
        return plain("the reviews correct no label")
    progress(0.0, "learning from the reviews")
    candidates = _candidates(index, reviewed[np.argsort(reviewed.rows)], edits)
    if not candidates:
        return plain("the reviews cast doubt on no unreviewed label")

    baseline, refits = _Refit.of(nothing, retrainer.with_edits(edits), holdout), []
    for number, relabelling in enumerate(candidates, 1):
        progress(number / (len(candidates) + 1), f"trying {len(relabelling):,} new labels")
        try:
            model = retrainer.with_edits(edits.then(Edits(relabelling)))
        except CannotRetrain:
            continue  # Such as a class left too small for the model's own folds.
        refits.append(_Refit.of(relabelling, model, holdout))
    if not refits:
        return plain("the model cannot be trained on the labels that the reviews suggest")
    return _choose(baseline, refits, index.model.task.is_classifier)


def _choose(
    plain: _Refit, refits: list[_Refit], is_classifier: bool
) -> tuple[Relabelling, Learning]:
    """Of the refits that beat the plain one, that with the fewest errors."""
    winners = [refit for refit in refits if refit.beats(plain)]
    best = min(winners or refits, key=lambda refit: (refit.errors.mean(), refit.losses.mean()))
    most, rows = max(len(refit.relabelling) for refit in refits), len(best.relabelling)
    tried = f"Tried relabelling up to {most:,} of the unreviewed rows"
    ours, theirs = best.figures(is_classifier), plain.figures(is_classifier)
    if winners:
        reason = f"{tried} and chose {rows:,}: holdout {ours}, against the plain refit's {theirs}."
        return best.relabelling, Learning("relabel", rows, reason)
    reason = (
        f"{tried} and kept the plain refit, which none beat clearly: holdout {theirs}, "
        f"against the best try's {ours}."
    )
    return plain.relabelling, Learning("plain", 0, reason)


def _candidates(index: Index, reviewed: Relabelling, edits: Edits) -> list[Relabelling]:
    """Distinct changes to unsettled rows, from cautious to bold."""
    given = index.training.targets
    unsettled = np.delete(np.arange(len(given)), edits.settled)
    if not len(unsettled):
        return []
    evidence = index.neighbours.space.standardised(), index.beliefs, given, reviewed
    variants: list[Array]
    if index.model.task.is_classifier:
        sizes = np.bincount(edits.labels.applied_to(given)[edits.kept(len(given))])
        variants = pseudo_classes(class_chances(*evidence)[unsettled], given[unsettled], sizes)
    else:
        variants = [
            v[unsettled] for v in pseudo_values(expected_values(*evidence), given, reviewed)
        ]
    distinct = {labels.tobytes(): Relabelling(unsettled, labels) for labels in variants}
    changes = (Edits(labels).corrections(given) for labels in distinct.values())
    return [change for change in changes if len(change)]


def _paired_z(gains: Floats) -> float:
    """The mean of (rows,) gains, in standard errors."""
    return float(gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1e-100))
