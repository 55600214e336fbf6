"""Open a folder that `save_pretrained` wrote. None of its code runs, and nothing is fetched."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from modelblame.adapters.transformers.feeding import reads_text
from modelblame.data.files.pipelines import read_settings
from modelblame.errors import ModelblameError, ModelError, cause, listing, show

_CLASSIFIERS = {
    "ForSequenceClassification": "AutoModelForSequenceClassification",
    "ForImageClassification": "AutoModelForImageClassification",
}
#: By the key of a setting, what it would bring from outside the folder's safetensors.
_OUTSIDE = {
    "auto_map": "code of its own",
    "custom_pipelines": "code of its own",
    "quantization_config": "a quantisation library",
    "transformers_weights": "another file of weights",
    "configuration_files": "another file of settings",
    "backbone": "another model",
}


def load_folder(path: Path, field: str = "model") -> Any:
    """A classifier's folder, as a `transformers` pipeline."""
    with _opening(path, field) as config:
        saved = config.get("architectures") or [config.get("model_type")]
        kinds = [auto for end, auto in _CLASSIFIERS.items() if str(saved[0]).endswith(end)]
        if not kinds:
            raise ModelError(
                f"The folder holds a {show(saved[0])}. Send a sequence or image classifier.", field
            )
        model = _model(path, kinds[0], field)
        return _pipeline(model, _preprocessor(path, model, field), read_settings(path))


def _pipeline(model: Any, preprocessor: Any, settings: dict[str, Any] | None) -> Any:
    """A folder that has no settings of its own cuts texts at its tokenizer's limit."""
    from transformers import pipeline

    if reads_text(model):
        task, given = "text-classification", {"tokenizer": preprocessor}
        settings = {"truncation": True} if settings is None else settings
    else:
        task, given = "image-classification", {"image_processor": preprocessor}
    return pipeline(task, model, device=model.device, **given, **settings or {})


def load_base_folder(path: Path, field: str = "base_model") -> Any:
    """Any encoder's folder, without whatever head it has."""
    with _opening(path, field):
        return _model(path, "AutoModel", field)


def replace_weights(path: Path, pipeline: Any) -> None:
    """Make a classifier's folder that of its refit. Its tokenizer or image processor stays."""
    for file in (*path.glob("*.safetensors"), *path.glob("*.safetensors.index.json")):
        file.unlink()
    with _quietly():
        pipeline.model.save_pretrained(path)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without progress bars, and reports on weights that are checked here."""
    from transformers.utils import logging

    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


@contextmanager
def _opening(path: Path, field: str) -> Iterator[dict[str, Any]]:
    """Gives its config, once the folder is known to be self-contained."""
    if not (path / "config.json").is_file():
        raise ModelError(
            f"{field} must be a folder with config.json in it, as save_pretrained writes.", field
        )
    if not (find_spec("torch") and find_spec("transformers")):
        raise ModelError("A network needs PyTorch. Install modelblame with the extra [torch].")
    from huggingface_hub import constants

    was_offline, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        _require_self_contained(path, field)
        with _quietly():
            yield json.loads((path / "config.json").read_bytes())
    except (MemoryError, ModelblameError):
        raise
    except Exception as error:
        raise ModelError(
            f"The folder of {field} cannot be read ({cause(error)}).", field
        ) from error
    finally:
        constants.HF_HUB_OFFLINE = was_offline


def _require_self_contained(path: Path, field: str) -> None:
    def check(settings: dict[str, Any]) -> dict[str, Any]:
        for key, value in settings.items():
            is_kernel = key.endswith("_implementation") and "/" in str(value)
            if needs := "a kernel from a hub" if is_kernel else value and _OUTSIDE.get(key):
                raise ModelError(
                    f"The folder asks for {needs} ({key}), which modelblame never loads.", field
                )
        return settings

    if (path / "adapter_config.json").exists():
        raise ModelError(
            "The folder holds an adapter, whose base is never fetched. Save the model after "
            "merge_and_unload.",
            field,
        )
    for file in path.glob("*config.json"):
        json.loads(file.read_bytes(), object_hook=check)
    shards, own = {"model.safetensors"}, {file.name for file in path.glob("*.safetensors")}
    if (index := path / "model.safetensors.index.json").exists():
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
    if not shards <= own:
        raise ModelError(
            f"The folder lacks {listing(sorted(shards - own))}. Weights are read only from its "
            "safetensors, since other formats can run code; save it again with save_pretrained.",
            field,
        )


def _model(path: Path, auto: str, field: str) -> Any:
    import torch
    import transformers

    model, loading = getattr(transformers, auto).from_pretrained(
        path,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=True,
        dtype=torch.float32,
        output_loading_info=True,
    )
    unused = ("pooler.",) if auto == "AutoModel" else ()
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(unused)):
        raise ModelError(
            f"The folder lacks the weights {listing(missing)}, which would be random.", field
        )
    return model


def _preprocessor(path: Path, model: Any, field: str) -> Any:
    import transformers

    safely = {"trust_remote_code": False, "local_files_only": True}
    if not reads_text(model):
        if any(path.glob("*processor_config.json")):
            return transformers.AutoImageProcessor.from_pretrained(path, **safely)
        lacking = "image processor"
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(path, **safely)
        # With no files of its own, a tokenizer is made that knows no words.
        if len(tokenizer) > len(tokenizer.all_special_tokens):
            return tokenizer
        lacking = "tokenizer"
    raise ModelError(f"The folder lacks the {lacking}. Save that into it too.", field)
