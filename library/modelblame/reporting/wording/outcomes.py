"""What retraining did to the bugs, a mean or the holdout, for a fix, a cause or a refit."""

from modelblame.contract.complaints import Gap
from modelblame.contract.diagnoses import CauseVerification
from modelblame.contract.figures import figure
from modelblame.contract.results import (
    HoldoutOutcome,
    RefitOutcome,
    Verification,
)
from modelblame.reporting.verdicts import VERDICTS, verdict_on
from modelblame.reporting.wording.values import count, percent

RETRAINED_PART = {"whole": "", "last_layer": " the last layer"}


def describe_gap(gap: Gap) -> str:
    """The end of a sentence, after a verb such as `takes`."""
    moved = f"the mean from {figure(gap.mean_before)} to {figure(gap.mean_after)}"
    if gap.closed is None:
        return moved
    effect = f"closes {percent(gap.closed)} of" if gap.closed > 0 else "closes none of"
    return f"{moved}, which {effect} the gap to {figure(gap.expected)}"


def describe_bugs_after(proof: Verification) -> str:
    if proof.gap is not None:
        return f"takes {describe_gap(proof.gap)}"
    bugs = count(len(proof.bugs), "bug")
    if proof.bugs_right in (None, proof.bugs_fixed):
        return f"fixes {proof.bugs_fixed:,} of {bugs}"
    return f"leaves {proof.bugs_right:,} of {bugs} right ({proof.bugs_fixed:,} by this fix)"


def describe_verification(proof: Verification) -> list[str]:
    effect = describe_bugs_after(proof)
    if proof.gap is None:
        effect += (
            f" and takes the loss from {figure(proof.loss_before)} to {figure(proof.loss_after)}"
        )
    lines = [f"Retraining{RETRAINED_PART[proof.retrained]} with it {effect}."]
    if proof.control_losses:
        outcome = "beats" if proof.beats_controls else "does not beat"
        controls = count(len(proof.control_losses), "control")
        best = figure(min(proof.control_losses))
        lines.append(f"That {outcome} its {controls}, whose best loss is {best}.")
    if proof.holdout is not None:
        lines.append(describe_holdout(proof.holdout))
    if checks := proof.checks:
        before, after = sum(c.passed_before for c in checks), sum(c.passed_after for c in checks)
        lines.append(f"Of {count(len(checks), 'check')}, {before} passed before and {after} after.")
    return lines


def describe_holdout(holdout: HoldoutOutcome, noun: str = "holdout row") -> str:
    judged = count(holdout.rows, noun)
    if holdout.outputs > 1:
        judged = f"the {holdout.rows * holdout.outputs:,} predictions for {judged}"
    before, after = (own.get("ndcg") for own in (holdout.metrics_before, holdout.metrics_after))
    if before is not None and after is not None:
        return (
            f"On the queries of {judged}, NDCG went from {before:.4f} to {after:.4f}, and the mean "
            f"loss from {figure(holdout.loss_before)} to {figure(holdout.loss_after)}."
        )
    return (
        f"Of {judged}, {holdout.newly_right:,} became right and "
        f"{holdout.newly_wrong:,} wrong; their mean loss went from "
        f"{figure(holdout.loss_before)} to {figure(holdout.loss_after)}."
    )


def describe_judging(
    judged: CauseVerification | RefitOutcome, noun: str = "holdout row"
) -> list[str]:
    lines = [] if judged.holdout is None else [describe_holdout(judged.holdout, noun)]
    fates = {"mended": judged.holdout_rows_mended, "left out": judged.holdout_rows_left_out}
    if said := " and ".join(f"{rows:,} {fate}" for fate, rows in fates.items() if rows):
        lines.append(f"Holdout rows that have a repaired fault too: {said}.")
    return lines


def describe_refit(refit: RefitOutcome) -> list[str]:
    retrained = f"Retrained{RETRAINED_PART[refit.retrained]} with"
    line = f"{retrained} {count(refit.corrections, 'correction')}"
    others = [
        (refit.removed, "removed"),
        (refit.scaled, "scaled"),
        (refit.rewritten, "rewritten"),
        (refit.weighted, "weighted"),
    ]
    if said := [f"{count(rows, 'row')} {how}" for rows, how in others if rows]:
        line = (
            f"{line} and {' and '.join(said)}"
            if refit.corrections
            else f"{retrained} {' and '.join(said)}"
        )
    if were_open := len(refit.bugs) + refit.bugs_omitted - refit.bugs_newly_wrong:
        line += f", which fixed {refit.bugs_fixed:,} of {count(were_open, 'open bug')}"
    if refit.bugs_newly_wrong:
        line += f"; {count(refit.bugs_newly_wrong, 'fixed bug')} came back"
    lines = [f"{line}."] if refit.learning is None else [f"{line}.", refit.learning.reason]
    return [*lines, *describe_judging(refit), VERDICTS[verdict_on(refit.holdout)]]
