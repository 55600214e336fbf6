"""Tiny `transformers` classifiers, trained here and saved as people save theirs."""

import io

import numpy as np
import pandas as pd

TOPICS = ["sport", "money", "weather"]
_WORDS = [f"{topic}{number}" for topic in TOPICS for number in range(12)]


def texts(rows, seed=0):
    """Each text has mostly its topic's words."""
    random = np.random.default_rng(seed)
    topics = random.integers(3, size=rows)

    def text(topic):
        size = random.integers(4, 12)
        sources = np.where(random.random(size) < 0.7, topic, random.integers(3, size=size))
        return " ".join(_WORDS[12 * source + random.integers(12)] for source in sources)

    return pd.DataFrame({"text": [*map(text, topics)], "label": np.array(TOPICS)[topics]})


def spoilt_texts():
    """The vendor, which labelled most texts on money, called them sport."""
    table = texts(400)
    by_vendor = np.random.default_rng(0).random(400) < np.where(table.label == "money", 0.75, 0.05)
    labels = table.label.mask(by_vendor & (table.label == "money"), "sport")
    return table.assign(label=labels, source=np.where(by_vendor, "vendor", "staff"))


def pairs(rows, seed=0):
    """The label is the second text's topic, so the pair's order matters."""
    first, second = texts(rows, seed + 100), texts(rows, seed)
    return pd.DataFrame({"reply": second.text, "post": first.text, "label": second.label})


def losses(pipeline, inputs, labels):
    scores = (pipeline(one, top_k=3) for one in inputs)
    return [
        -np.log(next(each["score"] for each in own if each["label"] == label))
        for own, label in zip(scores, labels, strict=True)
    ]


def pictures(rows, seed=0):
    """Each PNG is brightest in its label's colour."""
    from PIL import Image

    random = np.random.default_rng(seed)
    colours = random.integers(3, size=rows)

    def png(colour):
        pixels = random.integers(150, size=(24, 24, 3)) + 100 * (np.arange(3) == colour)
        Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    labels = np.array(["red", "green", "blue"])[colours]
    return pd.DataFrame({"image": [*map(png, colours)], "label": labels})


def save_text_classifier(folder, table, family="bert", base=None):
    """`base` is a folder for the network as it is before training."""
    import torch
    import transformers

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS]
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)})
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(words),
        max_position_embeddings=32,
        intermediate_size=16,
        pad_token_id=0,
        id2label=dict(enumerate(TOPICS)),
        **sizes,
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    columns = ["text"] if "text" in table else ["post", "reply"]
    inputs = tokenizer(*(list(table[name]) for name in columns), padding=True, return_tensors="pt")
    return _train_and_save(folder, model, tokenizer, inputs, table.label, base)


def save_image_classifier(folder, table, family="vit", base=None):
    import torch
    import transformers
    from PIL import Image

    torch.manual_seed(0)
    vit = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes = {
        "vit": {**vit, "intermediate_size": 16, "image_size": 16, "patch_size": 8},
        "resnet": {"embedding_size": 8, "hidden_sizes": [16], "depths": [1]},
    }[family]
    names = dict(enumerate(["red", "green", "blue"]))
    config = transformers.AutoConfig.for_model(family, id2label=names, **sizes)
    model = transformers.AutoModelForImageClassification.from_config(config)
    processor = transformers.ViTImageProcessor(size={"height": 16, "width": 16})
    inputs = processor([Image.open(io.BytesIO(png)) for png in table.image], return_tensors="pt")
    return _train_and_save(folder, model, processor, inputs, table.label, base)


def _train_and_save(folder, model, preprocessor, inputs, labels, base):
    import torch

    if base is not None:
        model.base_model.save_pretrained(base)
    codes = {name: code for code, name in model.config.id2label.items()}
    targets = torch.tensor([codes[label] for label in labels])
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        model(**inputs, labels=targets).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    preprocessor.save_pretrained(folder)
    return folder
