"""Run a `transformers` model in batches, and check that against its own pipeline."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np

from modelblame.adapters.pytorch.encoder import Encoder, Runner, Task
from modelblame.adapters.transformers.feeding import Feed, cells_of, reads_text, texts_of
from modelblame.arrays import Features, Floats, Ints, spaced
from modelblame.data.files.pipelines import settings_of
from modelblame.errors import ModelError, cause

# These say how a model was saved, or repeat its classes.
_NO_SETTINGS = {
    *("_name_or_path", "architectures", "dtype", "transformers_version", "use_cache"),
    *("id2label", "label2id", "problem_type"),
}
_CHECKED_ROWS = 6


class _Fed(Runner):
    def __init__(self, module: Any, feed: Feed) -> None:
        super().__init__(module)
        self.feed = feed
        self.takes_images = not reads_text(module)
        # A decoder without a padding token refuses several rows at once, even unpadded.
        alone = reads_text(module) and getattr(module.config, "pad_token_id", None) is None
        self.batch_size = 1 if alone else 32

    def _batches(self, inputs: Features) -> Iterator[tuple[Ints, Features]]:
        return self.feed.batches(inputs, self.batch_size)

    def _forward(self, batch: Features) -> Any:
        return self.module(**self._stacked(batch))

    def _stacked(self, batch: Features) -> dict[str, Any]:
        import torch

        stacked = {name: torch.cat([row[name] for row in batch]) for name in batch[0]}
        return {name: tensor.to(self.module.device) for name, tensor in stacked.items()}


class Classifier(_Fed, Encoder):
    def __init__(self, module: Any, pipeline: Any) -> None:
        """`module` takes the place of the pipeline's model."""
        super().__init__(module, Feed(_with_model(pipeline, module)))
        self.labels = [str(name) for _, name in sorted(module.config.id2label.items())]
        self.is_regressor = module.config.problem_type == "regression"

    def settings(self) -> dict[str, Any]:
        config = self.module.config.to_dict()
        return {key: value for key, value in config.items() if key not in _NO_SETTINGS}

    def shifted(self, coef: Floats, intercept: Floats) -> Any:
        return _with_model(self.feed.pipeline, super().shifted(coef, intercept))

    def check(self, inputs: Features, predict: Callable[[Ints], Floats], task: Task) -> None:
        """Each of a few rows must get from us what the pipeline gives for it alone."""
        if self.feed.is_grey:
            return
        cells = cells_of(inputs)
        rows = spaced(len(cells), _CHECKED_ROWS)
        if not self.takes_images:
            lengths = [sum(map(len, texts_of(cell))) for cell in cells]
            rows = np.union1d(rows, [np.argmin(lengths), np.argmax(lengths)])
        outputs = predict(rows)[:, -self.outputs :]
        for row, ours in zip(rows, outputs, strict=True):
            by_label = sorted(zip(self.labels or (), ours.tolist(), strict=True))
            expected = [score for _, score in by_label]
            theirs = self._scores_alone(cells[row], task)
            if len(theirs) != len(ours) or not np.allclose(theirs, expected, rtol=1e-3, atol=1e-3):
                raise ModelError(
                    f"The model's pipeline gives {np.round(theirs, 3).tolist()} for row {row} "
                    f"(counted from 0), but its network gives {np.round(expected, 3).tolist()}. If "
                    'it predicts a value, set problem_type="regression" in its config. Otherwise '
                    "send a plain classification pipeline, with no function_to_apply."
                )

    def _scores_alone(self, cell: Any, task: Task) -> list[float]:
        """The pipeline's scores for one row, in the order of their labels' names."""
        pipeline = _with_model(self.feed.pipeline, self.module)
        given, arguments = self.feed.call(cell)
        function = settings_of(pipeline).get("function_to_apply")
        if task == "classes" and function == "none":  # Raw scores stand for these probabilities.
            arguments["function_to_apply"] = "sigmoid" if self.outputs == 1 else "softmax"
        elif task == "values" and function is None:
            # A config without a problem_type gets a sigmoid, which cannot give such labels.
            arguments["function_to_apply"] = "none"
        try:
            found = pipeline(given, top_k=self.outputs, **arguments)
            return [score for _, score in sorted((str(f["label"]), f["score"]) for f in found)]
        except MemoryError:
            raise
        except Exception as error:
            raise ModelError(
                f"The model's pipeline gives no label and score for a row ({cause(error)})."
            ) from error


class MeanPooled(_Fed):
    """The mean of the last hidden state, over a text's tokens or an image's patches."""

    def _embed(self, batch: Features) -> Any:
        prepared = self._stacked(batch)
        module = self.module.get_encoder() if self.module.config.is_encoder_decoder else self.module
        states = module(**prepared).last_hidden_state
        if states.ndim == 4:
            return states.mean((2, 3))
        if (mask := prepared.get("attention_mask")) is None:
            return states.mean(1)
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def _with_model(pipeline: Any, module: Any) -> Any:
    """A pipeline of the same class and settings around another model, wherever that one is."""
    twin = copy(pipeline)
    twin.model, twin.device = module, module.device
    return twin
