"""Models that join several models' answers: one-vs-rest, and the weighted mean of a soft vote."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints
from modelblame.errors import Unsupported
from modelblame.influence.family import Differentiable, Family, all_of
from modelblame.influence.whole_model import Influence
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Share
from modelblame.model.tasks.classification import Binary


def against_the_rest(data: FitData) -> list[FitData]:
    """The two-class problem behind each margin. Two classes have only the second's."""
    classes = range(data.task.n_classes) if data.task.n_classes > 2 else [1]
    return [
        replace(data, targets=(data.targets == k).astype(np.int8), task=Binary(2)) for k in classes
    ]


class Combined(Family, Differentiable):
    def __init__(self, parts: Sequence[Any], link: Link) -> None:
        self.parts, self.link = parts, link
        self.omits = tuple(dict.fromkeys(text for part in parts for text in part.omits))
        self.table_check = all_of(part.table_check for part in parts)
        self.exact = all(part.exact for part in parts)

    def prepare(self, features: Features) -> list[Any]:
        return [part.prepare(features) for part in self.parts]


class SideBySide(Combined):
    """Margin k is that of part k, which was fitted to column k of the encoded labels alone."""

    def margins(self, prepared: list[Any]) -> Floats:
        """(inputs, K)."""
        return np.hstack([part.margins(prepared[k]) for k, part in enumerate(self.parts)])

    def vjp(self, prepared: list[Any], cotangents: Floats) -> Floats:
        """(n, K), a column from each part."""
        each = enumerate(self.parts)
        return np.hstack([part.vjp(prepared[k], cotangents[:, [k]]) for k, part in each])

    def jvp(self, prepared: list[Any], rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K). A part is asked only about the rows whose label for it moves."""
        shifts = np.zeros((len(rows), *self.margins(prepared).shape))
        for k, part in enumerate(self.parts):
            if len(moved := np.flatnonzero(tangents[:, k])):
                own = part.jvp(prepared[k], rows[moved], tangents[moved, k, None])
                shifts[moved, :, k] = own[:, :, 0]
        return shifts

    def summed_jvp(
        self, prepared: list[Any], rows: Ints, tangents: Floats, along: Floats
    ) -> Floats:
        """(inputs, K), a column from each part."""
        shifts = np.zeros(along.shape)
        for k, part in enumerate(self.parts):
            if len(moved := np.flatnonzero(tangents[:, k])):
                own = rows[moved], tangents[moved, k, None], along[:, [k]]
                shifts[:, [k]] = part.summed_jvp(prepared[k], *own)
        return shifts


class Mean(Combined):
    """The margins are a weighted mean of the parts' probabilities, or of their values."""

    def __init__(self, parts: Sequence["Nested"], weights: Floats, link: Link) -> None:
        super().__init__(parts, link)
        self.weights = weights / weights.sum()

    def margins(self, prepared: list[Any]) -> Floats:
        """(inputs, K)."""
        return self._mean(prepared, lambda part, own: part.margins(own))

    def vjp(self, prepared: list[Any], cotangents: Floats) -> Floats:
        """(n, K)."""
        return self._mean(prepared, lambda part, own: part.vjp(own, cotangents))

    def jvp(self, prepared: list[Any], rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K)."""
        return self._mean(prepared, lambda part, own: part.jvp(own, rows, tangents))

    def summed_jvp(
        self, prepared: list[Any], rows: Ints, tangents: Floats, along: Floats
    ) -> Floats:
        """(inputs, K)."""
        return self._mean(prepared, lambda part, own: part.summed_jvp(own, rows, tangents, along))

    def _mean(self, prepared: list[Any], ask: Callable[["Nested", Any], Floats]) -> Floats:
        each = zip(self.weights, self.parts, prepared, strict=True)
        return np.asarray(sum(weight * ask(part, own) for weight, part, own in each))


class Nested(Family, Differentiable):
    """A whole model, with its steps and its calibration, as one part of another.

    Its margins are its outputs, by the chain rule; or, if `raw`, its one submodel's own margins.
    """

    def __init__(self, influence: Influence, targets: Array, raw: bool = False) -> None:
        """`targets` are the (n,) labels that it was fitted to."""
        if shortfall := next((m.shortfall for m in influence.members if m.shortfall), None):
            raise Unsupported(f"inside it, {shortfall.rstrip('.')}")
        if influence.first.submodel.target_transformer is not None:
            raise Unsupported("a model inside it transforms its target")
        self.influence, self.targets = influence, targets
        link, calibrated = influence.first.link, influence.first.submodel.calibration is not None
        self.raw = (raw or type(link) in (Link, Share)) and not calibrated
        self.link = link if self.raw else influence.task.mean_link
        self.omits, self.table_check = tuple(influence.omits), influence.table_check
        self.exact = influence.exact and self.raw

    def prepare(self, features: Features) -> list[Any]:
        members = self.influence.members
        return self.influence.prepare([member.submodel.transform(features) for member in members])

    def margins(self, prepared: list[Any]) -> Floats:
        """(inputs, K)."""
        return self._outer(self.influence.margins(prepared))

    def vjp(self, prepared: list[Any], cotangents: Floats) -> Floats:
        """(n, K), summed over the submodels."""
        inner = np.einsum("bskl,bl->bsk", self._jacobian(prepared), cotangents)
        gradients = np.zeros((len(self.targets), cotangents.shape[1]))
        for place, member in enumerate(self.influence.members):
            gradients[member.rows] += member.vjp(prepared[place], inner[:, place], self.targets)
        return gradients

    def jvp(self, prepared: list[Any], rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K), summed over the submodels."""
        jacobian = self._jacobian(prepared)
        inner = self.influence.jvp(prepared, len(jacobian), rows, tangents, self.targets[rows])
        return np.asarray(np.einsum("mbsk,bskl->mbl", inner, jacobian))

    def summed_jvp(
        self, prepared: list[Any], rows: Ints, tangents: Floats, along: Floats
    ) -> Floats:
        """(inputs, K), summed over the submodels."""
        jacobian = self._jacobian(prepared)
        inner_along = np.einsum("bskl,bl->bsk", jacobian, along)
        inner = self.influence.summed_jvp(prepared, rows, tangents, self.targets[rows], inner_along)
        return np.asarray(np.einsum("bsk,bskl->bl", inner, jacobian))

    def _outer(self, inner: Floats) -> Floats:
        """(inputs, K) from the (inputs, submodels, K) margins of its submodels."""
        return inner[:, 0] if self.raw else self.influence.outputs(inner)[:, -inner.shape[2] :]

    def _jacobian(self, prepared: list[Any]) -> Floats:
        """(inputs, submodels, K, K): `_outer`'s derivative, by central differences.

        A calibration may be a staircase, so its slope is taken across many steps.
        """
        inner = self.influence.margins(prepared)
        step = 1e-5 if self.influence.first.submodel.calibration is None else 0.2
        if self.raw:
            return np.broadcast_to(np.eye(inner.shape[2]), (*inner.shape, inner.shape[2]))
        nudges = step * np.eye(inner[0].size).reshape(-1, *inner.shape[1:])
        rises = [self._outer(inner + nudge) - self._outer(inner - nudge) for nudge in nudges]
        return np.stack(rises, axis=1).reshape(*inner.shape, -1) / (2 * step)
