"""Turn texts, pairs of texts or images into a model's inputs, as its pipeline does for one row."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from modelblame.arrays import Features, Ints, blocks
from modelblame.data.files.pipelines import settings_of

_POSITION_TABLES = ("position_embeddings", "embed_positions", "positions_embed", "wpe")


def reads_text(module: Any) -> bool:
    return bool(module.main_input_name == "input_ids")


def cells_of(inputs: Features) -> list[Any]:
    """Each row's text or image, or the tuple of its two texts."""
    cells = np.asarray(inputs, dtype=object)
    if cells.ndim == 2 and cells.shape[1] == 2:
        return list(map(tuple, cells.tolist()))
    return list(cells.ravel().tolist())


def texts_of(cell: Any) -> tuple[str, ...]:
    """A row's one text, or its pair."""
    texts = cell if isinstance(cell, tuple) else (cell,)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"it takes {'two texts' if len(texts) == 2 else 'a text'} for every row")
    return texts


class Feed:
    def __init__(self, pipeline: Any) -> None:
        self.pipeline = pipeline
        self._settings = settings_of(pipeline)
        self._settings.pop("function_to_apply", None)
        self._most_tokens = _most_tokens(pipeline.model, bool(self._settings.get("truncation")))

    def batches(self, inputs: Features, size: int) -> Iterator[tuple[Ints, list[Any]]]:
        """Each batch's places among the inputs, and its rows' tensors.

        Only rows of one shape share a batch. Padding would change what some models predict: XLNet
        reads its last token, and others mix the padding in or number positions from it.
        """
        cells = cells_of(inputs)
        for block in blocks(len(cells), 8 * size if reads_text(self.pipeline.model) else size):
            rows = {place: self._tensors(cells[place]) for place in range(block.start, block.stop)}
            alike = defaultdict(list)
            for place, tensors in rows.items():
                alike[tuple(tensor.shape for tensor in tensors.values())].append(place)
            for places in alike.values():
                for batch in blocks(len(places), size):
                    yield np.array(places[batch]), [rows[place] for place in places[batch]]

    def call(self, cell: Any) -> tuple[Any, dict[str, Any]]:
        """A cell as the pipeline takes it, and the cut that it needs if it is too long."""
        if not reads_text(self.pipeline.model):
            return _picture(cell, "RGB"), {}
        return _as_argument(cell), self._cut(self._tokens(cell))

    def _tensors(self, cell: Any) -> Any:
        if reads_text(self.pipeline.model):
            tokens = self._tokens(cell)
            return self._tokens(cell, **cut) if (cut := self._cut(tokens)) else tokens
        if self.is_grey:
            return self.pipeline.image_processor(_picture(cell, "L"), return_tensors="pt")
        return self.pipeline.preprocess(_picture(cell, "RGB"))

    @property
    def is_grey(self) -> bool:
        """True for a model of one colour channel, to which a pipeline would give RGB images."""
        return getattr(self.pipeline.model.config, "num_channels", 3) == 1

    def _tokens(self, cell: Any, **cut: Any) -> Any:
        return self.pipeline.preprocess(_as_argument(cell), **self._settings | cut)

    def _cut(self, tokens: Any) -> dict[str, Any]:
        too_long = self._most_tokens and tokens["input_ids"].shape[1] > self._most_tokens
        # A pipeline may say which text of a pair is to lose its end.
        own = self._settings.get("truncation")
        way = own if own in ("only_first", "only_second") else True
        return {"truncation": way, "max_length": self._most_tokens} if too_long else {}


def _as_argument(cell: Any) -> Any:
    """A text or a pair, as a pipeline takes it."""
    first, *second = texts_of(cell)
    return {"text": first, "text_pair": second[0]} if second else first


def _most_tokens(module: Any, truncates: bool) -> int | None:
    """The longest text that the model is given, whatever limit its tokenizer states."""
    positions = getattr(module.config, "max_position_embeddings", None) or 0
    if positions <= 0 or not reads_text(module):
        return None
    for name, table in module.named_modules():
        if name.endswith(_POSITION_TABLES):
            # RoBERTa and its kin number their positions from just past the padding token's.
            if (padding := getattr(table, "padding_idx", None)) is None:
                return int(positions)
            return int(min(positions, len(table.weight) - padding - 1))
    return int(positions) if truncates else None  # Relative positions take a text of any length.


def _picture(cell: Any, mode: str) -> Any:
    """Upright, as `datasets` and the pipelines give it to a processor."""
    from PIL import Image, ImageOps

    content = cell["bytes"] if isinstance(cell, Mapping) else cell
    content = content.read() if hasattr(content, "digest") else content
    if not isinstance(content, bytes):
        raise TypeError("it takes an image for every row")
    return ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert(mode)
