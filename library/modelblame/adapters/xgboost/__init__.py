"""XGBoost: its scikit-learn estimators, its Booster, and its JSON and UBJSON files."""

from pathlib import Path
from typing import Any

from modelblame.adapters.protocols import LossReader, OwnTable, Template, Trainer
from modelblame.adapters.scikit_learn.outputs import Splitter
from modelblame.adapters.xgboost import outputs, ranking, training
from modelblame.adapters.xgboost.booster import NativeXGBoost, booster_of
from modelblame.adapters.xgboost.losses import loss_of
from modelblame.adapters.xgboost.trees import XGBoostTrees
from modelblame.arrays import Estimator
from modelblame.data.files.readers.cells import Hint
from modelblame.influence.family import Family
from modelblame.influence.log_boosting import boosting_of
from modelblame.influence.trees.source import TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import is_a
from modelblame.model.tasks.regression import Regression


class XGBoost:
    magic, suffix = b"{", "ubj"
    skops_types = (
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
        "xgboost.sklearn.XGBRanker",
    )
    weighs_queries = True

    def load(self, path: Path) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(path.read_bytes()))

    def save(self, model: Any, path: Path) -> None:
        path.write_bytes(model.save_raw(self.suffix))

    def as_estimator(self, model: Any) -> Estimator:
        return NativeXGBoost(model) if is_a(model, "xgboost.Booster") else model

    def column_hints(self, estimator: Estimator) -> dict[str, Hint]:
        booster = booster_of(estimator)
        if "c" not in (booster.feature_types or []) or not booster.feature_names:
            return {}
        return {
            name: Hint.of_categories(values.to_pylist(), categorical=True)
            for name, values in booster.get_categories(export_to_arrow=True).to_arrow() or []
            if values is not None
        }

    def is_told_classes(self, estimator: Estimator) -> bool:
        return isinstance(estimator, NativeXGBoost)

    def loss(self, estimator: Estimator, inner: LossReader) -> Regression:
        return loss_of(estimator)

    def split(self, estimator: Estimator, inner: Splitter) -> list[Estimator]:
        return outputs.split(estimator)

    def trees(self, estimator: Estimator) -> TreeSource:
        return XGBoostTrees(estimator)

    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        if data.task.ranks:
            return ranking.derivative(estimator, data)
        return boosting_of(self.trees(estimator), data)

    def ranking_objective(self, ranker: Estimator) -> str:
        return "custom" if callable(ranker.objective) else ranking.objective_of(ranker)

    def grade_gains(self, ranker: Estimator) -> tuple[float, ...]:
        return ranking.grade_gains(ranker)

    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        return training.template(fitted)

    def assumed_settings(self, fitted: Estimator) -> list[str]:
        return training.assumed_settings(fitted)

    def native_settings(self, native: Estimator) -> dict[str, Any]:
        return training.recorded_settings(native)

    def trainer(self, estimator: Estimator, trained_on: OwnTable) -> Trainer | None:
        native = isinstance(estimator, NativeXGBoost)
        return training.BoosterTrainer(estimator, trained_on) if native else None
