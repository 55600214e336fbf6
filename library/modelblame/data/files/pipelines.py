"""The settings of a `transformers` pipeline, such as `max_length`, kept in its folder.

They decide what the pipeline predicts, and `save_pretrained` does not write them.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelblame.errors import ModelError, listing

_FILE = "modelblame_pipeline.json"
#: What a folder may ask of its pipeline. Other arguments could fetch files or run code.
KEPT_SETTINGS = (
    *("truncation", "max_length", "padding", "padding_side", "pad_to_multiple_of"),
    *("add_special_tokens", "return_token_type_ids", "return_attention_mask", "function_to_apply"),
)


def settings_of(pipeline: Any) -> dict[str, Any]:
    """The arguments that it was made with and that shape its scores."""
    settings = dict(pipeline._preprocess_params)
    settings.pop("timeout", None)  # It applies only to images that are fetched.
    if (function := pipeline._postprocess_params.get("function_to_apply")) is not None:
        settings["function_to_apply"] = getattr(function, "value", function)
    return settings


def save_pipeline(pipeline: Any, folder: Path) -> None:
    """Also takes a bare model, which has no such settings."""
    pipeline.save_pretrained(folder)
    if hasattr(pipeline, "preprocess"):
        write_settings(folder, settings_of(pipeline))


def write_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    (folder / _FILE).write_text(json.dumps(_checked(settings)), "utf-8")


def read_settings(folder: Path) -> dict[str, Any] | None:
    """None for a folder that `save_pretrained` wrote alone."""
    file = folder / _FILE
    return _checked(json.loads(file.read_bytes())) if file.exists() else None


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(set(settings) - set(KEPT_SETTINGS)):
        raise ModelError(
            f"The pipeline has the settings {listing(unknown)}, which its folder cannot keep. "
            f"It can keep {listing(KEPT_SETTINGS)}."
        )
    return dict(settings)
