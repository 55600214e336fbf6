"""Open a language model from whatever a program gives for one."""

from os import PathLike
from pathlib import Path
from typing import Any

from modelblame.adapters.transformers.causal import (
    CausalModel,
    is_language_folder,
    load_language_model,
)
from modelblame.errors import InputError
from modelblame.model.lineage import is_a, name_of


def is_language_model(model: Any) -> bool:
    """A causal model's folder, a PEFT adapter's, or a text-generation pipeline."""
    if isinstance(model, str | PathLike):
        return is_language_folder(Path(model))
    return is_a(model, "transformers.TextGenerationPipeline")


def open_language_model(model: Any, base_model: Any, device: str | None) -> CausalModel:
    if isinstance(model, str | PathLike):
        if not isinstance(base_model, str | PathLike | None):
            raise InputError("Give base_model as a folder, like the model.", "base_model")
        base = None if base_model is None else Path(base_model)
        return load_language_model(Path(model), base, device)
    if not is_language_model(model):
        raise InputError(
            f"That {name_of(model)} is no language model with a tokenizer. Give the folder that "
            "it was saved in, or a text-generation pipeline.",
            "model",
        )
    if isinstance(base_model, str | PathLike):
        base_model = load_language_model(Path(base_model), None, device).module
    elif is_language_model(base_model):
        base_model = base_model.model
    return CausalModel(model.model, model.tokenizer, base_model, device)
