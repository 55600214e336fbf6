"""Training tables with wrong labels, and the networks that fine-tuning starts from.

Each table has scattered wrong labels, and one topic that is all filed under another class. Each has
two draws, which share no training row, test row or topic. The ranking was chosen on draw 0, and
draw 1 is the one to report.
"""

import io
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import transformers
from PIL import Image
from sklearn.cluster import KMeans

from benchmarks.fashion import read_fashion
from benchmarks.networks.training import CACHE, Trainer
from modelblame import Debugger
from tests.support.datasets import load

ROWS, ERRORS, MOST_TESTS, TOKENS = 3000, 100, 500, 16
MEMORISED_ROWS = 1000
POOL = {"Scattered": 40, "Topic": 10}
GARMENTS = (
    "top",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
)
#: For each draw: the words that mark a topic, its true class, and the class that it is given.
TOPICS = (
    (r"\boil\b|\bcrude\b", "Business", "SciTech"),
    (r"olympic|athens|medal", "Sports", "Business"),
)
#: For each draw: the garment of which one style is mislabelled, and the class that it is given.
STYLES = ("sandal", "sneaker"), ("bag", "dress")


@dataclass(frozen=True)
class Scenario:
    trainer: Trainer
    inputs: np.ndarray
    labels: np.ndarray
    gold: np.ndarray
    tests: np.ndarray
    truth: np.ndarray
    #: (tests,): those of the mislabelled topic.
    on_topic: np.ndarray

    @cached_property
    def folder(self):
        return self.trainer.fit(self.inputs, self.labels, checkpoints=True)

    @cached_property
    def errors(self):
        """The inputs and classes of the first test errors, outside the topic and within it."""
        return {"Scattered": self._errors(~self.on_topic), "Topic": self._errors(self.on_topic)}

    @cached_property
    def bugs(self):
        """The inputs and classes of the errors that are fixed together."""
        parts = [[part[:count] for part in self.errors[kind]] for kind, count in POOL.items()]
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _errors(self, among):
        rows = np.flatnonzero(among)[:MOST_TESTS]
        logits = self.trainer.predict(self.folder, self.tests[rows])
        rows = rows[logits.argmax(axis=1) != self.truth[rows]][:ERRORS]
        return self.tests[rows], self.truth[rows]

    def debugger(self, base):
        base_model = self.trainer.base if base else None
        return Debugger(self.folder, list(self.inputs), self.labels, base_model=base_model)

    def after_review(self, rows, seed=0):
        """The bugs' logits, once these rows have their gold labels and all is trained again."""
        labels = self.labels.copy()
        labels[rows] = self.gold[rows]
        return self.trainer.predict(self.trainer.fit(self.inputs, labels, seed), self.bugs[0])


def memorised(scenario):
    """A third of the rows, trained on until the network has learned their wrong labels."""
    trainer, rows = scenario.trainer, slice(MEMORISED_ROWS)
    longer = {"epochs": 20} if trainer.images else {"epochs": 4, "rate": 3e-4, "batch": 64}
    return replace(
        scenario,
        trainer=replace(trainer, **longer),
        inputs=scenario.inputs[rows],
        labels=scenario.labels[rows],
        gold=scenario.gold[rows],
    )


def news(draw):
    """The crowd's own wrong labels. A topic is the stories of one class that have certain words."""
    train, test = load("noisy_agnews")
    classes = tuple(sorted(set(train.label)))
    train = train.sample(frac=1, random_state=0)[draw * ROWS :][:ROWS]
    test = test.sample(frac=1, random_state=0)[draw::2]
    words, true, given = TOPICS[draw]
    planted, on_topic = (
        (rows.text.str.contains(words, case=False) & (rows.gold_label == true)).to_numpy()
        for rows in (train, test)
    )
    train = train.assign(label=train.label.mask(planted, given))
    labels, gold, truth = (
        np.searchsorted(classes, column.to_numpy(str))
        for column in (train.label, train.gold_label, test.gold_label)
    )
    trainer = Trainer(minilm(), classes, images=False, epochs=1, rate=2e-4, batch=32)
    texts, tests = train.text.to_numpy(object), test.text.to_numpy(object)
    return Scenario(trainer, texts, labels, gold, tests, truth, on_topic)


def minilm():
    name, folder = "sentence-transformers/all-MiniLM-L6-v2", CACHE / "minilm"
    if not folder.exists():
        transformers.AutoModel.from_pretrained(
            name, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        ).save_pretrained(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, model_max_length=TOKENS)
        tokenizer.save_pretrained(folder)
    return folder


def fashion(draw):
    """A fifth of the labels move to any other class. A topic is one of a garment's four styles."""
    pixels, gold = (part[draw * ROWS :][:ROWS] for part in read_fashion("train"))
    tests, truth = (part[draw::2] for part in read_fashion("t10k"))
    random = np.random.default_rng(draw)
    moved = random.random(len(gold)) < 0.2
    labels = (gold + moved * random.integers(1, len(GARMENTS), len(gold))) % len(GARMENTS)
    true, given = map(GARMENTS.index, STYLES[draw])
    styles = KMeans(4, random_state=0).fit(pixels[gold == true] / 255)
    labels[(gold == true) & (styles.predict(pixels / 255) == 0)] = given
    on_topic = (truth == true) & (styles.predict(tests / 255) == 0)
    trainer = Trainer(resnet(), GARMENTS, images=True, epochs=6, rate=2e-3, batch=64)
    return Scenario(trainer, as_png(pixels), labels, gold, as_png(tests), truth, on_topic)


def resnet():
    """One block from each of ResNet-18's first two stages, as ImageNet left them."""
    name, folder = "microsoft/resnet-18", CACHE / "resnet"
    if not folder.exists():
        whole = transformers.AutoModel.from_pretrained(name)
        shape = transformers.ResNetConfig(
            hidden_sizes=whole.config.hidden_sizes[:2], depths=[1, 1], layer_type="basic"
        )
        (half := transformers.ResNetModel(shape)).load_state_dict(whole.state_dict(), strict=False)
        half.save_pretrained(folder)
        transformers.ViTImageProcessorPil(size={"height": 28, "width": 28}).save_pretrained(folder)
    return folder


def as_png(pixels):
    files = np.empty(len(pixels), dtype=object)
    for row, values in enumerate(pixels):
        Image.fromarray(values.reshape(28, 28)).save(buffer := io.BytesIO(), "PNG")
        files[row] = buffer.getvalue()
    return files
