"""LightGBM: its scikit-learn estimators, its Booster and its text files."""

from pathlib import Path
from typing import Any

from modelblame.adapters.lightgbm import ranking
from modelblame.adapters.lightgbm.booster import (
    NativeLightGBM,
    booster_of,
    categorical_columns,
    settings_in,
)
from modelblame.adapters.lightgbm.losses import loss_of
from modelblame.adapters.lightgbm.training import BinnedTrainer, template
from modelblame.adapters.lightgbm.trees import LightGBMTrees
from modelblame.adapters.protocols import LossReader, OwnTable, Template, Trainer
from modelblame.arrays import Estimator
from modelblame.data.files.readers.cells import Hint
from modelblame.influence.family import Family
from modelblame.influence.log_boosting import boosting_of
from modelblame.influence.trees.source import TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import is_a
from modelblame.model.tasks.regression import Regression


class LightGBM:
    magic, suffix = b"tree", None
    skops_types = (
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRanker",
        "lightgbm.sklearn.LGBMRegressor",
    )
    weighs_queries = False

    def load(self, path: Path) -> Any:
        import lightgbm

        text = path.read_text(encoding="utf-8")
        if "\nend of trees" not in text:  # LightGBM would read past the end and crash.
            raise ValueError("it ends before its last tree")
        return lightgbm.Booster(model_str=text)

    def save(self, model: Any, path: Path) -> None:
        model.save_model(path)

    def as_estimator(self, model: Any) -> Estimator:
        return NativeLightGBM(model) if is_a(model, "lightgbm.Booster") else model

    def column_hints(self, estimator: Estimator) -> dict[str, Hint]:
        booster = booster_of(estimator)
        lists, names = booster.pandas_categorical or [], booster.feature_name()
        if not lists or len(places := categorical_columns(booster)) != len(lists):
            return {}
        return {
            names[place]: Hint.of_categories(list(values), categorical=True)
            for place, values in zip(places, lists, strict=True)
        }

    def is_told_classes(self, estimator: Estimator) -> bool:
        return isinstance(estimator, NativeLightGBM)

    def loss(self, estimator: Estimator, inner: LossReader) -> Regression:
        return loss_of(estimator)

    def trees(self, estimator: Estimator) -> TreeSource:
        return LightGBMTrees(estimator)

    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        if data.task.ranks:
            return ranking.derivative(estimator, data)
        return boosting_of(self.trees(estimator), data)

    def ranking_objective(self, ranker: Estimator) -> str:
        return ranking.settings_of(ranker).get("objective", "custom")

    def grade_gains(self, ranker: Estimator) -> tuple[float, ...]:
        return ranking.grade_gains(ranker)

    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        return template(fitted)

    def fit_arguments(self, fitted: Estimator) -> dict[str, Any]:
        columns = categorical_columns(fitted.booster_)
        return {"categorical_feature": columns} if columns else {}

    def native_settings(self, native: Estimator) -> dict[str, Any]:
        return settings_in(native.booster.model_to_string(num_iteration=1))

    def trainer(self, estimator: Estimator, trained_on: OwnTable) -> Trainer | None:
        custom = callable(getattr(estimator, "objective", None))
        return None if custom else BinnedTrainer(estimator)
