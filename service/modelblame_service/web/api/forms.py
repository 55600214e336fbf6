"""Forms that carry files, or the URIs that stand in for them."""

from typing import Any

from flask import request
from pydantic import model_validator

from modelblame.contract.options import Options
from modelblame_service.domain.versions.given import Given

URIS = {name: f"{name}_uri" for name in ("training_data", "holdout_data")}
FILES = ("model", "base_model", *URIS)
_LISTS = ("feature_columns", "classes")


class FileForm(Options):
    @model_validator(mode="before")
    @classmethod
    def _as_sent(cls, parsed: dict[str, Any]) -> dict[str, Any]:
        """The form library reads optional text as JSON, and would make the column `1` a number."""
        sent = {
            name: [value for value in values if value] if name in _LISTS else values[-1]
            for name, values in request.form.lists()
            if any(values)
        }
        if texts := [name for name in FILES if name in sent]:
            raise ValueError(f"Send {texts[0]} as a file (with curl: -F {texts[0]}=@path)")
        return sent | request.files.to_dict()

    def given(self) -> Given:
        fields = {name: value for name, value in self if value is not None}
        return Given(
            {name: fields[name].stream for name in FILES if name in fields},
            {name: fields[uri] for name, uri in URIS.items() if uri in fields},
        )
