"""What every result can do: be saved, be a table, and show itself."""

import json
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Self, cast

from pydantic import TypeAdapter, ValidationError

from modelblame.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Every result prints as one line, shows as a table in a notebook, and has these methods."""

    def to_json(self) -> str:
        """The whole result, as the service writes it."""
        return json.dumps(TypeAdapter(type(self)).dump_python(self, mode="json"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The inverse of `to_json`."""
        try:
            return TypeAdapter(cls).validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the text"
            raise InputError(f"That is no {cls.__name__}. {place}: {first['msg']}.") from None

    def to_frame(self) -> "pd.DataFrame":
        """Its main list, whole: the ranked rows, causes, metrics and checks, curves, or bugs."""
        return _views().frame_of(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {_views().headline_of(self)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return cast(str, _views().html_of(self))


def _views() -> ModuleType:
    """Looked up when a result is shown, as pandas does its plotting. Nothing else here needs it."""
    return import_module("modelblame.reporting.views")
