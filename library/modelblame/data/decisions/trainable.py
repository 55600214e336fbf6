"""What a table must be like for its model to be trained on it."""

from collections.abc import Container, Hashable
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Array, Mask
from modelblame.contract.language import TURN_BREAK
from modelblame.contract.signature import LARGEST_NUMBER, Signature
from modelblame.data.decisions.edits import Edits
from modelblame.errors import show


@dataclass(frozen=True)
class TrainingLimits:
    """The defaults hold for any model. One that fits the log of its labels has `lowest` above 0."""

    #: A regressor's labels must lie between these, both included.
    lowest: float = -LARGEST_NUMBER
    highest: float = LARGEST_NUMBER
    #: True for a ranker whose grades are whole numbers.
    whole: bool = False
    fewest_rows: int = 2
    #: More than 1 for a model that cross-validates while it trains.
    fewest_of_a_class: int = 1
    takes_weights: bool = True
    #: The features in which it takes no gaps.
    gapless: Container[str] = ()

    def allow(self, labels: Array) -> Mask:
        """Which of a regressor's labels it can be trained on."""
        inside = (labels >= self.lowest) & (labels <= self.highest)
        return np.asarray(inside & (labels % 1 == 0) if self.whole else inside)

    def breaches(self, edits: Edits, targets: Array, signature: Signature) -> dict[Hashable, str]:
        """Why the model could not be trained once these edits are made to the (n,) targets.

        Each reason completes the words "That would". Its key names the class or the row at fault.
        """
        left = np.delete(edits.labels.applied_to(targets), edits.removed)
        found: dict[Hashable, str] = {}
        if len(left) < 2:
            found["empty"] = "leave the training table empty, or with one row"
        elif len(left) < min(self.fewest_rows, len(targets)):
            found["rows"] = f"leave {len(left):,} rows, and the model needs {self.fewest_rows:,}"
        if edits.reweights and not self.takes_weights:
            found["weights"] = "give rows weights, but this model cannot be trained with any"
        for own in edits.rewrites:
            empties = own.action.empties(own.column) and not np.isin(own.rows, edits.removed).all()
            if empties and own.column in self.gapless:
                found["gaps", own.column] = (
                    f"leave gaps in {show(own.column)}, but this model cannot be trained with any"
                )
        if signature.language:
            changes = edits.corrections(targets)
            for row, label in zip(changes.rows.tolist(), changes.targets, strict=True):
                if refusal := refusal_of_completion(label, targets[row], signature):
                    found["label", row, label] = refusal
            return found
        if signature.classes is None:
            changes = edits.corrections(targets)
            bad = changes[~self.allow(changes.targets)]
            for row, label in zip(bad.rows.tolist(), bad.targets.tolist(), strict=True):
                found["label", row, label] = self.refusal_of(label)
            return found
        had, has = (np.bincount(own, minlength=len(signature.classes)) for own in (targets, left))
        for code in np.flatnonzero(has < np.minimum(had, self.fewest_of_a_class)).tolist():
            rest = (
                f"under {self.fewest_of_a_class} rows, too few for the model's cross-validation"
                if has[code]
                else "no rows"
            )
            label = show(signature.label(code))
            found["class", code, bool(has[code])] = f"leave the class {label} with {rest}"
        return found

    def refusal_of(self, label: float) -> str:
        """The reason for a label that is not allowed."""
        if abs(label) > LARGEST_NUMBER:
            return "make labels too large to train on"
        if self.whole and label % 1:
            return f"give a row the grade {label:g}, but this ranker's grades are whole numbers"
        low = label < self.lowest
        limit = self.lowest if low else self.highest
        # A limit just inside a round number, such as the first float above 0, excludes that number.
        shown = round(limit, 9) + 0.0
        words = ("at least", "at most") if self.allow(np.array(shown)) else ("above", "below")
        return (
            f"give a row the label {label:g}, but this model can be trained only on labels that "
            f"are {words[not low]} {shown:g}"
        )


def refusal_of_completion(new: str, old: str, signature: Signature) -> str | None:
    """Why a row cannot have this completion, after the words "That would". None if it can."""
    had, has = old.count(TURN_BREAK) + 1, new.count(TURN_BREAK) + 1
    if had == has or not signature.is_chat:
        return None
    return (
        f"change the number of a chat's assistant turns from {had} to {has}. Keep a line with "
        f"only {TURN_BREAK.strip()} between each turn and the next"
    )
