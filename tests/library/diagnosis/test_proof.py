"""What proves a repair, and which rows of the holdout judge it."""

import numpy as np
import pytest
from scipy import stats

from modelblame.diagnosis.proof.refits import paired_z
from modelblame.errors import InputError
from tests.library.diagnosis.parcels import (
    FEATURES,
    FEED,
    FEED_IN_POUNDS,
    HOLDOUT,
    POUNDS,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    in_pounds,
    named,
    spoiled,
    with_service,
)

IN_FEED = int(HOLDOUT.eval(FEED).sum())


def error(model, rows):
    return np.mean((model.predict(rows[FEATURES]) - rows.label) ** 2)


def verdict_on(debugger, repair):
    debugger.record(repairs=[repair])
    return debugger.judge(debugger.refit()).holdout


def test_the_proof_measures_what_a_real_refit_gives():
    debugger = debugger_of(POUNDS, HOLDOUT)
    [cause] = diagnosed(debugger).causes
    assert cause.repair.scale == {"weight": pytest.approx(0.4536, abs=1e-4)}
    assert set(TRAIN.source[[*map(int, cause.examples)]]) == {"F"}
    proof = cause.verification
    assert (proof.holdout_rows_mended, proof.holdout_rows_left_out) == (0, 0)
    assert proof.holdout.loss_after / proof.holdout.loss_before == pytest.approx(
        error(fitted(TRAIN), HOLDOUT) / error(fitted(POUNDS), HOLDOUT), rel=1e-3
    )


@pytest.mark.parametrize(
    ("spoil", "mended", "left_out"),
    [
        (in_pounds, IN_FEED, 0),
        (lambda rows: spoiled(rows, FEED, "weight", lambda weight: 0.0), 0, IN_FEED),
    ],
    ids=["mended", "left out"],
)
def test_a_holdout_that_shares_the_fault_does_not_vote_for_it(spoil, mended, left_out):
    debugger = debugger_of(spoil(TRAIN), spoil(HOLDOUT))
    [cause] = diagnosed(debugger).causes
    proof = cause.verification
    assert (cause.where, cause.proven) == ({"source": "F"}, True)
    assert (proof.holdout_rows_mended, proof.holdout_rows_left_out) == (mended, left_out)

    verdict = verdict_on(debugger, cause.repair)
    assert verdict.rows == proof.holdout.rows == len(HOLDOUT) - left_out
    assert verdict.loss_before == pytest.approx(proof.holdout.loss_before)
    assert verdict.loss_after == pytest.approx(proof.holdout.loss_after)
    judges = HOLDOUT[HOLDOUT.source != "F"] if left_out else HOLDOUT
    ratio = error(debugger.refit(), judges) / error(fitted(spoil(TRAIN)), judges)
    assert verdict.loss_after / verdict.loss_before == pytest.approx(ratio, rel=1e-3)
    assert ratio < 1


@pytest.mark.parametrize(
    "repair",
    [
        {"where": {"source": "B"}, "scale": {"weight": 0.7}},
        {"where": {"source": "A"}, "add": {"label": 10}},
    ],
    ids=["honestly heavy source", "large source"],
)
@pytest.mark.slow_except("honestly heavy source")
def test_a_false_repair_by_hand_is_not_called_better(repair):
    debugger = debugger_of(TRAIN, HOLDOUT)
    debugger.record(repairs=[{"where": {}, "add": {"height": 0.001}}])  # It must hide nothing.
    verdict = verdict_on(debugger, repair)
    assert verdict.rows == len(HOLDOUT)
    assert verdict.loss_after > verdict.loss_before


@pytest.mark.parametrize("column", ["label", "weight"])
@pytest.mark.slow_except("weight")
def test_a_repair_of_every_row_is_judged_only_by_a_holdout_that_needs_none(column):
    repair = {"where": {}, "scale": {column: 0.5}}
    assert verdict_on(debugger_of(TRAIN, HOLDOUT), repair) is None
    verdict = verdict_on(debugger_of(TRAIN.assign(**{column: 2 * TRAIN[column]}), HOLDOUT), repair)
    assert verdict.rows == len(HOLDOUT)
    assert verdict.loss_after < verdict.loss_before / 10


def test_a_refit_may_refuse_the_spelling_that_its_repair_took_away():
    train, holdout = (
        spoiled(with_service(rows), FEED, "service", lambda own: own.str.upper())
        for rows in (TRAIN, HOLDOUT)
    )
    [cause] = diagnosed(debugger_of(train, holdout, fitted(train, strict=True))).causes
    assert (cause.fault, cause.verification.holdout_rows_mended) == ("recoded", IN_FEED)


def test_a_refit_that_refuses_the_holdout_leaves_a_lead():
    train, holdout = (
        spoiled(with_service(rows), query, "service", lambda own: "new")
        for rows, query in ((TRAIN, f"{FEED} and index % 9 == 0"), (HOLDOUT, "index < 9"))
    )
    train = spoiled(train, FEED, "label", lambda label: label.to_numpy()[::-1])
    result = diagnosed(debugger_of(train, holdout, fitted(train, strict=True)))
    assert named(result) == [({"source": "F"}, "labels", None, False)]
    assert any("cannot predict the holdout" in warning for warning in result.warnings)


def test_a_small_cause_is_proven_beside_a_huge_one():
    train = spoiled(POUNDS, "source == 'E'", "label", lambda label: label * 1000)
    result = diagnosed(debugger_of(train, HOLDOUT))
    assert named(result) == [({"source": "E"}, "scaled", "label", True), FEED_IN_POUNDS]


def test_without_a_holdout_causes_are_unproven_and_bugs_are_needed():
    debugger = debugger_of(POUNDS)
    result = diagnosed(debugger, HOLDOUT[FEATURES][:20], HOLDOUT.label[:20])
    assert named(result) == [({"source": "F"}, "scaled", "weight", False)]
    assert any("no holdout" in warning for warning in result.warnings)
    with pytest.raises(InputError, match="holdout"):
        debugger.diagnose()


def test_the_limit_on_refits_holds_and_is_reported():
    result = diagnosed(debugger_of(POUNDS, HOLDOUT), max_refits=2)
    assert result.refits <= 2
    assert [cause.proven for cause in result.causes] == [False]
    assert any("max_refits" in warning for warning in result.warnings)


OLD, NEW = np.random.default_rng(0).normal([[1.1], [1.0]], 1, (2, 400))


def test_the_paired_z_is_a_paired_t_test():
    assert paired_z(OLD, NEW) == pytest.approx(stats.ttest_rel(OLD, NEW).statistic, rel=0.02)


def test_rows_of_one_day_count_as_that_day():
    days = np.arange(400) // 10
    old = OLD + np.random.default_rng(1).normal(0.5, 2, 40)[days]
    by_day = stats.ttest_rel(*(own.reshape(40, 10).mean(axis=1) for own in (old, NEW)))
    assert paired_z(old, NEW, days) == pytest.approx(by_day.statistic, rel=0.03)


def test_one_huge_drop_neither_hides_a_gain_nor_makes_one():
    huge = np.eye(400)[0] * 1e6
    assert paired_z(NEW + 1 + huge, NEW) > 10
    assert abs(paired_z(NEW[::-1] + huge, NEW)) < 1
    assert paired_z(NEW, NEW) == 0
