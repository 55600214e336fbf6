"""Over ordinary settings, a right table is never a mismatch and a wrong one is never verified."""

from collections.abc import Callable
from dataclasses import dataclass, field

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn import ensemble

from modelblame.adapters.inspection import as_estimator, family_of
from modelblame.influence.boosting import UNEXPLAINED
from modelblame.model.fit_data import FitData
from tests.support.tasks import task_with
from tests.support.zoo import draw
from tests.support.zoo.boosting import native, reloaded
from tests.support.zoo.case import CAT, HIST, LGBM, SMALL, XGB

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 1500
CLASSES = {"value": 0, "binary": 2, "multi": 3}
LIBRARIES = {
    "lightgbm": (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier, LGBM),
    "xgboost": (xgboost.XGBRegressor, xgboost.XGBClassifier, XGB),
    "catboost": (CatBoostRegressor, CatBoostClassifier, CAT),
    "hist": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, HIST),
    "gb": (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier, SMALL),
}


@dataclass
class Setting:
    library: str
    arguments: dict = field(default_factory=dict)
    #: What the right table reads.
    right: str = "verified"
    tasks: tuple = tuple(CLASSES)
    #: The argument of `fit` that takes a starting margin for each row.
    offsets: str | None = None
    fit: Callable = dict
    categories: int = 0
    weighted: bool = False
    unwrap: Callable = lambda model: model


def decay(round_):
    return 0.3 * 0.9**round_


UNSURE, BINARY, CLASSIFIERS = "unverifiable", ("binary",), ("binary", "multi")
QUICK = {
    "categories": Setting("lightgbm", categories=12),
    "l1": Setting("lightgbm", {"reg_alpha": 40}),
    "init_score": Setting("lightgbm", right=UNSURE, offsets="init_score"),
    "schedule": Setting(
        "lightgbm",
        right=UNSURE,
        fit=lambda: {"callbacks": [lightgbm.reset_parameter(learning_rate=decay)]},
    ),
    "base_margin": Setting("xgboost", right=UNSURE, offsets="base_margin"),
    "scheduler": Setting("xgboost", {"callbacks": [xgboost.callback.LearningRateScheduler(decay)]}),
    "baseline": Setting("catboost", right=UNSURE, offsets="baseline"),
}
WIDE = [
    *(Setting(library, weighted=weighted) for library in LIBRARIES for weighted in (False, True)),
    *(Setting(library, {"learning_rate": 0.0123456789}) for library in LIBRARIES),
    Setting("lightgbm", {"learning_rate": 1.0}),
    *(Setting(name, categories=n) for name in ("lightgbm", "hist") for n in (3, 4, 40)),
    *(Setting("xgboost", {"enable_categorical": True}, categories=n) for n in (3, 40)),
    *(
        Setting("lightgbm", arguments, categories=12)
        for arguments in (
            {"reg_alpha": 0.5, "reg_lambda": 7.654321},
            {"cat_l2": 1, "cat_smooth": 1, "min_data_per_group": 5},
            {"max_cat_to_onehot": 32},
            {"colsample_bytree": 0.5, "extra_trees": True, "max_bin": 15},
            {"boost_from_average": False},
            {"min_split_gain": 5, "num_leaves": 63, "min_child_samples": 2},
            {"n_estimators": 150, "learning_rate": 0.3},
        )
    ),
    *(
        Setting("lightgbm", arguments, UNSURE)
        for arguments in (
            {"subsample": 0.7, "subsample_freq": 1},
            {"data_sample_strategy": "goss"},
            {"monotone_constraints": [1, 0, 0, 0, 0]},
            {"path_smooth": 2},
            {"max_delta_step": 0.5},
            {"use_quantized_grad": True},
            {"boosting_type": "dart"},
        )
    ),
    Setting("lightgbm", {"class_weight": "balanced"}, tasks=CLASSIFIERS, weighted=True),
    Setting("lightgbm", {"class_weight": "balanced"}, UNSURE, CLASSIFIERS, unwrap=native),
    Setting("lightgbm", {"is_unbalance": True}, tasks=BINARY, weighted=True),
    Setting("lightgbm", {"scale_pos_weight": 5}, tasks=BINARY),
    Setting("lightgbm", right=UNSURE, offsets="init_score", unwrap=native),
    Setting(
        "lightgbm",
        right=UNSURE,
        fit=lambda: {
            "callbacks": [lightgbm.reset_parameter(lambda_l2=lambda round_: 5.0 * round_)]
        },
    ),
    *(
        Setting("xgboost", arguments, right, unwrap=unwrap)
        for unwrap in (Setting.unwrap, reloaded)
        for arguments, right in (
            ({"reg_alpha": 5, "reg_lambda": 0.123456, "learning_rate": 0.0456789}, "verified"),
            ({"reg_lambda": 0, "max_depth": 1}, "verified"),
            ({"tree_method": "exact", "gamma": 3}, "verified"),
            ({"tree_method": "approx", "colsample_bytree": 0.5, "base_score": 0.3}, "verified"),
            ({"grow_policy": "lossguide", "max_leaves": 9, "min_child_weight": 9}, "verified"),
            ({"subsample": 0.7}, UNSURE),
            ({"monotone_constraints": (1, 1, 0, 0, 0), "max_delta_step": 0.3}, UNSURE),
        )
    ),
    Setting("xgboost", {"scale_pos_weight": 5}, tasks=BINARY, weighted=True),
    Setting("xgboost", right=UNSURE, offsets="base_margin", unwrap=native),
    Setting("catboost", {"boosting_type": "Ordered", "l2_leaf_reg": 10}),
    Setting("catboost", {"grow_policy": "Lossguide", "bootstrap_type": "Bernoulli"}),
    Setting("catboost", {"auto_class_weights": "Balanced"}, tasks=CLASSIFIERS, weighted=True),
    Setting("catboost", {"scale_pos_weight": 4}, tasks=BINARY),
    Setting("catboost", {"cat_features": ["e"], "one_hot_max_size": 5}, categories=4),
    Setting("catboost", {"cat_features": ["e"]}, UNSURE, categories=12),
    Setting("catboost", {"leaf_estimation_iterations": 5}, UNSURE),
    Setting("catboost", {"langevin": True}, UNSURE),
    Setting("catboost", {"monotone_constraints": [1, 0, 0, 0, 0]}, UNSURE, ("value", "binary")),
    Setting("hist", {"l2_regularization": 3, "max_features": 0.5, "early_stopping": True}),
    Setting("hist", {"class_weight": "balanced"}, tasks=CLASSIFIERS, weighted=True),
    Setting("hist", {"monotonic_cst": {"a": 1}}, UNSURE, ("value", "binary")),
    Setting("gb", {"init": "zero", "max_features": 2, "ccp_alpha": 1e-3}),
    Setting("gb", {"n_iter_no_change": 2}, weighted=True),
    Setting("gb", {"subsample": 0.5}, UNSURE),
]


