"""A refit with no edits is the user's model, or the model is said not to be refittable."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import Debugger, ModelError

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(size=(450, 3)), columns=[*"abc"])
VALUES = (ROWS.a + ROWS.b * ROWS.c + RANDOM.normal(size=450)).to_numpy()
X, Y, FRESH, FRESH_Y = ROWS[:300], VALUES[:300], ROWS[300:], VALUES[300:]
WEIGHTS = np.where(Y > 0, 5.0, 1.0)
QUIET = {"verbose": -1, "n_jobs": 1}
CAT = {"verbose": False, "allow_writing_files": False, "thread_count": 1, "depth": 3}


def assert_refit_is_the_model(model, X=X, y=Y, predict=lambda model: model.predict(FRESH)):
    assert predict(Debugger(model, X, y).refit()) == pytest.approx(predict(model), abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_iterations": 200, "early_stopping_rounds": 3},
        {"num_boost_round": 200, "n_iter_no_change": 3},
        {"max_iter": 200, "early_stopping_round": 3},
        {"n_estimators": 200, "early_stopping": 3},
        {"num_trees": 9, "eta": 0.3, "min_data": 5, "loss": "huber", "max_leaf": 5},
        {"n_estimators": 9, "bagging": 0.5, "bagging_freq": 1, "random_seed": 4},
    ],
    ids=" ".join,
)
def test_lightgbm_is_refitted_under_any_name_of_its_settings(settings):
    model = lightgbm.LGBMRegressor(**QUIET, **settings).fit(X, Y, eval_set=[(FRESH, FRESH_Y)])
    assert_refit_is_the_model(model)


def test_every_name_that_lightgbm_has_for_its_rounds_is_known():
    from modelblame.adapters.lightgbm import training

    names = lightgbm.basic._ConfigAliases.get
    assert set(training._ROUNDS) == names("num_iterations")
    assert set(training._EARLY_STOPPING) == names("early_stopping_round")


def test_lightgbm_that_went_on_from_an_earlier_model_keeps_all_its_rounds():
    first = lightgbm.LGBMRegressor(**QUIET, n_estimators=5).fit(X, Y)
    assert_refit_is_the_model(
        lightgbm.LGBMRegressor(**QUIET, n_estimators=4).fit(X, Y, init_model=first)
    )


def test_lightgbm_drops_the_class_weights_of_its_last_refit():
    labels, balanced = np.arange(300) % 2, {"n_estimators": 5, "class_weight": "balanced"}
    uneven = np.where(np.arange(300) < 100, 0, labels)
    debugger = Debugger(lightgbm.LGBMClassifier(**QUIET, **balanced).fit(X, uneven), X, uneven)
    reviews = dict.fromkeys(range(1, 100, 2), 1)
    proof = debugger.fix(X[:1], [1], reviews=reviews, verify="refit", controls=0).verification
    expected = lightgbm.LGBMClassifier(**QUIET, **balanced).fit(X, labels).predict_proba(X[:1])
    assert proof.loss_before == pytest.approx(-np.log(expected[0, 1]))


@pytest.mark.parametrize(
    "make",
    [
        lambda **given: lightgbm.LGBMRegressor(**QUIET, subsample_freq=1, **given),
        lambda **given: xgboost.XGBRegressor(n_jobs=1, **given),
    ],
    ids=["lightgbm", "xgboost"],
)
def test_a_booster_that_was_seeded_by_a_generator_is_reproduced(make):
    model = make(n_estimators=5, subsample=0.5, random_state=np.random.RandomState(3))
    assert_refit_is_the_model(model.fit(X, Y))


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:quantileerror", "quantile_alpha": 0.7},
        {"booster": "dart", "rate_drop": 0.5},
        {"booster": "dart", "one_drop": 1, "num_parallel_tree": 2, "tree_method": "exact"},
        {"booster": "gblinear", "lambda": 1.0, "updater": "coord_descent", "eta": 0.1},
        {"objective": "multi:softprob", "num_class": 3, "multi_strategy": "multi_output_tree"},
        {"subsample": 0.5, "seed": 3, "seed_per_iteration": True},
        {"booster": "gblinear", "alpha": 0.05, "lambda": 0.002},
        {"booster": "gblinear", "objective": "multi:softprob", "num_class": 3, "eta": 0.25},
    ],
    ids=" ".join,
)
def test_an_xgboost_booster_is_refitted_with_all_its_settings(settings):
    y = np.digitize(Y, [-0.7, 0.7]) if "num_class" in settings else Y
    booster = xgboost.train(settings | {"nthread": 1}, xgboost.DMatrix(X, y), 6)
    assert_refit_is_the_model(booster, y=y, predict=lambda b: b.predict(xgboost.DMatrix(FRESH)))


def test_xgboost_keeps_its_schedule_of_learning_rates():
    schedule = xgboost.callback.LearningRateScheduler([0.5, 0.3, 0.1, 0.05])
    model = xgboost.XGBRegressor(n_estimators=4, n_jobs=1, callbacks=[schedule])
    assert_refit_is_the_model(model.fit(X, Y))


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("stopping", [{"early_stopping_rounds": 3}, {"od_pval": 0.01}])
@pytest.mark.slow_except("stopping0-False", "stopping1-True")
def test_catboost_that_stopped_early_keeps_the_defaults_of_its_longer_run(
    stopping, saved, tmp_path
):
    rows = ROWS.assign(
        team=(ROWS.b * 2).round().astype(str), site=(ROWS.c * 2).round().astype(str)
    ).drop(columns=["b", "c"])
    model = CatBoostClassifier(**CAT, iterations=250, learning_rate=0.3, **stopping)
    model.fit(rows[:300], Y > 0, ["team", "site"], eval_set=(rows[300:], FRESH_Y > 0))
    assert model.tree_count_ < 200
    if saved:
        model.save_model(path := str(tmp_path / "model"))
        model = CatBoostClassifier().load_model(path)
    assert_refit_is_the_model(model, rows[:300], Y > 0, lambda m: m.predict_proba(rows[300:]))


def test_catboost_keeps_the_text_columns_that_its_fit_was_given():
    rows = X.assign(note=np.where(Y > 0, "it went up a lot", "it fell far down"))
    model = CatBoostClassifier(**CAT, iterations=3).fit(rows, Y > 0, text_features=["note"])
    assert_refit_is_the_model(model, rows, Y > 0, lambda m: m.predict_proba(rows))


def from_a_file(model):
    return xgboost.Booster(model_file=model.get_booster().save_raw())


UNRECORDED = {
    "weights": lambda: Ridge().fit(X, Y, sample_weight=WEIGHTS),
    "weights of an unseeded forest": lambda: RandomForestRegressor(30, max_depth=3).fit(
        X, Y, sample_weight=WEIGHTS
    ),
    "a callback": lambda: lightgbm.LGBMRegressor(**QUIET, n_estimators=3).fit(
        X, Y, callbacks=[lightgbm.reset_parameter(learning_rate=[0.9, 0.5, 0.1])]
    ),
    "settings that a file loses": lambda: from_a_file(
        xgboost.XGBRegressor(n_estimators=5, n_jobs=1, subsample=0.5).fit(X, Y)
    ),
}


@pytest.mark.parametrize("what", UNRECORDED)
def test_a_model_that_a_refit_does_not_give_back_is_not_refitted(what):
    debugger = Debugger(UNRECORDED[what](), X, Y)
    with pytest.raises(ModelError, match="cannot be refitted"):
        debugger.refit()
    result = debugger.fix(FRESH[:2], FRESH_Y[:2] + 9, verify="refit")
    assert result.ranking
    assert result.verification is None
    assert any("cannot be refitted" in warning for warning in result.warnings)


def test_no_comparison_or_proof_rests_on_a_model_that_cannot_be_refitted():
    source = np.where(np.arange(300) % 5, "staff", "vendor")
    labels = np.where(source == "vendor", X.a < 0, X.a > 0)
    model = LogisticRegression().fit(X, labels, sample_weight=WEIGHTS)
    debugger = Debugger(model, X.assign(source=source), labels, holdout=(FRESH, FRESH.a > 0))
    result = debugger.diagnose()
    assert result.causes
    assert not any(cause.proven or cause.verification for cause in result.causes)
    assert any("cannot be refitted" in warning for warning in result.warnings)
    with pytest.raises(ModelError, match="cannot be refitted"):
        debugger.compare()


def test_a_pipeline_whose_steps_saw_other_rows_is_verified_but_not_refitted():
    scaler = StandardScaler().fit(3 * ROWS)
    model = make_pipeline(scaler, Ridge(100).fit(scaler.transform(X), Y))
    debugger = Debugger(model, X, Y)
    assert debugger.fix(FRESH[:1], [9], verify="refit", controls=0).verification.reproduced
    with pytest.raises(ModelError, match="cannot be refitted"):
        debugger.refit()


@pytest.mark.parametrize(
    "model",
    [RandomForestRegressor(10), ExtraTreesRegressor(10), SGDRegressor()],
    ids=lambda model: type(model).__name__,
)
def test_an_unseeded_model_is_refitted_within_the_noise_and_says_so(model):
    model.set_params(random_state=5).fit(X, Y).set_params(random_state=None)
    debugger = Debugger(model, X, Y)
    assert type(debugger.refit()) is type(model)
    result = debugger.fix(FRESH[:1], [9], verify="refit", controls=0)
    assert not result.verification.reproduced
    assert any("within the noise of retraining" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "model",
    [
        lambda: RandomForestRegressor(10, random_state=1).fit(X[::-1], Y[::-1]),
        lambda: CatBoostRegressor(**CAT, iterations=5).fit(X, Y, baseline=X.a),
    ],
    ids=["another order of rows", "a baseline"],
)
def test_noise_is_no_excuse_for_a_seeded_model_that_does_not_come_back(model):
    with pytest.raises(ModelError, match="cannot be refitted"):
        Debugger(model(), X, Y).refit()


@pytest.mark.parametrize(
    ("rows", "labels"),
    [(X[30:], Y[30:]), (X, Y + 3 * (np.arange(300) < 6))],
    ids=["missing rows", "other labels"],
)
def test_noise_is_no_excuse_for_a_table_that_is_a_mismatch(rows, labels):
    model = RandomForestRegressor(10, random_state=5).fit(X, Y).set_params(random_state=None)
    debugger = Debugger(model, rows, labels)
    assert debugger.table_check == "mismatch"
    with pytest.raises(ModelError, match="not only through luck"):
        debugger.refit()


def test_the_user_s_own_training_serves_a_model_that_we_cannot_refit():
    def retrain(X, y, weights):
        return Ridge().fit(X, y, sample_weight=np.where(y > 0, 5.0, 1.0))

    debugger = Debugger(UNRECORDED["weights"](), X, Y, retrain=retrain)
    assert debugger.fix(FRESH[:1], [9], verify="refit", controls=0).verification.reproduced
