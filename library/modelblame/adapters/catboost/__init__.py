"""CatBoost: its estimators and its binary files."""

from pathlib import Path
from typing import Any

from modelblame.adapters.catboost.losses import loss_of
from modelblame.adapters.catboost.trees import CatBoostTrees
from modelblame.adapters.protocols import LossReader, Template
from modelblame.arrays import Estimator
from modelblame.data.files.readers.cells import Hint
from modelblame.influence.boosting import Boosting
from modelblame.influence.family import Family
from modelblame.influence.trees.source import TreeSource
from modelblame.influence.vector_boosting import VectorBoosting
from modelblame.model.fit_data import FitData
from modelblame.model.tasks.regression import Regression

# Other names for what a template sets itself, and the settings of early stopping.
_NOT_REUSED = (
    *("n_estimators", "num_trees", "num_boost_round", "eta", "random_seed", "silent"),
    *("logging_level", "early_stopping_rounds", "use_best_model", "od_type", "od_wait"),
    *("od_pval", "best_model_min_trees", "save_snapshot", "snapshot_file", "snapshot_interval"),
)
# CatBoost picks their defaults by the number of rounds, which early stopping changes.
_PICKED_BY_ROUNDS = ("leaf_estimation_iterations", "max_ctr_complexity", "boosting_type")


class CatBoost:
    magic, suffix = b"CBM1", None
    skops_types = ("catboost.core.CatBoostClassifier", "catboost.core.CatBoostRegressor")

    def load(self, path: Path) -> Any:
        import catboost

        regression = not len(catboost.CatBoost().load_model(str(path)).classes_)
        kind = catboost.CatBoostRegressor if regression else catboost.CatBoostClassifier
        return kind().load_model(str(path))

    def save(self, model: Any, path: Path) -> None:
        model.save_model(str(path))

    def column_hints(self, estimator: Estimator) -> dict[str, Hint]:
        names = estimator.feature_names_
        # It hashes the category 7 as it does "7".
        codes = {names[place]: Hint("any") for place in estimator.get_cat_feature_indices()}
        return codes | {names[p]: Hint("text") for p in estimator.get_text_feature_indices()}

    def loss(self, estimator: Estimator, inner: LossReader) -> Regression:
        return loss_of(estimator)

    def trees(self, estimator: Estimator) -> TreeSource:
        return CatBoostTrees(estimator)

    def is_told_classes(self, estimator: Estimator) -> bool:
        return any(estimator.get_params().get(name) for name in ("classes_count", "class_names"))

    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        softmax = estimator.get_all_params().get("loss_function") == "MultiClass"
        return (VectorBoosting if softmax else Boosting)(self.trees(estimator), data)

    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        settings = {k: v for k, v in fitted.get_params().items() if k not in _NOT_REUSED}
        picked = fitted.get_all_params()
        settings |= {name: picked[name] for name in _PICKED_BY_ROUNDS if name in picked}
        settings |= {
            "iterations": fitted.tree_count_,
            "learning_rate": fitted.learning_rate_,
            "random_state": fitted.random_seed_,
            "cat_features": fitted.get_cat_feature_indices() or None,
            "text_features": fitted.get_text_feature_indices() or None,
            "embedding_features": fitted.get_embedding_feature_indices() or None,
            "verbose": False,
            "allow_writing_files": False,
        }
        return type(fitted)(**settings)