def trained(setting, task):
    """A model, and what it was trained on."""
    (X, y), random = draw(task, ROWS), np.random.default_rng(0)
    if setting.categories:  # Levels that say something of the label, in no order.
        levels = pd.qcut(X.pop("a"), setting.categories, labels=False)
        X["e"] = pd.Categorical(random.permutation(setting.categories)[levels])
    regressor, classifier, usual = LIBRARIES[setting.library]
    model = (classifier if CLASSES[task] else regressor)(**usual | setting.arguments)
    weights = random.uniform(0.2, 3, ROWS) if setting.weighted else np.ones(ROWS)
    arguments = setting.fit() | ({"sample_weight": weights} if setting.weighted else {})
    if setting.offsets:
        arguments[setting.offsets] = X[["b", "c", "d"] if task == "multi" else "b"].to_numpy()
    model.fit(X, y, **arguments)
    return as_estimator(setting.unwrap(model)), FitData(X, y, weights, task_with(CLASSES[task]))


def relabelled(data, targets):
    return FitData(data.features, targets, data.weights, data.task)


def check(setting, task):
    model, data = trained(setting, task)
    assert family_of(model, data)[0].table_check == setting.right
    flipped = data.targets.copy()
    flipped[:50] = (
        (flipped[:50] + 1) % data.task.n_classes if data.task.n_classes else flipped[50:100]
    )
    for wrong in (relabelled(data, flipped), data.subset(slice(ROWS // 10, None))):
        assert family_of(model, wrong)[0].table_check != "verified"


@pytest.mark.parametrize("task", CLASSES)
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.slow_except(
    "categories-value",
    "l1-binary",
    "init_score-multi",
    "schedule-value",
    "base_margin-binary",
    "scheduler-multi",
    "baseline-value",
)
def test_a_verdict_is_right_or_is_not_given(name, task):
    check(QUICK[name], task)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "task"),
    [
        pytest.param(setting, task, id=f"{place}-{setting.library}-{task}")
        for place, setting in enumerate(WIDE)
        for task in setting.tasks
    ],
)
def test_that_holds_over_a_wide_grid(setting, task):
    check(setting, task)


@pytest.mark.parametrize(
    ("library", "task"),
    [
        *((library, "binary") for library in ("lightgbm", "xgboost", "hist", "gb")),
        *((library, "value") for library in ("lightgbm", "catboost", "hist", "gb")),
        ("xgboost", "multi"),
    ],
)
@pytest.mark.slow_except(
    "lightgbm-binary", "hist-binary", "catboost-value", "gb-value", "xgboost-multi"
)
def test_shuffled_labels_are_a_mismatch_where_no_starting_margins_could_explain_them(library, task):
    model, data = trained(Setting(library), task)
    shuffled = relabelled(data, np.random.default_rng(0).permutation(data.targets))
    assert family_of(model, shuffled)[0].table_check == "mismatch"


@pytest.mark.parametrize(
    "setting", [Setting("lightgbm", {"path_smooth": 2}, unwrap=native), Setting("xgboost")]
)
def test_missing_rows_are_a_mismatch_where_the_model_counted_them(setting):
    model, data = trained(setting, "value")
    assert family_of(model, data.subset(slice(10, None)))[0].table_check == "mismatch"


def test_leaves_that_do_not_follow_are_named_in_omits():
    assert UNEXPLAINED in family_of(*trained(QUICK["base_margin"], "value"))[0].omits
    assert UNEXPLAINED not in family_of(*trained(QUICK["l1"], "value"))[0].omits
