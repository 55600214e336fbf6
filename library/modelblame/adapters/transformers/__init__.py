"""Hugging Face's text and image classifiers."""

from copy import deepcopy
from typing import Any

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.adapters.transformers.encoders import Classifier, MeanPooled
from modelblame.arrays import Features
from modelblame.errors import Unsupported
from modelblame.model.lineage import is_a


class Transformers:
    def encoder(self, model: Any, like: Encoder | None) -> Encoder:
        """Takes a pipeline, or a bare model that is fed `like` another."""
        if is_a(model, "transformers.Pipeline"):
            module, preprocessor = model.model, model.image_processor or model.tokenizer
        elif isinstance(like, Classifier):
            module, preprocessor = model, like.preprocessor
        else:
            raise Unsupported(
                "it comes without its tokenizer or image processor; give the folder that holds "
                "both, or a pipeline"
            )
        if module.config.problem_type == "multi_label_classification":
            raise Unsupported("it gives a row several labels")
        return Classifier(deepcopy(module), preprocessor)

    def base_encoder(self, model: Any, like: Encoder, sample: Features) -> Runner:
        """Fine-tuning keeps the tokenizer or the image processor, so that serves both."""
        module = (model.model if is_a(model, "transformers.Pipeline") else model).base_model
        if not isinstance(like, Classifier) or any(
            getattr(module.config, name, None) != getattr(like.module.config, name, None)
            for name in ("model_type", "vocab_size")
        ):
            raise Unsupported("it is of another architecture or vocabulary than the model")
        return MeanPooled(deepcopy(module), like.preprocessor)
