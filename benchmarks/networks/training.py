"""Fine-tune a whole network. The same rows, labels and seed are only ever trained once."""

import hashlib
import io
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

CACHE = Path(
    os.environ.get("MODELBLAME_BENCHMARK_CACHE", Path(tempfile.gettempdir(), "modelblame-networks"))
)


@dataclass(frozen=True)
class Trainer:
    """AdamW from the folder `base`, with a tenth of the steps to warm up and then linear decay."""

    base: Path
    classes: tuple[str, ...]
    images: bool
    epochs: int
    rate: float
    batch: int

    def load(self, folder, **settings):
        auto = (
            "AutoModelForImageClassification"
            if self.images
            else "AutoModelForSequenceClassification"
        )
        return getattr(transformers, auto).from_pretrained(folder, **settings)

    def preprocessor(self):
        auto = transformers.AutoImageProcessor if self.images else transformers.AutoTokenizer
        return auto.from_pretrained(self.base)

    def tensors(self, inputs, preprocessor=None):
        """The network's keyword arguments for these texts, or these images' bytes."""
        preprocessor = preprocessor or self.preprocessor()
        if self.images:
            pictures = [Image.open(io.BytesIO(each)).convert("RGB") for each in inputs]
            return dict(preprocessor(pictures, return_tensors="pt"))
        return dict(preprocessor(list(inputs), truncation=True, padding=True, return_tensors="pt"))

    def fit(self, inputs, labels, seed=0, checkpoints=False):
        """The folder of a network trained on these class numbers.

        `checkpoints` are folders beside it, from a third and two thirds of the way.
        """
        key = repr((self.base.name, self.epochs, self.rate, list(inputs), labels.tolist(), seed))
        folder = CACHE / hashlib.sha256(key.encode()).hexdigest()[:16]
        if not (folder / "model.safetensors").exists():
            self.preprocessor().save_pretrained(folder)
            for third, network in enumerate(self._train(inputs, torch.tensor(labels), seed), 1):
                if third == 3:
                    network.save_pretrained(folder)
                elif checkpoints:
                    network.save_pretrained(folder.with_suffix(f".{third}"))
        return folder

    def _train(self, inputs, labels, seed):
        """Yields the network after each third of the steps."""
        tensors = self.tensors(inputs)
        torch.manual_seed(seed)
        network = self.load(self.base, id2label=dict(enumerate(self.classes))).train()
        batches = [
            rows
            for _ in range(self.epochs)
            for rows in torch.randperm(len(labels)).split(self.batch)
        ]
        optimiser = torch.optim.AdamW(network.parameters(), self.rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(
            optimiser, len(batches) // 10, len(batches)
        )
        for step, rows in enumerate(batches, 1):
            network(**take(tensors, rows), labels=labels[rows]).loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            if step in (len(batches) // 3, 2 * len(batches) // 3, len(batches)):
                yield network

    def run(self, folder, inputs):
        """The (rows, width) inputs of a classifier's last layer, and its (rows, classes) logits."""
        network, tensors, embeddings = self.load(folder), self.tensors(inputs), []
        last_layer(network).register_forward_pre_hook(lambda _, given: embeddings.append(given[0]))
        with torch.inference_mode():
            batches = torch.arange(len(inputs)).split(64)
            logits = [network(**take(tensors, rows)).logits for rows in batches]
        return torch.cat(embeddings).numpy(), torch.cat(logits).numpy().astype(np.float64)

    def predict(self, folder, inputs):
        """One plain forward pass, from the folder and the raw inputs to (rows, classes) logits."""
        network, preprocessor = self.load(folder), self.preprocessor()
        with torch.inference_mode():
            batches = (inputs[start : start + 32] for start in range(0, len(inputs), 32))
            logits = [network(**self.tensors(batch, preprocessor)).logits for batch in batches]
        return torch.cat(logits).numpy().astype(np.float64)

    def base_embeddings(self, inputs):
        """(rows, width): the base network's last hidden states, averaged over tokens or pixels."""
        network, tensors = transformers.AutoModel.from_pretrained(self.base), self.tensors(inputs)
        embeddings = []
        with torch.inference_mode():
            for rows in torch.arange(len(inputs)).split(64):
                states = network(**take(tensors, rows)).last_hidden_state
                if self.images:
                    embeddings.append(states.mean(dim=(2, 3)))
                else:
                    mask = tensors["attention_mask"][rows, :, None]
                    embeddings.append((states * mask).sum(dim=1) / mask.sum(dim=1))
        return torch.cat(embeddings).numpy()


def take(tensors, rows):
    return {name: values[rows] for name, values in tensors.items()}


def last_layer(network):
    return [module for module in network.modules() if isinstance(module, torch.nn.Linear)][-1]
