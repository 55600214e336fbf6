"""A holdout must be large enough to judge by, and must not be the training table."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression

from modelblame import Debugger, InputError


def draw(rows, seed=0, levels=None):
    """With `levels`, each of the three features has only so many values."""
    random = np.random.default_rng(seed)
    cells = random.integers(levels, size=(rows, 3)) if levels else random.normal(size=(rows, 3))
    table = pd.DataFrame(cells, columns=[*"abc"])
    return table.assign(y=table.a - table.b + random.normal(size=rows) > 0)


def parts(table):
    return table[[*"abc"]], table.y


def debugger(table, holdout):
    return Debugger(LogisticRegression().fit(*parts(table)), *parts(table), holdout=parts(holdout))


TABLE, FRESH = draw(400), draw(150, seed=1)
COPIES = {
    "itself": TABLE,
    "shuffled": TABLE.sample(frac=1, random_state=0),
    "most of it": TABLE[:300],
    "resampled": TABLE.sample(frac=1, replace=True, random_state=0),
    "with fresh rows": pd.concat([TABLE, FRESH]),
    "with some labels corrected": TABLE.assign(y=TABLE.y ^ (TABLE.index < 40)),
}


@pytest.mark.parametrize("holdout", COPIES.values(), ids=COPIES)
def test_the_training_table_is_refused(holdout):
    with pytest.raises(InputError, match="taken from the training table"):
        debugger(TABLE, holdout)


@pytest.mark.parametrize("rows", [[], [0], [0, 1, 2, 3, 4], [0] * 50], ids=len)
def test_too_few_rows_are_refused(rows):
    with pytest.raises(InputError, match="too small"):
        debugger(TABLE, FRESH.iloc[rows])


@pytest.mark.parametrize("holdout", [TABLE, TABLE[:50], FRESH[:1]], ids=len)
def test_a_refused_holdout_leaves_the_old_one(holdout):
    own = debugger(TABLE, FRESH)
    with pytest.raises(InputError):
        own.set_holdout(*parts(holdout))
    assert own.evaluate().rows == len(FRESH)


@pytest.mark.parametrize("levels", [2, 5, 10, 20])
def test_few_distinct_rows_repeat_by_chance_but_a_copy_is_still_known(levels):
    table = draw(400, levels=levels)
    for rows in (30, 400, 3000):
        assert debugger(table, draw(rows, rows + 1, levels)).evaluate().rows == rows
    with pytest.raises(InputError, match="taken from the training table"):
        debugger(table, table[::-1])


def test_fresh_rows_may_all_repeat_a_training_table_that_was_deduplicated():
    table = draw(2000, levels=3).drop_duplicates()
    assert debugger(table, draw(300, 1, levels=3)).evaluate().rows == 300


def test_some_copies_among_fresh_rows_are_left_out_of_every_figure():
    mixed, clean = debugger(TABLE, pd.concat([TABLE[:60], FRESH])), debugger(TABLE, FRESH)
    result = mixed.evaluate(checks=[{"name": "all", "kind": "examples"}])
    assert result.metrics == clean.evaluate().metrics
    assert "60 of 210 holdout rows repeat" in result.warnings[0]
    assert min(map(int, result.checks[0].failing_ids)) >= 60
    assert mixed.judge(mixed.refit()).holdout.rows == len(FRESH)


def test_a_sample_of_training_rows_gives_no_figure_but_serves_to_compare_versions():
    old, new = (debugger(TABLE, TABLE[:50]) for _ in range(2))
    assert new.fix(since=old).diff.edited == 0
    bugs = parts(FRESH[:3])
    for judge in (new.evaluate, new.diagnose, new.compare, lambda: new.fix(*bugs, verify="refit")):
        with pytest.raises(InputError, match="taken from the training table"):
            judge()


def test_a_sparse_table_and_a_regressors_are_refused_too():
    X, y = sparse.csr_matrix(TABLE[[*"ab"]]), TABLE.c
    with pytest.raises(InputError, match="taken from the training table"):
        Debugger(LinearRegression().fit(X, y), X, y, holdout=(X[:300], y[:300]))
