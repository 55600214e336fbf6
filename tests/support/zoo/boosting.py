"""Gradient boosting, in every library."""

from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from xgboost import XGBClassifier, XGBRegressor

from tests.support.zoo.case import CAT, HIST, JACCARD, LGBM, LOOSE, SMALL, XGB, Case, both


def native(model):
    """A booster as its own file gives it back, without the settings that the file drops."""
    if hasattr(model, "booster_"):
        return type(model.booster_)(model_str=model.booster_.model_to_string())
    return type(model.get_booster())(model_file=model.get_booster().save_raw("ubj"))


def reloaded(model):
    """An XGBoost estimator after `load_model`, which has lost its settings."""
    fresh = type(model)()
    fresh.load_model(model.get_booster().save_raw("ubj"))
    return fresh


BOOSTING = {
    **both(
        "gb", lambda: ensemble.GradientBoostingClassifier(**SMALL), oracle="leaves", weighted=True
    ),
    "gb-value": Case(lambda: ensemble.GradientBoostingRegressor(**SMALL), "value", "leaves"),
    "gb-stopped": Case(
        lambda: ensemble.GradientBoostingClassifier(**SMALL, n_iter_no_change=3), "binary", None
    ),
    "gb-subsampled": Case(
        lambda: ensemble.GradientBoostingClassifier(**SMALL, subsample=0.7), "binary", **LOOSE
    ),
    "gb-huber": Case(
        lambda: ensemble.GradientBoostingRegressor(**SMALL, loss="huber"), "value", **JACCARD
    ),
    **both("hist", lambda: ensemble.HistGradientBoostingClassifier(**HIST), oracle="leaves"),
    "hist-value": Case(
        lambda: ensemble.HistGradientBoostingRegressor(**HIST, l2_regularization=5),
        "value",
        "leaves",
        weighted=True,
    ),
    "hist-stopped": Case(
        lambda: ensemble.HistGradientBoostingClassifier(
            **HIST, early_stopping=True, class_weight="balanced"
        ),
        "multi",
        None,
    ),
    "hist-poisson": Case(
        lambda: ensemble.HistGradientBoostingRegressor(**HIST, loss="poisson"), "count", None
    ),
    **both(
        "lightgbm", lambda: LGBMClassifier(**LGBM, reg_lambda=2), oracle="leaves", weighted=True
    ),
    "lightgbm-value": Case(lambda: LGBMRegressor(**LGBM), "value", "leaves"),
    "lightgbm-sparse": Case(lambda: LGBMRegressor(**LGBM, reg_alpha=1), "value", None, wide=True),
    "lightgbm-balanced": Case(
        lambda: LGBMClassifier(**LGBM, class_weight="balanced"), "multi", None
    ),
    "lightgbm-unbalance": Case(lambda: LGBMClassifier(**LGBM, is_unbalance=True), "binary", None),
    **both("lightgbm-native", lambda: LGBMClassifier(**LGBM), oracle=None, unwrap=native),
    "lightgbm-bagged": Case(
        lambda: LGBMClassifier(**LGBM, subsample=0.7, subsample_freq=1), "binary", **LOOSE
    ),
    "lightgbm-dart": Case(
        lambda: LGBMClassifier(**LGBM, boosting_type="dart"), "binary", **JACCARD
    ),
    "lightgbm-linear": Case(lambda: LGBMRegressor(**LGBM, linear_tree=True), "value", **JACCARD),
    **both("xgboost", lambda: XGBClassifier(**XGB), oracle="leaves", weighted=True),
    "xgboost-value": Case(lambda: XGBRegressor(**XGB), "value", "leaves"),
    "xgboost-sparse": Case(
        lambda: XGBClassifier(**XGB, scale_pos_weight=3), "binary", None, wide=True
    ),
    "xgboost-pruned": Case(
        lambda: XGBRegressor(**XGB, tree_method="exact", gamma=20, reg_alpha=1), "value", None
    ),
    **both(
        "xgboost-native",
        lambda: XGBClassifier(**XGB, learning_rate=0.07, reg_lambda=4),
        oracle=None,
        unwrap=native,
    ),
    "xgboost-dart": Case(lambda: XGBClassifier(**XGB, booster="dart"), "binary", **JACCARD),
    "xgboost-poisson": Case(
        lambda: XGBRegressor(**XGB, objective="count:poisson"), "count", **LOOSE
    ),
    "lightgbm-softmax-binary": Case(
        lambda: LGBMClassifier(**LGBM, objective="multiclass", num_class=2), "binary", "leaves"
    ),
    "lightgbm-cross-entropy": Case(
        lambda: LGBMClassifier(**LGBM, objective="cross_entropy"), "binary", "leaves", weighted=True
    ),
    # Too large for one exact pass for each bug and class.
    "lightgbm-large": Case(
        lambda: LGBMClassifier(**LGBM | {"n_estimators": 200, "num_leaves": 4}, learning_rate=0.02),
        "multi",
        "leaves",
    ),
    "xgboost-reloaded": Case(
        lambda: XGBRegressor(**XGB, learning_rate=0.05, reg_lambda=3, reg_alpha=2),
        "value",
        None,
        unwrap=reloaded,
    ),
    **both(
        "catboost",
        lambda: CatBoostClassifier(**CAT, learning_rate=0.3),
        oracle="catboost",
        weighted=True,
    ),
    "catboost-ordered": Case(
        lambda: CatBoostRegressor(**CAT, boosting_type="Ordered"), "value", "catboost"
    ),
    "catboost-depthwise": Case(
        lambda: CatBoostRegressor(**CAT, grow_policy="Depthwise"), "value", "catboost"
    ),
    "catboost-ten-steps": Case(
        lambda: CatBoostClassifier(**CAT, leaf_estimation_iterations=10), "binary", **LOOSE
    ),
    "catboost-median": Case(
        lambda: CatBoostRegressor(**CAT, loss_function="MAE"), "value", **JACCARD
    ),
}
