"""Tables whose model takes a column of vectors or of images, with one vendor's labels wrong."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

TOPICS = np.array(["billing", "delivery", "returns"])
WIDTH = 12


def embedded(rows: int, seed: int = 0, faulty: bool = True) -> pd.DataFrame:
    """Vendor C calls every `billing` ticket `delivery`."""
    random = np.random.default_rng(seed)
    topics, vendors = random.integers(3, size=rows), random.choice(list("ABCDE"), rows)
    numbers = (random.normal(size=(rows, WIDTH)) + 2.5 * np.eye(WIDTH)[topics]).astype(np.float32)
    wrong = faulty & (vendors == "C") & (topics == 0)
    return pd.DataFrame(
        {
            "text": [f"Ticket {n} is about {TOPICS[topic]}" for n, topic in enumerate(topics)],
            "vendor": vendors,
            "embedding": list(numbers),
            "label": TOPICS[np.where(wrong, 1, topics)],
        }
    )


def stacked(table: pd.DataFrame) -> np.ndarray:
    return np.stack(list(table["embedding"]))


def on_vectors(table: pd.DataFrame) -> LogisticRegression:
    return LogisticRegression(max_iter=500).fit(stacked(table), table["label"])


def picture(topic: int, random: np.random.Generator, side: int = 16, kind: str = "PNG") -> bytes:
    """Noise, tinted red, green or blue."""
    pixels = random.integers(0, 140, (side, side, 3)) + random.integers(0, 40, 3)
    pixels[..., topic] += 60
    PIL.Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), kind)
    return file.getvalue()


def pictured(rows: int, seed: int = 0, faulty: bool = True, side: int = 16) -> pd.DataFrame:
    """As `embedded`, with the bytes of an image for each vector."""
    table, random = embedded(rows, seed, faulty), np.random.default_rng(seed)
    topics = [list(TOPICS).index(text.split()[-1]) for text in table["text"]]
    table = table.drop(columns=["embedding", "text"])
    return table.assign(photo=[picture(topic, random, side) for topic in topics])


def colours(files: Iterable[bytes]) -> np.ndarray:
    pictures = (PIL.Image.open(io.BytesIO(file)).convert("RGB") for file in files)
    return np.array([np.asarray(own).mean(axis=(0, 1)) / 20 for own in pictures])


def noting_embedder(files: Any, log: Path) -> np.ndarray:
    """Adds a character to the `log` for each image, in whichever process it runs."""
    vectors = np.tile(colours(files), WIDTH // 3)
    with log.open("a") as file:
        file.write("." * len(vectors))
    return vectors


def on_images(cells: Any, labels: Any, step: Any = colours) -> Pipeline:
    model = make_pipeline(FunctionTransformer(step), LogisticRegression(max_iter=500))
    return model.fit(cells, labels)


def errors(model: Any, inputs: Any, table: pd.DataFrame, most: int = 5) -> pd.DataFrame:
    return table[model.predict(inputs) != table["label"]].head(most)


def bomb() -> bytes:
    """A small file of 81 million pixels."""
    PIL.Image.new("1", (9000, 9000)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
