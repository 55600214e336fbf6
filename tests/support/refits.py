"""What real refits say, for models with and without probabilities."""

import numpy as np
from scipy.special import softmax


def probabilities(model, rows):
    """Its own, or else the softmax of its decision scores."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    scores = model.decision_function(rows)
    return softmax(np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, axis=1)
