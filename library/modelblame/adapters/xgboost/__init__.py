"""XGBoost: its scikit-learn estimators, its Booster, and its JSON and UBJSON files."""

from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone

from modelblame.adapters.protocols import Template, Trainer
from modelblame.adapters.xgboost.booster import NativeXGBoost
from modelblame.adapters.xgboost.training import train_booster
from modelblame.adapters.xgboost.trees import XGBoostTrees
from modelblame.arrays import Estimator
from modelblame.data.readers.cells import Hint
from modelblame.influence.boosting import Boosting
from modelblame.influence.family import Family
from modelblame.influence.trees.source import TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.lineage import is_a


class XGBoost:
    magic, suffix = b"{", "ubj"
    skops_types = (
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
    )

    def load(self, path: Path) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(path.read_bytes()))

    def save(self, model: Any, path: Path) -> None:
        path.write_bytes(model.save_raw(self.suffix))

    def as_estimator(self, model: Any) -> Estimator:
        return NativeXGBoost(model) if is_a(model, "xgboost.Booster") else model

    def column_hints(self, estimator: Estimator) -> dict[str, Hint]:
        native = isinstance(estimator, NativeXGBoost)
        booster = estimator.booster if native else estimator.get_booster()
        if "c" not in (booster.feature_types or []) or not booster.feature_names:
            return {}
        return {
            name: Hint.of_categories(values.to_pylist(), categorical=True)
            for name, values in booster.get_categories(export_to_arrow=True).to_arrow() or []
            if values is not None
        }

    def trees(self, estimator: Estimator) -> TreeSource:
        return XGBoostTrees(estimator)

    def differentiate(self, estimator: Estimator, data: FitData) -> Family:
        return Boosting(self.trees(estimator), data)

    def template(self, fitted: Estimator, inner: Template) -> Estimator:
        unfitted = clone(fitted).set_params(early_stopping_rounds=None, callbacks=None)
        best = fitted.get_booster().attr("best_iteration")
        return unfitted.set_params(n_estimators=int(best) + 1) if best else unfitted

    def trainer(self, estimator: Estimator) -> Trainer | None:
        return partial(train_booster, estimator) if isinstance(estimator, NativeXGBoost) else None
