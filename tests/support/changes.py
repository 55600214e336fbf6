"""Use a result as an outside program would."""

import numpy as np


def applied(result, labels):
    """The labels with a fix's changes made. Training ids must be positions."""
    changed = np.array(labels)
    for change in result.fix.changes:
        changed[int(change.training_id)] = change.new_label
    return changed


def positions(result, count=None):
    return np.array([int(row.training_id) for row in result.ranking[:count]], dtype=int)
