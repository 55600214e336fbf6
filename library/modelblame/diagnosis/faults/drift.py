"""`drift`: served rows are as they should be, but their labels now follow another rule."""

from collections.abc import Iterator

import numpy as np

from modelblame.arrays import Floats
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.expectations.reference import calibration, sharpened
from modelblame.diagnosis.explanation import Explanation
from modelblame.errors import show

# A new rule is seldom all that differs in a new period.
_ACCOUNTS_FOR = 0.9


def explain(case: Case) -> Iterator[Explanation]:
    if not case.labels_are_odd:
        return
    fit, said = case.fit, "the labels follow another rule than the model learned"
    if not fit.has_classes and abs(bias := fit.residuals.mean()) > 0.5:
        said += f": they are {'higher' if bias > 0 else 'lower'} than their features imply"
    yield Explanation("drift", said, (), 6, accounts_for=_ACCOUNTS_FOR, last_resort=True)
    if not fit.has_classes:
        return
    # More rows of the likeliest class are no surprise, but they are a change.
    sharpness, biases = calibration(fit, sharpnesses=(-1, -0.5, 0, 0.25, 0.5, 0.75, 1))

    def channel(chances: Floats) -> Floats:
        return sharpened(chances, sharpness, biases)

    code = int(np.argmax(fit.residuals.mean(axis=0)))
    ours, theirs = np.mean(fit.labels == code), fit.expected[:, code].mean()
    if ours > 1.25 * theirs:
        label = show(case.layout.signature.label(code), 30)
        said += f": {ours:.0%} are {label}, where their features imply {theirs:.0%}"
    yield Explanation("drift", said, (), 6, channel=channel, last_resort=True)
