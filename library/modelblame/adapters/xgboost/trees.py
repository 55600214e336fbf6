"""XGBoost, read from its own JSON format."""

import json
from typing import Any

import numpy as np

from modelblame.arrays import Estimator, Features, Floats, Ints, count_rows
from modelblame.errors import Unsupported
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Log, Logit

_DIFFERENTIABLE = {
    "reg:squarederror": Link(),
    **dict.fromkeys(("binary:logistic", "multi:softprob", "multi:softmax"), Logit()),
}
_LINKS = {
    **_DIFFERENTIABLE,
    **dict.fromkeys(("reg:absoluteerror", "reg:pseudohubererror", "reg:quantileerror"), Link()),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Log()),
}


class XGBoostTrees:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.native = not hasattr(estimator, "get_booster")
        learner, trees = self._read()
        if not trees or int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
            raise Unsupported("it has no trees with one value in each leaf")
        self.topology = Topology.from_children(
            (np.array(tree["left_children"]), np.array(tree["right_children"])) for tree in trees
        )
        self.objective = learner["objective"]["name"]

    @property
    def booster(self) -> Any:
        return self.estimator.booster if self.native else self.estimator.get_booster()

    @property
    def rounds(self) -> int:
        """After early stopping, predict uses fewer rounds than the model holds."""
        if self.native:
            return int(self.estimator.rounds)
        best = self.booster.attr("best_iteration")
        return int(best) + 1 if best else int(self.booster.num_boosted_rounds())

    def _read(self) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        learner = json.loads(self.booster.save_raw("json"))["learner"]
        booster = learner["gradient_booster"]
        model = booster.get("gbtree", booster)["model"]
        ends = model.get("iteration_indptr")
        return learner, model["trees"][: ends[self.rounds]] if ends else []

    def leaves(self, features: Features) -> Ints:
        from xgboost import DMatrix

        missing = getattr(self.estimator, "missing", np.nan)
        rows = DMatrix(features, missing=missing, enable_categorical=True)
        leaves = self.booster.predict(rows, pred_leaf=True, iteration_range=(0, self.rounds))
        return np.asarray(leaves, dtype=np.int32).reshape(count_rows(features), -1).T

    def parameters(self, data: FitData) -> EnsembleParameters:
        learner, trees = self._read()
        width = data.encoded.shape[1]
        values = _column(trees, "split_conditions") * self.topology.is_leaf
        booster = learner["gradient_booster"]
        if (
            booster["name"] != "gbtree"
            or "weight_drop" in booster
            or len(trees) != self.rounds * width
        ):
            return EnsembleParameters(
                None, np.zeros(width), values, "it uses DART or parallel trees"
            )
        link = None if callable(self.estimator.objective) else _LINKS.get(self.objective)
        start = np.zeros(width) + json.loads(learner["learner_model_param"]["base_score"])
        if link is not None and width == 1:
            start = link.inverse(start)
        if link is None or self.objective not in _DIFFERENTIABLE:
            return EnsembleParameters(
                link, start, values, f"its objective is {self.estimator.objective}"
            )
        config = json.loads(self.booster.save_config())["learner"]["gradient_booster"]
        settings = config["tree_train_param"]
        rate, l2 = float(settings["eta"]), float(settings["lambda"])
        if self.native:
            rate, l2 = _recover_settings(trees, self.topology) or (rate, l2)
        positive = float(learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1))
        return EnsembleParameters(
            link,
            start,
            values,
            rate=rate,
            l2=l2,
            l1=float(settings["alpha"]),
            hessian_scale=2.0 if width > 1 else 1.0,
            class_weights=np.array([1, positive]) if positive != 1 and data.is_classifier else None,
            omits=in_effect(
                {
                    "row subsampling": float(settings["subsample"]) < 1,
                    "monotonic constraints": settings["monotone_constraints"].strip("(), 0"),
                    "max_delta_step": float(settings["max_delta_step"]) > 0,
                }
            ),
            complete=not self.native,
        )


def _column(trees: list[dict[str, Any]], name: str) -> Floats:
    return np.concatenate([tree[name] for tree in trees], dtype=np.float64)


def _recover_settings(
    trees: list[dict[str, Any]], topology: Topology
) -> tuple[float, float] | None:
    """The learning rate and lambda, which XGBoost's files do not keep, from the trees themselves.

    A node's G is `-weight * (H + lambda)`, a leaf's weight is its value over the rate, and the G of
    two sibling leaves add up to their parent's. That is linear in rate, rate * lambda and lambda.
    """
    weights, hessians = _column(trees, "base_weights"), _column(trees, "sum_hessian")
    values = _column(trees, "split_conditions")
    leaves = np.flatnonzero(topology.is_leaf & (topology.parents >= 0))
    above, size = topology.parents[leaves], len(values)
    twigs = np.bincount(above, minlength=size) == 2
    if twigs.sum() < 3:
        return None
    summed = np.bincount(above, values[leaves], size)
    known = np.bincount(above, (values * hessians)[leaves], size)
    terms = np.column_stack([weights * hessians, weights, -summed])[twigs]
    rate, _, _ = np.linalg.lstsq(terms, known[twigs])[0]
    if rate <= 0:
        return None
    # rate * lambda and lambda are nearly collinear, so settle lambda with the rate known.
    terms = np.column_stack([weights * hessians, rate * weights - summed])[twigs]
    rate, l2 = np.linalg.lstsq(terms, known[twigs])[0]
    return (float(f"{rate:.5g}"), max(float(f"{l2:.4g}"), 0.0)) if rate > 0 else None
