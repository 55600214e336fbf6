"""A table with three outputs, of which one is wrong in a segment."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

NAMES = ["a", "b", "c"]


def planted(labels, rows=300):
    """With `labels`, each output is 0 or 1. The bugs are holdout rows of the segment."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2 * rows, 3)), columns=["u", "v", "w"])
    X["z"] = (random.random(2 * rows) < 0.25).astype(float)
    noise = 0.2 * random.normal(size=(2 * rows, 3))
    true = pd.DataFrame({"a": X.u + X.v, "b": X.v - X.w, "c": X.w + 0.5 * X.u}) + noise
    true = (true > 0).astype(int) if labels else true
    segment = (X.z == 1) & (true.b == 1 if labels else True)
    spoilt = (segment & (random.random(2 * rows) < 0.7)).to_numpy()[:rows]
    y = true[:rows].copy()
    y.loc[spoilt, "b"] = 0 if labels else y.b[spoilt] + 5
    bugs = segment.index[rows:][segment[rows:]][:12]
    return SimpleNamespace(
        X=X[:rows],
        y=y,
        true=true[:rows],
        spoilt=spoilt,
        X_held=X[rows:],
        y_held=true[rows:],
        X_bugs=X.loc[bugs],
        y_bugs=true.loc[bugs],
    )
