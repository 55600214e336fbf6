"""Tell what is wrong with a group that stands out, and which repair keeps the most data.

A group is at fault only if its labels do not follow from its features as the other rows' do, or if
its values cannot be honest. A repair is tried on a reference model that never saw the group.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from modelblame.arrays import Array, Floats, Mask
from modelblame.contract.actions import LabelChange
from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import Contrast, Fault
from modelblame.contract.options import Label
from modelblame.contract.repairs import Repair
from modelblame.data.cells.values import plain
from modelblame.diagnosis import contrasts
from modelblame.diagnosis.axes import FEWEST_ROWS
from modelblame.diagnosis.proof import paired_z
from modelblame.diagnosis.reference import Reference, log_losses, misfit, surprise
from modelblame.diagnosis.sample import Sample
from modelblame.diagnosis.signals import Expectations
from modelblame.diagnosis.units import repairing_factor, scales_the_spread
from modelblame.errors import show

# In standard errors.
_CLEAR, _SUGGESTIVE = 3.0, 2.0
# A repair mends a group if it leaves no more than this share of its excess surprise.
_MENDED = 0.25
# No honest group is off by larger factors: beside other rows, and beside its own in the holdout.
_GROSS_FACTOR, _GROSS_BESIDE_ITSELF = 5.0, 1.5
_LEAST_FACTOR = 1.1
_STUCK_SHARE, _REPEATED_SHARE = 0.9, 0.5
_MANY_VALUES = 20
_EXAMPLES = 5


@dataclass(frozen=True)
class Suspect:
    """A cause that has yet to be proven."""

    #: The group. Its repair's condition may add the classes that are wrong in it.
    where: Where
    fault: Fault
    column: str | None
    evidence: str
    repair: Repair
    contrast: Contrast
    examples: list[str]
    #: Its rows in the sample.
    rows: Mask


@dataclass(frozen=True)
class _Mending:
    """A repair, with the reference's outputs for the group and its labels once that is made."""

    repair: Repair
    outputs: Floats
    scaled: Array
    column: str | None = None

    @property
    def misfit(self) -> Floats:
        return misfit(self.outputs, self.scaled)


