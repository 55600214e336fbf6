"""Find the features in which a model cannot be trained with gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import spaced
from modelblame.contract.actions import Fill
from modelblame.data.decisions.edits import Edits, Rewrite
from modelblame.data.tables.dataset import Dataset
from modelblame.model.deployed import Model

_MOST_TRIED = 50


@dataclass(frozen=True)
class GaplessFeatures:
    """Their names. To find out, the model is given one training row with a gap in a feature."""

    model: Model
    training: Dataset

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._names and self._refuses(name)

    def __iter__(self) -> Iterator[str]:
        """Of a wide table only some are tried. If all of those are gapless, so are the rest."""
        names = self._names
        tried = [names[place] for place in spaced(len(names), _MOST_TRIED)]
        found = [name for name in tried if self._refuses(name)]
        return iter(names if found == tried else found)

    @property
    def _names(self) -> list[str]:
        features = () if self.training.schema is None else self.training.schema.features
        return [own.name for own in features if own.required and own.is_scalar]

    def _refuses(self, name: str) -> bool:
        first = np.zeros(1, np.intp)
        emptying = Edits(rewrites=(Rewrite(first, name, Fill(fill={name: None}), [name]),))
        try:
            inputs = emptying.apply(self.training.subset(first)).inputs()
            return not np.isfinite(self.model.outputs(inputs)).all()
        except MemoryError:
            raise
        except Exception as error:  # noqa: BLE001 - the user's model may raise anything
            # An encoder that has never seen a gap learns it as a category when it is trained again.
            return "unknown categories" not in str(error)
