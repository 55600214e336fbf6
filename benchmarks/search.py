"""`verify: search` against each single method, on 500,000 flights with 100 trees and budget 50.

python -m benchmarks.search [BUGS_OF_EACH_KIND]
"""

import sys
from collections import defaultdict
from statistics import median

import numpy as np

from benchmarks.ease_of_change import flights_debugger
from benchmarks.report import table
from modelblame.fixing import ask, propose
from modelblame.index import silent
from modelblame.options import FixOptions
from modelblame.refit.candidates import by_method
from modelblame.refit.search import Search
from modelblame.refit.trials import Laboratory

BUDGET = 50


class Remembering(Laboratory):
    """The search and the single methods often ask for the same refit; it is trained once."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.done = {}

    def run(self, changes, stage=""):
        key = frozenset(changes.rows.tolist())
        if key not in self.done:
            self.done[key] = super().run(changes, stage)
        return self.done[key]


def outcomes(debugger, row):
    """For the search, and each method with the whole budget: its changes, or None if it fails."""
    question = ask(
        debugger._index, debugger._holdout.subset(np.array([row])), FixOptions(budget=BUDGET)
    )
    lab = Remembering(question, debugger._retrainer, 1, silent)
    trials = {"search": Search(lab).run(propose(question)[1].changes)}
    trials |= {m: lab.run(by_method(question, m, BUDGET)[0]) for m in debugger.methods}
    return {name: len(trial.changes) if trial.solved else None for name, trial in trials.items()}


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 30
    model, indexed, (X, y) = flights_debugger(100)
    wrong, random = model.predict(X) != y, np.random.default_rng(0)
    bugs = [random.permutation(np.flatnonzero(wrong & (y == label)))[:count] for label in (1, 0)]
    fixed = defaultdict(lambda: ([], []))
    for pair in zip(*bugs, strict=True):
        for kind, bug in enumerate(pair):
            print(kind, bug, found := outcomes(indexed, bug), file=sys.stderr, flush=True)
            for method, changes in found.items():
                fixed[method][kind].extend([changes] if changes else [])
    table(
        ["Method", "False negatives fixed", "False positives fixed", "Median changes"],
        ([name, len(a), len(b), median(a + b or [0])] for name, (a, b) in fixed.items()),
    )
