"""What every result can do: be saved, be a table, and show itself."""

import json
from functools import singledispatch
from typing import Protocol, Self

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from modelblame.errors import InputError


class Display(Protocol):
    @property
    def frame(self) -> pd.DataFrame: ...

    def headline(self) -> str: ...

    def text(self) -> str: ...

    def html(self) -> str: ...


class Result:
    """Every result prints as sentences, shows as a table in a notebook, and has these methods."""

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

    def to_frame(self) -> pd.DataFrame:
        """Its main list, whole: the ranked rows, causes, metrics and checks, curves, or bugs."""
        return view_of(self).frame

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {view_of(self).headline()}>"

    def __str__(self) -> str:
        return view_of(self).text()

    def _repr_html_(self) -> str:
        return view_of(self).html()


@singledispatch
def view_of(result: Result) -> Display:
    """The layer above, in reporting/views.py, registers one for each kind of result."""
    raise NotImplementedError(type(result))
