"""Which features a diagnosis can read one by one, and what stands in for the others."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Matrix
from modelblame.contract.signature import Signature

# A column of numbers with fewer values holds codes or flags, such as a weekday. It has no unit.
_FEWEST_AMOUNTS = 13
# Words that repeat less than this are free text or ids, and no categories.
_FEWEST_REPEATS = 4


@dataclass(frozen=True)
class Layout:
    """The features that the model uses, by how a diagnosis reads them."""

    #: Numbers and times, which have an order.
    ordered: list[str]
    #: Those of them that measure something, and so may be in another unit.
    amounts: list[str]
    categories: list[str]
    #: Coordinates for the texts, vectors and images, if there are any. A table that holds some of
    #: these rows is indexed by their places here.
    points: Matrix | None
    n_classes: int
    signature: Signature
    label_column: str

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        signature: Signature,
        label_column: str,
        embed: Callable[[pd.DataFrame], Matrix],
    ) -> "Layout":
        """`embed` gives a table's coordinates, as the model's final estimator sees them."""
        used = [feature for feature in signature.features if feature.required]
        distinct = {f.name: table[f.name].nunique() for f in used if f.is_scalar}
        ordered = [name for name in distinct if table[name].dtype.kind in "iufM"]
        amounts = [
            name
            for name in ordered
            if table[name].dtype.kind != "M" and distinct[name] >= _FEWEST_AMOUNTS
        ]
        categories = [
            name
            for name, count in distinct.items()
            if name not in ordered and count * _FEWEST_REPEATS <= len(table)
        ]
        points = None
        if len(ordered) + len(categories) < len(used):
            # The coordinates must not hold the amounts as well, or no repair could mend those.
            points = embed(table.assign(**{n: _one_value(table[n]) for n in amounts}))
        n_classes = len(signature.classes or ())
        return cls(ordered, amounts, categories, points, n_classes, signature, label_column)

    @property
    def scalars(self) -> list[str]:
        return [*self.ordered, *self.categories]

    @property
    def codes(self) -> list[str]:
        """The scalars that name something: categories, and numbers with few values."""
        return [name for name in self.scalars if name not in self.amounts]

    @property
    def width(self) -> int:
        return len(self.scalars) + (0 if self.points is None else self.points.shape[1])

    def without(self, names: Collection[str]) -> "Layout":
        ordered, amounts, categories = (
            [name for name in own if name not in names]
            for own in (self.ordered, self.amounts, self.categories)
        )
        return replace(self, ordered=ordered, amounts=amounts, categories=categories)


def numbers(cells: pd.Series) -> Floats:
    """(rows,), with NaN for a gap or an infinity. A time becomes its number of days since 1970."""
    if cells.dtype.kind == "M":
        cells = (pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    values = cells.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _one_value(cells: pd.Series) -> pd.Series:
    return pd.Series(
        cells.dropna().sort_values().iloc[cells.count() // 2], cells.index, cells.dtype
    )
