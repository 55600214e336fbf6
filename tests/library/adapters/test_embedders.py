"""An embedder inside a pipeline runs once for each row."""

import zlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from modelblame import Debugger
from modelblame.adapters.embedders import embeds
from modelblame.model.embedding import Remembered

SEEN = Counter()
# The rows that are tried, before it is known that a step embeds.
PROBES = 3


def embed(texts):
    texts = texts["text"] if isinstance(texts, pd.DataFrame) else texts
    SEEN.update(list(texts))
    vectors = np.zeros((len(texts), 16))
    for row, text in enumerate(texts):
        for word in text.split():
            vectors[row, zlib.crc32(word.encode()) % 16] += 1
    return vectors


class Embedder(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.ready_ = True
        return self

    def transform(self, X):
        return embed(X)


class Centred(Embedder):
    def fit(self, X, y=None):
        self.mean_ = embed(X).mean(axis=0)
        return self

    def transform(self, X):
        return embed(X) - self.mean_


def notes(rows, seed):
    random = np.random.default_rng(seed)
    words = random.integers(40, size=(rows, 6))
    texts = [
        f"note {seed}-{row} " + " ".join(f"w{w}" for w in own) for row, own in enumerate(words)
    ]
    labels = np.where((words < 20).sum(axis=1) + random.normal(size=rows) > 3, "a", "b")
    return pd.DataFrame({"text": texts, "age": random.normal(size=rows)}), labels


def logistic():
    return LogisticRegression(tol=1e-10, max_iter=5000)


def beside_age(step):
    return make_column_transformer((step, "text"), (StandardScaler(), ["age"]))


MODELS = {
    "class": lambda: make_pipeline(Embedder(), logistic()),
    "function": lambda: make_pipeline(FunctionTransformer(embed), StandardScaler(), logistic()),
    "column": lambda: make_pipeline(beside_age(Embedder()), logistic()),
    "nested": lambda: make_pipeline(
        beside_age(make_pipeline(Embedder(), StandardScaler())), logistic()
    ),
    "search": lambda: GridSearchCV(
        make_pipeline(Embedder(), logistic()), {"logisticregression__C": [1]}, cv=2
    ),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow_except("class", "function", "column")
def test_each_row_is_embedded_once_whatever_is_asked(name):
    (X, y), (held, truth), (bugs, labels) = notes(300, 0), notes(60, 1), notes(5, 2)
    if name not in ("column", "nested"):
        X, held, bugs = X.text, held.text, bugs.text
    model = MODELS[name]().fit(X, y)
    SEEN.clear()
    debugger = Debugger(model, X, y, holdout=(held, truth))
    assert debugger.table_check == "verified"
    for removals in ([], [3, 4]):
        result = debugger.fix(bugs, labels, verify="refit", removals=removals)
        assert (result.verification.reproduced, result.verification.retrained) == (True, "whole")
    refit = debugger.refit(removals=[3, 4])
    assert (len(SEEN), SEEN.total()) == (365, 365 + PROBES)

    assert not embeds(refit)
    assert not embeds(model)
    by_hand = MODELS[name]().fit(X.drop(index=[3, 4]), np.delete(y, [3, 4]))
    np.testing.assert_allclose(refit.predict_proba(bugs), by_hand.predict_proba(bugs), atol=1e-6)


def test_an_embedder_that_learns_from_the_table_is_fitted_again_when_rows_go():
    X, y = notes(200, 0)
    debugger = Debugger(make_pipeline(Centred(), logistic()).fit(X.text, y), X.text, y)
    refit = debugger.refit(removals=range(100))
    np.testing.assert_allclose(refit[0].mean_, embed(X.text[100:]).mean(axis=0))


def test_a_step_that_depends_on_the_other_rows_gets_no_memory():
    X, y = notes(200, 0)
    step = FunctionTransformer(lambda texts: embed(texts) - embed(texts).mean(axis=0))
    debugger = Debugger(make_pipeline(step, logistic()).fit(X.text, y), X.text, y)
    assert not embeds(debugger._index.model.fitted)


@given(st.lists(st.lists(st.text("ab ", max_size=3), min_size=1, max_size=8), max_size=24))
def test_a_memory_gives_what_the_step_would(calls):
    memory = Remembered(Embedder())
    for number, texts in enumerate(calls):
        found = (memory.transform if number % 7 else memory.remember)(texts)
        np.testing.assert_array_equal(found, embed(texts))


@pytest.mark.slow
def test_nor_do_diagnoses_evaluations_and_versions_embed_a_row_again():
    (X, y), (held, truth) = notes(300, 0), notes(60, 1)
    old, new = (
        Debugger(MODELS["function"]().fit(rows, own), rows, own, holdout=(held.text, truth))
        for rows, own in [(X.text[:200], y[:200]), (X.text, np.where(X.age > 1, "a", y))]
    )
    SEEN.clear()
    new.diagnose()
    new.evaluate()
    assert Counter(held.text) == SEEN
    assert new.fix(since=old, verify="refit").diff.settings == {}
    new.diagnose(since=old)
    assert max(SEEN[text] for text in held.text) == 2  # Once for each version.
    assert not any(SEEN[text] for text in X.text[:200])
