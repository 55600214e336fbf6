"""What keeps a fix's cost in bounds gives the plain computation's answer, and changes no index."""

import io
import pickle

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from modelblame import Debugger
from modelblame.influence.hessian import ConjugateGradients
from modelblame.influence.whole_model import ESTIMATED_SPLIT
from tests.support.zoo import cases, fitted

pytestmark = pytest.mark.filterwarnings("ignore")


def clusters(rows, classes, columns, seed):
    centres = np.random.default_rng(0).normal(size=(classes, columns))
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    return centres[y] + random.normal(size=(rows, columns)), y


@pytest.mark.parametrize(("kind", "by_blocks"), [(np.asarray, True), (sparse.csr_matrix, False)])
def test_many_classes_get_the_answer_of_the_whole_hessian(kind, by_blocks, monkeypatch):
    if not by_blocks:
        monkeypatch.setattr(ConjugateGradients, "_MOST_BLOCK_WORK", 0)
    (X, y), (fresh, truth) = clusters(2000, 130, 11, 1), clusters(130, 130, 11, 2)
    model = LogisticRegression(C=0.1).fit(kind(X), y)
    wrong = np.flatnonzero(model.predict(fresh) != truth)[:3]
    debugger = Debugger(model, kind(X), y)
    result = debugger.fix(kind(fresh[wrong]), truth[wrong], rank_by="gain")
    assert (debugger._index.influence.first.family.solver._inverse_blocks is None) != by_blocks

    rows, inputs = (np.column_stack([a, np.ones(len(a))]) for a in (X, fresh[wrong]))
    chances, own = model.predict_proba(X), model.predict_proba(fresh[wrong])
    scaled = (rows[:, :, None] * chances[:, None]).reshape(len(X), -1)
    same = (rows.T @ scaled).reshape(12, 1, 12, 130) * np.eye(130)[:, None]
    penalty = np.diag(np.repeat([10.0] * 11 + [1e-9], 130))
    inverse = np.linalg.inv(same.reshape(penalty.shape) - scaled.T @ scaled + penalty)
    gradient = inputs.T @ (np.eye(130)[truth[wrong]] - own)
    gains = rows @ (inverse @ gradient.ravel()).reshape(12, 130)
    gains -= gains[np.arange(len(y)), y][:, None]
    places = [int(row.training_id) for row in result.ranking]
    assert [row.score for row in result.ranking] == pytest.approx(
        np.sort(gains.max(axis=1))[::-1][: len(places)], rel=0.01
    )

    assert ESTIMATED_SPLIT in result.omits
    slack = 0.05 if by_blocks else 0.2
    for row, place in zip(result.ranking, places, strict=True):
        move = np.outer(rows[place], np.eye(130)[row.suggested_label] - np.eye(130)[row.label])
        after = own * np.exp(inputs @ (inverse @ move.ravel()).reshape(12, 130))
        loss = -np.log(after[np.arange(3), truth[wrong]] / after.sum(axis=1)).sum()
        assert row.gain == pytest.approx(result.fix.loss_before - loss, rel=slack)


def test_thousands_of_corrections_move_the_bugs_as_a_refit_does():
    random = np.random.default_rng(0)
    X, fresh = random.normal(size=(6000, 4)), random.normal(size=(300, 4))
    y, labels = X.sum(axis=1) + 2 * (np.arange(6000) < 4000) * X[:, 0], fresh.sum(axis=1) + 3
    reviews = dict(enumerate(X[:4000].sum(axis=1)))
    result = Debugger(Ridge().fit(X, y), X, y).fix(fresh, labels, reviews=reviews, rank_by="gain")
    y[:4000] = list(reviews.values())
    for change in result.fix.changes:
        y[int(change.training_id)] = change.new_label
    loss = ((Ridge().fit(X, y).predict(fresh) - labels) ** 2).sum()
    assert result.fix.loss_after == pytest.approx(loss, rel=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        RandomForestClassifier(10, min_samples_leaf=20, random_state=0),
        LGBMClassifier(n_estimators=4, num_leaves=5, reg_lambda=1, verbose=-1),
    ],
    ids=["logistic", "forest", "boosting"],
)
def test_many_corrections_are_summed_as_if_one_at_a_time(model):
    (X, y), (fresh, _) = clusters(3000, 20, 5, 1), clusters(200, 20, 5, 2)
    family = Debugger(model.fit(X, y), X, y)._index.influence.first.family
    prepared, rows = family.prepare(fresh), np.arange(0, 3000, 5)
    moves = np.eye(20)[(y[rows] + 1) % 20] - np.eye(20)[y[rows]]
    along = np.eye(20)[np.arange(200) % 20] - 1 / 20
    totals = (family.vjp(prepared, along)[rows] * moves).sum(axis=1)
    expected = np.zeros(along.shape)
    for effect, total in zip(family.jvp(prepared, rows, moves), totals, strict=True):
        own = (effect * along).sum()
        effect *= min(total / own, 4) if total * own > 0 else 1
        expected += effect + (total - (effect * along).sum()) * along / (along**2).sum()
    assert family.summed_jvp(prepared, rows, moves, along) == pytest.approx(expected, abs=1e-4)


def arrays_in(*objects):
    found = []

    class Finder(pickle.Pickler):
        def persistent_id(self, thing):
            if isinstance(thing, np.ndarray) and thing.dtype != object:
                found.append(thing)
            # Functions hold no state, and some cannot be pickled.
            return "" if isinstance(thing, np.ndarray | type(arrays_in)) else None

    Finder(io.BytesIO()).dump(objects)
    return found


@cases()
@pytest.mark.slow
def test_no_fix_changes_the_index_or_the_next_answer(name):
    own = fitted(name)
    debugger = Debugger(own.case.unwrap(own.model), own.X, own.y, sample_weight=own.weights)
    arrays = arrays_in(debugger._index.parts())
    before, first = [array.tobytes() for array in arrays], debugger.fix(own.bugs, own.labels)
    reviews = dict(enumerate(own.y[::-1][:20]))
    for method in debugger.methods:
        for rank_by in ("expected_gain", "gain"):
            debugger.fix(own.bugs, own.labels, reviews=reviews, method=method, rank_by=rank_by)
    assert [array.tobytes() for array in arrays] == before != []
    assert debugger.fix(own.bugs, own.labels) == first
