"""`verify: search` against each single method, on 500,000 flights with 100 trees and budget 50.

python -m benchmarks.search [BUGS_OF_EACH_KIND]
"""

import sys
from collections import defaultdict
from statistics import median

import numpy as np

from benchmarks.ease_of_change import flights_debugger
from benchmarks.report import table
from modelblame.complaints import Bugs
from modelblame.contract.options import FixOptions
from modelblame.contract.progress import silent
from modelblame.ranking.methods import METHODS
from modelblame.ranking.query import Query
from modelblame.retraining.candidates import by_method
from modelblame.retraining.search import Search
from modelblame.retraining.trials import Trials

BUDGET = 50


class Remembering(Trials):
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
    index = debugger._index
    bug = Bugs(debugger._model().holdout.subset(np.array([row])))
    query = Query.of(index, bug, FixOptions(budget=BUDGET))
    trials = Remembering(query, debugger._retrainer, 1, silent)
    found = {"search": Search(trials, index).run(METHODS["analytic"](query, index).changes)}
    found |= {m: trials.run(by_method(query, index, m, BUDGET)[0]) for m in debugger.methods}
    return {name: len(trial.changes) if trial.met else None for name, trial in found.items()}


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
