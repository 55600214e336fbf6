"""What keeps a fix's cost in bounds gives the plain computation's answer, and changes no index."""

import hashlib
import io
import pickle
from functools import cached_property
from types import FunctionType

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KDTree

from modelblame import Debugger
from modelblame.influence.hessian import ConjugateGradients
from modelblame.influence.whole_model import ESTIMATED_SPLIT
from modelblame.ranking import jaccard
from tests.support.zoo import cases, draw, fitted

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


def test_many_classes_are_pooled_as_if_all_at_once(monkeypatch):
    (X, y), (fresh, truth) = clusters(1000, 20, 5, 1), clusters(15, 15, 5, 2)
    debugger = Debugger(LGBMClassifier(n_estimators=2, num_leaves=5, verbose=-1).fit(X, y), X, y)
    in_blocks = debugger.fix(fresh, truth, method="weighted_jaccard")
    monkeypatch.setattr(jaccard, "_COLUMNS", 20)
    assert in_blocks.ranking == debugger.fix(fresh, truth, method="weighted_jaccard").ranking != []


def state_of(thing):
    """All that it holds, but for functions and for what it works out once on demand."""

    class Recorder(pickle.Pickler):
        def persistent_id(self, part):
            return "" if isinstance(part, FunctionType) else None

        def reducer_override(self, part):
            if isinstance(part, KDTree):  # It counts the distances that it has computed.
                return list, (part.get_arrays(),)
            if not type(part).__module__.startswith("modelblame.") or not hasattr(part, "__dict__"):
                return NotImplemented
            lazy = {n for n in vars(part) if type(getattr(type(part), n, 0)) is cached_property}
            lazy.add("_recent")  # An embedder's few latest vectors, which it keeps by content.
            return dict, (), {name: v for name, v in vars(part).items() if name not in lazy}

    (recorder := Recorder(file := io.BytesIO())).fast = True  # Equal values, shared or not.
    recorder.dump(thing)
    return hashlib.sha256(file.getvalue()).hexdigest()


@cases()
@pytest.mark.slow
def test_no_query_changes_the_index_the_model_or_the_next_answer(name):
    own = fitted(name)
    model, holdout = own.case.unwrap(own.model), draw(own.case.task, 100, own.case.wide, seed=3)
    debugger = Debugger(model, own.X, own.y, sample_weight=own.weights, holdout=holdout)
    parts = debugger._index.parts()
    before = {name: state_of(part) for name, part in parts.items()}
    first = debugger.fix(own.bugs, own.labels)
    reviews = dict(enumerate(own.y[::-1][:20]))
    for method in debugger.methods:
        for rank_by in ("expected_gain", "gain"):
            debugger.fix(own.bugs, own.labels, reviews=reviews, method=method, rank_by=rank_by)
    debugger.fix(own.bugs, own.labels, reviews=reviews, verify="refit", controls=0)
    debugger.diagnose(own.bugs, own.labels, max_refits=0)
    assert {name: state_of(part) for name, part in parts.items()} == before
    assert debugger.fix(own.bugs, own.labels) == first
