"""Pickle a model with the code that a script or notebook defined."""

from typing import IO, Any

import cloudpickle

_SET_APART = "cuda_dependent_attributes_"


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        # skorch pickles these attributes by itself, which would leave their classes behind.
        if hasattr(type(item), _SET_APART) and getattr(item, _SET_APART):
            twin = object.__new__(type(item))
            vars(twin).update(vars(item), **{_SET_APART: []})
            return twin.__reduce_ex__(self.proto)
        return super().reducer_override(item)


def dump(model: Any, file: IO[bytes]) -> None:
    """A plain pickle, which joblib and MLflow both read."""
    _Pickler(file).dump(model)
