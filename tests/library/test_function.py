"""A plain function in place of a model, against the estimator that it hides."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error

from modelblame import Debugger, InputError, ModelError
from tests.support.documented import blocks

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 2)), columns=["a", "b"])
TRAIN, TEST = X[:200], X[200:]
CLASSES = ["no", "yes"]
TRUTH = pd.Series(np.where(X.a > 0, "yes", "no"))
LABELS = TRUTH[:200].mask((TRAIN.b > 0.3) & (TRAIN.index % 3 > 0), "no")
VALUES = 2 * X.a + RANDOM.normal(scale=0.3, size=300)


def retrain(rows, labels, weights=None):
    return LogisticRegression().fit(rows, labels, sample_weight=weights).predict_proba


CHANCES = retrain(TRAIN, LABELS)
MISSED = TEST[(CHANCES(TEST)[:, 1] < 0.5) & (TRUTH[200:] == "yes")]
BUGS = MISSED, TRUTH[MISSED.index]


def classifier(function=CHANCES, **given):
    return Debugger(function, TRAIN, LABELS, **{"classes": CLASSES} | given)


@pytest.fixture(scope="module")
def fixed():
    return classifier(holdout=(TEST, TRUTH[200:]))


def test_a_function_is_ranked_and_evaluated(fixed):
    result = fixed.fix(*BUGS, limit=10)
    assert (fixed.methods, fixed.table_check) == (["euclidean"], "unverifiable")
    assert [bug.loss for bug in result.bugs] == pytest.approx(-np.log(CHANCES(MISSED)[:, 1]))
    blamed = [int(row.training_id) for row in result.ranking]
    assert (TRUTH[:200] != LABELS)[blamed].mean() >= 0.8
    expected = log_loss(TRUTH[200:], CHANCES(TEST))
    assert fixed.evaluate().metrics["log_loss"].value == pytest.approx(expected)


def test_without_retrain_nothing_is_proven_and_the_remedy_is_named(fixed):
    result = fixed.fix(*BUGS, verify="refit")
    assert result.ranking
    assert result.verification is None
    assert any("your training as retrain" in warning for warning in result.warnings)
    for refused in (fixed.refit, fixed.compare):
        with pytest.raises(ModelError, match="A function cannot be trained again"):
            refused()


@pytest.mark.slow
def test_a_diagnosis_proves_a_cause_only_with_retrain():
    table = TRAIN.assign(source=np.where(TRUTH[:200] != LABELS, "vendor", "staff"))
    given = {"classes": CLASSES, "feature_columns": ["a", "b"], "holdout": (TEST, TRUTH[200:])}
    lead = Debugger(CHANCES, table, LABELS, **given).diagnose(*BUGS)
    assert "vendor" in str(lead.causes[0].where)
    assert lead.causes[0].verification is None
    assert "your training as retrain" in str(lead.warnings)

    def own(rows, labels, weights):
        return retrain(rows[["a", "b"]], labels, weights)

    proven = Debugger(CHANCES, table, LABELS, retrain=own, **given).diagnose(*BUGS)
    assert "vendor" in str(proven.causes[0].where)
    assert proven.causes[0].verification is not None


def test_a_verification_is_the_user_s_own_training():
    debugger = classifier(retrain=retrain)
    result = debugger.fix(*BUGS, verify="refit", controls=0)
    reviews = {int(change.training_id): change.new_label for change in result.fix.changes}
    expected = retrain(TRAIN, pd.Series(reviews).combine_first(LABELS))(MISSED)
    after = [bug.loss_after for bug in result.verification.bugs]
    assert after == pytest.approx(-np.log(expected[:, 1]))
    better = debugger.refit(reviews=reviews)
    assert better(MISSED) == pytest.approx(expected)
    assert debugger.judge(better, *BUGS).bugs_fixed == (expected[:, 1] > 0.5).sum()


def test_retrain_gets_a_repair_of_a_column_of_text():
    table, seen = TRAIN.assign(shop=["north", "North"] * 100), []
    debugger = Debugger(
        lambda rows: 2 * rows.a, table, VALUES[:200], retrain=lambda rows, *_: seen.append(rows)
    )
    where = {"shop": "North"}
    recode = {"shop": [{"value": "North", "new_value": "north"}]}
    debugger.refit(repairs=[{"where": where, "recode": recode}])
    assert seen[0].equals(table.assign(shop="north"))


def test_a_function_of_values_may_change_the_rows_that_it_gets():
    model = LinearRegression().fit(TRAIN, VALUES[:200])

    def predict(rows):
        rows["b"] += 1
        return model.predict(rows.assign(b=rows.b - 1))

    debugger = Debugger(predict, TRAIN, VALUES[:200], holdout=(TEST, VALUES[200:]))
    expected = mean_squared_error(VALUES[200:], model.predict(TEST))
    assert debugger.evaluate().metrics["mean_squared_error"].value == pytest.approx(expected)
    assert debugger.corrected()[["a", "b"]].equals(TRAIN)


@pytest.mark.parametrize(
    ("form", "first"),
    [
        (lambda t: t.to_numpy(), lambda rows: rows[:, 0]),
        (lambda t: t.a.to_numpy(), lambda rows: rows),
        (lambda t: t.to_numpy().reshape(-1, 2, 1), lambda rows: rows[:, 0, 0]),
        (lambda t: t.to_numpy().tolist(), lambda rows: [row[0] for row in rows]),
        (lambda t: list(t.to_numpy()), lambda rows: [row[0] for row in rows]),
        (lambda t: t.to_dict("records"), lambda rows: [row["a"] for row in rows]),
        (lambda t: [f"is {a}" for a in t.a], lambda rows: [float(row[3:]) for row in rows]),
        (lambda t: t.set_axis([0, 1], axis=1), lambda rows: rows[0]),
        (lambda t: t.a, lambda rows: rows),
        (pl.from_pandas, lambda rows: rows["a"]),
        (lambda t: pl.from_pandas(t.a), lambda rows: rows),
        (pa.Table.from_pandas, lambda rows: rows["a"]),
        (lambda t: sparse.csr_matrix(t.to_numpy()), lambda rows: rows[:, 0].toarray()),
    ],
)
@pytest.mark.slow
def test_a_function_gets_rows_in_the_form_of_its_table(form, first):
    table, kinds = form(TRAIN), set()

    def predict(rows):
        kinds.add(type(rows))
        return first(rows)

    result = Debugger(predict, table, TRAIN.a + 0.1 * TRAIN.b).fix(form(TRAIN[:2]), [5.0, 6.0])
    assert [bug.prediction for bug in result.bugs] == pytest.approx(TRAIN.a[:2].tolist())
    assert kinds == {type(table)}


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: CHANCES(rows)[:, 1],
        lambda rows: pd.DataFrame(CHANCES(rows), columns=CLASSES)[["yes", "no"]],
    ],
)
def test_the_second_probability_or_named_columns_serve_too(function):
    losses = [bug.loss for bug in classifier(function).fix(*BUGS).bugs]
    assert losses == pytest.approx(-np.log(CHANCES(MISSED)[:, 1]))


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda rows: CHANCES(rows).T, r"the shape \(2, \d+\), not \(\d+, 2\)"),
        (lambda rows: CHANCES(rows)[1:], "gave the shape"),
        (lambda rows: np.log(CHANCES(rows)), "return their softmax"),
        (lambda rows: CHANCES(rows) / 2, "sum to 1"),
        (lambda rows: rows.a, "softmax or sigmoid"),
        (lambda rows: np.where(rows.a > 0, "yes", "no"), "If all that it has is a label"),
        (lambda rows: (rows.a > 0) * 1, "If all that it has is a label"),
        (lambda rows: None, "gave None. It gets many rows at once"),
        (lambda rows: [[0.5, 0.5], *[[1.0]] * (len(rows) - 1)], "different lengths"),
        (lambda rows: np.where(rows.a > 1, np.nan, 0.5), "gave NaN.*row"),
        (lambda rows: [None] * len(rows), "gave NaN"),
        (lambda rows: rows.c, "AttributeError.*many rows at once, with the columns 'a', 'b'"),
    ],
)
def test_what_is_no_probability_is_refused(function, said):
    with pytest.raises(InputError, match=said):
        classifier(function)


def test_classes_tell_probabilities_from_values():
    with pytest.raises(InputError, match=r"are not numbers\. Give classes"):
        classifier(classes=None)
    with pytest.raises(ModelError, match="name their classes in classes"):
        Debugger(CHANCES, TRAIN, LABELS.eq("yes") * 1)
    with pytest.raises(InputError, match="two or more, each once"):
        classifier(classes=["no", "no"])


def test_a_bug_that_the_function_has_no_answer_for_is_named():
    debugger = Debugger(lambda rows: 2 * rows.a, TRAIN, VALUES[:200])
    with pytest.raises(InputError, match=r"gave NaN.*Row 1 .* has a gap or an infinity in 'a'"):
        debugger.fix(pd.DataFrame({"a": [1, None], "b": 0}), [0, 0])


@pytest.mark.slow
def test_two_functions_differ_by_their_rows(fixed):
    earlier = Debugger(retrain(TRAIN, TRUTH[:200]), TRAIN, TRUTH[:200], classes=CLASSES)
    blamed = [int(row.training_id) for row in fixed.fix(since=earlier).ranking]
    assert blamed
    assert (TRUTH[:200] != LABELS)[blamed].all()


def test_a_stated_loss_judges_a_function():
    debugger = Debugger(lambda rows: 2 * rows.a, TRAIN, VALUES[:200], loss="quantile:0.9")
    bugs = debugger.fix(pd.DataFrame({"a": [1, 1], "b": 0}), [12, -8]).bugs
    assert [bug.loss for bug in bugs] == pytest.approx([9, 1])


@pytest.mark.slow
def test_the_manual_s_program_runs():
    def train(rows, labels, weights=None):
        return LogisticRegression().fit(rows, labels, sample_weight=weights)

    names = {"train": train, "model": train(TRAIN, LABELS), "X": TRAIN, "y": LABELS}
    names |= {"X_bugs": BUGS[0], "y_bugs": BUGS[1]}
    exec(*blocks("functions", "python"), names)
    assert names["result"].verification.reproduced


def test_bugs_that_share_one_column_of_many_find_their_segment():
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.random((600, 12))).add_prefix("c")
    inside = rows.c0.between(0.4, 0.55)
    truth = 3 * rows.c1 + random.normal(size=600)
    planted = inside & (random.random(600) < 0.7)
    labels, bugs = truth - 3 * planted, rows[500:][inside[500:]]

    def predict(own):
        return 3 * own.c1 - 2 * own.c0.between(0.4, 0.55)

    ranking = Debugger(predict, rows[:500], labels[:500]).fix(bugs, 3 * bugs.c1, limit=15).ranking
    assert planted[[int(row.training_id) for row in ranking]].mean() >= 0.8
