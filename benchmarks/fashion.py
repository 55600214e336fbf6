"""Fashion-MNIST, from Debian's `dataset-fashion-mnist` or from MODELBLAME_FASHION_MNIST."""

import gzip
import os
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ.get("MODELBLAME_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def read_fashion(split):
    """(rows, 784) pixels and (rows,) classes."""
    pixels, classes = (
        np.frombuffer(gzip.decompress((FOLDER / name).read_bytes()), np.uint8, offset=header)
        for name, header in (
            (f"{split}-images-idx3-ubyte.gz", 16),
            (f"{split}-labels-idx1-ubyte.gz", 8),
        )
    )
    return pixels.reshape(len(classes), -1), classes.astype(np.int64)
