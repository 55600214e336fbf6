"""The paper's similarities, against their definitions."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC, SVR

from modelblame import Debugger
from tests.support.changes import positions
from tests.support.zoo import draw


@pytest.mark.parametrize("method", ["jaccard", "weighted_jaccard"])
@pytest.mark.parametrize("labels", [[1], [1, 1, 1], [0, 1, 1]])
def test_jaccard_is_the_overlap_of_paths_signed_by_what_each_bug_wants(method, labels):
    (X, y), (fresh, _) = draw("binary", 300), draw("binary", 50, seed=1)
    forest = RandomForestClassifier(5, max_depth=5, random_state=0).fit(X, y)
    predicted = forest.predict(fresh)
    bugs = fresh.iloc[[np.flatnonzero(predicted != want)[n] for n, want in enumerate(labels)]]
    expected = np.zeros(len(y))
    for tree in forest.estimators_:
        paths, own = (tree.decision_path(rows.to_numpy()).toarray() > 0 for rows in (X, bugs))
        weights = 1 / paths.sum(axis=0) if method == "weighted_jaccard" else np.ones(paths.shape[1])
        for path, label in zip(own, labels, strict=True):
            overlap = ((paths & path) @ weights) / ((paths | path) @ weights)
            expected += np.where(y != label, overlap, -overlap)

    result = Debugger(forest, X, y).fix(bugs, labels, method=method, rank_by="gain")
    assert [row.score for row in result.ranking] == pytest.approx(np.sort(expected)[::-1][:25])
    assert [row.score for row in result.ranking] == pytest.approx(expected[positions(result)])


def test_euclidean_takes_the_nearest_rows_of_another_label_whatever_the_units():
    X, y = draw("binary", 300)
    X["a"] *= 1000
    model, bug = SVC().fit(X, y), X[:1] + 0.01
    label = 1 - model.predict(bug)
    distances = (((X - bug.iloc[0]) / X.std()) ** 2).sum(axis=1).where(y != label)
    result = Debugger(model, X, y).fix(bug, label, rank_by="gain")
    assert list(positions(result)) == list(distances.nsmallest(25).index)


def test_bugs_that_pull_apart_each_get_rows_of_their_own():
    X, y = draw("value", 400)
    model, bugs = SVR().fit(X, y), X.loc[[X.a.idxmin(), X.a.idxmax()]]
    wanted = model.predict(bugs) + np.array([8, -8])
    result = Debugger(model, X, y).fix(bugs, wanted, ids=["up", "down"], rank_by="gain")
    helps = {row.training_id: row.helps for row in result.ranking}
    moves = {(*helps[c.training_id], c.new_label > c.label) for c in result.fix.changes}
    assert moves == {("up", True), ("down", False)}
