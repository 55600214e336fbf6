"""Hugging Face's text and image classifiers."""

from copy import copy, deepcopy
from typing import Any

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.adapters.transformers.encoders import Classifier, MeanPooled
from modelblame.arrays import Features
from modelblame.data.files.pipelines import settings_of
from modelblame.errors import Unsupported
from modelblame.model.lineage import is_a


class Transformers:
    def encoder(self, model: Any, like: Encoder | None) -> Encoder:
        """Takes a pipeline, or a bare model that is fed `like` another."""
        is_pipeline = is_a(model, "transformers.Pipeline")
        module = model.model if is_pipeline else model
        if isinstance(like, Classifier):
            pipeline = _fed_like(like.feed.pipeline, model) if is_pipeline else like.feed.pipeline
        elif is_pipeline:
            pipeline = model
        else:
            raise Unsupported(
                "it comes without its tokenizer or image processor; give the folder that holds "
                "both, or a pipeline"
            )
        if module.config.num_labels > 1:
            if module.config.problem_type == "regression":
                raise Unsupported("it predicts several values for a row")
            sigmoid = settings_of(pipeline).get("function_to_apply") == "sigmoid"
            if sigmoid or module.config.problem_type == "multi_label_classification":
                raise Unsupported("it gives a row several labels")
        return Classifier(deepcopy(module), pipeline)

    def base_encoder(self, model: Any, like: Encoder, sample: Features) -> Runner:
        """Fine-tuning keeps the tokenizer or the image processor, so that serves both."""
        module = (model.model if is_a(model, "transformers.Pipeline") else model).base_model
        if not isinstance(like, Classifier) or any(
            getattr(module.config, name, None) != getattr(like.module.config, name, None)
            for name in ("model_type", "vocab_size")
        ):
            raise Unsupported("it is of another architecture or vocabulary than the model")
        return MeanPooled(deepcopy(module), like.feed)


def _fed_like(original: Any, retrained: Any) -> Any:
    """A retrained pipeline, with the original's `max_length` and so on unless it has its own."""
    twin = copy(retrained)
    twin._preprocess_params = original._preprocess_params | retrained._preprocess_params
    return twin
