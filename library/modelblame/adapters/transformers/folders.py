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
    "megatron_config": "code of its own",
}
_CAUSAL = ("ForCausalLM", "LMHeadModel")
_ADAPTER_CONFIG, _ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
#: The kinds of PEFT adapter that only change weights, and load nothing but their own file.
_ADAPTERS = ("LORA", "ADALORA", "IA3", "LOHA", "LOKR")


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


def is_language_folder(path: Path) -> bool:
    """Whether it says that it holds a causal language model, or an adapter of one."""
    try:
        if (path / _ADAPTER_CONFIG).is_file():
            task = json.loads((path / _ADAPTER_CONFIG).read_bytes()).get("task_type")
            if task is not None or not (path / "config.json").is_file():
                return task in ("CAUSAL_LM", None)
        return _is_causal(json.loads((path / "config.json").read_bytes()))
    except (OSError, ValueError, AttributeError, TypeError, KeyError):
        return False


def load_causal_folder(path: Path, base: Path | None) -> tuple[Any, Any, Any]:
    """A language model, its tokenizer, and its base unless that is unknown or under an adapter."""
    if not (path / _ADAPTER_CONFIG).is_file():
        model = _causal_model(path, "model")
        with _reading("model"):
            tokenizer = _tokenizer(path, "model")
        return model, tokenizer, base and _causal_model(base, "base_model")
    if base is None:
        raise ModelError(
            "The folder holds an adapter, whose base is never fetched. Give that model's folder "
            "as base_model.",
            "base_model",
        )
    _check_adapter(path)
    model = _causal_model(base, "base_model")
    with _reading("model"):
        has_tokenizer = (path / "tokenizer_config.json").exists()
        tokenizer = _tokenizer(*(path, "model") if has_tokenizer else (base, "base_model"))
        if len(tokenizer) > model.get_input_embeddings().num_embeddings:
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
            _require_embeddings(path, model)
        return _adapted(model, path), tokenizer, None


def _is_causal(config: dict[str, Any]) -> bool:
    return str((config.get("architectures") or [""])[0]).endswith(_CAUSAL)


def _causal_model(path: Path, field: str) -> Any:
    """In the precision that it was saved in."""
    with _opening(path, field) as config:
        if not _is_causal(config):
            saved = config.get("architectures") or [config.get("model_type")]
            raise ModelError(
                f"The folder holds a {show(saved[0])}. Send a causal language model.", field
            )
        return _model(path, "AutoModelForCausalLM", field, "auto")


def _check_adapter(path: Path) -> None:
    with _reading("model"):
        _require_no_code(path, "model")
        kind = json.loads((path / _ADAPTER_CONFIG).read_bytes()).get("peft_type")
    if kind not in _ADAPTERS:
        raise ModelError(
            f"The adapter is a {show(kind)}. Send one of {listing(_ADAPTERS)}, or save the model "
            "after merge_and_unload."
        )
    if not (path / _ADAPTER_WEIGHTS).is_file():
        raise ModelError(
            f"The folder lacks {_ADAPTER_WEIGHTS}. Weights are read only from safetensors, since "
            "other formats can run code; save it again with save_pretrained."
        )
    if not find_spec("peft"):
        raise ModelError("An adapter needs peft. Install modelblame with the extra [torch].")


def _require_embeddings(path: Path, model: Any) -> None:
    """Tokens that were added to the base's would otherwise have random weights."""
    from safetensors import safe_open

    shape = list(model.get_input_embeddings().weight.shape)
    with safe_open(path / _ADAPTER_WEIGHTS, "pt") as file:
        if not any(file.get_slice(key).get_shape() == shape for key in file.keys()):  # noqa: SIM118
            raise ModelError(
                "The tokenizer has tokens that base_model lacks, and the adapter has no "
                "embeddings for them. Save it with save_embedding_layers=True."
            )


def _adapted(model: Any, path: Path) -> Any:
    from peft import PeftConfig, PeftModelForCausalLM

    adapted = PeftModelForCausalLM(model, PeftConfig.from_pretrained(str(path)))
    loading = adapted.load_adapter(str(path), "default", torch_device="cpu")
    if odd := sorted([*loading.missing_keys, *loading.unexpected_keys]):
        raise ModelError(
            f"The adapter does not fit base_model, at {listing(odd, 3)}. Send the model that it "
            "was trained on.",
            "base_model",
        )
    return adapted.eval()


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
    with _reading(field):
        _require_self_contained(path, field)
        yield json.loads((path / "config.json").read_bytes())


@contextmanager
def _reading(field: str) -> Iterator[None]:
    """Offline and quiet. Whatever fails is the folder's fault."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise ModelError("A network needs PyTorch. Install modelblame with the extra [torch].")
    from huggingface_hub import constants

    was_offline, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        with _quietly():
            yield
    except (MemoryError, ModelblameError):
        raise
    except Exception as error:
        raise ModelError(
            f"The folder of {field} cannot be read ({cause(error)}).", field
        ) from error
    finally:
        constants.HF_HUB_OFFLINE = was_offline


def _require_no_code(path: Path, field: str) -> None:
    def check(settings: dict[str, Any]) -> dict[str, Any]:
        for key, value in settings.items():
            is_kernel = key.endswith("_implementation") and "/" in str(value)
            if needs := "a kernel from a hub" if is_kernel else value and _OUTSIDE.get(key):
                raise ModelError(
                    f"The folder asks for {needs} ({key}), which modelblame never loads.", field
                )
        return settings

    for file in path.glob("*config.json"):
        json.loads(file.read_bytes(), object_hook=check)


def _require_self_contained(path: Path, field: str) -> None:
    if (path / _ADAPTER_CONFIG).exists():
        raise ModelError(
            "The folder holds an adapter, whose base is never fetched. Save the model after "
            "merge_and_unload.",
            field,
        )
    _require_no_code(path, field)
    shards, own = {"model.safetensors"}, {file.name for file in path.glob("*.safetensors")}
    if (index := path / "model.safetensors.index.json").exists():
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
    if not shards <= own:
        raise ModelError(
            f"The folder lacks {listing(sorted(shards - own))}. Weights are read only from its "
            "safetensors, since other formats can run code; save it again with save_pretrained.",
            field,
        )


def _model(path: Path, auto: str, field: str, dtype: str = "float32") -> Any:
    import transformers

    model, loading = getattr(transformers, auto).from_pretrained(
        path,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=True,
        dtype=dtype,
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

    if reads_text(model):
        return _tokenizer(path, field)
    if not any(path.glob("*processor_config.json")):
        raise ModelError("The folder lacks the image processor. Save that into it too.", field)
    return transformers.AutoImageProcessor.from_pretrained(
        path, trust_remote_code=False, local_files_only=True
    )


def _tokenizer(path: Path, field: str) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(path, trust_remote_code=False, local_files_only=True)
    # With no files of its own, a tokenizer is made that knows no words.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ModelError("The folder lacks the tokenizer. Save that into it too.", field)
    return tokenizer
