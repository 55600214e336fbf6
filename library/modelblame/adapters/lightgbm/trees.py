"""LightGBM, read from its own text format."""

import re
from typing import TypeAlias

import numpy as np

from modelblame.adapters.lightgbm.booster import booster_of, settings_in
from modelblame.arrays import Estimator, Features, Floats, Ints, count_rows
from modelblame.errors import Unsupported
from modelblame.influence.trees.source import EnsembleParameters, Topology, in_effect
from modelblame.model.fit_data import FitData, class_counts, class_weights
from modelblame.model.links import Link, Log, Logit, widen

Section: TypeAlias = dict[str, str]
_LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), Link()),
    **dict.fromkeys(("lambdarank", "rank_xendcg"), Link()),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Log()),
    **dict.fromkeys(("binary", "cross_entropy", "multiclass"), Logit()),
}
_DIFFERENTIABLE = (
    *("regression", "poisson", "gamma", "tweedie"),
    *("binary", "cross_entropy", "multiclass", "lambdarank"),
)


class LightGBMTrees:
    """A tree's splits keep their numbers, and its leaves are numbered after them."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.settings, head, trees = _read(estimator)
        if not trees:
            raise Unsupported("it has no trees")
        self.width = int(head["num_tree_per_iteration"])
        self.splits = np.array([int(tree["num_leaves"]) - 1 for tree in trees])
        self.topology = Topology.from_children(
            (_children(tree["left_child"]), _children(tree["right_child"])) for tree in trees
        )
        self.values = np.zeros(len(self.topology.parents))
        self.values[self.topology.is_leaf] = " ".join(tree["leaf_value"] for tree in trees).split()

    def leaves(self, features: Features) -> Ints:
        rows = count_rows(features)
        threads = 0 if rows > 2000 else 1  # Idle OpenMP threads spin, and would slow our own.
        leaves = booster_of(self.estimator).predict(features, pred_leaf=True, num_threads=threads)
        leaves = leaves.toarray() if hasattr(leaves, "toarray") else leaves
        nodes: Ints = leaves.reshape(rows, -1)
        nodes += self.splits.astype(np.int32)
        return nodes.T

    def parameters(self, data: FitData) -> EnsembleParameters:
        objective, boosting = self.settings.get("objective"), self.settings.get("boosting")
        reshaped = self._number("linear_tree") or self._number("reg_sqrt")
        scaled = self._number("sigmoid", 1) != 1 and not data.task.ranks
        plain = not reshaped and boosting != "rf" and not scaled
        link = _LINKS.get(objective or "") if plain else None
        obstacle = in_effect(
            {
                f"its objective is {objective}": objective not in _DIFFERENTIABLE,
                f"its boosting type is {boosting}": boosting not in ("gbdt", "goss"),
                "it uses linear_tree, reg_sqrt or sigmoid": not plain,
            }
        )
        if objective == "custom" and data.task.is_classifier:
            obstacle = ("its objective is custom, and its raw scores are read as log odds",)
        if obstacle or link is None or self.width > data.task.width:
            obstacle = obstacle or ("it scores classes that it does not name",)
            return EnsembleParameters(link, np.zeros(self.width), self.values, obstacle[0])
        balance = class_weights(self.estimator, data)
        _, head, trees = _read(self.estimator)
        rates = np.array([float(tree["shrinkage"]) for tree in trees])
        # Adding the starting score to a tree overwrites its rate with 1. An init_score replaces
        # that score, and so leaves the rate.
        started = (
            not data.task.ranks
            and self._number("boost_from_average")
            and (rates[: self.width] == 1).any()
        )
        start, values = self._unfold_start(link, data, balance, bool(started))
        rate, rows = self._number("learning_rate"), sum(_numbers(trees[0], "leaf_count"))
        recorded = (rates != 1) & (self.splits > 0)
        rates[~recorded] = rates[recorded][0] if recorded.any() else rate
        powers = {"gamma": 2.0, "tweedie": self._number("tweedie_variance_power")}
        damping = np.exp(self._number("poisson_max_delta_step")) if objective == "poisson" else 1.0
        return EnsembleParameters(
            link,
            start,
            values,
            rate=self.topology.by_node(rates),
            l2=self._l2(head, trees),
            l1=self._number("lambda_l1"),
            hessian_scale=self.width / (self.width - 1) if self.width > 1 else damping,
            power=powers.get(objective or "", 1.0),
            class_weights=self._with_positive_weight(balance, data),
            omits=self._omits(scheduled=bool(started and np.ptp(rates))),
            # A native file keeps no record of class_weight.
            complete=bool(started and rate != 1)
            and (hasattr(self.estimator, "booster_") or not data.task.is_classifier),
            recorded_hessians=self._by_leaf(trees, "leaf_weight"),
            contradicted=bool(self.splits[0] and rows > len(data.targets)),
        )

    def _by_leaf(self, trees: list[Section], name: str) -> Floats:
        """(nodes,): a field of the leaves, and 0 where a tree never split."""
        column = np.zeros(len(self.values))
        for tree, end in zip(trees, self.topology.starts[1:], strict=True):
            numbers = _numbers(tree, name)
            column[end - len(numbers) : end] = numbers
        return column

    def _l2(self, head: Section, trees: list[Section]) -> Floats:
        """(nodes,): a split among more than a few categories adds `cat_l2` for its two leaves."""
        bins = np.array([info.count(":") + 1 for info in head["feature_infos"].split()])
        many = bins > self._number("max_cat_to_onehot")
        grouping = np.zeros(len(self.values), dtype=bool)
        for tree, first in zip(trees, self.topology.starts, strict=False):
            if tree["num_cat"] != "0":
                categorical = _numbers(tree, "decision_type") % 2 == 1
                features = _numbers(tree, "split_feature").astype(int)
                grouping[first : first + len(features)] = categorical & many[features]
        return self._number("lambda_l2") + self._number("cat_l2") * grouping[self.topology.parents]

    def _number(self, name: str, default: float = 0.0) -> float:
        return float(self.settings.get(name) or default)

    def _unfold_start(
        self, link: Link, data: FitData, balance: Floats | None, started: bool
    ) -> tuple[Floats, Floats]:
        """LightGBM adds its starting score to the first round's leaves; take it out again."""
        mean = np.average(data.encoded, axis=0, weights=data.weighted_by(balance))
        start = np.log(np.maximum(widen(mean), 1e-15)) if self.width == 2 else link.inverse(mean)
        start = start * started
        values, starts = self.values.copy(), self.topology.starts
        for tree in range(self.width):
            values[starts[tree] : starts[tree + 1]] -= start[tree]
        return start, values * self.topology.is_leaf

    def _with_positive_weight(self, balance: Floats | None, data: FitData) -> Floats | None:
        if self.settings["objective"] != "binary":
            return balance
        extra = np.array([1.0, self._number("scale_pos_weight", 1)])
        if self._number("is_unbalance"):
            counts = class_counts(data)
            extra *= counts.max() / np.maximum(counts, 1)
        return balance if (extra == 1).all() else extra * (1 if balance is None else balance)

    def _omits(self, scheduled: bool) -> tuple[str, ...]:
        fractions = [self._number(f"{kind}bagging_fraction", 1) for kind in ("", "pos_", "neg_")]
        goss = "goss" in (self.settings.get("data_sample_strategy"), self.settings.get("boosting"))
        return in_effect(
            {
                "row subsampling": goss or (self._number("bagging_freq") and min(fractions) < 1),
                "monotonic constraints": self.settings.get("monotone_constraints", "").strip("0,"),
                "max_delta_step": self._number("max_delta_step") > 0,
                "path smoothing": self._number("path_smooth") > 0,
                "quantised gradients": self._number("use_quantized_grad"),
                "the first round's learning rate, which is not recorded": scheduled,
            }
        )


def _read(estimator: Estimator) -> tuple[Section, Section, list[Section]]:
    """The settings, the header and the trees, cut to the best round as `predict` is."""
    text = booster_of(estimator).model_to_string()
    sections = text.partition("\nend of trees")[0].split("\nTree=")
    head, *trees = (dict(re.findall(r"^(\w+)=(.*)$", s, re.MULTILINE)) for s in sections)
    return settings_in(text), head, trees


def _numbers(tree: Section, name: str) -> Floats:
    return np.array(tree.get(name, "").split(), dtype=np.float64)


def _children(numbers: str) -> Ints:
    """LightGBM writes the leaf l as -(l + 1)."""
    children = np.array(numbers.split(), dtype=np.int64)
    splits = len(children)
    return np.concatenate(
        [np.where(children < 0, splits + ~children, children), [-1] * (splits + 1)]
    )
