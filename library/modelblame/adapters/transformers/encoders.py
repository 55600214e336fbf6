"""Feed texts or images to a `transformers` model, through its tokenizer or image processor."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.arrays import Features, Floats

# A tokenizer with no limit gives a huge number for one.
_NO_LIMIT = 1_000_000
# These say how a model was saved, or repeat its classes.
_NO_SETTINGS = {
    *("_name_or_path", "architectures", "dtype", "transformers_version", "use_cache"),
    *("id2label", "label2id", "problem_type"),
}


class _Fed(Runner):
    def __init__(self, module: Any, preprocessor: Any) -> None:
        super().__init__(module)
        self.preprocessor = preprocessor
        self.reads_text = module.main_input_name == "input_ids"
        self.takes_images = not self.reads_text
        pads = getattr(module.config, "pad_token_id", None) is not None
        self.batch_size = 32 if not self.reads_text or (pads and preprocessor.pad_token) else 1

    def _forward(self, batch: Features) -> Any:
        return self.module(**self._prepared(batch))

    def _prepared(self, batch: Features) -> Any:
        cells = np.asarray(batch, dtype=object).ravel().tolist()
        if not self.reads_text:
            mode = "L" if getattr(self.module.config, "num_channels", 3) == 1 else "RGB"
            found = self.preprocessor([_picture(cell, mode) for cell in cells], return_tensors="pt")
        elif not all(isinstance(cell, str) for cell in cells):
            raise TypeError("it takes a text for every row")
        else:
            found = self.preprocessor(
                cells,
                padding=len(cells) > 1,
                padding_side="right",
                truncation=(longest := self._most_tokens()) is not None,
                max_length=longest,
                return_tensors="pt",
            )
        return found.to(self.module.device)

    def _most_tokens(self) -> int | None:
        positions = getattr(self.module.config, "max_position_embeddings", None) or -1
        if (limit := self.preprocessor.model_max_length) < _NO_LIMIT:
            return int(min(limit, positions) if positions > 0 else limit)
        return positions - 2 if positions > 0 else None  # RoBERTa reserves two positions.


class Classifier(_Fed, Encoder):
    def __init__(self, module: Any, preprocessor: Any) -> None:
        super().__init__(module, preprocessor)
        self.labels = [str(name) for _, name in sorted(module.config.id2label.items())]

    def settings(self) -> dict[str, Any]:
        config = self.module.config.to_dict()
        return {key: value for key, value in config.items() if key not in _NO_SETTINGS}

    def shifted(self, coef: Floats, intercept: Floats) -> Any:
        return as_pipeline(super().shifted(coef, intercept), self.preprocessor)


class MeanPooled(_Fed):
    """The mean of the last hidden state, over a text's tokens or an image's patches."""

    def _embed(self, batch: Features) -> Any:
        prepared = self._prepared(batch)
        module = self.module.get_encoder() if self.module.config.is_encoder_decoder else self.module
        states = module(**prepared).last_hidden_state
        if states.ndim == 4:
            return states.mean((2, 3))
        if (mask := prepared.get("attention_mask")) is None:
            return states.mean(1)
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def as_pipeline(model: Any, preprocessor: Any) -> Any:
    from transformers import pipeline

    if model.main_input_name == "input_ids":
        return pipeline("text-classification", model, tokenizer=preprocessor, device=model.device)
    return pipeline(
        "image-classification", model, image_processor=preprocessor, device=model.device
    )


def _picture(cell: Any, mode: str) -> Any:
    """Upright, as `datasets` and the pipelines give it to a processor."""
    from PIL import Image, ImageOps

    content = cell["bytes"] if isinstance(cell, Mapping) else cell
    content = content.read() if hasattr(content, "digest") else content
    if not isinstance(content, bytes):
        raise TypeError("it takes an image for every row")
    return ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert(mode)
