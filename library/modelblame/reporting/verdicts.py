"""Whether retraining helped, in one word."""

import math
from typing import Literal, TypeAlias

from modelblame.contract.diagnoses import Cause
from modelblame.contract.results import HoldoutOutcome

Verdict: TypeAlias = Literal["better", "worse", "mixed", "closer", "level", "unjudged"]
VERDICTS: dict[Verdict, str] = {
    "better": "The new model is better.",
    "worse": "The new model is worse.",
    "mixed": "The new model is right more often, but its loss is higher.",
    "closer": "The new model's loss is lower, though it is not clearly right more often.",
    "level": "Neither model is clearly right on more of the holdout.",
    "unjudged": "Without a holdout, nothing shows whether the new model is better.",
}
_Z = 1.96
_CLEAR_LOSS_CHANGE = 0.05


def verdict_on(holdout: HoldoutOutcome | None) -> Verdict:
    """The rows that changed sides must pass McNemar's test, with continuity correction, at 5%.

    A result keeps no single rows' losses, so their mean alone never makes a model better.
    A regressor with a loss other than squared error is judged by a paired test of that loss,
    and a ranker by one of its queries' NDCG.
    """
    if holdout is None:
        return "unjudged"
    if (z := holdout.loss_z) is not None:
        return "better" if z > _Z else "worse" if z < -_Z else "level"
    gained = holdout.newly_right - holdout.newly_wrong
    clear = abs(gained) - 1 > _Z * math.sqrt(holdout.newly_right + holdout.newly_wrong)
    loss_rose = holdout.loss_after > holdout.loss_before * (1 + _CLEAR_LOSS_CHANGE)
    if clear and gained > 0:
        return "mixed" if loss_rose else "better"
    if clear or (loss_rose and gained < 0):
        return "worse"
    loss_fell = holdout.loss_after < holdout.loss_before * (1 - _CLEAR_LOSS_CHANGE)
    return "closer" if loss_fell and gained >= 0 else "level"


def raised_the_loss(cause: Cause) -> bool:
    """Whether it is a lead whose repair was tried, and left the holdout with a higher loss."""
    holdout = cause.verification.holdout if cause.verification else None
    return not cause.proven and holdout is not None and holdout.loss_after > holdout.loss_before


def is_offered(cause: Cause) -> bool:
    """Whether a person is invited to accept its repair."""
    return cause.repair is not None and not raised_the_loss(cause)
