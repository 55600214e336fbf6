"""Rankers in the library, from registration to refit."""

from functools import partial

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy import sparse, stats
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import Debugger
from modelblame.errors import InputError, ModelError
from modelblame.model.folds import folds_of
from modelblame.model.tasks.ranking import Ranking, exponential_gains
from tests.support.queries import FEATURES, graded, lightgbm_ranker, sizes, xgboost_ranker

TABLE, HOLDOUT = graded(80, spoilt=True), graded(40, seed=1)
COLUMNS = [*FEATURES, "query"]
PLANTED = np.flatnonzero(TABLE.grade != TABLE.truth)
slow = partial(pytest.param, marks=pytest.mark.slow)


def debug(model, table=TABLE, **more):
    holdout = HOLDOUT[COLUMNS], HOLDOUT.grade
    return Debugger(
        model, table[COLUMNS], table.grade, group_column="query", holdout=holdout, **more
    )


def ndcgs(model, table=HOLDOUT):
    gains, scores = 2.0 ** table.grade.to_numpy() - 1, model.predict(table[FEATURES])
    each = zip(gains.reshape(-1, 1, 8), scores.reshape(-1, 1, 8), strict=True)
    return np.array([ndcg_score(*own) if own[0].any() else np.nan for own in each])


def worst_queries(model):
    return HOLDOUT[np.isin(np.arange(len(HOLDOUT)) // 8, np.argsort(ndcgs(model))[:8])]


@pytest.fixture(scope="module")
def model():
    return lightgbm_ranker(TABLE)


@pytest.fixture(scope="module")
def debugger(model):
    return debug(model)


def test_ndcg_agrees_with_scikit_learn_under_ties_and_any_order_of_rows():
    random = np.random.default_rng(0)
    queries = random.permutation(np.arange(200) // 10) * 3
    grades, scores = random.integers(4, size=200), random.integers(5, size=200) * 1.0
    own = [queries == query for query in np.unique(queries)]
    expected = [ndcg_score([2.0 ** grades[rows] - 1], [scores[rows]]) for rows in own]
    task = Ranking(grade_gains=exponential_gains(4)).within(queries)
    np.testing.assert_allclose(task.ndcg(scores, grades), expected)


def test_a_query_is_wrong_as_a_whole_and_only_by_its_order():
    task = Ranking().within(np.array([0, 1, 0, 1, 2, 2, 3, 3]))
    grades = np.array([2, 1, 0, 0, 1, 1, 1, 0])
    scores = np.array([-50.0, 0.1, -60.0, 0.2, 9.0, 1.0, 3.0, 3.0])
    assert task.wrong(scores, grades).tolist() == [0, 1, 0, 1, 0, 0, 1, 1]
    with pytest.raises(InputError, match="judged by its queries"):
        Ranking().wrong(scores, grades)


def test_folds_keep_queries_whole():
    queries = np.random.default_rng(0).integers(12, size=100)
    folds = folds_of(100, queries)
    assert sorted(np.concatenate([judged for _, judged in folds])) == list(range(100))
    assert not any(set(queries[fitting]) & set(queries[judged]) for fitting, judged in folds)


@pytest.mark.slow
def test_the_blamed_rows_are_the_planted_ones_and_their_fix_beats_the_controls(model, debugger):
    bugs = worst_queries(model)
    result = debugger.fix(bugs[COLUMNS], bugs.grade, budget=15, verify="refit")
    assert result.method == "analytic"
    assert np.isin([int(row.training_id) for row in result.ranking], PLANTED).mean() >= 0.8
    assert {row.suggested_label for row in result.ranking} <= {0, 1, 2, 3}
    proof = result.verification
    assert proof.reproduced
    assert proof.beats_controls
    assert result.fix.loss_after < result.fix.loss_before
    assert proof.holdout.metrics_before["ndcg"] == pytest.approx(np.nanmean(ndcgs(model)))
    assert proof.holdout.metrics_after["ndcg"] > proof.holdout.metrics_before["ndcg"]


@pytest.mark.slow
def test_a_refit_is_judged_by_a_paired_test_of_its_queries(model, debugger):
    refit = debugger.refit(reviews=TABLE.truth[PLANTED].to_dict())
    expected = stats.ttest_rel(ndcgs(refit), ndcgs(model), nan_policy="omit").statistic
    assert debugger.judge(refit).holdout.loss_z == pytest.approx(expected)


def test_a_blamed_row_comes_within_its_query(model, debugger):
    bugs = worst_queries(model)
    result = debugger.fix(bugs[COLUMNS], bugs.grade)
    row = result.ranking[0]
    own = TABLE[TABLE["query"] == TABLE["query"][int(row.training_id)]]
    own = own.iloc[np.argsort(-model.predict(own[FEATURES]), kind="stable")]
    assert (row.query.id, row.query.size) == (own["query"].iloc[0], 8)
    listed = [(int(other.training_id), other.label) for other in row.query.rows]
    assert listed == list(own.grade.items())
    assert row.query.rows[row.query.place - 1].training_id == row.training_id
    assert f"<td>{row.query.id} (place {row.query.place} of 8)</td>" in result._repr_html_()


def test_a_query_that_is_no_bug_is_named(debugger):
    rows = HOLDOUT[COLUMNS][:3]
    assert "only one grade" in debugger.fix(rows, [1, 1, 1]).warnings[0]


@pytest.mark.parametrize(
    "train",
    [
        lightgbm_ranker,
        slow(partial(lightgbm_ranker, lambdarank_norm=False, sigmoid=2)),
        slow(partial(lightgbm_ranker, label_gain=[0, 1, 2, 3], lambdarank_truncation_level=3)),
        slow(xgboost_ranker),
        slow(partial(xgboost_ranker, objective="rank:pairwise")),
        slow(partial(xgboost_ranker, ndcg_exp_gain=False, lambdarank_num_pair_per_sample=3)),
    ],
)
def test_our_pairs_give_the_models_own_leaves(train):
    fitted = train(TABLE)
    assert debug(fitted).table_check == "verified"
    assert debug(fitted, TABLE.assign(grade=TABLE.truth)).table_check != "verified"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*manually specified the `updater`")
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_the_derivative_agrees_with_refits_of_the_same_trees(library):
    """Each library computes new leaves, with one row's grade a step higher and a step lower."""
    fitted = (lightgbm_ranker if library == "lightgbm" else xgboost_ranker)(TABLE)
    bugs, rows = worst_queries(fitted), TABLE[FEATURES]

    def scores(grades):
        if library == "lightgbm":
            refit = fitted.booster_.refit(rows, grades, decay_rate=0, group=sizes(TABLE))
            return refit.predict(bugs[FEATURES])
        settings = fitted.get_xgb_params() | {"process_type": "update", "updater": "refresh"}
        settings.pop("tree_method", None)
        data = xgboost.DMatrix(rows, grades, group=sizes(TABLE))
        refit = xgboost.train(settings, data, 15, xgb_model=fitted.get_booster().copy())
        return refit.predict(xgboost.DMatrix(bugs[FEATURES]))

    family = debug(fitted)._index.influence.first.derivative
    along = bugs.grade.to_numpy() - bugs.grade.mean()
    slopes = family.vjp(family.prepare(bugs[FEATURES]), along[:, None])[:, 0]
    tried, real = np.argsort(-np.abs(slopes))[:160:4], []
    for row in tried:
        up, down = (np.clip(TABLE.grade + s * (TABLE.index == row), 0, 3) for s in (1, -1))
        real.append(along @ (scores(up) - scores(down)) / (up - down).sum())
    assert np.corrcoef(slopes[tried], real)[0, 1] > 0.9
    assert 0.5 < np.polyfit(slopes[tried], real, 1)[0] < 2


def native_lightgbm(table):
    data = lightgbm.Dataset(table[FEATURES], table.grade, group=sizes(table))
    return lightgbm.train({"objective": "lambdarank", "verbose": -1, "num_threads": 1}, data, 10)


def native_xgboost(table):
    data = xgboost.DMatrix(table[FEATURES], table.grade, group=sizes(table))
    return xgboost.train({"objective": "rank:ndcg", "nthread": 1, "max_depth": 3}, data, 10)


def in_a_pipeline(table):
    ranker = lightgbm.LGBMRanker(n_estimators=10, n_jobs=1, verbose=-1)
    steps = Pipeline([("scale", StandardScaler()), ("rank", ranker)])
    return steps.fit(table[FEATURES], table.grade, rank__group=sizes(table))


def predict(fitted):
    rows = HOLDOUT[FEATURES]
    return fitted.predict(xgboost.DMatrix(rows) if isinstance(fitted, xgboost.Booster) else rows)


@pytest.mark.parametrize(
    "train",
    [lightgbm_ranker, *map(slow, (xgboost_ranker, native_lightgbm, native_xgboost, in_a_pipeline))],
)
def test_a_refit_keeps_queries_whole_in_an_unsorted_table_and_after_removals(train):
    mixed = TABLE.sample(frac=1, random_state=0).reset_index(drop=True)
    unsorted = debug(train(mixed.sort_values("query", kind="stable")), mixed)
    assert unsorted.table_check == "verified"
    removed = [0, 5, *mixed.index[mixed["query"] == "q0-007"]]
    reviews = {row: mixed.truth[row] for row in mixed.index[mixed.grade != mixed.truth]}
    reviews = {row: grade for row, grade in reviews.items() if row not in removed}
    refit = unsorted.refit(reviews=reviews, removals=removed)
    mended = mixed.assign(grade=mixed.truth).drop(removed).sort_values("query", kind="stable")
    np.testing.assert_allclose(predict(refit), predict(train(mended)), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("train", [lightgbm_ranker, xgboost_ranker])
def test_weights_are_by_row_in_lightgbm_and_by_query_in_xgboost(train):
    by_query = np.random.default_rng(0).integers(1, 4, size=80) * 1.0
    weights = np.repeat(by_query, 8)
    fit = {"sample_weight": by_query if train is xgboost_ranker else weights}
    weighted = debug(fitted := train(TABLE, fit), sample_weight=weights)
    assert weighted.table_check == "verified"
    np.testing.assert_allclose(predict(weighted.refit()), predict(fitted), atol=1e-6)
    if train is xgboost_ranker:
        with pytest.raises(InputError, match="one weight for each query"):
            debug(fitted, sample_weight=np.roll(weights, 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    "train",
    [
        partial(lightgbm_ranker, objective="rank_xendcg"),
        partial(xgboost_ranker, lambdarank_pair_method="mean"),
    ],
)
def test_a_ranker_without_a_derivative_gets_a_heuristic_and_says_so(train):
    bugs = worst_queries(fitted := train(TABLE))
    result = debug(fitted).fix(bugs[COLUMNS], bugs.grade, budget=15, verify="refit")
    assert result.method == "weighted_jaccard"
    assert "no analytic method" in result.warnings[0]
    assert np.isin([int(row.training_id) for row in result.ranking], PLANTED).mean() >= 0.6
    assert result.verification.loss_after < result.verification.loss_before


@pytest.mark.slow
def test_searches_comparisons_and_versions_take_whole_queries(model, debugger):
    bugs = worst_queries(model)[:8]
    searched = debugger.fix(bugs[COLUMNS], bugs.grade, verify="search", controls=0, max_refits=6)
    assert searched.verification.loss_after < searched.verification.loss_before
    curves = debugger.compare(budgets=[10], trials=2).curves
    assert all(point.mean_loss_drop > 0 for point in curves)
    clean = TABLE.assign(grade=TABLE.truth)
    result = debugger.fix(since=debug(lightgbm_ranker(clean), clean))
    assert len(result.bugs) % 8 == 0 < len(result.ranking)
    assert {int(row.training_id) for row in result.ranking} <= set(PLANTED)


@pytest.mark.slow
def test_a_ranker_that_was_fitted_on_an_array_needs_no_list_of_features():
    fitted = xgboost.XGBRanker(n_estimators=3, n_jobs=1)
    fitted.fit(TABLE[FEATURES].to_numpy(), TABLE.grade, group=sizes(TABLE))
    assert debug(fitted).table_check == "verified"


@pytest.mark.slow
def test_an_evaluation_measures_and_blames_whole_queries(model, debugger):
    where = {"fresh": {"min": 1.5}}
    check = {"name": "fresh", "kind": "slice", "where": where, "min": 0.95}
    result, each = debugger.evaluate(checks=[check]), ndcgs(model)
    ndcg = result.metrics["ndcg"]
    assert ndcg.value == pytest.approx(np.nanmean(each))
    assert ndcg.baseline < ndcg.low < ndcg.value < ndcg.high
    touched = each[(HOLDOUT.fresh.to_numpy() >= 1.5).reshape(-1, 8).any(axis=1)]
    [found] = result.checks
    assert found.value == pytest.approx(np.nanmean(touched))
    assert (found.rows, found.failures) == (8 * len(touched), 8 * (touched < 0.95).sum())


def test_what_a_ranker_cannot_have_is_refused_by_name(debugger):
    with pytest.raises(InputError, match="ranker takes no traffic"):
        debugger.fix(traffic=(HOLDOUT[COLUMNS], HOLDOUT.grade))
    with pytest.raises(InputError, match="For a ranker, use examples"):
        debugger.evaluate(checks=[{"name": "low", "kind": "rule", "prediction": {"max": 1}}])
    with pytest.raises(InputError, match="names no query in 'query'"):
        debugger.fix(HOLDOUT[FEATURES][:8], HOLDOUT.grade[:8])
    with pytest.raises(InputError, match="has no such column"):
        debugger.set_holdout(HOLDOUT[FEATURES], HOLDOUT.grade)
    with pytest.raises(InputError, match="whole numbers"):
        debugger.record(reviews={3: 1.5})
    result = debugger.diagnose()
    assert not result.causes
    assert "A ranker gets no diagnosis" in result.warnings[-1]


@pytest.mark.parametrize(
    ("rows", "column", "words"),
    [
        (TABLE[COLUMNS], None, "give that column as group_column"),
        (sparse.csr_matrix(TABLE[FEATURES]), "query", "Send a table"),
        (TABLE[FEATURES], "query", "has no such column"),
        (TABLE[COLUMNS].assign(query=TABLE["query"][1:]), "query", "is empty in the rows 0"),
        (TABLE[COLUMNS], "noise", "names no queries"),
    ],
)
def test_a_ranker_without_its_queries_is_refused_with_the_remedy(model, rows, column, words):
    with pytest.raises(InputError, match=words):
        Debugger(model, rows, TABLE.grade, group_column=column)


def test_only_a_ranker_takes_queries():
    with pytest.raises(InputError, match="only to a ranker"):
        debug(Ridge().fit(TABLE[FEATURES], TABLE.grade))


@pytest.mark.slow
def test_rankers_that_we_cannot_judge_are_refused_by_name(tmp_path):
    from catboost import CatBoostRanker

    from modelblame.adapters import ADAPTERS

    cat = CatBoostRanker(iterations=2, verbose=False, allow_writing_files=False)
    cat.fit(TABLE[FEATURES], TABLE.grade, group_id=TABLE["query"]).save_model(tmp_path / "m.cbm")
    unqueried = xgboost.XGBRegressor(objective="rank:pairwise", n_estimators=2)
    for fitted, words in (
        (cat, "CatBoostRanker is not supported"),
        (ADAPTERS["catboost"].load(tmp_path / "m.cbm"), "YetiRank"),
        (lightgbm_ranker(TABLE, objective=lambda y, s: (s - y, np.ones(len(y)))), "'custom'"),
        (unqueried.fit(TABLE[FEATURES], TABLE.grade), "without queries"),
    ):
        with pytest.raises(ModelError, match=words):
            debug(fitted)
