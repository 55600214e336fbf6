"""scikit-learn's decision trees: alone, in forests, and in GradientBoosting."""

import numpy as np
from scipy import sparse
from sklearn.model_selection import train_test_split

from modelblame.arrays import Estimator, Features, Floats, Ints, Mask
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Logit


class ScikitTrees:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.trees = [t.tree_ for t in np.ravel(getattr(estimator, "estimators_", [estimator]))]
        self.topology = Topology.from_children(
            (t.children_left, t.children_right) for t in self.trees
        )

    def leaves(self, features: Features) -> Ints:
        if sparse.issparse(features):
            rows = sparse.csr_matrix(features, dtype=np.float32)
            rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        else:
            rows = np.ascontiguousarray(features, dtype=np.float32)
        return np.array([tree.apply(rows) for tree in self.trees])

    def means(self, width: int) -> Floats:
        """(nodes, K): each node's mean encoded label."""
        values = np.concatenate([tree.value[:, 0] for tree in self.trees])
        return np.ascontiguousarray(values[:, 1:] if width == 2 else values)

    def parameters(self, data: FitData) -> EnsembleParameters:
        return EnsembleParameters(Link(), np.zeros(1), self.means(0)[:, 0] / len(self.trees))


class ScikitBoostedTrees(ScikitTrees):
    def parameters(self, data: FitData) -> EnsembleParameters:
        model = self.estimator
        values, width = self.means(0)[:, 0] * model.learning_rate, model.estimators_.shape[1]
        if model.init not in (None, "zero"):
            return EnsembleParameters(
                None, np.zeros(width), values, "it starts from another estimator"
            )
        start = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
        link = {"log_loss": Logit(), "exponential": None}.get(model.loss, Link())
        if model.loss not in ("log_loss", "squared_error"):
            return EnsembleParameters(link, start, values, f"its loss is {model.loss}")
        stopping = model.n_iter_no_change is not None
        seeded = isinstance(model.random_state, int)
        return EnsembleParameters(
            link,
            start,
            values,
            rate=model.learning_rate,
            hessian_scale=width / (width - 1) if width > 1 else 1.0,
            in_bag=kept_rows(model, data, model.random_state) if stopping and seeded else True,
            omits=in_effect(
                {
                    "row subsampling": model.subsample < 1,
                    "which rows early stopping held out": stopping and not seeded,
                }
            ),
        )


def kept_rows(model: Estimator, data: FitData, seed: int) -> Mask:
    """Repeat the split with which scikit-learn holds out rows for early stopping."""
    rows = np.arange(len(data.targets))
    kept, _ = train_test_split(
        rows,
        test_size=model.validation_fraction,
        stratify=data.targets if data.task.is_classifier else None,
        random_state=seed,
    )
    return np.isin(rows, kept)
