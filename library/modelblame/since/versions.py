"""Two versions of a model, and all that differs between them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from modelblame.adapters.settings import changed_settings
from modelblame.arrays import Ints, Mask
from modelblame.complaints import Complaint
from modelblame.contract.options import TOLERANCES, Deployment
from modelblame.contract.versions import Diff, SettingChange, require_same_task
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.versions.matching import Difference, Pairing
from modelblame.errors import InputError, show
from modelblame.index.parts import Index
from modelblame.model.tasks.regression import Regression
from modelblame.reporting import wording

OTHER_ROWS = "the other version's rows"


@dataclass(frozen=True)
class Version:
    index: Index
    #: As the user stated it.
    deployment: Deployment
    id_column: str | None = None

    @property
    def columns(self) -> Columns:
        return Columns(self.index.training, self.index.signature, id_column=self.id_column)

    @property
    def loss(self) -> str | None:
        """A regressor's. An amount in it is left out, since that may be fitted to the table."""
        if not isinstance(task := self.index.model.task, Regression):
            return None
        return task.loss if task.parameter and task.parameter.is_amount else task.spelt

    @property
    def tolerance(self) -> str:
        task = self.index.model.task
        return wording.tolerance(task.tolerance, task.relative_tolerance, task.loss_tolerance)

    def judged_as(self, other: "Version") -> "Version":
        """This version, with the other's tolerance and, for a regressor, its loss."""
        index, model, theirs = copy(self.index), self.index.model, other.index.model.task
        absolute, relative = theirs.tolerance, theirs.relative_tolerance
        task = replace(model.task, tolerance=absolute, relative_tolerance=relative)
        if self.loss and other.loss:
            task = theirs
        index.header = replace(index.header, model=replace(model, task=task))
        return replace(self, index=index)

    def take(self, rows: Dataset, owner: "Version") -> Dataset:
        """Another version's rows, with this one's types and codes: -1 for a class that it lacks.

        Raises `InputError` if they lack its features.
        """
        schema = self.index.schema
        if (schema is None) != (rows.schema is None):
            raise InputError("Only one of the two versions takes a sparse matrix.", "since")
        table = rows.table if schema is None else schema.conform(rows.table, "the other version")
        targets = Pairing(owner.columns, self.columns).recoded(rows.targets)
        return replace(rows, table=table, schema=schema, targets=targets)


class Versions:
    """`old` and `new` share one tolerance: the new one's if it was stated, else the old one's.

    A fault in the new table would widen a tolerance that was derived from it. If their losses
    differ, the new one's loss and tolerance judge both.
    """

    def __init__(self, old: Version, new: Version) -> None:
        require_same_task(old.index.signature.classes, new.index.signature.classes)
        self.pairing = Pairing(old.columns, new.columns)
        if not self.pairing.comparable:
            raise InputError("The two versions share no feature to compare them by.", "since")
        self._settings = _settings(old, new)
        judge = new if new.deployment.states_tolerance or new.loss != old.loss else old
        self.old, self.new = old.judged_as(judge), new.judged_as(judge)
        self.warnings = []
        if old.loss != new.loss:
            self.warnings.append(f"Both versions are judged by this version's loss, {new.loss}.")
        if old.tolerance != new.tolerance:
            whose = "this" if judge is new else "the earlier"
            self.warnings.append(
                f"Both versions are judged by {whose} version's tolerance of {judge.tolerance}."
            )
        if not self.pairing.by_id and self.diff.added and self.diff.removed:
            self.warnings.append(
                "The versions share no id column, so rows are matched by their features, and an "
                "edited row counts as one removed and one added."
            )
        if self.pairing.by_id and self.difference.added.all():
            before, after = (own.index.training.ids_of(np.arange(1))[0] for own in (old, new))
            self.warnings.append(
                f"No id is in both versions, so every row counts as added or removed. The first "
                f"ids are {show(before)} and {show(after)}. If the ids were written another way, "
                "register this version with the earlier ones, or without id_column."
            )

    @cached_property
    def difference(self) -> Difference:
        return self.pairing.difference()

    @cached_property
    def diff(self) -> Diff:
        own = self.difference
        added, relabelled, edited = (int(m.sum()) for m in (own.added, own.relabelled, own.edited))
        return Diff(added, len(own.removed), relabelled, edited, self._settings)

    @property
    def kinds(self) -> Ints:
        """(n,): 0 for an unchanged row, and another number for each kind of change."""
        own = self.difference
        return np.asarray(own.added + 2 * own.relabelled + 3 * own.edited)

    def was_unmet(self, complaint: Complaint) -> Mask:
        """(rows,): where the old version does not meet it. It may raise `InputError`."""
        earlier = replace(complaint, rows=self.old.take(complaint.rows, self.new))
        return earlier.measure(self.old.index.model, OTHER_ROWS).unmet

    def left_training(self, rows: Dataset) -> Mask:
        """Which of the new version's rows only the old one was trained on, as after a new split."""
        if not len(rows):
            return np.zeros(0, dtype=bool)
        removed = self.old.index.training.subset(self.difference.removed)
        own, theirs = self.old.take(rows, self.new).content_keys(removed)
        seen = np.isin(own, theirs)
        if seen.any():
            own, theirs = rows.content_keys(self.new.index.training)
            seen &= ~np.isin(own, theirs)
        return seen


def _settings(old: Version, new: Version) -> dict[str, SettingChange]:
    pairs = changed_settings(old.index.model.fitted, new.index.model.fitted)
    before, after = _deployed(old), _deployed(new)
    if old.tolerance == new.tolerance:  # One may only state what the other derived.
        before = {name: value for name, value in before.items() if name not in TOLERANCES}
    pairs |= {name: (value, after[name]) for name, value in before.items() if value != after[name]}
    return {name: SettingChange(*pair) for name, pair in pairs.items()}


def _deployed(version: Version) -> dict[str, Any]:
    signature, task = version.index.signature, version.index.model.task
    classes = signature.classes or []
    return {
        "features": [feature.name for feature in signature.features if feature.required],
        "classes": signature.classes,
        "threshold": task.threshold,
        "positive_label": None if task.threshold is None else classes[task.positive],
        **{name: getattr(version.deployment, name) for name in TOLERANCES},
    }
