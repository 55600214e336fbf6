"""Train again through LightGBM's own interface."""

from typing import Any

from modelblame.adapters.lightgbm.booster import NativeLightGBM, booster_of, categorical_columns
from modelblame.arrays import Estimator, Features
from modelblame.model.fit_data import FitData, class_counts, class_weights
from modelblame.pieces import scratch_folder

# Settings that name files, machines or the data of the first training, or that we set ourselves.
_NOT_REUSED = (
    *("data", "valid", "num_iterations", "early_stopping_round", "categorical_feature", "metric"),
    *("num_threads", "device_type", "tree_learner", "num_machines", "machines"),
    *(
        "machine_list_filename",
        "forcedsplits_filename",
        "forcedbins_filename",
        "parser_config_file",
    ),
)


class BinnedTrainer:
    """Keeps the features' bins for as long as each refit has the same features."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, booster = estimator, booster_of(estimator)
        self.settings = {k: v for k, v in _recorded(booster).items() if k not in _NOT_REUSED}
        self.settings["verbosity"] = -1
        self.rounds = (
            booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
        )
        self._features: Features = None
        self._binned: Any = None

    def __call__(self, data: FitData, seed: int | None) -> NativeLightGBM:
        import lightgbm

        if data.features is not self._features:
            self._features, self._binned = data.features, self._bin(data.features, self.settings)
        settings, binned = self.settings, self._binned
        if seed is not None:  # It also decides which rows the bins are drawn from.
            settings = {k: v for k, v in settings.items() if "seed" not in k} | {"seed": seed}
            binned = self._bin(data.features, settings)
        setting = getattr(self.estimator, "class_weight", None)
        balance = class_weights(setting, self.estimator, class_counts(data)) if setting else None
        binned.set_label(data.targets)
        binned.set_weight(data.weighted_by(balance))
        fitted = NativeLightGBM(lightgbm.train(settings, binned, self.rounds))
        vars(fitted).pop("classes_", None)  # The task is the estimator's, whatever its objective.
        if data.is_classifier:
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
