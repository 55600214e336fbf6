"""XGBoost, read from its own JSON format."""

import json
from typing import Any

import numpy as np

from modelblame.adapters.xgboost.booster import (
    booster_of,
    has_lost_settings,
    rounds_of,
    tree_settings,
)
from modelblame.adapters.xgboost.recovery import Steps, column, recover
from modelblame.arrays import Estimator, Features, Ints, count_rows
from modelblame.errors import Unsupported
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Log, Logit

_DIFFERENTIABLE = {
    "reg:squarederror": Link(),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Log()),
    **dict.fromkeys(("rank:ndcg", "rank:pairwise", "rank:map"), Link()),
    **dict.fromkeys(
        ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"), Logit()
    ),
}
_LINKS = {
    **_DIFFERENTIABLE,
    **dict.fromkeys(("reg:absoluteerror", "reg:pseudohubererror", "reg:quantileerror"), Link()),
}


class XGBoostTrees:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        _, trees = self._read()
        if not trees or int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
            raise Unsupported("it has no trees with one value in each leaf")
        self.topology = Topology.from_children(
            (np.array(tree["left_children"]), np.array(tree["right_children"])) for tree in trees
        )

    @property
    def booster(self) -> Any:
        return booster_of(self.estimator)

    @property
    def rounds(self) -> int:
        return rounds_of(self.estimator)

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
        width = max(int(learner["learner_model_param"]["num_class"]), 1)
        values = column(trees, "split_conditions") * self.topology.is_leaf
        booster, objective = learner["gradient_booster"], learner["objective"]["name"]
        dart = booster["name"] != "gbtree" or "weight_drop" in booster
        if dart or len(trees) != self.rounds * width:
            obstacle = "it uses DART or parallel trees"
            return EnsembleParameters(None, np.zeros(width), values, obstacle)
        link = None if callable(self.estimator.objective) else _LINKS.get(objective)
        start = np.zeros(width) + json.loads(learner["learner_model_param"]["base_score"])
        if link is not None and width == 1:
            start = link.inverse(start)
        if link is None or objective not in _DIFFERENTIABLE:
            obstacle = f"its objective is {self.estimator.objective}"
            return EnsembleParameters(link, start, values, obstacle)
        if (steps := self.steps()) is None:
            obstacle = "its file has lost its learning rate, and its trees do not show it"
            return EnsembleParameters(link, start, values, obstacle)
        settings = tree_settings(self.booster)
        positive = float(learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1))
        monotone = settings["monotone_constraints"].strip("(), 0")
        limited = monotone or float(settings["max_delta_step"])
        poisson, tweedie = (
            learner["objective"].get(f"{name}_regression_param", {})
            for name in ("poisson", "tweedie")
        )
        damping = np.exp(float(poisson.get("max_delta_step", 0)))
        power = float(tweedie.get("tweedie_variance_power", 2 if objective == "reg:gamma" else 1))
        classes, scaled = data.task.is_classifier, positive != 1
        return EnsembleParameters(
            link,
            start,
            values,
            rate=self.topology.by_node(steps.rates),
            l2=steps.l2,
            l1=steps.l1 if steps.l1_shown else max(steps.l1, 1e-12),  # Zero leaves stay zero.
            hessian_scale=2.0 if width > 1 else damping,
            power=power,
            class_weights=np.array([1, positive]) if scaled and classes else None,
            omits=in_effect(
                {
                    "row subsampling": float(settings["subsample"]) < 1,
                    "monotonic constraints or max_delta_step": limited or steps.clipped,
                    "scale_pos_weight": scaled and not classes,
                }
            ),
            complete=False,  # Nothing records a base_margin.
            recorded_hessians=column(trees, "sum_hessian"),
            contradicted=not isinstance(link, Log)
            and not (classes or scaled)
            and _contradicts(learner, trees[0], data),
        )

    def steps(self) -> Steps | None:
        """What the trees show, since settings can change or be lost; else the settings, if kept."""
        trees, settings = self._read()[1], tree_settings(self.booster)
        rate, l2, l1 = (float(f"{float(settings[n]):.7g}") for n in ("eta", "lambda", "alpha"))
        stated = Steps(np.full(len(trees), rate), l2, l1)
        found = recover(trees, self.topology, stated)
        return found or (None if has_lost_settings(self.estimator) else stated)


def _contradicts(learner: dict[str, Any], first_tree: dict[str, Any], data: FitData) -> bool:
    """Under squared error, a root's H is its rows' weight, and a fitted start their mean label."""
    model = learner["learner_model_param"]
    start = np.ravel(json.loads(model["base_score"]))[0]
    # Before version 2, XGBoost always started from a half.
    fitted = model["boost_from_average"] == "1" and start != 0.5
    miss = abs(start - np.average(data.targets, weights=data.weights))
    return bool(
        first_tree["sum_hessian"][0] > data.weights.sum() * (1 + 1e-5)
        or (fitted and miss > 1e-4 * np.abs(data.targets).mean())
    )