class Examination:
    def __init__(
        self,
        sample: Sample,
        expected: Expectations,
        where: Where,
        meets: Mask,
        unexplained: Mask,
        trusted: Mask,
        label_column: str,
    ) -> None:
        """`meets` marks the group, and `unexplained` the training rows of no earlier cause.

        The reference learns from those outside the group, and from the `trusted` rows.
        """
        self.sample, self.expected, self.where = sample, expected, where
        self.meets, self.trusted = meets, trusted
        self.inside, self.outside = unexplained & meets, unexplained & ~meets
        self.label_column = label_column

    def suspect(self, odd_labels: bool, odd_sizes: list[str]) -> Suspect | None:
        """None if the group differs for honest reasons.

        `odd_labels` says that a scan found its labels odd, and `odd_sizes` names its odd amounts.
        """
        stuck = self._stuck_column()
        if stuck is not None and self._has_many_values(stuck):
            return self._stuck(stuck)
        if self._is_repeated():
            return self._duplicates()
        mendings = [self._scale_feature(name) for name in odd_sizes if name != stuck]
        if odd_labels:
            mendings.append(self._relabel() if self.sample.n_classes else self._scale_labels())
        best = min(filter(None, mendings), key=lambda own: own.misfit.mean(), default=None)
        if best is not None and self._mends(best):
            return (
                self._scaled(best.repair, best.column) if best.column else self._labels(best.repair)
            )
        if not odd_labels:
            return None
        return self._labels(self._removal()) if stuck is None else self._stuck(stuck)

    def default_value(self) -> Suspect | None:
        """For a group that is one value of an amount, which the holdout all but lacks."""
        column, *others = self.where
        single = not others and self._shares_of_mode(column)[1] >= _STUCK_SHARE
        return self._stuck(column) if single and self._has_many_values(column) else None

    def others_side_with(self, bugs: Mask) -> bool:
        """Whether the other rows expect these bugs' labels, and clearly not the group's."""
        usual, own = self._surprise[self._reference[2]], self._surprise[self.inside]
        excess = own.mean() - usual.mean()
        clear = excess > max(usual.std() / 2, _CLEAR * own.std() / np.sqrt(len(own)))
        return bool(clear and np.median(self._surprise[bugs]) < usual.mean() + excess / 2)

    @cached_property
    def _reference(self) -> tuple[Reference, Floats, Mask]:
        """The reference, its outputs for every row, and the outside rows that it has not seen."""
        sample = self.sample
        unseen = self.outside & (np.random.default_rng(0).random(len(sample)) < 0.2)
        fitted = np.flatnonzero((self.outside & ~unseen) | self.trusted)
        reference = Reference(sample.points[fitted], sample.targets[fitted], sample.n_classes)
        return reference, reference.predict(sample.points), unseen if unseen.any() else self.outside

    @cached_property
    def _surprise(self) -> Floats:
        """(rows,), of the labels as they are."""
        reference, outputs, _ = self._reference
        return surprise(outputs, reference.scaled(self.sample.targets))

    @property
    def _has_trusted_rows(self) -> bool:
        return bool((self.trusted & self.meets).sum() >= FEWEST_ROWS)

    def _mends(self, mending: _Mending) -> bool:
        """Whether the labels fit clearly better after it, and about as well as the others do."""
        reference, outputs, unseen = self._reference
        labels = reference.scaled(self.sample.targets[self.inside])
        gain = paired_z(misfit(outputs[self.inside], labels), mending.misfit)
        before, usual = self._surprise[self.inside], self._surprise[unseen]
        after = surprise(mending.outputs, mending.scaled)
        error = np.sqrt(after.var() / len(after) + usual.var() / len(usual))
        allowed = max(_MENDED * (before.mean() - usual.mean()), _SUGGESTIVE * error)
        mended = after.mean() - usual.mean() < allowed
        factor = abs(mending.repair.scale.get(mending.column or "", 1))
        witnessed = mending.column != self.label_column and self._has_trusted_rows
        if max(factor, 1 / factor) > (_GROSS_BESIDE_ITSELF if witnessed else _GROSS_FACTOR):
            return bool(gain > _CLEAR or (mended and gain > -_SUGGESTIVE))
        return bool(gain > _CLEAR and mended)

    def _scale_feature(self, column: str) -> _Mending | None:
        sample, values = self.sample, self.sample.numbers(column)
        # Where the group is a feature's value, only its trusted rows show what it should hold.
        like = self.trusted & self.meets if self._has_trusted_rows else self.outside
        factor = repairing_factor(values, self.expected.sizes[column][1], self.inside, like)
        if abs(np.log(abs(factor))) < np.log(_LEAST_FACTOR) and factor > 0:
            return None
        reference = self._reference[0]
        mended = sample.table[self.inside].assign(**{column: values[self.inside] * factor})
        outputs = reference.predict(sample.place(mended))
        return _Mending(
            Repair(where=self.where, scale={column: factor}),
            outputs,
            reference.scaled(sample.targets[self.inside]),
            column,
        )

    def _scale_labels(self) -> _Mending | None:
        """None for labels that are shifted, which no repair undoes."""
        (reference, outputs, unseen), labels = self._reference, self.sample.targets
        sides = labels, outputs[:, 0], self.inside, unseen
        factor = repairing_factor(*sides)
        if factor == 1 or not scales_the_spread(factor, *sides):
            return None
        return _Mending(
            Repair(where=self.where, scale={self.label_column: factor}),
            outputs[self.inside],
            reference.scaled(labels[self.inside] * factor),
            self.label_column,
        )

    def _relabel(self) -> _Mending | None:
        """The permutation of the classes that fits best: an assignment problem."""
        outputs, given = self._reference[1][self.inside], self.sample.targets[self.inside]
        costs = np.zeros((self.sample.n_classes,) * 2)
        np.add.at(costs, given, log_losses(outputs))
        new, label = linear_sum_assignment(costs)[1], self.sample.signature.label
        changes = [
            LabelChange(label=label(k), new_label=label(new[k]))
            for k in np.unique(given)
            if new[k] != k
        ]
        if not changes:
            return None
        where = self._of_classes(np.unique(given[new[given] != given]).tolist())
        return _Mending(Repair(where=where, relabel=changes), outputs, new[given])

    def _removal(self) -> Repair:
        """Of many classes, remove only those that the group's mistakes were given."""
        targets, unseen, odd = self.sample.targets, self._reference[2], []
        for code in np.unique(targets[self.inside]) if self.sample.n_classes else ():
            own, usual = (
                self._surprise[rows & (targets == code)] for rows in (self.inside, unseen)
            )
            error = self._surprise[unseen].std() * np.sqrt(1 / len(own) + 1 / max(len(usual), 1))
            if not len(usual) or own.mean() - usual.mean() > _SUGGESTIVE * error:
                odd.append(code)
        return Repair(where=self._of_classes(odd), remove=True)

    def _of_classes(self, codes: list[int]) -> Where:
        """The group's condition, narrowed to these classes if they are few of those in it."""
        sample = self.sample
        few = 0 < len(codes) <= len(np.unique(sample.targets[self.inside])) / 3
        if not few or self.label_column in sample.table:
            return self.where
        return {**self.where, self.label_column: [*map(sample.signature.label, codes)]}

    def _stuck_column(self) -> str | None:
        """The feature whose commonest value in the group fills it, and is rarest elsewhere."""
        shares = {}
        for name in (f.name for f in self.sample.schema.features if f.required and f.is_scalar):
            inside, outside = self._shares_of_mode(name)[1:]
            if inside >= _STUCK_SHARE and inside - outside > 0.2 and name not in self.where:
                shares[name] = outside
        return min(shares, key=shares.__getitem__, default=None)

    def _shares_of_mode(self, column: str) -> tuple[Any, float, float]:
        codes, values = pd.factorize(self.sample.cells(column), use_na_sentinel=False)
        mode = np.bincount(codes[self.inside]).argmax()
        same = codes == mode
        return plain(values[mode]), same[self.inside].mean(), same[self.outside].mean()

    def _has_many_values(self, column: str) -> bool:
        """Whether it is an amount, so that a group with only one value of it cannot be honest."""
        cells = self.sample.cells(column)
        many = cells.dtype.kind in "iufM" and cells[self.outside].nunique() >= _MANY_VALUES
        return many and self._shares_of_mode(column)[2] < 0.5

    def _is_repeated(self) -> bool:
        inside, outside = (
            self.sample.repeated[rows].mean() for rows in (self.inside, self.outside)
        )
        return bool(inside >= _REPEATED_SHARE and inside - outside >= 0.4)

    def _stuck(self, column: str) -> Suspect:
        value, inside, outside = self._shares_of_mode(column)
        shown = "empty" if value is None else show(value, 40).removesuffix(".0")
        return self._described(
            "stuck",
            column,
            f"{column} is {shown} in {inside:.0%} of these "
            f"rows, and in {outside:.0%} of the others.",
            Repair(where=self.where, remove=True),
            contrasts.by_value(column, self.sample.cells(column), self.inside, self.outside),
        )

    def _duplicates(self) -> Suspect:
        repeated = self.sample.repeated
        cells = pd.Series(np.where(repeated, "repeated", "unique"))
        return self._described(
            "duplicates",
            None,
            f"{repeated[self.inside].mean():.0%} of these rows have the same features and label as "
            f"another row, and {repeated[self.outside].mean():.0%} of the others do.",
            Repair(where=self.where, deduplicate=True),
            contrasts.by_value("Whether another row is the same", cells, self.inside, self.outside),
            repeated,
        )

    def _scaled(self, repair: Repair, column: str) -> Suspect:
        values = (
            self.sample.targets if column not in self.sample.table else self.sample.numbers(column)
        )
        return self._described(
            "scaled",
            column,
            f"{column} in these rows is {1 / repair.scale[column]:,.4g} times what their other "
            "columns imply.",
            repair,
            contrasts.by_amount(column, values, self.inside, self.outside),
            np.isfinite(values) * (values != 0),
        )

    def _labels(self, repair: Repair) -> Suspect:
        (reference, outputs, unseen), targets = self._reference, self.sample.targets
        if self.sample.n_classes:
            values = outputs[np.arange(len(targets)), targets]
            title = "Probability of the label, given the features"
            odd, how = outputs.argmax(axis=1) != targets, "are not the likeliest for their features"
        else:
            errors = reference.scaled(targets) - outputs[:, 0]
            values = errors / max(errors[unseen].std(), 1e-12)
            title = "The label's error, in standard deviations"
            shift = values[self.inside].mean()
            if abs(shift) > 0.5:
                odd = values * shift > 0
                how = f"are {'higher' if shift > 0 else 'lower'} than their features imply"
            else:
                odd, how = np.abs(values) > 2, "are far from what their features imply"
        named = self.inside
        if repair.where != self.where:
            labels = cast(list[Label], repair.where[self.label_column])
            named = named & np.isin(
                targets, [self.sample.signature.check_label(x, "where") for x in labels]
            )
        inside, outside = odd[named].mean(), odd[unseen].mean()
        evidence = f"{inside:.0%} of these rows' labels {how}, against {outside:.0%} of the others"
        if repair.relabel:
            swaps = (f"{show(c.label, 30)} for {show(c.new_label, 30)}" for c in repair.relabel[:4])
            evidence += (
                f": they read {', '.join(swaps)}{' and so on' if repair.relabel[4:] else ''}"
            )
        contrast = contrasts.by_amount(title, values, named, unseen)
        return self._described(
            "labels",
            None,
            f"{evidence}.",
            repair,
            contrast,
            np.where(named, self._surprise, -np.inf),
        )

    def _described(
        self,
        fault: Fault,
        column: str | None,
        evidence: str,
        repair: Repair,
        contrast: Contrast,
        plainness: Array | None = None,
    ) -> Suspect:
        """The examples are the rows that show the fault most plainly."""
        rows = np.flatnonzero(self.inside)
        if plainness is not None:
            rows = rows[np.argsort(-plainness[rows].astype(float), kind="stable")]
        examples = [self.sample.ids[row] for row in rows[:_EXAMPLES]]
        return Suspect(self.where, fault, column, evidence, repair, contrast, examples, self.meets)
