"""Train again, as a scikit-learn estimator or through LightGBM's own interface."""

from typing import Any

import numpy as np
from sklearn.base import clone

from modelblame.adapters.lightgbm.booster import (
    NativeLightGBM,
    booster_of,
    categorical_columns,
    settings_in,
)
from modelblame.arrays import Estimator, Features
from modelblame.model.fit_data import FitData, class_weights
from modelblame.pieces import scratch_folder

# Settings that name files, machines or the data of the first training, or that we set ourselves.
_NOT_REUSED = (
    *("data", "valid", "num_iterations", "early_stopping_round", "categorical_feature", "metric"),
    *("num_threads", "device_type", "tree_learner", "num_machines", "machines"),
    *("machine_list_filename", "forcedsplits_filename", "forcedbins_filename"),
    "parser_config_file",
)
# LightGBM takes each of these settings under any of its names.
_ROUNDS = (
    *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"),
    *("num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter"),
)
_EARLY_STOPPING = (
    *("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
)


def template(fitted: Estimator) -> Estimator:
    """An unfitted estimator that trains for as many rounds as this one predicts with."""
    given, booster = fitted.get_params(), fitted.booster_
    # We lack the rows that early stopping watched, so the rounds that it kept take its place.
    settings = {name: 0 for name in _EARLY_STOPPING if name in given}
    # Training that went on from an `init_model` holds more rounds than it was asked for.
    asked = booster.params.get("num_iterations", 0)
    rounds = fitted.best_iteration_ or max(booster.current_iteration(), asked)
    settings |= {name: rounds for name in _ROUNDS if name in given}
    if isinstance(given.get("random_state"), np.random.RandomState | np.random.Generator):
        # The generator has moved on since, but the booster keeps the seed that it gave.
        settings["random_state"] = int(settings_in(booster.model_to_string(1))["seed"])
    return clone(fitted).set_params(**settings)


class BinnedTrainer:
    """Keeps the features' bins for as long as each refit has the same features."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, booster = estimator, booster_of(estimator)
        self.settings = {k: v for k, v in _recorded(booster).items() if k not in _NOT_REUSED}
        self.settings["verbosity"] = -1
        self.rounds = max(booster.best_iteration, 0) or booster.current_iteration()
        self._features: Features = None
        self._binned: Any = None

    def __call__(self, data: FitData, seed: int | None) -> NativeLightGBM:
        import lightgbm

        given, data = data.features, data.by_query()
        if given is not self._features:
            self._features, self._binned = given, self._bin(data.features, self.settings)
        settings, binned = self.settings, self._binned
        if seed is not None:  # It also decides which rows the bins are drawn from.
            settings = {k: v for k, v in settings.items() if "seed" not in k} | {"seed": seed}
            binned = self._bin(data.features, settings)
        weights = data.weighted_by(class_weights(self.estimator, data))
        # `set_weight` ignores weights that are all 1, and would leave those of the last refit.
        binned.set_label(data.targets).construct()
        binned.set_field("weight", None if (weights == 1).all() else weights.astype(np.float32))
        if data.queries is not None:
            binned.set_group(data.query_sizes())
        fitted = NativeLightGBM(lightgbm.train(settings, binned, self.rounds))
        vars(fitted).pop("classes_", None)  # The task is the estimator's, whatever its objective.
        if data.task.is_classifier:
            fitted.classes_ = self.estimator.classes_
        return fitted

    def _bin(self, features: Features, settings: dict[str, Any]) -> Any:
        import lightgbm

        columns = categorical_columns(booster_of(self.estimator)) or "auto"
        return lightgbm.Dataset(
            features, categorical_feature=columns, params=settings, free_raw_data=False
        )


def _recorded(booster: Any) -> dict[str, Any]:
    """The settings, with their types. Before 4.7, LightGBM reads them only from a file."""
    import lightgbm

    with scratch_folder() as folder:
        booster.save_model(path := folder / "model.txt", num_iteration=1)
        return dict(lightgbm.Booster(model_file=path).params)
