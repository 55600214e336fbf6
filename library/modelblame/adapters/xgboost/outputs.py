"""Take an XGBoost model with several outputs apart, into one model for each."""

import json
from typing import Any

from modelblame.adapters.scikit_learn.outputs import ONE_OUTPUT, altered
from modelblame.adapters.xgboost.booster import NativeXGBoost, booster_of, learner_of
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported


def split(model: Estimator) -> list[Estimator]:
    booster = booster_of(model)
    learner = learner_of(booster)
    if (count := int(learner["learner_model_param"]["num_target"])) < 2:
        raise Unsupported(ONE_OUTPUT)
    if learner["gradient_booster"]["name"] != "gbtree":
        raise Unsupported(f"its booster is {learner['gradient_booster']['name']}")
    saved, config = booster.save_raw("json"), booster.save_config()
    boosters = [_booster(json.loads(saved), json.loads(config), place) for place in range(count)]
    if isinstance(model, NativeXGBoost):
        return [NativeXGBoost(own) for own in boosters]
    return [altered(model, _Booster=own) for own in boosters]


def _booster(saved: dict[str, Any], config: dict[str, Any], place: int) -> Any:
    """A booster of only the trees that belong to one output. This changes its arguments."""
    import xgboost

    model = saved["learner"]["gradient_booster"]["model"]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in model["trees"]):
        raise Unsupported("its multi_strategy is multi_output_tree")
    owned = zip(model["trees"], model["tree_info"], strict=True)
    trees = [tree for tree, output in owned if output == place]
    per_round = int(model["gbtree_model_param"]["num_parallel_tree"])
    model["trees"] = [tree | {"id": number} for number, tree in enumerate(trees)]
    model["tree_info"] = [0] * len(trees)
    model["iteration_indptr"] = list(range(0, len(trees) + 1, per_round))
    for holder in (model, config["learner"]["gradient_booster"]):
        holder["gbtree_model_param"]["num_trees"] = str(len(trees))
    for content in (saved, config):
        parameters = content["learner"]["learner_model_param"]
        # XGBoost 3.1 and later start each output from its own score.
        if len(starts := parameters["base_score"].strip("[]").split(",")) > 1:
            parameters["base_score"] = f"[{starts[place]}]"
        parameters["num_target"] = "1"
    booster = xgboost.Booster(model_file=bytearray(json.dumps(saved), "utf-8"))
    booster.load_config(json.dumps(config))
    return booster
