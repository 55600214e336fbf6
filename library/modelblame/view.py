"""Our view of a whole model: each part with its family, proven against the model's predictions."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy import sparse

from modelblame.arrays import Array, Features, Floats, Ints, take
from modelblame.errors import ModelError
from modelblame.families import family_of
from modelblame.families.base import Family
from modelblame.model.calibration import calibrate
from modelblame.model.lineage import name_of
from modelblame.model.links import Link, widen
from modelblame.model.wrappers import Part
from modelblame.options import Method
from modelblame.results import TableCheck
from modelblame.sample import Sample
from modelblame.training import Examples


@dataclass(frozen=True)
class Member:
    part: Part
    family: Family
    #: The training rows that this part was fitted on, in the order of its family's rows.
    rows: Ints | slice
    #: Why the family has no derivative, if it has none.
    shortfall: str | None

    @property
    def link(self) -> Link:
        return cast(Link, self.family.link)

    def locate(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of `rows` this part was fitted on, and their positions among its own."""
        if isinstance(self.rows, slice):
            return np.arange(len(rows)), rows
        places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        found = np.flatnonzero(self.rows[places] == rows)
        return found, places[found]


@dataclass(frozen=True)
class View:
    """Scores are (inputs, parts, K), with any leading axes."""

    members: list[Member]
    n_classes: int

    @property
    def first(self) -> Member:
        return self.members[0]

    @property
    def methods(self) -> list[Method]:
        """Best first."""
        families = [member.family for member in self.members]
        analytic: list[Method] = ["analytic"] * all(f.differentiable for f in families)
        jaccard: list[Method] = ["weighted_jaccard", "jaccard"]
        return [*analytic, *jaccard * all(f.trees is not None for f in families), "euclidean"]

    @property
    def omits(self) -> list[str]:
        said = (text for m in self.members for text in (*m.family.omits, *m.part.omits))
        return list(dict.fromkeys(said))

    @property
    def exact(self) -> bool:
        part = self.first.part
        reshaped = part.calibration is not None or part.target_transformer is not None
        return self.first.family.exact and part.replayable and not (reshaped or part.supervised)

    @property
    def table_check(self) -> TableCheck:
        checks = {member.family.table_check for member in self.members}
        if "mismatch" in checks and self.first.part.replayable:
            return "mismatch"
        return "verified" if checks == {"verified"} else "unverifiable"

    def features(self, inputs: Features) -> list[Features]:
        return [member.part.transform(inputs) for member in self.members]

    def probes(self, features: list[Features]) -> list[Any]:
        return [m.family.probe(own) for m, own in zip(self.members, features, strict=True)]

    def scores(self, probes: list[Any]) -> Floats:
        pairs = zip(self.members, probes, strict=True)
        return np.stack([member.family.scores(probe) for member, probe in pairs], axis=1)

    def outputs(self, scores: Floats) -> Floats:
        """What the whole model would output, were these its parts' scores."""
        if self.first.part.calibration is None:
            return self.outputs_of_means(self.first.link.mean(scores[..., 0, :]))
        each = [
            calibrate(member.part.calibration, member.link, scores[..., place, :])
            for place, member in enumerate(self.members)
        ]
        return np.asarray(np.mean(each, axis=0))

    def outputs_of_means(self, means: Floats) -> Floats:
        return widen(means) if self.n_classes else self.to_labels(means)

    def to_fitted(self, labels: Array) -> Array:
        """Labels on the scale that the final estimator was fitted on."""
        return _rescale(self.first.part, "transform", labels)

    def to_labels(self, fitted: Floats) -> Floats:
        return _rescale(self.first.part, "inverse_transform", fitted)

    def prove(self, inputs: Features, outputs: Floats) -> None:
        """Refuse the model unless this view gives the predictions that the model itself gives."""
        if any(member.family.link is None for member in self.members):
            return  # Nothing is computed from such a model's parameters.
        ours = self.outputs(self.scores(self.probes(self.features(inputs))))
        # Several libraries predict in float32.
        slack = 1e-3 if self.n_classes else 1e-4 * outputs.std() + 1e-5 * np.abs(outputs).max()
        misses = ~np.asarray((np.abs(ours - outputs) <= slack).all(axis=1))
        # An isotonic calibration can jump at a point that rounding puts a row on either side of.
        if misses.mean() > 0.01 * (self.first.part.calibration is not None):
            raise ModelError(
                f"modelblame cannot reproduce this {name_of(self.first.part.estimator)}: on "
                f"{misses.sum():,} of {len(misses):,} training rows its parameters give other "
                f"predictions than the model does (by up to {np.abs(ours - outputs).max():.3g}). "
                "A subclass or wrapper probably alters them; register the plain estimator."
            )


def build_view(parts: list[Part], training: Examples, n_classes: int) -> tuple[View, Sample]:
    """Also return every training row as the first part's estimator sees it."""
    weights = np.ones(len(training)) if training.weights is None else training.weights
    members: list[Member] = []
    samples: list[Sample] = []
    for part in parts:
        features = _shaped(part.transform(training.inputs()))
        targets = _rescale(part, "transform", training.targets)
        samples = samples or [Sample(features, targets, weights, n_classes)]
        rows = part.trained_rows(training.targets)
        own = Sample(take(features, rows), targets[rows], weights[rows], n_classes)
        if n_classes and len(part.estimator.classes_) != n_classes:
            raise ModelError("A calibration fold lacks one of the classes. Use fewer folds.")
        family, shortfall = family_of(part.estimator, own)
        members.append(Member(part, family, rows, shortfall))
    return View(members, n_classes), samples[0]


def _shaped(features: Features) -> Features:
    known = sparse.issparse(features) or hasattr(features, "iloc") or isinstance(features, list)
    return features if known else np.asarray(features)


def _rescale(part: Part, direction: str, values: Array) -> Array:
    if part.target_transformer is None or not values.size:
        return values
    with np.errstate(all="ignore"):
        moved = getattr(part.target_transformer, direction)(values.reshape(-1, 1))
    return np.asarray(moved, dtype=np.float64).reshape(values.shape)
